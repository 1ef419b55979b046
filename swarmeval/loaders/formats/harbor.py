"""Harbor: a job's `result.json`, and the one in each trial's folder."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmeval.contracts.calls import Call, total_tokens
from swarmeval.contracts.outages import is_full_marks, is_outage, is_own_limit
from swarmeval.loaders.formats.base import Claim, File, Format, Reading
from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import Options, Row, RunSource, agent_name, moment, seconds_between
from swarmeval.loaders.task_texts import task_checksum
from swarmeval.pricing.usage import read_usage

Json = Mapping[str, Any]

_RESULT = "result.json"
_AGENT_SETTINGS = ("import_path", "skills", "mcp_servers", "resume_trajectory")
_INSTRUCTIONS = ("extra_instructions", "extra_instruction_paths")
_USAGE = ("n_input_tokens", "n_output_tokens", "n_cache_tokens", "cost_usd")


def recognise(file: File) -> bool:
    """Whether the file is the result of a job or of a trial."""
    if file.keys.isdisjoint({"trial_name", "agent_info", "n_total_trials"}):
        return False
    return _is_trial(file.json) or dig(file.json, "n_total_trials") is not None


def claim(folder: Path, names: Collection[str]) -> Claim | None:
    """A trial's folder has one result. All else in it is Harbor's, or was written by the agent."""
    if _RESULT in names and ("trial.log" in names or "verifier" in names):
        return Claim(only=[_RESULT])
    if "trial.log" in names and "config.json" in names:
        return Claim(only=(), left_out={"trial.log": "the trial did not finish"})
    if "job.log" in names:
        return Claim(skip=["config.json", "lock.json"])
    return None


def companions(path: Path) -> Iterable[Path]:
    """A job's result only sums up its trials, so their folders are loaded with it."""
    if path.name != _RESULT:
        return ()
    job = path.parent
    found: list[Path] = []
    if not os.access(job, os.R_OK):
        return found
    for name in sorted(os.listdir(job)):  # noqa: PTH208  (a template may lead to thousands)
        if "__" not in name:
            continue
        if (job / name / _RESULT).exists():
            found.append(job / name / _RESULT)
        elif (job / name / "trial.log").exists():
            found.append(job / name)
    return found


def read(file: File, options: Options) -> Reading:
    """A source for each trial. A job has one more, with no rows, that tells what was planned."""
    path, result = file.path, file.json
    if _is_trial(result):
        return Reading([_trial_source(path, result, options)])
    planned = result["n_total_trials"]
    job = RunSource(path=path, title=str(path), rows={}, run=result["id"], planned=planned)
    trials = [_trial_source(path, trial, options) for trial in result.get("trial_results") or ()]
    return Reading([job, *trials])


def _is_trial(result: Any) -> bool:
    return isinstance(result, dict) and bool(result.get("trial_name") and result.get("agent_info"))


def _trial_source(path: Path, trial: Json, options: Options) -> RunSource:
    config = trial.get("config") or {}
    model = dig(config, "agent", "model_name") or dig(trial, "agent_info", "model_info", "name")
    owner, _, task = trial["task_name"].rpartition("/")
    task_set = owner or trial.get("source")
    checksum = trial.get("task_checksum")
    # A task of several steps records these things for each step.
    parts = [trial, *(trial.get("step_results") or ())]
    row = {
        "task_id": task,
        **_grade(_reward(path, trial, options), trial.get("reward_valid"), parts),
        "model": model,
        **_spending(parts, model),
        "time_s": _agent_seconds(parts),
    }
    return RunSource(
        path=path,
        title=str(path),
        name=agent_name(trial["agent_info"]["name"], model),
        method=trial["agent_info"]["name"],
        task_set=task_set,
        stated=bool(task_set),
        rows={f"trial {trial['trial_name']}": row},
        run=config.get("job_id") or trial.get("id") or str(path),
        origin=dig(config, "source_trial", "trial_id") or trial.get("id"),
        started=moment(trial.get("started_at")),
        traits=_agent_settings(trial, model),
        task_traits=_task_settings(config),
        texts={task: task_checksum(checksum)} if checksum else {},
        own_scale=True,
    )


def _agent_settings(trial: Json, model: str | None) -> dict[str, Any]:
    agent = dig(trial, "config", "agent") or {}
    version = trial["agent_info"].get("version")
    if version in (None, "unknown"):  # The trial failed to install its agent.
        version = ...
    settings = {"model": model, "version": version}
    settings |= agent.get("kwargs") or {}
    settings |= agent.get("env") or {}
    for name in _AGENT_SETTINGS:
        if agent.get(name):
            settings[name] = agent[name]
    return settings


def _task_settings(config: Json) -> dict[str, Any]:
    multiplier = config.get("agent_timeout_multiplier") or config.get("timeout_multiplier")
    settings = {
        "override_timeout_sec": dig(config, "agent", "override_timeout_sec"),
        "timeout_multiplier": multiplier,
        "user": dig(config, "user_agent", "model_name"),
    }
    for name in _INSTRUCTIONS:
        if config.get(name):
            settings[name] = config[name]
    return settings


def _reward(path: Path, trial: Json, options: Options) -> Any:
    rewards = dig(trial, "verifier_result", "rewards")
    if not rewards:
        return None
    if "reward" in rewards and not options.scorers:
        return rewards["reward"]
    return rewards[options.scorer(path, rewards)]


def _grade(reward: Any, is_valid: bool | None, parts: Sequence[Json]) -> Row:
    """Harbor runs the tests whatever stopped the agent. After an outage, only a pass stands."""
    limits, problems = [], []
    for part in parts:
        error = dig(part, "exception_info", "exception_type")
        if error and is_own_limit(error):
            limits.append(error)
        elif error:
            problems.append(error)
    if is_valid is None:  # Older versions do not say.
        is_valid = not any(map(is_outage, problems))

    if reward is None:
        status = "failed" if limits and not problems else "error"
    else:
        status = "ok" if is_valid or is_full_marks(reward) else "error"
    return {
        "status": status,
        "score": reward,
        "limit": limits[0] if limits else None,
        "problem": problems[0] if problems else None,
    }


def _agent_seconds(parts: Sequence[Json]) -> float | None:
    times = []
    for part in parts:
        span = part.get("agent_execution")
        if span:
            times.append(seconds_between(span.get("started_at"), span.get("finished_at")))
    return _sum_if_known(times)


def _spending(parts: Sequence[Json], model: str | None) -> Row:
    if parts[0].get("agent_result"):  # The trial's own total includes its steps.
        parts = parts[:1]
    calls, costs = [], []
    for part in parts:
        result = part.get("agent_result")
        if result:
            calls += _calls(result, model)
            costs.append(result.get("cost_usd") or None)  # An agent with no prices writes $0.
    return {"cost_usd": _sum_if_known(costs), "usage": calls}


def _calls(result: Json, model: str | None) -> list[Call]:
    """A total for each model, if those account for all the tokens. Otherwise one total."""
    whole = _total(result, model)
    by_model = []
    for name, usage in (result.get("model_usage") or {}).items():
        is_main_model = model is not None and model.endswith(f"/{name}")
        by_model.append(_total(usage, model if is_main_model else name))
    if by_model and sum(total_tokens(by_model)) >= max(sum(whole.tokens), 1):
        return list(filter(_used_something, by_model))
    return [whole] if _used_something(whole) else []


def _used_something(call: Call) -> bool:
    return bool(call.cost_usd) or any(call.tokens)


def _total(usage: Json, model: str | None) -> Call:
    return read_usage({name: usage.get(name) for name in _USAGE}, model).but(is_total=True)


def _sum_if_known(values: Sequence[Any]) -> float | None:
    if not values or None in values:
        return None
    total: float = sum(values)
    return total


FORMAT = Format("Harbor", recognise, read, claim=claim, companions=companions)
