"""The error for bad input."""

from collections.abc import Iterable
from difflib import get_close_matches

from swarmeval.text import listing

_NO_CHOICE = "There is none to choose from."


class InputError(ValueError):
    """A file, table or option cannot be used. The message says where, why and what to do."""

    def _render_traceback_(self) -> list[str]:
        """What Jupyter shows: the message, which our own frames would only bury."""
        return [f"InputError: {self}"]


class NoCandidateError(InputError):
    """There are several systems, and none is the candidate. They could be ranked instead."""


def newer_format(source: object) -> InputError:
    """The error for a file whose format version is above ours."""
    return InputError(f"{source} was written by a newer swarmeval. Upgrade to read it.")


def did_you_mean(given: str, names: list[str]) -> str:
    """A question, after a space, about the name that was probably meant. It is empty if none is."""
    close = [name for name in names if given and name.casefold().startswith(given.casefold())]
    if len(close) != 1:
        close = get_close_matches(given, names, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def unknown_choice(what: str, given: object, valid: Iterable[object]) -> InputError:
    """The error for a name that is not among the valid ones, which it lists."""
    names = [str(name) for name in valid]
    hint = did_you_mean(str(given), names)
    choices = f"Choose from: {listing(map(repr, names), most=100)}."
    return InputError(f"Unknown {what} {given!r}.{hint} {choices if names else _NO_CHOICE}")
