"""The command line, C++, C, Python and ONNX Runtime give the same answers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import soundfile
import soxr
from safetensors import safe_open

import soundmark
from program import PROGRAM, ROOT, error, probabilities, run, run_json, settings, write_audio

RECIPES = ["default", "multires", "dcnn-bi", "cp-mobile", "dcase2017-mlp", "dcase2018-cnn"]
EXAMPLES = PROGRAM.parents[1] / "examples"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Two clips each of three real scenes, where those are at hand."""
    folder = tmp_path_factory.mktemp("routes") / "data"
    if real := os.environ.get("SOUNDMARK_TEST_DATA"):
        rows = [line.split("\t") for line in Path(real, "tut2017-mini/meta.txt").read_text().splitlines()]
        for label in ("bus", "park", "office"):
            for name in [row[0] for row in rows if row[1] == label][::9][:2]:
                write_audio(
                    folder / label / f"{Path(name).stem}.wav", *soundfile.read(Path(real, "tut2017-mini", name))
                )
    else:
        run("synth", folder, "--classes=3", "--locations=2", "--clips=1")
    return folder


def trained(recipe, data, path, *options):
    plain = settings("training.schedule=constant", "training.validation=0", "augment.pool_gb=0")
    rate = {"multires": 5e-4, "dcnn-bi": 0.02}.get(recipe, 5e-3)
    budget = ["--steps=25", "--batch-size=3", "--learning-rate", rate, "--device=cpu"]
    run("train", data, "-o", path, "--recipe", recipe, *plain, *budget, *options)
    return path


def windows_of(data, classifier):
    rate, size = classifier.sample_rate, round(classifier.window_s * classifier.sample_rate)
    clips = [soxr.resample(*soundfile.read(path, dtype="float32"), rate) for path in sorted(data.rglob("*.wav"))]
    windows = [np.resize(clip, size) for clip in clips]
    padded, faint = windows[0] * (np.arange(size) < size // 3), windows[1] * np.float32(1e-12)
    return np.stack([*windows, padded, faint, np.zeros(size, np.float32)])


def exported(model, path, *options):
    run("export", model, "-o", path, *options)
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path)


def values(predictions):
    return np.array([list(prediction.probabilities.values()) for prediction in predictions])


def example(name, model, samples, rate):
    output = subprocess.run(
        [EXAMPLES / name, model, str(rate)], input=samples.tobytes(), capture_output=True, check=True
    )
    return output.stdout.decode().splitlines()


@pytest.mark.parametrize("recipe", RECIPES)
def test_all_routes_agree(recipe, data, tmp_path):
    model = trained(recipe, data, tmp_path / "model")
    classifier = soundmark.load(model)
    windows, rate = windows_of(data, classifier), classifier.sample_rate
    files = [write_audio(tmp_path / f"{i}.wav", window, rate) for i, window in enumerate(windows)]
    expected = probabilities(model, *files)
    assert np.ptp(expected[:-3], axis=0).max() > 0.01, "the answers must depend on the audio"

    session = exported(model, tmp_path / "model.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    assert (json.loads(metadata["labels"]), int(metadata["sample_rate"])) == (classifier.labels, rate)
    routes = {
        "Python, files": values(classifier.predict_batch(files)),
        "Python, arrays": values(classifier.predict_batch(windows, rate)),
        "ONNX": session.run(["probabilities"], {"waveform": windows})[0],
        "ONNX, one by one": [session.run(None, {"waveform": window[None]})[0][0] for window in windows],
    }
    for name in ("classify", "classify_c"):
        routes[name] = [[float(line.split()[0]) for line in example(name, model, w, rate)[1:]] for w in windows]
    for name, actual in routes.items():
        assert np.abs(np.array(actual) - expected).max() < 1e-4, name

    run("features", files[0], "--model", model, "-o", tmp_path / "x.npy")
    session = exported(model, tmp_path / "features.onnx", "--input=features")
    assert np.abs(session.run(None, {"features": np.load(tmp_path / "x.npy")[None]})[0] - expected[0]).max() < 1e-4


def test_an_ensemble_of_unlike_models_exports(calibrated, data, tmp_path):
    other = trained("dcase2017-mlp", data, tmp_path / "other.model", "--set=front_end.window_s=1")
    run("export", calibrated, other, "-o", tmp_path / "both.model")
    classifier = soundmark.load(tmp_path / "both.model")
    windows = windows_of(data, classifier)
    actual = exported(tmp_path / "both.model", tmp_path / "both.onnx").run(None, {"waveform": windows})[0]
    assert np.abs(actual - values(classifier.predict_batch(windows, 44100))).max() < 1e-4
    assert "waveform only" in error("export", tmp_path / "both.model", "-o", tmp_path / "x.onnx", "--input=features")
    assert "--overwrite" in error("export", other, "-o", other)


def test_members_with_one_front_end_share_it_in_onnx(data, tmp_path):
    members = [trained("cp-mobile", data, tmp_path / f"{seed}.model", f"--seed={seed}") for seed in (1, 2)]
    run("export", *members, "-o", tmp_path / "both.model")
    classifier = soundmark.load(tmp_path / "both.model")
    windows = windows_of(data, classifier)
    actual = exported(tmp_path / "both.model", tmp_path / "both.onnx").run(None, {"waveform": windows})[0]
    assert np.abs(actual - values(classifier.predict_batch(windows, 32000))).max() < 1e-4
    assert [node.op_type for node in onnx.load(tmp_path / "both.onnx").graph.node].count("STFT") == 1


@pytest.mark.parametrize(("kind", "stored", "tolerance"), [("fp16", "float16", 2e-3), ("int8", "int8", 5e-2)])
def test_smaller_weights_answer_nearly_alike(calibrated, scenes, tmp_path, kind, stored, tolerance):
    small = tmp_path / "small.model"
    facts = run_json("export", calibrated, "-o", small, "--weights", kind, "--data", scenes, "--fold=1")
    for key, path in {"accuracy_before": calibrated, "accuracy": small}.items():
        assert facts[key] == run_json("evaluate", path, scenes, "--fold=1")["accuracy"]
    assert 0 < np.abs(probabilities(small, scenes) - probabilities(calibrated, scenes)).max() < tolerance
    with safe_open(small, "numpy") as file:
        assert file.get_tensor("network1.texture.stage2.conv.weight").dtype == stored
        assert sum(file.get_tensor(name).nbytes for name in file.keys()) == facts["weight_bytes"]  # noqa: SIM118
    assert "not from an export" in error("train", scenes, "-o", tmp_path / "tuned", "--from", small)


def test_cp_mobile_in_fp16_fits_dcase(tmp_path):
    run("synth", tmp_path / "data", "--classes=10", "--locations=1", "--clips=1", "--duration=1")
    model = trained("cp-mobile", tmp_path / "data", tmp_path / "model")
    assert run_json("export", model, "-o", tmp_path / "small", "--weights=fp16")["weight_bytes"] <= 128000


def test_the_examples_run(calibrated, clip, tmp_path):
    label = run_json("predict", calibrated, clip)["label"]
    samples = np.tile(soundfile.read(clip, dtype="float32")[0], 3)
    assert example("classify", calibrated, samples, 44100)[0].split()[0] == label
    assert [line.split()[-1] for line in example("stream", calibrated, samples, 44100)] == [label] * 5
    run("export", calibrated, "-o", tmp_path / "model.onnx")
    environment = os.environ | {"PYTHONPATH": str(Path(soundmark.__file__).parents[1])}
    for script, model in {"classify.py": calibrated, "onnx_runtime.py": tmp_path / "model.onnx"}.items():
        output = subprocess.check_output(
            [sys.executable, ROOT / "examples" / script, model, clip], env=environment, text=True
        )
        assert output.startswith(label)
