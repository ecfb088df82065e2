from collections.abc import Sequence
from os import PathLike

import numpy as np
from numpy.typing import NDArray

version: str

class Error(RuntimeError): ...

class Answer:
    label: str
    confidence: float
    probabilities: list[float]
    uncertain: bool
    silent: bool
    repeated: bool

class WindowAnswer(Answer):
    start_s: float
    end_s: float

class Classifier:
    labels: list[str]
    sample_rate: int
    least_sample_rate: int
    window_s: float
    threshold: float
    @staticmethod
    def load(path: str | PathLike[str], threads: int, /) -> Classifier: ...
    @staticmethod
    def from_memory(model: bytes, threads: int, /) -> Classifier: ...
    def classify_arrays(self, clips: Sequence[NDArray[np.float32]], sample_rate: int, /) -> list[Answer]: ...
    def classify_files(
        self, paths: Sequence[str | PathLike[str]], channel: int, /
    ) -> tuple[list[Answer], list[str]]: ...
    def embed_array(self, frames: NDArray[np.float32], sample_rate: int, /) -> list[float]: ...
    def embed_file(self, path: str | PathLike[str], channel: int, /) -> tuple[list[float], list[str]]: ...
    def scan(self, paths: Sequence[str | PathLike[str]], options: str, /) -> str: ...

class Stream:
    def __init__(self, classifier: Classifier, sample_rate: int, channels: int, overlap: float, /) -> None: ...
    def push(self, frames: NDArray[np.float32] | None) -> list[WindowAnswer]: ...

class FrontEnd:
    def __init__(self, settings: str, /) -> None: ...
    def log_mel(self, mono: NDArray[np.float32], out: NDArray[np.float32], /) -> None: ...
