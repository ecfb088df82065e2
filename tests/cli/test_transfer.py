"""Ensembles, fine-tuning and teachers."""

import numpy as np
import pytest
from safetensors.numpy import load_file

from program import QUICK, error, listed, probabilities, run, run_json, run_lines, weight_difference, write_rows


@pytest.fixture(scope="module")
def folds(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("folds")
    run("crossval", scenes, "-o", folder, *QUICK, "--steps=200")
    return folder


def test_a_folder_is_an_ensemble_wherever_a_model_is(folds, scenes, clip, tmp_path):
    each = [probabilities(path, clip) for path in sorted(folds.glob("*.model"))]
    assert np.ptp(each, axis=0).max() > 1e-3
    assert run_json("export", folds, "-o", tmp_path / "all.model")["members"] == 4
    for ensemble in (folds, tmp_path / "all.model"):
        assert probabilities(ensemble, clip) == pytest.approx(np.mean(each, 0), abs=1e-6)
        (window,) = run_lines("scan", ensemble, clip, "--format=windows")
        assert list(window["probabilities"].values()) == pytest.approx(np.mean(each, 0)[0], abs=1e-6)
        assert "flatter" in run_json("evaluate", ensemble, scenes, "--fold=1")["warnings"][0]
        assert (
            run_json("info", ensemble)["parameters"] == 4 * run_json("info", folds / "fold1-seed1.model")["parameters"]
        )


def test_fine_tuning_keeps_the_layers_and_the_known_classes(calibrated, scenes, tmp_path):
    renamed = {"park": "garden", "street": "street"}
    rows = [
        row | {"scene_label": renamed[row["scene_label"]]} for row in listed(scenes) if row["scene_label"] in renamed
    ]
    arguments = ["train", write_rows(tmp_path / "new.csv", rows), "--from", calibrated, "--device=cpu"]
    run(*arguments, "-o", tmp_path / "start", "--steps=1", "--learning-rate=1e-12")
    old, new, labels = load_file(calibrated), load_file(tmp_path / "start"), run_json("info", calibrated)["labels"]
    assert run_json("info", tmp_path / "start")["labels"] == ["garden", "street"]
    for name in ("input.mean", "network1.texture.stem.conv.weight", "network2.spectrum.conv.weight"):
        assert np.abs(new[name] - old[name]).max() < 1e-9
    for head in ("network2.texture.head.conv2.weight", "network1.spectrum.conv2.weight"):
        assert np.abs(new[head][1] - old[head][labels.index("street")]).max() < 1e-9
        assert np.abs(new[head][0] - old[head]).max(axis=(1, 2, 3)).min() > 0.01
    run(*arguments, "-o", tmp_path / "tuned", "--steps=30")
    assert run_json("evaluate", tmp_path / "tuned", tmp_path / "new.csv")["accuracy"] > 0.9
    assert "cannot be set" in error(*arguments, "-o", tmp_path / "other", "--set=network.width=16", status=2)


def test_a_student_learns_from_a_teacher_against_wrong_labels(model, scenes, tmp_path):
    rows = listed(scenes)
    wrong = np.random.default_rng(1).permutation([row["scene_label"] for row in rows])
    data = write_rows(
        tmp_path / "wrong.csv", [row | {"scene_label": label} for row, label in zip(rows, wrong, strict=True)]
    )
    table = tmp_path / "answers.csv"
    table.write_text(run("predict", model, scenes, "--format=csv").stdout + "Total,,24,24,24\n")
    arguments = ["train", data, *QUICK, "--steps=300", "--set=training.teacher_share=1"]
    for name, teacher in {"model": model, "table": table}.items():
        run(*arguments, "-o", tmp_path / name, "--teacher", teacher)
        assert run_json("evaluate", tmp_path / name, scenes)["accuracy"] > 0.7
    assert weight_difference(tmp_path / "model", tmp_path / "table") < 0.01
    run(*arguments, "-o", tmp_path / "alone")
    assert run_json("evaluate", tmp_path / "alone", scenes)["accuracy"] < 0.55
    assert "other data or settings" in error(*arguments, "-o", tmp_path / "model")
    table.write_text("\n".join(table.read_text().splitlines()[:-2]))
    assert "has no logits for these training clips" in error(*arguments, "-o", tmp_path / "x", "--teacher", table)


@pytest.mark.parametrize("flag", ["--from", "--teacher"])
def test_a_source_that_heard_the_test_side_is_not_used(folds, scenes, tmp_path, flag):
    arguments = ["train", scenes, *QUICK, "--steps=5", "--fold=2", flag]
    assert "flatter" in error(*arguments, folds / "fold1-seed1.model", "-o", tmp_path / "leak")
    run(*arguments, folds, "-o", tmp_path / "all")
    run(*arguments, folds / "fold2-seed1.model", "-o", tmp_path / "own")
    assert weight_difference(tmp_path / "all", tmp_path / "own") == 0
