"""The files that people really have decode to the right samples."""

import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from program import PROGRAM, read_rows, write_audio
from recordings import tone

# The most samples in a frame of MP3, AAC, Vorbis or Opus as they are usually coded, with an encoder's delay.
CODEC_FRAME = 2304


def decode(path):
    """Frames x channels, the rate, and whether there was a warning."""
    result = subprocess.run([PROGRAM.parents[1] / "tests/decode", path], capture_output=True, check=False)
    if result.returncode != 0:
        raise ValueError(result.stderr.decode())
    rate, channels, warnings = map(int, result.stderr.split())
    return np.frombuffer(result.stdout, np.float32).reshape(-1, max(channels, 1)), rate, warnings > 0


def ffmpeg(*arguments):
    program = shutil.which("ffmpeg") or pytest.skip("ffmpeg is not on PATH")
    subprocess.run([program, "-v", "error", *map(str, arguments)], check=True)


@pytest.fixture
def source(tmp_path):
    return write_audio(tmp_path / "source.wav", np.stack([tone(440, 3, -15), tone(1250, 3, -21)], 1), 48000, "PCM_16")


PICTURE = ["-f", "lavfi", "-i", "color=red:size=32x32:duration=0.04"]
FORMS = {
    "8-bit.wav": ["-c:a", "pcm_u8"],
    "rf64.wav": ["-rf64", "always", "-c:a", "pcm_s24le"],
    "bwf.WAV": ["-write_bext", "1"],
    "vorbis.ogg": ["-c:a", "libvorbis"],
    "a.opus": ["-b:a", "128k"],
    "a.mp3": [],
    "headerless.mp3": ["-write_xing", "0", "-q:a", "2"],
    "mp3-named.wav": ["-f", "mp3"],
    "a.m4a": [],
    "lossless.m4a": ["-c:a", "alac"],
    "cover.mp3": [*PICTURE, "-map", "0", "-map", "1", "-c:v", "png", "-disposition:v", "attached_pic"],
    "cover.flac": [*PICTURE, "-map", "0", "-map", "1", "-c:v", "png", "-disposition:v", "attached_pic"],
    "video.mp4": [*PICTURE, "-map", "1", "-map", "0", "-c:v", "mpeg4"],
    "video.mkv": [*PICTURE, "-map", "1", "-map", "0", "-c:v", "mpeg4", "-c:a", "flac"],
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_has_the_sounds_length_and_level(source, tmp_path, name):
    ffmpeg("-i", source, *FORMS[name], tmp_path / name)
    samples, rate, warned = decode(tmp_path / name)
    assert (rate, warned) == (48000, False)
    assert abs(len(samples) - 144000) <= CODEC_FRAME
    assert 20 * np.log10(samples[4800:-4800].std(0)) == pytest.approx([-15, -21], abs=0.5)


def test_two_joined_mp3s_are_read_to_the_end(source, tmp_path):
    ffmpeg("-i", source, "-metadata", "title=A part", tmp_path / "part.mp3")
    (tmp_path / "both.mp3").write_bytes(2 * (tmp_path / "part.mp3").read_bytes())
    assert abs(len(decode(tmp_path / "both.mp3")[0]) - 288000) <= 2 * CODEC_FRAME


def test_real_files_decode_as_libsndfile_does(real_data):
    wrong = []
    for row in read_rows(real_data / "formats/expected.tsv", "\t"):
        path = real_data / "formats" / row["file"]
        if "RIFX" in row["format"]:
            with pytest.raises(ValueError, match="big-endian"):
                decode(path)
            continue
        samples = decode(path)[0]
        lossy = any(
            name in row["format"].upper() for name in ("MPEG", "MP3", "VORBIS", "OPUS", "AAC", "ADPCM", "GSM", "WMA")
        )
        if abs(len(samples) - int(row["frames"])) > (CODEC_FRAME if lossy else 0):
            wrong.append((row, len(samples)))
        try:
            expected = soundfile.read(path, dtype="float32", always_2d=True)[0]
        except soundfile.LibsndfileError:
            continue
        if not lossy and not np.array_equal(samples, expected):
            wrong.append((row, "samples"))
    assert not wrong
