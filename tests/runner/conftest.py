import os
import subprocess
from functools import cache

import pytest

from tests.runner.scripted import Server
from tests.runner.studies import Study, competent


@cache
def bubblewrap_works():
    """Asked of bubblewrap itself, so that a fault in our sandbox fails its tests and skips none."""
    trial = "bwrap --unshare-all --unshare-user --disable-userns --ro-bind / / --proc /proc true"
    return subprocess.run(trial, shell=True, capture_output=True).returncode == 0


def pytest_runtest_setup(item):
    if item.get_closest_marker("sandbox") and not bubblewrap_works():
        stop = pytest.fail if os.environ.get("REQUIRE_SANDBOX") else pytest.skip
        stop("the sandbox's tests need bubblewrap 0.8 or later, and user namespaces")


@pytest.fixture
def server():
    """Plays every role well, until a test sets another `script`."""
    with Server(competent) as server:
        yield server


@pytest.fixture
def study(server, tmp_path):
    return Study(tmp_path, server.url)


@pytest.fixture(scope="session")
def five(tmp_path_factory):
    """A finished study of the five systems on two tasks, with a judge, and the server that it used.

    The strong model gets the second task half right.
    """
    with Server(competent) as server:
        server.script = lambda request: competent(request, slip=request.model == "large")
        study = Study(tmp_path_factory.mktemp("five"), server.url).write(judge=True)
        assert study.run() == 0
    return study, server
