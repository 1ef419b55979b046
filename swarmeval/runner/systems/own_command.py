"""A user's command, which runs in the sandbox. `relay_host` answers its model calls."""

from pathlib import Path

from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, TaskState
from inspect_ai.util import OutputLimitExceededError, sandbox

from swarmeval.runner.systems import relay
from swarmeval.runner.systems.agent import Job, Solve
from swarmeval.runner.systems.relay_host import relayed

#: Where a command's `files` are put: outside the working folder, so they are no part of a change.
SYSTEM_FOLDER = "/tmp/system"
#: The attempt's own limit ends a command, and counts no time that it spends waiting for its turn.
_NO_TIMEOUT_S = 1_000_000


def load_command(command: str, files: dict[str, bytes]) -> Solve:
    """`files` are copied to `SYSTEM_FOLDER` for each attempt."""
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
                async with relayed(state):
                    result = await sandbox().exec(
                        ["python3", "-Ic", program, command],
                        input=job.workspace.task.instructions,
                        env={"SYSTEM_FOLDER": SYSTEM_FOLDER},
                        timeout=_NO_TIMEOUT_S,
                        concurrency=False,  # It mostly waits for the model.
                    )
        except OutputLimitExceededError:
            raise job.meter.reached("output") from None
        answer = result.stdout if result.success else ""
        state.output = ModelOutput.from_content(str(state.model), answer)
        if result.success or job.meter.limit:
            return
        if not job.meter.entries and not await job.workspace.submission(state):
            said = (result.stderr or result.stdout).strip()[-300:]
            raise RuntimeError(f"The command did not start (status {result.returncode}): {said}")
        job.meter.outcome("agent", "command", ok=False)

    return solve
