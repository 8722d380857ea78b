# Judges pull requests and the merge queue, and stores what [[.Branch]] measures.
# Require the commit status "gatehouse", not this job, which stays red after a label accepts a slowdown.
name: gatehouse

# No path filters here: they would leave the status unset. Give a suite "paths" instead.
on:
  pull_request:
  merge_group:
  push:
    branches:
      - [[quote .Branch]]

permissions:
  contents: read
  statuses: write # the signal to require
  pull-requests: write # the comment
  checks: write # annotations
  issues: write # regressions on [[.Branch]]

# A push cancels its pull request's older job. Commits of [[.Branch]] never cancel each other.
concurrency:
  group: gatehouse-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  measure:
[[template "runner" .]]
    timeout-minutes: 90
    steps:
[[template "checkout" .]]
      - uses: [[quote .Action]][[template "credentials" .]]
[[- if .Config]]
        with:[[template "config" .]][[end]]
