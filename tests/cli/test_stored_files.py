"""Files of each format, which every later release must open. They were made from the audio in tests/stored/scenes by

soundmark train scenes --recipe formatN.recipe.toml -o formatN.model --checkpoint-every 0
soundmark export format2.model format2.model -o format2-ensemble.model --weights int8

and the checkpoints by killing such a run. Never make them again: add new ones for a new format.
"""

import json
import shutil

import pytest

from program import ROOT, run, run_json, run_lines, weight_difference

STORED = ROOT / "tests/stored"
FORMATS = ["format1", "format2", "format3", "format4"]


@pytest.mark.parametrize("name", [*FORMATS, "format2-ensemble"])
def test_the_model_gives_its_answers(name):
    expected = [json.loads(line) for line in (STORED / f"{name}.answers.jsonl").read_text().splitlines()]
    for before, now in zip(expected, run_lines("predict", f"{name}.model", "scenes", cwd=STORED), strict=True):
        assert now["probabilities"] == pytest.approx(before["probabilities"], abs=1e-4)
        assert now["uncertain"] == before.get("uncertain", False)


@pytest.mark.parametrize("name", FORMATS)
def test_the_recipe_describes_the_same_network(name):
    from_recipe = run_json("info", STORED / f"{name}.recipe.toml", "--classes=2")
    assert from_recipe["layers"] == run_json("info", STORED / f"{name}.model")["layers"]


@pytest.mark.parametrize("name", FORMATS)
def test_the_checkpoint_resumes_to_the_model(tmp_path, name):
    shutil.copy(STORED / f"{name}.checkpoint", tmp_path / "model.checkpoint")
    recipe = STORED / f"{name}.recipe.toml"
    result = run("train", STORED / "scenes", "--recipe", recipe, "-o", tmp_path / "model", "--device=cpu")
    assert "Resuming from step" in result.stderr
    assert weight_difference(tmp_path / "model", STORED / f"{name}.model") < 1e-4


@pytest.mark.parametrize("name", FORMATS)
def test_the_model_can_be_fine_tuned(tmp_path, name):
    run("train", STORED / "scenes", "--from", STORED / f"{name}.model", "-o", tmp_path / "model", "--steps=2")
    assert weight_difference(tmp_path / "model", STORED / f"{name}.model") > 0
