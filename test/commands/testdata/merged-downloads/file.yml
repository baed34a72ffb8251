- get_url: {url: "{{ download.url }}", dest: "{{ download.dest }}"}
  delegate_to: "{{ 'localhost' if central else inventory_hostname }}"
  run_once: "{{ central }}"
  no_log: true
