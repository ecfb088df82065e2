import json
import re

import numpy as np
import pytest
from sklearn import metrics

from program import QUICK, error, listed, page_in_browser, read_rows, run, run_json, write_rows

LABELS = ["bus", "café", "park"]


@pytest.fixture
def tables(tmp_path):
    """A truth of 60 locations with 10 clips each, and answers whose quality depends on the location."""
    random = np.random.default_rng(1)
    truth, answers = [], []
    for location in range(60):
        label, skill = random.choice(LABELS, p=[0.6, 0.3, 0.1]), random.normal(1, 3)
        for i in range(10):
            name = f"audio/{location}-{i}.wav"
            shares = np.exp(random.normal(size=3) + skill * (np.array(LABELS) == label))
            truth.append({"file": name, "label": label, "location": location, "fold": 1 + location % 2})
            truth[-1]["device"] = "new" if location % 2 == 0 and i < 3 else "old"
            answers.append({"filename": name, "scene_label": LABELS[shares.argmax()]})
            answers[-1] |= dict(zip(LABELS, shares / shares.sum(), strict=True))
    return write_rows(tmp_path / "truth.csv", truth), truth, answers


def reference(truth, answers):
    expected, given = [row["label"] for row in truth], [row["scene_label"] for row in answers]
    shares = [[row[label] for label in LABELS] for row in answers]
    return {
        "clips": len(truth),
        "accuracy": pytest.approx(metrics.accuracy_score(expected, given)),
        "macro_accuracy": pytest.approx(
            metrics.recall_score(expected, given, labels=np.unique(expected), average="macro")
        ),
        "log_loss": pytest.approx(metrics.log_loss(expected, shares, labels=LABELS)),
    }


def test_scores_match_scikit_learn(tables, tmp_path):
    path, truth, answers = tables
    scores = run_json("score", path, write_rows(tmp_path / "answers.tsv", answers, "\t"))
    assert scores | reference(truth, answers) == scores
    matrix = metrics.confusion_matrix([row["label"] for row in truth], [row["scene_label"] for row in answers])
    assert scores["confusion"] == {"labels": LABELS, "counts": matrix.tolist()}
    for key, column in (("classes", "label"), ("devices", "device")):
        for name, own in scores[key].items():
            kept = [i for i, row in enumerate(truth) if row[column] == name]
            assert own | reference([truth[i] for i in kept], [answers[i] for i in kept]) == own


def test_the_interval_resamples_locations(tables, tmp_path):
    path, truth, answers = tables
    right = np.array([a["label"] == b["scene_label"] for a, b in zip(truth, answers, strict=True)]).reshape(60, 10)
    means = right.mean(1)[np.random.default_rng(2).integers(60, size=(20000, 60))].mean(1)
    table = write_rows(tmp_path / "answers.csv", answers)
    low, high = run_json("score", path, table)["accuracy_interval"]
    assert [low, high] == pytest.approx(np.percentile(means, [2.5, 97.5]), abs=0.015)
    by_clip = run_json("score", path, table, "--group-column=none")["accuracy_interval"]
    assert high - low > 2 * (by_clip[1] - by_clip[0])


def test_folds_are_recognised_and_averaged(tables, tmp_path):
    path, truth, answers = tables
    sides = [[i for i, row in enumerate(truth) if row["fold"] == fold] for fold in (1, 2)]
    files = [write_rows(tmp_path / f"{side[0]}.csv", [answers[i] for i in side]) for side in sides]
    scores = run_json("score", path, *files)
    for fold, side in zip(scores["folds"], sides, strict=True):
        assert fold | reference([truth[i] for i in side], [answers[i] for i in side]) == fold
    accuracies = [fold["accuracy"] for fold in scores["folds"]]
    assert scores["accuracy"] == pytest.approx(np.mean(accuracies))
    assert scores["run_deviation"] == pytest.approx(np.std(accuracies, ddof=1))
    assert {name: own["clips"] for name, own in scores["device_groups"].items()} == {"seen": 510, "unseen": 90}


def test_answers_that_do_not_fit_the_truth_are_refused(tables, tmp_path):
    path, _, answers = tables
    for rows, cause in (
        (answers[1:], "audio/0-0.wav has no answer"),
        ([row for i, row in enumerate(answers) if i // 10 % 2 == 0][1:], "fold 1:\n  audio/0-0.wav has no answer\n"),
        ([*answers, answers[0] | {"filename": "other.wav"}], "line 602: other.wav is not one clip"),
        ([*answers, answers[0] | {"scene_label": "tram"}], "already has another answer"),
        ([answers[0] | dict.fromkeys(LABELS, 7), *answers[1:]], "line 2: '7' under"),
    ):
        assert cause in error("score", path, write_rows(tmp_path / "answers.csv", rows))


def test_two_systems_are_compared_on_the_same_resamplings(tables, tmp_path):
    path, truth, answers = tables
    worse = [row | {"scene_label": "park"} if i % 50 == 0 else row for i, row in enumerate(answers)]
    right = [
        np.array([a["label"] == b["scene_label"] for a, b in zip(truth, rows, strict=True)])
        for rows in (answers, worse)
    ]
    gains = (right[0] * 1.0 - right[1]).reshape(60, 10).mean(1)
    means = gains[np.random.default_rng(2).integers(60, size=(20000, 60))].mean(1)
    scores = run_json(
        "score", path, write_rows(tmp_path / "a.csv", answers), "--against", write_rows(tmp_path / "b.csv", worse)
    )
    assert scores["gain"] == pytest.approx(gains.mean())
    assert scores["gain_interval"] == pytest.approx(np.percentile(means, [2.5, 97.5]), abs=0.003)


def test_a_published_submission(real_data):
    tables = sorted((real_data / "scored-outputs").glob("fold*.txt"))
    scores = run_json("score", real_data / "dcase-lists/tut2017", *tables)
    expected = [0.81282, 0.79702, 0.82972, 0.85385]
    assert [fold["macro_accuracy"] for fold in scores["folds"]] == pytest.approx(expected, abs=5e-6)


def test_evaluate_matches_labels_by_name(model, scenes, tmp_path):
    whole = run_json("evaluate", model, scenes)
    rows = [row | {"scene_label": row["scene_label"].upper()} for row in listed(scenes) if row["scene_label"] != "cafe"]
    rows[0]["scene_label"] = "airport"
    part = run_json("evaluate", model, write_rows(tmp_path / "list.csv", rows))
    assert part["classes"]["PARK"] == whole["classes"]["park"]
    assert part["classes"]["airport"]["accuracy"] == 0
    assert "the model has no label 'airport'" in part["warnings"][-1]


def test_evaluate_scores_the_rest_when_a_file_is_bad(model, scenes, tmp_path):
    rows = listed(scenes)
    rows[1]["filename"] = "gone.wav"
    assert run_json("evaluate", model, write_rows(tmp_path / "list.csv", rows), status=3)["clips"] == 71


def test_crossval_over_seeds(scenes, tmp_path):
    scores = run_json("crossval", scenes, "-o", tmp_path, *QUICK, "--steps=60", "--folds=2", "--seeds=1,2")
    assert [(fold["fold"], fold["seed"]) for fold in scores["folds"]] == [(1, 1), (2, 1), (1, 2), (2, 2)]
    assert scores["seed_deviation"] is not None
    assert json.loads((tmp_path / "scores.json").read_text())["accuracy"] == scores["accuracy"]
    again = run_json("evaluate", tmp_path / "fold2-seed2.model", scenes, "--folds=2", "--fold=2")
    assert again["log_loss"] == scores["folds"][3]["log_loss"]
    sides = [read_rows(tmp_path / f"fold{fold}-seed1.model.predictions.tsv", "\t") for fold in (1, 2)]
    first, second = ({row["filename"].rsplit("-", 1)[0] for row in side} for side in sides)
    assert len(first | second) == len(first) + len(second) == 24
    assert run_json("score", scenes, *tmp_path.glob("*.tsv"), "--folds=2")["accuracy"] == pytest.approx(
        scores["accuracy"]
    )
    other = ["crossval", scenes, "-o", tmp_path, *QUICK, "--steps=1", "--folds=2"]
    assert "training.steps differs" in error(*other)
    assert "fold2-seed2.model" in run_json(*other, "--overwrite")["warnings"][-1]


def test_the_report_shows_in_a_browser_with_names_as_text(scenes, tmp_path):
    hostile = '<script>document.title="run"</script><img src=x>{{ title }}'
    rows = [row | {"scene_label": row["scene_label"].replace("park", hostile)} for row in listed(scenes)]
    table = write_rows(tmp_path / "list.csv", rows)
    run("train", table, "-o", tmp_path / "m", *QUICK, "--epochs=3", "--fold=1", "--set=training.validation=0.2")
    dom = page_in_browser(tmp_path / "m.report.html")
    assert "<script" not in dom
    assert hostile.replace("<", "&lt;").replace(">", "&gt;") in dom
    assert re.findall("<h2>(.*?)</h2>", dom) == ["Learning curves", "Scores", "Confusion", "Worst mistakes", "Settings"]
    assert dom.count('<path class="validation"') == 2
    assert "<th>Device</th>" in dom
    assert set(re.findall(r'<\w+ [^<>]*(?:src|href)="([^,"]*)', dom)) == {"data:image/png;base64"}
