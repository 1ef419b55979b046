"""What a failed request means: whether it was billed, whether to retry, and what may be logged."""

import re
from collections.abc import Iterable, Iterator, Sequence

from inspect_ai.model import ModelAPI, ModelOutput, RetryDecision, StopDetails
from inspect_ai.tool import ToolInfo

#: A proxy gave up waiting, so the model behind it may have done the work.
_TIMED_OUT = {408, 499, 502, 504, 524}
#: Shorter keys are placeholders, such as "none", and hiding them would garble the message.
_SHORTEST_KEY = 8
#: Errors of httpx and aiohttp that come before a request has left.
_UNSENT = {"ConnectError", "ConnectTimeout", "ClientConnectorError", "ConnectionTimeoutError"}
#: A study waits this many seconds for a rate limit to lift.
PATIENCE_S = 1800

#: Limits that waiting does not lift. Gemini says "exceeded your quota" of a minute's limit too.
_QUOTA = re.compile(
    r"insufficient_quota|billing_hard_limit|credit balance is too low|specified API usage limits"
    r"|spend(ing)?[ _](limit|cap)|credits are depleted|PerDay|free-models-per-day|limit: 0\b"
    r"|Request too large for .* per min"
)
_GEMINI_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
_TOO_LONG = re.compile(
    r"(?i)maximum context length|context.length.exceeded|prompt is too long"
    r"|exceeds? the (available |model's )?context (window|size|length)"
)
_MODERATED = re.compile(r"(?i)input was flagged|requires moderation")


class Outage(Exception):
    """A fault that is not the system's, so its attempt gets no grade."""


class StudyOutage(Outage):
    """A fault that stops the whole study: no budget, disk or quota."""


class RequestFailed(Outage):
    """Stands in for a provider's exception, whose text may repeat the key."""

    def __init__(self, error: Exception, api: ModelAPI) -> None:
        super().__init__(hide_key(f"{api.model_name}: {type(error).__name__}: {error}", api))
        text = f"{error} {getattr(error, 'body', '')}"  # OpenAI's has its code only in the body.
        status = self.status_code = _status(error)
        decision = api.should_retry(error)
        was_streaming = _was_streaming(error)
        is_busy = getattr(decision, "kind", None) == "rate_limit" or status in (429, 529)
        is_busy |= status == 503 and "overloaded" in text
        #: Whether the provider turned the request away for now. That takes none of the retries.
        self.is_rate_limit = is_busy and not was_streaming

        #: The seconds that the provider asked us to wait.
        self.wait_s: float = getattr(decision, "retry_after", None) or 0
        delay = _GEMINI_DELAY.search(text)
        if delay:
            self.wait_s = float(delay[1])
        self.retry = RetryDecision(
            retry=bool(decision) or self.is_rate_limit,
            kind="rate_limit" if self.is_rate_limit else "transient",
        )

        is_quota = status == 402 or (status in (None, 400, 403, 429) and bool(_QUOTA.search(text)))
        is_quota |= self.is_rate_limit and self.wait_s > PATIENCE_S
        #: Why no request to this model can succeed until the user acts.
        self.stops_study: str | None = None
        if is_quota:
            self.stops_study = (
                "The provider's quota does not allow this request. Raise it, or wait until it "
                f"is renewed. {self}"
            )

        kinds = {kind.__name__ for cause in _causes(error) for kind in type(cause).__mro__}
        is_error_status = status is not None and status >= 400 and status not in _TIMED_OUT
        #: Whether it is known that nothing was billed.
        self.refused = not was_streaming and (
            is_error_status or is_quota or self.is_rate_limit or bool(kinds & _UNSENT)
        )

    def as_reply(self, model: str) -> ModelOutput | None:
        """The reply that Inspect makes of such an error for other providers, if there is one."""
        text = str(self)
        if self.status_code in (400, 413, 422) and _TOO_LONG.search(text):
            return ModelOutput.from_content(model, text, stop_reason="model_length")
        if self.status_code == 403 and _MODERATED.search(text):
            details = StopDetails(explanation=text)
            return ModelOutput.from_content(model, "", "content_filter", stop_details=details)
        return None


def _status(error: Exception) -> int | None:
    """The HTTP status. OpenRouter may give it in the body of a reply whose own status is 200."""
    body = getattr(error, "response", None)
    if isinstance(body, dict):
        status = body.get("code")
    else:
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None


def _was_streaming(error: Exception) -> bool:
    """Whether a reply had begun, and so may be billed. Inspect rewrites such an error's status."""
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    return "event-stream" in headers.get("content-type", "")


def describe(error: BaseException) -> str:
    """An error in one line, for an attempt's `problem`."""
    if type(error).__name__ == "RetryError" and error.__cause__:
        return describe(error.__cause__)
    text = str(error) if isinstance(error, Outage) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:500]


def hide_key(text: str, api: ModelAPI) -> str:
    key = api.api_key or ""
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_KEY else text


def malformed(output: ModelOutput, tools: Sequence[ToolInfo]) -> bool:
    """Whether a tool call is not JSON, names no tool that was offered, or lacks an argument."""
    required: dict[str, Iterable[str]] = {tool.name: tool.parameters.required for tool in tools}
    for choice in output.choices:
        for call in choice.message.tool_calls or []:
            if call.parse_error or call.function not in required:
                return True
            if any(name not in call.arguments for name in required[call.function]):
                return True
    return False


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__
