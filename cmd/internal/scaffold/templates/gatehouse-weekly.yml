# Puts a report on the last seven days in one issue. It runs where the warehouse is.
name: gatehouse weekly

on:
  schedule:
    - cron: "43 7 * * 1"
  workflow_dispatch:

permissions:
  contents: read
  issues: write

jobs:
  report:
[[template "runner with history" .]]
    timeout-minutes: 20
    steps:
[[template "checkout" .]]
      - uses: [[quote .Action]][[template "credentials" .]]
        with:
          command: weekly[[template "config" .]]
