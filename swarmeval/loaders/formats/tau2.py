"""tau2-bench's results: one file, or a folder with an index and a file for each simulation."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from swarmeval.contracts.calls import Call
from swarmeval.contracts.outages import is_full_marks
from swarmeval.loaders.files import UnrelatedError, read_json, reading
from swarmeval.loaders.formats.base import Claim, File, Format, Reading, open_file
from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import Options, Row, RunSource, agent_name, moment
from swarmeval.loaders.task_texts import task_text
from swarmeval.pricing.usage import read_usage

Json = Mapping[str, Any]

#: Reasons for ending that are the agent's own doing, and those that are not.
_LIMITS = ("max_steps", "timeout", "too_many_errors", "agent_error", "context_window_exceeded")
_OUTAGES = ("user_error", "infrastructure_error", "unexpected_error")
_TASK_SETTINGS = ("max_steps", "max_errors", "retrieval_config", "retrieval_config_kwargs")
_PLAIN_AGENT = "llm_agent"


def recognise(file: File) -> bool:
    """Whether the file holds a run's results, or one of its simulations."""
    if _is_one_simulation(file):
        return True
    if "agent_info" not in file.keys and "termination_reason" not in file.keys:
        return False
    if not dig(file.json, "info", "agent_info"):
        return False
    return "simulations" in file.json or "simulation_index" in file.json


def claim(folder: Path, names: Collection[str]) -> Claim | None:
    """The simulations of a run that was saved as a folder are read through its `results.json`."""
    if "simulations" not in names or "results.json" not in names:
        return None
    is_run = {"agent_info", "user_info"} <= open_file(folder / "results.json").keys
    return Claim(skip=["simulations"]) if is_run else None


def read(file: File, options: Options) -> Reading:
    """The attempts of one agent in one domain."""
    path, results = file.path, file.json
    if _is_one_simulation(file):
        raise UnrelatedError(f"{path} is one simulation. Load its run's results.json.", "part")
    info, tasks = results["info"], results.get("tasks") or ()
    model, agent = info["agent_info"].get("llm"), info["agent_info"].get("implementation")
    arguments = dict(info["agent_info"].get("llm_args") or {})
    arguments.pop("seed", None)
    task_settings = {name: info.get(name) for name in _TASK_SETTINGS}
    source = RunSource(
        path=path,
        title=str(path),
        name=agent_name(None if agent == _PLAIN_AGENT else agent, model),
        method=agent,
        task_set=f"tau2-bench/{dig(info, 'environment_info', 'domain_name')}",
        rows={
            f"simulation {each['id']}": _row(each, model) for each in _simulations(path, results)
        },
        run=results.get("timestamp") or str(path.resolve()),
        started=moment(results.get("timestamp")),
        planned=len(tasks) * info.get("num_trials", 1),
        traits={"model": model, **arguments},
        task_traits={"user": dig(info, "user_info", "llm"), **task_settings},
        texts={str(task["id"]): task_text(str(task.get("user_scenario"))) for task in tasks},
    )
    return Reading([source])


def _is_one_simulation(file: File) -> bool:
    return file.path.parts[-2:-1] == ("simulations",) and bool(dig(file.json, "termination_reason"))


def _simulations(path: Path, results: Json) -> Iterator[Json]:
    if results.get("simulations") is not None:
        yield from results["simulations"]
        return
    files = {file.stem: file for file in sorted(path.parent.glob("simulations/*.json"))}
    for entry in results.get("simulation_index") or ():
        if entry["id"] not in files:  # The index has the reward, but not the messages.
            yield entry | {"reward_info": {"reward": entry.get("reward")}}
    for file in files.values():
        with reading(file):
            yield read_json(file)


def _row(simulation: Json, model: str | None) -> Row:
    reward, ending = dig(simulation, "reward_info", "reward"), simulation.get("termination_reason")
    if ending in _OUTAGES and not is_full_marks(reward):
        status = "error"
    elif ending in _LIMITS and not reward:
        status = "failed"
    else:
        status = "error" if reward is None else "ok"
    replies = [m for m in simulation.get("messages") or () if m["role"] == "assistant"]
    return {
        "task_id": simulation["task_id"],
        "repeat": (simulation.get("trial") or 0) + 1,
        "status": status,
        "score": reward,
        "model": model,
        # It writes $0 for a model that it cannot price.
        "cost_usd": simulation.get("agent_cost") or None,
        "usage": [_call(reply, model) for reply in replies if reply.get("usage")],
        "simulator_cost_usd": simulation.get("user_cost"),
        "time_s": simulation.get("duration"),
        "limit": ending if ending in _LIMITS else None,
        "problem": ending if ending in _OUTAGES else None,
    }


def _call(reply: Json, model: str | None) -> Call:
    """Only the provider's own reply, if it was kept, tells which tokens were cached."""
    usage = dig(reply, "raw_data", "usage") or reply["usage"]
    return read_usage(usage, model).but(cost_usd=reply.get("cost"))


FORMAT = Format("tau2-bench", recognise, read, claim=claim)
