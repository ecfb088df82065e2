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
  case $target in
    model) cp "$root"/tests/stored/*.model corpus ;;
    recipe) cp "$root"/{recipes,studies,tests/fuzz/seeds/recipe}/* corpus ;;
    *) cp "$root/tests/fuzz/seeds/$target"/* corpus ;;
  esac
  "$root/build-address/tests/fuzz/fuzz_$target" corpus -max_total_time="$seconds" -timeout=20 -verbosity=0 -print_final_stats=1
done
