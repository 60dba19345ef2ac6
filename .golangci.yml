version: "2"

run:
  tests: true
  build-tags: [integration]
  allow-serial-runners: true

linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
  exclusions:
    # Leaves out errors from Close, Remove and printing.
    presets: [std-error-handling]

formatters:
  enable: [gofumpt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
