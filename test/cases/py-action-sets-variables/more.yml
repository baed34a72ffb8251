loaded: "from a file on {{ inventory_hostname }}"
