"""The agent's working folder: filling it, reading it back, and showing what changed."""

import shlex
from base64 import b64decode, b64encode
from difflib import unified_diff
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.util import SandboxEnvironment, sandbox

from swarmeval.runner.grading.inside import PROGRAM, module_text, program
from swarmeval.runner.sandbox import WORKDIR
from swarmeval.runner.tasks.code.task import CodeTask, Files


class GradingError(RuntimeError):
    """There is no grade, and the solution is not known to be the cause."""


def sample_for(task: CodeTask, **fields: Any) -> Sample:
    """The Inspect sample for a task. It holds nothing of the hidden tests or the reference."""
    files = {**task.starter, **({PROGRAM: program().encode()} if task.has_transcript else {})}
    scripts = [f"./{path}" for path, data in files.items() if data.startswith(b"#!")]
    setup = f"#!/bin/sh\nchmod +x {shlex.join(scripts)}\n"
    defaults = {
        "id": task.id,
        "input": task.instructions,
        "files": {path: _data_uri(data) for path, data in files.items()},
        "setup": _data_uri(setup.encode()) if scripts else None,
    }
    return Sample(**{**defaults, **fields})


def _data_uri(data: bytes) -> str:
    """Inspect would take plain text for a path or a URL, if it looked like one."""
    return f"data:application/octet-stream;base64,{b64encode(data).decode()}"


async def snapshot(box: SandboxEnvironment | None = None) -> Files:
    """The regular files of the working folder, without caches, within `collect`'s limits."""
    command = ["python3", "-ISc", module_text("collect"), WORKDIR]
    try:
        result = await (box or sandbox("default")).exec(command, cwd="/", timeout=120)
        *lines, last = result.stdout.splitlines() or [""]
        if last != "end":
            raise ValueError(result.stderr.strip()[-300:] or f"exit status {result.returncode}")
        pairs = (line.split(" ") for line in lines)
        files = {bytes.fromhex(path).decode(): b64decode(data) for path, data in pairs}
    except Exception as error:
        raise GradingError(f"The working folder could not be read: {error}") from error
    # The listing comes from the agent's sandbox, and callers may write these paths on the host.
    return {path: data for path, data in files.items() if not {"", ".", ".."} & {*path.split("/")}}


def changes(task: CodeTask, files: Files) -> str:
    """A unified diff from the starter to `files`. Empty if nothing changed."""
    parts = []
    for path in sorted({*task.starter, *files}):
        before, after = task.starter.get(path), files.get(path)
        if before == after:
            continue
        old = "/dev/null" if before is None else f"a/{path}"
        new = "/dev/null" if after is None else f"b/{path}"
        sides = [(data or b"").decode(errors="replace") for data in (before, after)]
        if any("\0" in side for side in sides):
            parts.append(f"Binary files {old} and {new} differ")
            continue
        lines = unified_diff(sides[0].splitlines(), sides[1].splitlines(), old, new, lineterm="")
        parts += list(lines) or [f"--- {old}", f"+++ {new}"]
    return "".join(f"{line}\n" for line in parts)
