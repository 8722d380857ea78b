version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    staticcheck:
      # QF1008 would turn res.Series.String() into res.String(), which hides what is printed.
      checks: [all, -QF1008]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
run:
  allow-parallel-runners: true
