"""Files of format 1, which every later release must open. They were made from the audio in tests/stored/scenes by

soundmark train scenes --recipe format1.recipe.toml -o format1.model --checkpoint-every 0

and the checkpoint by killing that run. Never make them again: add new ones for a new format.
"""

import json
import shutil

import pytest

from program import ROOT, run, run_json, run_lines, weight_difference

STORED = ROOT / "tests/stored"


def test_the_model_gives_its_answers():
    expected = [json.loads(line) for line in (STORED / "format1.answers.jsonl").read_text().splitlines()]
    for before, now in zip(expected, run_lines("predict", "format1.model", "scenes", cwd=STORED), strict=True):
        assert now["probabilities"] == pytest.approx(before["probabilities"], abs=1e-4)


def test_the_recipe_describes_the_same_network():
    assert (
        run_json("info", STORED / "format1.recipe.toml", "--classes=2")["layers"]
        == (run_json("info", STORED / "format1.model")["layers"])
    )


def test_the_checkpoint_resumes_to_the_model(tmp_path):
    shutil.copy(STORED / "format1.checkpoint", tmp_path / "model.checkpoint")
    recipe = STORED / "format1.recipe.toml"
    result = run("train", STORED / "scenes", "--recipe", recipe, "-o", tmp_path / "model", "--device=cpu")
    assert "Resuming from step" in result.stderr
    assert weight_difference(tmp_path / "model", STORED / "format1.model") < 1e-4
