"""Finds the user's own modules that a Python file imports, without running it."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import swarmeval

_NOT_THE_USERS = (
    Path(sysconfig.get_path("stdlib")).resolve(),
    Path(swarmeval.__file__).resolve().parent,
)


def is_installed(path: Path) -> bool:
    """Whether a file or folder is part of Python or of an installed library."""
    if "site-packages" in path.parts or "dist-packages" in path.parts:
        return True
    return any(path.is_relative_to(folder) for folder in _NOT_THE_USERS)


def imported_files(start: Path) -> set[Path]:
    """`start`, and the files that its import statements lead to, those inside functions too."""
    start = start.resolve()
    folders = [start.parent, *(Path(entry).resolve() for entry in sys.path)]
    folders = [folder for folder in folders if not is_installed(folder)]
    found = {start}
    waiting = [start]
    while waiting:
        for file in _direct_imports(waiting.pop(), folders):
            if file not in found and not is_installed(file):
                found.add(file)
                waiting.append(file)
    return found


def _direct_imports(path: Path, folders: list[Path]) -> Iterator[Path]:
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):  # Python reports it, if it is ever imported.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, folders)
        elif isinstance(node, ast.ImportFrom):
            # `from . import a` starts in the file's own folder, and each further dot one above.
            places = list(path.parents)[node.level - 1 : node.level] if node.level else folders
            for alias in node.names:  # A name that is imported from a package may be a module.
                name = f"{node.module}.{alias.name}" if node.module else alias.name
                yield from _module_files(name, places)


def _module_files(name: str, folders: list[Path]) -> list[Path]:
    """The files that run when a dotted name is imported, from the first folder that has any."""
    for folder in folders:
        candidates = []
        place = folder
        for part in name.split("."):
            candidates += [place / f"{part}.py", place / part / "__init__.py"]
            place = place / part
        files = [file for file in candidates if file.is_file()]
        if files:
            return files
    return []
