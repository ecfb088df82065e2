"""Soundmark tells where a recording was made."""

from soundmark._classifier import Classifier, Prediction, ScanError, Segment, Stream, Window, load
from soundmark._features import log_mel
from soundmark._native import Error
from soundmark._native import version as __version__
from soundmark._program import crossval, export, train

__all__ = [
    "Classifier",
    "Error",
    "Prediction",
    "ScanError",
    "Segment",
    "Stream",
    "Window",
    "__version__",
    "crossval",
    "export",
    "load",
    "log_mel",
    "train",
]
