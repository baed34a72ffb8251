version: "2"
run:
  build-tags: [integration, dist]
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    staticcheck:
      # Error texts that playbooks match on are Ansible's, capitals and full stops included.
      checks: [all, -ST1005, -ST1000, -ST1003, -ST1020, -ST1021, -ST1022, -QF1001, -QF1008]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
