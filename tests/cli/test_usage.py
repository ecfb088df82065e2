import numpy as np
import pytest
import soundfile

from program import error, run, run_json, run_lines, settings, write_audio

COMMANDS = [
    "train",
    "crossval",
    "study",
    "predict",
    "scan",
    "export",
    "evaluate",
    "score",
    "inspect",
    "info",
    "features",
    "augment",
    "synth",
]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_the_common_flags_and_an_example(name):
    text = run(name, "--help").stdout
    for part in ("--threads", "--json", "--quiet", f"soundmark {name} "):
        assert part in text


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("predikt a b", "did you mean 'predict'"),
        ("train x -o y --epoch 3", "did you mean '--epochs'"),
        ("train x -o y --recipe multi-res", "did you mean 'multires'"),
        ("train x -o y --set network.widht=8", "did you mean 'network.width'"),
        ("train x -o y --batch-size 0", "from 1 to"),
        ("train x -o y --epochs 2 --steps 2", "not both"),
        ("train x -o y --device gpu", "--device gpu is not known"),
        ("train x", "--output is required"),
        ("export x -o y.tflite", "another program's format"),
        ("info multires extra", "one argument too many"),
    ],
)
def test_wrong_usage_says_what_to_change(arguments, hint):
    assert hint in error(*arguments.split(), status=2)


def test_info_counts_as_dcase_does(model):
    mobile = run_json("info", "cp-mobile", "--classes=10")
    assert (mobile["parameters"], mobile["macs"], mobile["fits_dcase"]) == (61148, 29419156, True)
    assert not run_json("info", "cp-mobile", "--set=network.width=40")["fits_dcase"]
    own = run_json("info", model)
    assert (own["labels"], own["sample_rate"]) == (["cafe", "park", "street"], 44100)
    assert own["parameters"] == 201 * 50 + 51 * 50 + 51 * 3


def test_a_recipe_file_changes_its_base(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b'\xef\xbb\xbfbase = "multires"\r\n\r\n[front_end]\r\nn_fft = 8192  # alone\r\n')
    assert run_json("info", path, "--classes=15")["parameters"] == 1281007
    path.write_text("[training]\nepocs = 3\n")
    assert "mine.toml: there is no setting 'training.epocs'; did you mean 'training.epochs'" in error("info", path)
    for text in ("[=training]", "équipe = 1", "base = “multires”"):
        path.write_text(text)
        assert "mine.toml: line 1" in error("info", path)
    path.write_text("")
    assert "mine.toml: it is empty" in error("info", path)
    path.write_text("[training]\nepochs = three\n")
    assert "mine.toml: line 2" in error("info", path)


def test_synth_repeats_itself_and_spares_what_is_there(tmp_path):
    small = ["--classes=2", "--locations=2", "--clips=1", "--duration=0.5"]
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run("synth", tmp_path / name, *small, "--seed", seed)
    a, b, c = ((tmp_path / name / "audio/park-2-1.wav").read_bytes() for name in "abc")
    assert a == b != c
    assert "already there" in error("synth", tmp_path / "a", *small)


def peak_hz(path):
    samples, rate = soundfile.read(path)
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


def test_augment_writes_each_kind(tmp_path):
    time = np.arange(88200) / 44100
    tones = [write_audio(tmp_path / f"{hz}.wav", 0.4 * np.sin(2 * np.pi * hz * time)) for hz in (1000, 3000)]
    write_audio(tmp_path / "microphones/delay.wav", np.eye(64)[44])
    own = settings("augment.split_shuffle=false", f"augment.microphones={tmp_path / 'microphones'}")
    lines = run_lines("augment", *tones, "-o", tmp_path / "out", *own)
    made = {line["kind"]: line["file"] for line in lines if "1000" in line["source"] or "remix" in line["kind"]}
    first, second = (soundfile.read(path)[0] for path in tones)

    assert 900 <= peak_hz(made["pitch-shift"]) <= 1100
    assert peak_hz(made["pitch-shift"]) != 1000
    assert soundfile.info(made["pitch-shift"]).frames == 88200
    assert peak_hz(made["time-stretch"]) == pytest.approx(1000, abs=1)
    assert 0 < abs(88200 / soundfile.info(made["time-stretch"]).frames - 1) <= 0.1
    assert np.abs(soundfile.read(made["place-remix"])[0] - (first + second) / 2).max() < 1e-4
    assert np.abs(soundfile.read(made["microphone"])[0][44:] - first[:-44]).max() < 1e-3

    shuffled = run_lines("augment", tones[0], "-o", tmp_path / "shuffled")[0]
    assert (shuffled["kind"], soundfile.info(shuffled["file"]).duration) == ("split-shuffle", 8)
