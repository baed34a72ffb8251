# The name of the service and of its account.
web_name: muster-{{ app.name }}
web_settings: /etc/{{ web_name }}.json
web_unit: /etc/systemd/system/{{ web_name }}.service
web_pidfile: /run/{{ web_name }}.pid
web_daemon: start-stop-daemon --pidfile {{ web_pidfile }} --user {{ web_name }}
web_url: http://127.0.0.1:{{ app.config.port }}/

# Empty until a database is related.
web_databases: "{{ app.relations.database | selectattr('leader') | list }}"
web_login: "{{ web_databases[0].data | combine({'host': web_databases[0].address}) if web_databases else {} }}"
