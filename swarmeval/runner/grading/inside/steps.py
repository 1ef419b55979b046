"""Runs a test's steps in this process, and writes a line with the result of each."""

from __future__ import annotations

import ast
import os

from .values import show, show_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TextIO

    #: A step's kind and its code.
    Steps = Sequence[Sequence[str]]

#: The most that one test may report, in bytes of text.
MOST_OUTPUT = 200_000
_SIGPIPE = 13  # Importing signal would slow every start.


def run_steps(steps: Steps, scope: dict[str, object], results: TextIO) -> None:
    """Run them in the current folder. Python steps share the variables of `scope`."""
    folder = os.getcwd()
    for kind, code in steps:
        result = _shell(code, folder) if kind == "shell" else _python(code, scope)
        print(as_word(result), file=results, flush=True)


def as_word(result: str | None) -> str:
    """A result in hexadecimal, which needs no quoting. Importing json would slow every start."""
    if result is None:
        return "-"
    return "=" + result.encode("utf-8", "surrogatepass").hex()


def from_word(word: str) -> str | None:
    """The result that `as_word` was given. Any other text gives None."""
    if not word.startswith("="):
        return None
    try:
        return bytes.fromhex(word[1:]).decode("utf-8", "surrogatepass")
    except ValueError:
        return None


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
