"""`version_1` holds what release 0.1.0 wrote, its notebooks, and the examples of its docs.

Its data is simulated. Never edit or rebuild these files: they stand for what users have stored.
"""

import shutil
from pathlib import Path

import pytest

collect_ignore = ["version_1"]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of the released files, as the working folder."""
    folder = shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "stored")
    monkeypatch.chdir(folder)
    return folder
