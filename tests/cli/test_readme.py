"""The README's commands, as they stand there but for the number of steps."""

import re
import shlex
import shutil

from program import ROOT, listed, run


def test_the_readmes_commands_run(scenes, tmp_path):
    for row in listed(scenes)[::3]:
        for folder in (tmp_path / "my-clips" / row["scene_label"], tmp_path / "recordings"):
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(row["filename"], folder)
    shutil.copy(scenes / "audio/park-1-2.wav", tmp_path / "new.wav")
    lines = re.findall("^build/bin/soundmark (.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    for arguments in (shlex.split(line, comments=True) for line in lines):
        brief = ["--steps=2"] if arguments[0] in ("train", "crossval") else []
        run(*arguments, *brief, cwd=tmp_path)
    for name in ("scenes.model", "results/report.html", "survey/report.html"):
        assert (tmp_path / name).stat().st_size > 1000
