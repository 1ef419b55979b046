"""A user's own system: an Inspect solver or agent, or a command that runs in the sandbox."""

import asyncio
import itertools
import json
import runpy
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from anyio import CancelScope
from inspect_ai.agent import AgentBridge, AgentState, as_solver, is_agent
from inspect_ai.model import Model, get_model
from inspect_ai.solver import Generate, Solver, TaskState, chain
from inspect_ai.util import OutputLimitExceededError, sandbox

from swarmeval.errors import InputError, unknown_choice
from swarmeval.runner.attempt import Solve
from swarmeval.runner.config import OwnSystem
from swarmeval.runner.grading import changes, snapshot
from swarmeval.runner.systems import relay
from swarmeval.runner.systems.agent import Job

#: Where a command's `files` are put: outside the working folder, so they are no part of a change.
SYSTEM_FOLDER = "/tmp/system"
MOST_FILE_BYTES = 50 << 20
_POLL_S = 0.05
#: The attempt's own limit ends a command, and counts no time that it spends waiting for its turn.
_NO_TIMEOUT_S = 1_000_000


def load_own(name: str, system: OwnSystem, base: Path) -> Solve:
    """`base` is the study file's folder."""
    if system.command:
        return _command(system.command, system_files(name, system, base))
    solver = _solver(name, system, base)

    async def solve(job: Job, state: TaskState, generate: Generate) -> None:
        state.messages = (await solver(state, generate)).messages

    return solve


def system_files(name: str, system: OwnSystem, base: Path) -> dict[str, bytes]:
    """The solver's file, or the command's files and folders, less hidden files such as `.env`."""
    paths: dict[str, Path] = {}
    for word in [system.solver.partition("@")[0]] if system.solver else system.files:
        top = (base / word).resolve()
        if not top.exists():
            raise InputError(f"own.{name}: there is no {base / word}.")
        for path in [top] if top.is_file() else sorted(top.rglob("*")):
            inside = path.relative_to(top.parent)
            if not path.is_file() or any(p.startswith((".", "__pycache__")) for p in inside.parts):
                continue
            if paths.setdefault(inside.as_posix(), path) != path:
                raise InputError(f"own.{name}: two of its files would be {inside}. Rename one.")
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


def _command(command: str, files: dict[str, bytes]) -> Solve:
    # Inspect's private names are imported late, so that a move of one breaks only commands.
    from inspect_ai._util.working import untracked_sandbox_execs

    program = Path(relay.__file__).read_text(encoding="utf-8")
    files = {f"{SYSTEM_FOLDER}/{path}": data for path, data in files.items()}
    programs = [path for path, data in files.items() if data.startswith((b"#!", b"\x7fELF"))]

    async def solve(job: Job, state: TaskState, generate: Generate) -> None:
        for path, data in files.items():
            await sandbox().write_file(path, data)
        if programs:
            await sandbox().exec(["chmod", "+x", *programs])
        try:
            with untracked_sandbox_execs():
                async with _relayed(state):
                    result = await sandbox().exec(
                        ["python3", "-Ic", program, command],
                        input=job.folder.task.instructions,
                        env={"SYSTEM_FOLDER": SYSTEM_FOLDER},
                        timeout=_NO_TIMEOUT_S,
                        concurrency=False,  # It mostly waits for the model.
                    )
        except OutputLimitExceededError:
            raise job.meter.reached("output") from None
        if result.success or job.meter.limit:
            return
        if not job.meter.entries and not changes(job.folder.task, await snapshot()):
            said = (result.stderr or result.stdout).strip()[-300:]
            raise RuntimeError(f"The command did not start (status {result.returncode}): {said}")
        job.meter.outcome("agent", "command", ok=False)

    return solve


@asynccontextmanager
async def _relayed(state: TaskState) -> AsyncIterator[None]:
    """Answer the model calls of a command that runs meanwhile."""
    models: dict[str, str | Model] = {"strong": get_model(role="strong", default=get_model())}
    bridge = AgentBridge(AgentState(messages=state.messages), model_aliases=models)
    replies: list[asyncio.Task[None]] = []
    listener = asyncio.create_task(_listen(bridge, replies))
    try:
        yield
        listener.cancel()
        await asyncio.gather(*replies)  # Calls that were sent are paid for: learn their cost.
    finally:
        state.messages = bridge.state.messages
        for task in [listener, *replies]:
            task.cancel()
        with CancelScope(shield=True):  # The ledger must have their ends before the row is made.
            await asyncio.gather(listener, *replies, return_exceptions=True)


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
        from inspect_ai.agent._bridge.completions import inspect_completions_api_request

        asked = json.loads(request)
        asked["model"] = "strong" if asked.get("model") == "strong" else "inspect"
        body = (await inspect_completions_api_request(asked, None, bridge)).model_dump(mode="json")
    except Exception as error:
        body = {"error": {"message": f"{type(error).__name__}: {error}"[:1000]}}
    await sandbox().write_file(f"{relay.BOX}/{number}.reply", json.dumps(body) + "\n")
