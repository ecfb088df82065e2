#!/usr/bin/env bash
# Checks all code, tests included. With --format, it rewrites the layout instead. `make lint` runs it after a build.
set -euo pipefail

cd "$(dirname "$0")/.."
PATH=$PWD/.env/lint/bin:$PATH
mapfile -t sources < <(find src include python examples tests benchmarks -name '*.c' -o -name '*.cpp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh')

if [[ ${1:-} == --format ]]; then
  clang-format -i "${sources[@]}"
  ruff format --quiet
  exit
fi

clang-format --dry-run --Werror "${sources[@]}"
ruff format --check --quiet
ruff check --quiet
mypy

# Everything in the build. Clang must be told where the environment's C and C++ libraries are.
find src python examples tests benchmarks -name '*.cpp' -not -path '*/cuda/*' -print0 | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build --quiet \
  --extra-arg=-isystem"$PWD/.env/build/include" \
  --extra-arg=--sysroot="$PWD/.env/build/x86_64-conda-linux-gnu/sysroot" \
  --extra-arg=--gcc-install-dir="$(dirname "$(.env/build/bin/g++ -print-libgcc-file-name)")"
echo "The linters found nothing."
