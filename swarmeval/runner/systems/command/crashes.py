"""Tells a command's own failure, which is graded, from one that its surroundings caused."""

import re

from inspect_ai.util import ExecResult

_KILLED = 137
_NO_SUCH_COMMAND = (126, 127)
#: Earlier lines may be about something that the command survived, such as a test that it ran.
_LAST_LINES = 5
#: An attempt's `problem` is cut at this length, and must not lose the end of the output.
_LONGEST_PROBLEM = 500
_ROOM_FOR_OUTPUT = 180

_OUT_OF_MEMORY = "it ran out of memory. Raise sandbox.memory_mb"
_NOT_INSTALLED = "something that it needs is not in its venv or its files"
#: What a program's last words show about the sandbox.
_SIGNS = {
    r"ModuleNotFoundError|ImportError|Cannot find module|command not found": _NOT_INSTALLED,
    r"name resolution|Name or service not known|Network is unreachable|Connection refused"
    r"|Connection error|ConnectError|EAI_AGAIN": (
        "it tried to reach the network, and the sandbox has none. A model's client must take its "
        "address from OPENAI_BASE_URL or ANTHROPIC_BASE_URL"
    ),
    r"APITimeoutError|Request timed out": "its client gave up waiting for a reply",
    r"MemoryError|Cannot allocate memory": _OUT_OF_MEMORY,
    r"can't start new thread|Resource temporarily unavailable": (
        "it ran out of threads. Raise sandbox.processes"
    ),
    r"No space left on device|File too large": "it ran out of disk space. Raise sandbox.disk_mb",
    r"Read-only file system": "it wrote outside its working folder and /tmp",
    r"(KeyError: |environment variable ).{0,3}[A-Z_]+_(KEY|TOKEN)\b": (
        "it needs a key, and the sandbox has none"
    ),
}


def outside_cause(result: ExecResult[str]) -> str | None:
    """What in the sandbox ended the command, if anything shows that."""
    lines = (result.stderr.strip() or result.stdout.strip()).splitlines()
    last_words = "\n".join(lines[-_LAST_LINES:])
    for sign, cause in _SIGNS.items():
        if re.search(sign, last_words):
            return cause
    if result.returncode == _KILLED:
        return _OUT_OF_MEMORY
    if result.returncode in _NO_SUCH_COMMAND:
        return _NOT_INSTALLED
    return None


def with_end_of_output(cause: str, result: ExecResult[str]) -> str:
    """The cause of an error, and the last of what the command printed on each stream."""
    ends = [" ".join(text[-2000:].split()) for text in (result.stdout, result.stderr)]
    ends = [end for end in ends if end]
    if not ends:
        return f"{cause} It printed nothing."
    start = f"{cause[: _LONGEST_PROBLEM - _ROOM_FOR_OUTPUT]} Its output ends:"
    each = (_LONGEST_PROBLEM - len(start)) // len(ends) - len(" | ")
    return f"{start} " + " | ".join(end[-each:] for end in ends)
