"""`stop = "early"`: look at the results between stages, and run only the systems still needed.

A stage is a run of tasks in their shuffled order. It starts when the one before has ended, and is
decided by the tasks before it alone. So the decisions do not depend on which attempts were quick,
or on where the study was interrupted.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from swarmeval.contracts.attempts import TASK_ORDER
from swarmeval.errors import InputError
from swarmeval.loaders.formats.inspect.log import study_row
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.prepare import PreparedStudy
from swarmeval.runner.results.export import read_attempts
from swarmeval.runner.schedule import Key
from swarmeval.stats.assessment.assess import assess
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.planning.looks import look_sizes

#: A look after every 5% of the tasks, but with at least so many tasks between two looks.
LOOKS, LEAST_TASKS = 20, 5


class Stages:
    """Says which systems run in each stage. A stage is known by the number of tasks before it."""

    def __init__(self, prepared: PreparedStudy, ledger: Ledger) -> None:
        self._prepared = prepared
        n_tasks = len(prepared.tasks)
        ends = look_sizes(n_tasks, int(np.clip(n_tasks // LEAST_TASKS, 1, LOOKS)))
        starts = np.repeat(np.append(0, ends[:-1]), np.diff(ends, prepend=0))
        self._stages = dict(zip(prepared.tasks, starts.tolist(), strict=True))
        #: By system, place of the task (from 1) and repeat.
        self._rows: dict[tuple[str, int, int], dict[str, Any]] = {}
        for attempt in read_attempts(prepared, ledger):
            self.record(attempt.row)

    @classmethod
    def of(cls, prepared: PreparedStudy, ledger: Ledger) -> "Stages | None":
        """None for a study that runs to its end."""
        return cls(prepared, ledger) if prepared.study.stop == "early" else None

    def record(self, row: Mapping[str, Any]) -> None:
        """Take note of an attempt that has ended, with a grade or an error."""
        self._rows[row["system"], row[TASK_ORDER], row["repeat"]] = dict(study_row(dict(row)))

    def stage_of(self, key: Key) -> int:
        return int(self._stages[key[0]])

    def systems_in(self, stage: int) -> set[str]:
        """The systems that run in a stage. None do once the answer is in."""
        study = self._prepared.study
        result = self.look_before(stage)
        if result is None:
            return set(study.names)
        # The tasks that a system has run must not depend on how quick they were.
        has_begun = {system for system, place, _ in self._rows if place > stage}
        if result.stop and not has_begun:
            return set()
        return {study.candidate, *result.gains.index[~result.gains["settled"]], *has_begun}

    def look_before(self, stage: int) -> Assessment | None:
        """The assessment of the tasks before a stage, if every system has results there."""
        study = self._prepared.study
        rows = [row for (_, place, _), row in self._rows.items() if place <= stage]
        baselines = [name for name in study.names if name != study.candidate]
        if rows and baselines:
            with suppress(InputError):
                return assess(rows, study.candidate, baselines, resamples=100)
        return None

    def needed(self, unfinished: Mapping[Key, set[str]]) -> dict[Key, set[str]]:
        """Those of the unfinished attempts that the results so far do not rule out."""
        places = self._prepared.places
        needed, stage, systems = {}, 0, set(self._prepared.study.names)
        all_tried = True
        for key, waiting in unfinished.items():
            if all_tried and self.stage_of(key) != stage:
                stage = self.stage_of(key)
                systems = self.systems_in(stage)
            if waiting & systems:
                needed[key] = waiting & systems
                tries = {(system, places[key[0]], key[1]) for system in needed[key]}
                all_tried = all_tried and tries <= self._rows.keys()
        return needed


def still_needed(prepared: PreparedStudy) -> dict[Key, set[str]]:
    """The attempts that running the study again may make, in the order of the rounds."""
    pending = prepared.pending()
    if prepared.study.stop != "early" or not pending:
        return pending
    return Stages(prepared, Ledger(prepared.folder.ledger)).needed(pending)
