import json
import re

import numpy as np
import pytest

from program import error, listed, page_in_browser, read_rows, run, run_json, settings, write_rows

STUDY = """
title = "Widths <b>"
base = "dcase2017-mlp"
front_end.window_s = 2
training = { batch_size = 32, crops = 10 }

[[column]]
name = "plain"
[[column]]
name = "noisy"
augment.noise = 1

[[row]]
name = "narrow | =1"
width_factor = 0.2
[[row]]
name = "wide"
[[row]]
name = "both"
average = ["narrow | =1", "wide"]
"""


def test_a_users_study_is_its_cross_validations_and_resumes(scenes, tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    shared = [scenes, "--folds=2", "--steps=15", "--device=cpu"]
    cells = run_json("study", tmp_path / "study.toml", *shared, "-o", tmp_path / "out")["cells"]
    assert [(cell["row"], cell["column"]) for cell in cells[1:3]] == [("narrow | =1", "noisy"), ("wide", "plain")]
    own = settings("front_end.window_s=2", "training.crops=10", "network.width=10", "augment.noise=1")
    alone = run_json("crossval", *shared, "--recipe=dcase2017-mlp", "--batch-size=32", *own, "-o", tmp_path / "alone")
    assert [cells[1][key] for key in ("accuracy", "log_loss")] == [alone["accuracy"], alone["log_loss"]]

    losses = []
    for fold in (1, 2):
        parts = [
            read_rows(tmp_path / f"out/{name}-plain/fold{fold}-seed1.model.predictions.tsv", "\t")
            for name in ("narrow-1", "wide")
        ]
        truths = [[float(row[row["filename"][6:].split("-")[0]]) for row in part] for part in parts]
        losses.append(-np.log(np.mean(truths, 0)).mean())
    assert cells[4]["log_loss"] == pytest.approx(np.mean(losses), abs=1e-4)

    (tmp_path / "out/wide-noisy/fold2-seed1.model").unlink()
    again = run("study", tmp_path / "study.toml", *shared, "-o", tmp_path / "out")
    assert again.stderr.count("is already trained") == 7
    assert [float(row["accuracy"]) for row in read_rows(tmp_path / "out/study.csv")] == [
        cell["accuracy"] for cell in cells
    ]
    assert len(read_rows(tmp_path / "out/classes.csv")) == 6 * 3
    assert cells[2]["gain"] == pytest.approx(cells[2]["accuracy"] - cells[0]["accuracy"])
    assert json.loads((tmp_path / "out/wide-plain/scores.json").read_text())["accuracy"] == cells[2]["accuracy"]
    assert "| narrow \\| =1 | " in (tmp_path / "out/study.md").read_text()
    dom = page_in_browser(tmp_path / "out/report.html")
    assert "<h1>Widths &lt;b&gt; on" in dom
    assert len(re.findall('<rect [^>]*transform="scale', dom)) == 6 * 3


def test_rows_get_their_own_epochs_and_the_same_signals(scenes, tmp_path):
    rows = "[[row]]\nname = 'a'\ntraining.epochs = 1\n[[row]]\nname = 'b'\nfront_end.n_mels = 80\n"
    top = "base = 'dcase2017-mlp'\nfront_end.window_s = 2\naugment = { pitch_shift = 0.1, pool_gb = 2e-4 }\n"
    (tmp_path / "study.toml").write_text(top + "training = { steps = 3, crops = 1, batch_size = 64 }\n" + rows)
    result = run("study", tmp_path / "study.toml", scenes, "--folds=2", "-o", tmp_path / "out")
    assert re.findall(r"(\d+) augmented signals and", result.stderr) == ["12"] * 4
    assert "room for 12 of the 36" in (tmp_path / "out/study.md").read_text()
    assert [row["steps"] for row in read_rows(tmp_path / "out/study.csv")] == ["1", "3"]


def test_the_papers_studies_have_their_rows(scenes, tmp_path):
    few = write_rows(
        tmp_path / "few.csv", [row for row in listed(scenes) if re.search("(park|street)-[12]-1", row["filename"])]
    )
    shared = [few, "--folds=2", "--steps=1", "--batch-size=2", "--device=cpu"]
    plain = settings(
        "training.schedule=cosine",
        "training.validation=0",
        "network.width=4",
        "front_end.segments=2",
        "augment.pool_gb=0.01",
    )
    cells = run_json("study", "multires", *shared, *plain, "-o", tmp_path / "a")["cells"]
    assert [cell["column"] for cell in cells] == ["raw", "augmented"] * 8
    assert cells[10]["parameters"] == 5 * cells[0]["parameters"]
    assert "n_fft = [8192]" in (tmp_path / "a/8192-raw/fold1-seed1.model.recipe.toml").read_text()
    sizes = [
        cell["parameters"]
        for cell in run_json("study", "dcnn-bi", *shared, "--set=network.width=8", "-o", tmp_path / "b")["cells"]
    ]
    assert sizes[4] < sizes[0] < sizes[1] < sizes[2] < sizes[3]
    assert sizes[6] == pytest.approx(sizes[3], rel=0.08)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title = 'x'", "[[row]]"),
        ("[[rows]]\nname = 'a'", "did you mean 'row'"),
        ("[[row]]\nname = 'a'\nwidthfactor = 2", "did you mean 'width_factor'"),
        (
            "[[row]]\nname='a'\n[[row]]\nname='b'\nfront_end.sample_rate=48000\n[[row]]\nname='c'\naverage=['a','b']",
            "the row c",
        ),
        ("[[row]]\nname = 'a'\nnetwork.widht = 3", "did you mean 'network.width'"),
        ("[[row]]\nname = 'a'\n[[row]]\nname = 'A!'", "share the folder"),
        ("[[row]]\nname = 'first'\n[[row]]\nname = 'b'\naverage = ['frist']", "did you mean 'first'"),
        ("[[row]]\nname = 'a'\n[[row]]\nname = 'b'\nfront_end.n_mels = 2", "the cell b"),
    ],
)
def test_a_bad_study_is_refused_before_training(scenes, tmp_path, text, cause):
    (tmp_path / "study.toml").write_text(text)
    assert cause in error("study", tmp_path / "study.toml", scenes, "-o", tmp_path / "out")
    assert not list(tmp_path.rglob("*.model"))
