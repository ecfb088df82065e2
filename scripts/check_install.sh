#!/usr/bin/env bash
# Builds the archive and the wheel from a clone of HEAD, and installs the package from the clone's git URL. Then it
# deletes the clone with its environment, and trains and predicts with each of the three in an empty folder.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git clone --quiet "$root" checkout
make -C checkout package wheel
tar -xf checkout/dist/*.tar.gz
mv soundmark-* archive
du -sh checkout/dist/* archive

# The wheel is for Python 3.12 and later. The git URL builds for whichever Python asks.
printf 'channels: [conda-forge, nodefaults]\ndependencies: [python=3.13, pip]\n' > python.yml
checkout/scripts/create_environment.sh python.yml wheel
wheel/bin/python -m pip install --quiet checkout/dist/*.whl
python3 -m venv git
git/bin/python -m pip install --quiet "git+file://$work/checkout"
rm -rf checkout

# Runs a command with nothing of this shell's environment.
clean() { env -i HOME="$PWD" PATH=/usr/bin:/bin "$@"; }

for route in archive wheel git; do
  echo "== $route"
  mkdir "$work/use-$route"
  cd "$work/use-$route"
  program=$work/$route/bin/soundmark
  clean "$program" synth data --classes 2 --locations 4 --clips 2 --duration 2 --quiet
  clean "$program" train data -o scenes.model --steps 60 --batch-size 16 --quiet
  clean "$program" predict scenes.model data/audio/park-1-1.wav | grep ^park
  if [[ $route == archive ]]; then
    clean cmake -S "$work/archive/share/soundmark/examples" -B examples -DCMAKE_PREFIX_PATH="$work/archive" >/dev/null
    clean cmake --build examples >/dev/null
    for example in classify classify_c stream; do
      head -c 400000 /dev/zero | clean examples/$example scenes.model 44100 | grep -m 1 silence
    done
    loaded=$(ldd "$work"/archive/lib/libsoundmark.so | grep -o "$work/[^ ]*")
    if grep -E 'torch|libav' <<<"$loaded"; then exit 1; fi
    bytes=$(cat "$work"/archive/lib/libsoundmark.so $loaded | wc -c)
    echo "The library and all that it brings take $bytes bytes."
    ((bytes < 8000000))
  else
    # The system's C++ library comes first, as it does after `import torch`.
    clean "$work/$route/bin/python" -c '
import ctypes; ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
import soundmark
soundmark.train("data", "again.model", steps=60, batch_size=16, quiet=True)
print(soundmark.load("again.model").predict("data/audio/park-1-1.wav").label)' | grep ^park
  fi
done
echo "The archive, the wheel and the git URL all train and predict."
