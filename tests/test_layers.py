"""The rules of docs/architecture.md about what may include what."""

import re
import subprocess

from program import PROGRAM, ROOT

LAYERS = re.search(r"set\(SOUNDMARK_LAYERS (.*)\)", (ROOT / "cmake/layers.cmake").read_text())[1].split()
OWNERS = {"ATen": "train", "torch": "train", "c10": "train", "libavformat": "audio", "libavcodec": "audio"}
OWNERS |= {"hwy": "kernels", "CLI": "cli"}


def test_each_folder_includes_only_those_below_it():
    source = ROOT / "src"
    assert sorted(LAYERS) == sorted(path.name for path in source.iterdir() if path.is_dir())
    for path in (path for path in source.rglob("*") if path.is_file()):
        layer = path.relative_to(source).parts[0]
        for included in re.findall(r'#include ["<](\w+)/', path.read_text()):
            assert OWNERS.get(included, layer) == layer, path
            assert included not in LAYERS or LAYERS.index(included) <= LAYERS.index(layer), path


def test_the_command_does_not_load_libtorch():
    libraries = subprocess.check_output(["ldd", PROGRAM], text=True)
    assert "libavformat" in libraries
    assert "libtorch" not in libraries
