"""`Recorder`: record your own framework's attempts."""

import math
import numbers
from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import ValidationError

from swarmeval.loaders.formats.recorder import events as ev
from swarmeval.loaders.formats.recorder.attempt_events import by_attempt, task_of
from swarmeval.loaders.formats.recorder.journal import read_journal
from swarmeval.loaders.formats.recorder.replay import DERIVED, GIVEN
from swarmeval.loaders.formats.recorder.results import uncounted
from swarmeval.loaders.price_files import load_prices
from swarmeval.pricing.prices import Prices, PriceTable
from swarmeval.recording.faults import Faults
from swarmeval.recording.journal import journal_of
from swarmeval.recording.live import CURRENT, LiveAttempt, NoAttempt, Scope
from swarmeval.recording.publisher import publisher_of
from swarmeval.recording.spans import SpanProcessor
from swarmeval.tables.columns import attempt_fields
from swarmeval.tables.rollup import ALL
from swarmeval.text import listing

Task = TypeVar("Task")
_OUTCOMES = (ev.Ended, ev.Graded, ev.GaveUp)


class Recorder(Scope):
    """Records attempts in `folder`, and writes them as attempts, records and run metrics.

    Nothing here raises. A fault is logged, and kept in `faults`.

    Args:
        folder: Where the files go. Several systems and processes can share one.
        system: The system's name. By default it is the folder's.
        prices: Your own prices, as for `load_attempts`.
        free: The models that cost nothing, as for `load_attempts`.
        budget_usd: The planned cost of one pass over a task set, or a dict of them by scenario.
        target_time_s: The planned time, in the same way.
        counts_incidents: Whether no incident on record means that there was none.
        **columns: They go to every attempt: `n_agent`, which records need, `scenario`,
            `task_set_id`, `model`, or any of your own.

    Example:
        >>> import swarmeval as se
        >>> reply = {"model": "mine", "usage": {"prompt_tokens": 9000, "completion_tokens": 200}}
        >>> prices = {"mine": {"input": 2, "output": 10}}
        >>> with se.Recorder("results", "swarm", n_agent=4, prices=prices) as recorder:
        ...     with recorder.attempt("task-1") as attempt:
        ...         call = attempt.call(reply, role="planner")
        ...     attempt.grade(passed=True)
        >>> se.load_attempts("results")[["task_id", "score", "cost_usd", "cost_basis"]]
          task_id  score  cost_usd cost_basis
        0  task-1    1.0      0.02   estimate
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        system: str | None = None,
        *,
        prices: PriceTable | None = None,
        free: str | Iterable[str] | None = None,
        budget_usd: float | Mapping[str, float] | None = None,
        target_time_s: float | Mapping[str, float] | None = None,
        counts_incidents: bool = False,
        **columns: Any,
    ) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.faults = Faults()
        self._columns = {"system": self.folder.name if system is None else system, **columns}
        self._settings = {"session": ev.new_id(), "counts_incidents": counts_incidents}
        self._plan = {"budget_usd": budget_usd, "target_time_s": target_time_s}
        self._prices: Prices = _NoPrices()
        with self.faults.caught("prices"):
            self._prices = load_prices(prices, free)
            self._prices.tariff("")  # Loads the list prices now, and not inside a timed attempt.
        publisher_of(self.folder).refresh = self.write

    def attempt(self, task_id: object, **columns: Any) -> LiveAttempt:
        """Begin one try at a task; use it in `with` or `async with`.

        `columns` add to the recorder's. Tries are numbered in order, unless `repeat` is given.
        """
        began = None
        with self.faults.caught("attempt"):
            began = self._began(task_id, columns)
            self._save(began)
        return LiveAttempt(began, self._save, self._prices, self.faults)

    @property
    def current(self) -> LiveAttempt:
        """The attempt whose block this thread or asyncio task is in, for use in callbacks."""
        return CURRENT.get() or NoAttempt(None, self._save, self._prices, self.faults)

    def span_processor(self, columns: Mapping[str, str] | None = None) -> SpanProcessor:
        """An OpenTelemetry span processor that records each model call made inside an attempt.

        Add it with `provider.add_span_processor(recorder.span_processor())`. `columns` can name
        the attribute that holds the agent, as in `{"crew.role": "agent"}`.
        """
        outside = NoAttempt(None, self._save, self._prices, self.faults)
        return SpanProcessor(columns or {}, self._began_here, outside, self.faults)

    def todo(self, task_ids: Iterable[Task], **columns: Any) -> list[Task]:
        """The tasks that have no grade in the folder yet. `columns` are those of `attempt`."""
        tasks = list(task_ids)
        with self.faults.caught("todo"):
            done: set[tuple[object, int | None]] = set()
            for each in by_attempt(read_journal(self.folder)):
                if each.status != "error":
                    done.add((task_of(each.began), None))
                    done.add((task_of(each.began), each.began.repeat))
            left = []
            for task in tasks:
                began = self._began(task, columns)
                if (task_of(began), began.repeat) not in done:
                    left.append(task)
            return left
        return tasks

    def write(self) -> pd.DataFrame | None:
        """Bring the folder's files up to date, and return all its attempts, or None on a fault."""
        with self.faults.caught("write"):
            attempts = publisher_of(self.folder).publish(self._prices)
            systems = [] if attempts is None else uncounted(attempts)
            if systems:
                need = f"no records.json is written without the n_agent of {listing(systems)}."
                self.faults.note("write", need)
            return attempts
        return None

    def __exit__(self, *_: object) -> None:
        self.write()

    def __repr__(self) -> str:
        return f"Recorder({str(self.folder)!r}, {self._columns['system']!r})"

    def _began(self, task_id: object, columns: Mapping[str, Any]) -> ev.Began:
        columns = {**self._columns, **columns, "task_id": task_id}
        given = {name: value for name, value in columns.items() if name in GIVEN}
        scenario = str(given.get("scenario") or ALL)
        for name, plan in self._plan.items():
            given[name] = plan.get(scenario) if isinstance(plan, Mapping) else plan
        extra = {_free_name(name): _cell(columns[name]) for name in columns if name not in GIVEN}
        start = {"attempt": ev.new_id(), "extra": extra, **self._settings}
        with self.faults.caught("attempt"):
            try:
                return ev.Began.model_validate(start | given)
            except ValidationError as error:
                for fault in error.errors():  # A bad optional column does not cost the attempt.
                    given.pop(str(fault["loc"][0]), None)
                raise
        return ev.Began.model_validate(start | given)

    def _began_here(self, attempt: LiveAttempt) -> bool:
        return attempt.faults is self.faults

    def _save(self, event: ev.Event) -> None:
        try:
            journal_of(self.folder).append(event)
        except OSError as error:
            cause = f"{self.folder} cannot be written ({error.strerror or error})"
            self.faults.note("saving", f"{cause}. Events wait in memory until it can.")
        if type(event) in _OUTCOMES:
            publisher_of(self.folder).soon(self.write)


class _NoPrices(Prices):
    """Stands in for a faulty price table, since list prices are not what its owner asked for."""

    def tariff(self, model: str, day: date | None = None, service_tier: str | None = None) -> None:
        return None


def _free_name(name: str) -> str:
    """A user's column must not be taken for one that the recorder measures."""
    return f"{name}_given" if name in DERIVED or attempt_fields([name]) else name


def _cell(value: object) -> object:
    """A flag, a number or text."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) < 2**53 else str(value)
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else None
    return ev.as_name(value)
