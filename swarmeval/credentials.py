"""Recognise keys and passwords, so that none reaches a name, a log or a report."""

import re

_CREDENTIAL = re.compile(
    r"(api|access|secret|private)[_-]?key"
    r"|(auth|access|api|session|bearer|hf|github)[_-]?token(?!s)"
    r"|secret$|password|credential|authorization",
    re.IGNORECASE,
)
_DOUBTFUL_NAME = re.compile(r"key$|token$|secret|headers", re.IGNORECASE)
_DOUBTFUL_TEXT = re.compile(
    r"""
    (key|token)"?[=:]  # A setting whose name ends so, in JSON or as name=value.
    | [a-z\d]{24}      # A long code.
    | ://.*[@?]        # An address with a login or a query.
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_credential(name: str) -> bool:
    """Whether a setting of this name surely holds a credential, as `OPENAI_API_KEY` does."""
    return _CREDENTIAL.search(name) is not None


def may_be_credential(name: str) -> bool:
    """Whether it might. This is also true of harmless names, such as `sort_key`."""
    return is_credential(name) or _DOUBTFUL_NAME.search(name) is not None


def may_contain_credential(text: str) -> bool:
    """Whether a text has something in it that looks like a key."""
    return _DOUBTFUL_TEXT.search(text) is not None
