#!/usr/bin/env bash
# Installs what the tests of the GPU paths compile and link against: the headers
# and libraries of NCCL, CUDA's driver, NVML and a CUDA build of PyTorch. None of
# it is run, so it needs no GPU and comes without its dependencies. It goes to
# .cuda-kit, or to GATEHOUSE_CUDA_KIT, and takes 3 GB.
set -euo pipefail

kit=${GATEHOUSE_CUDA_KIT:-$(cd "$(dirname "$0")/.." && pwd)/.cuda-kit}
cuda=12.9
platform=linux-64
[ "$(uname -m)" != aarch64 ] || platform=linux-aarch64
packages=("libtorch=*=cuda${cuda/./}*" 'nccl>=2.28' "cuda-nvml-dev=$cuda" "cuda-cccl_$platform=$cuda")
for part in cudart crt driver; do
  packages+=("cuda-$part-dev_$platform=$cuda")
done

stamp=$kit/packages.txt
if [ -f "$stamp" ] && [ "$(cat "$stamp")" = "${packages[*]}" ]; then exit 0; fi

for tool in micromamba mamba conda; do
  if command -v "$tool" >/dev/null; then
    verb=create
    [ ! -d "$kit/conda-meta" ] || verb=install
    echo "cuda-kit: installing into $kit with $tool" >&2
    CONDA_OVERRIDE_CUDA=$cuda "$tool" "$verb" --yes --quiet --no-deps --prefix "$kit" \
      --override-channels --channel conda-forge "${packages[@]}" >&2
    echo "${packages[*]}" >"$stamp"
    exit 0
  fi
done
echo "cuda-kit: install micromamba or conda, and run this again" >&2
exit 1
