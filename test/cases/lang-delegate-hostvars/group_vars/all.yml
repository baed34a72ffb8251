badge: "{{ inventory_hostname }}-{{ inventory_hostname_short }}"
needs_play: "<{{ from_play }}>"
