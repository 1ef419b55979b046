"""An attempt's tokens and dollars. Inspect's figures miss cancelled calls, so we use the ledger."""

import math
from collections.abc import Sequence
from typing import Any

from swarmeval.contracts.calls import roll_up
from swarmeval.runner.metering.entry import Entry
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.metering.meter import Meter


def system_columns(meter: Meter, ledger: Ledger) -> dict[str, Any]:
    """What the system used in this run of the attempt, and what its earlier runs spent.

    With no metered call all of it is unknown, since a solver may have used a client of its own.
    """
    calls = [entry.call for entry in meter.entries]
    columns = roll_up(calls, cut_short=meter.unmetered_calls > 0).columns()
    columns["unmetered_calls"] = meter.unmetered_calls or None
    columns["calls"] = sum(not entry.rate_limited for entry in meter.entries) or None
    if meter.reply_fault:
        columns |= {"reply_fault": meter.reply_fault.kind, "problem": str(meter.reply_fault)}
    every_run = ledger.of(meter.system, meter.task, meter.repeat)
    earlier = [entry for entry in every_run if entry.run_id != meter.run_id]
    return columns | _spent_apart("interrupted", earlier)


def judge_columns(meter: Meter, ledger: Ledger) -> dict[str, Any]:
    """What the judge has spent on this run of the attempt."""
    every_run = ledger.of(meter.system, meter.task, meter.repeat)
    this_run = [entry for entry in every_run if entry.run_id == meter.run_id]
    return _spent_apart("judge", [entry for entry in this_run if entry.call.purpose == "judge"])


def _spent_apart(name: str, entries: Sequence[Entry]) -> dict[str, Any]:
    """The columns for money that is not the system's cost."""
    if not entries:
        return {}
    usd = math.fsum(entry.known_usd for entry in entries)
    unpriced = sum(not entry.is_priced for entry in entries)
    if not unpriced:
        return {f"{name}_cost_usd": usd}
    return {f"{name}_cost_usd": usd or None, f"{name}_unpriced_calls": unpriced}
