"""Finds the prompts that are written in a command's files, and what its author calls each."""

import ast
import json
import re
import tomllib
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

import yaml

#: A larger file is data, and not a prompt or a program.
_LARGEST_FILE = 200_000
#: Files are read from the top folder down, so what is left unread is likely a copied library.
_MOST_BYTES = 2_000_000
_TEXT_SUFFIXES = (".txt", ".md", ".prompt", ".j2", ".jinja")
_SUFFIXES = (".py", ".yaml", ".yml", ".json", ".toml", *_TEXT_SUFFIXES)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[sd]|[{}]")
#: Classes such as AutoGen's `AssistantAgent`. A plain `Agent`, as in pydantic-ai, takes a model.
_NAME_COMES_FIRST = re.compile(r"\wAgent$")
#: Words that say what kind of thing a variable holds, and not whose it is.
_FILLER = {"prompt", "prompts", "system", "sys", "instruction", "instructions", "template", "msg"}
_FILLER |= {"message", "messages", "content", "text", "agent", "node", "call", "role", "name"}
_FILLER |= {"goal", "backstory", "description"}


@dataclass(frozen=True)
class Prompt:
    """A string in the command's files."""

    #: Its fixed parts, between any placeholders, with single spaces.
    pieces: tuple[str, ...]
    owner: str
    #: Whether `owner` is an agent's stated name, and not only that of a variable or function.
    is_named: bool = False


def find_prompts(files: Mapping[str, bytes]) -> list[Prompt]:
    """Every string that could be part of a prompt, in the order of the files and their lines."""
    prompts: list[Prompt] = []
    room = _MOST_BYTES
    for name in sorted(files, key=lambda name: (name.count("/"), name)):
        data = files[name]
        if name.endswith(_SUFFIXES) and len(data) <= min(_LARGEST_FILE, room):
            room -= len(data)
            # A file that does not parse may be for another version of Python, or a template.
            with suppress(SyntaxError, ValueError, RecursionError, yaml.YAMLError):
                prompts += _in_file(PurePosixPath(name), data)
    return [prompt for prompt in prompts if prompt.pieces]


def _in_file(path: PurePosixPath, data: bytes) -> Iterator[Prompt]:
    stem = _whose(path.stem) or _whose(path.parent.name) or "agent"
    if path.suffix == ".py":
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(data)
        return _strings(module, stem, is_named=False)
    text = data.decode("utf-8-sig")
    if path.suffix == ".json":
        return _in_data(json.loads(text), stem, set())
    if path.suffix == ".toml":
        return _in_data(tomllib.loads(text), stem, set())
    if path.suffix in _TEXT_SUFFIXES:
        return iter([Prompt(_pieces(text), stem)])
    return _in_data(yaml.safe_load(text), stem, set())


def single_spaced(text: str) -> str:
    return " ".join(text.split())


def _pieces(text: str) -> tuple[str, ...]:
    pieces = map(single_spaced, _PLACEHOLDER.split(text))
    return tuple(piece for piece in pieces if any(map(str.isalpha, piece)))


def _whose(identifier: str) -> str:
    """`PLANNER_SYSTEM_PROMPT` gives `planner`, and `system_prompt` gives nothing."""
    words = re.findall(r"[^\W_]+", identifier.lower())
    return "_".join(word for word in words if word not in _FILLER)


def _in_data(value: object, owner: str, seen: set[int]) -> Iterator[Prompt]:
    """Each string, owned by the `name` beside it, or else by the key that it lies under."""
    if isinstance(value, str):
        yield Prompt(_pieces(value), owner)
    if id(value) in seen:  # YAML can refer to one list many times.
        return
    seen.add(id(value))
    if isinstance(value, list):
        for item in value:
            yield from _in_data(item, owner, seen)
    elif isinstance(value, dict):
        name = value.get("name")
        for key, item in value.items():
            whose = name if isinstance(name, str) else _whose_key(str(key))
            yield from _in_data(item, whose or owner, seen)


def _whose_key(key: str) -> str:
    return _whose(key) if key.replace("-", "_").isidentifier() else ""


def _strings(node: ast.AST, owner: str, *, is_named: bool) -> Iterator[Prompt]:
    if isinstance(node, ast.Constant | ast.JoinedStr):
        yield Prompt(_pieces(_template(node)), owner, is_named)
        return

    stated = _stated_name(node)
    if stated:
        owner, is_named = stated, True
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        owner = _whose(node.name) or owner
    elif isinstance(node, ast.Assign | ast.AnnAssign) and _names_a_prompt(node):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        owner = _whose(getattr(target, "id", None) or getattr(target, "attr", "")) or owner

    if isinstance(node, ast.Dict) and not is_named:
        for key, value in zip(node.keys, node.values, strict=True):
            whose = _whose_key(_template(key))
            if key:
                yield from _strings(key, owner, is_named=False)
            yield from _strings(value, whose or owner, is_named=False)
        return
    for child in ast.iter_child_nodes(node):
        if not _describes_to_others(node, child):
            yield from _strings(child, owner, is_named=is_named)


def _describes_to_others(node: ast.AST, child: ast.AST) -> bool:
    """Whether `child` describes an agent or a tool, and so is in the prompt of whoever calls it."""
    if isinstance(child, ast.keyword):
        return bool(_stated_name(node)) and (child.arg or "").endswith("description")
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        is_docstring = child is node.body[0] and ast.get_docstring(node) is not None
        return is_docstring and any("tool" in ast.unparse(each) for each in node.decorator_list)
    if isinstance(node, ast.ClassDef) and isinstance(child, ast.Assign | ast.AnnAssign):
        return any(ast.unparse(base).endswith("Tool") for base in node.bases)
    return False


def _names_a_prompt(node: ast.Assign | ast.AnnAssign) -> bool:
    """False for `reply = ask("...")` in a function, whose own name says more about who asks."""
    value = node.value
    is_top_level = node.col_offset == 0
    is_text = isinstance(value, ast.Constant | ast.JoinedStr)
    return is_top_level or is_text or _makes_an_agent(value)


def _makes_an_agent(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and "agent" in ast.unparse(node.func).lower().split(".")[-1]


def _stated_name(node: ast.AST) -> str:
    """The name in a call such as `Agent(name="Planner")` or `AssistantAgent("planner", ...)`."""
    if not isinstance(node, ast.Call):
        return ""
    for keyword in node.keywords:
        if keyword.arg == "name":
            return " ".join(_pieces(_template(keyword.value))).strip(" -_")
    if node.args and _NAME_COMES_FIRST.search(ast.unparse(node.func)):
        name = " ".join(_pieces(_template(node.args[0]))).strip(" -_")
        if name.isidentifier():  # Otherwise it is a prompt or a model.
            return name
    return ""


def _template(node: ast.AST | None) -> str:
    """The text of a string, with `{}` for each value in an f-string. Empty for any other node."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_template(part) or "{}" for part in node.values)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return ""
