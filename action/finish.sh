#!/usr/bin/env bash
# Sets the error status that gatehouse could not, because it was killed or never started.
set -euo pipefail

echo outcome=error >>"$GITHUB_OUTPUT"
export GATEHOUSE_NAME=${INPUT_NAME:-${GATEHOUSE_NAME:-}} GATEHOUSE_AUTHOR=${INPUT_AUTHOR:-${GATEHOUSE_AUTHOR:-}}
exec "$ACTION_BINARY" post --error "the job ended before gatehouse had a verdict"
