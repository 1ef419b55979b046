"""The list of built-in systems. To add one, write its function and add a line to `SYSTEMS`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, TaskState

from swarmeval.runner.systems import baselines, builtin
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


SYSTEMS = {
    "single": BuiltinSystem(builtin.single, builtin.SingleSettings()),
    "chain": BuiltinSystem(builtin.chain, builtin.ChainSettings()),
    "sub": BuiltinSystem(builtin.sub, builtin.SubSettings()),
    "strong": BuiltinSystem(builtin.single, builtin.SingleSettings(model="strong")),
    "swarm": BuiltinSystem(builtin.swarm, builtin.SwarmSettings()),
    "vote": BuiltinSystem(baselines.vote, baselines.VoteSettings()),
    "debate": BuiltinSystem(baselines.debate, baselines.DebateSettings()),
    "refine": BuiltinSystem(baselines.refine, baselines.RefineSettings()),
}

#: What runs when a study lists no systems. One more here would raise the cost of all such studies.
DEFAULT_SYSTEMS = ("single", "chain", "sub", "strong", "swarm")
