import os
import shutil
import struct
import subprocess

import numpy as np
import pytest
import soundfile
import soxr

from program import (
    command,
    error,
    peak_memory,
    probabilities,
    read_rows,
    run,
    run_json,
    run_lines,
    write_audio,
    write_rows,
)
from recordings import sparse_wav


@pytest.fixture
def samples(clip):
    return soundfile.read(clip)[0]


def test_names_the_likeliest_label_of_each_file_in_a_folder(model, scenes):
    lines = run_lines("predict", model, scenes)
    assert [line["file"] for line in lines] == sorted(str(path) for path in scenes.glob("audio/*.wav"))
    for line in lines:
        assert line["label"] == max(line["probabilities"], key=line["probabilities"].get)
        assert sum(line["probabilities"].values()) == pytest.approx(1)
        assert line["duration_s"] == 2


def test_threads_and_neighbours_change_nothing(model, scenes, clip):
    assert run_lines("predict", model, scenes, "--threads=1") == run_lines("predict", model, scenes, "--threads=8")
    assert run_json("predict", model, clip, "--threads=3") in run_lines("predict", model, scenes)


def test_a_quiet_clip_scores_the_same_beside_a_loud_one(model, samples, tmp_path):
    quiet, loud = (write_audio(tmp_path / f"{gain}.wav", gain * samples) for gain in (1e-3, 30))
    assert np.array_equal(probabilities(model, loud, quiet, loud, "--threads=1")[1], probabilities(model, quiet)[0])


@pytest.mark.parametrize(
    ("name", "subtype", "kind"),
    [
        ("x.WAV", "PCM_24", "WAV"),
        ("x.wav", "PCM_32", "RF64"),
        ("x.wav", "DOUBLE", "WAVEX"),
        ("x.aiff", "PCM_16", "AIFF"),
        ("wrong.mp3", "PCM_16", "FLAC"),
        ("[a,b] http:x.wav", "FLOAT", "WAV"),
    ],
)
def test_lossless_forms_score_the_same(model, clip, samples, tmp_path, name, subtype, kind):
    write_audio(tmp_path / name, samples, subtype=subtype, format=kind)
    assert np.array_equal(probabilities(model, name, cwd=tmp_path), probabilities(model, clip))


def test_other_rates_are_resampled(model, clip, samples, tmp_path):
    for rate in (96000, 384000):
        high = write_audio(tmp_path / "high.wav", soxr.resample(samples, 44100, rate), rate)
        assert np.abs(probabilities(model, high) - probabilities(model, clip)).max() < 0.05
    low = write_audio(tmp_path / "low.wav", soxr.resample(samples, 44100, 8000), 8000)
    assert "low.wav (8000 Hz)" in run("predict", model, low).stderr


def test_long_files_average_evenly_spaced_windows(model, scenes, tmp_path):
    parts = [soundfile.read(scenes / f"audio/{name}-1-1.wav")[0] for name in ("park", "cafe", "street")]
    joined = np.concatenate(parts)[: 5 * 44100]
    windows = [write_audio(tmp_path / f"{at}.wav", joined[at : at + 88200]) for at in (0, 66150, 132300)]
    whole = write_audio(tmp_path / "whole.wav", joined)
    assert np.allclose(probabilities(model, whole)[0], probabilities(model, *windows).mean(0), atol=1e-9)


def test_a_file_too_long_to_hold_is_streamed(model, clip, samples, tmp_path):
    def repeated(times):
        return write_audio(tmp_path / f"{times}.wav", np.tile(samples.astype("f"), times), subtype="PCM_16")

    short, long = repeated(110), repeated(440)
    assert np.allclose(probabilities(model, long), probabilities(model, clip), atol=1e-9)
    assert peak_memory("predict", model, long) < 1.1 * peak_memory("predict", model, short)


@pytest.mark.parametrize("size", [1, 5000])
def test_short_files_are_repeated_and_flagged(model, samples, tmp_path, size):
    piece = samples[100 : 100 + size]
    short = run_json("predict", model, write_audio(tmp_path / "short.wav", piece))
    filled = run_json("predict", model, write_audio(tmp_path / "filled.wav", np.resize(piece, 88200)))
    assert (short["short"], filled["short"]) == (True, False)
    assert short["probabilities"] == filled["probabilities"]


def test_digital_silence_is_no_scene(model, clip, samples, tmp_path):
    silent = run_json("predict", model, write_audio(tmp_path / "silent.wav", np.zeros(88200)))
    assert (silent["label"], silent["silent"]) == ("silence", True)
    padded = write_audio(tmp_path / "padded.wav", np.concatenate([np.zeros(88200), samples, np.zeros(88200)]))
    assert np.array_equal(probabilities(model, padded), probabilities(model, clip))


def test_channels_are_averaged_or_chosen(model, clip, samples, tmp_path):
    path = write_audio(tmp_path / "three.wav", np.stack([0 * samples, samples, 2 * samples], 1))
    assert np.allclose(probabilities(model, path), probabilities(model, clip), atol=1e-4)
    assert np.array_equal(probabilities(model, path, "--channel=2"), probabilities(model, clip))
    assert "3 channels, so no channel 4" in error("predict", model, path, "--channel=4")
    opposite = write_audio(tmp_path / "opposite.wav", np.stack([samples, -samples], 1))
    assert np.array_equal(probabilities(model, opposite), probabilities(model, clip))
    assert "cancel" in run("predict", model, opposite).stderr


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wrong_data_size_is_read_to_the_real_end(model, clip, tmp_path, size):
    data = clip.read_bytes()
    (tmp_path / "x.wav").write_bytes(data[:40] + struct.pack("<I", size) + data[44:])
    assert np.array_equal(probabilities(model, tmp_path / "x.wav"), probabilities(model, clip))


@pytest.mark.parametrize("kind", ["wav", "flac", "aiff"])
@pytest.mark.parametrize("kept", [0.5, 0.97])
def test_a_cut_file_is_used_with_a_warning(model, samples, tmp_path, kind, kept):
    path = write_audio(tmp_path / f"x.{kind}", samples, subtype="PCM_16")
    assert run("predict", model, path).stderr == ""
    os.truncate(path, int(path.stat().st_size * kept))
    assert f"x.{kind} is cut short" in run("predict", model, path).stderr
    assert run_json("predict", model, path)["duration_s"] == pytest.approx(2 * kept, abs=0.15)


def test_bad_files_are_named_and_the_others_done(model, clip, samples, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("These are notes, not sound.\n" * 200)
    (tmp_path / "list.wav").write_text(f"ffconcat version 1.0\nfile '{clip.name}'\n")
    shutil.copy(clip, tmp_path)
    os.mkfifo(tmp_path / "pipe.wav")
    write_audio(tmp_path / "none.wav", samples[:0])
    write_audio(tmp_path / "big.wav", samples, subtype="PCM_24", endian="BIG")
    write_audio(tmp_path / "nan.wav", np.where(np.arange(88200) == 66150, np.nan, samples))
    causes = {
        "missing.wav": "does not exist",
        "empty.wav": "is empty",
        "text.wav": "is not audio",
        "list.wav": "is not audio",
        "pipe.wav": "is a pipe",
        "none.wav": "has no samples",
        "big.wav": "is a big-endian WAV",
        "nan.wav": "has a sample of nan at 1.500 s",
    }
    result = run("predict", model, clip, *causes, clip, status=3, cwd=tmp_path)
    assert result.stdout.count(str(clip)) == 2
    for name, cause in causes.items():
        assert f"{name} {cause}" in result.stderr
    assert "missing.wav" in error("predict", model, "missing.wav")


def test_a_wav_over_4_gib_is_read_to_its_end(tmp_path):
    """Its header's size has wrapped. A stretch beyond its end has the length reported."""
    path = sparse_wav(tmp_path / "long.wav", 2800, 768000)
    write_rows(tmp_path / "list.csv", [{"file": path, "start": 9000, "end": 9001, "label": "park"}])
    assert "lasts 2800.000 s" in error("inspect", tmp_path / "list.csv", status=3)
    path.unlink()


def test_a_damaged_model_is_named(model, clip, tmp_path):
    (tmp_path / "cut.model").write_bytes(model.read_bytes()[:-100])
    assert "cut.model: it is cut short" in error("predict", tmp_path / "cut.model", clip)
    assert "not a Soundmark model" in error("predict", clip, clip)


def test_a_submission_has_dcases_form(model, scenes, tmp_path):
    table = tmp_path / "answers.tsv"
    table.write_text(run("predict", model, "--list", scenes / "meta.csv", "--format=dcase").stdout)
    assert table.read_text().startswith("filename\tscene_label\tcafe\tpark\tstreet\naudio/street-1-1.wav\t")
    scored, evaluated = run_json("score", scenes, table), run_json("evaluate", model, scenes)
    assert scored["accuracy"] == evaluated["accuracy"]
    assert scored["log_loss"] == pytest.approx(evaluated["log_loss"], abs=1e-5)


def test_names_stay_text(model, clip, tmp_path):
    name = '=cmd|"a",b\x1b[31m.wav'
    shutil.copy(clip, tmp_path / name)
    (tmp_path / "x.csv").write_text(run("predict", model, name, "--format=csv", cwd=tmp_path).stdout)
    assert read_rows(tmp_path / "x.csv")[0]["filename"] == "'" + name
    assert run_json("predict", model, name, cwd=tmp_path)["file"] == name
    assert "\x1b" not in run("predict", model, name, cwd=tmp_path).stdout


def test_a_full_disk_is_an_error(model, clip):
    full = os.open("/dev/full", os.O_WRONLY)
    result = subprocess.run(command("predict", model, clip), stdout=full, stderr=subprocess.PIPE, check=False)
    os.close(full)
    assert result.returncode == 1
    assert b"No space left" in result.stderr
