#!/usr/bin/env bash
# Fetches GitHub's OpenAPI description. Without it the stand-in for GitHub checks
# only the limits; that is a failure only if GATEHOUSE_REQUIRE_ENGINES=1.
set -uo pipefail
cd "$(dirname "$0")" || exit

[ node_modules/.package-lock.json -nt package-lock.json ] && exit
if ! npm ci --silent --no-audit --no-fund >&2; then
  echo "openapi: npm is missing or failed, so the tests will not check requests against GitHub's description" >&2
  [ "${GATEHOUSE_REQUIRE_ENGINES:-}" != 1 ]
fi
