import librosa
import numpy as np
import pytest
import soundfile
from PIL import Image

from program import error, run, settings, write_audio

SIZES = [512, 1024, 2048, 4096, 8192]


def assert_matches_librosa(path, tmp_path, arguments, tolerance_db=1e-3, **options):
    """Within the tolerance wherever a band is within 80 dB of the loudest."""
    run("features", path, "-o", tmp_path / "x.npy", *arguments)
    samples, rate = soundfile.read(path, always_2d=True)
    power = librosa.feature.melspectrogram(y=samples.mean(1), sr=rate, **options)
    expected, actual = librosa.power_to_db(power, top_db=None), np.load(tmp_path / "x.npy")
    assert actual.shape == expected.shape
    assert np.abs(actual - expected)[expected > expected.max() - 80].max() < tolerance_db


def assert_resolution_matches(path, tmp_path, n_fft, tolerance_db=1e-3):
    arguments = ["--n-fft", n_fft, "--hop-length", n_fft // 2, "--n-mels", 80]
    assert_matches_librosa(path, tmp_path, arguments, tolerance_db, n_fft=n_fft, hop_length=n_fft // 2, n_mels=80)


def signal(kind):
    time = np.arange(88200) / 44100
    if kind == "noise":
        return np.random.default_rng(1).normal(0, 0.1, len(time))
    return sum(0.3 * np.sin(2 * np.pi * hz * time) for hz in kind)


@pytest.mark.parametrize("n_fft", SIZES)
@pytest.mark.parametrize("kind", ["noise", (100,), (1000,), (11025,), (440, 5003, 15000)], ids=str)
def test_log_mel_matches_librosa(kind, n_fft, tmp_path):
    # The FFT works in single precision. At 512 points, the bands of one bin that lie 80 dB below a chord show that.
    tolerance_db = 2.5e-3 if (kind, n_fft) == ((440, 5003, 15000), 512) else 1e-3
    assert_resolution_matches(write_audio(tmp_path / "x.wav", signal(kind)), tmp_path, n_fft, tolerance_db)


@pytest.mark.parametrize("n_fft", SIZES)
def test_log_mel_of_real_audio_matches_librosa(real_data, n_fft, tmp_path):
    for path in sorted((real_data / "tau-samples").glob("*.wav")):
        assert_resolution_matches(path, tmp_path, n_fft)


def test_defaults_are_librosas(clip, tmp_path):
    assert_matches_librosa(clip, tmp_path, [])


@pytest.mark.parametrize("n_fft", [400, 1102, 2048])
def test_other_settings_match_librosa(clip, n_fft, tmp_path):
    arguments = ["--n-fft", n_fft, "--win-length=301", "--hop-length=77", "--n-mels=23", "--fmin=50", "--fmax=9000"]
    arguments += settings("front_end.taper=hamming", "front_end.mel_scale=htk", "front_end.padding=reflect")
    options = {"win_length": 301, "hop_length": 77, "n_mels": 23, "fmin": 50, "fmax": 9000, "window": "hamming"}
    assert_matches_librosa(clip, tmp_path, arguments, n_fft=n_fft, htk=True, pad_mode="reflect", **options)


def test_resampling_matches_librosa(clip, tmp_path):
    run("features", clip, "-o", tmp_path / "x.npy", "--sample-rate=16000")
    power = librosa.feature.melspectrogram(y=librosa.load(clip, sr=16000)[0], sr=16000)
    assert np.abs(np.load(tmp_path / "x.npy") - librosa.power_to_db(power, top_db=None)).max() < 0.01


def test_pictures_put_high_bands_on_top(tmp_path):
    path = write_audio(tmp_path / "x.wav", signal((15000,)))
    run("features", path, "-o", tmp_path / "x.png")
    picture = np.asarray(Image.open(tmp_path / "x.png").convert("L"))
    assert picture.shape == (128, 173)
    assert picture[:, 80].argmax() < 16
    run("features", path, "-o", tmp_path / "x.svg", "--recipe=multires")
    assert 'height="408"' in (tmp_path / "x.svg").read_text()
    assert ".npy, .png or .svg" in error("features", path, "-o", path, status=2)
