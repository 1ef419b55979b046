import os
import ssl
from functools import partial

import pytest

from tests.runner.hosted import Caller, Host


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Close the two ways past a loopback address: a proxy, and the download of a tokenizer."""

    def refuse(name):
        pytest.fail(f"The tokenizer for {name} would be downloaded.")

    monkeypatch.setattr("tiktoken.get_encoding", refuse)
    monkeypatch.setattr("tiktoken.encoding_for_model", refuse)
    for name in list(os.environ):
        if name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)


@pytest.fixture
def host(monkeypatch, tmp_path):
    # The host speaks plain HTTP, and each new client would spend 20 ms reading certificates.
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *args, **options: None)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect-data"))
    with Host() as host:
        host.stand_in(monkeypatch)
        yield host


@pytest.fixture
def caller(host, tmp_path):
    return partial(Caller, tmp_path)
