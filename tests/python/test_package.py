import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import UTC, datetime

import librosa
import numpy as np
import pytest
import soundfile
import torch

import soundmark
from program import run_lines, write_audio
from recordings import scene


@pytest.fixture(scope="module")
def classifier(calibrated):
    return soundmark.load(calibrated)


@pytest.fixture
def samples(clip):
    return soundfile.read(clip, dtype="float32")[0]


def assert_alike(actual, expected, tolerance=1e-6):
    assert actual.probabilities == pytest.approx(expected.probabilities, abs=tolerance)


def test_a_model_loads_from_bytes_and_takes_torchs_tensors(classifier, calibrated, clip, samples):
    expected = classifier.predict(clip)
    assert expected.label == max(expected.probabilities, key=expected.probabilities.get) == "park"
    assert list(expected.probabilities) == classifier.labels
    assert_alike(
        soundmark.load(calibrated.read_bytes(), threads=1).predict(torch.from_numpy(samples), 44100.0), expected
    )


def test_integers_are_scaled_by_their_type(classifier, clip, samples):
    expected = classifier.predict(clip)
    for kind in ("int16", "int32", "float64"):
        assert_alike(classifier.predict(*soundfile.read(clip, dtype=kind)), expected)
    coarse = np.round(samples * 128).astype(np.int8)
    assert_alike(
        classifier.predict((coarse.astype(int) + 128).astype(np.uint8), 44100), classifier.predict(coarse / 128, 44100)
    )
    with pytest.raises(TypeError, match="full scale"):
        classifier.predict([1, 2, 3], 44100)


def test_channels_are_found_on_either_axis_or_asked_about(classifier, scenes, samples):
    other = scene(scenes, "street", 2).astype(np.float32)
    stereo, expected = np.stack([samples, other]), classifier.predict((samples + other) / 2, 44100)
    for layout in (stereo, stereo.T, np.ascontiguousarray(stereo.T), stereo[::-1]):
        assert_alike(classifier.predict(layout, 44100), expected)
    assert_alike(classifier.predict(stereo, 44100, channel=2), classifier.predict(other[None], 44100))
    assert_alike(classifier.predict(np.stack([samples, -samples]), 44100), classifier.predict(samples, 44100))
    for shape in [(2, 16), (1000, 44100)]:
        with pytest.raises(ValueError, match="channel_axis"):
            classifier.predict(np.zeros(shape, np.float32), 44100)
    assert_alike(
        classifier.predict(stereo[:, :16], 44100, channel_axis=0), classifier.predict(stereo[:, :16].mean(0), 44100)
    )


def test_faults_are_exceptions_and_flaws_are_warnings(classifier, clip, samples, tmp_path):
    with pytest.raises(soundmark.Error, match="does not exist"):
        classifier.predict(tmp_path / "caf\udce9.wav")
    with pytest.raises(soundmark.Error, match="not a Soundmark model"):
        soundmark.load(clip)
    with pytest.raises(soundmark.Error, match="clip 1: the audio has a sample of nan"):
        classifier.predict_batch([samples, samples * np.nan], 44100)
    with pytest.raises(TypeError, match="sample_rate"):
        classifier.predict(samples)
    (tmp_path / "cut.wav").write_bytes(clip.read_bytes()[:100000])
    with pytest.warns(UserWarning, match="cut short"):
        assert classifier.predict(tmp_path / "cut.wav").short
    with pytest.warns(UserWarning, match="16000 Hz leaves out much") as caught:
        classifier.predict(samples, 16000)
    assert caught[0].filename == __file__


def test_other_threads_run_during_a_call(classifier, samples):
    turns, clips = [], [np.tile(samples, 10)] * 100
    worker = threading.Thread(
        target=lambda: (turns.append("start"), classifier.predict_batch(clips, 44100), turns.append("end"))
    )
    worker.start()
    while worker.is_alive():
        worker.join(0.001)
        turns.append("other")
    assert turns.index("end") - turns.index("start") > 20
    with ThreadPoolExecutor(4) as pool:
        for answer in pool.map(lambda _: classifier.predict(samples, 44100), range(16)):
            assert_alike(answer, classifier.predict(samples, 44100))


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_forked_worker_can_use_it(classifier, samples):
    process = multiprocessing.get_context("fork").Process(
        target=classifier.predict, args=(np.tile(samples, 4), 44100), daemon=True
    )
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_embeddings_of_one_scene_lie_together(classifier, scenes, clip, samples):
    assert np.array_equal(classifier.embed(clip), classifier.embed(samples, 44100))
    parks, streets = (
        [classifier.embed(path) for path in sorted(scenes.glob(f"audio/{label}-*-1.wav"))]
        for label in ("park", "street")
    )
    assert np.linalg.norm(np.mean(parks, 0) - np.mean(streets, 0)) > np.linalg.norm(np.std(parks, 0))


def test_streams_and_scans_are_the_command_lines(classifier, calibrated, scenes, tmp_path):
    walk = np.concatenate([scene(scenes, "park", 9), scene(scenes, "street", 8.4)]).astype(np.float32)
    stereo = np.stack([walk, walk / 2], 1)
    path = write_audio(tmp_path / "walk.wav", stereo)
    stream = classifier.stream(44100, channels=2)
    windows = [window for piece in np.array_split(stereo, 97) for window in stream.push(piece)] + stream.finish()
    for window, row in zip(windows, run_lines("scan", calibrated, path, "--format=windows"), strict=True):
        assert (window.start_s, window.probabilities) == (
            pytest.approx(row["start_s"]),
            pytest.approx(row["probabilities"], abs=1e-6),
        )

    segments = classifier.scan(tmp_path, start=datetime(2024, 5, 28, 12, tzinfo=UTC), utc_offset=2, full_scale_db=120)
    rows = run_lines("scan", calibrated, path, "--start=2024-05-28T14:00+02", "--full-scale-db=120")
    times = [{key: datetime.fromisoformat(row[key]) for key in ("start_time", "end_time")} for row in rows]
    assert [asdict(segment) for segment in segments] == [row | own for row, own in zip(rows, times, strict=True)]
    with pytest.raises(soundmark.ScanError, match="does not exist") as failure:
        classifier.scan([path, tmp_path / "gone.wav"])
    assert len(failure.value.segments) == len(rows)
    with pytest.raises(soundmark.Error, match="did you mean 'overlap'"):
        classifier.scan(path, overlpa=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_fft": 1024, "hop_length": 160, "win_length": 400, "n_mels": 40, "htk": True, "norm": None},
        {"window": "hamming", "pad_mode": "reflect", "fmin": 50, "fmax": 8000, "n_mels": np.int64(64)},
    ],
)
def test_log_mel_is_librosas(samples, options):
    stereo = np.stack([samples, samples[::-1]])
    expected = librosa.power_to_db(librosa.feature.melspectrogram(y=stereo, sr=44100, **options), top_db=None)
    assert np.abs(soundmark.log_mel(y=stereo, sr=44100, **options) - expected).max() < 2e-3
    assert soundmark.log_mel(samples, 44100, top_db=20, **options).min() == pytest.approx(
        expected[0].max() - 20, abs=2e-3
    )
    with pytest.raises(ValueError, match="last axis"):
        soundmark.log_mel(stereo.T, 44100)


def test_training_runs_in_the_program(scenes, tmp_path, capsys):
    options = {
        "recipe": "dcase2017-mlp",
        "steps": 20,
        "batch_size": 8,
        "settings": {"front_end.window_s": 2, "front_end.vote": False},
    }
    assert soundmark.train(scenes, tmp_path / "-m", **options)["steps"] == 20
    assert "Training on" in capsys.readouterr().err
    assert soundmark.load(tmp_path / "-m").window_s == 2
    assert (
        len(soundmark.crossval(scenes, tmp_path / "folds", folds=2, seeds=[1, 2], quiet=True, **options)["folds"]) == 4
    )
    assert soundmark.export(tmp_path / "folds", tmp_path / "all.onnx")["members"] == 4
    with pytest.raises(soundmark.Error, match="did you mean '--steps'"):
        soundmark.train(scenes, tmp_path / "x", stpes=3)
