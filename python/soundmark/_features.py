import json
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from soundmark import _native
from soundmark._samples import MOST_GUESSED_CHANNELS, Floats, full_scale, whole_rate


@lru_cache(maxsize=16)
def _front_end(**settings: object) -> _native.FrontEnd:
    return _native.FrontEnd(json.dumps(settings, default=float))


def log_mel(
    y: ArrayLike,
    sr: float = 22050,
    *,
    n_fft: int = 2048,
    hop_length: int = 512,
    win_length: int | None = None,
    window: Literal["hann", "hamming"] = "hann",
    pad_mode: Literal["constant", "reflect"] = "constant",
    n_mels: int = 128,
    fmin: float = 0,
    fmax: float | None = None,
    htk: bool = False,
    norm: Literal["slaney"] | None = "slaney",
    amin: float = 1e-10,
    top_db: float | None = None,
) -> Floats:
    """librosa's `power_to_db(melspectrogram(y=y, sr=sr, ...), amin=amin, top_db=top_db)`: (..., n_mels, frames) in dB.

    As there, the last axis is time. Unlike there, `top_db` is off by default, and integer samples are scaled.
    """
    samples = np.atleast_1d(full_scale(y))
    if samples.ndim > 1 and samples.shape[-1] <= MOST_GUESSED_CHANNELS < samples.shape[-2]:
        raise ValueError(f"shape {samples.shape} looks like (samples, channels); time must be the last axis")
    if pad_mode not in ("constant", "reflect") or norm not in ("slaney", None) or hop_length < 1:
        raise ValueError("pad_mode must be 'constant' or 'reflect', norm 'slaney' or None, and hop_length at least 1")
    front_end = _front_end(
        sample_rate=whole_rate(sr),
        n_fft=n_fft,
        hop_length=hop_length,
        win_length=win_length or 0,
        taper=window,
        padding="zeros" if pad_mode == "constant" else "reflect",
        n_mels=n_mels,
        fmin_hz=fmin,
        fmax_hz=fmax or 0,
        mel_scale="htk" if htk else "slaney",
        area_norm=norm is not None,
        floor=amin,
    )
    levels = np.empty((*samples.shape[:-1], 1 + samples.shape[-1] // hop_length, n_mels), np.float32)
    for index in np.ndindex(samples.shape[:-1]):
        front_end.log_mel(np.ascontiguousarray(samples[index])[:, None], levels[index])
    if top_db is not None:
        np.maximum(levels, levels.max() - top_db, out=levels)
    return levels.swapaxes(-1, -2)
