"""Inspect AI logs, once their samples are slimmed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from swarmeval.errors import newer_format
from swarmeval.loaders.files import NoResultsError
from swarmeval.loaders.formats.inspect.sample import Sample, attempt, usage
from swarmeval.loaders.formats.table.json_rows import dig
from swarmeval.loaders.merge.task_texts import fingerprint, is_serial
from swarmeval.loaders.source import Options, Results, Row, Usage, agent_name, moment

#: In a log's metadata, the version of a swarmeval study whose samples hold their own rows.
STUDY_MARK, STUDY_VERSION = "swarmeval_attempts", 1
#: Steps that put the question to the model, and do not make it another kind of system.
_PLAIN_STEPS = {"generate", "multiple_choice", "prompt_template", "system_message", "use_tools"}
_PLAIN_STEPS |= {"user_message", "assistant_message"}
_LIST_OF_STEPS = "inspect_ai/chain"
#: The model of a run whose agents bring their own.
_NO_MODEL = "none/none"
#: Settings of a model that do not change what a system is.
_INCIDENTAL = {"max_retries", "max_transient_retries", "max_connections", "adaptive_connections"}
_INCIDENTAL |= {"timeout", "attempt_timeout", "stream_idle_timeout", "batch", "seed"}
_INCIDENTAL |= {"cache", "cache_prompt", "base_url"}


def read(path: Path, log: Any, options: Options) -> list[Results] | None:
    if dig(log, "eval", "task") is None or dig(log, "eval", "model") is None:
        return None
    spec = log["eval"]
    samples = {
        f"sample {each['id']}, epoch {each['epoch']}": each for each in log.get("samples") or ()
    }
    if not samples:
        raise NoResultsError(f"{path} is an Inspect log with no samples.")
    planned = len(dig(spec, "dataset", "sample_ids") or ()) * (dig(spec, "config", "epochs") or 1)
    results = Results(
        path,
        rows={},
        harness="Inspect",
        run=spec.get("task_id") or str(path),
        started=moment(spec.get("created")),
        planned=0 if log.get("status") == "success" else planned or len(samples) + 1,
    )
    if (version := dig(spec, "metadata", STUDY_MARK)) is not None:
        if version > STUDY_VERSION:
            raise newer_format(path)
        results.harness, results.study = "swarmeval", path.resolve().parents[1]
        results.name, results.planned = spec["metadata"]["system"], planned
        results.rows = {
            place: sample["metadata"] | (_used(sample) if options.reprice else {})
            for place, sample in samples.items()
            if "status" in sample["metadata"]
        }
        return [results]

    scorers = dict.fromkeys(name for sample in samples.values() for name in sample["scores"])
    if not scorers and not all("error" in sample for sample in samples.values()):
        raise NoResultsError(
            f"{path} is an Inspect log that was never scored. Score it with `inspect score`."
        )
    scorer = options.scorer(path, scorers) if scorers else None
    results.rows = {
        place: attempt(sample, scorer) | {"model": spec["model"]} | _used(sample)
        for place, sample in samples.items()
    }
    results.own_scale, results.scorer = True, scorer
    results.reducers = dig(spec, "config", "epochs_reducer") or ()
    results.prompts = {sample["id"]: sample["prompt"] for sample in samples.values()}
    results.task_set = dig(spec, "dataset", "name")
    if not results.task_set:
        results.task_set, results.stated = _guess_task_set(results.prompts), False
    _describe_system(results, spec, log.get("plan") or {})
    return [results]


def _used(sample: Sample) -> Row:
    parts = usage(sample)
    if sample.get("cut_short"):
        return {"usage": parts, "cut_short": True}
    if not parts and "error" in sample and "calls" in sample:  # It broke before any call.
        parts = [Usage(None, (0, 0, 0, 0))]
    return {"usage": parts}


def _guess_task_set(prompts: Mapping[str, str]) -> str | None:
    """What ids such as HumanEval/0 begin with. Serial numbers need a task's text instead."""
    first = min(prompts, key=lambda task: (len(task), task))
    if is_serial(first):
        return f"tasks-{fingerprint(prompts[first])}"
    family, slash, _ = first.partition("/")
    return family if slash and all(task.startswith(f"{family}/") for task in prompts) else None


def _describe_system(results: Results, spec: Mapping[str, Any], plan: Mapping[str, Any]) -> None:
    steps = [
        (
            step["solver"].rpartition("/")[2],
            _arguments(step.get("params_passed", step.get("params"))),
        )
        for step in plan.get("steps") or ()
    ]
    agent = "+".join(name for name, _ in steps if name not in _PLAIN_STEPS)
    solver = (spec.get("solver") or "").replace("@", "/").rpartition("/")[2].removesuffix(".py")
    arguments = spec.get("solver_args")
    if spec.get("solver") == _LIST_OF_STEPS or solver in _PLAIN_STEPS:
        solver, arguments = "", None
    roles = {role: _settings(model) for role, model in (spec.get("model_roles") or {}).items()}
    results.name = agent_name(
        solver or agent, None if spec["model"] == _NO_MODEL else spec["model"]
    )
    results.traits = {
        "model": spec["model"],
        **{role: dig(model, "model") or model for role, model in roles.items()},
        **_settings(spec.get("model_generate_config") or {}),
        **_settings(spec.get("model_args") or {}),
        **_arguments(arguments),
        "roles": roles,
    }
    task = _arguments(spec.get("task_args")) | {"task": spec["task"].rpartition("/")[2]}
    results.selectors = task.keys()
    results.task_traits = {
        **task,
        **_settings(plan.get("config") or {}),
        **{n: v for n, v in (spec.get("config") or {}).items() if n.endswith("_limit")},
        "task_version": spec.get("task_version"),
        **{f"{name}.{key}": value for name, given in steps for key, value in given.items()},
        "steps": [name for name, _ in steps],
        "arguments": {str(number): given for number, (_, given) in enumerate(steps)},
    }


def _arguments(given: Mapping[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (given or {}).items() if name != "seed"}


def _settings(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    return {name: _settings(value) for name, value in given.items() if name not in _INCIDENTAL}
