"""Calls of the Python package: in_python.py BUILD MODEL CLIP TASK THREADS REPEATS."""

import sys
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import librosa
import soundfile

from harness import serve


def prepare(build: str, model: str, clip: str, task: str, threads: str, repeats: str) -> Callable[[], None]:
    sys.path.insert(0, f"{build}/python")
    import soundmark

    classifier = soundmark.load(model, threads=int(threads))
    samples, rate = soundfile.read(clip, dtype="float32")
    count = int(repeats)
    files = list(islice(cycle(sorted(Path(clip).parent.iterdir())), count))
    tasks: dict[str, Callable[[], object]] = {
        "one array": lambda: [classifier.predict(samples, rate) for _ in range(count)],
        "one file": lambda: [classifier.predict(clip) for _ in range(count)],
        "a batch of arrays": lambda: classifier.predict_batch([samples] * count, rate),
        "a batch of files": lambda: classifier.predict_batch(files),
        "log_mel": lambda: [soundmark.log_mel(samples, rate).shape for _ in range(count)],
        "librosa": lambda: [
            librosa.power_to_db(librosa.feature.melspectrogram(y=samples, sr=rate), top_db=None).shape
            for _ in range(count)
        ],
    }

    def work() -> None:
        tasks[task]()

    return work


if __name__ == "__main__":
    serve(lambda: prepare(*sys.argv[1:]))
