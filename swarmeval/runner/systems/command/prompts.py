"""Finds the prompts that are written in a command's files, and what its author calls each."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

#: A larger file is data, and not a prompt or a program.
_LARGEST_FILE = 200_000
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[sd]|[{}]")
_YAML_KEY = re.compile(r"^([A-Za-z_][\w-]*):", re.MULTILINE)
_YAML_FIELD = re.compile(r"^\s*[\w-]+:\s*[>|]?[+-]?", re.MULTILINE)
#: Words that say what kind of thing a variable holds, and not whose it is.
_FILLER = {"prompt", "prompts", "system", "sys", "instruction", "instructions", "template", "msg"}
_FILLER |= {"message", "messages", "content", "text", "agent", "node", "call", "role", "name"}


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
    for name, data in sorted(files.items()):
        if len(data) > _LARGEST_FILE:
            continue
        path = PurePosixPath(name)
        stem = _whose(path.stem) or _whose(path.parent.name) or "agent"
        text = data.decode(errors="replace")
        if path.suffix == ".py":
            prompts += _in_python(data, stem)
        elif path.suffix in (".yaml", ".yml"):
            prompts += _in_yaml(text, stem)
        elif path.suffix in (".txt", ".md", ".prompt", ".j2", ".jinja"):
            prompts.append(Prompt(_pieces(text), stem))
    return [prompt for prompt in prompts if prompt.pieces]


def single_spaced(text: str) -> str:
    return " ".join(text.split())


def _pieces(text: str) -> tuple[str, ...]:
    pieces = map(single_spaced, _PLACEHOLDER.split(text))
    return tuple(piece for piece in pieces if any(map(str.isalpha, piece)))


def _whose(identifier: str) -> str:
    """`PLANNER_SYSTEM_PROMPT` gives `planner`, and `system_prompt` gives nothing."""
    words = re.findall(r"[^\W_]+", identifier.lower())
    return "_".join(word for word in words if word not in _FILLER)


def _in_yaml(text: str, stem: str) -> Iterator[Prompt]:
    """Each value, owned by the top-level key that it lies under."""
    _, *keys_and_blocks = _YAML_KEY.split(text)
    for key, block in zip(keys_and_blocks[::2], keys_and_blocks[1::2], strict=True):
        for value in _YAML_FIELD.split(block):
            yield Prompt(_pieces(value.strip(" \r\n\"'>|")), _whose(key) or stem)


def _in_python(source: bytes, stem: str) -> list[Prompt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_strings(ast.parse(source), stem, is_named=False))
    except (SyntaxError, ValueError, RecursionError):  # It may be for another version of Python.
        return []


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
            label = _template(key)
            whose = _whose(label) if label.isidentifier() else ""
            if key:
                yield from _strings(key, owner, is_named=False)
            yield from _strings(value, whose or owner, is_named=False)
        return
    for child in ast.iter_child_nodes(node):
        yield from _strings(child, owner, is_named=is_named)


def _names_a_prompt(node: ast.Assign | ast.AnnAssign) -> bool:
    """False for `reply = ask("...")` in a function, whose own name says more about who asks."""
    value = node.value
    is_top_level = node.col_offset == 0
    is_text = isinstance(value, ast.Constant | ast.JoinedStr)
    return is_top_level or is_text or _makes_an_agent(value)


def _makes_an_agent(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and "agent" in ast.unparse(node.func).lower().split(".")[-1]


def _stated_name(node: ast.AST) -> str:
    """The `name` of a call such as `Agent(name="Planner", instructions=...)`."""
    if isinstance(node, ast.Call):
        for keyword in node.keywords:
            if keyword.arg == "name":
                return " ".join(_pieces(_template(keyword.value))).strip(" -_")
    return ""


def _template(node: ast.AST | None) -> str:
    """The text of a string, with `{}` for each value in an f-string. Empty for any other node."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_template(part) or "{}" for part in node.values)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return ""
