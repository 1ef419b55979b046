"""Where a study keeps what."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from swarmeval.errors import InputError, newer_format

_LOCK = ".lock"
_FORMAT = 1


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.terms = folder / "terms.json"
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
        if self.folder.exists() and not self.terms.exists():
            ours = {_LOCK, "helm-values.yaml"}
            if not self.folder.is_dir() or {p.name for p in self.folder.iterdir()} - ours:
                raise InputError(f"{self.folder} is neither a study's folder nor an empty one.")
        if self.logs.exists() and not self.ledger.exists():
            raise InputError(f"{self.ledger} is missing, so the study's spending is unknown.")
        # Now, and not once the money is spent.
        load_json(self.ratings)
        load_json(self.reviews)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Two runs at once would each spend the whole budget."""
        lock = FileLock(self.folder / _LOCK, blocking=False)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"Another swarmeval is working in {self.folder}.") from None
        except OSError as error:
            raise InputError(f"{self.folder} cannot be written: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()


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


def save_json(path: Path, data: dict[str, Any]) -> None:
    text = json.dumps({"format": _FORMAT, path.stem: data}, ensure_ascii=False, indent=2)
    draft = path.with_name(f".{path.name}")
    draft.write_text(text + "\n", encoding="utf-8")
    draft.replace(path)
