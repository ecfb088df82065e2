"""What the default recipe adds: adaptation, two views, several networks, calibration and Muon."""

import itertools
import subprocess

import numpy as np
import pytest
import soundfile
import torch
from safetensors.numpy import load_file
from scipy.special import log_softmax

from front_end import FrontEnd
from networks import TwoViews, load_weights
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
    write_audio,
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
    assert epochs == [(network, epoch) for network in "123" for epoch in "12"]
    low = settings("front_end.sample_rate=8000", "front_end.hop_length=441")
    run(
        "synth", tmp_path / "hours", "--classes=2", "--locations=2", "--clips=3", "--duration=600", "--sample-rate=8000"
    )
    assert run_json("train", tmp_path / "hours", *arguments, *low)["steps"] == round(20 * 2**0.7)


def view_weights(model, networks):
    return [networks * load_file(model)[f"mean.{name}.weight"].item(0) for name in ("conv", "conv2")]


@pytest.mark.parametrize(
    ("telling", "group"), [("texture", "location"), ("spectrum", "location"), ("spectrum", "none")]
)
def test_the_view_that_holds_at_other_locations_gets_the_weight(tmp_path, telling, group):
    """Noise with a beat and a peak. One of them follows the class, and the other the location."""
    random, rows, time_s = np.random.default_rng(1), [], np.arange(44100) / 44100
    for label, place in np.ndindex(3, 12):
        beat, peak = (label, random.integers(3))[:: 1 if telling == "texture" else -1]
        for _ in range(3):
            colour = 1 + 10 * np.exp(-(np.log2(np.arange(1, 22052) / (300 * 4**peak)) ** 2) * 4)
            noise = np.fft.irfft(colour * np.fft.rfft(random.normal(0, 0.005, 44100)))
            level = 1 + 0.8 * np.sin(2 * np.pi * ((2, 5, 12)[beat] * time_s + random.random()))
            soundfile.write(tmp_path / f"{len(rows)}.wav", noise * level, 44100)
            rows.append({"filename": f"{len(rows)}.wav", "label": f"c{label}", "location": f"{label}-{place}"})
    plain = settings("training.networks=1", "training.calibration=0.4", "augment.equaliser_db=0", "augment.mask_mels=0")
    data = [write_rows(tmp_path / "meta.csv", rows), "--group-column", group]
    run("train", *data, "-o", tmp_path / "m", *TINY_DEFAULT, *plain, "--steps=200")
    texture, spectrum = view_weights(tmp_path / "m", 1)
    assert 0 <= spectrum / texture < 0.2 if telling == "texture" else spectrum / texture > 2


def test_steady_sounds_in_class_folders_are_told_by_their_spectrum(tmp_path):
    """Plain noise at three levels, whose texture says nothing."""
    random = np.random.default_rng(1)
    for side, (label, clip) in itertools.product(("train", "test"), np.ndindex(3, 20)):
        level = 0.0003 * 10 ** ((25 * label + random.normal(0, 3)) / 20)
        write_audio(tmp_path / side / f"c{label}" / f"{clip}.wav", random.normal(0, level, 44100), 44100)
    run("train", tmp_path / "train", "-o", tmp_path / "m", *TINY_DEFAULT, "--set=training.networks=1", "--steps=300")
    assert run_json("evaluate", tmp_path / "m", tmp_path / "test")["accuracy"] > 0.95


def test_a_batch_of_one_is_refused(scenes, tmp_path):
    assert "must be 2 or more" in run("train", scenes, "-o", tmp_path / "m", "--batch-size=1", status=2).stderr


def pytorch_logits(model, samples):
    """Segments x classes, and the share that each spectrum keeps."""
    x = FrontEnd(model)(torch.from_numpy(samples))
    texture_weight, spectrum_weight = view_weights(model, 2)
    # In training, batch norm gives the logits of any batch the same mean square.
    batch = torch.randn(256, 128, 1, 1, generator=torch.manual_seed(1))
    logits, shares = [], []
    with torch.no_grad():
        for i in (1, 2):
            network = load_weights(TwoViews(3, 8, 64), model, f"network{i}.")
            texture, spectrum = network(x)
            limit = network.train().spectrum(batch).square().mean() * 1.25 * max(1, spectrum_weight / texture_weight)
            shares.append((limit / spectrum.square().mean(1, keepdim=True)).clamp(max=1) ** 2)
            logits.append(texture_weight * texture + spectrum_weight * spectrum * shares[-1])
    return sum(logits) / 2 / run_json("info", model)["temperature"], torch.cat(shares)


def test_it_is_the_mean_of_pytorchs_networks_at_its_temperature(calibrated, scenes, tmp_path):
    sounds = [soundfile.read(clip, dtype="float32")[0] for clip in sorted(scenes.glob("audio/*-1-1.wav"))]
    sounds.append(np.diff(sounds[0], 3, prepend=np.zeros(3, "float32")))
    clips = [write_audio(tmp_path / f"{i}.wav", samples, 44100) for i, samples in enumerate(sounds)]
    logits, shares = zip(*(pytorch_logits(calibrated, samples) for samples in sounds), strict=True)
    assert run_json("info", calibrated)["temperature"] != 1
    assert torch.cat(shares).min() < 0.5
    assert torch.cat(shares).max() == 1
    assert np.abs(probabilities(calibrated, *clips) - torch.stack(logits).mean(1).softmax(1).numpy()).max() < 1e-4


def test_padding_with_digital_silence_has_no_say(calibrated, clip, tmp_path):
    """The window's two segments last 0.96 s, and lie at its ends."""
    samples = soundfile.read(clip, dtype="float32")[0] * (np.arange(88200) < 44100)
    logits, _ = pytorch_logits(calibrated, samples)
    assert (logits[0].softmax(0) - logits.mean(0).softmax(0)).abs().max() > 1e-3
    padded = write_audio(tmp_path / "padded.wav", samples, 44100)
    assert probabilities(calibrated, padded)[0] == pytest.approx(logits[0].softmax(0).numpy(), abs=1e-4)


def test_calibrating_apart_leaves_the_network_all_locations(scenes, tmp_path):
    arguments = ["train", scenes, *TINY_DEFAULT, "--steps=5", "--set=training.networks=1"]
    changes = {"apart": [], "none": ["training.calibration=0"], "within": ["training.calibrate_apart=false"]}
    for name, own in changes.items():
        run(*arguments, "-o", tmp_path / name, *settings(*own))
    apart, none, within = (load_file(tmp_path / name) for name in changes)
    assert {name for name in apart | none if not np.array_equal(apart[name], none[name])} <= {
        "mean.conv.weight",
        "mean.conv2.weight",
        "mean.fade.limit",
    }
    assert not np.array_equal(apart["spectrum.conv.weight"], within["spectrum.conv.weight"])
    facts = run_json("info", tmp_path / "apart")
    assert facts["threshold"] >= 0.5
    # Temperatures are fitted in twelfths of a doubling, and the fifth that was held out then lowers them.
    twelfths = 12 * np.log2(facts["temperature"] / 0.8)
    assert twelfths == pytest.approx(round(twelfths))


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
    notes = run("train", data, "-o", tmp_path / "m", *TINY_DEFAULT, "--steps=2").stderr
    assert "not calibrated" in notes
    assert "to calibrate:" not in notes
    assert run_json("info", tmp_path / "m")["threshold"] == 0
    assert view_weights(tmp_path / "m", 2) == [1, 0.5]


def test_a_run_killed_in_its_second_network_resumes_to_the_same_model(scenes, tmp_path):
    arguments = ["train", scenes, *TINY_DEFAULT, "--steps=150"]
    run(*arguments, "-o", tmp_path / "whole")
    checkpoint = tmp_path / "m.checkpoint"
    with subprocess.Popen(command(*arguments, "-o", tmp_path / "m", "--checkpoint-every=0.05", "--quiet")) as process:
        wait_until(
            lambda: (
                checkpoint.exists()
                and {"spectrum.conv.weight", "finished/network1.spectrum.conv.weight"} <= load_file(checkpoint).keys()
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

    network = load_weights(TwoViews(3, 16, 32), tmp_path / "start").train()
    start = {key: value.detach().clone() for key, value in network.named_parameters()}
    x = torch.cat(
        [FrontEnd(tmp_path / "start")(torch.from_numpy(soundfile.read(clip, dtype="float32")[0])) for clip in clips]
    )
    kernels = [value for value in network.parameters() if value.ndim == 4 and min(value.shape[:2]) > 3]
    matrices = [torch.nn.Parameter(kernel.data.view(len(kernel), -1)) for kernel in kernels]
    others = [value for value in network.parameters() if all(value is not kernel for kernel in kernels)]
    optimizers = [
        torch.optim.Muon(matrices, 1e-4, 2, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 1e-4, weight_decay=2),
    ]
    soft = torch.from_numpy(np.exp(log_softmax(teacher / 2, 1))).float().repeat(2, 1)
    for _ in range(4):
        network.zero_grad()
        logits = network(x).flatten(0, 1)
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor([0, 0, 1, 1, 2, 2] * 2), label_smoothing=0.2)
        (0.1 * loss + 0.9 * 4 * torch.nn.functional.cross_entropy(logits / 2, soft) if taught else loss).backward()
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = kernel.grad.reshape(matrix.shape)
        for optimizer in optimizers:
            optimizer.step()

    ours = dict(load_weights(TwoViews(3, 16, 32), tmp_path / "end").named_parameters())
    for key, theirs in network.named_parameters():
        assert (theirs - ours[key]).abs().median() < 0.15 * (theirs - start[key]).abs().median(), key
