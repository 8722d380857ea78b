#!/usr/bin/env bash
# Checks the format of our C and C++, lints the C with clang-tidy, and compiles
# the C++ with warnings as errors: clang-tidy takes minutes over PyTorch's headers.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/.engines/bin

warnings=(-Wall -Wextra -Wshadow -Werror)

left_out() {
  echo "lint-native: $1 is left out, since $2" >&2
  [ "${GATEHOUSE_REQUIRE_ENGINES:-}" != 1 ]
}

tidy() {
  local file=$1
  shift
  clang-tidy --quiet --config-file=native/.clang-tidy "$file" -- -std=gnu11 "${warnings[@]}" "$@" 2>&1 |
    sed '/^[0-9]* warnings\{0,1\} generated\.$/d'
}

find native runners \( -name '*.[ch]' -o -name '*.[ch]pp' \) -print0 |
  xargs -0 clang-format --style=file:native/.clang-format --dry-run --Werror

while read -r file; do
  tidy "$file"
done < <(find native runners -name '*.c' ! -path '*/testdata/*' ! -path '*/mpi/shim/*')
for file in native/*/calls.h; do
  tidy "$file" -xc -Wno-unused-function
done

if command -v mpicc >/dev/null; then
  includes=()
  for word in $(mpicc -show); do
    if [[ $word == -I* ]]; then includes+=("-isystem${word#-I}"); fi
  done
  for file in native/mpi/shim/shim.c runners/testdata/*_mpi.c; do
    tidy "$file" "${includes[@]}"
  done
else
  left_out "the MPI shim" "there is no mpicc"
fi

includes=()
for python in python3 .engines/bin/python3; do
  if roots=$("$python" -c 'import importlib.util as u, sys; print(*u.find_spec("torch").submodule_search_locations, sys.prefix, sep="\n")' 2>/dev/null); then
    while read -r root; do
      includes+=("-isystem$root/include/torch/csrc/api/include")
      if [ -d "$root/include/ATen" ]; then includes+=("-isystem$root/include"); fi
    done <<<"$roots"
    break
  fi
done
if [ ${#includes[@]} -gt 0 ]; then
  "${CXX:-c++}" -std=c++20 -fsyntax-only "${warnings[@]}" "${includes[@]}" native/torch/shim/shim.cpp
else
  left_out "the PyTorch shim" "there is no PyTorch"
fi

kit=${GATEHOUSE_CUDA_KIT:-.cuda-kit}
if [ -f "$kit/include/nccl.h" ]; then
  for file in runners/testdata/standin/*.c; do
    tidy "$file" -isystem "$kit/include" -isystem "$kit"/targets/*/include
  done
else
  left_out "the stand-in for NCCL" "there is no CUDA kit: run scripts/cuda-kit.sh"
fi
