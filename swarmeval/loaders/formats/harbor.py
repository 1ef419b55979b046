"""Harbor: a job's `result.json`, and the one in each trial's folder."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from swarmeval.loaders.formats.table.json_rows import dig
from swarmeval.loaders.source import (
    Options,
    Results,
    Row,
    Usage,
    agent_name,
    moment,
    seconds_between,
)

#: The agent's own doing. Harbor still runs the tests, and their grade stands.
_LIMITS = re.compile(
    "AgentTimeoutError|(Context(Window|Length)|Output(Token|Length))ExceededError"
    "|AgentSafetyRefusalError|ContentPolicyViolationError"
)
#: Faults of the provider or the sandbox, in logs from before Harbor wrote `reward_valid`.
_OUTSIDE = re.compile(
    "(?i)api|ratelimit|authentication|notfound|network|server|unavailable|cancelled|setup"
    "|environment|sandbox|verifier|^timeout$"
)
_AGENT_SETTINGS = ("import_path", "skills", "mcp_servers", "resume_trajectory")
_INSTRUCTIONS = ("extra_instructions", "extra_instruction_paths")
_COUNTS = ("n_input_tokens", "n_output_tokens", "n_cache_tokens")


def read(path: Path, value: Any, options: Options) -> list[Results] | None:
    if dig(value, "trial_name") and dig(value, "agent_info"):
        return [_trial(path, value, options)]
    if dig(value, "n_total_trials") is None:
        return None
    job = Results(path, rows={}, harness="Harbor", run=value["id"], planned=value["n_total_trials"])
    return [job, *(_trial(path, trial, options) for trial in value.get("trial_results") or ())]


def _trial(path: Path, trial: Mapping[str, Any], options: Options) -> Results:
    steps = [trial, *(trial.get("step_results") or ())]
    agent, config = trial["agent_info"], trial.get("config") or {}
    settings = config.get("agent") or {}
    model = settings.get("model_name") or dig(agent, "model_info", "name")
    owner, _, task = trial["task_name"].rpartition("/")
    spent = [step["agent_result"] for step in steps if step.get("agent_result")]
    spent = spent[:1] if trial.get("agent_result") else spent
    costs = [each.get("cost_usd") for each in spent]
    spans = [step["agent_execution"] for step in steps if step.get("agent_execution")]
    times = [seconds_between(span.get("started_at"), span.get("finished_at")) for span in spans]
    row = {
        "task_id": task,
        **_grade(path, trial, steps, options),
        "model": model,
        "cost_usd": None if None in costs or not costs else sum(costs),
        "usage": [part for each in spent for part in _usage(each, model)],
        "time_s": None if None in times or not times else sum(filter(None, times)),
    }
    return Results(
        path,
        name=agent_name(agent["name"], model),
        task_set=owner or trial.get("source"),
        stated=bool(owner or trial.get("source")),
        rows={f"trial {trial['trial_name']}": row},
        harness="Harbor",
        run=config.get("job_id") or trial.get("id") or str(path),
        origin=dig(config, "source_trial", "trial_id") or trial.get("id"),
        started=moment(trial.get("started_at")),
        traits={
            "model": model,
            # A trial that failed to install its agent has no version.
            "version": ... if agent.get("version") in (None, "unknown") else agent["version"],
            **(settings.get("kwargs") or {}),
            **(settings.get("env") or {}),
            **{name: settings[name] for name in _AGENT_SETTINGS if settings.get(name)},
        },
        task_traits={
            "override_timeout_sec": settings.get("override_timeout_sec"),
            "timeout_multiplier": config.get("agent_timeout_multiplier")
            or config.get("timeout_multiplier"),
            "user": dig(config, "user_agent", "model_name"),
            **{name: config[name] for name in _INSTRUCTIONS if config.get(name)},
        },
        prompts={task: trial["task_checksum"]} if trial.get("task_checksum") else {},
        checksums=True,
        own_scale=True,
    )


def _grade(path: Path, trial: Mapping[str, Any], steps: list[Any], options: Options) -> Row:
    rewards = dig(trial, "verifier_result", "rewards") or {}
    names = ["reward"] if "reward" in rewards and not options.scorers else rewards
    reward = rewards[options.scorer(path, names)] if rewards else None
    faults = list(filter(None, (dig(step, "exception_info", "exception_type") for step in steps)))
    limit = next(filter(_LIMITS.fullmatch, faults), None)
    others = [fault for fault in faults if not _LIMITS.fullmatch(fault)]
    if reward is None:
        status = "failed" if limit and not others else "error"
    else:
        valid = trial.get("reward_valid", not any(map(_OUTSIDE.search, others)))
        status = "ok" if valid or reward else "error"
    return {"status": status, "score": reward, "limit": limit, "problem": next(iter(others), None)}


def _usage(spent: Mapping[str, Any], model: str | None) -> Iterator[Usage]:
    """By model if that accounts for all the tokens. Harbor's input includes the cached tokens."""
    by_model = spent.get("model_usage") or {}
    counted = sum(each.get(name) or 0 for each in by_model.values() for name in _COUNTS)
    if not counted or counted < sum(spent.get(name) or 0 for name in _COUNTS):
        by_model = {model: spent}
    for name, each in by_model.items():
        given, made, cached = (each.get(count) or 0 for count in _COUNTS)
        if given or made:
            tokens = (given - cached if given >= cached else given, made, cached, 0)
            same = model and model.endswith(f"/{name}")
            yield Usage(model if same else name, tokens, each.get("cost_usd"))
