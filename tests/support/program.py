"""Runs the built program as a user would."""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from safetensors.numpy import load_file

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SOUNDMARK_BUILD", ROOT / "build")) / "bin/soundmark"


def settings(*assignments):
    return [f"--set={assignment}" for assignment in assignments]


QUICK = ["--recipe=dcase2017-mlp", "--batch-size=32", "--device=cpu"]
QUICK += settings("front_end.window_s=2", "training.crops=10")


TINY_DEFAULT = [
    "--device=cpu",
    "--batch-size=16",
    *settings("network.width=8", "front_end.n_mels=32", "training.networks=2"),
]


def command(*arguments):
    return [str(PROGRAM), *map(str, arguments)]


def run(*arguments, status=0, **options):
    result = subprocess.run(command(*arguments), capture_output=True, text=True, timeout=300, check=False, **options)
    assert result.returncode == status, result.stderr
    return result


def run_lines(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]


def run_json(*arguments, **options):
    (line,) = run_lines(*arguments, **options)
    return line


def error(*arguments, status=1, **options):
    return run(*arguments, status=status, **options).stderr


def probabilities(*arguments, **options):
    return np.array([list(line["probabilities"].values()) for line in run_lines("predict", *arguments, **options)])


def peak_memory(*arguments):
    """In bytes. A fresh, small process starts the program, because a child inherits its parent's peak."""
    script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    output = subprocess.check_output([sys.executable, "-S", "-c", script, *command(*arguments, "--quiet")])
    return 1024 * int(output.split()[-1])


def page_in_browser(path):
    """The page as headless Chromium has built it, with no network."""
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking", "--no-proxy-server"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = [chromium, "--headless", "--no-sandbox", *offline, f"--user-data-dir={profile}", "--dump-dom", path]
        return subprocess.run(browser, capture_output=True, text=True, timeout=120, check=True).stdout


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, "it ended too soon"
        assert time.monotonic() < deadline
        time.sleep(0.002)


def write_audio(path, samples, rate=44100, subtype="FLOAT", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, subtype, **options)
    return path


def read_rows(path, delimiter=","):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def write_rows(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0].keys(), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def listed(scenes):
    """The rows of a generated data set, with paths that hold from any folder."""
    return [row | {"filename": str(scenes / row["filename"])} for row in read_rows(scenes / "meta.csv")]


def weight_difference(first, second):
    a, b = load_file(first), load_file(second)
    assert a.keys() == b.keys()
    return max(np.abs(a[name] - b[name]).max() for name in a)
