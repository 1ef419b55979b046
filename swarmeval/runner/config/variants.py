"""`[variants.NAME]`: a built-in system with other settings."""

from dataclasses import replace
from typing import Annotated

from pydantic import PlainValidator

from swarmeval.errors import unknown_choice
from swarmeval.runner.systems.registry import SYSTEMS, BuiltinSystem
from swarmeval.settings import check_settings


def _parse_variants(tables: object) -> dict[str, BuiltinSystem]:
    if not isinstance(tables, dict):
        raise ValueError("write a table for each, such as [variants.vote5]")
    return {name: _parse_variant(name, table) for name, table in tables.items()}


def _parse_variant(name: str, table: object) -> BuiltinSystem:
    """A variant with the name of a built-in system changes that system, and needs no `kind`."""
    if not isinstance(table, dict) or ("kind" not in table and name not in SYSTEMS):
        raise ValueError(f'{name} needs a kind, such as kind = "vote"')
    changes = dict(table)
    kind = str(changes.pop("kind", name))
    if kind not in SYSTEMS:
        raise unknown_choice(f"kind of {name}:", kind, SYSTEMS)
    if name in SYSTEMS and kind != name:
        raise ValueError(f"{name} has the name of another built-in system. Rename it")
    system = SYSTEMS[kind]
    values = system.settings.model_dump() | changes
    return replace(system, settings=check_settings(type(system.settings), values, name))


Variants = Annotated[dict[str, BuiltinSystem], PlainValidator(_parse_variants)]
