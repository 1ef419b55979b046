"""The findings of a diagnosis, in words. Each function returns None where it has nothing to say."""

import math
from typing import Any, NamedTuple

import pandas as pd

from swarmeval.stats.why.diagnosis import Diagnosis
from swarmeval.stats.why.spend import differing_factors
from swarmeval.stats.why.system_calls import OTHERS, UNNAMED
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt

#: What the third factor of the cost ratio is, on each cost axis. Tokens have no third factor.
PRICE_NOUNS = {"usd": "price per token", "time": "time per token"}
_BAD_CALLS = {
    "error": "a call of {agent} is refused",
    "unfinished": "a call of {agent} is cut off",
    "repeated": "{agent} repeats a call",
}
_MOST_SIGNS = 3
_CHOICE = "how the final answer is chosen"
#: A right answer is often lost if that is shown for at least this share of failures.
_OFTEN_LOST = 0.1


class Finding(NamedTuple):
    """A figure's title, and the sentences that give it in full."""

    title: str
    text: str


def agents_of(why: Diagnosis) -> pd.DataFrame:
    """The candidate's rows of `why.agents`, by agent, with the greatest share first."""
    agents = why.agents[why.agents.index.get_level_values("system") == why.candidate].droplevel(0)
    shares = agents["share"].round(9).mask(agents.index == OTHERS)  # The pooled rest goes last.
    return agents.loc[shares.sort_values(ascending=False, kind="stable").index]


def signs_of(why: Diagnosis) -> pd.DataFrame:
    """The candidate's rows of `why.failures` that were seen in any failure."""
    signs = why.failures
    return signs[(signs.index == why.candidate) & (signs["failures"] > 0)]


def money(why: Diagnosis) -> Finding | None:
    """The agent with the greatest share, and any whose share is greater on failures."""
    agents = agents_of(why)
    if len(agents) < 2 or agents["share"].isna().all():
        return None
    system = why.systems.loc[why.candidate]
    measure, top = str(system["measure"]), agents.iloc[0]
    title = f"{fmt.label(top.name)} takes {fmt.percent(top['share'])} of the {measure}"
    share = _share(why, top["share"], top["share_low"], top["share_high"], f" of the {measure}")
    text = f"{top.name} takes {share}, the greatest share."
    if not top["is_costliest"]:
        shares = agents["share"].drop(OTHERS, errors="ignore")
        least, most = fmt.percent(shares.min()), fmt.percent(shares.max())
        each = least if least == most else fmt.span(least, most)
        title = f"Each agent takes {each} of the {measure}"
        text = f"{title}, and no one agent is shown to take the most."
    linked = agents[agents["more_on_failures"]].sort_values("gap_low", ascending=False)
    if len(linked):
        row = linked.iloc[0]
        sides = (
            f"{fmt.percent(row['share_failed'])} of the {measure} on failures, and "
            f"{fmt.percent(row['share_passed'])} on passes"
        )
        title = f"{fmt.label(row.name)} takes {sides}"
        text += f" {'It' if row['is_costliest'] else row.name} takes {sides}"
        if row["per_pass"] > 0:
            times = fmt.times(row["per_failure"] / row["per_pass"])
            text += f": it uses {times} as much when the attempt fails"
        text += "."
    if measure != "cost":
        text += f" These are shares of {measure}, because too many calls have no price."
    left_out = system["n_traced"] - system["n_measured"]
    if left_out:
        text += (
            f" This leaves out {fmt.count(left_out, 'attempt')} with a call of unknown {measure}."
        )
    return Finding(title, text)


def spend_baselines(why: Diagnosis) -> list[str]:
    """Of the baselines with a differing factor: the one that decides, and the cheapest."""
    differ = differing_factors(why.spend).any(axis="columns")
    names = why.spend.index[differ]
    if names.empty:
        return []
    ratios = why.spend["cost_ratio"].fillna(why.spend["all_tokens_ratio"])[names]
    deciding = sentences.deciding(why.assessment.gains.loc[names])
    return list(dict.fromkeys([deciding, str(ratios.idxmax())]))


def factor_nouns(why: Diagnosis, row: Any) -> dict[str, str]:
    """The factors of one baseline's cost ratio that are known, each with its name."""
    nouns = {"calls_ratio": "calls", "tokens_ratio": "tokens per call"}
    if pd.isna(row["calls_ratio"]):
        nouns = {"all_tokens_ratio": "tokens"}
    axis = why.assessment.options.cost
    if axis in PRICE_NOUNS and pd.notna(row["price_ratio"]):
        nouns["price_ratio"] = PRICE_NOUNS[axis]
    return nouns


def total_ratio(why: Diagnosis, row: Any) -> tuple[float, str]:
    """The product of the known factors, and what it is a ratio of."""
    if pd.isna(row["price_ratio"]):
        return row["all_tokens_ratio"], "tokens"
    return row["covered_cost_ratio"], sentences.AXIS_NOUNS[why.assessment.options.cost]


def spend(why: Diagnosis) -> Finding | None:
    """The cost ratio against one baseline, as a product."""
    baselines = spend_baselines(why)
    if not baselines:
        return None
    name, row = baselines[0], why.spend.loc[baselines[0]].to_dict()
    nouns = factor_nouns(why, row)
    total, measure = total_ratio(why, row)
    factors = fmt.joined(f"{fmt.times(row[key])} the {noun}" for key, noun in nouns.items())
    text = f"{why.candidate} has {fmt.times(total)} the {measure} of {name}, from {factors}."
    if pd.notna(row["calls_ratio"]):
        ours, theirs = (fmt.figures(row[f"{side}calls_per_task"], 2) for side in ("", "baseline_"))
        text += f" It makes {ours} calls a task, against {theirs}."
    if row["cache_share"] > 0 or row["baseline_cache_share"] > 0:
        text += (
            f" Of its input, {fmt.percent(row['cache_share'])} comes from the cache, against "
            f"{fmt.percent(row['baseline_cache_share'])}."
        )
    elif row["cache_share"] == 0:
        text += " Neither reports any input from the cache."
    short = sentences.short_names(why.assessment)
    pick = max if total >= 1 else min
    main = pick(nouns, key=lambda key: row[key])
    title = (
        f"{short[why.candidate]} has {fmt.times(total)} the {measure} of {short[name]}, "
        f"with {fmt.times(row[main])} the {nouns[main]}"
    )
    if row["n_tasks"] < row["n_cost_tasks"]:
        covered = f"{fmt.count(row['n_tasks'])} of {fmt.count(row['n_cost_tasks'], 'task')}"
        title += f", on {covered}"
        text = (
            f"On the {covered} that the calls cover, {text} On all "
            f"{fmt.count(row['n_cost_tasks'])}, the ratio is {fmt.times(row['cost_ratio'])}."
        )
    return Finding(title, text)


def time(why: Diagnosis) -> Finding | None:
    """How much runs in parallel, and whether one agent runs alone for longest."""
    agents = agents_of(why)
    if agents.empty:
        return None
    system = why.systems.loc[why.candidate]
    parallel = system["parallel_share"]
    if pd.isna(parallel) or (len(agents) < 2 and parallel == 0):
        return None
    title = f"Calls run in parallel for {fmt.percent(parallel)} of the time"
    share = _share(why, parallel, system["parallel_low"], system["parallel_high"], " of the time")
    text = f"Calls run in parallel for {share}."
    if parallel == 0:
        title, text = "No calls run in parallel", "No two calls ever run at once."
    for name, row in agents[agents["is_bottleneck"]].iterrows():
        wait = fmt.percent(row["wait_share"])
        title += f"; {fmt.label(name)} runs alone for {wait}"
        text += f" The others wait longest for {name}, which runs alone for {wait} of the time."
    if system["idle_share"] >= 0.05:
        text += f" No model call is running for {fmt.percent(system['idle_share'])} of the time."
    if system["n_timed"] < system["n_attempts"]:
        text += (
            f" Times are known for {fmt.count(system['n_timed'])} of "
            f"{fmt.count(system['n_attempts'], 'attempt')}."
        )
    return Finding(title, text)


def sign_name(why: Diagnosis, sign: Any, most: int = 160) -> str:
    """A row of `why.failures` as a few words, with no name longer than `most`."""
    names = agents_of(why).index
    agent = dict(zip(names, fmt.labels(names, most // 2), strict=True)).get(sign["agent"])
    if sign["kind"] == "label":
        return f"“{fmt.label(sign['name'], most)}”"
    if sign["kind"] == "limit":
        during = "" if pd.isna(sign["agent"]) else f" at {agent}"
        return f"the {fmt.label(sign['name'], most // 2)} limit is hit{during}"
    return _BAD_CALLS[sign["kind"]].format(agent=agent)


def failures(why: Diagnosis) -> Finding | None:
    """What goes with failing, what merely happens, and the user's commonest labels."""
    signs = signs_of(why)
    if signs.empty:
        return None
    is_label = signs["kind"] == "label"
    events = signs[~is_label].sort_values("more_on_failures", ascending=False, kind="stable")
    parts = []
    n_worded = min(events["more_on_failures"].sum() + 1, _MOST_SIGNS)
    for sign in events.head(n_worded).to_dict("records"):
        part = f"In {_of_failures(sign)} ({fmt.percent(sign['share'])}), {sign_name(why, sign)}"
        if sign["more_on_failures"]:
            part += f", against {fmt.percent(sign['share_passed'])} of passes"
        elif sign["passes"]:
            part += f"; so too in {sign['passes']:,} of {sign['of_passes']:,} passes"
        parts.append(f"{part}.")
    labels = signs[is_label].head(_MOST_SIGNS).to_dict("records")
    if labels:
        counts = fmt.joined(f"{sign_name(why, sign)} ({sign['failures']:,})" for sign in labels)
        parts.append(f"The most common of your labels: {counts}.")

    first = events.iloc[0] if events["more_on_failures"].any() else signs.iloc[0]
    title = f"In {_of_failures(first)}, {sign_name(why, first, 50)}"
    if first["kind"] == "label":
        title = f"{_of_failures(first)}: {sign_name(why, first, 50)}"
    return Finding(title, " ".join(parts))


def _of_failures(sign: Any) -> str:
    return f"{sign['failures']:,} of {fmt.count(sign['of_failures'], 'failure')}"


def lost(why: Diagnosis) -> Finding | None:
    """The failures in which an agent had the right answer."""
    if why.candidate not in why.systems.index:
        return None
    system = why.systems.loc[why.candidate]
    if not system["n_lost"] > 0:
        return None
    counts = f"{fmt.count(system['n_lost'])} of {fmt.count(system['n_with_answers'], 'failure')}"
    share = _share(why, system["lost_share"], system["lost_low"], system["lost_high"])
    passes = system["n_passed"] / (system["n_passed"] + system["n_failed"])
    at_best = passes + system["n_lost"] / (system["n_passed"] + system["n_failed"])
    return Finding(
        f"In {fmt.percent(system['lost_share'])} of failures, an agent had the right answer",
        f"In {counts}, or {share}, an agent had the right answer and the system lost it. "
        f"Always picking it would raise the pass rate from {fmt.percent(passes)} to "
        f"{fmt.percent(at_best)}. That is a ceiling: some may be lucky guesses.",
    )


def best_savings(why: Diagnosis) -> pd.DataFrame:
    """Each agent's greatest saving, the greatest first."""
    rows = why.savings.reset_index().drop_duplicates("agent")
    return rows.replace({"agent": {UNNAMED: why.candidate}})  # Only a sole agent has no name here.


def savings(why: Diagnosis) -> Finding | None:
    """The greatest saving from moving one agent to a cheaper model."""
    if why.savings.empty:
        return None
    row = best_savings(why).iloc[0]
    share = _share(why, row["saving_share"], row["low"], row["high"], " of the cost")
    return Finding(
        f"{fmt.label(row['agent'])} on {fmt.label(row['model'])} would save "
        f"{fmt.percent(row['saving_share'])}; its quality is unknown",
        f"With the same tokens, {row['agent']} on {row['model']} would save {share}, or "
        f"{fmt.money(row['saving_per_task'], 'estimate')} a task, at {row['price_source']}. "
        "This says nothing about quality: run it to find out.",
    )


def where_to_look(why: Diagnosis) -> str | None:
    """What to look at first: one agent, the choice of the final answer, both or neither."""
    found = _agent_to_look_at(why)
    agent = f"Look first at {found.name}: it {fmt.joined(found.reasons)}." if found else None
    if not _often_loses_answers(why):
        return agent
    choice = f"{_CHOICE}, since a right one is often lost."
    return f"{agent} Then look at {choice}" if agent else f"Look first at {choice}"


def advice(why: Diagnosis) -> str | None:
    """The start of `where_to_look`, short enough for a report's first screen."""
    found = _agent_to_look_at(why)
    if not (found or _often_loses_answers(why)):
        return None
    start = found.name if found else _CHOICE
    return f"To improve {why.candidate}, start with {start}: see “Why?” below."


def _often_loses_answers(why: Diagnosis) -> bool:
    return bool(why.systems["lost_low"].get(why.candidate, 0) >= _OFTEN_LOST)


class _SingledOut(NamedTuple):
    name: str
    reasons: list[str]


def _agent_to_look_at(why: Diagnosis) -> _SingledOut | None:
    """The agent that the most findings single out, with those findings."""
    agents, signs = agents_of(why), signs_of(why)
    if len(agents) < 2:
        return None
    measure = why.systems["measure"][why.candidate]
    reasons: dict[str, list[str]] = {name: [] for name in agents.index}
    for name in agents.index[agents["is_costliest"]]:
        reasons[name].append(f"takes the greatest share of the {measure}")
    for name in agents.index[agents["more_on_failures"]]:
        more = "even more" if reasons[name] else f"more of the {measure}"
        reasons[name].append(f"takes {more} on failures")
    verbs = {
        "repeated": "repeats calls more often on failures",
        "error": "has more refused calls on failures",
        "unfinished": "has more calls cut off on failures",
    }
    for sign in signs[signs["more_on_failures"] & signs["kind"].isin(verbs)].to_dict("records"):
        reasons[sign["agent"]].append(verbs[sign["kind"]])
    for name in agents.index[agents["is_bottleneck"]]:
        reasons[name].append("keeps the others waiting longest")
    for name in (OTHERS, UNNAMED):
        reasons[name] = []
    name = max(reasons, key=lambda name: len(reasons[name]))
    return _SingledOut(name, reasons[name]) if reasons[name] else None


def _share(why: Diagnosis, value: Any, low: Any, high: Any, of_what: str = "") -> str:
    """A share, with its interval if it has one."""
    text = f"{fmt.percent(value)}{of_what}"
    if math.isnan(low + high) or fmt.percent(low) == fmt.percent(high):
        return text
    level = sentences.level(why.assessment.options)
    return f"{text} ({level} interval {fmt.span(fmt.percent(low), fmt.percent(high))})"
