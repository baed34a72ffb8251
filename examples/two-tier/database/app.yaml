name: database
summary: One PostgreSQL database, open only to the units that are related to it.
bases: [debian@12]
architectures: [amd64, arm64]
config:
  password:
    type: string
    secret: true
    description: The password with which clients log in.
provides:
  sql:
    interface: postgresql
    data:
      port: "{{ database_port }}"
      dbname: "{{ database_name }}"
      user: "{{ database_user }}"
      password: "{{ app.config.password }}"
actions:
  backup:
    description: Dumps the database to a new file on its host, for pg_restore.
    params:
      compression: {type: int, default: 6, description: From 0 (none) to 9.}
      schema_only: {type: boolean, default: false, description: Leave the rows out.}
    results:
      path: {type: string, description: The file.}
      bytes: {type: int, description: Its size.}
