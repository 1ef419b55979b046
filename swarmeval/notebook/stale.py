"""Keep a notebook from showing the results of an earlier run after one of its cells has failed.

A kernel keeps its variables when a cell fails, and "Run All" does not always stop at the failure.
The later cells would then show the old results under the new parameters. Here they are refused.
No variable is deleted, and the user's own variables are never refused.
"""

import ast
import re
from typing import Any

from IPython.core.error import InputRejected

from swarmeval.errors import InputError

#: The start of `name = ...` or `first, second = ...`. It also matches in a cell with bad syntax.
_ASSIGNMENT = re.compile(r"^(\w+(?: *, *\w+)*) *=(?!=)", re.MULTILINE)


class StaleResultError(InputError, InputRejected):
    """A cell uses a variable that is left over from an earlier run."""


def assigned_names(cell: str) -> list[str]:
    """The names that a cell assigns outside any loop, function or other indented block."""
    names = []
    for targets in _ASSIGNMENT.findall(cell):
        names += targets.replace(" ", "").split(",")
    return names


class StaleGuard(ast.NodeTransformer):
    """Watches the cells that a kernel runs.

    `parameters` and `results` are the notebook's variables. A result is taken to depend on every
    parameter, and on every result before it in the list.
    """

    def __init__(self) -> None:
        self.parameters: list[str] = []
        self.results: list[str] = []
        self._outdated: set[str] = set()  # Something that they depend on was assigned again.
        self._refused: set[str] = set()  # They were outdated when a cell failed.

    @classmethod
    def of(cls, shell: Any) -> "StaleGuard":
        """The guard of an IPython shell. The first call installs it."""
        for transformer in shell.ast_transformers:
            if isinstance(transformer, cls):
                return transformer
        guard = cls()
        shell.ast_transformers.append(guard)
        shell.events.register("post_run_cell", guard.after_cell)
        return guard

    def visit(self, node: ast.AST) -> ast.AST:
        """IPython calls this before it runs a cell. A cell may use what it assigns itself."""
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        used = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        self.refuse_stale(used - assigned)
        return node

    def refuse_stale(self, names: set[str]) -> None:
        """Raise an error if one of these variables is left over from before a failure."""
        stale = sorted(names & self._refused)
        if stale:
            raise StaleResultError(
                f"A cell failed, so `{stale[0]}` is not up to date. "
                "Fix that cell, then choose Run > Run All Cells."
            )

    def after_cell(self, outcome: Any) -> None:
        """IPython calls this after each cell, whether or not it failed."""
        assigned = set(assigned_names(outcome.info.raw_cell or ""))
        self._outdated |= self._results_after(assigned)
        if outcome.success:
            self._outdated -= assigned
            self._refused -= assigned
        else:
            self._outdated |= assigned & {*self.parameters, *self.results}
            self._refused |= self._outdated

    def _results_after(self, assigned: set[str]) -> set[str]:
        if assigned.intersection(self.parameters):
            return set(self.results)
        for position, name in enumerate(self.results):
            if name in assigned:
                return set(self.results[position:])
        return set()
