"""Time-stamped labels on long recordings."""

import numpy as np
import pytest
import soundfile

from program import QUICK, error, read_rows, run, run_json, run_lines, write_audio, write_rows
from recordings import scene

STRETCHES = [(0, 6.5, "park"), (6.5, 12, "street"), (12, 13, "park")]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tAnnotation\r\n"


@pytest.fixture
def days(scenes, tmp_path):
    for day in range(4):
        parts = [
            np.roll(scene(scenes, label, 48), 500000 * day)[: round(44100 * (end - start))]
            for start, end, label in STRETCHES
        ]
        write_audio(tmp_path / f"days/day{day}.wav", np.concatenate(parts))
    return tmp_path / "days"


def answers(model, data, tmp_path, *options):
    run("evaluate", model, data, "-o", tmp_path / "scores", "--overwrite", *options)
    return read_rows(tmp_path / "scores/predictions.tsv", "\t")


TRACKS = {
    "audacity": ("day0.txt", "0.000000\t6.500000\tpark\n6.500000\t12.000000\tstreet\n12.000000\t13.000000\tpark\n"),
    "audacity-windows": (
        "day0.wav.txt",
        '\ufeff6,5\t12\tStreet \r\n\\\t100\t2000\r\n\r\n0\t6,5\t"park"\r\n12\t13\tpark\r\n',
    ),
    "audacity-notes": (
        "day0.txt",
        "0\t6.5\tpark\n3\t3\ta dog\n6.5\t12\tstreet\n7\t9\tcar?\n7\t8\n8\t9\tsilence\n12\t13\tpark",
    ),
    "raven": (
        "day0.Table.1.selections.txt",
        RAVEN
        + "".join(
            f"{i}\t{view} 1\t1\t{start}\t{end}\t0\t8000\t{label}\r\n"
            for i, (start, end, label) in enumerate(STRETCHES)
            for view in ("Waveform", "Spectrogram")
        ),
    ),
    "audacity-excel": ("day0.txt", 'Day one\n"0";"6,5";"park"\n"6,5";"12";"street"\n"12";"13";"park"\n'),
    "raven-files": (
        "survey.txt",
        "Selection\tBegin Time (s)\tEnd Time (s)\tBegin Path\tFile Offset (s)\tClass\n"
        + "".join(
            f"{i}\t{start + 100}\t{end + 100}\tC:\\Survey\\day0.wav\t{start}\t{label}\n"
            for i, (start, end, label) in enumerate(STRETCHES)
        ),
    ),
    "table": (
        "list.csv",
        "file,start_s,end_s,label\nday0.wav,12,13,park\nday0.wav,0,6.5,park\nday0.wav,6.5,12,street\n",
    ),
    "table-units": (
        "list.csv",
        "File,Start (s),End [sec],Label\nday0.wav,12,13,park\nday0.wav,0,6.5,park\nday0.wav,6.5,12,street",
    ),
    "table-from": ("list.csv", "File,From,To,Label\nday0.wav,12,13,park\nday0.wav,0,6.5,park\nday0.wav,6.5,12,street"),
    "table-duration": (
        "list.csv",
        "File,Start,Duration,Label\nday0.wav,12,1,park\nday0.wav,0,6.5,park\nday0.wav,6.5,5.5,street",
    ),
    "table-excel": (
        "list.csv",
        "File;Start time;End time;Label\nday0.wav;0:00:00;0:00:06,5;park\n"
        "day0.wav;0:06,5;0:12;street\nday0.wav;12;13;park",
    ),
}


@pytest.mark.parametrize("kind", TRACKS)
def test_each_form_scores_as_the_cut_clips_do(model, days, tmp_path, kind):
    samples = soundfile.read(days / "day0.wav")[0]
    cuts = [
        {
            "file": write_audio(
                tmp_path / f"{start}.wav", samples[round(44100 * start) : 44100 * int(end) + round(44100 * (end % 1))]
            ),
            "label": label,
        }
        for start, end, label in STRETCHES
    ]
    expected = answers(model, write_rows(tmp_path / "cuts.csv", cuts), tmp_path)
    name, text = TRACKS[kind]
    (days / name).write_text(text, newline="")
    actual = answers(model, days / name, tmp_path)
    assert [row.pop("filename") for row in actual] == ["day0.wav@0-6.5", "day0.wav@6.5-12", "day0.wav@12-13"]
    assert actual == [{key: value for key, value in row.items() if key != "filename"} for row in expected]
    assert run_json("score", days / name, tmp_path / "scores/predictions.tsv")["clips"] == 3


def test_lists_name_single_stretches(model, days, tmp_path):
    (days / "list.csv").write_text(TRACKS["table"][1])
    expected = answers(model, days / "list.csv", tmp_path)
    (tmp_path / "printed").write_text(run("predict", model, "--list", days / "list.csv", "--format=dcase").stdout)
    assert read_rows(tmp_path / "printed", "\t") == [expected[i] for i in (2, 0, 1)]
    (days / "some.csv").write_text("file,start,end\nday0.wav,0,6.5\nday0.wav,6.5,12\n")
    result = run(
        "train", days / "list.csv", "--train-list", days / "some.csv", "-o", tmp_path / "m", *QUICK, "--steps=1"
    )
    assert "2 clips to train on" in result.stderr


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("list.csv", "File,Start (ms),End (ms),Label\nday0.wav,0,6500,park", "'Start (ms)' is not read as times"),
        ("day0.txt", "0\t9\tpark\n6\t12\tbus", "day0.wav@0-9 and day0.wav@6-12"),
        ("day0.txt", "0\t6\tpark\n6\t12\tbus?", "'bus' is no class"),
        ("day0.txt", "0\t6\tcafe\n6\t12\tcafé", "differ only in accents"),
    ],
)
def test_likely_slips_are_said(days, name, text, cause):
    (days / name).write_text(text)
    assert cause in run("inspect", days / name, "--no-audio").stderr


def test_the_first_row_does_not_decide_what_the_columns_mean(model, days):
    table = "File,From,To,Label\nday0.wav,{},,park\nday1.wav,2,6,street\nday2.wav,1,3,park"
    (days / "list.csv").write_text(table.format(""))
    assert [row["duration_s"] for row in run_lines("predict", model, "--list", days / "list.csv")][1:] == [4, 2]
    (days / "list.csv").write_text(table.format("n/a"))
    assert "line 2: 'n/a' is not a time" in error("inspect", days / "list.csv", "--no-audio")


def test_a_table_beside_tracks_is_not_passed_over_in_silence(days):
    for kind in ("audacity", "table"):
        (days / TRACKS[kind][0]).write_text(TRACKS[kind][1])
    assert "list.csv" in run("inspect", days, "--no-audio").stderr


def test_tracks_in_what_could_be_class_folders_are_asked_about(days):
    for day in range(4):
        (days / f"site{day % 2}").mkdir(exist_ok=True)
        (days / f"day{day}.wav").rename(days / f"site{day % 2}/day{day}.wav")
    (days / "site0/day0.txt").write_text(TRACKS["audacity"][1])
    assert "tracks for 1 of its 4 recordings" in error("inspect", days)
    assert run_json("inspect", days, "--audio", days)["clips"] == 3
    assert run_json("inspect", days, "--start-column=none")["clips"] == 4


def test_scan_correct_and_train_again(model, days, tmp_path):
    run("scan", model, days, "-o", tmp_path / "out")
    forms = [
        [tmp_path / "out/segments.csv"],
        *([tmp_path / "out" / kind, "--audio", days] for kind in ("audacity", "raven")),
    ]
    for form in forms:
        assert run_json("inspect", *form)["groups"] == 4
    assert "only one of them can be the corrected one" in error("inspect", tmp_path / "out", "--audio", days)
    for track in (tmp_path / "out/audacity").iterdir():
        track.write_text("".join(f"{start}\t{end}\t{label}-corrected\n" for start, end, label in STRETCHES))
    pooled = ["--set=augment.place_remix=true", "--set=augment.pitch_shift=0.05"]
    result = run_json("crossval", *forms[1], "-o", tmp_path / "again", *QUICK, *pooled, "--steps=100")
    assert [fold["clips"] for fold in result["folds"]] == [3] * 4
    assert result["confusion"]["labels"] == ["park-corrected", "street-corrected"]
    assert result["accuracy"] > 0.8
    assert (
        len({row["filename"][:4] for row in read_rows(tmp_path / "again/fold1-seed1.model.predictions.tsv", "\t")}) == 1
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("day0.txt", b"0\t5\tpark\n5\tsoon\tstreet\n", "line 2: 'soon' is not a time"),
        ("day0.txt", b"zero\t5\tpark\n5\t9\tstreet\n", "line 1: 'zero' is not a time"),
        ("day0.txt", b"0\t5\tpark\n9\t6\tstreet\n", "before its start"),
        ("day0.txt", b"0\t5\tpark\n0\t5\tstreet\n", "another label"),
        ("day0.txt", b"0\t5\tpark\n5\t99\tstreet\n", "lasts 13.000 s"),
        ("day0.txt", "0\t5\tpark\n".encode("utf-16"), "UTF-"),
        ("Labels 1.txt", b"0\t5\tpark\n", "name a track after its recording"),
        ("day0.txt", b"Begin Time (s)\tEnd Time (s)\tNotes\n0\t5\tpark\n", "name one Annotation"),
    ],
)
def test_a_bad_track_is_named_with_the_cause(days, tmp_path, name, content, cause):
    (days / name).write_bytes(content)
    assert cause in error("train", days, "-o", tmp_path / "m", *QUICK, "--steps=1")
