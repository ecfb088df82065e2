"""Audio on standard input."""

import json
import re
import select
import signal
import struct
import subprocess
import threading

import numpy as np
import pytest

from program import command, error, run_lines, write_audio
from recordings import scene

RAW = ["--raw=s16le", "--rate=44100"]


def listen(model, *options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command("scan", model, "-", "--json", *options), bufsize=0, **pipes)


def in_pieces(model, content, *options):
    def feed():
        random, at = np.random.default_rng(1), 0
        while at < len(content):
            at += process.stdin.write(content[at : at + int(random.choice([1, 7, 320, 4097, 30000]))])
        process.stdin.close()

    with listen(model, *options) as process:
        threading.Thread(target=feed).start()
        rows, notes = [json.loads(line) for line in process.stdout.read().splitlines()], process.stderr.read()
    assert process.returncode == 0, notes
    assert b"warning" not in notes
    return rows


def next_row(process):
    assert select.select([process.stdout], [], [], 20)[0], "no row came"
    return json.loads(process.stdout.readline())


def pcm(samples):
    return np.round(32767 * samples).astype("<i2")


@pytest.mark.parametrize(
    ("kind", "rate"), [("wav", 44100), ("wav", 48000), ("flac", 44100), ("ogg", 44100), ("raw", 44100), ("open", 44100)]
)
def test_a_pipe_in_random_pieces_scores_as_the_file_does(calibrated, scenes, tmp_path, kind, rate):
    samples = pcm(np.stack([scene(scenes, "park", 7.7), scene(scenes, "street", 7.7)], 1))
    name = tmp_path / f"a.{kind if kind in ('flac', 'ogg') else 'wav'}"
    path = write_audio(name, samples, rate, "VORBIS" if kind == "ogg" else "PCM_16")
    content, options = path.read_bytes(), []
    if kind == "raw":
        content, options = samples.tobytes(), [*RAW, "--channels=2"]
    if kind == "open":  # as arecord writes it
        content = (
            content[:4] + struct.pack("<I", 0x80000024) + content[8:40] + struct.pack("<I", 0x80000000) + content[44:]
        )
    expected = run_lines("scan", calibrated, path, "--format=windows")
    for piped, row in zip(in_pieces(calibrated, content, "--format=windows", *options), expected, strict=True):
        assert (piped["start_s"], piped["end_s"]) == (row["start_s"], row["end_s"])
        assert piped["probabilities"] == pytest.approx(row["probabilities"], abs=1e-5)


def test_a_row_comes_within_the_stated_delay_and_ctrl_c_closes_the_last(calibrated, scenes, tmp_path):
    with listen(calibrated, *RAW, "--lag=3", "--start=2024-05-28T12:00", "-o", tmp_path) as process:
        delay = float(re.search(rb"within ([\d.]+) s", process.stderr.readline())[1])
        assert delay == 4.5
        content = pcm(np.concatenate([scene(scenes, "park", 12), scene(scenes, "street", delay + 0.7)])).tobytes()
        while content:
            content = content[process.stdin.write(content) :]
        first = next_row(process)
        assert (first["label"], first["end_s"]) == ("park", pytest.approx(12, abs=0.5))
        process.send_signal(signal.SIGINT)
        last = next_row(process)
        assert process.wait(60) == 0
    assert (last["label"], last["start_s"], last["file"]) == ("street", first["end_s"], "-")
    assert last["end_s"] > 14
    assert last["start_time"].startswith("2024-05-28T12:00:1")
    assert len((tmp_path / "audacity/standard-input.txt").read_text().splitlines()) == 2


def test_wrong_input_says_what_to_change(model, clip):
    assert "standard input is empty" in error("scan", model, "-", input="")
    assert "not audio in a known format" in error("scan", model, "-", input="words " * 999)
    assert "--rate" in error("scan", model, "-", "--raw=s16le", input="", status=2)
    assert "alone" in error("scan", model, "-", clip, input="", status=2)
