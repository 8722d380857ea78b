# gatehouse gates itself. This file is here, and not at the root, so that commands
# tried in this checkout behave as they do without settings.

suites:
  commands:
    setup: go build -o bin/gatehouse ./cmd/gatehouse
    setup_once: true
    command: bash .github/bench.sh bin/gatehouse
    env: {CGO_CFLAGS: -O2 -g -Wno-deprecated-declarations}
    paths: ["**", "!**/*.md", "!**/*_test.go", "!**/testdata", "!docs"]
    budget: 25m

  operators:
    quick: true
    when: [nightly]
