# The programs that `make bench` measures against, installed into .env/peers. The product and its tests need none.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - librosa=1.0
  - pytorch=2.14=cpu_mkl*
  - safetensors
  - gxx=14  # for torch.compile
  - pip
  - pip:
      - onnx
      - onnxruntime
      - openvino
