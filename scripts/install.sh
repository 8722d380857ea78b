#!/usr/bin/env bash
# install.sh PREFIX puts the built binary there, with shell completion, the manual and the licences.
set -euo pipefail
umask 022
checkout=$(cd "$(dirname "$0")/.." && pwd)
if [ ! -x "$checkout/bin/gatehouse" ]; then
  echo "install: nothing is built yet: run make build without sudo first" >&2
  exit 1
fi
mkdir -p "$1" 2>/dev/null || true
if [ ! -w "$1" ]; then
  echo "install: cannot write to $1: use sudo, or choose another place, as in: make install PREFIX=~/.local" >&2
  exit 1
fi
prefix=$(cd "$1" && pwd)
cd "$checkout"

# put FILE writes standard input to FILE under the prefix.
put() { install -D -m 644 /dev/stdin "$prefix/$1"; }

install -D -m 755 bin/gatehouse "$prefix/bin/gatehouse"
bin/gatehouse completion bash | put share/bash-completion/completions/gatehouse
bin/gatehouse completion zsh | put share/zsh/site-functions/_gatehouse
bin/gatehouse completion fish | put share/fish/vendor_completions.d/gatehouse.fish

manual=$prefix/share/doc/gatehouse
rm -rf "$manual"
mkdir -p "$manual"
cp -R README.md LICENSE bin/THIRD-PARTY-LICENSES gatehouse.schema.json docs examples "$manual"
echo "Installed $prefix/bin/gatehouse"
