"""What a failed request means: whether it was billed, whether to retry, and what may be logged."""

from collections.abc import Iterable, Iterator, Sequence

from inspect_ai.model import ModelAPI, ModelOutput, RetryDecision
from inspect_ai.tool import ToolInfo

#: A proxy gave up waiting, so the model behind it may have done the work.
_TIMED_OUT = {408, 499, 502, 504, 524}
#: Shorter keys are placeholders, such as "none", and hiding them would garble the message.
_SHORTEST_KEY = 8


class Outage(Exception):
    """A fault that is not the system's, so its attempt gets no grade."""


class StudyOutage(Outage):
    """A request was not sent, for a reason that stops the whole study: no budget, or no disk."""


class RequestFailed(Outage):
    """Stands in for a provider's exception, whose text may repeat the key."""

    def __init__(self, error: Exception, api: ModelAPI) -> None:
        super().__init__(hide_key(f"{api.model_name}: {type(error).__name__}: {error}", api))
        self.retry: bool | RetryDecision = api.should_retry(error)
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        self.status_code = status if isinstance(status, int) else None
        unsent = any(type(cause).__name__ == "ConnectError" for cause in _causes(error))
        #: Whether it is known that nothing was billed.
        self.refused = unsent or (
            self.status_code is not None
            and self.status_code >= 400
            and self.status_code not in _TIMED_OUT
        )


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
