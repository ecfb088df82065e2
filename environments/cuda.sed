# Turns environment.yml into the environment of `make cuda`. This LibTorch needs an older FFmpeg beside it.
s/libtorch=.*/libtorch=2.10=cuda130_mkl*/
s/ffmpeg=9.0=/ffmpeg=8.1=/
$a\  - cuda-version=13.0\n  - cuda-nvcc\n  - cuda-libraries-dev\n  - cuda-nvtx-dev
