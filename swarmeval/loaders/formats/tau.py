"""tau-bench's list of trajectories, and tau2-bench's results."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from swarmeval.loaders.files import UnrelatedError, read_json, reading
from swarmeval.loaders.formats.table.json_rows import dig
from swarmeval.loaders.source import Options, Results, Row, Usage, agent_name, moment

_LIMITS = ("max_steps", "timeout", "too_many_errors", "agent_error", "context_window_exceeded")
_OUTSIDE = ("user_error", "infrastructure_error", "unexpected_error")
_SETTINGS = ("max_steps", "max_errors", "retrieval_config", "retrieval_config_kwargs")
#: The agent's system prompt is the domain's policy, and begins with its title.
_POLICY = re.compile(r"(?i)#\s*(\w+) agent policy")
#: tau-bench records a run's settings only in the name of its file.
_FILE = re.compile(
    r"(?P<agent>tool-calling|few-shot|[^-]+)-(?P<model>.+)-(?P<temperature>[\d.]+)"
    r"_range_\d+--?\d+_user-(?P<user>.+)_\d{10}"
)


def read(path: Path, value: Any, options: Options) -> list[Results] | None:
    if dig(value, "info", "agent_info") and value.keys() & {"simulations", "simulation_index"}:
        return [_tau2(path, value)]
    if path.parent.name == "simulations" and dig(value, "termination_reason"):
        raise UnrelatedError(f"{path} is one simulation. Load its run's results.json.", "part")
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, dict) and {"task_id", "reward", "info", "traj"} <= first.keys():
        return [_tau(path, value)]
    return None


def _tau(path: Path, runs: list[Any]) -> Results:
    policies = (str(dig(run["traj"][0], "content")) for run in runs if run["traj"])
    domain = next(filter(None, map(_POLICY.search, policies)), None)
    prompts = {str(run["task_id"]): dig(run, "info", "task", "instruction") for run in runs}
    results = Results(
        path,
        task_set=f"tau-bench/{domain[1].lower()}" if domain else "tau-bench",
        stated=domain is not None,
        rows={f"result {number}": _tau_row(run) for number, run in enumerate(runs, 1)},
        harness="tau-bench",
        run=str(path.resolve()),
        prompts={task: prompt[:1000] for task, prompt in prompts.items() if prompt},
    )
    if named := _FILE.fullmatch(path.stem):
        results.name = agent_name(named["agent"], named["model"])
        results.traits = {"temperature": named["temperature"]}
        # An agent of one's own often keeps the name of the strategy that it was made from.
        results.task_traits = {"user": named["user"], "folder": os.path.relpath(path.parent)}
    elif domain:  # gpt-4o-airline.json and gpt-4o-retail.json are named after one file.
        stem = re.sub(rf"(?i)[-_.]{domain[1]}(?![a-z])|^{domain[1]}([-_.]|$)", "", path.stem)
        results.path = path.with_name(f"{stem or 'results'}.json")
    return results


def _tau_row(run: Mapping[str, Any]) -> Row:
    info = run["info"] or {}
    # The harness gives 0 to an exception, and to a conversation that ran out of steps ungraded.
    stopped = info.get("reward_info", True) is None and not run["reward"]
    return {
        "task_id": run["task_id"],
        "repeat": (run.get("trial") or 0) + 1,
        "status": "error" if "error" in info else "failed" if stopped else "ok",
        "score": run["reward"],
        "simulator_cost_usd": info.get("user_cost"),
        "limit": "max_steps" if stopped else None,
        "problem": str(info["error"])[:200] if "error" in info else None,
    }


def _tau2(path: Path, results: Mapping[str, Any]) -> Results:
    info, tasks = results["info"], results.get("tasks") or ()
    model, agent = info["agent_info"].get("llm"), info["agent_info"].get("implementation")
    runs = results.get("simulations")
    if runs is None:
        runs = _simulations(path, results["simulation_index"] or ())
    settings = info["agent_info"].get("llm_args") or {}
    return Results(
        path,
        name=agent_name(None if agent == "llm_agent" else agent, model),
        task_set=f"tau2-bench/{dig(info, 'environment_info', 'domain_name')}",
        rows={f"simulation {run['id']}": _tau2_row(run, model) for run in runs},
        harness="tau2-bench",
        run=results.get("timestamp") or str(path.resolve()),
        started=moment(results.get("timestamp")),
        planned=len(tasks) * info.get("num_trials", 1),
        traits={"model": model, **{n: value for n, value in settings.items() if n != "seed"}},
        task_traits={"user": dig(info, "user_info", "llm"), **{n: info.get(n) for n in _SETTINGS}},
        prompts={str(task["id"]): str(task.get("user_scenario"))[:1000] for task in tasks},
    )


def _simulations(path: Path, index: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """A run saved as a folder has a file for each simulation, and an index with less in it."""
    files = {file.stem: file for file in sorted(path.parent.glob("simulations/*.json"))}
    yield from (
        each | {"reward_info": each} for each in map(dict, index) if each["id"] not in files
    )
    for file in files.values():
        with reading(file):
            yield read_json(file)


def _tau2_row(run: Mapping[str, Any], model: str | None) -> Row:
    reward, end = dig(run, "reward_info", "reward"), run.get("termination_reason")
    status = "error" if end in _OUTSIDE else "failed" if end in _LIMITS else "ok"
    calls = [m for m in run.get("messages") or () if m["role"] == "assistant" and m.get("usage")]
    return {
        "task_id": run["task_id"],
        "repeat": (run.get("trial") or 0) + 1,
        "status": "ok" if reward else status,
        "score": reward,
        "model": model,
        "cost_usd": run.get("agent_cost") or None,
        "usage": [_call(message, model) for message in calls],
        "simulator_cost_usd": run.get("user_cost"),
        "time_s": run.get("duration"),
        "limit": end if end in _LIMITS else None,
        "problem": end if end in _OUTSIDE else None,
    }


def _call(message: Mapping[str, Any], model: str | None) -> Usage:
    used = message["usage"]
    cached = dig(message, "raw_data", "usage", "prompt_tokens_details", "cached_tokens") or 0
    tokens = (
        (used.get("prompt_tokens") or 0) - cached,
        used.get("completion_tokens") or 0,
        cached,
        0,
    )
    return Usage(model, tokens, message.get("cost"), one_call=True)
