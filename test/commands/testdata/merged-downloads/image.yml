- command: docker pull {{ download.image }}
  delegate_to: "{{ 'localhost' if central else inventory_hostname }}"
  run_once: "{{ central }}"
