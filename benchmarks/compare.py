"""Measures Soundmark and its peers in one run, in turns, and prints a table of medians in milliseconds."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from harness import Peer, race
from interfaces import interfaces

RECIPES = ["multires", "dcnn-bi", "cp-mobile"]
CPU_BATCHES = [("multires", 32), ("dcnn-bi", 16), ("cp-mobile", 64)]
GPU_BATCHES = [("multires", 32), ("multires", 256), ("dcnn-bi", 64), ("cp-mobile", 256)]
PARTS = ["predict", "formats", "cold", "train", "signal", "interfaces"]


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.data = folder / "scenes"
        self.run("synth", self.data, "--classes", 10, "--locations", 10, "--clips", 2)
        self.clips = sorted((self.data / "audio").iterdir())

    def run(self, *arguments: object) -> list[Any]:
        command = [self.options.build / "bin/soundmark", *map(str, arguments), "--json", "--quiet"]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    def train(self, recipe: str, model: Path, *arguments: object) -> Any:
        model.unlink(missing_ok=True)
        plain_schedule = ["--set", "training.schedule=cosine", "--set", "training.validation=0"]
        cache = ["--cache", self.folder / "cache"]
        return self.run("train", self.data, "-o", model, "--recipe", recipe, *plain_schedule, *cache, *arguments)[0]

    def model(self, recipe: str) -> Path:
        path = self.folder / f"{recipe}.model"
        if not path.exists():
            self.train(recipe, path, "--steps", 30, "--batch-size", 4, "--set", "augment.pool_gb=0")
        return path

    def converted(self, suffix: str, *ffmpeg_options: str) -> list[Path]:
        copies = [self.folder / (clip.stem + suffix) for clip in self.clips[:20]]
        for clip, copy in zip(self.clips, copies, strict=False):
            subprocess.run([self.options.ffmpeg, "-v", "error", "-y", "-i", clip, *ffmpeg_options, copy], check=True)
        return copies * 10

    def predict(self, recipe: str, files: list[Path], kind: str, threads: int, engines: list[str]) -> None:
        """Ours is a whole process, start and model loading included. Peers are warm."""
        model, few = self.model(recipe), files[:8]
        peers = {}
        for engine in engines:
            for processes in sorted({1, threads}):
                own = threads // processes
                name = engine + (f" in {processes} processes" if processes > 1 else "")
                peers[name] = Peer("peer_prediction.py", [recipe, model, engine, own, *few], own, len(few), processes)
        ours = [p for line in self.run("predict", model, *few) for p in line["probabilities"].values()]
        for name, peer in peers.items():
            theirs = [p for answer in peer.read()[0] for p in answer]
            difference = max(abs(a - b) for a, b in zip(ours, theirs, strict=True))
            # Two decoders of a lossy format do not give the same samples.
            if difference > (1e-4 if files[0].suffix == ".wav" else 2e-2):
                raise RuntimeError(f"{name} differs from Soundmark by {difference} on {recipe}")

        title = f"`{recipe}`, {kind} to answer | {threads}"
        race(title, lambda: self.timed("predict", model, *files, "--threads", threads) / len(files), peers, self.rounds)

    def timed(self, *arguments: object) -> float:
        start = time.perf_counter()
        self.run(*arguments)
        return time.perf_counter() - start

    def cold(self, threads: int) -> None:
        model, clip = self.model("multires"), self.clips[0]
        peer = Peer("peer_prediction.py", ["multires", model, "network", threads, *[clip] * 5], threads, 5)
        peer.read()
        title = f"`multires`, a cold process for one clip | {threads}"
        peers = {"onnxruntime's warm network": peer}
        race(title, lambda: self.timed("predict", model, clip, "--threads", threads), peers, 3 * self.rounds)

    def training_peers(self, recipe: str, batch: int, device: str, threads: int) -> dict[str, Peer]:
        modes = ["eager", "compiled"] if self.options.compile else ["eager"]
        steps = 40 if device == "cuda" else 2
        return {mode: Peer("peer_training.py", [recipe, batch, steps, device, mode], threads, steps) for mode in modes}

    def training(self, recipe: str, batch: int, device: str, threads: int, peers: dict[str, Peer]) -> None:
        """Ours includes the loader and the recipe's augmentation. Peers get ready tensors."""
        steps = 300 if device == "cuda" else 10
        arguments = ["--steps", steps, "--batch-size", batch, "--device", device, "--threads", threads]
        model = self.folder / "timed.model"

        def ours() -> float:
            return batch / float(self.train(recipe, model, *arguments)["examples_per_second"])

        race(
            f"`{recipe}`, a training step of {batch} | {threads if device == 'cpu' else 'GPU'}",
            ours,
            peers,
            self.rounds,
        )

    def fill_cache(self, recipe: str) -> None:
        seconds = self.train(recipe, self.folder / "timed.model", "--steps", 1, "--batch-size", 2)["cache_seconds"]
        print(f"| `{recipe}`, filling the cache for a clip | all | {1e3 * seconds / len(self.clips):.3g} | | | |")

    def signal(self, task: str, threads: int) -> None:
        peers = {}
        for library in ["torch", "librosa"] if task == "log-mel" else ["librosa"]:
            for processes in sorted({1, threads}):
                name = library + (f" in {processes} processes" if processes > 1 else "")
                peers[name] = Peer("peer_signal.py", [task, library, 5], threads // processes, 5, processes)
        wait_for(peers)
        command = [self.options.build / "benchmarks/bench_signal", task, str(threads)]
        race(f"{task} of 10 s | {threads}", lambda: float(subprocess.check_output(command)), peers, self.rounds)

    @property
    def rounds(self) -> int:
        return int(self.options.rounds)


def wait_for(peers: dict[str, Peer]) -> dict[str, Peer]:
    for peer in peers.values():
        peer.read()
    return peers


def on_gpu(bench: Bench, threads: int) -> None:
    # Compiling takes minutes, so all peers do it at once.
    cases = [case for case in GPU_BATCHES if case[0] in bench.options.recipes]
    peers = [bench.training_peers(recipe, batch, "cuda", threads) for recipe, batch in cases]
    for (recipe, batch), ready in zip(cases, [wait_for(own) for own in peers], strict=True):
        bench.training(recipe, batch, "cuda", threads, ready)


def on_cpu(bench: Bench, parts: list[str], threads: int) -> None:
    recipes = bench.options.recipes
    engines = ["onnxruntime", "openvino", "eager"] + (["compiled"] if bench.options.compile else [])
    for recipe in recipes if "predict" in parts else []:
        bench.predict(recipe, bench.clips, "WAV", threads, engines)
    if "formats" in parts and threads == max(bench.options.threads):
        stereo = bench.converted("-stereo.wav", "-ar", "48000", "-ac", "2", "-c:a", "pcm_s24le")
        for kind, files in {"48 kHz stereo": stereo, "Opus": bench.converted(".opus", "-b:a", "64k")}.items():
            for recipe in recipes:
                bench.predict(recipe, files, kind, threads, engines[:2])
    if "cold" in parts:
        bench.cold(threads)
    for recipe, batch in CPU_BATCHES if "train" in parts else []:
        if recipe in recipes:
            bench.training(recipe, batch, "cpu", threads, wait_for(bench.training_peers(recipe, batch, "cpu", threads)))
    for task in ["log-mel", "stretch", "shift"] if "signal" in parts else []:
        bench.signal(task, threads)
    if "interfaces" in parts:
        interfaces(bench, threads)


def main() -> None:
    root = Path(__file__).resolve().parents[1]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, "gpu"], help="by default, all but gpu")
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=RECIPES)
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, len(os.sched_getaffinity(0))}))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, default=True, help="try torch.compile")
    parser.add_argument("--build", type=Path, default=root / "build")
    parser.add_argument("--ffmpeg", type=Path, default=root / ".env/build/bin/ffmpeg")
    options = parser.parse_args()
    parts = options.parts or PARTS

    print("| Work | Threads | Soundmark | Fastest peer | Ratio | Other peers |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        for recipe in options.recipes if "train" in parts else []:
            bench.fill_cache(recipe)
        if "gpu" in parts:
            on_gpu(bench, max(options.threads))
        for threads in options.threads:
            on_cpu(bench, parts, threads)


if __name__ == "__main__":
    main()
