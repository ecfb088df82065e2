"""Timelines of files: scenes, times, outputs and batches."""

import json
import os
import re
import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest
import soxr

from program import (
    QUICK,
    command,
    error,
    listed,
    page_in_browser,
    peak_memory,
    probabilities,
    read_rows,
    run,
    run_lines,
    wait_until,
    write_audio,
    write_rows,
)
from recordings import audiomoth, bext, guano, scene, sparse_wav, tone, with_chunk


def spans(rows):
    return [(row["label"], row["start_s"], row["end_s"]) for row in rows]


def window_scores(*arguments):
    rows = run_lines("scan", *arguments, "--format=windows")
    return rows, np.array([list(row["probabilities"].values()) for row in rows])


@pytest.fixture
def walk(scenes, tmp_path):
    return write_audio(
        tmp_path / "walk.wav", np.concatenate([scene(scenes, "park", 21), scene(scenes, "street", 12.3)])
    )


@pytest.mark.parametrize(("rate", "tolerance"), [(44100, 1e-5), (48000, 1e-2)])
def test_a_window_scores_as_predict_scores_it(calibrated, scenes, tmp_path, rate, tolerance):
    samples = soxr.resample(np.concatenate([scene(scenes, "park", 5), scene(scenes, "street", 4.3)]), 44100, rate)
    rows, scores = window_scores(calibrated, write_audio(tmp_path / "long.wav", samples, rate))
    assert [row["start_s"] for row in rows] == pytest.approx([*range(8), 7.3], abs=1e-4)
    cuts = [samples[round(row["start_s"] * rate) :][: 2 * rate] for row in rows]
    expected = probabilities(calibrated, *[write_audio(tmp_path / f"{i}.wav", cut, rate) for i, cut in enumerate(cuts)])
    assert np.ptp(expected, axis=0).max() > 0.3
    assert np.abs(scores - expected).max() < tolerance


def test_late_changes_are_timed_and_the_tail_is_covered(calibrated, scenes, tmp_path):
    parts = [
        np.resize(scene(scenes, "park", 2), 44100 * 600),
        scene(scenes, "street", 30),
        scene(scenes, "park", 6.00007),
    ]
    rows = run_lines("scan", calibrated, write_audio(tmp_path / "long.wav", np.concatenate(parts), subtype="PCM_16"))
    assert [row["label"] for row in rows] == ["park", "street", "park"]
    assert [row["start_s"] for row in rows] == pytest.approx([0, 600, 630], abs=1)
    assert all(a["end_s"] == b["start_s"] for a, b in pairwise(rows))
    assert rows[-1]["end_s"] == round(sum(map(len, parts)) / 44100, 6)
    assert "start_time" not in rows[0]


def test_smoothing_passes_over_a_blip_that_the_windows_show(calibrated, scenes, tmp_path):
    parts = [scene(scenes, "park", 10), scene(scenes, "street", 1.6), scene(scenes, "park", 10)]
    path = write_audio(tmp_path / "blip.wav", np.concatenate(parts))
    assert "street" in [row["label"] for row in run_lines("scan", calibrated, path, "--switch-cost=0")]
    assert spans(run_lines("scan", calibrated, path)) == [("park", 0, 21.6)]
    assert [row["end_s"] for row in run_lines("scan", calibrated, path, "--split=10")] == [10.5, 20.5, 21.6]


def test_silence_is_no_scene_even_with_dither(calibrated, scenes, tmp_path):
    dither = np.random.default_rng(1).integers(-1, 2, 441000) / 32768
    parts = [scene(scenes, "park", 8), np.zeros(441000), dither, scene(scenes, "park", 8)]
    rows = run_lines("scan", calibrated, write_audio(tmp_path / "mute.wav", np.concatenate(parts)))
    assert [row["label"] for row in rows if row["end_s"] - row["start_s"] > 3] == ["park", "silence", "park"]
    assert [(row["start_s"], row["end_s"]) for row in rows if row["label"] == "silence"] == [(8.5, 27.5)]


def test_a_segment_below_the_threshold_is_uncertain(scenes, walk, tmp_path):
    run(
        "train",
        scenes,
        "-o",
        tmp_path / "m",
        *QUICK,
        "--steps=1",
        "--set=training.calibration=0.25",
        "--set=front_end.vote=false",
    )
    assert all(row["uncertain"] for row in run_lines("scan", tmp_path / "m", walk))
    assert run("scan", tmp_path / "m", walk, "--format=audacity").stdout.endswith("?\n")
    assert {row["label"] for row in run_lines("scan", tmp_path / "m", walk, "--format=intervals")} == {"uncertain"}


@pytest.mark.parametrize("size", [1, 700, 44100, 88199, 88201])
def test_a_short_file_is_one_segment(model, scenes, tmp_path, size):
    (row,) = run_lines("scan", model, write_audio(tmp_path / "short.wav", scene(scenes, "park", 3)[:size]))
    assert (row["start_s"], row["end_s"]) == (0, round(size / 44100, 6))


def test_one_thread_and_eight_give_the_same_rows(calibrated, scenes, walk):
    for kind in ("csv", "windows"):
        outputs = [
            run("scan", calibrated, walk, scenes / "audio", "--format", kind, "--threads", n).stdout for n in (1, 8)
        ]
        assert outputs[0] == outputs[1]


def test_a_day_takes_the_memory_of_a_minute(tmp_path):
    """Mostly digital silence at a low rate, which is quick, and passes through every stage but the network."""
    run("synth", tmp_path / "data", "--classes=2", "--locations=2", "--clips=1", "--duration=2")
    run("train", tmp_path / "data", "-o", tmp_path / "m", *QUICK, "--steps=1", "--set=front_end.sample_rate=2000")
    minute, day = (
        ["scan", tmp_path / "m", sparse_wav(tmp_path / f"{s}.wav", s, 2000), "--threads=2"] for s in (60, 86400)
    )
    # The threads' timing moves the peak by up to 2 MB. One float for each of a day's ticks would take more than 3.
    assert peak_memory(*day) < peak_memory(*minute) + 3e6
    assert peak_memory(*day, "-o", tmp_path / "a") < peak_memory(*minute, "-o", tmp_path / "b") + 6e6, (
        "a fuller picture"
    )


STAMPS = {
    "name": ("20240528_235955.WAV", b"", "2024-05-28T23:59:55"),
    "bwf": ("a.wav", bext(b"2024:05:28", b"23.59.55"), "2024-05-28T23:59:55"),
    "bwf-samples": ("a.wav", bext(b"2024-05-28", b"23:59:55", 44100 * 86395 + 11025), "2024-05-28T23:59:55.250"),
    "bwf-time-code": ("a.wav", bext(b"2024-05-28", b"23:59:55", 44100 * 3600), "2024-05-28T23:59:55"),
    "audiomoth": ("19990101_000000.WAV", audiomoth("23:59:55 28/05/2024 (UTC)"), "2024-05-28T23:59:55+00:00"),
    "audiomoth-west": ("a.wav", audiomoth("23:59:55 28/05/2024 (UTC-5)"), "2024-05-28T23:59:55-05:00"),
    "audiomoth-east": ("a.wav", audiomoth("23:59:55 28/05/2024 (UTC+5:30)"), "2024-05-28T23:59:55+05:30"),
    "guano": ("a.wav", guano("2024-05-28T23:59:55+02:00"), "2024-05-28T23:59:55+02:00"),
    "guano-local": ("a.wav", guano("2024-05-28 23:59:55"), "2024-05-28T23:59:55"),
}


@pytest.mark.parametrize("kind", STAMPS)
def test_clock_times_cross_midnight_in_the_recorders_zone(model, scenes, tmp_path, kind):
    name, extra, start = STAMPS[kind]
    path = with_chunk(tmp_path / name, scene(scenes, "park", 10), 44100, extra, after=kind.startswith("guano"))
    rows = run_lines("scan", model, path, env=os.environ | {"TZ": "Asia/Tokyo"})
    assert rows[0]["start_time"] == start
    assert rows[-1]["end_time"] == start.replace("28T23:59:55", "29T00:00:05")


def test_flags_override_the_clock(model, scenes, tmp_path):
    samples = scene(scenes, "park", 4)
    zoned = with_chunk(tmp_path / "a.wav", samples, 44100, audiomoth("23:59:55 28/05/2024 (UTC-5)"))
    plain = write_audio(tmp_path / "20240528_235955.wav", samples)
    starts = lambda *arguments: [r["start_time"] for r in run_lines("scan", model, *arguments) if r["start_s"] == 0]  # noqa: E731
    assert starts(zoned, plain, "--utc-offset", "-3:30") == ["2024-05-29T01:29:55-03:30", "2024-05-28T23:59:55-03:30"]
    assert starts(zoned, plain, "--start=2025-12-31 23:59:58") == ["2025-12-31T23:59:58", "2026-01-01T00:00:02"]
    assert "not a time" in error("scan", model, plain, "--start=01/02/2025 10:00", status=2)


def test_consecutive_files_are_one_timeline_and_gaps_stay_gaps(calibrated, scenes, tmp_path):
    """A blip is smoothed away where the files around it join on, and is a scene where they do not."""
    files = {"120000": ("park", 10), "120010": ("street", 2), "120012": ("park", 10), "130000": ("street", 2)}
    paths = [write_audio(tmp_path / f"20240528_{time}.wav", scene(scenes, *what)) for time, what in files.items()]
    rows = run_lines("scan", calibrated, *reversed(paths), "--switch-cost=6")
    assert [(row["label"], row["timeline"]) for row in rows] == [("park", 1)] * 3 + [("street", 2)]
    hours = run_lines("scan", calibrated, tmp_path, "--switch-cost=6", "--threshold=0.5", "--format=intervals")
    assert [(row["start_time"][11:], row["label"], row["seconds"]) for row in hours] == [
        ("12:00:00", "park", 20),
        ("12:00:00", "uncertain", 2),
        ("13:00:00", "street", 2),
    ]


def test_bad_files_are_listed_and_the_good_done(model, walk, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("This is not audio.\n" * 50)
    files = [walk, tmp_path / "empty.wav", tmp_path / "text.wav", shutil.copy(walk, tmp_path / "last.wav")]
    result = run("scan", model, *files, "--json", "-o", tmp_path / "out", status=3)
    assert {json.loads(line)["file"] for line in result.stdout.splitlines()} == {str(files[0]), str(files[3])}
    for text in (result.stderr, (tmp_path / "out/report.html").read_text()):
        assert "empty.wav is empty" in text
        assert "text.wav is not audio" in text


def test_headers_are_written_with_no_segments(model, tmp_path):
    (tmp_path / "empty.wav").touch()
    for kind, start in {
        "csv": "\ufefffile,start_s",
        "raven": "Selection\t",
        "days": "\ufeffrecorder,date",
        "table": "From",
    }.items():
        output = run("scan", model, tmp_path / "empty.wav", "--format", kind, "-o", tmp_path / kind, status=1).stdout
        assert output.startswith(start)
        assert output.count("\n") == 1
    assert (tmp_path / "csv/segments.csv").read_text().startswith("\ufefffile,start_s")


def test_a_killed_batch_resumes_only_while_audio_and_settings_match(calibrated, model, scenes, tmp_path):
    files = [write_audio(tmp_path / f"in/{i}.wav", scene(scenes, "park", 100 + i), subtype="PCM_16") for i in range(5)]
    arguments = [tmp_path / "in", "-o", tmp_path / "out", "--format=csv", "--threads=1"]
    finished = lambda: len(list((tmp_path / "out/.scan/traces").glob("[!.]*")))  # noqa: E731
    with subprocess.Popen(command("scan", calibrated, *arguments), stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: finished() >= 2, process)
        process.kill()
    assert not (tmp_path / "out/segments.csv").exists()
    done, resumed = finished(), run("scan", calibrated, *arguments)
    assert f"{done} had been scanned before" in resumed.stderr
    assert resumed.stdout == run("scan", calibrated, tmp_path / "in", "--format=csv").stdout

    before = files[0].stat()
    write_audio(files[0], scene(scenes, "street", 100), subtype="PCM_16")
    os.utime(files[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "4 had been" in run("scan", calibrated, *arguments).stderr
    assert read_rows(tmp_path / "out/segments.csv")[0]["label"] == "street"
    assert "5 had been" in run("scan", calibrated, *arguments, "--switch-cost=1", "--full-scale-db=120").stderr
    assert "0 had been" in run("scan", calibrated, *arguments, "--overlap=0").stderr
    assert "0 had been" in run("scan", model, *arguments).stderr
    for trace in (tmp_path / "out/.scan/traces").glob("[!.]*"):
        trace.write_bytes(trace.read_bytes()[::-1])
    assert "0 had been" in run("scan", model, *arguments).stderr


def test_shards_cover_a_collection_once_and_then_merge(model, scenes, tmp_path):
    arguments = ["scan", model, scenes / "audio", "-o", tmp_path]
    parts = [
        [row["file"] for row in run_lines(*arguments, f"--shard={i}/5") if row["start_s"] == 0] for i in range(1, 6)
    ]
    assert [file for part in parts for file in part] == sorted(map(str, (scenes / "audio").iterdir()))
    assert max(map(len, parts)) - min(map(len, parts)) <= 1
    assert "72 had been scanned before" in run(*arguments).stderr
    assert "from 1 to N" in error(*arguments, "--shard=0/5", status=2)


def test_a_corrected_track_is_not_written_over(model, walk, tmp_path):
    arguments = ["scan", model, walk, "-o", tmp_path / "out"]
    run(*arguments)
    track = tmp_path / "out/audacity/walk.txt"
    track.write_text("0\t33\tcorrected\n")
    more = run("scan", model, walk, shutil.copy(walk, tmp_path / "more.wav"), "-o", tmp_path / "out")
    assert "kept as they are" in more.stderr
    assert track.read_text() == "0\t33\tcorrected\n"
    assert (tmp_path / "out/audacity/more.txt").exists()
    assert "audacity/more.txt" in run(*arguments).stderr
    (tmp_path / "out/segments.csv").write_text("corrected")
    assert "--overwrite" in error(*arguments)
    run(*arguments, "--overwrite")
    assert track.read_text() == run(*arguments[:3], "--format=audacity").stdout


def test_names_stay_text_in_every_output_and_in_a_browser(scenes, tmp_path):
    label = '=1+1,"<script>document.title="run"</script>'
    rows = [row | {"scene_label": row["scene_label"].replace("park", label)} for row in listed(scenes)]
    run("train", write_rows(tmp_path / "list.csv", rows), "-o", tmp_path / "m", *QUICK, "--steps=300")
    name = '=a,"b"<img src=x>{{ title }} 20240528_235955.wav'
    write_audio(tmp_path / name, np.concatenate([scene(scenes, "park", 20), tone(500, 3, rate=44100)]))
    printed = run("scan", "m", name, "-o", "out", "--format=csv", cwd=tmp_path).stdout
    (tmp_path / "printed.csv").write_text(printed)
    assert read_rows(tmp_path / "printed.csv")[0]["file"] == "'" + name
    first = read_rows(tmp_path / "out/segments.csv")[0]
    assert (first["file"], first["label"]) == ("../" + name, "'" + label)
    assert json.loads((tmp_path / "out/segments.jsonl").read_text().splitlines()[0])["label"] == label
    assert "'" + label in read_rows(tmp_path / "out/windows.csv")[0]
    assert read_rows(tmp_path / "out/days.csv")[0]["recorder"].startswith("'=a")

    dom = page_in_browser(tmp_path / "out/report.html")
    assert re.findall("<h2>(.*?)</h2>", dom) == ["Summary", "Hour by day", "Timeline"]
    assert f"<td>{label.replace('<', '&lt;').replace('>', '&gt;')}</td>" in dom
    assert not re.search("<script|<img", re.sub('title="[^"]*"', "", dom))
    assert dom.count('<path class="laeq"') == 2, "a strip for each day"
    assert set(re.findall(r'<\w+ [^<>]*(?:src|href)="([^,"]*)', dom)) == {"data:image/png;base64"}
