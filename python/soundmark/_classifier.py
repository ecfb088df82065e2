import json
import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from soundmark import _native
from soundmark._samples import Floats, as_frames, whole_rate

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Prediction:
    label: str
    """The most probable, or "silence" if every sample is zero."""
    confidence: float
    probabilities: dict[str, float]
    uncertain: bool
    """The confidence is below the model's threshold."""
    silent: bool
    short: bool
    """The audio was shorter than a window, and was repeated to fill it."""


@dataclass(frozen=True)
class Window(Prediction):
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Segment:
    """A row of `soundmark scan`."""

    file: str
    start_s: float
    end_s: float
    start_time: datetime | None
    end_time: datetime | None
    label: str
    confidence: float
    uncertain: bool
    laeq_db: float
    lafmax_db: float
    la10_db: float
    la90_db: float
    level_unit: str
    level_channel: int
    clipped: bool
    timeline: int


class ScanError(_native.Error):
    """Some recordings could not be scanned. `segments` has those of the others."""

    segments: list[Segment]


def _fields(answer: _native.Answer, labels: list[str]) -> tuple[str, float, dict[str, float], bool, bool, bool]:
    probabilities = dict(zip(labels, answer.probabilities, strict=True))
    return answer.label, answer.confidence, probabilities, answer.uncertain, answer.silent, answer.repeated


def _is_path(audio: object) -> bool:
    return isinstance(audio, str | os.PathLike)


def _warn(messages: list[str], stacklevel: int = 3) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=stacklevel)


def _check_file_arguments(sample_rate: float | None, channel: int) -> None:
    if sample_rate is not None:
        raise TypeError("a file has its own sample rate; give sample_rate with samples only")
    if channel < 0:
        raise ValueError(f"channels count from 1, so there is no channel {channel}")


class Stream:
    """Classifies audio as it comes. `Classifier.stream` makes one."""

    def __init__(self, native: _native.Stream, labels: list[str], channels: int, channel_axis: int | None) -> None:
        self._native, self._labels, self._channels, self._channel_axis = native, labels, channels, channel_axis

    def push(self, samples: ArrayLike) -> list[Window]:
        """Takes a piece of any length, and returns the windows that it completes."""
        return self._windows(as_frames(samples, self._channel_axis, channels=self._channels))

    def finish(self) -> list[Window]:
        """Ends the stream, and returns a window for the audio that none has covered."""
        return self._windows(None)

    def _windows(self, frames: Floats | None) -> list[Window]:
        return [Window(*_fields(own, self._labels), own.start_s, own.end_s) for own in self._native.push(frames)]


class Classifier:
    """A trained model. Threads may share it, and its calls release the GIL. `load` makes one.

    Audio is the path of a file, or samples with their rate. Integer samples are scaled by their type. Of two axes, the
    one of up to 64 holds the channels; where that is not clear, `channel_axis` must say. Their mean is classified, or
    `channel`, counted from 1.
    """

    def __init__(self, native: _native.Classifier) -> None:
        self._native = native
        self._labels = native.labels
        self.sample_rate = native.sample_rate
        self.window_s = native.window_s
        self.threshold = native.threshold

    @property
    def labels(self) -> list[str]:
        return list(self._labels)

    def _rate(self, sample_rate: float | None, stacklevel: int) -> int:
        rate = whole_rate(sample_rate)
        if rate < self._native.least_sample_rate:
            cause = f"a sample rate of {rate} Hz leaves out much of the band that the model uses"
            _warn([f"{cause}, which misleads it unless it was trained on such audio"], stacklevel)
        return rate

    def predict(
        self,
        audio: Path | ArrayLike,
        sample_rate: float | None = None,
        *,
        channel: int = 0,
        channel_axis: int | None = None,
    ) -> Prediction:
        return self._predict([audio], sample_rate, channel, channel_axis)[0]

    def predict_batch(
        self,
        clips: Iterable[Path] | Iterable[ArrayLike],
        sample_rate: float | None = None,
        *,
        channel: int = 0,
        channel_axis: int | None = None,
    ) -> list[Prediction]:
        """Spreads files, or arrays of any lengths, over the threads. An array's first axis is the batch."""
        if _is_path(clips):
            raise TypeError("predict_batch takes several clips; for one file use predict")
        return self._predict(list(clips), sample_rate, channel, channel_axis)

    def _predict(self, clips: list[Any], sample_rate: float | None, channel: int, axis: int | None) -> list[Prediction]:
        if not clips:
            return []
        if all(map(_is_path, clips)):
            _check_file_arguments(sample_rate, channel)
            answers, messages = self._native.classify_files(clips, channel)
            _warn(messages, 4)
        else:
            answers = self._native.classify_arrays(
                [as_frames(c, axis, channel) for c in clips], self._rate(sample_rate, 5)
            )
        return [Prediction(*_fields(answer, self._labels)) for answer in answers]

    def embed(
        self,
        audio: Path | ArrayLike,
        sample_rate: float | None = None,
        *,
        channel: int = 0,
        channel_axis: int | None = None,
    ) -> Floats:
        """What the model's last layer sees, averaged over the audio."""
        if _is_path(audio):
            _check_file_arguments(sample_rate, channel)
            values, messages = self._native.embed_file(cast(Path, audio), channel)
            _warn(messages)
        else:
            frames = as_frames(cast(ArrayLike, audio), channel_axis, channel)
            values = self._native.embed_array(frames, self._rate(sample_rate, 4))
        return np.array(values, np.float32)

    def stream(
        self, sample_rate: float, *, channels: int = 1, overlap: float = 0.5, channel_axis: int | None = None
    ) -> Stream:
        native = _native.Stream(self._native, self._rate(sample_rate, 4), channels, overlap)
        return Stream(native, self._labels, channels, channel_axis)

    def scan(self, audio: Path | Iterable[Path], **options: float | datetime | Path | None) -> list[Segment]:
        """The timeline of files and folders.

        The options are those of `soundmark scan`: channel, overlap, switch_cost, split, silence, threshold, sites,
        start, utc_offset, level_channel, calibrator, calibrator_db and full_scale_db.
        """
        paths = [cast(Path, audio)] if _is_path(audio) else list(cast(Iterable[Path], audio))
        options = {key: value for key, value in options.items() if value is not None}
        texts = {key: str(value) for key, value in options.items() if key in ("start", "utc_offset", "calibrator")}
        result = json.loads(self._native.scan(paths, json.dumps(options | texts, default=float)))
        _warn(result["warnings"])
        segments = [
            Segment(**row | {key: row[key] and datetime.fromisoformat(row[key]) for key in ("start_time", "end_time")})
            for row in result["segments"]
        ]
        if result["failures"]:
            error = ScanError("\n".join(result["failures"]))
            error.segments = segments
            raise error
        return segments


def load(model: Path | bytes, *, threads: int | None = None) -> Classifier:
    """Opens a model file, its bytes, or a folder of models as an ensemble. By default it uses all processors."""
    if isinstance(model, bytes):
        return Classifier(_native.Classifier.from_memory(model, threads or 0))
    return Classifier(_native.Classifier.load(model, threads or 0))
