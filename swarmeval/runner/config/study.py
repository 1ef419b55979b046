"""The study file as a whole: which systems run, on which models and tasks, within which limits."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from swarmeval.errors import unknown_choice
from swarmeval.runner.config.fields import DEFAULT_MODEL, Dollars
from swarmeval.runner.config.limits import Limits
from swarmeval.runner.config.models import ModelEntry, ModelSettings, NamedModels, Requests
from swarmeval.runner.config.own import OwnSystem
from swarmeval.runner.config.variants import Variants
from swarmeval.runner.sandbox import SandboxSettings
from swarmeval.runner.systems.registry import DEFAULT_SYSTEMS, SYSTEMS, BuiltinSystem
from swarmeval.runner.tasks.base import TaskChoice
from swarmeval.runner.tasks.registry import parse_choice
from swarmeval.settings import Settings, check_settings, read_toml


class Study(Settings):
    """What a study file says."""

    format: Literal[1] = 1
    budget_usd: Dollars
    tasks: tuple[Annotated[TaskChoice, BeforeValidator(parse_choice)], ...]
    model: ModelEntry
    strong_model: ModelEntry | None = None
    models: NamedModels = Field(default_factory=dict)
    judge: ModelEntry | None = None
    systems: tuple[str, ...] = DEFAULT_SYSTEMS
    own: dict[str, OwnSystem] = Field(default_factory=dict)
    variants: Variants = Field(default_factory=dict)
    stated_candidate: str | None = Field(None, alias="candidate")
    mode: Literal["tools", "text"] = "tools"
    repeats: int = Field(1, ge=1, le=1000)
    seed: int = Field(0, description="Of the order of tasks")
    stop: Literal["early", "never"] = "never"
    limits: Limits = Limits()
    requests: Requests = Requests()
    sandbox: SandboxSettings = SandboxSettings()

    @property
    def names(self) -> list[str]:
        """Every system that runs. If the file lists no `systems`, all its variants do."""
        variants = [] if "systems" in self.model_fields_set else list(self.variants)
        return list(dict.fromkeys([*self.systems, *variants, *self.own]))

    @property
    def candidate(self) -> str:
        """The system that the report is about: by default `swarm`, or else the last one."""
        if self.stated_candidate is not None:
            return self.stated_candidate
        return "swarm" if "swarm" in self.names else self.names[-1]

    @property
    def named_models(self) -> dict[str, ModelSettings]:
        """The models that systems can use, by the names that they ask for."""
        models = {DEFAULT_MODEL: self.model}
        if self.strong_model:
            models["strong"] = self.strong_model
        return models | self.models

    @property
    def all_models(self) -> list[ModelSettings]:
        """The systems' models and the judge."""
        models = list(self.named_models.values())
        if self.judge:
            models.append(self.judge)
        return models

    def builtin(self, system: str) -> BuiltinSystem:
        """The function and settings of a system that is not the user's own."""
        return self.variants.get(system) or SYSTEMS[system]

    def design(self, system: str) -> dict[str, str | int]:
        """The columns that tell a built-in system from other variants of its kind."""
        if system in self.own:
            return {}
        builtin = self.builtin(system)
        return {"method": builtin.kind, "rounds": getattr(builtin.settings, "rounds", 1)}

    def model_names(self, system: str) -> list[str]:
        """The names of the models that a system may call, with its main model first."""
        if system in self.own:
            return list(self.named_models)
        return self.builtin(system).settings.model_names()

    def main_model(self, system: str) -> ModelSettings:
        return self.named_models[self.model_names(system)[0]]

    def n_agent(self, system: str) -> int:
        if system in self.own:
            return self.own[system].n_agent
        return self.builtin(system).settings.agents

    def needs_sandbox(self, system: str) -> bool:
        """Whether the system runs in a sandbox whatever the task, as a command does."""
        return system in self.own and bool(self.own[system].command)

    @field_validator("tasks", "systems", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str | dict) else value

    @model_validator(mode="after")
    def _has_tasks(self) -> Self:
        if not self.tasks:
            raise ValueError("tasks names no task set")
        return self

    @model_validator(mode="after")
    def _systems_exist(self) -> Self:
        for table, names in [("own", list(self.own)), ("variants", list(self.variants))]:
            for name in names:
                if not re.fullmatch(r"\w[\w.-]{0,59}", name):
                    raise ValueError(
                        f"{table}.{name}: a system's name has up to 60 letters, digits, dots and "
                        "dashes"
                    )
        builtin = SYSTEMS | self.variants
        for name in self.own:
            if name in builtin:
                raise ValueError(f"own.{name} has the name of a built-in system. Rename it")
        for name in self.systems:
            if name not in builtin and name not in self.own:
                raise unknown_choice("system", name, [*builtin, *self.own])
        return self

    @model_validator(mode="after")
    def _candidate_exists(self) -> Self:
        if not self.names:
            raise ValueError("systems names no system")
        if self.candidate not in self.names:
            raise unknown_choice("candidate", self.candidate, self.names)
        return self

    @model_validator(mode="after")
    def _models_exist(self) -> Self:
        for system in self.names:
            for model in self.model_names(system):
                if model in self.named_models:
                    continue
                if model == "strong":
                    raise ValueError(
                        f"the system {system} needs a strong_model. Add one, or list the systems"
                    )
                raise unknown_choice(f"model for {system}:", model, self.named_models)
        return self

    @model_validator(mode="after")
    def _votes_are_fair(self) -> Self:
        for name in self.names:
            if name in self.own or not self.builtin(name).settings.takes_a_vote:
                continue
            settings = self.builtin(name).settings
            if settings.fewest_calls() > self.limits.calls:
                raise ValueError(
                    f"{name} makes {settings.fewest_calls()} calls, and limits.calls is "
                    f"{self.limits.calls}. Raise that"
                )
            models = [settings.model_for(agent) for agent in settings.agent_names()]
            for model in models:
                temperature = settings.temperature
                if temperature is None:
                    temperature = self.named_models[model].temperature
                if temperature == 0 and models.count(model) > 1:
                    raise ValueError(
                        f"at temperature 0, the agents of {name} would all give the same answer. "
                        f"Put temperature = 0.7 under [variants.{name}]"
                    )
        return self


def read_study(path: Path) -> Study:
    """Read and check a study file."""
    return check_settings(Study, read_toml(path), path)
