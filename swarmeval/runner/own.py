"""A user's own system: an Inspect solver or agent, or a command that runs in the sandbox."""

import asyncio
import itertools
import json
import runpy
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from inspect_ai.agent import AgentBridge, AgentState, as_solver, is_agent
from inspect_ai.agent._bridge.completions import inspect_completions_api_request
from inspect_ai.model import Model, get_model
from inspect_ai.solver import Generate, Solver, TaskState, chain
from inspect_ai.util import OutputLimitExceededError, sandbox

from swarmeval.errors import InputError, unknown_choice
from swarmeval.runner import relay
from swarmeval.runner.agent import Job
from swarmeval.runner.attempt import Solve
from swarmeval.runner.study import OwnSystem

#: Where a command's `files` are put: outside the working folder, so they are no part of a change.
SYSTEM_FOLDER = "/tmp/system"
MOST_FILE_BYTES = 50 << 20
_POLL_S = 0.05


def load_own(name: str, system: OwnSystem, base: Path, seconds: float) -> Solve:
    """`base` is the study file's folder, and `seconds` an attempt's limit."""
    if system.command:
        return _command(system.command, system_files(name, system, base), seconds)
    solver = _solver(name, system, base)

    async def solve(job: Job, state: TaskState, generate: Generate) -> None:
        state.messages = (await solver(state, generate)).messages

    return solve


def system_files(name: str, system: OwnSystem, base: Path) -> dict[str, bytes]:
    """The solver's file, or the command's files and folders, less hidden files such as `.env`."""
    paths = {}
    for word in [system.solver.partition("@")[0]] if system.solver else system.files:
        top = (base / word).resolve()
        if not top.exists():
            raise InputError(f"own.{name}: there is no {base / word}.")
        for path in [top] if top.is_file() else sorted(top.rglob("*")):
            inside = path.relative_to(top.parent)
            if path.is_file() and not any(p.startswith((".", "__pycache__")) for p in inside.parts):
                paths[inside.as_posix()] = path
    if sum(path.stat().st_size for path in paths.values()) > MOST_FILE_BYTES:
        raise InputError(f"own.{name}: its files are over {MOST_FILE_BYTES >> 20} MB.")
    return {inside: path.read_bytes() for inside, path in paths.items()}


def _solver(name: str, system: OwnSystem, base: Path) -> Solver:
    file, _, function = (system.solver or "").partition("@")
    path = base / file
    if not function or not path.is_file():
        raise InputError(f'own.{name}: write solver = "FILE.py@FUNCTION", with a file that exists.')
    sys.path.append(str(path.resolve().parent))  # So that it can import its neighbours.
    try:
        names = runpy.run_path(str(path))
        made = names[function](**system.args) if function in names else None
    except Exception as error:
        raise InputError(f"own.{name}: {path}: {type(error).__name__}: {error}") from error
    if function not in names:
        found = [each for each, value in names.items() if callable(value)]
        raise unknown_choice(f"function in {path}:", function, found)
    if not callable(made) and not isinstance(made, list):
        raise InputError(f"own.{name}: {function}() returns no Inspect solver or agent.")
    return as_solver(made) if is_agent(made) else chain(made)


def _command(command: str, files: dict[str, bytes], seconds: float) -> Solve:
    program = Path(relay.__file__).read_text(encoding="utf-8")

    async def solve(job: Job, state: TaskState, generate: Generate) -> None:
        for path, data in files.items():
            await sandbox().write_file(f"{SYSTEM_FOLDER}/{path}", data)
        models: dict[str, str | Model] = {"strong": get_model(role="strong", default=get_model())}
        bridge = AgentBridge(AgentState(messages=state.messages), model_aliases=models)
        replies: list[asyncio.Task[None]] = []
        listener = asyncio.create_task(_listen(bridge, replies))
        try:
            result = await sandbox().exec(
                ["python3", "-Ic", program, command],
                input=job.folder.task.instructions,
                env={"SYSTEM_FOLDER": SYSTEM_FOLDER},
                timeout=round(seconds) + 5,
                timeout_retry=False,
                concurrency=False,  # It mostly waits for the model.
            )
            listener.cancel()
            await asyncio.gather(*replies)  # Calls that were sent are paid for: learn their cost.
        except TimeoutError:
            raise job.tab.reached("seconds") from None
        except OutputLimitExceededError:
            raise job.tab.reached("output") from None
        finally:
            for task in [listener, *replies]:
                task.cancel()
            await asyncio.gather(listener, *replies, return_exceptions=True)
            state.messages = bridge.state.messages
        if result.returncode in (126, 127) and not job.tab.entries:
            raise RuntimeError(f"The command did not start: {result.stderr.strip()[-300:]}")
        if not result.success and not job.tab.limit:
            job.tab.outcome("agent", "command", ok=False)

    return solve


async def _listen(bridge: AgentBridge, replies: list[asyncio.Task[None]]) -> None:
    """Take the relay's requests in order, and answer them at the same time."""
    for number in itertools.count(1):
        while True:
            with suppress(FileNotFoundError):
                request = await sandbox().read_file(f"{relay.BOX}/{number}.request", text=False)
                break
            await asyncio.sleep(_POLL_S)
        replies.append(asyncio.create_task(_answer(bridge, number, request)))


async def _answer(bridge: AgentBridge, number: int, request: bytes) -> None:
    body: dict[str, Any]
    try:
        asked = json.loads(request)
        asked["model"] = "strong" if asked.get("model") == "strong" else "inspect"
        body = (await inspect_completions_api_request(asked, None, bridge)).model_dump(mode="json")
    except Exception as error:
        body = {"error": {"message": f"{type(error).__name__}: {error}"[:1000]}}
    await sandbox().write_file(f"{relay.BOX}/{number}.reply", json.dumps(body) + "\n")
