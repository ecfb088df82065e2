"""Past a stated limit the refusal is clear, and takes little memory and time."""

import resource
import struct

import pytest

from program import error
from recordings import chunk


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def refusal(*arguments, status=1):
    return error(*arguments, "--threads=1", status=status, preexec_fn=capped)


def sparse(path, start, size):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
    return path


@pytest.mark.parametrize(("channels", "rate"), [(257, 48000), (1, 999), (1, 768001), (2, 500_000_000)])
def test_channels_and_sample_rates(model, tmp_path, channels, rate):
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, channels, rate, 2 * channels * rate, 2 * channels, 16))
    path = sparse(tmp_path / "a.wav", b"RIFF\xff\xff\xff\xffWAVE" + form + b"data\xff\xff\xff\xff", 1 << 33)
    for name in ("predict", "scan"):
        assert "the limits are 256 channels and 1000 to 768000 Hz" in refusal(name, model, path)


TABLES = {
    "classes": (lambda: "file,label\n" + "".join(f"{i}.wav,c{i}\n" for i in range(300000)), "over 10,000 different"),
    "columns": (lambda: "file,label" + ",x" * 5_000_000, "16384 columns"),
    "folds": (lambda: "file,label,fold\n" + "".join(f"{i}.wav,c,{i % 1000}\n" for i in range(140000)), "1000 folds"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables(tmp_path, kind):
    text, cause = TABLES[kind]
    (tmp_path / "list.csv").write_text(text())
    assert cause in refusal("inspect", tmp_path / "list.csv", "--no-audio")


@pytest.mark.parametrize(
    ("command", "name", "start", "size"),
    [
        ("inspect", "list.csv", b"file,label\n", 1 << 30),
        ("inspect", "day.txt", b"0\t5\tpark\n", 1 << 28),
        ("info", "recipe.toml", b"base = 'default'\n", 1 << 16),
    ],
)
def test_sizes_of_files(tmp_path, command, name, start, size):
    assert "the limit for such a file" in refusal(command, sparse(tmp_path / name, start, size + 1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("training.batch_size = 1e9", "from 1 to 16384"),
        ("front_end = { window_s = 600, sample_rate = 768000 }", "the limits are"),
        ("front_end = { window_s = 600, hop_length = 1 }", "the limits are"),
        ("network.width = 512\nfront_end = { window_s = 600, segment_frames = 0 }", "values in a layer"),
        ("base = 'dcnn-bi'\nfront_end.window_s = 400", "parameters"),
        ("a" + ".a" * 32000 + " = 1", "nested"),
        ("[a" + ".a" * 32000 + "]", "nested"),
        ("a = " + "[" * 60000, "nested"),
    ],
    ids=["value", "samples", "features", "activations", "parameters", "keys", "sections", "lists"],
)
def test_recipes(tmp_path, text, cause):
    (tmp_path / "recipe.toml").write_text(text)
    assert cause in refusal("info", tmp_path / "recipe.toml")


def test_model_headers(model, clip, tmp_path):
    path = sparse(tmp_path / "m", struct.pack("<Q", 1 << 32) + b"{", 1 << 33)
    assert "not a Soundmark model" in refusal("predict", path, clip)
    path.write_bytes(struct.pack("<Q", 8_000_000) + b'{"a":' + b"[" * 8_000_000)
    assert "nested more than" in refusal("predict", path, clip)
    wide = b'{"a":[' + b"{}," * 1_000_000 + b"{}]}"
    path.write_bytes(struct.pack("<Q", len(wide)) + wide)
    assert "not a Soundmark model" in refusal("predict", path, clip)
    assert "its tensors take" in refusal("predict", sparse(path, model.read_bytes(), 1 << 33), clip)
