"""Kills at random moments, and outputs that cannot be written. SOUNDMARK_KILLS sets the number of kills."""

import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

from program import QUICK, TINY_DEFAULT, command, error, run, wait_until, write_audio
from recordings import scene

KILLS = int(os.environ.get("SOUNDMARK_KILLS", "9"))


def results(folder):
    """All but the hidden files and the reports, which name their folder."""
    paths = [path for path in folder.rglob("*") if path.is_file() and "/." not in str(path.relative_to(folder.parent))]
    return {
        path.relative_to(folder): path.read_bytes() for path in paths if path.suffix not in (".html", ".checkpoint")
    }


@pytest.fixture
def recordings(scenes, tmp_path):
    for i, label in enumerate(["park", "street"] * 3):
        write_audio(tmp_path / f"long/20240528_12{i:02}00.wav", scene(scenes, label, 60 - i / 10), subtype="PCM_16")
    return tmp_path / "long"


@pytest.mark.parametrize("work", ["training", "caching", "scanning"])
def test_a_kill_loses_nothing_and_the_rerun_ends_the_same(calibrated, scenes, recordings, tmp_path, work):
    out, cache = tmp_path / "out", tmp_path / "cache"
    arguments = {
        "training": [
            "crossval",
            scenes,
            *TINY_DEFAULT,
            "--folds=2",
            "--steps=25",
            "--checkpoint-every=0.02",
            "--cache",
            cache,
        ],
        "caching": [
            "crossval",
            scenes,
            *QUICK,
            "--folds=2",
            "--steps=1",
            "--set=augment.pitch_shift=0.1",
            "--cache",
            cache,
        ],
        "scanning": ["scan", calibrated, recordings],
    }[work] + ["-o", out, "--threads=1", "--quiet"]
    began = time.monotonic()
    run(*arguments)
    seconds, expected, random, kills = time.monotonic() - began, results(out), np.random.default_rng(1), 0
    while kills < KILLS / 3:
        for folder in (out, cache) if work == "caching" else (out,):
            shutil.rmtree(folder)
        earlier = {}
        for _ in range(3):
            with subprocess.Popen(command(*arguments), stdout=subprocess.DEVNULL) as process:
                time.sleep(random.uniform(0.05, 0.9) * seconds)
                process.kill()
            assert process.returncode in (0, -signal.SIGKILL)
            kills += process.returncode != 0
            assert earlier.items() <= (earlier := results(out)).items() <= expected.items()
        run(*arguments)
        assert results(out) == expected
        seconds *= 0.97


def test_two_runs_share_a_cache_but_not_an_output(scenes, tmp_path):
    arguments = ["train", scenes, *QUICK, "--steps=20", "--threads=1", "--set=augment.place_remix=true", "--quiet"]
    both = [
        subprocess.Popen(command(*arguments, "--cache", tmp_path / "shared", "-o", tmp_path / name)) for name in "ab"
    ]
    assert [process.wait() for process in both] == [0, 0]
    run(*arguments, "--cache", tmp_path / "own", "-o", tmp_path / "c")
    assert len({(tmp_path / name).read_bytes() for name in "abc"}) == 1

    with subprocess.Popen(command("scan", tmp_path / "a", "-", "-o", tmp_path / "out"), stdin=subprocess.PIPE) as first:
        wait_until(lambda: list(tmp_path.glob("out/.segments*")), first)
        assert "being written by another run" in error("scan", tmp_path / "a", scenes, "-o", tmp_path / "out")


def test_a_scan_on_a_full_disk_keeps_the_last_results(model, recordings, tmp_path):
    run("scan", model, recordings, "-o", tmp_path / "out")
    before = results(tmp_path / "out")
    full = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))  # noqa: E731
    assert "cannot be written" in error(
        "scan", model, recordings, "-o", tmp_path / "out", "--overlap=0.9", preexec_fn=full
    )
    assert results(tmp_path / "out") == before
    assert not list(tmp_path.rglob("*.partial"))


def test_a_read_only_folder_is_named_before_any_work(model, scenes, tmp_path):
    (tmp_path / "locked").mkdir(0o555)
    # Root writes anywhere unless it gives that right up.
    launcher = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for arguments in (
        ["train", scenes, *QUICK],
        ["crossval", scenes, *QUICK],
        ["scan", model, scenes],
        ["export", model],
    ):
        result = subprocess.run(
            [*launcher, *command(*arguments, "-o", tmp_path / "locked/x")], capture_output=True, text=True, check=False
        )
        assert (result.returncode, result.stdout) == (1, "")
        assert "Permission denied" in result.stderr
        assert "Training" not in result.stderr


@pytest.mark.parametrize("with_folder", [False, True])
def test_a_closed_pipe_ends_a_scan_quietly_unless_it_has_files_to_write(model, recordings, tmp_path, with_folder):
    arguments = ["scan", model, recordings, "--format=windows", "--overlap=0.95", "--quiet"]
    arguments += ["-o", tmp_path / "out"] if with_folder else []
    with subprocess.Popen(command(*arguments), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == (0 if with_folder else -signal.SIGPIPE)
    assert (tmp_path / "out/report.html").exists() == with_folder
