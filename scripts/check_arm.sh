#!/usr/bin/env bash
# Cross-builds the library for 64-bit Arm in build-arm/, and runs its tests under qemu-user. It is for Debian, with
#   apt-get install g++-aarch64-linux-gnu qemu-user
# Arm's own libraries are only unpacked there: soxr and GoogleTest from Debian, Highway and fmt from conda-forge.
set -euo pipefail

cd "$(dirname "$0")/.."
PATH=$PWD/.env/build/bin:$PATH
libraries=$PWD/build-arm/libraries

if [[ ! -e $libraries/.ready ]]; then
  mkdir -p build-arm/apt/lists/partial
  printf 'channels: [conda-forge, nodefaults]\ndependencies: [libhwy, fmt]\n' > build-arm/libraries.yml
  CONDA_SUBDIR=linux-aarch64 scripts/create_environment.sh build-arm/libraries.yml build-arm/libraries
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$PWD/build-arm/apt"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD/build-arm/apt")
  "${apt[@]}" update
  (cd build-arm/apt && "${apt[@]}" download libsoxr0 libsoxr-dev libgtest-dev libgmock-dev)
  for package in build-arm/apt/*.deb; do dpkg -x "$package" "$libraries"; done
  # These two are headers alone.
  cp -r .env/build/include/{nlohmann,xxhash.h} "$libraries/include"
  mkdir -p "$libraries/share/cmake" && cp -r .env/build/share/cmake/nlohmann_json "$libraries/share/cmake"
  touch "$libraries/.ready"
fi

search=$libraries/lib:$libraries/usr/lib/aarch64-linux-gnu
cmake -S . -B build-arm -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_PREFIX_PATH="$libraries;$libraries/usr" -DCMAKE_EXE_LINKER_FLAGS="-Wl,--allow-shlib-undefined" \
  -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;/usr/aarch64-linux-gnu;-E;LD_LIBRARY_PATH=$search" \
  -DSOUNDMARK_PROGRAM=OFF -DSOUNDMARK_TESTS=ON
cmake --build build-arm -- -k 0
ctest --test-dir build-arm --parallel --output-on-failure
aarch64-linux-gnu-strip -o build-arm/stripped.so build-arm/lib/libsoundmark.so
echo "Stripped, the library takes $(wc -c < build-arm/stripped.so) bytes."
