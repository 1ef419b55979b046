"""The one way to a model: each request is reserved, sent once, and entered in the ledger.

Inspect retries above this layer, so every retry is a request of its own.
"""

import time

from inspect_ai.model import ChatMessage, GenerateConfig, ModelCall, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo

from swarmeval.contracts.calls import Call
from swarmeval.runner.config.limits import Limits
from swarmeval.runner.metering.billing import Billing
from swarmeval.runner.metering.budget import Budget
from swarmeval.runner.metering.entry import Entry
from swarmeval.runner.metering.faults import RequestFailed, malformed
from swarmeval.runner.metering.meter import DEFAULT_ROLE, METER, ROLE, Meter
from swarmeval.runner.metering.provider import Provider
from swarmeval.runner.metering.tokens import most_prompt_tokens, most_reply_tokens, reported_usage


class Gateway:
    """Stands between Inspect and the provider of one model."""

    def __init__(
        self, provider: Provider, billing: Billing, budget: Budget, limits: Limits
    ) -> None:
        self._provider = provider
        self._billing = billing
        self._budget = budget
        self._limits = limits

    async def request(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput | tuple[ModelOutput, ModelCall]:
        """Takes the place of Inspect's `ModelAPI.generate`, and so has its signature."""
        meter = METER.get()
        role = ROLE.get(DEFAULT_ROLE)
        limits = self._limits.for_judge() if meter.purpose == "judge" else self._limits
        if not config.max_tokens or config.max_tokens > limits.reply_tokens:
            config = config.merge(GenerateConfig(max_tokens=limits.reply_tokens))

        prompt_tokens = most_prompt_tokens(input, tools, config)
        entry = self._new_entry(meter, role, prompt_tokens, most_reply_tokens(config))
        await self._budget.reserve(entry, meter, limits)
        try:
            output, raw = await self._provider.send(input, tools, tool_choice, config)
            self._enter_reply(entry, output, raw)
        except RequestFailed as failure:
            entry.http_status = failure.status_code
            if failure.refused:
                entry.end("refused")
            raise
        finally:
            self._settle(entry)
            meter.outcome(role, "request", ok=entry.outcome in ("answered", "unmetered"))

        if any(choice.message.tool_calls for choice in output.choices):
            meter.outcome(role, "tool call", ok=not malformed(output, tools))
        return output if raw is None else (output, raw)

    def _new_entry(self, meter: Meter, role: str, prompt_tokens: int, reply_tokens: int) -> Entry:
        model = self._billing.model
        return Entry(
            system=meter.system,
            task=meter.task,
            repeat=meter.repeat,
            run_id=meter.run_id,
            reserved_usd=self._billing.most_usd(prompt_tokens, reply_tokens),
            reserved_tokens=prompt_tokens + reply_tokens,
            call=Call(agent=role, purpose=meter.purpose, model=model, status="unfinished"),
        )

    def _enter_reply(self, entry: Entry, output: ModelOutput, raw: ModelCall | None) -> None:
        sent = entry.call
        call = reported_usage(output, raw).but(
            agent=sent.agent, purpose=sent.purpose, model=sent.model, start=sent.start, status="ok"
        )
        entry.call = self._billing.price(call, entry.reserved_usd)
        if any(call.tokens):
            entry.end("answered")
        elif not output.empty and output.stop_reason == "model_length":
            entry.end("refused")  # Inspect turns a provider's "prompt too long" into a reply.
        else:
            entry.end("unmetered")
        if output.usage and call.is_counted:  # So that Inspect's log agrees with the ledger.
            output.usage.output_tokens = call.output_tokens or 0
            output.usage.total_cost = entry.known_usd if entry.is_priced else None

    def _settle(self, entry: Entry) -> None:
        if entry.outcome == "sent":  # It timed out, was cancelled, or failed on its way back.
            entry.end("lost")
            entry.call = self._billing.price(entry.call, entry.reserved_usd)  # A free one is $0.
        entry.call = entry.call.but(end=time.time())
        self._budget.settle(entry)
