"""A fault in recording is logged, and never reaches the user's run."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from pydantic import ValidationError

from swarmeval.errors import InputError
from swarmeval.loaders.runs.decoder import field_fault

_MOST = 100
log = logging.getLogger("swarmeval")

Owner = TypeVar("Owner")
Arguments = ParamSpec("Arguments")
Method = Callable[Concatenate[Owner, Arguments], None]


class Faults(list[str]):
    """Each distinct fault, up to a hundred."""

    @contextmanager
    def caught(self, doing: str) -> Iterator[None]:
        """Note an exception in the block, in place of raising it. Ctrl-C still passes."""
        try:
            yield
        except Exception as error:
            self.note_error(doing, error)

    def note_error(self, doing: str, error: Exception) -> None:
        """Log an exception as a fault."""
        self.note(doing, _cause(error))

    def note(self, doing: str, cause: str) -> None:
        """Log a fault, unless it is known."""
        message = f"{doing}: {cause}"
        if message not in self and len(self) < _MOST:
            self.append(message)
            log.warning("swarmeval.Recorder, %s", message)


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return "; ".join(map(field_fault, error.errors()))
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def guarded(method: Method[Owner, Arguments]) -> Method[Owner, Arguments]:
    """A method whose faults, a misspelt argument included, go to its owner's `faults`."""

    @wraps(method)
    def safe(owner: Any, /, *args: Arguments.args, **options: Arguments.kwargs) -> None:
        try:
            method(owner, *args, **options)
        except Exception as error:
            owner.faults.note_error(method.__name__, error)

    return safe
