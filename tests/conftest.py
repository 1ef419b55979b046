import os
import subprocess
from functools import cache
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("agg")
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@cache
def bubblewrap_works():
    """Asked of bubblewrap itself, so that a fault in our sandbox fails its tests and skips none."""
    trial = "bwrap --unshare-all --unshare-user --disable-userns --ro-bind / / --proc /proc true"
    return subprocess.run(trial, shell=True, capture_output=True).returncode == 0


def pytest_runtest_setup(item):
    if item.get_closest_marker("sandbox") and not bubblewrap_works():
        stop = pytest.fail if os.environ.get("REQUIRE_SANDBOX") else pytest.skip
        stop("the sandbox's tests need bubblewrap 0.8 or later, and user namespaces")


@pytest.fixture(scope="session")
def real_data():
    """The folder of other people's result files, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real result files are not on this machine")
    return folder
