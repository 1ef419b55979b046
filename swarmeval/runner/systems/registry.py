"""The list of built-in systems. To add one, write its module and add a line to `SYSTEMS`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, TaskState

from swarmeval.runner.systems.agent import Job
from swarmeval.runner.systems.settings import SystemSettings


@dataclass(frozen=True)
class BuiltinSystem:
    #: Takes the job and `settings`, and returns the system's answer.
    function: Callable[[Job, Any], Awaitable[str]]
    settings: SystemSettings

    @property
    def kind(self) -> str:
        """What a system and its variants have in common. `strong` is of the kind `single`."""
        return self.function.__name__

    async def solve(self, job: Job, state: TaskState, generate: Generate) -> None:
        answer = await self.function(replace(job, settings=self.settings), self.settings)
        state.output = ModelOutput.from_content(str(state.model), answer)


def _system(
    function: str, settings: str = "settings:SystemSettings", **values: Any
) -> BuiltinSystem:
    """A system from its function and its class of settings, each named as `module:name`."""
    settings_class = resolve_name(f"{__package__}.{settings}")
    return BuiltinSystem(resolve_name(f"{__package__}.{function}"), settings_class(**values))


SYSTEMS = {
    "single": _system("builtin:single", "builtin:SingleSettings"),
    "chain": _system("builtin:chain", "builtin:ChainSettings"),
    "sub": _system("builtin:sub", "builtin:SubSettings"),
    "strong": _system("builtin:single", "builtin:SingleSettings", model="strong"),
    "swarm": _system("builtin:swarm", "builtin:SwarmSettings"),
    "vote": _system("baselines:vote", "baselines:VoteSettings"),
    "debate": _system("baselines:debate", "baselines:DebateSettings"),
    "refine": _system("baselines:refine", "baselines:RefineSettings"),
}

#: What runs when a study lists no systems. One more here would raise the cost of all such studies.
DEFAULT_SYSTEMS = ("single", "chain", "sub", "strong", "swarm")
