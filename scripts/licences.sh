#!/usr/bin/env bash
# Prints the licence of everything that is compiled into the binary, and fails if one has none.
set -euo pipefail
cd "$(dirname "$0")/.."

print() {
  local name=$1 files
  mapfile -t files < <(find "$2/" -maxdepth 1 -type f -iregex '.*/\(licen[cs]e\|copying\|notice\|patents\)[^/]*' | sort)
  if [ ${#files[@]} = 0 ]; then
    echo "licences: $name has no licence file in $2" >&2
    return 1
  fi
  printf '======== %s ========\n\n' "$name"
  cat "${files[@]}"
  echo
}

# Some distributions keep Go's own licence away from its tree; the x/ modules have the same text.
print "$(go env GOVERSION)" "$(go list -m -f '{{.Dir}}' golang.org/x/sys)"
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/gatehouse | sort -u |
  while read -r name folder; do print "$name" "$folder"; done
# DuckDB's module has its own licence alone, though its static build holds other libraries.
printf '======== inside DuckDB ========\n\nThese are linked in with DuckDB. Their licences are in its source, under third_party and extension:\n'
find "$(go list -m -f '{{.Dir}}' "github.com/duckdb/duckdb-go-bindings/lib/$(go env GOOS)-$(go env GOARCH)")" -name '*.a' -printf '%f\n' | sort
echo
charts=dashboards/web/node_modules/uplot
if [ -d "$charts" ]; then print uplot "$charts"; fi
