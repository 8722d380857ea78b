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
      - uses: [[quote .Action]]
        with:
          when: nightly
          name: gatehouse nightly[[template "config" .]]
