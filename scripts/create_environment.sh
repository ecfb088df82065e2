#!/usr/bin/env bash
# Creates a conda-forge environment anew: create_environment.sh FILE.yml FOLDER. It needs no root.
set -euo pipefail

file=$1
prefix=$PWD/$2
own=$PWD/.env/micromamba
release=2.3.3-0

fetch_micromamba() {
  local url=https://github.com/mamba-org/micromamba-releases/releases/download/$release/micromamba-linux-64
  echo "No micromamba, mamba or conda is on PATH. Fetching micromamba's official release into .env/ from $url" >&2
  mkdir -p "$own"
  for suffix in "" .sha256; do
    if command -v curl >/dev/null; then
      curl --fail --silent --show-error --location --output "$own/download$suffix" "$url$suffix"
    else
      wget --quiet --output-document "$own/download$suffix" "$url$suffix"
    fi || { echo "That failed. Install micromamba, mamba or conda yourself, and run make again." >&2; exit 1; }
  done
  echo "$(cut -c1-64 "$own/download.sha256")  $own/download" | sha256sum --check --quiet
  chmod +x "$own/download"
  mv "$own/download" "$own/micromamba"
}

if [[ $(uname -sm) != "Linux x86_64" ]]; then
  echo "The pinned environments are for Linux on x86-64. docs/building.md says how to build with other packages." >&2
  exit 1
fi
if ! tool=$(command -v micromamba || command -v mamba || command -v conda); then
  tool=$own/micromamba
  [[ -x $tool ]] || fetch_micromamba
  export MAMBA_ROOT_PREFIX=$own
fi

echo "Creating $2 from $file with $(basename "$tool")."
rm -rf "$prefix"
export CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true
"$tool" env create --quiet --prefix "$prefix" --file "$file"
