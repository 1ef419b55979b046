"""Questions about the solution's structure, answered from its text without running it."""

from __future__ import annotations

import ast

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCKS = (ast.If, ast.For, ast.While, ast.With, ast.Try)


class Source:
    """`where` is a file, a folder, or a definition such as `shop/cart.py:Cart.total`."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files

    def text(self, path: str) -> str:
        return self.files[path].decode()

    def nodes(self, where: str) -> list[ast.AST]:
        """Every syntax node, for questions that the other methods do not answer."""
        return [node for _, root in self._roots(where) for node in ast.walk(root)]

    def count(self, where: str, *kinds: str) -> int:
        """How many nodes are of these `ast` classes."""
        return sum(type(node).__name__ in kinds for node in self.nodes(where))

    def branches(self, where: str) -> int:
        """The number of `if`, `elif`, conditional expressions and `case` clauses."""
        return self.count(where, "If", "IfExp", "match_case")

    def literals(self, where: str, value: object) -> int:
        """How often a constant is written."""
        return sum(isinstance(n, ast.Constant) and n.value == value for n in self.nodes(where))

    def names(self, where: str) -> set[str]:
        """The variables, parameters and attributes that are mentioned."""
        names = [_name(node) for node in self.nodes(where)]
        return {name for name in names if name}

    def calls(self, where: str) -> set[str]:
        """The names of the functions and methods that are called."""
        return {_name(node.func) for node in self.nodes(where) if isinstance(node, ast.Call)}

    def defines(self, where: str) -> set[str]:
        """The functions and classes that are defined directly in it."""
        return {name for _, root in self._roots(where) for name in _definitions(root)}

    def imports(self, where: str) -> set[str]:
        """The modules that are imported, with their parent packages, by absolute name."""
        found = set()
        for path, root in self._roots(where):
            for node in ast.walk(root):
                if isinstance(node, ast.Import):
                    found |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    parts = path.split("/")[: -node.level] if node.level else []
                    parts += node.module.split(".") if node.module else []
                    found.add(".".join(parts))
                    inner = ("/".join([*parts, alias.name]) for alias in node.names)
                    found |= {name.replace("/", ".") for name in inner if self._is_module(name)}
        return {name.rsplit(".", n)[0] for name in found for n in range(name.count(".") + 1)}

    def longest(self, where: str) -> int:
        """The most statements in any one function, nested ones included and docstrings not."""
        return max(
            sum(isinstance(inner, ast.stmt) for inner in ast.walk(node))
            - 1
            - (ast.get_docstring(node) is not None)
            for node in self.nodes(where)
            if isinstance(node, _FUNCTIONS)
        )

    def depth(self, where: str) -> int:
        """The deepest nesting of if, for, while, with and try. An `elif` is no deeper."""
        return max(_depth(root) for _, root in self._roots(where))

    def _is_module(self, stem: str) -> bool:
        return any(path == f"{stem}.py" or path.startswith(f"{stem}/") for path in self.files)

    def _roots(self, where: str) -> list[tuple[str, ast.AST]]:
        place, _, inner = where.partition(":")
        roots = []
        for path, data in self.files.items():
            if path == place or (path.startswith(f"{place}/") and path.endswith(".py")):
                root: ast.AST = ast.parse(data, path)
                for name in filter(None, inner.split(".")):
                    root = _definitions(root)[name]
                roots.append((path, root))
        if not roots:
            raise FileNotFoundError(place)
        return roots


def _name(node: ast.AST) -> str:
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _definitions(root: ast.AST) -> dict[str, ast.AST]:
    children = ast.iter_child_nodes(root)
    return {node.name: node for node in children if isinstance(node, (*_FUNCTIONS, ast.ClassDef))}


def _depth(node: ast.AST) -> int:
    deepest = 0
    for child in ast.iter_child_nodes(node):
        is_elif = (
            isinstance(node, ast.If)
            and isinstance(child, ast.If)
            and child.col_offset == node.col_offset
        )
        deepest = max(deepest, _depth(child) + (isinstance(child, _BLOCKS) and not is_elif))
    return deepest
