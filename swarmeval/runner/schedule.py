"""Lets the systems advance through the tasks together, so that a stopped study is a fair one.

A round is every system's attempt at one task and repeat, and starts whole or not at all. Rounds
overlap only while the budget amply covers them all. Near the cap they run one at a time, so that
it cuts as few attempts as it can. In a study that may stop early, they never overlap a look.
"""

import asyncio
import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from inspect_ai.util import EarlyStop

if TYPE_CHECKING:
    from swarmeval.runner.early_stop import Stages

#: A task id and a repeat.
Key = tuple[str, int]

#: The study stops after this many errors in a row for each system.
ERRORS_IN_A_ROW = 3
#: It also stops when a system that has no grade yet has had this many errors in one run.
ERRORS_WITH_NO_GRADE = 10
#: An attempt is allowed for at its worst case, or at this multiple of the highest cost so far.
HEADROOM = 3
#: Seconds that the others wait for a system whose Inspect task never starts its samples.
PATIENCE_S = 300

NOT_NEEDED = "The answer is in, so the study needs no more of this system."


class StudyStopped(Exception):
    """The study ended before its last task. Running it again goes on from here."""


@dataclass
class Round:
    #: The systems whose attempt has not ended.
    systems: set[str]
    stage: int
    decided: asyncio.Event = field(default_factory=asyncio.Event)
    #: The systems that may run in it. It is empty if the round never started.
    admitted: set[str] = field(default_factory=set)


class Rounds:
    """Starts rounds in order, as `width` (attempts at once) and the money allow."""

    def __init__(
        self,
        pending: Mapping[Key, set[str]],
        worst_usd: Mapping[str, float],
        left_usd: Callable[[], float],
        width: int,
        stages: "Stages | None" = None,
        graded: Iterable[str] = (),
    ) -> None:
        self.stages = stages
        self._stage = 0
        self._in_stage = set(worst_usd)
        self._rounds = {
            key: Round(set(systems), stages.stage_of(key) if stages else 0)
            for key, systems in pending.items()
        }
        self._waiting = deque(self._rounds.values())
        self._open: list[Round] = []
        self._worst_usd = worst_usd
        self._left_usd = left_usd
        self._width = width
        self._errors = 0
        self._errors_of: Counter[str] = Counter()
        #: The systems that have a grade, from this run or an earlier one.
        self._graded = set(graded)
        self._highest_usd: dict[str, float] = {}
        self._running: set[tuple[str, Key]] = set()
        self._idle: asyncio.TimerHandle | None = None
        #: Why no more rounds start.
        self.stopped: str | None = None

    async def enter(self, system: str, key: Key) -> bool:
        """Wait for the attempt's turn. False if the study stopped first, or does not need it."""
        self._advance()
        if key not in self._rounds:
            return not self.stopped
        await self._rounds[key].decided.wait()
        self._running.add((system, key))
        self._advance()
        return system in self._rounds[key].admitted

    def leave(self, system: str, *keys: Key) -> None:
        """These attempts of the system, or all of them, have ended or will not run."""
        for key in keys or self._rounds:
            if key in self._rounds:
                self._running.discard((system, key))
                self._rounds[key].systems.discard(system)
        self._advance()

    def note(self, system: str, usd: float, error: str | None) -> None:
        """Learn what attempts cost, and stop when nothing works, or one system never does."""
        if not error:
            self._highest_usd[system] = max(usd, self._highest_usd.get(system, 0))
            self._errors = 0
            self._graded.add(system)
            return
        self._errors += 1
        if self._errors >= ERRORS_IN_A_ROW * len(self._worst_usd):
            self.stop(f"{self._errors} attempts in a row ended in an error. The last: {error}")
        self._errors_of[system] += 1
        if system not in self._graded and self._errors_of[system] >= ERRORS_WITH_NO_GRADE:
            self.stop(f"Every attempt of {system} has ended in an error. The last: {error}")

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        while self._waiting:
            self._waiting.popleft().decided.set()

    def _allowance(self, system: str) -> float:
        return min(self._worst_usd[system], HEADROOM * self._highest_usd.get(system, math.inf))

    def _advance(self) -> None:
        """Start every round that there is room for."""
        self._watch_for_a_stall()
        while self._waiting and self._has_room_for(self._waiting[0]):
            round_ = self._waiting.popleft()
            if self.stages and round_.stage != self._stage:
                self._stage = round_.stage
                self._in_stage = self.stages.systems_in(round_.stage)
            round_.admitted = self._in_stage
            round_.systems &= self._in_stage
            round_.decided.set()
            self._open.append(round_)

    def _has_room_for(self, next_round: Round) -> bool:
        self._open = [round_ for round_ in self._open if round_.systems]
        running = [system for round_ in self._open for system in round_.systems]
        if not running:
            return True
        if next_round.stage != self._stage:
            return False
        starting = next_round.systems & self._in_stage
        needed_usd = sum(self._allowance(system) for system in [*running, *starting])
        return len(running) < self._width and needed_usd <= self._left_usd()

    def _watch_for_a_stall(self) -> None:
        """Stop the study if rounds wait for `PATIENCE_S` while no attempt runs."""
        if self._idle:
            self._idle.cancel()
        if self._waiting and not self._running:
            reason = "A system did not start. Its log says why."
            self._idle = asyncio.get_running_loop().call_later(PATIENCE_S, self.stop, reason)


@dataclass
class RoundGate:
    """One system's way into the rounds: Inspect's `EarlyStopping`, asked before every sample."""

    rounds: Rounds
    system: str
    #: Called once a graded attempt is in the log.
    saved: Callable[[Key], None]
    skipped: int = 0

    async def start_task(self, task: Any, samples: Any, epochs: int) -> str:
        return "rounds"

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        key = (str(id), epoch)
        # Inspect gives each sample an asyncio task, which ends however the sample does.
        sample = asyncio.current_task()
        assert sample is not None
        sample.add_done_callback(lambda _: self.rounds.leave(self.system, key))
        if await self.rounds.enter(self.system, key):
            return None
        self.skipped += 1
        return EarlyStop(id=id, epoch=epoch, reason=self.rounds.stopped or NOT_NEEDED)

    async def complete_sample(self, id: str | int, epoch: int, scores: Any) -> None:
        """Also called for an attempt that Inspect recovers from a killed run."""
        self.rounds.leave(self.system, (str(id), epoch))
        self.saved((str(id), epoch))

    async def complete_task(self) -> dict[str, Any]:
        self.rounds.leave(self.system)
        if self.skipped:  # Inspect never resumes a log that ends in success.
            raise StudyStopped(self.rounds.stopped or NOT_NEEDED)
        return {}
