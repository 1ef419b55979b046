"""What `swarmeval run` says before, during and after a study."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from swarmeval.contracts.money import MARKS
from swarmeval.runner.metering.billing import Billing
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.prepare import Plan
from swarmeval.runner.results.logs import summaries
from swarmeval.runner.run import Outcome
from swarmeval.text import plural


def forecast(plan: Plan) -> Iterable[str]:
    """What is left to run, and the most that it can cost."""
    study = plan.study
    left = Counter(system for systems in plan.pending().values() for system in systems)
    yield (
        f"{plural(len(study.names), 'system')} × {plural(len(plan.tasks), 'task')} × "
        f"{plural(study.repeats, 'repeat')}: {plural(left.total(), 'attempt')} to run."
    )
    width = max(map(len, study.names))
    for name in study.names:
        most = _dollars(plan.worst_usd[name])
        yield f"  {name:{width}}  {study.model_of(name).name}, at most {most} an attempt"
    models = filter(None, [study.model, study.strong_model, study.judge])
    yield from dict.fromkeys(f"{m.name} is priced at {Billing(m).tariff.source}." for m in models)
    worst = sum(plan.worst_usd[name] * number for name, number in left.items())
    room = max(study.budget_usd - Ledger(plan.output.ledger).committed_usd, 0)
    yield (
        f"Worst case, with every attempt at its limits: {_dollars(worst)}. "
        f"{_dollars(room)} of the budget is left"
        + (", which covers it." if worst <= room else ", and the study stops before passing that.")
    )


def attempt_line(row: Mapping[str, Any]) -> str:
    grade = {
        "ok": f"{row.get('test_pass_rate', 0):.0f}% of tests",
        "failed": "no change",
        "error": "error",
    }[row["status"]]
    cost = MARKS[row["cost_basis"]] + _dollars(row["cost_usd"]) if "cost_usd" in row else "$?"
    notes = [f"out of {row['limit']}"] if "limit" in row else []
    parts = [grade, cost, f"{row['time_s']:.0f} s", *notes, *filter(None, [row.get("problem")])]
    return f"{row['system']}, {row['task_id']} #{row['repeat']}: {', '.join(parts)}"


def ending(plan: Plan, outcome: Outcome, left: int, owed: Sequence[str]) -> Iterable[str]:
    """What was spent, why `left` attempts have no grade, and why some reviews are `owed`."""
    entries = outcome.ledger.entries
    known = sum(entry.usd or 0 for entry in entries)
    line = f"{plural(len(entries), 'request')} cost {_dollars(known)}"
    if unknown := [entry.reserved_usd for entry in entries if entry.usd is None]:
        line += f", and up to {_dollars(sum(unknown))} more for {len(unknown):,} of unknown cost"
    yield f"{line}. The budget is {_dollars(plan.study.budget_usd)}."
    if outcome.stopped and left:
        yield f"The study stopped early. {outcome.stopped}"
    elif not outcome.interrupted:
        samples = [sample for _, sample in summaries(plan.output.logs) if sample.error]
        problems = Counter(s.metadata.get("problem") or str(s.error)[:500] for s in samples)
        yield from (f"{plural(n, 'error')}: {text}" for text, n in problems.most_common(3))
    if left:
        yield f"Without a grade: {plural(left, 'attempt')}. The same command goes on from here."
    if owed:
        yield f"Without a review: {plural(len(owed), 'attempt')}. The same command asks again."
        yield owed[-1]


def _dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.6f}".rstrip("0")
