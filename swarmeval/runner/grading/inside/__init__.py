"""The program that runs tests inside a sandbox.

Its modules run on the sandbox's Python (3.9 or later), so they use the standard library alone and
import each other relatively. The host imports `transcript` too.
"""

from functools import cache
from pathlib import Path

#: Where the agent finds this program, to run the visible tests.
PROGRAM = ".check.py"
#: What the hidden tests need, in the order of their imports. The visible tests need two more.
HIDDEN_MODULES = ("values", "source", "steps", "workers", "isolation", "observe", "main")
_MODULES = ("transcript", "collect", *HIDDEN_MODULES)

_LOADER = """\
# Runs the tests in tests.txt. It is not part of the task.
import sys
sys.path[:] = sys.path[1:] if not sys.flags.isolated else sys.path
sys.modules["_check"] = type(sys)("_check")
for name, text in {sources!r}:
    module = sys.modules["_check." + name] = type(sys)("_check." + name)
    module.__package__ = "_check"
    exec(compile(text, "<check>", "exec"), vars(module))
module.main()
"""


def module_text(name: str) -> str:
    return Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8")


@cache
def program() -> str:
    """The whole program as one script."""
    return _LOADER.format(sources=[(name, module_text(name)) for name in _MODULES])
