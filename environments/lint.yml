# The linters. `make lint` installs them into .env/lint.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - ruff=0.16
  - mypy=2.3
