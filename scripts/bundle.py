"""Copies the libraries that installed files take from a conda environment into PREFIX.

Those of libsoundmark go to lib/soundmark, which is on the search path of users' programs. All others go to
libexec/soundmark/lib, where they cannot stand in for a program's own OpenSSL or zlib.

Usage: bundle.py ENVIRONMENT PREFIX FILE...
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

# MKL loads the kernels for the processor by name.
MKL_KERNELS = [f"libmkl_{part}{cpu}.so.*" for part in ("", "vml_") for cpu in ("def", "mc3", "avx2", "avx512")]
MKL_KERNELS += ["libmkl_vml_cmpt.so.*"]
COMPILED_IN = {"xxhash", "nlohmann_json", "cli11", "inja", "indicators", "tomlplusplus", "nanobind"}


class Bundle:
    def __init__(self, environment: Path, prefix: Path) -> None:
        self.environment, self.prefix = environment.resolve(), prefix
        self.public, self.private = prefix / "lib/soundmark", prefix / "libexec/soundmark/lib"

    def needs(self, file: Path) -> dict[Path, str]:
        """The environment's libraries that `file` loads, directly or not, with the name that it asks for."""
        listing = subprocess.check_output(
            ["ldd", file], text=True, env={**os.environ, "LD_LIBRARY_PATH": f"{self.environment}/lib"}
        )
        found = {Path(path).resolve(): name for name, path in re.findall(r"(\S+) => (/.*) \(0x", listing)}
        return {path: name for path, name in found.items() if path.is_relative_to(self.environment)}

    def patch(self, file: Path, *options: str) -> str:
        return subprocess.check_output([self.environment / "bin/patchelf", *options, file], text=True)

    def relink(self, file: Path, names: dict[Path, str]) -> None:
        """Makes `file` look for its libraries in the bundle, ahead of LD_LIBRARY_PATH, each by its one name there."""
        for needed in self.patch(file, "--print-needed").split():
            name = names.get((self.environment / "lib" / needed).resolve(), needed)
            if name != needed:
                self.patch(file, "--replace-needed", needed, name)
        folders = [self.public] if file.is_relative_to(self.public.parent) else [self.public, self.private]
        path = ":".join(f"$ORIGIN/{os.path.relpath(folder, file.parent)}" for folder in folders)
        self.patch(file, "--force-rpath", "--set-rpath", path)

    def copy_licences(self, libraries: set[Path]) -> None:
        folder = self.prefix / "share/soundmark/third-party"
        folder.mkdir(parents=True, exist_ok=True)
        lines = ["These conda-forge packages, whose recipes name their sources, are bundled or compiled in:\n"]
        for record in sorted((self.environment / "conda-meta").glob("*.json")):
            package = json.loads(record.read_text())
            files = (self.environment / name for name in package["files"])
            if package["name"] not in COMPILED_IN and libraries.isdisjoint(files):
                continue
            lines.append(f"{package['name']} {package['version']} {package['build']}: {package.get('license')}")
            texts = Path(package["link"]["source"]) / "info/licenses"
            if texts.is_dir():
                shutil.copytree(texts, folder / package["name"], dirs_exist_ok=True, copy_function=shutil.copyfile)
        (folder / "README.txt").write_text("\n".join(lines) + "\n")

    def make(self, files: list[Path]) -> None:
        names: dict[Path, str] = {}
        for file in files:
            # A process has one library of each name, and Python's may already hold another libstdc++ or FFmpeg.
            if file.name.startswith("_native"):
                names |= {path: name.replace(".so", "-soundmark.so", 1) for path, name in self.needs(file).items()}
            else:
                names = self.needs(file) | names
        if any(name.startswith("libmkl") for name in names.values()):
            names |= {path: path.name for form in MKL_KERNELS for path in (self.environment / "lib").glob(form)}
        public = {path for file in files if file.name.startswith("libsoundmark") for path in self.needs(file)}
        for folder in (self.public, self.private):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
        for path, name in names.items():
            copy = Path(shutil.copy(path, (self.public if path in public else self.private) / name))
            if name.startswith("libstdc++"):
                strip = self.environment / "bin/x86_64-conda-linux-gnu-strip"
                subprocess.run([strip, "--strip-unneeded", copy], check=True)
            self.patch(copy, "--set-soname", name)
            self.relink(copy, names)
        for file in files:
            self.relink(file, names)
        self.copy_licences(set(names))


def is_program(file: Path) -> bool:
    with file.open("rb") as content:
        return not file.is_symlink() and content.read(4) == b"\x7fELF"


if __name__ == "__main__":
    environment, prefix, *installed = map(Path, sys.argv[1:])
    Bundle(environment, prefix).make([file for file in installed if is_program(file)])
