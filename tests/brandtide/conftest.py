import os
import shutil
from collections import namedtuple
from pathlib import Path

import pytest

from brandtide.cli import main

Outcome = namedtuple("Outcome", "status out err")


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("BRANDTIDE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BRANDTIDE_PRETRAINED", "false")
    monkeypatch.setenv("BRANDTIDE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def brandtide(home, capsys):
    """Run a command in this process."""

    def run(*words):
        return Outcome(main([str(word) for word in words]), *capsys.readouterr())

    return run


@pytest.fixture
def run(brandtide, home, migrated_home):
    """Import a file with this content."""
    shutil.copytree(migrated_home, home, dirs_exist_ok=True)

    def run(content, *options, name="reviews.csv"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return brandtide("import", name, "--market", "m", "--json", *options)

    return run
