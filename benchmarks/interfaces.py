"""The default recipe through C++ and Python beside the command line, and `scan`."""

import subprocess
import wave
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

from harness import Contestant, Peer, medians, race

if TYPE_CHECKING:
    from compare import Bench

CLIP_S = 1
BATCH = 1000


def python(bench: "Bench", model: Path, clip: Path, task: str, threads: int, repeats: int) -> Peer:
    peer = Peer("in_python.py", [bench.options.build, model, clip, task, threads, repeats], threads, repeats)
    peer.read()
    return peer


def library(bench: "Bench", model: Path, task: str, threads: int) -> list[float]:
    command = [bench.options.build / "benchmarks/bench_library", model, task, str(threads), str(CLIP_S)]
    return [float(number) for number in subprocess.check_output(command).split()]


def short_clips(bench: "Bench", threads: int) -> None:
    """The command line's steady rate is its time for many files less its time for one."""
    data, model = bench.folder / "short", bench.folder / "short.model"
    if not model.exists():
        bench.run("synth", data, "--classes", 10, "--locations", 2, "--clips", 1, "--duration", CLIP_S)
        bench.run("train", data, "-o", model, "--steps", 2, "--cache", bench.folder / "cache")
    # A file that is named twice in a row is decoded once.
    clips = sorted((data / "audio").iterdir())

    def steady() -> float:
        many, one = (
            bench.timed("predict", model, *islice(cycle(clips), n), "--threads", threads) for n in (BATCH + 1, 1)
        )
        return (many - one) / BATCH

    def compiled(task: str) -> float:
        return library(bench, model, task, threads)[0]

    tasks = {"one array": 100, "one file": 100, "a batch of arrays": BATCH, "a batch of files": BATCH}
    peers = {f"Python, {task}": python(bench, model, clips[0], task, threads, n) for task, n in tasks.items()}
    own: dict[str, Contestant] = {"C++, one clip": partial(compiled, "one"), "C++, a batch": partial(compiled, "batch")}
    times = medians({"program": steady, **own, **peers}, bench.rounds)
    program = times.pop("program")
    for name, ms in times.items():
        print(
            f"| {name}, {CLIP_S} s | {threads} | {ms:.4g} | {program:.4g}, the command line | {program / ms:.2f}x | |"
        )


def hour_of(clips: list[Path], path: Path) -> Path:
    """The clips' samples, declared as 48 kHz."""
    with wave.open(str(path), "wb") as out:
        out.setparams((1, 2, 48000, 0, "NONE", ""))
        while out.tell() < 3600 * 48000:
            with wave.open(str(clips[out.tell() // 441000 % len(clips)])) as clip:
                out.writeframes(clip.readframes(3600 * 48000 - out.tell()))
    return path


def interfaces(bench: "Bench", threads: int) -> None:
    short_clips(bench, threads)
    model, clip = bench.model("default"), bench.clips[0]
    ours, theirs = (python(bench, model, clip, task, threads, 20) for task in ("log_mel", "librosa"))
    race(f"`log_mel` of 10 s in Python | {threads}", ours, {"librosa": theirs}, bench.rounds)
    worst_s, mebibytes = library(bench, model, "stream", threads)
    print(f"| `Stream`, the slowest push, in {mebibytes:.0f} MiB | {threads} | {1e3 * worst_s:.3g} | | | |")
    hour = hour_of(bench.clips, bench.folder / "hour.wav")
    times = medians({"scan": lambda: bench.timed("scan", model, hour, "--threads", threads)}, min(3, bench.rounds))
    print(f"| `scan` of an hour at 48 kHz | {threads} | {times['scan']:.0f} | | | |", flush=True)
