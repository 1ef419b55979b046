"""The record contract's evaluator, for single `BenchmarkRunRecord`s."""

from collections.abc import Iterable
from dataclasses import dataclass

from swarmeval.contracts.record import BenchmarkRunRecord
from swarmeval.errors import InputError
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
    """Q = 0.4·tests + 0.3·review + 0.3·acceptance, over the inputs that are known."""
    return float(formulas.quality(_fields(record)))


def cost_efficiency(record: BenchmarkRunRecord) -> float | None:
    """100 · budget / actual cost, or None if either is unknown or nothing was spent."""
    return known(formulas.cost_efficiency(_fields(record)))


def unified_metrics(record: BenchmarkRunRecord) -> dict[str, float | None]:
    """`completion`, `quality`, `cost_efficiency`, `speed` and `robustness`."""
    metrics = formulas.unified_metrics(_fields(record))
    return {name: known(value) for name, value in metrics.items()}


def compare(
    swarm: BenchmarkRunRecord, baseline: BenchmarkRunRecord, symmetric_cost: bool = True
) -> Comparison:
    """G_E and G_E,c over one baseline. `symmetric_cost=False` sets the baseline's C to 1."""
    ours, theirs = _fields(swarm), _fields(baseline)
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
    """Compare with every baseline. `swarm_valid` needs G_E > 0 and G_E,c > 0 against each."""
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
            "BenchmarkRunRecord(**fields), or give a table of records to contract_gains."
        )
    return vars(record)
