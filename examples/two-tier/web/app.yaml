name: web
summary: A web service that lists the notes in a PostgreSQL database.
bases: [debian@12]
architectures: [amd64, arm64]
config:
  title:
    type: string
    default: Notes
    description: The first line of the page.
  port:
    type: int
    default: 8080
    description: The port that it listens on.
requires:
  database:
    interface: postgresql
