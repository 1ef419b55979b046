"""The one way to a model: each request is reserved, sent once, and entered in the ledger.

Inspect retries above this layer, so every retry is a request of its own.
"""

from inspect_ai.model import ChatMessage, GenerateConfig, ModelCall, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo

from swarmeval.runner.config.limits import Limits
from swarmeval.runner.metering.billing import Billing
from swarmeval.runner.metering.budget import Budget
from swarmeval.runner.metering.exchange import Exchange
from swarmeval.runner.metering.faults import RequestFailed, StudyOutage, malformed
from swarmeval.runner.metering.meter import DEFAULT_ROLE, METER, ROLE, Meter
from swarmeval.runner.metering.provider import Provider
from swarmeval.runner.metering.replies import ReplyFault, remove_non_answers
from swarmeval.runner.metering.resends import EXCHANGE
from swarmeval.runner.metering.tokens import most_prompt_tokens, most_reply_tokens, reported_usage

#: An attempt ends when reasoning has filled this many replies in a row to one agent.
_MOST_FILLED = 2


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
        longest = self._provider.reply_tokens
        if not config.max_tokens or config.max_tokens > longest:
            config = config.merge(GenerateConfig(max_tokens=longest))

        tokens = most_prompt_tokens(input, tools, config), most_reply_tokens(config)
        exchange = Exchange(self._billing, self._budget, meter, limits, role, *tokens)
        await exchange.reserve()
        token = EXCHANGE.set(exchange)
        try:
            output, raw = await self._provider.send(input, tools, tool_choice, config)
            fault = _enter_reply(exchange, output, raw, config)
        except RequestFailed as failure:
            _enter_failure(exchange, failure)
            if failure.stops_study:
                raise meter.interrupt(StudyOutage(failure.stops_study)) from None
            raise
        finally:
            EXCHANGE.reset(token)
            exchange.settle()
            entry = exchange.entries[-1]
            if not entry.rate_limited:
                was_answered = entry.outcome in ("answered", "unmetered") or entry.reply_fault
                meter.outcome(role, "request", ok=bool(was_answered))

        meter.outcome(role, "reply", ok=fault is None)
        if fault and fault.kind == "reasoning":
            self._reasoning_filled(meter, role, config.max_tokens or longest)
        else:
            meter.filled.pop(role, None)
            meter.reply_fault = fault or meter.reply_fault
        if any(choice.message.tool_calls for choice in output.choices):
            meter.outcome(role, "tool call", ok=not malformed(output, tools))
        return output if raw is None else (output, raw)

    def _reasoning_filled(self, meter: Meter, role: str, asked: int) -> None:
        """Name the cause. Raises where more calls would most likely be paid for in vain."""
        model = self._billing.model
        is_studys_limit = asked == self._provider.reply_tokens
        setting = "limits.reply_tokens" if is_studys_limit else "the call's own max_tokens"
        detail = f"{model} wrote no answer in {asked:,} tokens ({setting})."
        meter.reply_fault = ReplyFault("reasoning", detail)
        has_answered = any(
            entry.call.model == model
            and entry.outcome in ("answered", "unmetered")
            and not entry.reply_fault
            for entry in self._budget.ledger.entries
        )
        if is_studys_limit and not has_answered:
            advice = "Raise it or lower reasoning_effort, and start afresh with -o NEW_FOLDER."
            raise meter.interrupt(StudyOutage(f"{meter.reply_fault} {advice}"))
        meter.filled[role] += 1
        if is_studys_limit and meter.filled[role] >= _MOST_FILLED:
            raise meter.reached("reply_tokens")


def _enter_reply(
    exchange: Exchange, output: ModelOutput, raw: ModelCall | None, config: GenerateConfig
) -> ReplyFault | None:
    if exchange.usage is not None and len(exchange.entries) > 1:
        exchange.enter(exchange.usage)  # Inspect's figure would include the earlier requests.
    else:
        exchange.enter(reported_usage(output, raw))
    exchange.show_cost(output)
    entry = exchange.entries[-1]
    fault = remove_non_answers(output, raw)
    if fault:
        entry.reply_fault = fault.kind
        # Inspect turns some errors, such as "prompt too long", into replies.
        if entry.outcome == "unmetered" and (fault.kind == "context" or (raw and raw.error)):
            entry.end("refused")
    if config.temperature is not None and raw and raw.request:
        entry.temperature_dropped = not _has_temperature(raw.request)
    return fault


def _enter_failure(exchange: Exchange, failure: RequestFailed) -> None:
    entry = exchange.entries[-1]
    entry.http_status = failure.status_code
    entry.rate_limited = failure.is_rate_limit
    if exchange.usage is not None:  # The reply came, and Inspect could not read it.
        exchange.enter(exchange.usage)
    elif failure.refused:
        entry.end("refused")


def _has_temperature(request: object) -> bool:
    if not isinstance(request, dict):
        return False
    return "temperature" in request or any(map(_has_temperature, request.values()))
