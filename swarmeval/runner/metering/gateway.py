"""The one way to a model: each request is reserved, sent once, and entered in the ledger.

Inspect retries above this layer, so every retry is a request of its own.
"""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    Model,
    ModelAPI,
    ModelOutput,
    get_model,
    get_model_info,
)
from inspect_ai.tool import ToolChoice, ToolInfo
from tenacity import RetryCallState, wait_exponential, wait_random

from swarmeval.contracts.money import CostBasis
from swarmeval.errors import InputError
from swarmeval.runner.config import ModelSettings, Study
from swarmeval.runner.metering.billing import Billing
from swarmeval.runner.metering.faults import BudgetSpent, Outage, RequestFailed, hide_key, malformed
from swarmeval.runner.metering.ledger import Entry, Ledger
from swarmeval.runner.metering.meter import METER, Meter

#: Tokens that a provider may add to a request for its chat template, and to explain tools.
_TEMPLATE_TOKENS, _TOOL_TOKENS = 100, 800
_LONGEST_WAIT_S = 120
_ROLE: ContextVar[str] = ContextVar("role")


class Gateway:
    def __init__(self, study: Study, ledger: Ledger) -> None:
        self.study, self.ledger = study, ledger
        #: Whether a known cost is exact or an estimate, by model.
        self.bases: dict[str, CostBasis] = {}
        self._apis: list[ModelAPI] = []
        self._in_flight = 0
        self._settled = asyncio.Event()

    def left_usd(self) -> float:
        return self.study.budget_usd - self.ledger.committed_usd

    def connect(self, settings: ModelSettings) -> Model:
        """Inspect's model for these settings, with its provider behind the gateway."""
        requests = self.study.requests
        config = GenerateConfig(
            max_tokens=self.study.limits.reply_tokens,
            temperature=settings.temperature,
            reasoning_effort=settings.reasoning_effort,
            max_connections=requests.connections,
            attempt_timeout=requests.timeout_s,
            max_retries=requests.retries,
        )
        args: dict[str, Any] = {"base_url": settings.base_url, **settings.args}
        try:
            model = get_model(settings.name, config=config, memoize=False, **args)
        except Exception as error:  # Each provider has its own way to lack a key or a package.
            reason = " ".join(str(error).replace("[bold]", "").replace("[/bold]", "").split())
            raise InputError(f"The model {settings.name} cannot be used. {reason}") from None
        api: Any = model.api
        # Both load for seconds on first use, which would count as the first attempts' time.
        get_model_info(model)
        getattr(getattr(api, "client", None), "chat", None)
        classify, billing = api.should_retry, Billing(settings)
        self.bases[billing.model] = billing.tariff.basis
        api.generate = partial(self._request, api, api.generate, billing)
        api.should_retry = lambda e: e.retry if isinstance(e, RequestFailed) else classify(e)
        api.retry_wait = lambda: self._retry_wait
        self._apis.append(api)
        return model

    @contextmanager
    def only_way(self) -> Iterator[None]:
        """Refuse every other model, whose calls would escape the ledger and the cap."""
        generate = Model.generate

        async def checked(model: Model, *args: Any, **options: Any) -> ModelOutput:
            if model.api not in self._apis:
                raise RuntimeError(
                    f"{model} is not a model of the study, so its cost would not be counted. "
                    'Use get_model(), or get_model(role="strong").'
                )
            token = _ROLE.set(model.role or "agent")
            try:
                with METER.get().call(_ROLE.get()):
                    return await generate(model, *args, **options)
            finally:
                _ROLE.reset(token)

        # Inspect's hooks are told a model's name alone, which another client can share.
        Model.generate = checked  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            Model.generate = generate  # type: ignore[method-assign]

    async def _request(
        self,
        api: ModelAPI,
        send: Callable[..., Any],
        billing: Billing,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> Any:
        meter, most = METER.get(), self.study.limits.reply_tokens
        if not config.max_tokens or config.max_tokens > most:
            config = config.merge(GenerateConfig(max_tokens=most))
        prompt = _most_tokens(input, tools, config)
        reply = (config.max_tokens or most) * max(config.num_choices or 1, config.best_of or 1)
        entry = Entry(
            system=meter.system,
            task=meter.task,
            repeat=meter.repeat,
            run_id=meter.run_id,
            purpose=meter.purpose,
            role=_ROLE.get("agent"),
            model=billing.model,
            reserved_usd=billing.most_usd(prompt, reply),
            reserved_tokens=prompt + reply,
        )
        await self._reserve(meter, entry)
        if hasattr(client := getattr(api, "client", None), "max_retries"):
            client.max_retries = 0  # type: ignore[union-attr]  # Its retries would go unseen.
        try:
            try:
                result = await send(input, tools, tool_choice, config)
            except Exception as error:
                result = error
            output, call = result if isinstance(result, tuple) else (result, None)
            if call is not None and call.error:
                call.response = json.loads(hide_key(json.dumps(call.response, default=str), api))
            if isinstance(output, Exception):
                failure = RequestFailed(output, api)
                entry.http_status = failure.status_code
                if failure.refused:
                    entry.refuse()
                raise failure
            _enter_usage(entry, output, billing)
            if any(choice.message.tool_calls for choice in output.choices):
                meter.outcome(entry.role, "tool call", ok=not malformed(output, tools))
            return result
        finally:
            if entry.outcome == "sent":
                entry.outcome = "lost"
            if entry.usd is None and billing.free:
                entry.usd = 0.0
            meter.outcome(entry.role, "request", ok=entry.outcome in ("answered", "unmetered"))
            self.ledger.settle(entry)
            self._in_flight -= 1
            self._settled.set()
            self._settled = asyncio.Event()

    async def _reserve(self, meter: Meter, entry: Entry) -> None:
        """Wait until the request's worst case fits. Requests in flight may yet make room."""
        limits = self.study.limits_of(meter.purpose)
        while True:
            # Refused and lost requests are not the system's doing, and take none of its calls.
            if (
                sum(each.outcome not in ("refused", "lost") for each in meter.entries)
                >= limits.calls
            ):
                raise meter.reached("calls")
            if sum(each.most_tokens for each in [*meter.entries, entry]) > limits.tokens:
                if all(each.outcome != "sent" for each in meter.entries):
                    raise self._out_of_tokens(meter, entry)
            elif not entry.reserved_usd or entry.reserved_usd <= self.left_usd():
                break
            elif not self._in_flight:
                meter.outage = BudgetSpent(
                    f"The next call could cost ${entry.reserved_usd:.4g}, and "
                    f"${max(self.left_usd(), 0):.4g} of the budget is left."
                )
                raise meter.outage
            await self._settled.wait()
        self.ledger.reserve(entry)
        meter.entries.append(entry)
        self._in_flight += 1

    def _out_of_tokens(self, meter: Meter, entry: Entry) -> Exception:
        """Lost requests keep their tokens, but a system is not graded on what they took from it."""
        used = sum(each.most_tokens for each in [*meter.entries, entry] if each.outcome != "lost")
        if used > self.study.limits_of(meter.purpose).tokens:
            return meter.reached("tokens")
        meter.outage = Outage("Requests that got no answer used up the attempt's tokens.")
        return meter.outage

    def _retry_wait(self, state: RetryCallState) -> float:
        first = self.study.requests.retry_wait_s
        backoff = (wait_exponential(first) + wait_random(0, first))(state)
        error = state.outcome.exception() if state.outcome else None
        asked = getattr(getattr(error, "retry", None), "retry_after", None)
        return min(max(backoff, asked or 0), _LONGEST_WAIT_S)


def _most_tokens(input: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig) -> int:
    """A bound that needs no tokenizer: a token is at least a byte."""
    parts = [*input, *tools, *([config.response_schema] if config.response_schema else [])]
    size = sum(len(part.model_dump_json(exclude_none=True).encode()) for part in parts)
    return size + _TEMPLATE_TOKENS + _TOOL_TOKENS * bool(tools)


def _enter_usage(entry: Entry, output: ModelOutput, billing: Billing) -> None:
    usage = output.usage
    if usage and usage.input_tokens + usage.output_tokens > 0:
        entry.outcome = "answered"
        entry.input_tokens = usage.input_tokens
        entry.cache_read_tokens = usage.input_tokens_cache_read or 0
        entry.cache_creation_tokens = usage.input_tokens_cache_write or 0
        prompt = entry.input_tokens + entry.cache_read_tokens + entry.cache_creation_tokens
        # Some servers bill reasoning as output, but count it in the total alone.
        entry.output_tokens = usage.output_tokens = max(
            usage.output_tokens, usage.total_tokens - prompt
        )
        entry.usd = usage.total_cost = billing.usd(*entry.tokens)
    elif not output.empty and output.stop_reason == "model_length":
        entry.refuse()  # Inspect turns a provider's "prompt too long" into a reply.
    else:
        entry.outcome = "unmetered"
