# The linters. `make lint` installs them into .env/lint.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - clang-22=22.1  # for the compiler headers that clang-tidy needs
  - ruff=0.16
  - mypy=2.3
  - numpy=2
