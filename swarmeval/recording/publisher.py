"""Keep a folder's attempts, records and run metrics in step with its journal."""

import atexit
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import pandas as pd
from filelock import FileLock

from swarmeval.loaders.formats.recorder import events as ev
from swarmeval.loaders.formats.recorder.attempt_events import AttemptEvents, by_attempt
from swarmeval.loaders.formats.recorder.folder import ATTEMPTS, journal_sizes, stamp
from swarmeval.loaders.formats.recorder.journal import read_journal
from swarmeval.loaders.formats.recorder.replay import replay
from swarmeval.pricing.prices import Prices
from swarmeval.recording.faults import log
from swarmeval.recording.journal import journal_of
from swarmeval.recording.study import not_ours, write_files, written_rows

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
            sizes, recorded = self._read()
            if not recorded:
                return None
            earlier = written_rows(self._folder)
            ours = {each.began.attempt for each in recorded}
            if any(row.get("attempt_id") not in ours for row in earlier):
                raise not_ours(self._folder / ATTEMPTS, "from this journal")

            late_prices = list(_late_prices(recorded, prices))
            if late_prices:
                for event in late_prices:
                    journal.append(event)
                sizes, recorded = self._read()
            results = replay(recorded)
            write_files(self._folder, results, earlier)
            stamp(self._folder, sizes)
            return results.attempts

    def _read(self) -> tuple[dict[str, int], list[AttemptEvents]]:
        """The journal's sizes and its attempts. Events that arrive meanwhile count as unread."""
        sizes = journal_sizes(self._folder)
        self._published_bytes = sum(sizes.values())
        return sizes, by_attempt(read_journal(self._folder))

    def _at_exit(self) -> None:
        """Publish what is new, the work of child processes included, and save what is unsaved."""
        if self._pid != os.getpid():  # A forked child inherits its parent's exit handlers.
            return
        journal = journal_of(self._folder)
        with self._writing, suppress(OSError):
            if journal.size() not in (0, self._published_bytes):
                self.refresh()
        rescued = journal.rescue()
        if rescued:
            log.error(
                "swarmeval.Recorder could not write to %s, and kept the unsaved events in %s. Move "
                "that file to FOLDER/journal, then call swarmeval.Recorder(FOLDER).write().",
                self._folder,
                rescued,
            )


def _late_prices(recorded: list[AttemptEvents], prices: Prices) -> Iterator[ev.Priced]:
    """The user's own prices for the calls that had none when they were made."""
    if not prices.declared:
        return
    for each in recorded:
        for event_id, call in each.calls().items():
            if call.cost.usd is not None:
                continue
            models = {part.model for part in (call, *call.parts)}
            if not any(model and prices.own_tariff(model) for model in models):
                continue
            usd, basis = prices.price(call).cost
            if usd is not None:
                # An old time keeps the event from looking like new work on the attempt.
                began = each.began
                yield ev.Priced(
                    attempt=began.attempt, at=began.at, called=event_id, usd=usd, basis=basis
                )


publisher_of = cache(Publisher)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=publisher_of.cache_clear)
