import os
import pty
import resource
import shutil
import subprocess

import numpy as np
import pytest
from safetensors import safe_open

from program import (
    QUICK,
    command,
    error,
    listed,
    peak_memory,
    read_rows,
    run,
    run_json,
    settings,
    wait_until,
    weight_difference,
    write_audio,
    write_rows,
)

WAVEFORM = settings(
    "augment.split_shuffle=true", "augment.place_remix=true", "augment.pitch_shift=0.1", "augment.time_stretch=0.1"
)
FEATURE = [
    "gain_db=6",
    "roll_s=0.05",
    "mask_mels=8",
    "mask_frames=2",
    "mix_style=1",
    "mixup_alpha=0.4",
    "noise=0.1",
    "equaliser_db=3",
    "shift_mels=2",
]
PLATEAU = settings("training.validation=0.25", "training.schedule=plateau", "training.plateau_patience=1")
SMALL = {
    "multires": ["front_end.n_fft=256,512,1024", "network.width=4", "network.resolution_dropout=1"],
    "dcnn-bi": ["network.width=4", "front_end.n_mels=64"],
    "cp-mobile": ["network.width=8", "front_end.n_mels=64"],
    "dcase2018-cnn": ["network.width=4", "front_end.segment_frames=100"],
}


def small(recipe):
    return [f"--recipe={recipe}", "--batch-size=16", *settings("front_end.window_s=2", *SMALL[recipe])]


def checkpoint_step(model):
    path = model.with_name(model.name + ".checkpoint")
    if not path.exists():
        return 0
    with path.open("rb") as file:
        return int(file.read(400).split(b'step\\":')[1].split(b",")[0])


def kill_after(step, model, *arguments):
    process = subprocess.Popen(command(*arguments, "--checkpoint-every=0", "--quiet"))
    wait_until(lambda: checkpoint_step(model) >= step, process)
    process.kill()
    process.wait()
    assert not model.exists()


@pytest.mark.parametrize("recipe", SMALL)
def test_each_network_learns(recipe, scenes, tmp_path):
    faster = ["--learning-rate=2e-3"] if recipe == "multires" else []
    result = run_json("train", scenes, "-o", tmp_path / "model", *small(recipe), *faster, "--steps=250")
    assert result["steps"] == 250
    assert run_json("evaluate", tmp_path / "model", scenes)["accuracy"] > 0.6


def test_the_resolved_recipe_makes_the_same_model(model, scenes, tmp_path):
    recipe = model.with_name(model.name + ".recipe.toml")
    run("train", scenes, "-o", tmp_path / "again", "--recipe", recipe, "--fold=1", "--device=cpu")
    assert (tmp_path / "again").read_bytes() == model.read_bytes()
    history = read_rows(model.with_name(model.name + ".history.csv"))
    assert (history[-1]["step"], len(history)) == ("300", 18)
    assert float(history[-1]["loss"]) < 0.7 * float(history[0]["loss"])
    with safe_open(model, "np") as file:
        assert file.get_tensor("dense.weight").shape == (50, 200)


def test_each_feature_augmentation_changes_training(scenes, tmp_path):
    run("train", scenes, "-o", tmp_path / "plain", *QUICK, "--steps=3")
    for setting in FEATURE:
        run("train", scenes, "-o", tmp_path / setting, *QUICK, "--steps=3", f"--set=augment.{setting}")
        assert weight_difference(tmp_path / "plain", tmp_path / setting) > 1e-4, setting


def test_microphone_responses_are_found_again_from_the_resolved_recipe(scenes, tmp_path):
    write_audio(tmp_path / "microphones/dull.wav", np.hanning(9))
    arguments = ["train", scenes, *QUICK, "--steps=3"]
    run(*arguments, "-o", "out/plain", cwd=tmp_path)
    run(*arguments, "-o", "out/first", "--set=augment.microphones=microphones", cwd=tmp_path)
    run("train", scenes, "-o", tmp_path / "again", "--recipe", tmp_path / "out/first.recipe.toml", "--device=cpu")
    assert weight_difference(tmp_path / "out/first", tmp_path / "again") == 0
    assert weight_difference(tmp_path / "out/first", tmp_path / "out/plain") > 0


def test_the_pool_is_bounded(scenes, tmp_path):
    def cached_bytes(gigabytes):
        own = ["--cache", tmp_path / str(gigabytes), f"--set=augment.pool_gb={gigabytes}", "--overwrite"]
        run("train", scenes, "-o", tmp_path / "model", *QUICK, *WAVEFORM, "--steps=1", *own)
        return sum(path.stat().st_size for path in (tmp_path / str(gigabytes)).rglob("*") if path.is_file())

    assert cached_bytes(0.001) - cached_bytes(0) == pytest.approx(1e6, rel=0.05)


def test_validation_keeps_the_best_epoch_and_stops_early(scenes, tmp_path):
    arguments = ["train", scenes, *QUICK, *PLATEAU, "--learning-rate=0.01"]
    run(*arguments, "-o", tmp_path / "stopped", "--epochs=200", "--set=training.stop_patience=9")
    history = read_rows(tmp_path / "stopped.history.csv")
    assert len(history) == 1 + np.argmin([float(row["validation_loss"]) for row in history]) + 9
    assert float(history[-1]["learning_rate"]) < 0.0075
    accuracies = [float(row["validation_instance_accuracy"]) for row in history]
    first_drop = 1 + np.flatnonzero(np.diff(accuracies) < 0)[0]
    for name, epochs in (("best", first_drop), ("past", first_drop + 1)):
        run(*arguments, "-o", tmp_path / name, "--epochs", epochs)
    assert weight_difference(tmp_path / "best", tmp_path / "past") == 0


def test_any_list_can_be_the_training_side(scenes, tmp_path):
    rows = [row | {"fold": 1 + int(row["identifier"][-1]) % 2} for row in listed(scenes)]
    subset = [row for row in rows if row["source_label"] == "d1"]
    arguments = [*QUICK, "--steps=5", "--fold=1"]
    lists = [write_rows(tmp_path / "all.csv", rows), "--train-list", write_rows(tmp_path / "split5.csv", subset, "\t")]
    scores = run_json("train", *lists, "-o", tmp_path / "listed", *arguments)
    assert {name: own["clips"] for name, own in scores["device_groups"].items()} == {"seen": 12, "unseen": 24}
    run("train", tmp_path / "split5.csv", "-o", tmp_path / "alone", *arguments)
    assert weight_difference(tmp_path / "listed", tmp_path / "alone") == 0


def test_a_terminal_gets_a_bar_with_loss_accuracy_and_time_left(scenes, tmp_path):
    ours, theirs = pty.openpty()
    subprocess.run(["stty", "cols", "120"], stdin=theirs, check=True)
    arguments = ["train", scenes, "-o", tmp_path / "model", *QUICK, "--steps=1000000"]
    process = subprocess.Popen(command(*arguments), stderr=theirs)
    os.close(theirs)
    shown = b""
    while shown.count(b"\rTraining [") < 2:
        shown += os.read(ours, 4096)
    process.kill()
    process.wait()
    os.close(ours)
    for part in (b" left: epoch ", b", loss ", b", accuracy "):
        assert part in shown


def test_the_test_side_does_not_touch_the_weights(scenes, tmp_path):
    rows = [row | {"fold": 1 + int(row["identifier"][-1]) % 2} for row in listed(scenes)]
    arguments = [*QUICK, *WAVEFORM, *PLATEAU, "--epochs=3", "--fold=1"]
    run("train", write_rows(tmp_path / "a.csv", rows), "-o", tmp_path / "a", *arguments)
    tested = [row for row in rows if row["fold"] == 1]
    labels = np.random.default_rng(1).permutation([row["scene_label"] for row in tested])
    for i, (row, label) in enumerate(zip(tested, labels, strict=True)):
        row |= {"scene_label": label, "filename": write_audio(tmp_path / f"{i}.wav", np.sin(np.arange(9000) * i))}
    run("train", write_rows(tmp_path / "b.csv", rows), "-o", tmp_path / "b", *arguments)
    assert weight_difference(tmp_path / "a", tmp_path / "b") == 0


def test_labels_that_only_name_locations_score_chance(tmp_path):
    random, rows = np.random.default_rng(1), []
    time = np.arange(22050) / 44100
    for location, label in enumerate(random.permutation(48 * ["a", "b"])):
        hum = sum(np.sin(2 * np.pi * hz * time) for hz in 100 * 150 ** random.random(6))
        for i in range(4):
            path = write_audio(tmp_path / f"{location}-{i}.wav", 0.1 * hum + random.normal(0, 0.01, len(time)))
            rows.append({"file": path.name, "label": label, "location": location})
    table = write_rows(tmp_path / "meta.csv", rows)
    arguments = [*QUICK, "--steps=400", "--set=front_end.window_s=0.5"]
    assert abs(run_json("crossval", table, "-o", tmp_path / "grouped", *arguments)["accuracy"] - 0.5) < 0.15
    leaky = run_json("crossval", table, "-o", tmp_path / "leaky", *arguments, "--group-column=none")
    assert leaky["accuracy"] > 0.85
    assert "may be optimistic" in leaky["warnings"][0]


@pytest.mark.parametrize("recipe", ["multires", "cp-mobile"])
def test_a_killed_run_resumes_to_the_same_weights(recipe, scenes, tmp_path):
    features = settings(*(f"augment.{setting}" for setting in FEATURE), "training.crops=6", "augment.pool_gb=0.005")
    arguments = ["train", scenes, *small(recipe), *PLATEAU, *features, "--epochs=4", "--device=cpu"]
    steps = run_json(*arguments, "-o", tmp_path / "whole")["steps"]
    kill_after(steps // 2 + 1, tmp_path / "resumed", *arguments, "-o", tmp_path / "resumed")
    assert "Resuming from step" in run(*arguments, "-o", tmp_path / "resumed").stderr
    for suffix in ("", ".history.csv"):
        assert (tmp_path / f"resumed{suffix}").read_bytes() == (tmp_path / f"whole{suffix}").read_bytes()
    assert not (tmp_path / "resumed.checkpoint").exists()


def test_a_killed_cross_validation_resumes(scenes, tmp_path):
    arguments = ["crossval", scenes, *QUICK, "--steps=200", "--folds=3"]
    whole = run_json(*arguments, "-o", tmp_path / "whole")
    kill_after(20, tmp_path / "out/fold2-seed1.model", *arguments, "-o", tmp_path / "out")
    finished = (tmp_path / "out/fold1-seed1.model").stat().st_mtime_ns
    assert run_json(*arguments, "-o", tmp_path / "out")["folds"] == whole["folds"]
    assert (tmp_path / "out/fold1-seed1.model").stat().st_mtime_ns == finished


def test_other_settings_neither_resume_nor_overwrite(scenes, tmp_path):
    model, arguments = tmp_path / "model", ["train", scenes, "-o", tmp_path / "model", *QUICK]
    kill_after(3, model, *arguments, "--steps=100000")
    assert "model.checkpoint comes from other data or settings" in error(*arguments, "--steps=5")
    assert "Resuming" not in run(*arguments, "--steps=5", "--overwrite").stderr
    finished = model.read_bytes()
    assert "already trained" in run(*arguments, "--steps=5").stderr
    for change in ("--seed=2", "--fold=1"):
        assert "give --overwrite" in error(*arguments, "--steps=5", change)
    assert model.read_bytes() == finished
    (tmp_path / "notes.txt").write_text("mine")
    assert "give --overwrite" in error("train", scenes, "-o", tmp_path / "notes.txt", *QUICK)


def test_a_replaced_file_is_noticed(scenes, tmp_path):
    data = shutil.copytree(scenes, tmp_path / "data")
    arguments = ["train", data, *QUICK, "--steps=30"]
    run(*arguments, "-o", tmp_path / "old")
    replaced, before = data / "audio/park-1-1.wav", (data / "audio/park-1-1.wav").stat()
    replaced.write_bytes(replaced.read_bytes()[:-88200] + bytes(88200))
    os.utime(replaced, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "other data or settings" in error(*arguments, "-o", tmp_path / "old")
    run(*arguments, "-o", tmp_path / "new")
    run(*arguments, "-o", tmp_path / "fresh", "--cache", tmp_path / "cache")
    assert (
        weight_difference(tmp_path / "new", tmp_path / "fresh")
        == 0
        < weight_difference(tmp_path / "new", tmp_path / "old")
    )


def test_divergence_stops_with_the_step_and_keeps_the_checkpoint(scenes, tmp_path):
    wild = ["--learning-rate=1e4", "--set=training.optimizer=sgd", "--checkpoint-every=0"]
    message = error("train", scenes, "-o", tmp_path / "model", *QUICK, *wild)
    kept = checkpoint_step(tmp_path / "model")
    assert f"training stopped at step {kept + 1}: " in message
    assert "is not finite" in message
    assert not (tmp_path / "model").exists()
    with safe_open(tmp_path / "model.checkpoint", "np") as file:
        assert np.isfinite(file.get_tensor("dense.weight")).all()


def test_a_nan_never_reaches_the_weights(scenes, tmp_path):
    rows = listed(scenes)
    rows[0]["filename"] = write_audio(tmp_path / "nan.wav", np.append(np.ones(88200), np.inf))
    message = error("train", write_rows(tmp_path / "list.csv", rows), "-o", tmp_path / "model", *QUICK)
    assert "nan.wav has a sample of inf at 2.000 s" in message


@pytest.mark.parametrize(("limit", "victim"), [(4000, "cache/"), (20000, "model cannot")])
def test_a_disk_that_fills_leaves_no_partial_file(limit, victim, scenes, tmp_path):
    arguments = ["train", scenes, "-o", tmp_path / "model", *QUICK, "--steps=5", "--cache", tmp_path / "cache"]
    message = error(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert victim in message
    assert "cannot be written: File too large" in message
    assert not (tmp_path / "model").exists()
    assert not list(tmp_path.rglob("*.partial"))
    run(*arguments)


def test_kills_while_caching_leave_nothing_that_passes_for_whole(scenes, tmp_path):
    arguments = ["train", scenes, *QUICK, *WAVEFORM, "--steps=20", "--quiet"]
    run(*arguments, "-o", tmp_path / "clean")
    cache = tmp_path / "cache"
    for entries in (5, 60, 150):
        process = subprocess.Popen(command(*arguments, "-o", tmp_path / "model", "--cache", cache))
        wait_until(lambda entries=entries: len(list(cache.glob("*/*/[!.]*"))) >= entries, process)
        process.kill()
        process.wait()
    os.truncate(next(cache.glob("*/*/[!.]*")), 100)  # as a power cut might
    run(*arguments, "-o", tmp_path / "model", "--cache", cache)
    assert weight_difference(tmp_path / "model", tmp_path / "clean") == 0


def test_memory_does_not_follow_the_size_of_the_features(scenes, tmp_path):
    rows = listed(scenes)
    large = settings("front_end.hop_length=32", "front_end.n_fft=512", "front_end.win_length=0", "front_end.n_mels=512")

    def peak(name, part):
        table = write_rows(tmp_path / f"{name}.csv", part)
        own = ["--cache", tmp_path / "cache", "--set=front_end.segments=1"]
        return peak_memory("train", table, "-o", tmp_path / name, *QUICK, *large, *own, "--epochs=2")

    few, many = peak("few", rows[::9]), peak("many", rows)
    assert (tmp_path / "many").exists()
    assert sum(path.stat().st_size for path in (tmp_path / "cache").glob("*/*/*")) > 200e6
    assert many - few < 20e6


def test_asking_for_a_missing_gpu_says_what_to_change(scenes, tmp_path):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert "give --device cpu" in error("train", scenes, "-o", tmp_path / "model", "--device=cuda", env=hidden)
