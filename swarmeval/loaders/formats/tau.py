"""tau-bench's results: a list of trajectories."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmeval.loaders.formats.base import File, Format, Reading
from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import Options, Row, RunSource, agent_name, name_parts
from swarmeval.loaders.task_texts import task_text

Json = Mapping[str, Any]

_KEYS = {"task_id", "reward", "info", "traj"}
#: The agent's system prompt is the domain's policy, and begins with its title.
_POLICY = re.compile(r"(?i)#\s*(\w+) agent policy")
#: tau-bench records a run's settings only in the name of its file.
_STANDARD_NAME = re.compile(
    r"(?P<agent>tool-calling|few-shot|[^-]+)-(?P<model>.+)-(?P<temperature>[\d.]+)"
    r"_range_\d+--?\d+_user-(?P<user>.+)_\d{10}"
)
_LONGEST_ERROR = 200


def recognise(file: File) -> bool:
    """Whether the file is a list of trajectories."""
    if "traj" not in file.keys and not {"reward", "info"} <= file.keys:
        return False
    results = file.json
    if not isinstance(results, list) or not results or not isinstance(results[0], dict):
        return False
    return results[0].keys() >= _KEYS


def read(file: File, options: Options) -> Reading:
    """The attempts of one agent in one domain."""
    path, results = file.path, file.json
    domain = _domain(results)
    instructions = {str(r["task_id"]): dig(r, "info", "task", "instruction") for r in results}
    source = RunSource(
        path=path,
        title=str(path),
        task_set=f"tau-bench/{domain}" if domain else "tau-bench",
        stated=domain is not None,
        rows={f"result {number}": _row(result) for number, result in enumerate(results, 1)},
        run=str(path.resolve()),
        texts={task: task_text(text) for task, text in instructions.items() if text},
    )
    return Reading([_named(source, path, domain)])


def _domain(results: Sequence[Json]) -> str | None:
    for result in results:
        first_message = result["traj"][0] if result["traj"] else None
        title = _POLICY.search(str(dig(first_message, "content")))
        if title:
            return title[1].lower()
    return None


def _named(source: RunSource, path: Path, domain: str | None) -> RunSource:
    settings = _STANDARD_NAME.fullmatch(path.stem)
    if settings:
        return source.but(
            name=agent_name(settings["agent"], settings["model"]),
            method=settings["agent"],
            traits={"temperature": settings["temperature"]},
            # An agent of one's own often keeps the name of the strategy that it was made from.
            task_traits={"user": settings["user"], "folder": os.path.relpath(path.parent)},
        )
    if domain:  # gpt-4o-airline.json and gpt-4o-retail.json are one system, gpt-4o.
        name = re.sub(rf"(?i)[-_.]{domain}(?![a-z])|^{domain}([-_.]|$)", "", path.stem)
        parts = name_parts(path.parent, name) if name else name_parts(path.parent)
        return source.but(name_parts=parts)
    return source


def _row(result: Json) -> Row:
    """The harness gives 0 to an exception, and to a conversation that ran out of steps."""
    info = result["info"] or {}
    row = {
        "task_id": result["task_id"],
        "repeat": (result.get("trial") or 0) + 1,
        "status": "ok",
        "score": result["reward"],
        "simulator_cost_usd": info.get("user_cost"),
    }
    if "error" in info:
        return row | {"status": "error", "problem": str(info["error"])[:_LONGEST_ERROR]}
    was_never_graded = "reward_info" in info and info["reward_info"] is None
    if was_never_graded and not result["reward"]:
        return row | {"status": "failed", "limit": "max_steps"}
    return row


FORMAT = Format("tau-bench", recognise, read)
