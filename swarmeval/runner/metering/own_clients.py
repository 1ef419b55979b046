"""Notices model calls that a solver makes with a client of its own, which the ledger cannot price.

Nothing is blocked. The providers' libraries use httpx, which logs each request. urllib and requests
use `http.client`, which raises an audit event. aiohttp does neither, so its one way to send a
request is wrapped. Other libraries go unnoticed.
"""

import logging
import re
import sys
from functools import cache
from typing import Any

from swarmeval.runner.metering.meter import METER, ROLE

#: The start of a request to OpenAI's, Anthropic's, Google's, Bedrock's or Ollama's kind of API.
_MODEL_REQUEST = re.compile(
    r"""POST\ [^\s?]*
    ( /chat/completions | /v1/(completions|responses|responses/compact|messages|embeddings)
    | :(generateContent|streamGenerateContent) | /model/[^/\s]+/(converse|invoke)[\w-]*
    | /api/(chat|generate)
    )[\s?]""",
    re.VERBOSE,
)


def notice_own_clients() -> None:
    """From now on, count such calls on the current meter."""
    _listen_to_http_client()
    _listen_to_aiohttp()
    for name in ("httpx", "httpx2"):
        logger = logging.getLogger(name)
        if not logger.isEnabledFor(logging.INFO):  # Inspect, among others, turns these records off.
            logger.setLevel(logging.INFO)
        logger.addFilter(_on_httpx_record)


def _on_httpx_record(record: logging.LogRecord) -> bool:
    """Returns whether to log it. An address can hold a key, so a request's record is dropped."""
    _count(record.getMessage())
    return record.levelno > logging.INFO


@cache
def _listen_to_http_client() -> None:
    """Once only, because a hook cannot be removed."""
    sys.addaudithook(_on_audit_event)


@cache
def _listen_to_aiohttp() -> None:
    import aiohttp

    session: Any = aiohttp.ClientSession
    send = session._request

    def request(self: object, method: str, str_or_url: object, **options: Any) -> Any:
        _count(f"{method.upper()} {str_or_url} ")
        return send(self, method, str_or_url, **options)

    session._request = request


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "http.client.send":
        return
    data = arguments[1]
    if isinstance(data, bytes) and data.startswith(b"POST "):
        _count(data.partition(b"\r\n")[0].decode("latin-1"))


def _count(request: str) -> None:
    meter = METER.get(None)
    is_metered = ROLE.get(None) is not None  # The role is set only inside `Model.generate`.
    if meter and not is_metered and _MODEL_REQUEST.search(request):
        meter.unmetered_calls += 1
