import shutil
import unicodedata

import pytest

from program import QUICK, error, listed, run, run_json, write_rows

CLEAN = "filename,label,location\naudio/a.wav,café/bar,x\naudio/b 2.wav,park,y\naudio/c.wav,park,z\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n").replace("audio/", ".\\audio\\"),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "empty rows": CLEAN.replace("\n", ",,\n,,,,\n\n"),
    "title": "Recordings, spring\n\n" + CLEAN,
    "header": CLEAN.replace("filename,label,location", " File Name , Scene Label,GROUP"),
    "no header": CLEAN.split("\n", 1)[1],
    "joined": CLEAN.replace("audio/c", "filename,label,location\naudio/c"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "full stop": CLEAN.replace("park,y", "Park.,y"),
    "spelling": CLEAN.replace("park,y", "Park ,y"),
}


def inspect(path, text=None, *arguments):
    if text is not None:
        path.write_bytes(text.encode())
    return run_json("inspect", path, "--no-audio", *arguments)


def counts(survey):
    return tuple(survey[key] for key in ("clips", "classes", "groups", "devices", "folds"))


@pytest.mark.parametrize("kind", SAVED)
def test_a_list_as_people_save_it_is_the_clean_one(kind, tmp_path):
    clean = inspect(tmp_path / "list.csv", CLEAN)
    assert clean["by_class"] == {"café/bar": {"clips": 1, "groups": 1}, "park": {"clips": 2, "groups": 2}}
    assert inspect(tmp_path / "list.csv", SAVED[kind]) == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"file,label\n", "lists no files"),
        (b"file,label,class\na.wav,x,y\n", "'label' and 'class'"),
        (b"clip,kind\na.wav,x\n", "--file-column"),
        (b"file,kind\na.wav,x\n", "--label-column"),
        (b"file,label\na.wav,x\nb.wav,\n", "line 3: b.wav has no label"),
        (b"file,label\na.wav,x\na.wav,y\n", "line 3: a.wav is 'y' here, but has another label on line 2"),
        (b"file,label\na.wav,bus, night\n", "line 2: 3 values under 2 columns"),
        (b'file,label\na.wav,"x\nb.wav,y\n', "line 2: a quote opens"),
        (b"file,label,fold\na.wav,x,test\n", "line 2: a.wav has the fold 'test'"),
        (b"file,label\na.wav,caf\xe9\n", "line 2: this is not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"PK\3\4\x14\0", "is a workbook"),
    ],
)
def test_a_bad_list_is_named_with_the_cause(content, cause, tmp_path):
    (tmp_path / "list.csv").write_bytes(content)
    message = error("inspect", tmp_path / "list.csv", "--no-audio")
    assert "list.csv" in message
    assert cause in message


def test_flags_choose_columns(tmp_path):
    text = "clip,label,class,site\na.wav,x,p,1\nb.wav,x,q,1\n"
    survey = inspect(tmp_path / "l.csv", text, "--file-column=clip", "--label-column=Class", "--group-column=site")
    assert (list(survey["by_class"]), survey["groups"]) == (["p", "q"], 1)


def test_class_folders_ignore_litter(scenes, tmp_path):
    for row in listed(scenes):
        (tmp_path / row["scene_label"] / "day 1").mkdir(parents=True, exist_ok=True)
        shutil.copy(row["filename"], tmp_path / row["scene_label"] / "day 1")
    (tmp_path / "__MACOSX").mkdir()
    for name in ("park/.DS_Store", "park/._x.wav", "park/notes.txt", "__MACOSX/x.wav"):
        (tmp_path / name).write_text("litter")
    (tmp_path / "park/loop").symlink_to(tmp_path)
    survey = run_json("inspect", tmp_path)
    assert counts(survey) == (72, 3, 0, 0, 0)
    assert survey["formats"] == [{"sample_rate": 44100, "channels": 1, "clips": 72}]
    assert survey["duration_s"]["total"] == 144
    assert "may be optimistic" in survey["problems"][0]


def dcase_folder(folder, meta_name, header, rows, fold_suffix, fold_header):
    """The first two rows train and the third tests. Any others are in no fold."""
    (folder / "evaluation_setup").mkdir()
    files = {meta_name: header + rows}
    for side, part, columns in (("train", rows[:2], 2), ("evaluate", rows[2:3], 2), ("test", rows[2:3], 1)):
        files[f"evaluation_setup/fold1_{side}{fold_suffix}"] = [row[:columns] for row in fold_header + part]
    for name, lines in files.items():
        (folder / name).write_bytes("".join("\t".join(line) + "\r\n" for line in lines).encode())
    return inspect(folder)


HEADER = [["filename", "scene_label", "identifier", "source_label"]]


@pytest.mark.parametrize("with_location", [False, True], ids=["2016", "2017"])
def test_tut_2016_and_2017(with_location, tmp_path):
    clips = [("a001_0_30", "bus"), ("b020_0_30", "car"), ("a002_0_30", "bus"), ("a001_30_60", "bus")]
    rows = [[f"audio/{name}.wav", label, *[name[:4]] * with_location] for name, label in clips]
    assert counts(dcase_folder(tmp_path, "meta.txt", [], rows, ".txt", [])) == (4, 2, 3, 0, 1)


@pytest.mark.parametrize(
    ("columns", "part", "suffix"),
    [(2, "", ".txt"), (4, "", ".txt"), (4, "", ".csv"), (2, "-7", ".csv")],
    ids=["2018 by name", "2018", "2019 and 2020", "2022 by name"],
)
def test_tut_urban_and_tau(columns, part, suffix, tmp_path):
    clips = [
        ("bus", "lyon-1", "a"),
        ("street_traffic", "paris-2", "a"),
        ("bus", "lyon-3", "s4"),
        ("bus", "lyon-1", "b"),
    ]
    rows = [[f"audio/{s}-{place}-{i}{part}-{d}.wav", s, place, d][:columns] for i, (s, place, d) in enumerate(clips)]
    header = [HEADER[0][:columns]]
    survey = dcase_folder(tmp_path, "meta.csv", header, rows, suffix, header if suffix == ".csv" else [])
    assert counts(survey) == (4, 2, 3, 3, 1)
    assert survey["by_fold"] == [{"fold": 1, "train": 2, "test": 1}]


def test_esc_50(scenes, tmp_path):
    (tmp_path / "meta").mkdir()
    (tmp_path / "audio").symlink_to(scenes / "audio")
    rows = [
        {"filename": f"{name}-{fold}-1.wav", "fold": fold, "target": target, "category": name}
        | {"esc10": "False", "src_file": 100 * target + fold, "take": "A"}
        for target, name in enumerate(["park", "cafe"])
        for fold in range(1, 6)
    ]
    write_rows(tmp_path / "meta/esc50.csv", rows)
    assert counts(run_json("inspect", tmp_path)) == (10, 2, 10, 0, 5)


def test_leaks_in_given_folds_are_named(scenes, tmp_path):
    rows = [row | {"fold": 1 + int(row["identifier"][-1]) % 2} for row in listed(scenes)]
    assert run_json("inspect", write_rows(tmp_path / "list.csv", rows))["problems"] == []
    rows[0]["fold"] = 1
    shutil.copy(rows[40]["filename"], tmp_path / "copy.wav")
    rows.append(rows[40] | {"filename": "copy.wav", "identifier": "elsewhere", "fold": 3 - rows[40]["fold"]})
    problems = "\n".join(run_json("inspect", write_rows(tmp_path / "list.csv", rows))["problems"])
    assert "1 location on both sides, which flatters its score: street-1" in problems
    assert "1 test clip whose audio is also on the training side, which flatters its score: copy.wav" in problems


def test_all_bad_files_are_listed_before_training(scenes, tmp_path):
    rows = listed(scenes)
    (tmp_path / "text.wav").write_text("not sound")
    rows[3]["filename"], rows[50]["filename"] = "gone.wav", "text.wav"
    table = write_rows(tmp_path / "list.csv", rows)
    for message in (error("train", table, "-o", tmp_path / "model", *QUICK), error("inspect", table, status=3)):
        assert f"list.csv line 5: {tmp_path}/gone.wav does not exist" in message
        assert f"list.csv line 52: {tmp_path}/text.wav is not audio" in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["list.csv", "text.wav"]


def test_too_few_classes_or_locations_are_said_before_training(scenes, tmp_path):
    one = write_rows(tmp_path / "one.csv", listed(scenes)[:24])
    assert "has 1 class; a classifier needs 2" in error("train", one, "-o", tmp_path / "model", *QUICK)
    few = write_rows(tmp_path / "few.csv", listed(scenes)[:54])
    warnings = run("crossval", few, "-o", tmp_path / "out", *QUICK, "--steps=1").stderr
    assert warnings.index("with no test clips, for want of locations") < warnings.index("Training")


def test_the_real_lists(real_data):
    tau = inspect(real_data / "dcase-lists/tau2020-mobile")
    assert counts(tau) == (23035, 10, 514, 9, 1)
    assert tau["by_fold"] == [{"fold": 1, "train": 13962, "test": 2968}]
    tut = inspect(real_data / "dcase-lists/tut2017")
    assert counts(tut) == (4680, 15, 248, 0, 4)
    assert "more than one fold tests 24 clips" in tut["problems"]
    assert counts(inspect(real_data / "tut2017-mini")) == (442, 15, 174, 0, 3)
