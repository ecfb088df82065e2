"""What the default recipe adds: adaptation, several networks, calibration and Muon."""

import subprocess

import numpy as np
import pytest
import soundfile
import torch
from safetensors.numpy import load_file
from scipy.special import log_softmax

from front_end import FrontEnd
from networks import Residual, load_weights
from program import (
    TINY_DEFAULT,
    command,
    listed,
    probabilities,
    read_rows,
    run,
    run_json,
    run_lines,
    settings,
    wait_until,
    weight_difference,
    write_rows,
)


def generated(folder, seconds, classes=2, locations=2, clips=1):
    run("synth", folder, "--classes", classes, "--locations", locations, "--clips", clips, "--duration", seconds)
    return folder


@pytest.mark.parametrize(("seconds", "window_s"), [(0.3, 1), (1, 1), (2.6, 2.5), (40, 5)])
def test_the_window_follows_the_clips(tmp_path, seconds, window_s):
    run("train", generated(tmp_path / "data", seconds), "-o", tmp_path / "m", *TINY_DEFAULT, "--steps=1")
    assert run_json("info", tmp_path / "m")["window_s"] == window_s


def test_the_steps_follow_the_amount_of_audio_unless_they_are_given(scenes, tmp_path):
    arguments = ["-o", tmp_path / "m", "--overwrite", *TINY_DEFAULT, "--set=training.steps_for_an_hour=20"]
    assert run_json("train", scenes, *arguments)["steps"] == 20
    assert run_json("train", scenes, *arguments, "--steps=3")["steps"] == 3
    run("train", scenes, *arguments, "--epochs=2")
    epochs = [(row["network"], row["epoch"]) for row in read_rows(tmp_path / "m.history.csv")]
    assert epochs == [("1", "1"), ("1", "2"), ("2", "1"), ("2", "2")]
    low = settings("front_end.sample_rate=8000", "front_end.hop_length=441")
    run(
        "synth", tmp_path / "hours", "--classes=2", "--locations=2", "--clips=3", "--duration=600", "--sample-rate=8000"
    )
    assert run_json("train", tmp_path / "hours", *arguments, *low)["steps"] == round(20 * 2**0.7)


def test_it_is_the_mean_of_pytorchs_networks_at_its_temperature(calibrated, scenes):
    clips, facts = sorted(scenes.glob("audio/*-1-1.wav")), run_json("info", calibrated)
    networks = [load_weights(Residual(3, 8), calibrated, f"network{i}.") for i in (1, 2)]
    expected = []
    with torch.no_grad():
        for clip in clips:
            x = FrontEnd(calibrated)(torch.from_numpy(soundfile.read(clip, dtype="float32")[0]))
            pooled = (sum(network(x) for network in networks) / 2).softmax(1).mean(0)
            expected.append((pooled.log() / facts["temperature"]).softmax(0).numpy())
    assert facts["temperature"] != 1
    assert np.abs(probabilities(calibrated, *clips) - expected).max() < 1e-4


def test_confidence_is_scored_as_defined(calibrated, scenes):
    threshold, scores = run_json("info", calibrated)["threshold"], run_json("evaluate", calibrated, scenes)
    lines = run_lines("predict", calibrated, scenes)
    confidence = np.array([max(line["probabilities"].values()) for line in lines])
    right = np.array([line["file"].rsplit("/")[-1].startswith(line["label"]) for line in lines])
    certain = confidence >= threshold
    assert 0 < certain.mean() < 1
    assert [line["uncertain"] for line in lines] == list(~certain)
    assert (scores["coverage"], scores["certain_accuracy"]) == pytest.approx((certain.mean(), right[certain].mean()))
    gaps = np.bincount(np.minimum(9, 10 * confidence).astype(int), confidence - right)
    assert scores["calibration_error"] == pytest.approx(np.abs(gaps).sum() / len(lines))
    assert "trained on at least 54 of these 72 clips" in scores["warnings"][0]


def test_the_test_side_touches_neither_weights_nor_calibration(scenes, tmp_path):
    rows = [row | {"fold": 1 + (row["filename"].split("-")[-2] > "2")} for row in listed(scenes)]
    wrong = [row | {"scene_label": "park"} if row["fold"] == 1 else row for row in rows]
    for name, table in {"a": rows, "b": wrong}.items():
        run(
            "train",
            write_rows(tmp_path / f"{name}.csv", table),
            "-o",
            tmp_path / name,
            *TINY_DEFAULT,
            "--steps=10",
            "--fold=1",
        )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_with_no_location_to_spare_it_says_that_it_is_not_calibrated(tmp_path):
    data = generated(tmp_path / "data", 1, locations=1, clips=3)
    assert "not calibrated" in run("train", data, "-o", tmp_path / "m", *TINY_DEFAULT, "--steps=2").stderr
    assert run_json("info", tmp_path / "m")["threshold"] == 0


def test_a_run_killed_in_its_second_network_resumes_to_the_same_model(scenes, tmp_path):
    arguments = ["train", scenes, *TINY_DEFAULT, "--steps=150"]
    run(*arguments, "-o", tmp_path / "whole")
    checkpoint = tmp_path / "m.checkpoint"
    with subprocess.Popen(command(*arguments, "-o", tmp_path / "m", "--checkpoint-every=0.05", "--quiet")) as process:
        wait_until(
            lambda: (
                checkpoint.exists()
                and {"stem.conv.weight", "finished/network1.stem.conv.weight"} <= load_file(checkpoint).keys()
            ),
            process,
        )
        process.kill()
    assert "Network 1 of 2" not in run(*arguments, "-o", tmp_path / "m").stderr
    assert weight_difference(tmp_path / "m", tmp_path / "whole") == 0
    assert (tmp_path / "m.history.csv").read_text() == (tmp_path / "whole.history.csv").read_text()


PLAIN = settings(
    "training.networks=1",
    "training.calibration=0",
    "training.warmup=0",
    "training.schedule=constant",
    "training.crops=1",
    "front_end.window_s=1",
    "front_end.segment_frames=0",
    "front_end.n_mels=32",
    "network.width=16",
    *(f"augment.{key}=0" for key in ("gain_db", "equaliser_db", "mask_mels", "mix_style")),
)


@pytest.mark.parametrize("taught", [False, True])
def test_muon_and_distillation_take_pytorchs_steps(tmp_path, taught):
    """Each batch is all six clips, whole and unaugmented. PyTorch's Muon works in bfloat16, hence the tolerance."""
    clips = sorted(generated(tmp_path / "data", 1, classes=3).glob("audio/*"))
    labels = sorted({clip.name.split("-")[0] for clip in clips})
    teacher = np.random.default_rng(1).normal(0, 3, (6, 3))
    table = write_rows(
        tmp_path / "logits.csv",
        [
            {"filename": clip.name, **dict(zip(labels, row, strict=True))}
            for clip, row in zip(clips, teacher, strict=True)
        ],
    )
    arguments = [
        "train",
        tmp_path / "data",
        "--device=cpu",
        "--batch-size=6",
        *PLAIN,
        *settings("training.weight_decay=2", "training.label_smoothing=0.2"),
    ]
    arguments += ["--teacher", table] if taught else []
    run(*arguments, "-o", tmp_path / "start", "--steps=1", "--learning-rate=1e-12")
    run(*arguments, "-o", tmp_path / "end", "--steps=4", "--learning-rate=1e-4")

    network = load_weights(Residual(3, 16), tmp_path / "start").train()
    start = {key: value.detach().clone() for key, value in network.named_parameters()}
    x = torch.cat(
        [FrontEnd(tmp_path / "start")(torch.from_numpy(soundfile.read(clip, dtype="float32")[0])) for clip in clips]
    )
    kernels = [value for value in network.parameters() if value.ndim == 4][1:-1]
    matrices = [torch.nn.Parameter(kernel.data.view(len(kernel), -1)) for kernel in kernels]
    others = [value for value in network.parameters() if all(value is not kernel for kernel in kernels)]
    optimizers = [
        torch.optim.Muon(matrices, 1e-4, 2, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 1e-4, weight_decay=2),
    ]
    soft = torch.from_numpy(np.exp(log_softmax(teacher / 2, 1))).float()
    for _ in range(4):
        network.zero_grad()
        logits = network(x)
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor([0, 0, 1, 1, 2, 2]), label_smoothing=0.2)
        (0.1 * loss + 0.9 * 4 * torch.nn.functional.cross_entropy(logits / 2, soft) if taught else loss).backward()
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = kernel.grad.reshape(matrix.shape)
        for optimizer in optimizers:
            optimizer.step()

    ours = dict(load_weights(Residual(3, 16), tmp_path / "end").named_parameters())
    for key, theirs in network.named_parameters():
        assert (theirs - ours[key]).abs().median() < 0.15 * (theirs - start[key]).abs().median(), key
