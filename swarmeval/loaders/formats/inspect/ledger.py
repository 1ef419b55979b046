"""The calls of a study's attempts. Its ledger has them all, where Inspect misses cancelled ones."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import Call, call_from_ledger
from swarmeval.loaders.files import reading
from swarmeval.loaders.formats.inspect.ledger_lines import latest_entries
from swarmeval.loaders.formats.inspect.sample import Sample
from swarmeval.loaders.formats.inspect.transcript import ModelEvent
from swarmeval.loaders.source import moment


def ledger_calls(log: Path, samples: Sequence[Sample]) -> dict[str, list[Call]]:
    """Each sample's calls, by its place. Away from its study's folder, a log has only totals."""
    path = log.resolve().parents[1] / "ledger.jsonl"
    if not path.is_file():
        return {sample.place: _total(sample) for sample in samples}
    stat = path.stat()
    with reading(path):
        by_run = _calls_by_run(path, (stat.st_size, stat.st_mtime_ns))
    calls = {}
    for sample in samples:
        own = by_run.get(str(sample.uuid), ())
        calls[sample.place] = list(_with_details(own, sample))
    return calls


def _with_details(calls: Sequence[Call], sample: Sample) -> Iterator[Call]:
    """Add the hash of each answered request from its event, and its times if the ledger has none.

    An agent's calls and its events are in the same order, and agree on the length of the reply.
    """
    agents = {call.agent for call in calls}
    events: dict[tuple[str | None, object], deque[ModelEvent]] = defaultdict(deque)
    for event in sample.requests:
        if event.usage and event.purpose == "system":
            agent = event.agent if event.agent in agents else None
            events[agent, event.usage.get("output_tokens")].append(event)
    for call in calls:
        call = call.but(source_id=sample.place)
        same = events[call.agent, call.output_tokens] or events[None, call.output_tokens]
        if same and call.status == "ok" and call.purpose == "system":
            event = same.popleft()
            call = call.but(request_hash=event.request_hash)
            if call.start is None:
                call = call.but(start=moment(event.start) or None, end=moment(event.end) or None)
        yield call


def _total(sample: Sample) -> list[Call]:
    row = sample.metadata
    if not row.get("calls"):
        return []
    totals = {name: row.get(name) for name in (*TOKEN_COLUMNS, "cost_usd", "cost_basis")}
    if not totals["cost_usd"] and totals["cost_basis"] != "exact":
        totals |= {"cost_usd": None, "cost_basis": None}
    return [Call(is_total=row["calls"] > 1, source_id=sample.place).but(**totals)]


@lru_cache(maxsize=1)
def _calls_by_run(path: Path, version: object) -> dict[str, list[Call]]:
    """Kept while the file is unchanged, since each of a study's logs asks for it."""
    by_run = defaultdict(list)
    for run_id, call in latest_entries(path.read_bytes(), path, _run_and_call).values():
        if call:
            by_run[run_id].append(call)
    return by_run


def _run_and_call(entry: dict[str, Any]) -> tuple[str, Call | None]:
    """A request that met a rate limit is a wait for the provider, and not a call."""
    return entry["run_id"], None if entry.get("rate_limited") else call_from_ledger(entry)
