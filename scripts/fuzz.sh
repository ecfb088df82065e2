#!/usr/bin/env bash
# Runs libFuzzer on parsers: fuzz.sh SECONDS [TARGET]... A finding ends it, and is left in build-address/fuzzing/TARGET.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
seconds=$1
shift
(($# > 0)) || set -- model table label_track metadata recipe

for target in "$@"; do
  mkdir -p "$root/build-address/fuzzing/$target/corpus"
  cd "$root/build-address/fuzzing/$target"
  more=()
  [[ $target != recipe ]] || more=("$root/recipes" "$root/studies")
  "$root/build-address/tests/fuzz/fuzz_$target" corpus "$root/tests/fuzz/seeds/$target" "${more[@]}" \
    -max_total_time="$seconds" -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1
done
