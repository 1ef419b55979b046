"""The settings of a model, and of the requests that are sent to it."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from swarmeval.credentials import may_be_credential
from swarmeval.pricing.own_prices import OwnPrice
from swarmeval.runner.config.fields import DEFAULT_MODEL, Positive, Seconds
from swarmeval.settings import Settings

_NO_KEYS = "Inspect writes these settings to its logs. Put keys in environment variables"


class ModelSettings(Settings):
    name: str
    base_url: str | None = None
    price: OwnPrice | None = None
    free: bool = False
    temperature: float | None = Field(None, ge=0)
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high"] | None = None
    args: dict[str, JsonValue] = Field({}, description="For Inspect's provider")

    @field_validator("name")
    @classmethod
    def _names_a_provider(cls, name: str) -> str:
        if not re.fullmatch(r"[^/\s]+/\S+", name):
            raise ValueError("write provider/model, as Inspect does: openai/gpt-4o-mini")
        return name

    @model_validator(mode="after")
    def _has_one_price(self) -> Self:
        if self.free and self.price:
            raise ValueError("a model has a price or is free, not both")
        return self

    @model_validator(mode="after")
    def _holds_no_credential(self) -> Self:
        url = urlsplit(self.base_url or "")
        if url.username or url.password or url.query:
            raise ValueError(f"base_url has a user, password or query. {_NO_KEYS}")
        for key in _nested_keys(self.args):
            if may_be_credential(key):
                raise ValueError(f"args has {key}. {_NO_KEYS}")
        return self


def _nested_keys(value: JsonValue) -> list[str]:
    """The keys of a dict, and of the dicts inside it or inside a list."""
    if isinstance(value, dict):
        return [*value, *_nested_keys(list(value.values()))]
    if isinstance(value, list):
        return [key for inner in value for key in _nested_keys(inner)]
    return []


def _expand_name(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


#: A model in a study file: its settings, or only its name.
ModelEntry = Annotated[ModelSettings, BeforeValidator(_expand_name)]


def _check_names(models: object) -> object:
    if not isinstance(models, dict):
        return models
    for name, setting in [(DEFAULT_MODEL, "model"), ("strong", "strong_model")]:
        if name in models:
            raise ValueError(f"{name} is the name of {setting}. Set {setting}, or use another name")
    for name, table in models.items():
        # TOML reads [models.gpt-4.1] as a table "1" inside a table "gpt-4".
        if isinstance(table, dict) and "name" not in table:
            for rest in table:
                if rest[:1].isdigit():
                    raise ValueError(f'put a name with a dot in quotes: [models."{name}.{rest}"]')
    return models


#: The `[models]` table: more models, by the names that systems ask for.
NamedModels = Annotated[dict[str, ModelEntry], BeforeValidator(_check_names)]


class Requests(Settings):
    connections: int = Field(16, ge=1, le=1000, description="For each model")
    timeout_s: Positive = 300
    retries: int = Field(5, ge=0, le=100)
    retry_wait_s: Seconds = Field(2, description="Doubles with each retry")
