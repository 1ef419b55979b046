"""Lets a request go only if its worst case fits the attempt's limits and the study's budget."""

import asyncio
import time

from swarmeval.runner.config.limits import Limits
from swarmeval.runner.metering.entry import Entry
from swarmeval.runner.metering.faults import Outage, StudyOutage
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.metering.meter import Meter


class Budget:
    def __init__(self, usd: float, ledger: Ledger) -> None:
        self.usd = usd
        self.ledger = ledger
        self._in_flight = 0
        self._settled = asyncio.Event()

    def left_usd(self) -> float:
        return self.usd - self.ledger.committed_usd

    async def reserve(self, entry: Entry, meter: Meter, limits: Limits) -> None:
        """Enter a request in the ledger once it fits. Raises if it never can."""
        while not (_fits_limits(entry, meter, limits) and self._fits_budget(entry, meter)):
            await self._settled.wait()
        entry.call = entry.call.but(start=time.time())
        try:
            self.ledger.reserve(entry)
        except OSError as error:
            reason = f"{self.ledger.path} could not be written: {error.strerror}."
            raise meter.interrupt(StudyOutage(reason)) from None
        meter.entries.append(entry)
        self._in_flight += 1

    def settle(self, entry: Entry) -> None:
        """Enter how a request ended, and wake those that wait for the room that it leaves."""
        self.ledger.settle(entry)
        self._in_flight -= 1
        self._settled.set()
        self._settled = asyncio.Event()

    def _fits_budget(self, entry: Entry, meter: Meter) -> bool:
        """False while requests in flight may yet make room. Raises if none can."""
        if not entry.reserved_usd or entry.reserved_usd <= self.left_usd():
            return True
        if self._in_flight:
            return False
        reason = (
            f"The next call could cost ${entry.reserved_usd:.4g}, and "
            f"${max(self.left_usd(), 0):.4g} of the budget is left."
        )
        raise meter.interrupt(StudyOutage(reason))


def _fits_limits(entry: Entry, meter: Meter, limits: Limits) -> bool:
    """False while the attempt's requests in flight may yet make room. Raises if none can."""
    # Refused and lost requests are not the system's doing, and take none of its calls.
    calls = sum(each.outcome not in ("refused", "lost") for each in meter.entries)
    if calls >= limits.calls:
        raise meter.reached("calls")

    entries = [*meter.entries, entry]
    if sum(each.most_tokens for each in entries) <= limits.tokens:
        return True
    if any(each.outcome == "sent" for each in meter.entries):
        return False
    # Lost requests keep their tokens, but a system is not graded on what they took from it.
    if sum(each.most_tokens for each in entries if each.outcome != "lost") > limits.tokens:
        raise meter.reached("tokens")
    raise meter.interrupt(Outage("Requests that got no answer used up the attempt's tokens."))
