"""The entries for one try of a model call: its request, and any resends by the provider."""

import time
from dataclasses import dataclass, field

from inspect_ai.model import ModelOutput

from swarmeval.contracts.calls import Call
from swarmeval.pricing.usage import read_reply
from swarmeval.runner.config.limits import Limits
from swarmeval.runner.metering.billing import Billing
from swarmeval.runner.metering.budget import Budget
from swarmeval.runner.metering.entry import Entry
from swarmeval.runner.metering.meter import Meter

#: A resend repeats the prompt and the reply so far, and may add a few sentences to them.
_ADDED_TOKENS = 300


@dataclass
class Exchange:
    """At most one of its entries is open at a time, so waiting for room cannot deadlock."""

    billing: Billing
    budget: Budget
    meter: Meter
    limits: Limits
    role: str
    prompt_tokens: int
    reply_tokens: int
    entries: list[Entry] = field(default_factory=list)
    #: The usage in the provider's own reply to the last request, where `resends` has seen it.
    usage: Call | None = None
    _is_open: bool = False

    async def reserve(self) -> None:
        meter = self.meter
        model = self.billing.model
        entry = Entry(
            system=meter.system,
            task=meter.task,
            repeat=meter.repeat,
            run_id=meter.run_id,
            reserved_usd=self.billing.most_usd(self.prompt_tokens, self.reply_tokens),
            reserved_tokens=self.prompt_tokens + self.reply_tokens,
            call=Call(agent=self.role, purpose=meter.purpose, model=model, status="unfinished"),
        )
        await self.budget.reserve(entry, meter, self.limits)
        self.entries.append(entry)
        self._is_open = True

    def received(self, reply: object) -> None:
        self.usage = read_reply(reply)

    async def before_request(self) -> None:
        if self.usage is None:
            return
        used = sum(self.usage.tokens)
        self.enter(self.usage)
        self.settle()
        self.usage = None
        self.prompt_tokens = max(self.prompt_tokens + self.reply_tokens, used) + _ADDED_TOKENS
        await self.reserve()

    def enter(self, usage: Call) -> None:
        """Price the reply to the open request."""
        entry = self.entries[-1]
        sent = entry.call
        call = usage.but(
            agent=sent.agent, purpose=sent.purpose, model=sent.model, start=sent.start, status="ok"
        )
        entry.call = self.billing.price(call, entry.reserved_usd)
        entry.end("answered" if any(call.tokens) else "unmetered")

    def show_cost(self, output: ModelOutput) -> None:
        """Make Inspect's log agree with the ledger."""
        entries = self.entries
        if output.usage and all(entry.call.is_counted for entry in entries):
            output.usage.output_tokens = sum(entry.call.output_tokens or 0 for entry in entries)
            is_priced = all(entry.is_priced for entry in entries)
            output.usage.total_cost = sum(e.known_usd for e in entries) if is_priced else None

    def settle(self) -> None:
        """Write down how the open request ended, if there is one."""
        if not self._is_open:
            return
        self._is_open = False
        entry = self.entries[-1]
        if entry.outcome == "sent":  # It timed out, was cancelled, or failed on its way back.
            entry.end("lost")
            entry.call = self.billing.price(entry.call, entry.reserved_usd)  # A free one is $0.
        entry.call = entry.call.but(end=time.time())
        self.budget.settle(entry)
