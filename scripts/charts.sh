#!/usr/bin/env bash
# Bundles the reports' charts for the binary to embed. Without a working npm the
# binary still builds, and its reports have tables only; that is a failure only
# if GATEHOUSE_REQUIRE_ENGINES=1.
set -uo pipefail
cd "$(dirname "$0")/../dashboards/web" || exit

bundle() {
  command -v npm >/dev/null || return
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
    npm ci --silent --no-audit --no-fund >&2 || return
  fi
  npm run --silent build >&2
}

if ! bundle; then
  echo "charts: npm is missing or failed, so reports will have tables but no charts" >&2
  [ "${GATEHOUSE_REQUIRE_ENGINES:-}" != 1 ]
fi
