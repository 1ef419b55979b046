"""Lets a protected process import the solution without running it.

An import gives a stand-in whose functions are called in another process. Arguments and results
cross as literals, so an `assert` here compares plain data that the solution cannot reach.
"""

from __future__ import annotations

import ast
import builtins
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from . import values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from subprocess import Popen


class StandIns:
    """An import hook for the modules among `paths`."""

    def __init__(self, paths: Iterable[str]) -> None:
        modules = [path[:-3].split("/") for path in paths if path.endswith(".py")]
        self.names = {".".join(parts[: n + 1]) for parts in modules for n in range(len(parts))}
        self.worker: Popen[str] | None = None

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.names:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def attribute(name: str) -> object:
            if name.startswith("__") or f"{module.__name__}.{name}" in self.names:
                raise AttributeError(name)
            return lambda *args, **kwargs: self.call(module.__name__, name, args, kwargs)

        vars(module)["__getattr__"] = attribute

    def call(self, *request: object) -> object:
        from subprocess import PIPE, Popen

        if not self.worker:  # A new interpreter: a fork would hold the tests in its memory.
            command = [sys.executable, "-IBc", vars(values)["TEXT"]]
            self.worker = Popen(command, stdin=PIPE, stdout=PIPE, encoding="utf-8")
        assert self.worker.stdout
        print(values.show(request), file=self.worker.stdin, flush=True)
        reply = self.worker.stdout.readline()
        if reply.startswith("raises "):
            classes, _, message = reply.partition(": ")
            for name in classes.split()[1:]:
                kind = getattr(builtins, name, None)
                if isinstance(kind, type) and issubclass(kind, Exception) and "Unicode" not in name:
                    raise kind(message.strip())
        try:
            return ast.literal_eval(reply)
        except (ValueError, SyntaxError, TypeError):
            # Not an Exception, which a test that expects one would take for a pass.
            raise SystemExit(f"the solution returned no plain data: {reply[:200]}") from None
