#!/usr/bin/env bash
# Packs what install.sh installs into dist/gatehouse-OS-ARCH.tar.gz, with its checksum beside it.
set -euo pipefail
cd "$(dirname "$0")/.."

name=gatehouse-$(go env GOOS)-$(go env GOARCH)
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
scripts/install.sh "$staging/$name" >/dev/null
mkdir -p dist
tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --file "dist/$name.tar.gz" --directory "$staging" "$name"
(cd dist && sha256sum gatehouse-*.tar.gz >SHA256SUMS)
echo "dist/$name.tar.gz is ready. To install it: mkdir -p ~/.local && tar -xzf dist/$name.tar.gz --strip-components 1 -C ~/.local"
