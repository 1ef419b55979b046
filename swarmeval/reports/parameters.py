"""A notebook's parameters: which it declares, and how a command line spells their values."""

import ast
import json
import os
import re
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path, PurePath
from typing import Any

from swarmeval.bundled import NOTEBOOKS
from swarmeval.caller import RUNNING
from swarmeval.credentials import is_credential
from swarmeval.errors import InputError, unknown_choice

#: The notebook that reports on each kind of data, unless another is chosen.
BY_KIND = {"attempts": "comparison", "records": "records", "runs": "runs"}
#: All the notebooks that make reports.
BUNDLED = (*BY_KIND.values(), "leaderboard")
#: Parameters whose values are names, although they default to None: `7` is the name "7".
_NAMES = {
    "grades",
    *["paths", "candidate", "baselines", "by", "scorer", "rows", "task_set", "free", "prices"],
    *["kind", "since", "until", "split", "folders", "factor", "within", "systems"],
    *["calls", "labels", "cheaper_models"],
}
_STREAM = re.compile(r"/dev/(stdin$|fd/)")


def running(notebook: str) -> str:
    """Inside a kernel: the notebook that the report runs, which may be a copy of `notebook`."""
    return os.environ.get(RUNNING, notebook)


def notebook_file(notebook: str) -> Path:
    """The file of a bundled notebook's name, or of a path."""
    if notebook in BUNDLED:
        return NOTEBOOKS / f"{notebook}.ipynb"
    if not Path(notebook).suffix:
        raise unknown_choice("notebook", notebook, [*BUNDLED, "YOUR-OWN.ipynb"])
    return Path(notebook)


def read_notebook(path: Path) -> dict[str, Any]:
    """The JSON of a notebook, with each cell's source as one string."""
    try:
        notebook: dict[str, Any] = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is not a Jupyter notebook.") from None
    return notebook


def tags(cell: Mapping[str, Any]) -> list[str]:
    return list(cell.get("metadata", {}).get("tags", ()))


def declared(path: Path) -> dict[str, Any]:
    """The names that the cell tagged `parameters` assigns, with their defaults.

    A default that is not literal, plain data is `...`.
    """
    cells = read_notebook(path)["cells"]
    tagged = (cell for cell in cells if "parameters" in tags(cell))
    lines = next(tagged, {"source": ""})["source"].splitlines()
    try:
        module = ast.parse("\n".join(line for line in lines if not line.startswith(("%", "!"))))
    except SyntaxError as error:
        raise InputError(f"{path}: the parameters cell is not Python: {error.msg}.") from None
    defaults: dict[str, Any] = {}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                try:
                    defaults[name] = as_plain_data(value and ast.literal_eval(value))
                except (ValueError, TypeError):
                    defaults[name] = ...
    return defaults


def refuse_secrets(values: Mapping[str, object]) -> None:
    """A report is made to be passed around, and it records every parameter."""
    for name, value in values.items():
        if value and isinstance(value, str) and is_credential(name):
            raise InputError(
                f"The parameter {name} looks like a secret, and a report shows its parameters. "
                "Have the notebook read it from an environment variable."
            )


def refuse_pipes(words: Iterable[str]) -> None:
    """Files are read once to recognise them and again to load them, and a pipe loses its start."""
    for word in words:
        path = word.rpartition("=")[2]
        if _STREAM.match(path) or (os.path.exists(path) and Path(path).is_fifo()):  # noqa: PTH110
            raise InputError(f"{word} is a pipe, which can be read only once. Save it to a file.")


def from_word(name: str, word: str, default: object) -> Any:
    """The value of `-p NAME WORD`: JSON if it is JSON, else text. A name is never a number."""
    try:
        value = json.loads(word.lower() if word in ("True", "False") else word)
    except (ValueError, RecursionError):
        return word
    wants_text = name in _NAMES or isinstance(default, str)
    return word if wants_text and isinstance(value, int | float) else value


def to_word(name: str, value: object, default: object) -> str:
    """The word that `from_word` reads as `value`."""
    if isinstance(value, str) and value[:1] != "-" and from_word(name, value, default) == value:
        return value
    return json.dumps(value, ensure_ascii=False)


def as_plain_data(value: object) -> Any:
    """The value as JSON's types, which are the only ones that papermill passes on unharmed."""

    def convert(item: Any) -> object:
        if isinstance(item, PurePath | date):
            return str(item)
        if isinstance(item, Mapping):
            return dict(item)
        if isinstance(item, set | frozenset):
            return sorted(item)
        if hasattr(item, "dtype"):
            return item.tolist()
        raise InputError(
            f"A notebook cannot be given a {type(item).__name__}. "
            "Save it to a file, and pass the file's path."
        )

    return json.loads(json.dumps(value, default=convert))


def path_words(paths: object) -> list[str]:
    """Paths as a command line gives them. A dict of names becomes `NAME=PATH` words."""
    match as_plain_data(paths):
        case None:
            return []
        case dict(named):
            return [f"{name}={word}" for name, path in named.items() for word in path_words(path)]
        case list(several):
            return [word for path in several for word in path_words(path)]
        case str(word):
            return [word]
    raise InputError(f"{paths!r} is not a path.")
