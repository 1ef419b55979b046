"""The study file: which systems run, on which models and tasks, within which limits."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
    model_validator,
)

from swarmeval.errors import InputError, unknown_choice
from swarmeval.runner.sandbox import SandboxSettings
from swarmeval.runner.systems.builtin import SYSTEMS

MOST_BYTES = 1_000_000
#: The judge is asked once more if its reply cannot be read.
JUDGE_CALLS = 2
_SECRET = re.compile(r"key$|token$|secret|password|credential|authorization|headers", re.IGNORECASE)
_NO_KEYS = "Inspect writes these settings to its logs. Put keys in environment variables"

Positive = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0, le=1e7)]
Dollars = Annotated[float, Field(ge=0)]


def _short_for(field: str) -> BeforeValidator:
    """Lets a string stand for a table with only this field."""
    return BeforeValidator(lambda value: {field: value} if isinstance(value, str) else value)


def _names(value: JsonValue) -> list[str]:
    """The keys of a table, and of the tables inside it."""
    if not isinstance(value, dict):
        return []
    return [*value, *(name for inner in value.values() for name in _names(inner))]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Price(Table):
    """Dollars for a million tokens. Cached tokens cost as much as input unless priced."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class ModelSettings(Table):
    name: str = Field(pattern=r"^[^/\s]+/\S+$", description="Inspect's provider/model")
    base_url: str | None = None
    price: Price | None = None
    free: bool = False
    temperature: float | None = Field(None, ge=0)
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high"] | None = None
    args: dict[str, JsonValue] = Field({}, description="For Inspect's provider")

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if self.free and self.price:
            raise ValueError("a model has a price or is free, not both")
        url = urlsplit(self.base_url or "")
        if url.username or url.password or url.query:
            raise ValueError(f"base_url has a user, password or query. {_NO_KEYS}")
        if secrets := [name for name in _names(self.args) if _SECRET.search(name)]:
            raise ValueError(f"args has {secrets[0]}. {_NO_KEYS}")
        return self


class TaskChoice(Table):
    source: str
    only: tuple[str, ...] = ()
    limit: Positive | None = None


class Limits(Table):
    """What each attempt may use, all its agents together. Every system gets the same."""

    calls: Positive = 60
    tokens: Positive = 400_000
    seconds: Seconds = 900
    turns: Positive = Field(20, description="For one agent")
    reply_tokens: Positive = Field(4096, description="For one call")

    @model_validator(mode="after")
    def _allows_a_call(self) -> Self:
        if self.reply_tokens >= self.tokens:
            raise ValueError(f"reply_tokens ({self.reply_tokens}) leaves no tokens for a prompt")
        return self


class Requests(Table):
    connections: int = Field(16, ge=1, le=1000, description="For each model")
    timeout_s: Positive = 300
    retries: int = Field(5, ge=0, le=100)
    retry_wait_s: Seconds = Field(2, description="Doubles with each retry")


class OwnSystem(Table):
    """A user's system: an Inspect solver or agent, or a command that runs in the sandbox."""

    n_agent: Positive
    solver: str | None = None
    args: dict[str, JsonValue] = {}
    command: str | None = None
    files: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.solver) == bool(self.command):
            raise ValueError("give either solver or command")
        if (self.solver and self.files) or (self.command and self.args):
            raise ValueError("args go with a solver, and files with a command")
        return self


Model = Annotated[ModelSettings, _short_for("name")]


class Study(Table):
    format: Literal[1] = 1
    budget_usd: Dollars
    tasks: tuple[Annotated[TaskChoice, _short_for("source")], ...] = Field(min_length=1)
    model: Model
    strong_model: Model | None = None
    judge: Model | None = None
    systems: tuple[str, ...] = tuple(SYSTEMS)
    own: dict[Annotated[str, Field(pattern=r"^\w[\w.-]{0,59}$")], OwnSystem] = {}
    candidate: str = "swarm"
    mode: Literal["tools", "text"] = "tools"
    repeats: int = Field(1, ge=1, le=1000)
    seed: int = Field(0, description="Of the order of tasks")
    limits: Limits = Limits()
    requests: Requests = Requests()
    sandbox: SandboxSettings = SandboxSettings()

    @property
    def names(self) -> list[str]:
        """Every system that runs."""
        return list(dict.fromkeys([*self.systems, *self.own]))

    def model_of(self, system: str) -> ModelSettings:
        return self.strong_model if system == "strong" and self.strong_model else self.model

    def limits_of(self, purpose: Literal["system", "judge"]) -> Limits:
        """Tight limits on the systems must not leave their work without a review."""
        if purpose == "system":
            return self.limits
        tokens = max(self.limits.tokens, Limits().tokens)
        return self.limits.model_copy(update={"calls": JUDGE_CALLS, "tokens": tokens})

    def n_agent(self, system: str) -> int:
        return (self.own.get(system) or SYSTEMS[system]).n_agent

    @field_validator("tasks", "systems", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str | dict) else value

    @model_validator(mode="after")
    def _can_be_compared(self) -> Self:
        if taken := [name for name in self.own if name in SYSTEMS]:
            raise ValueError(f"own.{taken[0]} has the name of a built-in system. Rename it")
        for name in self.systems:
            if name not in SYSTEMS and name not in self.own:
                raise unknown_choice("system", name, [*SYSTEMS, *self.own])
        if len(self.names) < 2:
            raise ValueError("a study compares two systems or more")
        if self.candidate not in self.names:
            raise unknown_choice("candidate", self.candidate, self.names)
        if "strong" in self.names and not self.strong_model:
            raise ValueError("the system strong needs a strong_model. Add one, or list the systems")
        return self


def read_study(path: Path) -> Study:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES:,} bytes, too large for a study file.")
        return Study.model_validate(tomllib.loads(data.decode("utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}.") from None
    except ValidationError as error:
        problems = [_problem(each) for each in error.errors()]
        raise InputError("\n".join(f"{path}: {each}" for each in problems[:10])) from None


_TABLES: dict[str, type[BaseModel]] = {
    **dict.fromkeys(["model", "strong_model", "judge"], ModelSettings),
    "price": Price,
    "tasks": TaskChoice,
    "limits": Limits,
    "requests": Requests,
    "sandbox": SandboxSettings,
}


def _problem(error: Any) -> str:
    """One validation error as a sentence. It never repeats the value, which may be a key."""
    place = [part for part in error["loc"] if isinstance(part, str)]
    message = error["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if error["type"] == "extra_forbidden":
        key = place.pop()
        table = _TABLES.get(place[-1], OwnSystem) if place else Study
        message = str(unknown_choice("setting", key, table.model_fields))
        message += f" {_NO_KEYS}." if _SECRET.search(key) else ""
    elif error["type"] == "missing":
        return f"{'.'.join(place)} is missing."
    elif error["type"] == "too_short" and error["input"]:
        return "tasks names no usable task set."
    elif error["type"] == "string_pattern_mismatch":
        message = (
            "write provider/model, as Inspect does: openai/gpt-4o-mini."
            if place[0] != "own"
            else "a system's name has up to 60 letters, digits, dots and dashes."
        )
    return f"{'.'.join(place)}: {message}" if place else message
