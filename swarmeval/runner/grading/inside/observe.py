"""Runs one test's steps on a fresh copy of the files, and reports what each step gave."""

from __future__ import annotations

import os
import select
import sys
import time
from contextlib import suppress

from .isolation import StandIns
from .source import Source
from .steps import MOST_OUTPUT, from_word, run_steps
from .workers import ForkServer, kill_group, silence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .steps import Steps

#: A result takes two characters for each of its bytes.
_MOST_READ = 2 * MOST_OUTPUT


def observe(
    steps: Steps, files: dict[str, bytes], timeout: float, server: ForkServer
) -> list[str | None]:
    """The result of each (kind, code), or None where there was none."""
    protected = {n: step for n, step in enumerate(steps) if step[0] == "examine"}
    exposed = {n: step for n, step in enumerate(steps) if n not in protected}
    results: dict[int, str | None] = {}
    folder = copy_files(files)
    if protected:
        found = _in_protected_child(list(protected.values()), files, folder, timeout, server)
        results.update(zip(protected, found))  # noqa: B905
    if exposed:
        found = _in_worker(list(exposed.values()), folder, timeout, server)
        results.update(zip(exposed, found))  # noqa: B905
    remove(folder)
    return [results.get(n) for n in range(len(steps))]


def copy_files(files: dict[str, bytes]) -> str:
    """Write the files in a new folder, and return its path."""
    folder = f"/tmp/check-{os.urandom(6).hex()}"
    os.mkdir(folder)
    for path, data in files.items():
        target = os.path.join(folder, path)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(target, "wb") as file:
            file.write(data)
        os.chmod(target, 0o755 if data.startswith(b"#!") else 0o644)
    return folder


def remove(folder: str) -> None:
    """Like `shutil.rmtree`, whose import takes longer than most tests. It raises nothing."""
    with suppress(OSError, RecursionError):
        for parent, folders, names in os.walk(folder, topdown=False):
            for path in (os.path.join(parent, name) for name in names + folders):
                (os.rmdir if os.path.isdir(path) and not os.path.islink(path) else os.unlink)(path)
        os.rmdir(folder)


def _in_protected_child(
    steps: Steps, files: dict[str, bytes], folder: str, timeout: float, server: ForkServer
) -> list[str | None]:
    """Run steps in a fork of this process. It calls the solution only through workers."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            os.chdir(folder)
            silence()
            sys.meta_path.append(StandIns(files, server))  # The standard library comes first.
            with open(writer, "w") as pipe:
                run_steps(steps, {"__name__": "test", "source": Source(files)}, pipe)
        finally:
            os._exit(0)
    os.close(writer)
    results = _read_results(reader, len(steps), timeout)
    os.close(reader)
    kill_group(child)
    server.stop_workers()  # They end at the same time as the child.
    os.waitpid(child, 0)
    return results


def _in_worker(steps: Steps, folder: str, timeout: float, server: ForkServer) -> list[str | None]:
    """Run steps beside the solution, in a process that holds nothing but those steps."""
    try:
        replies = server.start_steps(steps, folder)
    except OSError:  # A solution can kill the server, and then fails its tests.
        return []
    with replies:
        results = _read_results(replies.fileno(), len(steps), timeout)
    server.stop_workers()
    return results


def _read_results(pipe: int, count: int, timeout: float) -> list[str | None]:
    output, deadline = b"", time.monotonic() + timeout
    while output.count(b"\n") < count and len(output) < _MOST_READ:
        ready = select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]
        chunk = os.read(pipe, _MOST_READ - len(output)) if ready else b""
        if not chunk:
            break
        output += chunk
    *whole_lines, _ = output.decode(errors="replace").split("\n")
    return [from_word(line) for line in whole_lines]
