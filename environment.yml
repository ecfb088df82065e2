# What building and running Soundmark needs. `make` installs it into .env/build.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - pkg-config=0.29
  - libtorch=2.14=cpu_mkl*
  - ffmpeg=9.0=lgpl*  # the default build is under the GPL
  - soxr=0.1.3
  - libhwy=1.4
  - cli11=2.7
  - fmt=12
  - nlohmann_json=3.12
  - tomlplusplus=3.3
  - indicators=2.3
  - inja=3.5
  - xxhash=0.8
  - libutf8proc=2
  - libpng=1.6
  - zlib=1.3
  - openmpi=5.0
  - gtest=1.18
  - python=3.13
  - nanobind=2.12
  - patchelf=0.19
