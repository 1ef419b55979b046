"""An Inspect sandbox provider on bubblewrap.

A sandbox is one long-lived set of namespaces whose files are in memory, so nothing of it is left
on the host, even after SIGKILL. Everything goes through `supervisor.py`, which runs inside.
"""

import asyncio
import errno
import itertools
import json
import marshal
import os
import posixpath
from base64 import b64decode
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    sandboxenv,
)
from inspect_ai.util import concurrency as throttle

from swarmeval.runner.sandbox.jail import Jail, Mounts
from swarmeval.runner.sandbox.programs import MARSHAL_VERSION, Program, pack_program
from swarmeval.runner.sandbox.settings import GRADER, USER, WORKDIR

#: How much longer than a command's own limit the supervisor may take to answer.
_GRACE_S = 60
_CLOSING_S = 5

Message = dict[str, Any]


@sandboxenv(name="bubblewrap")
class BubblewrapSandbox(SandboxEnvironment):
    """Starts on first use, so a sandbox that is never used costs nothing."""

    def __init__(self, jail: Jail) -> None:
        super().__init__()
        self._jail = jail
        self._process: asyncio.subprocess.Process | None = None
        self._listener: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()
        self._waiting: dict[int, asyncio.Future[Message]] = {}
        self._ids = itertools.count(1)
        self._stopped: str | None = None

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> Jail:
        return Jail(**config)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        jail = config if isinstance(config, Jail) else Jail()
        return {"default": cls(jail), GRADER: cls(jail.model_copy(update={"mounts": Mounts()}))}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        await asyncio.gather(*(each.as_type(cls).close() for each in environments.values()))

    async def close(self) -> None:
        """End every process in the sandbox, and free its files."""
        self._stopped = self._stopped or "it was closed"
        if self._process and self._process.stdin and self._listener:
            # The supervisor exits at the end of its input. Killing it as it does so would race
            # with asyncio to reap it, which then prints a warning.
            self._process.stdin.close()
            await asyncio.wait([self._listener], timeout=_CLOSING_S)
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._listener

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        _check_user(user)
        timeout = timeout or self._jail.timeout_s
        slots = throttle("bubblewrap", 2 * (os.cpu_count() or 1), visible=False)
        async with slots if concurrency else nullcontext():
            reply = await self._ask(
                do="exec",
                cmd=[str(word) for word in cmd],
                input=_pack(input or b""),
                cwd=posixpath.join(WORKDIR, cwd or ""),
                env={str(name): str(value) for name, value in (env or {}).items()},
                timeout=timeout,
                limit=SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE,
            )
        if reply.get("errno") == errno.EACCES:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), cmd[0])
        if "errno" in reply:
            return ExecResult(False, 127, "", f"{cmd[0]}: {os.strerror(reply['errno'])}")
        out = b64decode(reply["stdout"]).decode(errors="replace")
        err = b64decode(reply["stderr"]).decode(errors="replace")
        if reply["timed_out"]:
            message = f"Command timed out after {timeout} seconds"
            raise SandboxTimeoutError(message, out + err, reason="command")
        if reply["too_long"]:
            limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR
            raise OutputLimitExceededError(limit, out + err)
        code = reply["code"] if reply["code"] >= 0 else 128 - reply["code"]
        return ExecResult(code == 0, code, out, err)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        await self._transfer(file, user, do="write", data=_pack(contents))

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...

    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...

    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        limits = SandboxEnvironmentLimits
        reply = await self._transfer(file, user, do="read", limit=limits.MAX_READ_FILE_SIZE)
        if "too_long" in reply:
            raise OutputLimitExceededError(limits.MAX_READ_FILE_SIZE_STR, None)
        data = b64decode(reply["data"])
        return data.decode() if text else data

    async def _transfer(self, file: str, user: str | None, **request: object) -> Message:
        _check_user(user)
        reply = await self._ask(path=posixpath.join(WORKDIR, file), **request)
        number = reply.get("errno")
        if number:
            # Inspect shows the model these three kinds, and ends the sample on any other.
            known = {errno.ENOENT: FileNotFoundError, errno.EISDIR: IsADirectoryError}
            raise known.get(number, PermissionError)(number, os.strerror(number), file)
        return reply

    async def _ask(self, **request: Any) -> Message:
        await self._start()
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        answer = self._waiting[number]
        self._send(id=number, **request)
        try:
            await asyncio.wait([answer], timeout=request.get("timeout", 0) + _GRACE_S)
        finally:
            del self._waiting[number]
            if not answer.done():
                self._send(id=number, do="cancel")
        if not answer.done() or not answer.result():
            raise self._unavailable()
        return answer.result()

    def _send(self, **message: object) -> None:
        if self._process and self._process.stdin and not self._stopped:
            self._process.stdin.write(marshal.dumps(message, MARSHAL_VERSION))

    def _unavailable(self) -> SandboxUnavailableError:
        return SandboxUnavailableError(f"The sandbox stopped: {self._stopped or 'no answer'}")

    async def _start(self) -> None:
        async with self._starting:
            if self._stopped:
                raise self._unavailable()
            if self._process:
                return
            jail = self._jail
            limits = map(str, (jail.memory_mb << 20, jail.processes, jail.disk_mb << 20))
            # The longest reply is one file, or two streams, at under two characters a byte.
            longest = 4 * max(
                SandboxEnvironmentLimits.MAX_READ_FILE_SIZE,
                SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE,
            )
            pipe = asyncio.subprocess.PIPE
            with jail.launch(*_supervisor().command("-IS", *limits)) as (args, options):
                try:
                    self._process = await asyncio.create_subprocess_exec(
                        *args, stdin=pipe, stdout=pipe, stderr=pipe, limit=longest, **options
                    )
                except OSError as error:
                    raise SandboxUnavailableError(f"bubblewrap did not start: {error}") from error
            assert self._process.stdin
            self._process.stdin.write(_supervisor().data)
            self._listener = asyncio.create_task(self._listen(self._process))

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout and process.stderr
        with suppress(ValueError):  # A line cut short: the sandbox was killed while it answered.
            async for line in process.stdout:
                reply = json.loads(line)
                answer = self._waiting.get(reply["id"])
                if answer:
                    answer.set_result(reply)
        if not process.stdout.at_eof():
            with suppress(ProcessLookupError):
                process.kill()
        reason = (await process.stderr.read(4096)).decode(errors="replace").strip()
        self._stopped = self._stopped or reason or "it was killed"
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_result({})
        await process.wait()


@cache
def _supervisor() -> Program:
    source = Path(__file__).with_name("supervisor.py").read_text(encoding="utf-8")
    return pack_program({"supervisor": source})


def _check_user(user: str | None) -> None:
    if user not in (None, "agent", str(USER)):
        raise SandboxUserUnsupportedError(f"This sandbox has one user, agent, and not {user!r}.")


def _pack(data: str | bytes) -> bytes:
    return data.encode(errors="replace") if isinstance(data, str) else bytes(data)
