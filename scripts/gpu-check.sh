#!/usr/bin/env bash
# Packs bin/gatehouse and the GPU check into bin/gpu-check.tar.gz, for a machine
# that has a GPU, PyTorch and a C++ compiler, but no Go and no network.
set -euo pipefail
cd "$(dirname "$0")/.."

archive=bin/gpu-check.tar.gz
limit_mib=60

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
mkdir "$staging/gpu-check"
strip -o "$staging/gpu-check/gatehouse" bin/gatehouse
cp scripts/gpu-check/*.py native/models/testdata/eager.py "$staging/gpu-check"
tar --create --gzip --owner=0 --group=0 --file "$archive" --directory "$staging" gpu-check

mib=$((($(wc -c <"$archive") >> 20) + 1))
if [ "$mib" -gt "$limit_mib" ]; then
  echo "gpu-check: $archive has $mib MiB, over the limit of $limit_mib" >&2
  exit 1
fi
echo "$archive has $mib MiB. On the GPU machine: tar -xzf gpu-check.tar.gz && python3 gpu-check/check.py"
