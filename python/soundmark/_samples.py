"""Turns the arrays that people have into floats of frames x channels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]

# No recording is this short, and few have more channels.
MOST_GUESSED_CHANNELS = 64


def full_scale(samples: ArrayLike) -> Floats:
    """Integers are scaled by the range of their type, as in a WAV file."""
    array: NDArray[Any] = np.asarray(samples)
    kind, bits = array.dtype.kind, 8 * array.dtype.itemsize
    if kind == "f":
        return array.astype(np.float32, copy=False)
    if kind not in "iu" or bits > 32:
        raise TypeError(f"samples of type {array.dtype} have no known full scale; give floats, int16, int32 or uint8")
    scaled = array.astype(np.float32) * np.float32(2.0 ** (1 - bits))
    return scaled - np.float32(1) if kind == "u" else scaled


def whole_rate(sample_rate: float | None) -> int:
    if sample_rate is None:
        raise TypeError("samples need their sample_rate")
    if not 0 < sample_rate < 2**31 or sample_rate != int(sample_rate):
        raise ValueError(f"sample_rate must be a whole number of Hz, and is {sample_rate}")
    return int(sample_rate)


def find_channel_axis(shape: tuple[int, ...], channels: int | None) -> int:
    axes = [axis for axis in (0, 1) if (shape[axis] == channels if channels else shape[axis] <= MOST_GUESSED_CHANNELS)]
    if 1 in shape and channels in (None, 1) and len(axes) == 2:
        return shape.index(1)
    if len(axes) != 1:
        raise ValueError(
            f"it is not clear which axis of shape {shape} holds the channels; give channel_axis, "
            "or for a batch of clips use predict_batch"
        )
    return axes[0]


def as_frames(samples: ArrayLike, channel_axis: int | None, channel: int = 0, channels: int | None = None) -> Floats:
    """`channel` picks one, counted from 1. `channels` is their number, where that is known."""
    array = full_scale(samples)
    if array.ndim not in (1, 2):
        raise ValueError(f"samples must have one axis, or two with the channels, and have shape {array.shape}")
    if array.ndim == 1:
        array = array[:, None]
    else:
        array = np.moveaxis(
            array, find_channel_axis(array.shape, channels) if channel_axis is None else channel_axis, 1
        )
    if channels and array.shape[1] != channels:
        raise ValueError(f"the stream has {channels} channels, and the samples have {array.shape[1]}")
    if not 0 <= channel <= array.shape[1]:
        raise ValueError(f"the samples have {array.shape[1]} channels, so no channel {channel}")
    return np.ascontiguousarray(array[:, channel - 1 : channel] if channel else array)
