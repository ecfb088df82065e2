"""Training under MPI, with two ranks on this machine."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from program import QUICK, TINY_DEFAULT, command, run, run_json, settings, wait_until, weight_difference

AUGMENTED = settings("augment.noise=0.1", "augment.mixup_alpha=0.4", "augment.mix_style=0.5", "augment.mask_mels=5")


def ranks(*arguments):
    mpirun = shutil.which("mpirun") or pytest.skip("mpirun is not on PATH")
    local = ["--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]
    return [mpirun, "--allow-run-as-root", "--oversubscribe", *local, "-n", "2", *command(*arguments, "--threads=1")]


def run_ranks(*arguments):
    result = subprocess.run(ranks(*arguments, "--json"), capture_output=True, text=True, timeout=200, check=False)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), result.stderr


def test_two_ranks_match_one_with_the_doubled_batch(scenes, tmp_path):
    shared = ["train", scenes, "--recipe=dcase2017-mlp", "--device=cpu", "--steps=40", *AUGMENTED]
    shared += settings("front_end.window_s=2", "training.crops=5", "training.validation=0.25", "training.optimizer=sgd")
    run(*shared, "-o", tmp_path / "one", "--batch-size=32", "--learning-rate=0.02")
    run(*shared, "-o", tmp_path / "half", "--batch-size=16", "--learning-rate=0.02")
    assert run_ranks(*shared, "-o", tmp_path / "two", "--batch-size=16", "--learning-rate=0.02")[0]["steps"] == 40
    assert weight_difference(tmp_path / "one", tmp_path / "two") < 1e-5
    assert weight_difference(tmp_path / "half", tmp_path / "two") > 1e-3


def test_crossval_shares_out_its_runs(scenes, tmp_path):
    arguments = ["crossval", scenes, *QUICK, "--steps=30", "--folds=3"]
    shared, notes = run_ranks(*arguments, "-o", tmp_path / "two")
    assert shared["folds"] == run_json(*arguments, "-o", tmp_path / "one", "--threads=1")["folds"]
    assert "Model 3 of 3" in notes
    assert "Model 2 of 3" not in notes


def test_a_study_shares_out_its_runs(scenes, tmp_path):
    (tmp_path / "study.toml").write_text(
        'base = "dcase2017-mlp"\n[[row]]\nname = "a"\n[[row]]\nname = "b"\nnetwork.width = 8'
    )
    arguments = ["study", tmp_path / "study.toml", scenes, "--steps=10", "--folds=2", "--set=front_end.window_s=2"]
    shared, notes = run_ranks(*arguments, "-o", tmp_path / "two")
    assert shared["cells"] == run_json(*arguments, "-o", tmp_path / "one", "--threads=1")["cells"]
    assert "Model 3 of 4" in notes
    assert "Model 4 of 4" not in notes


def test_two_ranks_train_and_calibrate_the_default_recipe(scenes, tmp_path):
    run_ranks("train", scenes, *TINY_DEFAULT, "--steps=20", "-o", tmp_path / "model")
    assert run_json("info", tmp_path / "model")["threshold"] >= 0.5
    assert not (tmp_path / "model.checkpoint").exists()


def trainers_of(launcher):
    threads = Path(f"/proc/{launcher.pid}/task").iterdir()
    return [int(child) for thread in threads for child in (thread / "children").read_text().split()]


def test_a_killed_rank_ends_the_job_and_it_then_resumes(scenes, tmp_path):
    """With batch norm, whose statistics the ranks average."""
    small = settings("network.width=8", "front_end.n_mels=32")
    arguments = ["train", scenes, "--recipe=cp-mobile", "--device=cpu", *small, "--batch-size=8", "--steps=200"]
    run_ranks(*arguments, "-o", tmp_path / "whole")
    job = subprocess.Popen(ranks(*arguments, "-o", tmp_path / "model", "--checkpoint-every=0.02", "--quiet"))
    wait_until((tmp_path / "model.checkpoint").exists, job)
    os.kill(max(trainers_of(job)), signal.SIGKILL)
    assert job.wait(timeout=60) != 0
    assert "Resuming from step" in run_ranks(*arguments, "-o", tmp_path / "model")[1]
    assert weight_difference(tmp_path / "model", tmp_path / "whole") < 1e-4
