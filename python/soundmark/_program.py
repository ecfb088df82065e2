"""What runs in the `soundmark` program, and so keeps its LibTorch out of this process."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from soundmark._native import Error

PROGRAM = Path(__file__).parent / "bin/soundmark"
PARTLY_DONE = 3

Place = str | os.PathLike[str]


def _text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if name == "settings":
            flags += [f"--set={key}={_text(setting)}" for key, setting in (value or {}).items()]
        elif name == "teacher" and isinstance(value, list | tuple):
            flags += [f"{flag}={teacher}" for teacher in value]
        elif value is True:
            flags.append(flag)
        elif value is not None and value is not False:
            flags.append(f"{flag}={_text(value)}")
    return flags


def _run(command: str, source: Place, options: Mapping[str, Any]) -> dict[str, Any]:
    arguments = [os.fspath(PROGRAM), command, "--json", *_flags(options), "--", os.fspath(source)]
    cause = ""
    # A second pipe could fill up while the first is being read.
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            arguments, stdout=output, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
        ) as process:
            try:
                for line in process.stderr or ():
                    if cause or line.startswith("error: "):
                        cause += line.removeprefix("error: ")
                    else:
                        sys.stderr.write(line)
            except BaseException:
                process.kill()
                raise
        output.seek(0)
        result = output.read()
    if process.returncode not in (0, PARTLY_DONE):
        raise Error(cause.strip() or f"soundmark {command} ended with status {process.returncode}")
    sys.stderr.write(cause)
    return json.loads(result)


def train(data: Place, output: Place, **options: Any) -> dict[str, Any]:
    """Runs `soundmark train`, and returns its JSON.

    Options are its flags, as in `recipe="cp-mobile", batch_size=32, from_="old.model", quiet=True`. `settings` is a
    mapping for `--set`, such as `{"network.width": 16}`.
    """
    return _run("train", data, {"output": output, **options})


def crossval(data: Place, output: Place, **options: Any) -> dict[str, Any]:
    """Runs `soundmark crossval`, with options as for `train`, and returns its JSON."""
    return _run("crossval", data, {"output": output, **options})


def export(model: Place, output: Place, **options: Any) -> dict[str, Any]:
    """Runs `soundmark export`, with options as for `train`, and returns its JSON."""
    return _run("export", model, {"output": output, **options})


def main() -> None:
    os.execv(PROGRAM, ["soundmark", *sys.argv[1:]])
