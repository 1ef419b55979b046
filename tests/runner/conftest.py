import pytest

from tests.runner.scripted import Server
from tests.runner.studies import Study, competent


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
