amd64
