# Measures the nightly suites on [[.Branch]], and keeps an issue for each regression there.
name: gatehouse nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read
  statuses: write
  pull-requests: read # slowdowns that were accepted
  issues: write

jobs:
  measure:
[[template "runner with history" .]]
    timeout-minutes: 300
    steps:
[[template "checkout" .]]
      - uses: [[quote .Action]][[template "credentials" .]]
        with:
          when: nightly
          name: gatehouse nightly[[template "config" .]]
[[- if .Store]]

  # Merges the store's small files. It is safe beside other jobs, and the only one that deletes.
  compact:
[[template "runner with history" .]]
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
[[template "checkout" .]]
      - uses: [[quote .Action]][[template "credentials" .]]
        with:
          command: compact[[template "config" .]]
[[- end]]
