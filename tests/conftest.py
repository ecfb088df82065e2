import os
from pathlib import Path

import pytest

from program import QUICK, TINY_DEFAULT, run, settings


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SOUNDMARK_TEST_DATA")
    if not folder:
        pytest.skip("SOUNDMARK_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """72 generated clips of 2 s: 3 classes, 8 locations of each, and 3 devices. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("data") / "scenes"
    run("synth", folder, "--classes=3", "--locations=8", "--clips=3", "--devices=3", "--duration=2")
    return folder


@pytest.fixture(scope="session")
def model(scenes, tmp_path_factory):
    """Trained on the training side of fold 1."""
    path = tmp_path_factory.mktemp("model") / "scenes.model"
    run("train", scenes, "-o", path, *QUICK, "--steps=300", "--fold=1")
    return path


@pytest.fixture
def clip(scenes):
    return scenes / "audio/park-1-1.wav"


@pytest.fixture(scope="session")
def calibrated(scenes, tmp_path_factory):
    """A small form of the default recipe, trained on the training side of fold 1. Its window is 2 s at 44.1 kHz."""
    path = tmp_path_factory.mktemp("calibrated") / "scenes.model"
    easy = settings("augment.equaliser_db=0", "augment.mask_mels=0", "augment.mix_style=0", "front_end.n_mels=64")
    run("train", scenes, "-o", path, *TINY_DEFAULT, *easy, "--threads=1", "--steps=300", "--fold=1")
    return path
