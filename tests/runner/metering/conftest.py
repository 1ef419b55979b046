from functools import partial

import pytest

from tests.runner.hosted import Caller, Host


@pytest.fixture
def host(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect-data"))
    with Host() as host:
        host.stand_in(monkeypatch)
        yield host


@pytest.fixture
def caller(host, tmp_path):
    return partial(Caller, tmp_path)
