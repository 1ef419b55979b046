"""The ledger's file, on a disk that fills and as the first release left it."""

import json
import random
import resource
from contextlib import contextmanager, suppress

import pytest

from swarmeval import InputError
from swarmeval.contracts.calls import Call
from swarmeval.runner.metering.entry import Entry
from swarmeval.runner.metering.ledger import Ledger

RESERVED, COST = 2, 0.5


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.jsonl"


def entry():
    names = dict.fromkeys(["system", "task", "run_id"], "a")
    call = Call(agent="a", model="m", status="unfinished")
    return Entry(**names, repeat=1, reserved_usd=RESERVED, reserved_tokens=9, call=call)


def answered(entry):
    entry.call = entry.call.but(cost_usd=COST, cost_basis="estimate")
    entry.end("answered")
    return entry


def first_release_line(request, usd=None):
    line = {"format": 1, "request": request, "system": "a", "task": "a", "repeat": 1}
    line |= {"run_id": "a", "purpose": "system", "role": "a", "model": "m"}
    line |= {"reserved_usd": RESERVED, "reserved_tokens": 9}
    line |= {"outcome": "sent" if usd is None else "answered", "http_status": None, "usd": usd}
    return json.dumps(line, separators=(",", ":")).encode() + b"\n"


@contextmanager
def room_for(extra_bytes, path):
    """The system cuts a write short after so many bytes, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + extra_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_ledger_cut_short_never_understates_what_was_sent(path):
    ledger, first = Ledger(path), entry()
    ledger.reserve(first)
    sent = path.stat().st_size
    ledger.settle(answered(first))
    whole = path.read_bytes()
    for size in [*range(0, len(whole), 7), sent - 1, sent, len(whole) - 1, len(whole)]:
        path.write_bytes(whole[:size])
        Ledger(path).reserve(entry())
        expected = 0 if size < sent else RESERVED if size < len(whole) else COST
        assert Ledger(path).committed_usd == expected + RESERVED


@pytest.mark.parametrize("seed", range(5))
def test_a_disk_that_fills_now_and_then_loses_no_spending(path, seed):
    rng, ledger, sent = random.Random(seed), Ledger(path), 0
    path.touch()
    for _ in range(40):
        request = entry()
        with suppress(OSError):
            with room_for(rng.randrange(900), path):
                ledger.reserve(request)
            sent += 1
            with room_for(rng.randrange(600), path):
                ledger.settle(answered(request))
        assert Ledger(path).committed_usd >= sent * COST  # As if the process were killed here.
    ledger.flush()
    assert 0 < sent < 40
    assert Ledger(path).committed_usd == sent * COST
    assert len([json.loads(line) for line in path.read_text().splitlines()]) == 2 * sent


def test_a_ledger_that_the_first_release_tore_at_any_byte_opens(path):
    line = first_release_line
    for size in range(1, len(line(1, COST)) - 1):
        # The end of request 1 is torn. Request 2 is torn twice before it is written and sent.
        torn = line(1, COST)[:size] + line(2)[:-2][:size] * 2
        path.write_bytes(line(1) + torn + line(2) + line(2, COST))
        assert Ledger(path).committed_usd == RESERVED + COST


def test_a_call_comes_back_whole(path):
    request, ledger = entry(), Ledger(path)
    ledger.reserve(request)
    part = Call(input_tokens=5, output_tokens=1)
    request.call = request.call.but(start=1.5, end=2.5, service_tier="flex", parts=(part,))
    ledger.settle(answered(request))
    assert Ledger(path).entries == [request]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"{}\n", "line 1: not a ledger entry"),
        (first_release_line(1) + b"\0\0\0\n", "line 2: not a ledger entry"),
        (first_release_line(1, usd=-1), "line 1: not a ledger entry"),
        (first_release_line(2), "no line for request 1"),
        (b'{"format":2}\n', "newer swarmeval"),
    ],
)
def test_other_damage_is_refused(path, content, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        Ledger(path)
