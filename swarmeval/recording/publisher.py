"""Keep a folder's attempts, records and run metrics in step with its journal."""

import atexit
import os
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from swarmeval.loaders.prices import Prices
from swarmeval.recording.journal import journal_of
from swarmeval.recording.replay import replay, stories
from swarmeval.recording.study import not_ours, write_study, written_rows

#: A refresh waits this many seconds at least, and this many times as long as the last one took.
LEAST_WAIT_S, _PATIENCE = 1.0, 20
_LOCK_WAIT_S = 600


class Publisher:
    """Use `publisher_of`, which gives the one that all threads of this process share."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writing = threading.RLock()
        self._scheduling = threading.RLock()
        self._due: tuple[threading.Timer, Callable[[], object]] | None = None
        self._took_s = 0.0
        self._pid = os.getpid()
        atexit.register(self._at_exit)

    def soon(self, refresh: Callable[[], object]) -> None:
        """Call `refresh` shortly in another thread, or at exit, unless `publish` comes first."""
        with self._scheduling:
            if self._due is None:
                timer = threading.Timer(max(LEAST_WAIT_S, _PATIENCE * self._took_s), refresh)
                timer.daemon = True
                self._due = timer, refresh
                timer.start()

    def publish(self, prices: Prices, **plan: Any) -> pd.DataFrame | None:
        """Write every file from the journal, and return the attempts if there are any."""
        with self._writing:
            with self._scheduling:
                if self._due:
                    self._due[0].cancel()
                self._due = None
            start = time.thread_time()
            try:
                return self._write(prices, plan)
            finally:
                self._took_s = time.thread_time() - start

    def _write(self, prices: Prices, plan: dict[str, Any]) -> pd.DataFrame | None:
        journal = journal_of(self._folder)
        journal.sync()
        if not journal.folder.is_dir():
            return None
        with FileLock(journal.folder / "lock", timeout=_LOCK_WAIT_S):
            told = stories(journal.read())
            if not told:
                return None
            ours = {story.began.attempt for story in told}
            if any(row.get("attempt_id") not in ours for row in written_rows(self._folder)):
                raise not_ours(self._folder / "attempts.jsonl", "from this journal")
            return write_study(self._folder, replay(told, prices), **plan)

    def _at_exit(self) -> None:
        if self._pid == os.getpid():  # A forked child inherits its parent's exit handlers.
            with self._writing:
                if due := self._due:
                    due[1]()


publisher_of = cache(Publisher)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=publisher_of.cache_clear)
