"""A task on disk: a folder, or one `.task` file that holds the same parts."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field

from swarmeval.errors import InputError, unknown_choice
from swarmeval.runner.grading.inside.collect import MOST_BYTES, MOST_FILES, is_kept
from swarmeval.runner.grading.inside.main import VISIBLE
from swarmeval.runner.grading.inside.transcript import parse
from swarmeval.runner.tasks.code import hidden
from swarmeval.runner.tasks.code.task import CodeTask, Files
from swarmeval.settings import Settings, check_settings, parse_toml

PROMPT = "prompt.md"
_PARTS = ("task.toml", PROMPT, "visible.txt", "hidden.txt", "hidden.py", "starter/", "reference/")
_MARKER = re.compile(r"^=== (.+?) ===[ \t]*(?:\n|\Z)", re.MULTILINE)


class TaskSettings(Settings):
    format: Literal[1] = 1
    scenario: str | None = Field(None, min_length=1)
    difficulty: int | None = Field(None, ge=1, le=5)
    timeout_s: float = Field(10.0, gt=0, le=3600)
    requires: tuple[str, ...] = ()
    visible_command: str | None = None


def read_task(path: Path, scenario: str) -> CodeTask:
    """`scenario` applies unless the task names its own."""
    try:
        parts = _read_folder(path) if path.is_dir() else _read_file(path)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None

    def text(name: str) -> str:
        return _decode(parts.get(name, b""), f"{path}: {name}")

    def under(prefix: str) -> Files:
        return {n.removeprefix(prefix): data for n, data in parts.items() if n.startswith(prefix)}

    settings = check_settings(TaskSettings, parse_toml(text("task.toml"), path), path)
    prompt = text(PROMPT).strip()
    if not prompt:
        raise InputError(f"{path}: {PROMPT} is missing or empty.")
    starter = under("starter/")
    if "visible.txt" in parts:
        if VISIBLE in starter or settings.visible_command or not parse(text("visible.txt")):
            raise InputError(
                f"{path}: visible.txt needs at least one step, and cannot be used together with "
                f"starter/{VISIBLE} or visible_command."
            )
        starter[VISIBLE] = text("visible.txt").encode()
    tests = hidden.from_transcript(text("hidden.txt"), f"{path}: hidden.txt")
    tests += hidden.from_python(text("hidden.py"), f"{path}: hidden.py")
    return CodeTask(
        id=path.name if path.is_dir() else path.stem,
        scenario=settings.scenario or scenario,
        prompt=prompt,
        starter=starter,
        reference=under("reference/"),
        hidden=hidden.checked(tests, str(path)),
        **settings.model_dump(exclude={"format", "scenario"}),
    )


def _read_folder(folder: Path) -> Files:
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    paths = {
        name: path
        for name, path in paths.items()
        if _is_part(name) and is_kept(name) and path.name != ".DS_Store"
    }
    for path in paths.values():
        if path.is_symlink():
            raise InputError(f"{path} is a link, which could expose other files. Copy it instead.")
    paths = {name: path for name, path in paths.items() if path.is_file()}
    _check_size(folder, len(paths), sum(path.stat().st_size for path in paths.values()))
    return {name: path.read_bytes() for name, path in paths.items()}


def _read_file(path: Path) -> Files:
    _check_size(path, 1, path.stat().st_size)
    head, *pieces = _MARKER.split(_decode(path.read_bytes(), str(path)))
    parts = {"task.toml": head}
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        if not _is_part(name):
            raise InputError(f"{path}: {unknown_choice('part', name, _PARTS[1:])}")
        if name in parts or {"", ".", ".."} & {*name.split("/")} or not is_kept(name):
            raise InputError(f"{path}: the part {name!r} is repeated, or is not a plain path.")
        parts[name] = text.rstrip("\n") + "\n" if text.strip() else ""
    _check_size(path, len(parts), 0)
    return {name: text.encode() for name, text in sorted(parts.items())}


def _is_part(name: str) -> bool:
    if name.startswith(("starter/", "reference/")):
        if ":" in name:
            raise InputError(f"{name}: Inspect cannot copy a file with a colon in its name.")
        return True
    return name in _PARTS


def _check_size(path: Path, files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise InputError(
            f"{path}: a task may hold {MOST_FILES:,} files and {MOST_BYTES >> 20} MB. "
            "Put anything larger in a container image."
        )


def _decode(data: bytes, where: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise InputError(f"{where} is not UTF-8 text. Save it as UTF-8.") from None
