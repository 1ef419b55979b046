"""The settings of a user's own system."""

from typing import Self

from pydantic import Field, JsonValue, model_validator

from swarmeval.runner.config.fields import Positive
from swarmeval.settings import Settings


class OwnSystem(Settings):
    """An Inspect solver or agent, or a command that runs in the sandbox."""

    n_agent: Positive
    solver: str | None = None
    args: dict[str, JsonValue] = Field(default_factory=dict)
    command: str | None = None
    files: tuple[str, ...] = ()
    venv: str | None = Field(None, min_length=1, description="The command's Python environment")

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.solver) == bool(self.command):
            raise ValueError("give either solver or command")
        if (self.solver and self.files) or (self.command and self.args):
            raise ValueError("args go with a solver, and files with a command")
        if self.solver and self.venv:
            raise ValueError("venv goes with a command. A solver runs in swarmeval's environment")
        return self

    @property
    def solver_file(self) -> str:
        """The part of `solver` before the @."""
        return (self.solver or "").partition("@")[0]
