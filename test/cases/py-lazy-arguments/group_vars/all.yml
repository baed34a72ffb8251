spare: "{{ set_by_some_other_role }}"
place: "{{ rack }} of {{ inventory_hostname }}"
shouted: "{{ place | shout }}"
