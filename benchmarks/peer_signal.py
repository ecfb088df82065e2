"""Signal processing of 10 s at 44.1 kHz: peer_signal.py log-mel|stretch|shift torch|librosa REPEATS."""

import sys
from collections.abc import Callable

import librosa
import torch

from front_end import LogMel
from harness import serve

RATE = 44100
SIZES = [512, 1024, 2048, 4096, 8192]
SETTINGS = {"sample_rate": RATE, "n_fft": SIZES, "win_length": [0], "hop_length": [0], "taper": "hann", "n_mels": 80}
SETTINGS |= {"mel_scale": "slaney", "area_norm": True, "scale": "db", "floor": 1e-10}


def prepare(task: str, library: str, repeats: int) -> Callable[[], None]:
    audio = 0.1 * torch.randn(10 * RATE)
    samples = audio.numpy()
    log_mels = [LogMel(SETTINGS, i) for i in range(len(SIZES))]

    def librosa_log_mel(n_fft: int) -> object:
        power = librosa.feature.melspectrogram(y=samples, sr=RATE, n_fft=n_fft, hop_length=n_fft // 2, n_mels=80)
        return librosa.power_to_db(power, top_db=None)

    tasks: dict[tuple[str, str], Callable[[], object]] = {
        ("log-mel", "torch"): lambda: [log_mel(audio) for log_mel in log_mels],
        ("log-mel", "librosa"): lambda: [librosa_log_mel(n_fft) for n_fft in SIZES],
        ("stretch", "librosa"): lambda: librosa.effects.time_stretch(samples, rate=1.07),
        ("shift", "librosa"): lambda: librosa.effects.pitch_shift(samples, sr=RATE, n_steps=1.2),
    }

    def work() -> None:
        for _ in range(repeats):
            tasks[task, library]()

    return work


if __name__ == "__main__":
    serve(lambda: prepare(sys.argv[1], sys.argv[2], int(sys.argv[3])))
