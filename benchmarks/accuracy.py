"""Scores the models of a cross-validation on changed audio and on joined recordings.

DATA is in the layout of TUT 2017, and RESULTS is the folder that `soundmark crossval DATA` wrote.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from scipy.signal import fftconvolve

PROGRAM = Path(__file__).resolve().parents[1] / "build/bin/soundmark"
Scene = tuple[str, list[Path]]


def run(*arguments: object) -> list[Any]:
    output = subprocess.check_output([str(PROGRAM), *map(str, arguments), "--json", "--quiet"])
    return [json.loads(line) for line in output.splitlines()]


def fold_of(model: Path) -> str:
    return re.split("fold|-", model.name)[1]


def rows_of(table: Path) -> list[list[str]]:
    return [line.split("\t") for line in table.read_text().splitlines()]


def changed_copy(data: Path, folder: Path, gain_db: float, responses: list[Path]) -> Path:
    """In floats, so that nothing clips. Clips take the responses in turn, and keep their level."""
    shutil.copytree(data, folder, ignore=shutil.ignore_patterns("audio"), copy_function=shutil.copyfile)
    (folder / "audio").mkdir()
    for i, name in enumerate(sorted(row[0] for row in rows_of(data / "meta.txt"))):
        samples, rate = soundfile.read(data / name, dtype="float32")
        if responses:
            response, response_rate = soundfile.read(responses[i % len(responses)], always_2d=True)
            coloured = fftconvolve(samples, soxr.resample(response[:, 0], response_rate, rate))[: len(samples)]
            samples = coloured * np.sqrt(np.mean(samples**2) / np.mean(coloured**2))
        soundfile.write(folder / name, samples * 10 ** (gain_db / 20), rate, "FLOAT", format="WAV")
    return folder


def changed_audio(data: Path, models: list[Path], microphones: Path, work: Path) -> None:
    responses = [path for path in sorted(microphones.iterdir()) if path.suffix not in (".txt", ".md")]
    changes = {"as it is": (0, []), "other microphones": (0, responses), "+12 dB": (12, []), "-12 dB": (-12, [])}
    for name, (gain_db, own) in changes.items():
        copy = changed_copy(data, work / name, gain_db, own)
        scores = [run("evaluate", model, copy, "--fold", fold_of(model))[0]["accuracy"] for model in models]
        print(f"| {name} | {100 * np.mean(scores):.1f} |", flush=True)
        shutil.rmtree(copy)


def shuffled_scenes(data: Path, fold: str) -> list[Scene]:
    """All test clips, in runs of 3 to 12 of one class, or all that it has. Neighbours differ."""
    random, rows, scenes = np.random.default_rng(1), rows_of(data / f"evaluation_setup/fold{fold}_evaluate.txt"), []
    for label in sorted({row[1] for row in rows}):
        clips = sorted(data / row[0] for row in rows if row[1] == label)
        while clips:
            sizes = [size for size in range(3, 13) if size == len(clips) or size <= len(clips) - 3] or [len(clips)]
            size = random.choice(sizes)
            scenes.append((label, clips[:size]))
            clips = clips[size:]
    while any(scenes[i - 1][0] == scenes[i][0] for i in range(1, len(scenes))):
        scenes = [scenes[i] for i in random.permutation(len(scenes))]
    return scenes


def timelines(data: Path, models: list[Path], costs: list[float], work: Path) -> None:
    sums: dict[float, list[Any]] = {cost: [0.0, 0, []] for cost in costs}
    total_s, true_segments = 0.0, 0
    for model in models:
        scenes = shuffled_scenes(data, fold_of(model))
        parts = [np.concatenate([soundfile.read(clip, dtype="float32")[0] for clip in clips]) for _, clips in scenes]
        rate = soundfile.info(scenes[0][1][0]).samplerate
        soundfile.write(work / "joined.wav", np.concatenate(parts), rate, "FLOAT")
        edges = np.cumsum([0, *map(len, parts)]) / rate
        total_s, true_segments = total_s + edges[-1], true_segments + len(scenes)
        for cost, own in sums.items():
            rows = run("scan", model, work / "joined.wav", "--switch-cost", cost, "-o", work / "scan")
            for (label, _), start, end in zip(scenes, edges, edges[1:], strict=False):
                own[0] += sum(
                    max(0, min(end, r["end_s"]) - max(start, r["start_s"])) for r in rows if r["label"] == label
                )
            own[1] += len(rows)
            own[2] += [min(abs(row["start_s"] - edge) for row in rows) for edge in edges[1:-1]]
    for cost, (right_s, segments, errors) in sums.items():
        print(
            f"| {cost:g} | {100 * right_s / total_s:.1f} | {segments} of {true_segments} | {np.median(errors):.2f} s |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("results", type=Path, metavar="RESULTS")
    parser.add_argument("--microphones", type=Path, help="impulse responses: score changed audio")
    parser.add_argument("--switch-costs", type=float, nargs="+", help="score timelines at each")
    options = parser.parse_args()
    models = sorted(options.results.glob("fold*.model"))
    with tempfile.TemporaryDirectory() as work:
        if options.microphones:
            print("| Test audio | Accuracy |\n|---|---|")
            changed_audio(options.data, models, options.microphones, Path(work))
        if options.switch_costs:
            print("| Switching cost | Time right, % | Segments | Median boundary error |\n|---|---|---|---|")
            timelines(options.data, models, options.switch_costs, Path(work))


if __name__ == "__main__":
    main()
