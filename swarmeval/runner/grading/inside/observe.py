"""Runs one test's steps on a fresh copy of the files, and reports what each step gave."""

from __future__ import annotations

import ast
import json
import os
import select
import sys
import time
from contextlib import suppress

from .isolation import StandIns
from .source import Source
from .values import show, show_error
from .workers import ForkServer, kill_child, silence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

#: The most that one test may report, in bytes.
MOST_OUTPUT = 200_000
_SIGPIPE = 13  # Importing signal would slow every start.


def observe(
    steps: Sequence[Sequence[str]], files: dict[str, bytes], timeout: float, server: ForkServer
) -> list[Any]:
    """The result of each (kind, code), or None where there was none."""
    folder = f"/tmp/check-{os.urandom(6).hex()}"
    os.mkdir(folder)
    for path, data in files.items():
        target = os.path.join(folder, path)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(target, "wb") as file:
            file.write(data)
        os.chmod(target, 0o755 if data.startswith(b"#!") else 0o644)

    seen: list[Any] = [None] * len(steps)
    for protected in (True, False):  # Two processes, so the solution never shares the first.
        chosen = {n: step for n, step in enumerate(steps) if (step[0] == "examine") == protected}
        if chosen:
            lines = _in_child(list(chosen.values()), files, folder, protected, timeout, server)
            for n, line in zip(chosen, lines):  # noqa: B905
                with suppress(ValueError, RecursionError):
                    result = json.loads(line)
                    seen[n] = result if isinstance(result, str) else None
    with suppress(OSError, RecursionError):
        _remove(folder)
    return seen


def _in_child(
    steps: list[Sequence[str]],
    files: dict[str, bytes],
    folder: str,
    protected: bool,
    timeout: float,
    server: ForkServer,
) -> list[bytes]:
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            os.chdir(folder)
            silence()
            scope: dict[str, object] = {"__name__": "test"}
            if protected:
                scope["source"] = Source(files)
                # Last, so that the standard library comes first.
                sys.meta_path.append(StandIns(files, server))
            else:
                server.socket.close()
                sys.path.insert(0, folder)
            with open(writer, "w") as results:
                for kind, code in steps:
                    result = _shell(code, folder) if kind == "shell" else _python(code, scope)
                    print(json.dumps(result), file=results, flush=True)
        finally:
            os._exit(0)
    os.close(writer)
    output, deadline = b"", time.monotonic() + timeout
    while output.count(b"\n") < len(steps) and len(output) < MOST_OUTPUT:
        ready = select.select([reader], [], [], max(0, deadline - time.monotonic()))[0]
        chunk = os.read(reader, MOST_OUTPUT - len(output)) if ready else b""
        if not chunk:
            break
        output += chunk
    os.close(reader)
    kill_child(child)
    if protected:
        server.stop_workers()
    return output.split(b"\n")


def _python(code: str, scope: dict[str, object]) -> str:
    """Run the statements, and show the value of the last if it is an expression."""
    try:
        tree = ast.parse(code)
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            tree.body.pop()
        exec(compile(tree, "<test>", "exec", dont_inherit=True), scope)
        if not isinstance(last, ast.Expr):
            return "None"
        return show(eval(compile(ast.Expression(last.value), "<test>", "eval"), scope))
    except BaseException as error:
        return show_error(error)


def _shell(code: str, folder: str) -> str:
    """Standard output, then `[status]` unless that is 0."""
    os.chdir(folder)
    with open(os.memfd_create("output"), "rb") as output:  # A pipe would wait for background jobs.
        pid = os.posix_spawnp(
            "bash",
            ["bash", "--norc", "-c", code],
            os.environ,
            file_actions=[(os.POSIX_SPAWN_DUP2, output.fileno(), 1)],
            setsigdef=[_SIGPIPE],
        )
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        output.seek(0)
        text = output.read(MOST_OUTPUT).decode(errors="replace")
    if not status:
        return text
    return text + ("\n" if text and not text.endswith("\n") else "") + f"[{status}]"


def _remove(folder: str) -> None:
    """Like `shutil.rmtree`, whose import takes longer than most tests."""
    for parent, folders, names in os.walk(folder, topdown=False):
        for path in (os.path.join(parent, name) for name in names + folders):
            (os.rmdir if os.path.isdir(path) and not os.path.islink(path) else os.unlink)(path)
    os.rmdir(folder)
