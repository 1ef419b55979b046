"""The settings of a user's own system."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from swarmeval.runner.config.fields import Positive
from swarmeval.settings import Settings


class OwnSystem(Settings):
    """An Inspect solver or agent, or a command that runs in the sandbox."""

    n_agent: Positive
    solver: str | None = None
    args: dict[str, JsonValue] = Field(default_factory=dict)
    command: str | None = None
    files: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.solver) == bool(self.command):
            raise ValueError("give either solver or command")
        if (self.solver and self.files) or (self.command and self.args):
            raise ValueError("args go with a solver, and files with a command")
        return self

    @property
    def solver_file(self) -> str:
        """The part of `solver` before the @."""
        return (self.solver or "").partition("@")[0]


def _check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise ValueError("a system's name has up to 60 letters, digits, dots and dashes")
    return name


#: A name that the user gives to a system.
SystemName = Annotated[str, AfterValidator(_check_name)]
