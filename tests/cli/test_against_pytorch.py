"""Trained models, front ends and optimisers against independent PyTorch code."""

import os

import numpy as np
import pytest
import soundfile
import torch

from front_end import FrontEnd
from networks import CpMobile, DcnnBi, MultiRes, load_weights, read_model
from program import probabilities, run, run_json, settings

NO_BI = ["network.bi_alpha=false", "network.bi_beta=false", "network.bi_gamma=false"]
CASES = {
    "multires": ("multires", [], lambda: MultiRes(3)),
    "one-resolution": ("multires", ["front_end.n_fft=8192"], lambda: MultiRes(3, 1)),
    "dcnn-bi": ("dcnn-bi", [], lambda: DcnnBi(3)),
    "dcnn-plain": ("dcnn-bi", [*NO_BI, "network.width=8"], lambda: DcnnBi(3, width=8, interact=False)),
    "cp-mobile": ("cp-mobile", [], lambda: CpMobile(3)),
}


def generated(folder, rate, seconds):
    run("synth", folder, "--classes=3", "--locations=2", "--clips=1", "--sample-rate", rate, "--duration", seconds)
    return sorted((folder / "audio").iterdir())


def read(path):
    return torch.from_numpy(soundfile.read(path, dtype="float32")[0])


@pytest.mark.parametrize("case", CASES)
def test_file_to_answer_agrees_on_each_simd_target(case, tmp_path):
    recipe, assignments, build = CASES[case]
    clips, model = generated(tmp_path / "data", run_json("info", recipe)["sample_rate"], 10), tmp_path / "model"
    assignments = [*assignments, "training.schedule=constant", "training.validation=0", "augment.pool_gb=0"]
    rate = {"multires": 5e-4, "dcnn-bi": 0.02, "cp-mobile": 5e-3}[recipe]
    budget = ["--steps=25", "--batch-size=3", "--learning-rate", rate]
    run("train", tmp_path / "data", "-o", model, "--recipe", recipe, *budget, *settings(*assignments))

    front_end, network = FrontEnd(model), load_weights(build(), model)
    with torch.no_grad():
        expected = np.array([network(front_end(read(clip))).softmax(1).mean(0).numpy() for clip in clips])
    assert np.ptp(expected, axis=0).max() > 0.01, "the answers must depend on the audio"
    for target in run("--version").stdout.split("SIMD: ")[1].strip(")\n").split():
        actual = probabilities(model, *clips, env=os.environ | {"SOUNDMARK_SIMD": target})
        assert np.abs(actual - expected).max() < 1e-4, target

    run("features", clips[0], "--model", model, "-o", tmp_path / "x.npy")
    assert np.abs(np.load(tmp_path / "x.npy") - front_end(read(clips[0])).numpy()).max() < 2e-3


def test_the_mlp_votes_over_all_frames(model, clip):
    tensors = read_model(model)[1]
    x = FrontEnd(model)(read(clip)).flatten(1)
    for layer in ("dense", "dense2"):
        x = (x @ tensors[f"{layer}.weight"].T + tensors[f"{layer}.bias"]).relu()
    shares = (x @ tensors["dense3.weight"].T + tensors["dense3.bias"]).softmax(1)
    expected = (shares.argmax(1).bincount(minlength=3) + shares.mean(0)) / (len(shares) + 1)
    assert np.abs(probabilities(model, clip)[0] - expected.numpy()).max() < 1e-4


OPTIMIZERS = {
    "sgd": lambda weights: torch.optim.SGD(weights, 1e-5, momentum=0.9, weight_decay=2),
    "adam": lambda weights: torch.optim.Adam(weights, 1e-5, weight_decay=2),
    "adamw": lambda weights: torch.optim.AdamW(weights, 1e-5, weight_decay=2),
    "nadam": lambda weights: torch.optim.NAdam(weights, 1e-5, weight_decay=2),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_training_takes_pytorchs_steps(name, tmp_path):
    """Each batch is all six clips, whole and unaugmented, so PyTorch can be given the same ones.

    The rate is low because rounding errors grow quickly from one large step to the next.
    """
    clips = generated(tmp_path / "data", 32000, 1)
    off = settings("augment.roll_s=0", "augment.mask_mels=0", "augment.mix_style=0", "training.warmup=0")
    own = settings(f"training.optimizer={name}", "training.schedule=constant", "training.weight_decay=2")
    arguments = ["train", tmp_path / "data", "--recipe=cp-mobile", "--batch-size=6", "--device=cpu", *off, *own]
    run(*arguments, "-o", tmp_path / "start", "--steps=1", "--learning-rate=1e-12")
    run(*arguments, "-o", tmp_path / "end", "--steps=4", "--learning-rate=1e-5")

    network = load_weights(CpMobile(3), tmp_path / "start").train()
    for norm in (module for module in network.modules() if isinstance(module, torch.nn.BatchNorm2d)):
        norm.reset_running_stats()
    start = {key: value.clone() for key, value in network.state_dict().items() if value.is_floating_point()}
    x = torch.cat([FrontEnd(tmp_path / "start")(read(clip)) for clip in clips]).half().float()  # as the cache rounds
    optimizer = OPTIMIZERS[name](network.parameters())
    for _ in range(4):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(x), torch.tensor([0, 0, 1, 1, 2, 2])).backward()
        optimizer.step()

    ours, theirs = load_weights(CpMobile(3), tmp_path / "end").state_dict(), network.state_dict()
    for keys in ([key for key in start if "running" in key], [key for key in start if "running" not in key]):
        moved = torch.cat([(theirs[key] - start[key]).flatten() for key in keys])
        missed = torch.cat([(theirs[key] - ours[key]).flatten() for key in keys])
        # The median, because Adam takes a full step either way on a gradient that is only rounding noise.
        assert missed.abs().median() < 0.01 * moved.abs().median()
