"""Picks a study's sandbox, or refuses before any money is spent."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from inspect_ai.util import SandboxEnvironmentSpec

import swarmeval
from swarmeval.atomic import write_atomically
from swarmeval.bundled import DATA
from swarmeval.errors import InputError
from swarmeval.runner.sandbox import bubblewrap  # noqa: F401  (Registers the provider.)
from swarmeval.runner.sandbox.containers import compose_config, helm_values
from swarmeval.runner.sandbox.jail import Jail
from swarmeval.runner.sandbox.settings import SandboxSettings
from swarmeval.runner.tasks import TaskSet
from swarmeval.text import listing

#: inspect-k8s-sandbox runs every operation in one pool of threads, by default 4 for each CPU. A
#: command holds a thread while it waits for replies that need another, so a full pool deadlocks.
#: This is above the attempts that can run at once. Threads start only when they are needed.
_POD_OPERATIONS = 10_000
_MISSING = (
    "import shutil, sys; assert sys.version_info >= (3, 9), 'python3 is older than 3.9';"
    "import ctypes; print(*(name for name in sys.argv[1:] if not shutil.which(name)))"
)


def choose_sandbox(
    settings: SandboxSettings, task_sets: Sequence[TaskSet], folder: Path
) -> SandboxEnvironmentSpec:
    """The sandbox for Inspect's `Task`. `folder` is the study's output folder."""
    private = {Path.cwd(), Path.home(), DATA, Path(swarmeval.__file__).parent, folder}
    for task_set in task_sets:
        private |= {path.parent if path.is_file() else path for path in task_set.private}
    jail = Jail(**settings.model_dump(), hidden=tuple(sorted(str(p.resolve()) for p in private)))
    programs = {name for task_set in task_sets for task in task_set.tasks for name in task.requires}

    providers = ("bubblewrap", "docker") if settings.provider == "auto" else (settings.provider,)
    problems = []
    for provider in providers:
        if provider == "bubblewrap":
            problem = _bubblewrap_problem(jail, sorted(programs))
            if not problem:
                return SandboxEnvironmentSpec("bubblewrap", jail)
        elif provider == "docker":
            problem = _docker_problem()
            if not problem:
                return SandboxEnvironmentSpec("docker", compose_config(settings))
        else:
            problem = _k8s_problem()
            if not problem:
                os.environ.setdefault("INSPECT_MAX_POD_OPS", str(_POD_OPERATIONS))
                values = folder.resolve() / "helm-values.yaml"
                write_atomically(values, json.dumps(helm_values(settings), indent=2).encode())
                return SandboxEnvironmentSpec("k8s", str(values))
        problems.append(f"- {provider}: {problem}")
    raise InputError(
        "\n".join(["Model-written code needs a sandbox, and none is ready.", *problems])
    )


def _bubblewrap_problem(jail: Jail, programs: Sequence[str]) -> str | None:
    install = (
        "Install bubblewrap 0.8 or later and the system's python3 "
        "(`apt install bubblewrap python3` or `dnf install bubblewrap python3`)"
    )
    if sys.platform != "linux":
        return "it runs only on Linux."
    if not shutil.which("bwrap"):
        return f"bwrap was not found. {install}."
    try:
        trial = jail.run("python3", "-ISc", _MISSING, *programs)
        failure = None
        if trial.returncode:
            failure = (trial.stderr.strip() or "no message").splitlines()[-1]
    except (OSError, subprocess.TimeoutExpired) as error:
        failure = str(error)
    if failure:
        return f"it did not start ({failure}). {install}, and allow unprivileged user namespaces."
    missing = trial.stdout.split()
    if missing:
        return f"the tasks need {listing(missing)}. Install with the system's package manager."
    return None


def _docker_problem() -> str | None:
    if not shutil.which("docker"):
        return "docker was not found. Install Docker Engine or Docker Desktop, with Compose."
    try:
        subprocess.run(["docker", "info"], capture_output=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return "`docker info` failed. Start the Docker engine, and check that you may use it."
    return None


def _k8s_problem() -> str | None:
    if not find_spec("k8s_sandbox"):
        return "its provider is missing. Run `pip install inspect-k8s-sandbox`."
    return None if shutil.which("helm") else "helm was not found. Install Helm."
