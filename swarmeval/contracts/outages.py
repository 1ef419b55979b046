"""Tell an outage from a system's own failure, by the error that a harness recorded."""

import re

#: Errors that the system brought on itself, even where the provider is the one who raises them.
_OWN_LIMIT = re.compile(
    "AgentTimeoutError|(Context(Window|Length)|Output(Token|Length))ExceededError"
    "|AgentSafetyRefusalError|ContentPolicyViolationError"
)
#: Parts of the names of errors that come from a provider, the network or a sandbox.
_OUTAGE_NAME = re.compile(
    "API|Api|RateLimit|Overloaded|Throttl|Quota|ResourceExhausted|ModelGenerate|RetryError"
    "|Authentication|Credential|PermissionDenied|(?<!File)NotFound"
    "|Network|Connect|Server|Unavailable|Gateway|HTTP|RemoteProtocol|ReadTimeout|^Timeout$"
    "|Cancelled|Setup|Environment|Sandbox|Healthcheck|Verifier"
)
_ERROR_NAME = re.compile(r"^\w+(?=\(|:|$)|\b\w+(?:Error|Exception)\b")
_OUTAGE_TEXT = re.compile(
    r"(?i)(code|status|http)\W{0,4}(40[1238]|429|5\d\d)\b"
    "|rate.?limit|overloaded|service unavailable|bad gateway|internal server error"
    r"|too many requests|limit.{0,30}\b[tr]pm\b"
    "|(exceeded|insufficient).{0,15}(quota|credit)|quota.exceeded"
    "|connection.?(error|reset|refused|aborted)|request timed out"
    r"|\b(api|provider|network).?(connection|timeout|status)?.?error"
)


def is_own_limit(error: str) -> bool:
    """Whether the error is a limit that the system ran into, such as its time or its context."""
    return _OWN_LIMIT.search(error) is not None


def names_an_outage(text: str) -> bool:
    """Whether a text that may be about anything surely tells of a provider's or network's fault."""
    return _OUTAGE_TEXT.search(text) is not None and not is_own_limit(text)


def is_outage(error: str) -> bool:
    """Whether the error came from outside the system. `error` is a name, or a whole message."""
    if is_own_limit(error):
        return False
    if _OUTAGE_TEXT.search(error):
        return True
    return any(_OUTAGE_NAME.search(name) for name in _ERROR_NAME.findall(error))


def is_full_marks(grade: object) -> bool:
    """Whether a grade stands in spite of an outage. A lower one may be the outage's doing."""
    if isinstance(grade, int | float):
        return grade >= 1
    return str(grade).lower() in ("c", "1", "1.0", "true", "yes")
