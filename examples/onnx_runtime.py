"""Classifies a file without Soundmark. It needs onnxruntime, soundfile and soxr.

soundmark export scenes.model -o scenes.onnx
python onnx_runtime.py scenes.onnx street.wav
"""

import json
import sys

import numpy as np
import onnxruntime
import soundfile
import soxr

session = onnxruntime.InferenceSession(sys.argv[1])
metadata = session.get_modelmeta().custom_metadata_map
labels, size = json.loads(metadata["labels"]), int(metadata["window_samples"])

samples, rate = soundfile.read(sys.argv[2], dtype="float32", always_2d=True)
mono = samples.mean(1)
cancels = np.abs(mono).max() < 0.01 * np.abs(samples).max(0).mean()
samples = soxr.resample(samples[:, 0] if cancels else mono, rate, int(metadata["sample_rate"]))

# The windows of `soundmark predict`: evenly spaced, with a short file repeated and silent ones left out.
count = max(1, -((size // 200 - len(samples)) // size))
starts = np.arange(count) * (len(samples) - size) // max(1, count - 1)
windows = np.stack([np.resize(samples[start : start + size], size) for start in starts])
windows = windows[windows.any(1)]
if len(windows) == 0:
    print("silence")
else:
    probabilities = session.run(["probabilities"], {"waveform": windows})[0].mean(0)
    print(f"{labels[probabilities.argmax()]} ({probabilities.max():.0%})")
