"""Read and check the user's settings: study files, task files, batch files and options."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from swarmeval.caller import option
from swarmeval.credentials import may_be_credential
from swarmeval.errors import InputError, unknown_choice

MOST_BYTES = 10_000_000
_MOST_PROBLEMS = 10


class Settings(BaseModel):
    """The base of every group of settings. An unknown key is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Checked = TypeVar("Checked", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    """The content of a TOML file."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB, too large for settings.")
        return parse_toml(content.decode("utf-8-sig"), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse_toml(text: str, source: object) -> dict[str, Any]:
    """The content of a TOML text. `source` is what an error calls it."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not TOML: {error}.") from None


def check_settings(
    model: type[Checked], values: Mapping[str, Any], source: object = None, noun: str = "setting"
) -> Checked:
    """Build `model` from the values, or raise an `InputError` with a line for each mistake.

    `source` is the file that the values came from, and `noun` is what its keys are called.
    """
    try:
        return model.model_validate(values)
    except ValidationError as error:
        lines = [_describe(model, problem, noun) for problem in error.errors()[:_MOST_PROBLEMS]]
        if source is not None:
            lines = [f"{source}: {line}" for line in lines]
        raise InputError("\n".join(lines)) from None


def _describe(model: type[BaseModel], problem: ErrorDetails, noun: str) -> str:
    """One mistake as a sentence. Free text is never repeated, because it may be a key."""
    keys = [key for key in problem["loc"] if isinstance(key, str)]
    if problem["type"] == "missing":
        return f"{'.'.join(keys)} is missing."

    if problem["type"] == "extra_forbidden":
        unknown = keys.pop()
        fields = _model_at(model, keys).model_fields
        known = [field.alias or name for name, field in fields.items()]
        message = str(unknown_choice(noun, unknown, known))
        if may_be_credential(unknown):
            message += " Put keys in environment variables."
    else:
        if noun == "option":  # A command spells it as a flag.
            keys = list(map(option, keys))
        message = problem["msg"].removeprefix("Value error, ").rstrip(".") + "."
        if keys and (problem["type"] == "literal_error" or type(problem["input"]) in (int, float)):
            return f"{'.'.join(keys)} is {problem['input']!r}. {message}"

    if not keys:
        return message
    return f"{'.'.join(keys)}: {message}"


def _model_at(model: type[BaseModel], keys: Sequence[str]) -> type[BaseModel]:
    """The group of settings that these keys lead to. A name that the user chose is skipped."""
    skip_name = False
    for key in keys:
        if skip_name or key not in model.model_fields:
            skip_name = False
            continue
        annotation = model.model_fields[key].annotation
        skip_name = getattr(annotation, "__origin__", None) is dict
        model = next(_models_in(annotation), model)
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
