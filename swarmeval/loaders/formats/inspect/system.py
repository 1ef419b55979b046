"""The name and the settings of the system that an Inspect log ran."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import agent_name

#: Steps that put the question to the model, and do not make it another kind of system.
PLAIN_STEPS = frozenset(
    {"generate", "multiple_choice", "prompt_template", "use_tools"}
    | {"system_message", "user_message", "assistant_message"}
)
_LIST_OF_STEPS = "inspect_ai/chain"
#: The model of a run whose agents bring their own.
_NO_MODEL = "none/none"
#: Settings of a model that do not change what a system is.
_INCIDENTAL = frozenset(
    {"max_retries", "max_transient_retries", "max_connections", "adaptive_connections"}
    | {"timeout", "attempt_timeout", "stream_idle_timeout", "batch", "seed"}
    | {"cache", "cache_prompt", "base_url"}
)


class Step(NamedTuple):
    """One solver of a log's plan."""

    name: str
    arguments: dict[str, Any]


class System(NamedTuple):
    """The fields of a `RunSource` that tell one system from another."""

    name: str | None
    method: str
    traits: dict[str, Any]
    task_traits: dict[str, Any]
    selectors: Collection[str]


def describe_system(header: Mapping[str, Any]) -> System:
    """The system of a log's header."""
    spec, steps = header["eval"], _steps(header)
    solver = (spec.get("solver") or "").replace("@", "/").rpartition("/")[2].removesuffix(".py")
    if spec.get("solver") == _LIST_OF_STEPS or solver in PLAIN_STEPS:
        solver, solver_arguments = "", {}
    else:
        solver_arguments = _arguments(spec.get("solver_args"))
    agent = solver or "+".join(step.name for step in steps if step.name not in PLAIN_STEPS)
    model = None if spec["model"] == _NO_MODEL else spec["model"]

    roles = {role: _settings(given) for role, given in (spec.get("model_roles") or {}).items()}
    traits = {
        "model": spec["model"],
        **{role: dig(given, "model") or given for role, given in roles.items()},
        **_settings(spec.get("model_generate_config") or {}),
        **_settings(spec.get("model_args") or {}),
        **solver_arguments,
        "roles": roles,
    }
    task = _arguments(spec.get("task_args")) | {"task": spec["task"].rpartition("/")[2]}
    task_traits = task | _task_settings(header, steps)
    return System(agent_name(agent, model), agent or "generate", traits, task_traits, task.keys())


def _steps(header: Mapping[str, Any]) -> list[Step]:
    steps = []
    for step in dig(header, "plan", "steps") or ():
        arguments = step.get("params_passed", step.get("params"))
        steps.append(Step(step["solver"].rpartition("/")[2], _arguments(arguments)))
    return steps


def _task_settings(header: Mapping[str, Any], steps: list[Step]) -> dict[str, Any]:
    settings: dict[str, Any] = _settings(dig(header, "plan", "config") or {})
    for name, value in (dig(header, "eval", "config") or {}).items():
        if name.endswith("_limit"):
            settings[name] = value
    settings["task_version"] = dig(header, "eval", "task_version")
    for step in steps:
        for name, value in step.arguments.items():
            settings[f"{step.name}.{name}"] = value
    # These two tell apart the plans that use one solver twice.
    settings["steps"] = [step.name for step in steps]
    settings["arguments"] = {str(number): step.arguments for number, step in enumerate(steps)}
    return settings


def _arguments(given: Mapping[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (given or {}).items() if name != "seed"}


def _settings(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    return {name: _settings(value) for name, value in given.items() if name not in _INCIDENTAL}
