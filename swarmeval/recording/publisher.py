"""Keep a folder's attempts, records and run metrics in step with its journal."""

import atexit
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import pandas as pd
from filelock import FileLock

from swarmeval.pricing.prices import Prices
from swarmeval.recording.faults import log
from swarmeval.recording.journal import journal_of
from swarmeval.recording.replay import late_prices, plans, replay, stories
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
        #: What brings the files up to date, and raises nothing: the latest recorder's `write`.
        self.refresh: Callable[[], object] = lambda: None
        self._timer: threading.Timer | None = None
        self._published_bytes = 0
        self._took_s = 0.0
        self._pid = os.getpid()
        atexit.register(self._at_exit)

    def soon(self, refresh: Callable[[], object]) -> None:
        """Call `refresh` shortly in another thread, or at exit, unless `publish` comes first."""
        with self._scheduling:
            self.refresh = refresh
            if self._timer is None:
                self._timer = threading.Timer(max(LEAST_WAIT_S, _PATIENCE * self._took_s), refresh)
                self._timer.daemon = True
                self._timer.start()

    def publish(self, prices: Prices) -> pd.DataFrame | None:
        """Write every file from the journal, and return the attempts if there are any."""
        with self._writing:
            with self._scheduling:
                if self._timer:
                    self._timer.cancel()
                self._timer = None
            start = time.thread_time()
            try:
                return self._write(prices)
            finally:
                self._took_s = time.thread_time() - start

    def _write(self, prices: Prices) -> pd.DataFrame | None:
        journal = journal_of(self._folder)
        journal.sync()
        if not journal.folder.is_dir():
            return None
        with FileLock(journal.folder / "lock", timeout=_LOCK_WAIT_S):
            self._published_bytes = journal.size()
            told = stories(journal.read())
            if not told:
                return None
            ours = {story.began.attempt for story in told}
            if any(row.get("attempt_id") not in ours for row in written_rows(self._folder)):
                raise not_ours(self._folder / "attempts.jsonl", "from this journal")
            for story in told if prices.declared else ():
                for event in list(late_prices(story, prices)):
                    journal.append(event)
                    story.events.append(event)
            return write_study(self._folder, replay(told), **plans(told))

    def _at_exit(self) -> None:
        """Publish what is new, the work of child processes included, and save what is unsaved."""
        if self._pid != os.getpid():  # A forked child inherits its parent's exit handlers.
            return
        journal = journal_of(self._folder)
        with self._writing, suppress(OSError):
            if journal.size() not in (0, self._published_bytes):
                self.refresh()
        if rescued := journal.rescue():
            log.error(
                "swarmeval.Recorder could not write to %s, and kept the unsaved events in %s. Move "
                "that file to FOLDER/journal, then call swarmeval.Recorder(FOLDER).write().",
                self._folder,
                rescued,
            )


publisher_of = cache(Publisher)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=publisher_of.cache_clear)
