"""One model's provider: how Inspect's client is set up, sends a request, and retries."""

import json
import time
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    Model,
    ModelCall,
    ModelOutput,
    RetryDecision,
    get_model,
    get_model_info,
)
from inspect_ai.tool import ToolChoice, ToolInfo
from inspect_ai.util import AdaptiveConcurrency, LimitExceededError
from tenacity import RetryCallState, wait_exponential, wait_random

from swarmeval.errors import InputError
from swarmeval.runner.config.models import ModelSettings, Requests
from swarmeval.runner.metering.faults import PATIENCE_S, Outage, RequestFailed, hide_key
from swarmeval.runner.metering.resends import close_side_doors, one_request_config

_LONGEST_WAIT_S = 120


class Provider:
    def __init__(self, settings: ModelSettings, requests: Requests, reply_tokens: int) -> None:
        self.model = _inspect_model(settings, requests, reply_tokens)
        self._requests = requests
        self.reply_tokens = reply_tokens
        self._api = self.model.api
        close_side_doors(self._api)
        #: Since when every request has met a rate limit.
        self._limited_since: float | None = None
        # Kept here, because `intercept` replaces both.
        self._generate = self._api.generate
        self._should_retry = self._api.should_retry
        # Both load for seconds on first use, which would count as the first attempts' time.
        get_model_info(self.model)
        getattr(getattr(self._api, "client", None), "chat", None)

    async def send(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> tuple[ModelOutput, ModelCall | None]:
        """Send one request. Returns the reply and its raw form, or raises `RequestFailed`."""
        client: Any = getattr(self._api, "client", None)
        if hasattr(client, "max_retries"):
            client.max_retries = 0  # The ledger would not see the client's own retries.
        result: Any
        try:
            result = await self._generate(input, tools, tool_choice, one_request_config(config))
        except (Outage, LimitExceededError):  # A resend did not fit.
            raise
        except Exception as error:
            result = error
        output, raw = result if isinstance(result, tuple) else (result, None)
        if raw is not None and raw.error:
            raw.response = json.loads(hide_key(json.dumps(raw.response, default=str), self._api))
        if not isinstance(output, Exception):
            self._limited_since = None
            return output, raw
        failure = RequestFailed(output, self._api)
        reply = failure.as_reply(self._api.model_name)
        if reply:
            return reply, ModelCall(request=raw.request if raw else {}, response={}, error=True)
        if failure.is_rate_limit and not failure.stops_study:
            failure.stops_study = self._out_of_patience(failure)
        raise failure  # Outside `except`, or the error's text would be in tracebacks.

    def _out_of_patience(self, failure: RequestFailed) -> str | None:
        self._limited_since = self._limited_since or time.monotonic()
        if time.monotonic() - self._limited_since <= PATIENCE_S:
            return None
        minutes = PATIENCE_S // 60
        return f"The provider has answered nothing but rate limits for {minutes} minutes. {failure}"

    def should_retry(self, error: Exception) -> bool | RetryDecision:
        if isinstance(error, RequestFailed):
            return error.retry
        return self._should_retry(error)

    def retry_wait(self, state: RetryCallState) -> float:
        """Seconds before the next try: a wait that doubles, or what the provider asked for."""
        first = self._requests.retry_wait_s
        backoff = (wait_exponential(first) + wait_random(0, first))(state)
        error = state.outcome.exception() if state.outcome else None
        asked = error.wait_s if isinstance(error, RequestFailed) else 0
        return min(max(backoff, asked), _LONGEST_WAIT_S)


def _inspect_model(settings: ModelSettings, requests: Requests, reply_tokens: int) -> Model:
    config = GenerateConfig(
        max_tokens=reply_tokens,
        temperature=settings.temperature,
        reasoning_effort=settings.reasoning_effort,
        # A rate limit lowers the number of connections, and answers raise it again.
        adaptive_connections=AdaptiveConcurrency(
            min=1, start=requests.connections, max=requests.connections
        ),
        attempt_timeout=requests.timeout_s,
        max_transient_retries=requests.retries,  # Rate limits do not count toward these.
    )
    args: dict[str, Any] = {"base_url": settings.base_url, **settings.args}
    try:
        return get_model(settings.name, config=config, memoize=False, **args)
    except Exception as error:  # Each provider has its own way to lack a key or a package.
        reason = " ".join(str(error).replace("[bold]", "").replace("[/bold]", "").split())
        raise InputError(f"The model {settings.name} cannot be used. {reason}") from None
