format: 1
name: hello
summary: A small web service that says which revision and build it is.
bases: [debian@12, debian@13, ubuntu@24.04]
architectures: [amd64, arm64]
config:
  greeting:
    type: string
    default: Hello
    description: What the service says.
  port:
    type: int
    default: 8080
    description: The port that it listens on.
