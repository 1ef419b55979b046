"""Lets a protected process import the solution without running it.

An import gives a stand-in whose functions are called in another process. Arguments and results
cross as literals, so an `assert` here compares plain data that the solution cannot reach.
"""

from __future__ import annotations

import ast
import builtins
from importlib.machinery import ModuleSpec
from types import ModuleType

from .values import show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TextIO

    from .workers import ForkServer


class StandIns:
    """An import hook for the modules among `paths`."""

    def __init__(self, paths: Iterable[str], server: ForkServer) -> None:
        #: Each module's name, and those of the packages around it.
        self.names: set[str] = set()
        for path in paths:
            if path.endswith(".py"):
                parts = path.removesuffix(".py").split("/")
                self.names.update(".".join(parts[: n + 1]) for n in range(len(parts)))
        self.server = server
        self.worker: tuple[TextIO, TextIO] | None = None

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
        try:
            self.worker = self.worker or self.server.start_calls()
            requests, replies = self.worker
            print(show(request), file=requests, flush=True)
            reply = replies.readline()
        except OSError:
            reply = ""  # The worker or its server has gone.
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
