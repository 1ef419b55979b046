"""The working folder of one attempt, inside its sandbox."""

import asyncio
import posixpath
import re

from inspect_ai.tool import ToolError
from inspect_ai.util import OutputLimitExceededError, sandbox

from swarmeval.runner.excerpts import MOST_OUTPUT, MOST_SHOWN, clip, fenced
from swarmeval.runner.grading import snapshot
from swarmeval.runner.sandbox import WORKDIR
from swarmeval.runner.tasks.code.task import CodeTask

#: Failed writes that are the agent's doing, and no fault of the sandbox.
_OWN_WRITE_FAULT = re.compile(
    "No space left on device|Read-only file system|Not a directory|File exists|File name too long"
)


class Workdir:
    def __init__(self, task: CodeTask, timeout_s: int) -> None:
        self.task, self.timeout_s = task, timeout_s
        #: Who wrote which path, in order.
        self.writes: list[tuple[str, str]] = []
        #: Held from the check for another agent's write until this one's is done.
        self.lock = asyncio.Lock()
        self._ran = False

    async def describe(self) -> str:
        """Every text file as it is now, the task's own first, as far as `MOST_SHOWN` goes."""
        files = await snapshot() if self.writes or self._ran else self.task.starter
        parts, room = [], MOST_SHOWN
        for path in sorted(files, key=lambda path: path not in self.task.editable):
            if len(files[path]) > room or b"\0" in files[path]:
                parts.append(f"{path} ({len(files[path]):,} bytes, not shown)")
            else:
                parts.append(fenced(path, files[path].decode(errors="replace")))
                room -= len(files[path])
        return "\n\n".join(["The files now:", *parts]) if parts else "The folder is empty."

    async def test(self) -> tuple[bool, str]:
        """Whether the visible tests pass, and a report. A task without any passes."""
        if not self.task.test_command:
            return True, "There are no visible tests."
        passed, output = await self.run(self.task.test_command)
        return passed, "The visible tests pass." if passed else f"The visible tests fail:\n{output}"

    async def run(self, command: str) -> tuple[bool, str]:
        self._ran = True
        try:
            result = await sandbox().exec(
                ["bash", "-c", command], timeout=self.timeout_s, timeout_retry=False
            )
        except TimeoutError:
            return False, f"Stopped after {self.timeout_s} seconds."
        except OutputLimitExceededError:
            return False, "Stopped: too much output."
        output = clip(result.stdout + result.stderr, MOST_OUTPUT).rstrip()
        return result.success, f"{output}\nExit status {result.returncode}.".lstrip()

    async def read(self, path: str) -> str:
        try:
            return (await sandbox().read_file(path, text=False)).decode(errors="replace")
        except (OSError, ValueError, OutputLimitExceededError) as error:
            raise ToolError(f"Cannot read {path}: {error}") from error

    async def write(self, role: str, path: str, content: str) -> None:
        try:
            await sandbox().write_file(path, content)
        except (OSError, ValueError) as error:
            raise ToolError(f"Cannot write {path}: {error}") from error
        except RuntimeError as error:  # Docker's and Kubernetes' class for any other failed write.
            reason = _OWN_WRITE_FAULT.search(str(error))
            if not reason:
                raise
            raise ToolError(f"Cannot write {path}: {reason[0]}") from error
        self.writes.append((role, path))


def plain_path(path: str) -> str:
    """One spelling for each file."""
    return posixpath.normpath(path).removeprefix(f"{WORKDIR}/")
