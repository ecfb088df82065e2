#!/usr/bin/env bash
# Generates scenes, trains on some of their locations, scores the others, and classifies a file.
set -euo pipefail

cd "$(dirname "$0")/.."
demo=build/demo
rm -rf $demo

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

show build/bin/soundmark synth $demo/scenes --classes 6 --locations 12 --clips 3 --duration 5
show build/bin/soundmark train $demo/scenes --fold 1 --steps 300 --batch-size 32 --cache $demo/cache -o $demo/scenes.model
unseen=$(awk 'NR == 2 { print $1 }' $demo/scenes.model.predictions.tsv)
show build/bin/soundmark predict $demo/scenes.model "$demo/scenes/$unseen"

cat <<TEXT

That data is synthetic. The scores are for locations that training did not hear, but they say nothing about real sound.
The run's report is $demo/scenes.model.report.html.

For real recordings, put each scene's clips in a folder of its own, and run:

  build/bin/soundmark train my-clips -o scenes.model
TEXT
