"""The record contract's evaluator, for single `BenchmarkRunRecord`s."""

from collections.abc import Iterable
from dataclasses import dataclass

from swarmeval.contracts.record import BenchmarkRunRecord
from swarmeval.errors import InputError, unknown_choice
from swarmeval.formulas import record as formulas
from swarmeval.formulas.arrays import known


@dataclass(frozen=True)
class Comparison:
    """The contract's gains over one baseline. None is unknown."""

    baseline: str
    g_e: float
    c_swarm: float | None
    c_base: float | None
    g_e_c: float | None


@dataclass(frozen=True)
class Evaluation:
    """The contract's verdict: None when no known gain fails but one is unknown."""

    comparisons: list[Comparison]
    swarm_valid: bool | None


def quality(record: BenchmarkRunRecord) -> float:
    """Q = 0.4·tests + 0.3·review + 0.3·acceptance, over the inputs that are known.

    Args:
        record: One system's totals on one task set.

    Returns:
        The quality, from 0 to 100.

    Example:
        >>> import swarmeval as se
        >>> record = se.BenchmarkRunRecord(
        ...     system="swarm", scenario="coding", task_set_id="set-1", n_agent=3,
        ...     completed_tasks=9, total_tasks=10, test_pass_rate=80,
        ...     budget_usd=10, actual_cost_usd=5,
        ... )
        >>> round(se.quality(record))
        80
    """
    return float(formulas.quality(_fields(record)))


def cost_efficiency(record: BenchmarkRunRecord) -> float | None:
    """100 · budget / actual cost.

    Args:
        record: One system's totals on one task set.

    Returns:
        The percentage, or None if either amount is unknown or nothing was spent.

    Example:
        >>> import swarmeval as se
        >>> record = se.BenchmarkRunRecord(
        ...     system="swarm", scenario="coding", task_set_id="set-1", n_agent=3,
        ...     completed_tasks=9, total_tasks=10, test_pass_rate=80,
        ...     budget_usd=10, actual_cost_usd=5,
        ... )
        >>> se.cost_efficiency(record)
        200.0
    """
    return known(formulas.cost_efficiency(_fields(record)))


def unified_metrics(record: BenchmarkRunRecord) -> dict[str, float | None]:
    """The contract's five metrics of one record.

    Args:
        record: One system's totals on one task set.

    Returns:
        `completion`, `quality`, `cost_efficiency`, `speed` and `robustness`. None is unknown.

    Example:
        >>> import swarmeval as se
        >>> record = se.BenchmarkRunRecord(
        ...     system="swarm", scenario="coding", task_set_id="set-1", n_agent=3,
        ...     completed_tasks=9, total_tasks=10, test_pass_rate=80,
        ...     budget_usd=10, actual_cost_usd=5,
        ... )
        >>> se.unified_metrics(record)["completion"]
        90.0
    """
    metrics = formulas.unified_metrics(_fields(record))
    return {name: known(value) for name, value in metrics.items()}


def compare(
    swarm: BenchmarkRunRecord,
    baseline: BenchmarkRunRecord | None = None,
    symmetric_cost: bool = True,
    **unknown: object,
) -> Comparison:
    """The contract's gains of one record over another. For a table of results, use `assess`.

    Args:
        swarm: The candidate's record.
        baseline: A baseline's record of the same task set.
        symmetric_cost: False sets the baseline's cost term C to 1.
        **unknown: Any other keyword raises an `InputError`.

    Returns:
        A `Comparison`, with G_E and G_E,c.

    Example:
        >>> import swarmeval as se
        >>> record = se.BenchmarkRunRecord(
        ...     system="swarm", scenario="coding", task_set_id="set-1", n_agent=3,
        ...     completed_tasks=9, total_tasks=10, test_pass_rate=80,
        ...     budget_usd=10, actual_cost_usd=5,
        ... )
        >>> single = record.model_copy(update={"system": "single", "test_pass_rate": 60})
        >>> round(se.compare(record, single).g_e)
        20
    """
    ours = _fields(swarm)
    if unknown:
        raise unknown_choice("option", min(unknown), ["swarm", "baseline", "symmetric_cost"])
    if baseline is None:
        raise InputError(f"compare needs a second record, the baseline of {swarm.system}.")
    theirs = _fields(baseline)
    if swarm.task_set_id != baseline.task_set_id:
        raise InputError(
            f"{swarm.system} ran task_set_id {swarm.task_set_id!r} and {baseline.system} ran "
            f"{baseline.task_set_id!r}. Only records of one task set can be compared."
        )
    gains = formulas.gains(
        quality(swarm),
        formulas.cost_term(ours),
        quality(baseline),
        formulas.cost_term(theirs),
        symmetric_cost,
    )
    g_e = float(gains.pop("g_e"))
    return Comparison(baseline.system, g_e, **{name: known(gain) for name, gain in gains.items()})


def evaluate(
    swarm: BenchmarkRunRecord,
    baselines: BenchmarkRunRecord | Iterable[BenchmarkRunRecord],
    symmetric_cost: bool = True,
) -> Evaluation:
    """Compare one record with every baseline's, by the contract.

    Args:
        swarm: The candidate's record.
        baselines: One or more records of the same task set.
        symmetric_cost: False sets each baseline's cost term C to 1.

    Returns:
        An `Evaluation`. Its `swarm_valid` needs G_E > 0 and G_E,c > 0 against each baseline.

    Example:
        >>> import swarmeval as se
        >>> record = se.BenchmarkRunRecord(
        ...     system="swarm", scenario="coding", task_set_id="set-1", n_agent=3,
        ...     completed_tasks=9, total_tasks=10, test_pass_rate=80,
        ...     budget_usd=10, actual_cost_usd=5,
        ... )
        >>> single = record.model_copy(update={"system": "single", "test_pass_rate": 60})
        >>> se.evaluate(record, [single]).swarm_valid
        True
    """
    _fields(swarm)
    records = [baselines] if isinstance(baselines, BenchmarkRunRecord) else list(baselines)
    comparisons = [compare(swarm, baseline, symmetric_cost) for baseline in records]
    if swarm in records:
        raise InputError(f"The record of {swarm.system} is among its own baselines. Leave it out.")
    if not comparisons:
        raise InputError(f"There are no baselines to evaluate {swarm.system} against.")
    ranks = formulas.validity([c.g_e for c in comparisons], [c.g_e_c for c in comparisons])
    return Evaluation(comparisons, formulas.VALIDITY[ranks.min()])


def _fields(record: object) -> formulas.Fields:
    if not isinstance(record, BenchmarkRunRecord):
        raise InputError(
            f"This takes a BenchmarkRunRecord, not a {type(record).__name__}. Build one with "
            "BenchmarkRunRecord(**fields). To compare the systems in a table of results, use "
            "se.assess(table). For the contract's figures of a table of records, use "
            "se.contract_gains(table)."
        )
    return vars(record)
