database_version: "15"
database_port: 5432
database_name: app
database_user: app
# A cluster of its own, so that none that the host already has is touched. systemd allows no dash in the name.
database_cluster: muster_{{ app.name | replace('-', '_') }}
database_settings: /etc/postgresql/{{ database_version }}/{{ database_cluster }}
database_backups: /var/backups/{{ database_cluster }}
