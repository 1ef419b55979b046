"""The settings that every built-in system has."""

import re
from typing import ClassVar, Self

from pydantic import Field, model_validator

from swarmeval.errors import unknown_choice
from swarmeval.runner.config.fields import DEFAULT_MODEL
from swarmeval.settings import Settings

MOST_AGENTS = 1000
MOST_ROUNDS = 100


class SystemSettings(Settings):
    """A system that needs more settings subclasses this."""

    #: What its agents are called. "peer-N" stands for peer-1, peer-2 and so on.
    roles: ClassVar[tuple[str, ...]] = ()
    #: Whether it needs independent tries, with answers that can be counted.
    takes_a_vote: ClassVar[bool] = False

    agents: int = Field(default=1, ge=1, le=MOST_AGENTS)
    #: One of `Study.named_models`.
    model: str = DEFAULT_MODEL
    #: Other models for some agents: "peer" for all peers, or "peer-2" for one.
    models: dict[str, str] = Field(default_factory=dict)
    #: In place of the models' own.
    temperature: float | None = Field(default=None, ge=0)

    def model_names(self) -> list[str]:
        """The models that the system may call, with its main model first."""
        if not self.models:
            return [self.model]
        names = [self.model_for(role) for role in self.agent_names()]
        if self.model in names:
            names.insert(0, self.model)
        return list(dict.fromkeys(names))

    def model_for(self, agent: str) -> str:
        family = re.sub(r"-\d+$", "", agent)
        return self.models.get(agent) or self.models.get(family) or self.model

    def agent_names(self) -> list[str]:
        names = [role for role in self.roles if not role.endswith("-N")]
        numbered = self.agents - len(names)
        for role in self.roles:
            if role.endswith("-N"):
                names += [role.replace("-N", f"-{number + 1}") for number in range(numbered)]
        return names

    def fewest_calls(self) -> int:
        """What a system that takes a vote needs in order to finish."""
        return self.agents

    @model_validator(mode="after")
    def _roles_exist(self) -> Self:
        families = [role.removesuffix("-N") for role in self.roles]
        known = dict.fromkeys([*families, *self.agent_names()])
        for role in self.models:
            if role not in known:
                raise unknown_choice("role", role, known)
        # Inspect would give such an agent the model that has its name.
        for name in self.model_names()[1:]:
            if name in self.agent_names() and self.model_for(name) != name:
                raise ValueError(f"the model {name} has the name of an agent that does not use it")
        return self
