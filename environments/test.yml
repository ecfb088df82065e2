# The independent references that the tests compare against. `make test` installs them into .env/test.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytest=9
  - librosa=1.0
  - pytorch=2.14=cpu_mkl*
  - safetensors
  - pip
  - pip:
      - onnx
      - onnxruntime
