#!/usr/bin/env bash
# Tests the packages given, and fails if the tests of one cover under 95% of its statements.
set -euo pipefail

least=95
packages=$(go list "$@")
log=$(mktemp)
trap 'rm -f "$log"' EXIT

go test -timeout 25m -cover "$@" | tee "$log"

status=0
for package in $packages; do
  covered=$(awk -v package="$package" '$1 == "ok" && $2 == package && $(NF - 3) == "coverage:" { print $(NF - 2) + 0 }' "$log")
  if [ "${covered%.*}" -ge "$least" ] 2>/dev/null; then
    continue
  fi
  echo "The tests of $package cover ${covered:-0}% of its statements, and $least% is the least. To see the rest:" >&2
  echo "  go test -coverprofile=cover.out $package && go tool cover -html=cover.out" >&2
  status=1
done
exit $status
