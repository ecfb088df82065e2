"""Runs contestants in turns, each peer in a process of its own, and prints their medians."""

import ctypes
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

Contestant = Callable[[], float]
"""Does one round, and returns the seconds for one unit of work."""


def serve(prepare: Callable[[], Callable[[], object]]) -> None:
    """The body of a peer's process: for each line of input, one round of the work that `prepare` returns."""
    # Keep freed tensors in the heap. Page faults on fresh ones cost PyTorch up to a third of a training step.
    trim_threshold, mmap_max = -1, -4
    ctypes.CDLL(None).mallopt(trim_threshold, -1)
    ctypes.CDLL(None).mallopt(mmap_max, 0)
    with redirect_stdout(sys.stderr):
        work = prepare()
        result = work()
    print(json.dumps(result), flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        work()
        print(time.perf_counter() - start, flush=True)


class Peer:
    """`processes` copies of a script that calls `serve`, which each do `units` of work in a round, side by side."""

    def __init__(self, script: str, arguments: Sequence[object], threads: int, units: int, processes: int = 1) -> None:
        command = [sys.executable, "-W", "ignore", str(Path(__file__).with_name(script)), *map(str, arguments)]
        # librosa's NumPy is slower with the kernel that some machines force on older builds.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
        environment |= {"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}
        environment["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"  # as our trainer has
        # Wheels would load the system's C++ library, which can be older than the environment's packages need.
        environment["LD_LIBRARY_PATH"] = f"{sys.prefix}/lib:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
        environment["PATH"] = f"{sys.prefix}/bin:{os.environ['PATH']}"
        self.units = units * processes
        self.processes = [
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=environment)
            for _ in range(processes)
        ]

    def read(self) -> list[Any]:
        """The next answer of each process. The first is the result of its work."""
        lines = [process.stdout.readline() for process in self.processes if process.stdout]
        if not all(lines):
            raise RuntimeError(f"{self.processes[0].args!r} failed")
        return [json.loads(line) for line in lines]

    def __call__(self) -> float:
        for process in self.processes:
            if process.stdin:
                process.stdin.write(b"\n")
        return float(max(self.read())) / self.units

    def close(self) -> None:
        for process in self.processes:
            process.communicate()


def medians(contestants: Mapping[str, Contestant], rounds: int) -> dict[str, float]:
    """In milliseconds. It closes the peers."""
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, contestant in contestants.items():
            time.sleep(0.25)  # the last one's threads spin for a while before they sleep
            times[name].append(1e3 * contestant())
    for contestant in contestants.values():
        if isinstance(contestant, Peer):
            contestant.close()
    return {name: statistics.median(values) for name, values in times.items()}


def race(title: str, ours: Contestant, peers: dict[str, Peer], rounds: int) -> None:
    """Prints one row of a Markdown table."""
    times = medians({"ours": ours, **peers}, rounds)
    own = times.pop("ours")
    ranked = sorted(times, key=times.__getitem__)
    others = ", ".join(f"{name} {times[name]:.4g}" for name in ranked[1:])
    best = times[ranked[0]]
    print(f"| {title} | {own:.4g} | {best:.4g}, {ranked[0]} | {best / own:.1f}x | {others} |", flush=True)
