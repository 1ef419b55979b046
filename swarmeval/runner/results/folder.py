"""Where a study keeps what."""

import errno
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from swarmeval.atomic import write_atomically
from swarmeval.errors import InputError, newer_format
from swarmeval.loaders.formats.study import OWN_FILES

_LOCK = ".lock"
_FORMAT = 1
#: What a run can leave before it has saved the terms, drafts of these included.
_LEFTOVER = re.compile(r"\.lock|helm-values\.yaml|\.(terms|[0-9a-f]{32})\.(json|yaml)")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class NoRoom(InputError):
    """The disk is full. The study's files are whole, and it can go on when there is room."""


class StudyFolder:
    def __init__(self, folder: Path) -> None:
        self.path = folder
        self.terms = folder / "terms.json"
        self.solver_files = folder / "solver_files.json"
        self.own_files = folder / OWN_FILES
        self.ledger = folder / "ledger.jsonl"
        self.logs = folder / "logs"
        self.ratings = folder / "ratings.json"
        self.reviews = folder / "reviews.json"
        self.attempts = folder / "attempts.jsonl"
        self.report = folder / "report"

    @classmethod
    def of(cls, study_file: Path, folder: Path | None) -> Self:
        """By default `NAME-results`, beside `NAME.toml`."""
        return cls(folder or study_file.with_name(f"{study_file.stem}-results"))

    def check(self) -> None:
        """Refuse a folder with other files, which a study might replace."""
        if not self.terms.exists() and not self._is_unused():
            raise InputError(f"{self.path} is neither a study's folder nor an empty one.")
        if self.logs.exists() and not self.ledger.exists():
            raise InputError(f"{self.ledger} is missing, so the study's spending is unknown.")
        # Now, and not once the money is spent.
        load_json(self.ratings)
        load_json(self.reviews)

    def _is_unused(self) -> bool:
        if not self.path.is_dir():
            return not self.path.exists()
        return all(_LEFTOVER.fullmatch(path.name) for path in self.path.iterdir())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for writing. Two runs at once would each spend the whole budget."""
        lock = FileLock(self.path / _LOCK, blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"Another swarmeval is working in {self.path}.") from None
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}.") from None
        try:
            yield
        except Exception as error:
            if not _is_full_disk(error):
                raise
            raise NoRoom(
                f"There is no room to write in {self.path}. What was saved is kept. "
                "Make room, and the same command goes on from there."
            ) from None
        finally:
            lock.release()


def _is_full_disk(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return any(_is_full_disk(inner) for inner in error.exceptions)
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def load_json(path: Path) -> dict[str, Any]:
    """What `save_json` wrote, or nothing if there is no file yet."""
    if not path.exists():
        return {}
    try:
        data = json.loads(path.read_bytes())
        if data["format"] <= _FORMAT:
            return dict(data[path.stem])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged. Restore it from a copy.") from None
    raise newer_format(path)


def save_json(path: Path, data: dict[str, Any], **more: object) -> None:
    """Write `data` under the file's own name, with any `more` keys beside it."""
    text = json.dumps({"format": _FORMAT, path.stem: data, **more}, ensure_ascii=False, indent=2)
    write_atomically(path, text.encode() + b"\n")
