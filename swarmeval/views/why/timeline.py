"""One task, side by side: the calls of two tries on one time axis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from swarmeval.errors import InputError, unknown_choice
from swarmeval.formulas.arrays import Codes
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.why.system_calls import UNNAMED
from swarmeval.stats.why.tries import CallsByAttempt, Try, telling_tries, tries_at
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.theme import ACCENT, FAINT, GREY, INK, PALETTE, canvas

#: A try has at most so many rows. Its other agents share the last.
MOST_LANES = 12


def plot_timeline(
    result: Assessment,
    calls: pd.DataFrame,
    task: object,
    baseline: str | None = None,
    repeat: object = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the calls of the candidate's agents at one task, above those of a baseline.

    Args:
        result: What `se.assess` returned.
        calls: What `se.load_calls` returned.
        task: The task, named as in `se.by_task(result).scores`.
        baseline: The default is the one that the verdict rests on.
        repeat: Which try of each side. The default is a pair with different outcomes, if any.
        ax: Where to draw. The default is a new figure.

    Returns:
        The axes.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> calls = se.load_calls(EXAMPLES / "calls.csv")
        >>> ax = se.views.plot_timeline(result, calls, "coding-01", baseline="single")
    """
    Assessment.expect(result)
    if baseline is None and len(result.gains):
        baseline = sentences.deciding(result.gains)
    if baseline is not None and baseline not in result.gains.index:
        raise unknown_choice("baseline", baseline, result.gains.index)
    tries = tries_at(result, str(task), CallsByAttempt(result, calls), baseline)
    if repeat is not None:
        numbers = [each.repeat for each in tries]
        if str(repeat) not in numbers:
            raise unknown_choice("repeat", str(repeat), dict.fromkeys(numbers))
        tries = [each for each in tries if each.repeat == str(repeat)]
    pair = telling_tries(tries, result.candidate, baseline)
    if not any(each.has_times for each in pair):
        raise InputError(f"No call at the task {task} has a start and an end.")
    return draw_tries(pair, str(task), result.candidate, ax)


def outcome(attempt: Try) -> str:
    """How a try ended, in a word or two."""
    if np.isnan(attempt.solved):
        return "ungraded"
    return "passed" if attempt.solved else "failed"


def draw_tries(tries: Sequence[Try], task: str, candidate: str, ax: Axes | None = None) -> Axes:
    """A block of rows for each try, with a row for each agent. Each starts at its first call."""
    names = fmt.labels((each.system for each in tries), 26)
    endings = [f"{name} {outcome(each)}" for name, each in zip(names, tries, strict=True)]
    title = f"Task {fmt.label(task)}: {fmt.joined(endings)}"
    if len(tries) == 2 and outcome(tries[0]) == outcome(tries[1]):
        title = f"Task {fmt.label(task)}: {fmt.joined(names)} both {outcome(tries[0])}"
    lanes = [_lanes(each) for each in tries]
    rows = sum(len(own) + 1.3 for own in lanes)
    with canvas(ax, title, 0.9 + 0.2 * rows) as ax:
        ticks, y, any_bad = {}, 0.0, False
        for name, attempt, own in zip(names, tries, lanes, strict=True):
            color = ACCENT if attempt.system == candidate else PALETTE[0]
            place = ax.get_yaxis_transform()
            caption = _caption(name, attempt)
            ax.text(
                0, y, caption, transform=place, va="center", size=8.5, color=color, weight="bold"
            )
            for label, calls in own.items():
                y += 1
                ticks[y] = label
                any_bad |= _draw_lane(ax, calls, y, color)
            y += 1.3
        ax.set_yticks(list(ticks), list(ticks.values()), size=8.5)
        ax.set(ylim=(y - 0.6, -0.7), xlim=(0, None))
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        ax.set_xlabel("Seconds since the first call. Each bar is a model call.", size=8.5)
        if any_bad:
            key = Patch(color=INK, label="refused or cut off")
            ax.legend(handles=[key], loc="lower right", fontsize=8, labelcolor=GREY)
    return ax


def _caption(name: str, attempt: Try) -> str:
    row = attempt.row
    parts = [
        f"{name}, try {fmt.label(attempt.repeat, 12)}",
        fmt.money(row["cost_usd"], row["cost_basis"]),
    ]
    if pd.isna(row["cost_usd"]):
        parts[1] = "cost unknown"
    untimed = len(attempt.calls) - len(attempt.timed_calls)
    if attempt.calls.empty:
        parts.append("no calls recorded")
    elif untimed:
        parts.append(f"{fmt.count(untimed, 'call')} without times")
    return ", ".join(parts)


def _lanes(attempt: Try) -> dict[str, pd.DataFrame]:
    """The timed calls by agent, in the order in which the agents begin."""
    calls = attempt.timed_calls.fillna({"agent": UNNAMED}).sort_values(["start", "agent"])
    begin = calls["start"].min()
    calls = calls.assign(start=calls["start"] - begin, end=calls["end"] - begin)
    agents = list(calls["agent"].unique())
    own = agents if len(agents) <= MOST_LANES else agents[: MOST_LANES - 1]
    labels = dict(zip(own, fmt.labels(own, 24), strict=True))
    rest = fmt.count(len(agents) - len(own), "other agent")
    lanes = calls.groupby(calls["agent"].map(lambda agent: labels.get(agent, rest)), sort=False)
    return {str(label): rows for label, rows in lanes}


def _draw_lane(ax: Axes, calls: pd.DataFrame, y: float, color: str) -> bool:
    """Draw one agent's calls, and return whether any was refused or cut off."""
    bad = calls["status"].isin(["refused", "unfinished"]).to_numpy()
    colors = [INK if is_bad else color for is_bad in bad]
    tracks = _tracks(calls)
    height = 0.7 / (tracks.max() + 1)
    tops = y - 0.35 + height * tracks
    corners = [
        [(start, top), (end, top), (end, top + height), (start, top + height)]
        for start, end, top in zip(calls["start"], calls["end"], tops, strict=True)
    ]
    ax.axhline(y, color=FAINT, lw=0.6, zorder=0)
    ax.add_collection(PolyCollection(corners, facecolors=colors, edgecolors="white", lw=0.4))
    # A call may be too short for its bar to show, so its start is marked too.
    ax.vlines(calls["start"], tops, tops + height, colors, lw=0.6)
    return bool(bad.any())


def _tracks(calls: pd.DataFrame) -> Codes:
    """A track for each call, in order of start, such that no two calls of a track overlap."""
    free_from: list[float] = []
    tracks = []
    for start, end in zip(calls["start"], calls["end"], strict=True):
        if not free_from or min(free_from) > start:
            free_from.append(start)
        track = next(number for number, free in enumerate(free_from) if free <= start)
        free_from[track] = end
        tracks.append(track)
    return np.array(tracks)
