"""The list of built-in systems. To add one, write its function and add a line to `SYSTEMS`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, TaskState

from swarmeval.runner.systems import builtin
from swarmeval.runner.systems.agent import Job
from swarmeval.runner.systems.settings import SystemSettings


@dataclass(frozen=True)
class BuiltinSystem:
    #: Takes the job and `settings`, and returns the system's answer.
    function: Callable[[Job, Any], Awaitable[str]]
    settings: SystemSettings

    async def solve(self, job: Job, state: TaskState, generate: Generate) -> None:
        answer = await self.function(job, self.settings)
        state.output = ModelOutput.from_content(str(state.model), answer)


SYSTEMS = {
    "single": BuiltinSystem(builtin.single, builtin.SingleSettings()),
    "chain": BuiltinSystem(builtin.chain, builtin.ChainSettings()),
    "sub": BuiltinSystem(builtin.sub, builtin.SubSettings()),
    "strong": BuiltinSystem(builtin.single, builtin.SingleSettings(model="strong")),
    "swarm": BuiltinSystem(builtin.swarm, SystemSettings(agents=3)),
}

#: What runs when a study lists no systems. One more here would raise the cost of all such studies.
DEFAULT_SYSTEMS = ("single", "chain", "sub", "strong", "swarm")
