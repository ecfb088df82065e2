"""A model's front end in PyTorch, from the settings in its file."""

from pathlib import Path
from typing import Any

import librosa
import torch
from torch import Tensor

from networks import read_model


def delta(x: Tensor) -> Tensor:
    return (x[..., 3:-1] - x[..., 1:-3]) / 10 + (x[..., 4:] - x[..., :-4]) / 5


class LogMel:
    def __init__(self, settings: dict[str, Any], resolution: int) -> None:
        def own(key: str) -> int:
            return int(settings[key][resolution % len(settings[key])])

        self.settings = settings
        self.n_fft = own("n_fft")
        length = own("win_length") or self.n_fft
        self.hop = own("hop_length") or length // 2
        self.window = torch.hann_window(length) if settings["taper"] == "hann" else torch.hamming_window(length)
        bank = librosa.filters.mel(
            sr=settings["sample_rate"],
            n_fft=self.n_fft,
            n_mels=settings["n_mels"],
            htk=settings["mel_scale"] == "htk",
            norm="slaney" if settings["area_norm"] else None,
        )
        self.bank = torch.from_numpy(bank)

    def __call__(self, windows: Tensor) -> Tensor:
        z = torch.stft(windows, self.n_fft, self.hop, len(self.window), self.window, return_complex=True)
        power = self.bank @ (z.real.square() + z.imag.square())
        floor = self.settings["floor"]
        return 10 * power.clamp_min(floor).log10() if self.settings["scale"] == "db" else (power + floor).log()


class FrontEnd:
    def __init__(self, model: Path) -> None:
        document, tensors = read_model(model)
        self.settings = document["front_end"]
        self.rate = int(self.settings["sample_rate"])
        self.log_mels = [LogMel(self.settings, i) for i in range(len(self.settings["n_fft"]))]
        self.mean, self.scale = tensors["input.mean"][..., None], tensors["input.scale"][..., None]

    def planes(self, samples: Tensor) -> list[Tensor]:
        """For each channel, windows x mels x frames. What is left after the last whole window is dropped."""
        size = round(self.settings["window_s"] * self.rate)
        windows = samples.unfold(0, size, size)
        if self.settings["peak_normalise"]:
            windows = windows / windows.abs().amax(1, keepdim=True)
        planes = [log_mel(windows) for log_mel in self.log_mels]
        if not self.settings["deltas"]:
            return planes
        slopes = delta(planes[0])
        return [planes[0][..., 4:-4], slopes[..., 2:-2], delta(slopes)]

    def segments(self, plane: Tensor) -> Tensor:
        frames, count = self.settings["segment_frames"], self.settings["segments"]
        if frames == 0:
            return plane
        last = plane.shape[2] - frames
        starts = [i * last // (count - 1) for i in range(count)] if count else list(range(last + 1))
        return plane.unfold(2, frames, 1)[:, :, starts].transpose(1, 2).flatten(0, 1)

    def __call__(self, samples: Tensor) -> Tensor:
        """The network's input: segments x channels x mels x frames."""
        return (torch.stack([self.segments(plane) for plane in self.planes(samples)], 1) - self.mean) * self.scale
