"""`diagnose`: which agent spends, waits and fails."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from swarmeval.errors import InputError
from swarmeval.pricing.prices import Prices
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.result import Result
from swarmeval.stats.why import failures, money
from swarmeval.stats.why.savings import savings_table
from swarmeval.stats.why.spend import FACTORS, spend_table
from swarmeval.stats.why.system_calls import scored_positions, split_by_system
from swarmeval.stats.why.timing import timing
from swarmeval.tables.calls import as_calls
from swarmeval.text import listing, plural


@dataclass(frozen=True, repr=False, eq=False)
class Diagnosis(Result):
    """What the calls show. Shares run from 0 to 1. See docs/reference/traces.md for the columns."""

    assessment: Assessment
    agents: pd.DataFrame  #: By system and agent.
    spend: pd.DataFrame  #: By baseline: cost_ratio = calls_ratio × tokens_ratio × price_ratio.
    systems: pd.DataFrame  #: By system that has calls: parallel time, and right answers lost.
    failures: pd.DataFrame  #: By system: a row for each limit, kind of bad call, and label.
    savings: pd.DataFrame  #: By agent of the candidate and cheaper model.
    n_calls: int  #: The calls of the scored attempts, on which all this rests.
    n_unmatched: int  #: The calls whose attempt is not in the data.
    n_unscored: int  #: The calls of other systems, and of reruns that are not scored.

    _made_by = "diagnose"
    _shown = ("agents", "spend")
    _columns: ClassVar = {
        "agents": ("calls", "cost_share", "share_passed", "share_failed", "wait_share"),
        "spend": ("cost_ratio", *FACTORS),
    }

    @property
    def candidate(self) -> str:
        return self.assessment.candidate

    def _title(self) -> str:
        if self.candidate not in self.systems.index:
            return f"None of the {plural(self.n_calls, 'call')} is of {self.candidate}."
        shares = self.agents["share"].loc[self.candidate].dropna()
        if shares.empty:
            return f"The calls of {self.candidate} have no known cost or tokens."
        measure = self.systems["measure"][self.candidate]
        return f"{shares.idxmax()} takes {shares.max():.0%} of the {measure} of {self.candidate}."


def diagnose(
    result: Assessment,
    calls: pd.DataFrame,
    *,
    labels: str | None = None,
    models: str | Sequence[str] | None = None,
    prices: Mapping[str, Any] | Prices | None = None,
    free: str | Iterable[str] | None = None,
) -> Diagnosis:
    """Find where each system's money and time go, and what goes with its failures.

    Args:
        result: What `assess` returned. Its confidence level applies here too.
        calls: What `load_calls` returned, or any DataFrame with a row for each model call.
        labels: The column of the attempts with your own labels for failures. The default is
            `failure_label`, `failure_mode`, `failure_type` or `failure_category`.
        models: The cheaper models to try each agent's tokens on. The default is the models of the
            study, and the smaller relatives of the candidate's.
        prices: Your own prices for those models, as a dict of dollars per million tokens.
        free: Those that cost nothing.

    Returns:
        A `Diagnosis`. `views.why_section` words and draws it.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> why = se.diagnose(result, se.load_calls(EXAMPLES / "calls.csv"))
        >>> why.agents.loc["swarm"].query("more_on_failures").index.tolist()
        ['reviewer']
    """
    Assessment.expect(result)
    if not isinstance(prices, Mapping | Prices | None):
        raise InputError("diagnose takes prices as a dict: {'model': {'input': 1, 'output': 4}}.")
    label_column = failures.label_column(result.data, labels)
    calls = as_calls(calls)
    positions = scored_positions(result, calls)
    systems = split_by_system(result, calls, positions)
    if not systems:
        raise _no_match(result, calls)

    options, stated_s = result.options, result.indexed.column("time_s")
    by_system, by_agent, signs = {}, {}, []
    for own in systems:
        time = timing(own, stated_s[own.positions], options)
        repeated = failures.repeated_calls(own)
        lost = failures.lost_columns(result, own)
        by_system[own.name] = money.system_columns(own) | time.system | lost
        columns = money.agent_columns(own, options) | time.agents
        by_agent[own.name] = pd.DataFrame(
            columns | failures.agent_columns(own, repeated), own.agents
        )
        signs += failures.failure_rows(result, own, repeated, label_column)

    candidate = systems[0] if systems[0].name == result.candidate else None
    if candidate is not None and by_system[candidate.name]["measure"] != "cost":
        candidate = None
    if isinstance(models, str):
        models = [models]
    if not isinstance(prices, Prices):
        prices = Prices(prices, free)
    return Diagnosis(
        assessment=result,
        agents=pd.concat(by_agent, names=["system"]),
        spend=spend_table(result, systems),
        systems=pd.DataFrame.from_dict(by_system, orient="index").rename_axis("system"),
        failures=failures.failures_table(signs),
        savings=savings_table(systems, candidate, models, prices, options),
        n_calls=int((positions >= 0).sum()),
        n_unmatched=int((positions == -1).sum()),
        n_unscored=int((positions == -2).sum()),
    )


class NoCallsError(InputError):
    """No call belongs to an attempt that the assessment scored."""


def _no_match(result: Assessment, calls: pd.DataFrame) -> NoCallsError:
    if calls.empty:
        return NoCallsError("The table of calls is empty.")

    def keys(table: pd.DataFrame) -> str:
        return "; ".join(
            f"{name} {listing(map(repr, table[name].drop_duplicates().tolist()), most=3)}"
            for name in ("system", "task_id", "repeat")
            if name in table
        )

    return NoCallsError(
        f"No call belongs to an assessed attempt. The calls have {keys(calls)}. "
        f"The attempts have {keys(result.source)}."
    )
