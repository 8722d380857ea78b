#!/usr/bin/env bash
# Names what a build lacks. Without a C compiler Go turns cgo off, and then reports only undefined names.
set -euo pipefail

fail() {
  echo "build: $*" >&2
  exit 1
}

command -v go >/dev/null || fail "there is no go on PATH: install Go 1.26 or newer"
for variable in CC CXX; do
  read -r compiler _ < <(go env "$variable")
  command -v "$compiler" >/dev/null || fail "there is no $compiler on PATH: install gcc and g++, or set $variable to another compiler"
done
[ "$(go env CGO_ENABLED)" = 1 ] || fail "DuckDB needs cgo, which is turned off: set CGO_ENABLED=1"
