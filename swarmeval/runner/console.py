"""What `swarmeval run` says before, during and after a study."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from swarmeval.contracts.money import MARKS
from swarmeval.runner.early_stop import still_needed
from swarmeval.runner.metering.billing import Billing
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.prepare import PreparedStudy
from swarmeval.runner.results.logs import first_grade_started, summaries
from swarmeval.runner.run import RunResult
from swarmeval.stats.assessment.assess import assess
from swarmeval.text import listing, plural
from swarmeval.views.sections.stopping.sentences import progress

#: Errors that share so many first characters count as one. What follows often holds times or ids.
_SAME_OPENING = 120


def forecast(prepared: PreparedStudy) -> Iterable[str]:
    """What is left to run, and the most that it can cost."""
    study = prepared.study
    left: Counter[str] = Counter()
    for systems in still_needed(prepared).values():
        left.update(systems)
    yield (
        f"{plural(len(study.names), 'system')} × {plural(len(prepared.tasks), 'task')} × "
        f"{plural(study.repeats, 'repeat')}: {plural(left.total(), 'attempt')} to run."
    )
    if study.stop == "early" and left:
        yield "It drops a baseline once that is settled, and stops when the answer is in."
    for task_set in prepared.task_sets:
        yield from task_set.notes
    idle = [name for name in study.variants if name not in study.names]
    if idle:
        yield f"Not in systems, and so not run: {listing(idle)}."
    width = max(map(len, study.names))
    for name in study.names:
        most = _dollars(prepared.worst_usd[name])
        yield f"  {name:{width}}  {_models(prepared, name)}, at most {most} an attempt"
    prices = [f"{m.name} is priced at {Billing(m).tariff.source}." for m in study.all_models]
    yield from dict.fromkeys(prices)
    yield from _unchecked_solvers(prepared)
    for name, menu in prepared.model_menus.items():
        if menu.swapped:
            yield (
                f"own.{name} began under an earlier swarmeval, and goes on by its rule: every "
                "model name but `strong` gets `model`, at the study's temperature. To give it the "
                "models that it asks for, start afresh with -o NEW_FOLDER."
            )

    worst = sum(prepared.worst_usd[name] * number for name, number in left.items())
    room = max(study.budget_usd - Ledger(prepared.folder.ledger).committed_usd, 0)
    outlook = "which covers it" if worst <= room else "and the study stops before passing that"
    yield (
        f"Worst case, with every attempt at its limits: {_dollars(worst)}. "
        f"{_dollars(room)} of the budget is left, {outlook}."
    )


def _models(prepared: PreparedStudy, system: str) -> str:
    """The models that a system calls. Which of them an own system calls is not known yet."""
    study = prepared.study
    names = sorted({study.named_models[name].name for name in study.model_names(system)})
    if system in study.own and len(names) > 1:
        return f"any of the study's {len(names)} models"
    return " + ".join(names)


def _unchecked_solvers(prepared: PreparedStudy) -> Iterable[str]:
    """Name the solvers that have grades, but no record of the files that they used."""
    for name, files in prepared.solver_files.items():
        if files.hashes:
            continue
        began = first_grade_started(prepared.folder.logs, name)
        if began is None:
            continue
        yield (
            f"This study has no record of the files that own.{name} imports or reads. "
            "If you have edited one since it began, start afresh with -o NEW_FOLDER."
        )
        newer = files.imports_saved_after(began)
        if newer:
            yield f"  Saved or copied since then: {listing(newer)}."


def attempt_line(row: Mapping[str, Any]) -> str:
    cost = "$?"
    if "cost_usd" in row:
        cost = MARKS[row["cost_basis"]] + _dollars(row["cost_usd"])
    parts = [_grade_in_words(row), cost, f"{row['time_s']:.0f} s"]
    if "limit" in row:
        parts.append(f"out of {row['limit']}")
    if row.get("problem"):
        parts.append(row["problem"])
    return f"{row['system']}, {row['task_id']} #{row['repeat']}: {', '.join(parts)}"


def _grade_in_words(row: Mapping[str, Any]) -> str:
    if row["status"] == "error":
        return "error"
    if "test_pass_rate" in row:
        return f"{row['test_pass_rate']:.0f}% of tests" if row["status"] == "ok" else "no change"
    if row["status"] == "failed":
        return "no answer"
    if "score" in row:
        return f"score {row['score']:g}"
    return "right" if row.get("passed") else "wrong"


def ending(
    prepared: PreparedStudy, result: RunResult, left: int, owed: Sequence[str]
) -> Iterable[str]:
    """What was spent, why `left` attempts have no grade, and why some reviews are `owed`."""
    yield f"{_spending(result.ledger)}. The budget is {_dollars(prepared.study.budget_usd)}."
    dropped = {e.call.model or "" for e in result.ledger.entries if e.temperature_dropped}
    if dropped:
        yield f"A temperature was asked for, but {listing(sorted(dropped))} ran without one."
    if result.attempts is not None and prepared.solver_files:
        yield from _unmetered_solvers(prepared, result.attempts)
    if result.stopped and left:
        yield f"The study stopped early. {result.stopped}"
    elif not result.interrupted:
        yield from _commonest_errors(prepared)
    if not left and result.attempts is not None:
        yield from _not_needed(prepared, result.attempts)
    if left:
        yield f"Without a grade: {plural(left, 'attempt')}. The same command goes on from here."
    if owed:
        yield f"Without a review: {plural(len(owed), 'attempt')}. The same command asks again."
        yield owed[-1]


def _commonest_errors(prepared: PreparedStudy) -> Iterable[str]:
    alike = defaultdict(list)
    for _, sample in summaries(prepared.folder.logs):
        if sample.error:
            problem = sample.metadata.get("problem") or str(sample.error)[:500]
            alike[problem[:_SAME_OPENING]].append(problem)
    for problems in sorted(alike.values(), key=len, reverse=True)[:3]:
        yield f"{plural(len(problems), 'error')}: {problems[-1]}"


def _not_needed(prepared: PreparedStudy, attempts: pd.DataFrame) -> Iterable[str]:
    """Why a study that is over did not make all its attempts."""
    skipped = prepared.n_attempts - len(attempts)
    if prepared.study.stop != "early" or not skipped:
        return
    result = assess(attempts, prepared.study.candidate, resamples=100)
    yield f"The verdict on {result.candidate}: {result.verdict}. {progress(result)}"
    yield (
        f"{skipped:,} of {plural(prepared.n_attempts, 'attempt')} were not needed. "
        'To run them too, set stop = "never".'
    )


def _spending(ledger: Ledger) -> str:
    known = sum(entry.known_usd for entry in ledger.entries)
    text = f"{plural(len(ledger.entries), 'request')} cost {_dollars(known)}"
    unknown = [entry.most_usd - entry.known_usd for entry in ledger.entries if not entry.is_priced]
    if unknown:
        text += f", and up to {_dollars(sum(unknown))} more for {len(unknown):,} of unknown cost"
    return text


def _unmetered_solvers(prepared: PreparedStudy, attempts: pd.DataFrame) -> Iterable[str]:
    graded = attempts[attempts["status"] != "error"]
    graded = graded.reindex(columns=["system", "calls", "unmetered_calls"])
    is_unmetered = graded["calls"].isna() | graded["unmetered_calls"].notna()
    counts = Counter(graded.loc[is_unmetered, "system"])
    for name in prepared.solver_files:
        if counts[name]:
            yield (
                f"{name} has no full cost for {plural(counts[name], 'attempt')}. "
                "The ledger and the cap see only calls through get_model()."
            )


def _dollars(usd: float) -> str:
    if usd >= 0.1 or not usd:
        return f"${usd:,.2f}"
    return f"${max(usd, 1e-6):.6f}".rstrip("0")
