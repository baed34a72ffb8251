arm64
