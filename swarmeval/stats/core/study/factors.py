"""Compare the values of one column, such as the method, where another, such as the model, is equal.

The values of the `factor` take the place of the systems. See docs/reference/analysis.md.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from swarmeval.caller import option
from swarmeval.contracts.attempts import COLUMNS, METHOD
from swarmeval.errors import InputError, unknown_choice
from swarmeval.stats.core.options import Options, choose_systems
from swarmeval.stats.core.study.codes import CONFLICT, codes, per_task
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.tables.cells import as_text, labels
from swarmeval.tables.columns import describes, known_column
from swarmeval.tables.records import is_records
from swarmeval.text import listing, plural


def possible_settings(attempts: pd.DataFrame) -> list[str]:
    """The columns that describe systems, then those that we do not know."""
    names = [str(name) for name in attempts if name != "system"]
    known = [name for name in names if describes(name) == "system"]
    return [*sorted(known), *sorted(name for name in names if describes(name) is None)]


def setting_column(attempts: pd.DataFrame, option: str, name: object) -> str:
    """The column that an option names, which loading may have renamed. It must be a setting."""
    if is_records(attempts):
        raise InputError(f"{option} needs attempts, one row per try. Records hold only totals.")
    known = known_column(name)
    found = name
    if known and name not in attempts:
        is_method = known.name == "system" and METHOD in attempts
        found = METHOD if is_method else known.name
    if not isinstance(found, str) or found not in attempts:
        raise unknown_choice(f"column for {option}", name, possible_settings(attempts))
    if known and known.describes != "system":
        advice = "Choose a column that describes the systems, such as the model."
        if known.describes == "task":
            advice = f"To compare within each {name}, use se.slices(result, by={found!r})."
        raise InputError(
            f"{option} cannot be {name}, which describes the {known.describes}. {advice}"
        )
    return found


def resolved(attempts: pd.DataFrame, options: Options) -> Options:
    """The options, with `factor` and `within` checked and named as the table's columns."""
    if options.factor is None and options.within is None:
        return options
    within = None
    if options.within is not None:
        within = setting_column(attempts, "within", options.within)
    factor = setting_column(attempts, "factor", options.factor or METHOD)
    if within in (factor, "system"):
        raise InputError(
            f"within cannot be {options.within}, which is what is compared. "
            "Give factor the column to compare, and within the column to hold equal."
        )
    return options.but(factor=factor, within=within)


def by_factor(attempts: pd.DataFrame, options: Options) -> pd.DataFrame:
    """The attempts, with the factor's values as the names of their systems."""
    if options.factor is None:
        return attempts
    if options.factor == "system" and options.within:
        return attempts.assign(system=_methods_in_names(attempts, options.within))
    positions, values = pd.factorize(attempts[options.factor])
    names = [*as_text(pd.Series(values)), None]
    named = pd.Series(labels(positions % len(names), names), attempts.index)  # type: ignore[arg-type]
    # A system with no value, such as a plain baseline beside the methods, keeps its own name.
    return attempts.assign(system=named.fillna(attempts["system"]))


def name_without(system: str, value: str) -> str:
    """A system's name without the value of one of its settings, such as its model.

    >>> [name_without(name, "o3") for name in ("vote (o3)", "vote (o3, k=5)", "o3/vote", "o3")]
    ['vote', 'vote (k=5)', 'vote', 'o3']
    """
    value = re.escape(value)
    forms = {
        rf"(.+?) ?\({value}\)": r"\1",
        rf"(.+ \(){value}, (.+\))": r"\1\2",
        rf"(.+?)[-_/:@+ ]+{value}": r"\1",
        rf"{value}[-_/:@+ ]+([^(]+)": r"\1",
    }
    for form, shorter in forms.items():
        found = re.fullmatch(form, system)
        if found:
            return found.expand(shorter)
    return system


def _methods_in_names(attempts: pd.DataFrame, within: str) -> pd.Series:
    """Each attempt's system, without its value of `within`. "vote (o3)" on o3 is "vote"."""
    values = as_text(attempts[within]).fillna("")
    positions, pairs = pd.MultiIndex.from_arrays([attempts["system"], values]).factorize()
    names = [name_without(system, value) if value else system for system, value in pairs]
    return pd.Series(labels(positions, names), attempts.index)


def chosen_values(
    data: pd.DataFrame, candidate: object, baselines: str | Sequence[str] | None, options: Options
) -> list[str]:
    """The candidate, then its baselines, among the systems or the values of the factor."""
    try:
        systems = choose_systems(data["system"].unique(), candidate, baselines)
    except InputError as error:
        hint = "" if options.factor else _how_to_compare_methods(data, candidate, baselines)
        raise type(error)(f"{hint}{error}") from None
    if options.within:
        lacking = data["system"][data[options.within].isna() & data["system"].isin(systems)]
        if len(lacking):
            raise InputError(
                f"{options.within} is empty in {plural(len(lacking), 'row')} of "
                f"{listing(sorted(lacking.unique()))}, so they cannot be paired within it. "
                "Fill it in, or choose other baselines."
            )
    return systems


def check_one_system_each(source: pd.DataFrame, indexed: IndexedAttempts, options: Options) -> None:
    """Refuse to treat the results of different systems as repeats of one."""
    rows = source.loc[indexed.attempts.index[indexed.rows]]
    n_cells = int(np.prod(indexed.shape))
    mixed = np.flatnonzero(per_task(codes(rows["system"]), indexed.cells, n_cells) == CONFLICT)
    if not len(mixed):
        return
    rows = rows[indexed.cells == mixed[0]]
    value = indexed.systems[mixed[0] // len(indexed.tasks)]
    differing = _differing_settings(rows)
    advice = "Keep the rows of only one of them."
    if differing and options.within:
        advice = f"They differ in {listing(differing, most=3)}: keep the rows with one value of it."
    elif differing:
        name = differing[0]
        advice = f"To compare on the same {name}, pass {option('within', name)}."
    raise InputError(
        f"The {options.factor} {value} stands for several systems on the same task: "
        f"{listing(sorted(rows['system'].unique()))}. They are not repeats. {advice}"
    )


def passes_as_task_sets(attempts: pd.DataFrame, within: str | None) -> pd.DataFrame:
    """Make each value's pass over a task set a set of its own, as a record of it must be."""
    if within is None:
        return attempts
    values = as_text(attempts[within])
    if "task_set_id" in attempts:
        values = (attempts["task_set_id"] + " (" + values + ")").fillna(values)
    return attempts.assign(task_set_id=values)


def _differing_settings(rows: pd.DataFrame) -> list[str]:
    """The columns that have one value for each of these systems, but not the same for all."""
    found = []
    for name in possible_settings(rows):
        values = as_text(rows[name])
        fixed = values.groupby(rows["system"]).nunique().max() == 1
        if fixed and values.nunique(dropna=False) > 1:
            found.append(name)
    return sorted(found, key=lambda name: name not in COLUMNS)


def _how_to_compare_methods(data: pd.DataFrame, candidate: object, baselines: object) -> str:
    """Advice for a name that is no system's, but that of a method with several systems."""
    if METHOD not in data or is_records(data):
        return ""
    methods = as_text(data[METHOD])
    others = baselines if isinstance(baselines, list | tuple) else [baselines]
    for name in map(str, [candidate or "swarm", *others]):
        rows = data[methods == name]
        differing = _differing_settings(rows) if len(rows) else []
        if differing and name not in set(data["system"]):
            within = differing[0]
            return (
                f"{name} ran with more than one {within}. To compare methods on the same {within}, "
                f"pass {option('factor', METHOD)} and {option('within', within)}. "
                "Or else name single systems. "
            )
    return ""
