"""Levels, against values that are worked out here."""

import numpy as np
import pytest
from scipy.signal import lfilter

from program import error, run_lines, write_audio
from recordings import a_weight_db, tone

ONE_SEGMENT = "--switch-cost=1000"


@pytest.fixture
def levels(model, tmp_path):
    def scan(samples, *options):
        (row,) = run_lines("scan", model, write_audio(tmp_path / "sound.wav", samples, 48000), ONE_SEGMENT, *options)
        return row

    return scan


def noise(seconds, level_db, seed=1):
    return 10 ** (level_db / 20) * np.random.default_rng(seed).normal(size=48000 * seconds)


def a_weighted(samples):
    return np.fft.irfft(
        np.fft.rfft(samples) * 10 ** (a_weight_db(np.fft.rfftfreq(len(samples), 1 / 48000) + 1e-9) / 20)
    )


def laeq(samples):
    return 10 * np.log10(np.mean(a_weighted(samples) ** 2))


@pytest.mark.parametrize("hz", [20, 100, 1000, 4000, 10000, 16000])
def test_tones_follow_the_a_curve(levels, hz):
    samples = tone(hz, 10, -10) * np.minimum(1, np.arange(480000) / 4800)
    row = levels(samples)
    assert row["level_unit"] == "dBFS"
    assert row["laeq_db"] == pytest.approx(-10 + a_weight_db(hz), abs=0.15)


def test_stepping_noise_has_the_worked_out_statistics(levels):
    samples = np.concatenate([noise(14, -50), noise(5, -30), noise(11, -50, 2)])
    samples[48000 * 25 :][:2400] += tone(1000, 0.05, -10)
    decay = np.exp(-1 / (0.125 * 48000))
    fast = 10 * np.log10(lfilter([1 - decay], [1, -decay], a_weighted(samples) ** 2))
    row = levels(samples, "--full-scale-db=120")
    assert row["level_unit"] == "dB SPL"
    expected = [laeq(samples), fast.max(), *np.percentile(fast, [90, 10])]
    assert [row[f"{key}_db"] - 120 for key in ("laeq", "lafmax", "la10", "la90")] == pytest.approx(expected, abs=0.1)
    assert not row["clipped"]


def test_clipping_is_flagged(levels):
    assert levels(np.clip(tone(200, 3, 0), -1, 32767 / 32768))["clipped"]


def test_a_calibrator_reads_its_own_level(levels, tmp_path):
    handled = np.concatenate([noise(2, -20), np.zeros(96000), tone(1000, 3, -31.7), noise(1, -15)])
    path = write_audio(tmp_path / "tone.wav", handled, 48000, "PCM_24")
    row = levels(tone(1000, 5, -31.7), "--calibrator", path)
    assert (round(row["laeq_db"], 1), row["level_unit"]) == (94.0, "dB SPL")
    pistonphone = write_audio(tmp_path / "low.wav", tone(251.2, 3, -11.7), 48000)
    assert levels(tone(1000, 5, -31.7), "--calibrator", pistonphone, "--calibrator-db=114")["laeq_db"] == pytest.approx(
        94, abs=0.03
    )


def test_a_calibrator_in_one_channel_calibrates_that_channel(levels, tmp_path):
    path = write_audio(tmp_path / "tone.wav", np.stack([tone(1000, 3, -70), tone(1000, 3, -30)], 1), 48000)
    row = levels(np.stack([tone(1000, 3, -20), tone(1000, 3, -40)], 1), "--calibrator", path)
    assert (row["level_channel"], round(row["laeq_db"], 1)) == (2, 84.0)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (noise(5, -20), "no steady tone"),
        (np.zeros(96000), "no steady tone"),
        (np.clip(tone(1000, 3, -2.5), -1, 1), "clipped"),
    ],
    ids=["noise", "zeros", "clipped"],
)
def test_a_bad_calibration_is_refused(model, clip, tmp_path, samples, cause):
    assert cause in error("scan", model, clip, "--calibrator", write_audio(tmp_path / "tone.wav", samples, 48000))


def test_channels_are_measured_before_mixing(levels):
    left, right = noise(4, -30), noise(4, -30.5, 2)
    for channels, loudest in [
        ((left, right), 1),
        ((0 * left, left), 2),
        ((left, -left), 1),
        ((right, 0 * left, left), 3),
    ]:
        row = levels(np.stack(channels, 1))
        assert (row["level_channel"], row["laeq_db"]) == (loudest, pytest.approx(laeq(left), abs=0.1))
        assert row["label"] != "silence"
    assert levels(np.stack([left, right], 1), "--level-channel=2")["laeq_db"] == pytest.approx(laeq(right), abs=0.1)


def test_the_first_minute_chooses_the_channel(levels):
    left = np.concatenate([tone(1000, 40, -30), tone(1000, 20, -50), tone(1000, 10, -5)])
    right = np.concatenate([tone(1000, 40, -50), tone(1000, 30, -20)])
    row = levels(np.stack([left, right], 1))
    assert (row["level_channel"], row["laeq_db"]) == (2, pytest.approx(10 * np.log10(np.mean(right**2)), abs=0.05))


def test_intervals_and_days_add_up_by_energy(model, tmp_path):
    """The first file spans the start of the evening, and the last lies in the next date but the same night."""
    write_audio(tmp_path / "20240528_185956.wav", np.concatenate([tone(1000, 4, -30), tone(1000, 2, -40)]), 48000)
    write_audio(tmp_path / "20240528_230000.wav", tone(1000, 3, -50), 48000)
    write_audio(tmp_path / "20240529_065950.wav", tone(1000, 9, -44), 48000)
    arguments = ["scan", model, tmp_path, ONE_SEGMENT, "--full-scale-db=100"]
    rows = run_lines(*arguments, "--format=intervals", "--interval=1800")
    assert [row["start_time"][8:16] for row in rows] == ["28T18:30", "28T19:00", "28T23:00", "29T06:30"]
    assert [row["laeq_db"] for row in rows] == pytest.approx([70, 60, 50, 56], abs=0.03)
    assert [(row["seconds"], row["share"]) for row in rows] == [(4, 1), (2, 1), (3, 1), (9, 1)]

    (day,) = run_lines(*arguments, "--format=days")
    night = 10 * np.log10((3 * 10**5 + 9 * 10**5.6) / 12)
    lden = 10 * np.log10((12 * 10**7 + 4 * 10**6.5 + 8 * 10 ** (night / 10 + 1)) / 24)
    assert [day[f"l{key}_db"] for key in ("day", "evening", "night", "den")] == pytest.approx(
        [70, 60, night, lden], abs=0.03
    )
    first, second = run_lines(*arguments, "--format=days", "--periods=6,18,22")
    assert (first["lday_db"], first["lden_db"], second["date"]) == (None, None, "2024-05-29")
