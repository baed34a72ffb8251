hello_settings: /etc/{{ app.name }}.json
hello_pidfile: /run/{{ app.name }}.pid
# Names what should be running. The service repeats it in a header.
hello_setup: "{{ [app.files, app.config] | to_json | hash('sha256') }}"
