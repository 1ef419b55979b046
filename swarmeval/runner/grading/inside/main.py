"""The two ways to run: for the agent on the visible tests, and for the host on the hidden ones."""

from __future__ import annotations

import marshal
import os
import sys
from contextlib import suppress

from .observe import copy_files, observe, remove
from .steps import as_word
from .workers import ForkServer

VISIBLE = "tests.txt"
READY = "ready"
_PR_SET_DUMPABLE = 4
_VISIBLE_TIMEOUT_S = 10


def main() -> None:
    sys.dont_write_bytecode = True
    if sys.argv[1:2] == ["hidden"]:
        for module in sys.argv[2:]:
            __import__(module)
        _report_hidden()
        os._exit(0)  # All is printed, and an orderly exit takes as long as a test.
    else:
        sys.exit(_run_visible())


def _run_visible() -> int:
    from .collect import collect
    from .transcript import failure, parse

    server = ForkServer()
    files = collect(os.getcwd())
    tests = parse(files[VISIBLE].decode())
    failed = 0
    for test in tests:
        steps = [(step.kind, step.code) for step in test.steps]
        why = failure(test, observe(steps, files, _VISIBLE_TIMEOUT_S, server))
        if why:
            failed += 1
            print(f"FAILED {test.name}\n{why}\n", flush=True)
    print(f"{len(tests) - failed} of {len(tests)} tests passed")
    return 1 if failed else 0


def _report_hidden() -> None:
    """Print `READY`, then one line of observations a test. The verdict is the host's."""
    # ctypes' own, which takes a third of the time to import.
    from _ctypes import call_function, dlopen, dlsym

    # Closes this process and its forks to tracing and to /proc, before any test is read.
    prctl = dlsym(dlopen(None), "prctl")  # type: ignore[arg-type]
    if call_function(prctl, (_PR_SET_DUMPABLE, 0, 0, 0, 0)):
        sys.exit("the grading process could not be protected")
    server = ForkServer()  # Also before: the solution will run in its forks.
    job = marshal.loads(sys.stdin.buffer.read())
    # If the input is a file, a wrapper such as `timeout` has it open too, and is not protected.
    with suppress(OSError):
        os.ftruncate(0, 0)
    for name in job["requires"]:
        if not any(os.access(f"{folder}/{name}", os.X_OK) for folder in os.get_exec_path()):
            sys.exit(f"the task needs {name}, which the sandbox lacks")
    # The sandbox can fork and can hold the files, so a fault after `READY` is the solution's.
    remove(copy_files(job["files"]))
    print(READY, flush=True)
    for number, steps in enumerate(job["tests"]):
        results = observe(steps, job["files"], job["timeout"], server)
        line = " ".join([str(number), *map(as_word, results)])
        print(signature(job["key"], line), line, flush=True)


def signature(key: str, line: str) -> str:
    """A provider may run us under a wrapper such as `timeout`, whose output others can write to."""
    from _blake2 import blake2b  # hashlib's own, without the wait for OpenSSL to load.

    return blake2b(line.encode(), key=key.encode(), digest_size=16).hexdigest()
