"""Sort systems into curves, along which only one ordered setting changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from swarmeval.contracts.attempts import METHOD
from swarmeval.errors import InputError
from swarmeval.stats.core.study.factors import possible_settings
from swarmeval.stats.where.slices import NO_VALUE
from swarmeval.tables.cells import as_text
from swarmeval.tables.columns import describes
from swarmeval.text import listing

#: These say what a system is. Their values name a curve without the column's name.
_NAMES = ("model", METHOD)
MOST_SYSTEMS = 500


class Point(NamedTuple):
    """A system, and its value of the setting."""

    value: Any
    system: str


@dataclass(frozen=True)
class Curves:
    """The systems of a study as points on curves."""

    #: By curve, from the least value to the most. A curve's key is its value of `within` if that
    #: is one column, or else its name.
    points: dict[Any, list[Point]]
    names: dict[Any, str]  #: By curve, such as "gpt-4o, k=3". A lone curve's is empty.
    values: list[Any]  #: All the values of the setting, in order.
    within: list[str]  #: The columns that tell the curves apart.
    left_out: list[str]  #: The systems that have no value of the setting.
    also_changing: list[str]  #: Other known settings that change along a curve.


def find_curves(
    attempts: pd.DataFrame, by: str, within: Sequence[str] | None, order: Sequence[Any] | None
) -> Curves:
    """Place each system by its value of `by`. With `within` None, choose the curves' columns."""
    values = _value_by_system(attempts, by)
    left_out = sorted(values.index[values.isna()])
    values = values.dropna()
    if len(values) > MOST_SYSTEMS:
        raise InputError(
            f"{len(values):,} systems is past the limit of {MOST_SYSTEMS:,} for curves. "
            "Choose some with systems=[...]."
        )
    place = _places(values, by, order)
    attempts = attempts[attempts["system"].isin(values.index)]
    settings = _fixed_settings(attempts, by)
    is_chosen = within is None
    if within is None:
        within = _curve_columns(settings, place)
    for name in within:
        if name not in settings:
            raise InputError(f"within cannot be {name}: each system needs one value of it.")

    points = pd.DataFrame({"value": values, "place": place, "curve": _names(settings, within)})
    points = points.rename_axis("system").reset_index()
    _refuse_clashes(points, by)
    also = _changing(points, settings)
    points = _share_start(points, settings).sort_values(["curve", "place"], ignore_index=True)
    # That a shared start has another method is plain to see, but its other settings are not.
    also = sorted({*also, *(name for name in _changing(points, settings) if name != METHOD)})
    if not points["curve"].duplicated().any():
        raise InputError(
            f"No two systems differ in {by} alone, so there is no curve. "
            "To draw one through all of them, pass within=[]."
        )
    # A curve is named after its last system, since its first may be shared.
    last = settings.loc[points.groupby("curve")["system"].last()]
    if is_chosen:
        within = [name for name in within if last[name].nunique(dropna=False) > 1]
    names = keys = _shortest_names(last, within)
    if len(within) == 1:
        keys = _keys(attempts, within[0], names)
    curves = {}
    for key, (_, rows) in zip(keys, points.groupby("curve"), strict=True):
        curves[key] = list(map(Point, map(_plain, rows["value"].tolist()), rows["system"]))
    in_order = points.sort_values("place")["value"].drop_duplicates().tolist()
    return Curves(
        points=curves,
        names=dict(zip(keys, names, strict=True)),
        values=list(map(_plain, in_order)),
        within=list(within),
        left_out=left_out,
        also_changing=also,
    )


def _keys(attempts: pd.DataFrame, column: str, names: "pd.Series[str]") -> "pd.Series[Any]":
    """These systems' own values of a column, or else, if one lacks a single value, the names."""
    values = attempts.groupby("system")[column]
    if (values.nunique()[names.index] != 1).any():
        return names
    return values.first()[names.index].astype(object).map(_plain)


def _plain(value: Any) -> Any:
    """A column of counts is stored as floats, but 3 agents are not 3.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _value_by_system(attempts: pd.DataFrame, by: str) -> "pd.Series[Any]":
    values = attempts.groupby("system")[by]
    counts = values.nunique()
    if counts.max() > 1:
        raise InputError(
            f"{counts.idxmax()} has more than one value of {by}. If that was planned, load the "
            f"data with columns={{{by!r}: 'setting'}}. If the system chose it, it is an outcome, "
            "and a curve would only show which tasks were hard."
        )
    return values.first()


def _places(values: "pd.Series[Any]", by: str, order: Sequence[Any] | None) -> "pd.Series[Any]":
    """A number for each system that sorts its value."""
    if order is None and isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        order = list(values.cat.categories)
    texts = as_text(values.astype(object))
    if order is None:
        places = pd.to_numeric(values.astype(object), errors="coerce")
        advice = "which is not a number. Give the order of its values, as in order=['low', 'high']"
    else:
        names = as_text(pd.Series(list(order), dtype=object))
        places = texts.map({name: place for place, name in enumerate(names)})
        advice = "which order lacks"
    if places.hasnans:
        raise InputError(f"{by} has the value {min(texts[places.isna()])!r}, {advice}.")
    if places.nunique() < 2:
        raise InputError(f"A curve needs systems with at least two values of {by}.")
    return places


def _fixed_settings(attempts: pd.DataFrame, by: str) -> pd.DataFrame:
    """By system, as text: the other columns of which each system has at most one value."""
    systems = attempts.groupby("system")
    columns = {}
    for name in sorted(possible_settings(attempts), key=lambda name: name not in _NAMES):
        texts = as_text(attempts[name]).groupby(attempts["system"])
        fixed = texts.nunique() <= 1
        # A system may use several models. Any other column that varies is no setting.
        if name != by and (fixed.all() or name == "model"):
            columns[name] = texts.first().where(fixed, "several models")
    return pd.DataFrame(columns, index=systems.size().index)


def _curve_columns(settings: pd.DataFrame, place: "pd.Series[Any]") -> list[str]:
    """The model, and each other column that is more than another name for the place.

    A known setting counts if it stays the same over two places. Any other column counts only if it
    tells apart two systems at the same place.
    """
    chosen = []
    if "model" in settings and settings["model"].nunique() > 1:
        chosen.append("model")
    for name in map(str, settings):
        now, then = _names(settings, chosen), _names(settings, [*chosen, name])
        if name in chosen or then.nunique() == now.nunique():
            continue
        is_known = describes(name) == "system"
        spans_places = place.groupby(then).nunique().max() > 1
        tells_apart = place.groupby(then).nunique().sum() > place.groupby(now).nunique().sum()
        if tells_apart or (is_known and spans_places and settings[name].nunique() > 1):
            chosen.append(name)
    return chosen


def _names(settings: pd.DataFrame, within: Sequence[str]) -> "pd.Series[str]":
    """By system: the name of its curve, such as "gpt-4o, k=3". It is empty for a lone curve."""
    names = []
    for row in settings.to_dict("index").values():
        known = [name for name in within if pd.notna(row[name])]
        parts = [row[name] if name in _NAMES else f"{name}={row[name]}" for name in known]
        names.append(", ".join(parts) or (NO_VALUE if within else ""))
    return pd.Series(names, settings.index, dtype=str)


def _shortest_names(settings: pd.DataFrame, within: Sequence[str]) -> "pd.Series[str]":
    """The same for one system of each curve, with only as many columns as tell it from the rest."""
    names = _names(settings, within)
    for count in range(len(within) - 1, 0, -1):
        shorter = _names(settings, within[:count])
        names = names.where(shorter.duplicated(keep=False), shorter)
    return names


def _refuse_clashes(points: pd.DataFrame, by: str) -> None:
    clashes = points[points.duplicated(["curve", "place"], keep=False)]
    if len(clashes):
        same = next(iter(clashes.groupby(["curve", "place"])))[1]
        raise InputError(
            f"{listing(same['system'])} have the same {by}, so they cannot be on one curve. "
            "Choose among them with systems=[...], or name what tells them apart with within=."
        )


def _share_start(points: pd.DataFrame, settings: pd.DataFrame) -> pd.DataFrame:
    """Start a model's curves from its single agent, or its one system that is below them all."""
    described = settings.reindex(index=points["system"], columns=["model", METHOD])
    points = points.assign(
        model=described["model"].to_numpy(),
        single=described[METHOD].isin(["single"]).to_numpy(),
        alone=~points["curve"].duplicated(keep=False),
    )
    parts = []
    for _, own in points.groupby("model", dropna=False):
        lowest = own[own["place"] == own["place"].min()]
        start = lowest if len(lowest) == 1 else lowest[lowest["single"]]
        higher = own["curve"][~own["curve"].isin(lowest["curve"])].unique()
        if len(start) == 1 and start["alone"].all() and len(higher):
            parts += [own.drop(start.index), *(start.assign(curve=name) for name in higher)]
        else:
            parts.append(own)
    return pd.concat(parts)


def _changing(points: pd.DataFrame, settings: pd.DataFrame) -> list[str]:
    """The known settings that have more than one value along some curve."""
    counts = settings.loc[points["system"]].groupby(points["curve"].to_numpy()).nunique().max()
    return [str(name) for name in counts.index[counts > 1] if describes(name) == "system"]
