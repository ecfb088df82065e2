"""Prints the processor time and peak memory of each command at one size, and at ten times that."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[1] / "build/bin/soundmark"
SMALL_RECIPE = "--steps 20 --batch-size 8 --cache cache"

# The work, its size at a scale of 1, and its command. Later ones use what earlier ones wrote.
WORKS = [
    ("`inspect --no-audio`", "230,000 rows", "inspect list.csv --no-audio"),
    ("`score`", "230,000 rows", "score list.csv answers.csv"),
    (
        "`synth`",
        "2,000 clips",
        "synth data --classes 10 --locations {scale}0 --clips 20 --duration 1 --sample-rate 32000",
    ),
    ("`inspect`", "2,000 clips", "inspect data"),
    ("`train`", "2,000 clips", f"train data -o model --recipe cp-mobile {SMALL_RECIPE}"),
    ("`crossval`", "2,000 clips", f"crossval data -o folds --folds 2 --recipe cp-mobile {SMALL_RECIPE}"),
    ("`study`", "2,000 clips", f"study study.toml data -o study --folds 2 {SMALL_RECIPE}"),
    ("`predict`", "2,000 clips", "predict model data"),
    ("`evaluate`", "2,000 clips", "evaluate model data"),
    (
        "`augment`",
        "20 clips",
        "augment {clips} -o examples --set front_end.sample_rate=16000 --set front_end.window_s=30",
    ),
    ("`scan -o`", "6 minutes", "scan model long/audio -o survey"),
    ("`features`", "6 minutes", "features long/audio/street-1-1.wav -o features.npy"),
    ("`export` to ONNX", "20 models", "export {models} -o all.onnx"),
    ("`export`", "20 models", "export {models} -o all.model"),
    ("`info`", "20 models", "info all.model"),
]


def measure(command: str) -> str:
    process = subprocess.Popen([PROGRAM, *command.split(), "--threads=1", "--quiet"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def prepare(scale: int) -> None:
    with Path("list.csv").open("w") as truth, Path("answers.csv").open("w") as answers:
        truth.write("filename,scene_label,identifier,source_label\n")
        answers.write("filename,scene_label\n")
        for i in range(230000 * scale):
            truth.write(f"audio/clip-{i}.wav,scene{i // 450 % 10},place{i // 450},device{i % 9}\n")
            answers.write(f"audio/clip-{i}.wav,scene{i // 300 % 10}\n")
    Path("study.toml").write_text("base = 'cp-mobile'\n[[row]]\nname = 'only'\n")
    measure(f"synth long --classes 1 --locations 1 --clips 1 --duration {360 * scale} --sample-rate 32000")


def measure_all(scale: int) -> list[str]:
    folder = tempfile.mkdtemp()
    os.chdir(folder)
    prepare(scale)
    clips = " ".join(f"data/audio/park-{i // 20 + 1}-{i % 20 + 1}.wav" for i in range(20 * scale))
    results = [measure(work[2].format(scale=scale, clips=clips, models="model " * 20 * scale)) for work in WORKS]
    shutil.rmtree(folder)
    return results


if __name__ == "__main__":
    print("| Command | Size | At that size | At ten times |\n|---|---|---|---|")
    for (name, size, _), usual, large in zip(WORKS, measure_all(1), measure_all(10), strict=True):
        print(f"| {name} | {size} | {usual} | {large} |")
