"""What counts in the levels of intervals and days, and whose they are."""

import json

import numpy as np
import pytest

from program import run, run_lines, write_audio
from recordings import audiomoth, tone, with_chunk

CALIBRATED = "--full-scale-db=100"


def days(model, *arguments):
    result = run("scan", model, *arguments, "--format=days", "--json")
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def test_a_moved_recorder_is_two_sites_unless_they_are_joined(model, tmp_path):
    for folder, hour, level_db in (("garden", 9, -50), ("road", 15, -30)):
        with_chunk(
            tmp_path / folder / "a.wav", tone(1000, 3, level_db), 48000, audiomoth(f"{hour:02}:00:00 28/05/2024 (UTC)")
        )
    rows, warnings = days(model, tmp_path, CALIBRATED)
    assert [row["lday_db"] for row in rows] == pytest.approx([50, 70], abs=0.05)
    assert [row["zone"] for row in rows] == ["UTC+00:00"] * 2
    for cause in ("2 folders", "clocks are in UTC", "one calibration"):
        assert cause in warnings
    (row,), warnings = days(model, tmp_path, CALIBRATED, "--sites", "--utc-offset=+1")
    assert (row["recorder"], row["lday_db"]) == (str(tmp_path), pytest.approx(67.03, abs=0.05))
    assert "warning" not in warnings


def test_a_muted_recorder_measures_nothing(model, tmp_path):
    for stamp, gain in {"28_120000": 1, "28_130000": 0, "28_200000": 1, "28_230000": 0}.items():
        write_audio(tmp_path / f"202405{stamp}.wav", gain * tone(1000, 9, -40), 48000)
    (row,), _ = days(model, tmp_path, CALIBRATED)
    assert (row["lday_db"], row["lnight_db"], row["lden_db"]) == (pytest.approx(60, abs=0.03), None, None)
    assert (row["day_hours"], row["night_hours"]) == (pytest.approx(9 / 3600, abs=6e-4), 0)
    hour = run_lines("scan", model, tmp_path, CALIBRATED, "--format=intervals")[1]
    assert (hour["label"], hour["seconds"], hour["laeq_db"], hour["interval_la90_db"]) == ("silence", 9, None, None)


def test_the_calibrators_tone_is_not_the_sites_noise(model, tmp_path):
    samples = np.concatenate([tone(1000, 4, -10), tone(2000, 5, -20), tone(2000, 15, -51.2)])
    path = write_audio(tmp_path / "site/20240528_120000.wav", samples, 48000)
    (row,), _ = days(model, tmp_path / "site", "--calibrator", path)
    assert row["lday_db"] == pytest.approx(54, abs=0.05)
    alone = write_audio(tmp_path / "20240528_120000.wav", samples[:192000], 48000)
    assert days(model, alone, "--calibrator", alone)[0][0]["lday_db"] == pytest.approx(94, abs=0.03)


def test_intervals_have_their_own_percentiles_across_files(model, tmp_path):
    write_audio(tmp_path / "20240528_230000.wav", tone(1000, 16, -60), 48000)
    write_audio(tmp_path / "20240528_230100.wav", np.concatenate([tone(1000, 4, -40), tone(1000, 0.5, -20)]), 48000)
    write_audio(tmp_path / "20240528_231500.wav", np.clip(tone(1000, 2, 0), -1, 1), 48000)
    rows = run_lines("scan", model, tmp_path, CALIBRATED, "--format=intervals", "--interval=900")
    first = [rows[0][f"interval_{key}_db"] for key in ("lafmax", "la10", "la90")]
    assert first == pytest.approx([80 + 10 * np.log10(1 - np.exp(-4)), 60, 40], abs=0.1)
    assert (rows[0]["clipped"], rows[-1]["clipped"]) == (False, True)
    (night,), _ = days(model, tmp_path, CALIBRATED, "--periods=7,23")
    assert (night["night_lafmax_db"], night["clipped"]) == (rows[-1]["interval_lafmax_db"], True)


def test_lost_clocks_and_changing_channels_are_said(model, tmp_path):
    stereo = np.stack([tone(1000, 2, -30), tone(1000, 2, -40)], 1)
    write_audio(tmp_path / "20240528_120000.wav", stereo, 48000)
    write_audio(tmp_path / "20240528_130000.wav", stereo[:, ::-1], 48000)
    write_audio(tmp_path / "later.wav", stereo, 48000)
    _, warnings = days(model, tmp_path)
    assert "changes from file to file" in warnings
    assert "left out of the days" in warnings
    assert "the gaps between them are lost" in days(model, tmp_path, "--start=2024-01-01T00:00")[1]


def test_the_report_states_its_method(model, clip, tmp_path):
    run("scan", model, clip, "-o", tmp_path, CALIBRATED, "--title=Mill <Lane>", "--threshold=1")
    page = (tmp_path / "report.html").read_text()
    for part in ("<h1>Mill &lt;Lane&gt;</h1>", "given as 100 dB SPL", "night at 23 h", "<td>uncertain</td>"):
        assert part in page
