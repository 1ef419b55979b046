"""The sentences of a study that may stop early."""

from swarmeval.contracts.attempts import PLANNED_TASKS
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.options import Options
from swarmeval.views.kit import format as fmt

_ORDER_SIGNS = {
    "id range": "their ids form unbroken ranges",
    "set by set": "the rows have one task set, or one start of id, after another",
    "sorted": "the rows are sorted by id",
}
_THE_REST = {
    "all": "So they count as missing.",
    "shared": "So this speaks only for the tasks that both sides ran.",
}


def progress(result: Assessment) -> str:
    """Where the study stands, and whether to go on. Empty if it has no plan."""
    options = result.options
    if options.look is None or options.planned_tasks is None:
        return ""
    planned = fmt.count(options.planned_tasks, "planned task")
    done = _done(options)
    return {
        None: f"The study should go on: it has run {done}.",
        "settled": f"The verdict is settled after {done}.",
        "futile": f"After {done}, the rest is unlikely to give a verdict. That is not a tie.",
        "complete": f"The study has reached the last of its {planned}.",
    }[result.stop]


def tasks_run(result: Assessment) -> str:
    """How far the study has got, with no word on whether to go on. Empty if it has no plan."""
    return f"The study has run {_done(result.options)}." if result.options.look else ""


def _done(options: Options) -> str:
    assert options.look
    assert options.planned_tasks
    reached = max(options.look.shares) * options.planned_tasks
    return f"{fmt.count(reached)} of {fmt.count(options.planned_tasks, 'planned task')}"


def other_plan(result: Assessment) -> str:
    """A warning, if the plan that was given replaces another one in the results."""
    if result.options.look is None or PLANNED_TASKS not in result.indexed.attempts:
        return ""
    stored = result.indexed.attempts[PLANNED_TASKS].dropna().unique()
    if len(stored) != 1 or stored[0] == result.options.planned_tasks:
        return ""
    return (
        f"The results say that {fmt.count(stored[0])} tasks were planned. The intervals hold only "
        "if the number given here was fixed before the first result."
    )


def order_warning(result: Assessment) -> str:
    """A warning, if the tasks seem not to have come in random order."""
    sign = result.order_doubt
    if sign is None:
        return ""
    if sign == "left tasks differ":
        return (
            "The tasks did not come in random order: those that a system has yet to run are unlike "
            f"those that it ran. {_THE_REST[result.options.tasks]}"
        )
    return (
        f"The tasks may not have come in random order: {_ORDER_SIGNS[sign]}. If they ran that way, "
        "do not stop early, and take this to speak only for the tasks run so far. If they "
        "were only saved that way, a shuffled_position column declares their order."
    )


def dropped(result: Assessment) -> str:
    """The baselines that need no more tasks, in a study that goes on."""
    if result.options.look is None or result.stop:
        return ""
    settled = result.gains.index[result.gains["settled"]]
    return (
        f"Settled, with no need of more tasks: {fmt.joined(settled, 100)}." if len(settled) else ""
    )


def early_verdicts(result: Assessment) -> list[str]:
    """The baselines that were beaten, or that won, before their last task."""
    if result.options.look is None:
        return []
    is_early = result.gains["verdict"].isin(["better", "worse"]) & (result.outlook.share < 1)
    return list(result.gains.index[is_early])


def overstated(result: Assessment, baseline: str) -> str:
    """How far to discount the gain over a baseline, if it was settled early."""
    if baseline not in early_verdicts(result):
        return ""
    points = result.outlook.overstatement()[result.gains.index.get_loc(baseline)]
    return (
        f"A gap that stops a study is likely to be overstated, here by about {fmt.number(points)} "
        "points on average. The interval allows for that."
    )


def method(options: Options) -> list[str]:
    """The rule of the Method section, if the study has a plan."""
    if options.planned_tasks is None:
        return []
    return [
        f"The study planned {fmt.count(options.planned_tasks, 'task')} in random order, and "
        "may stop early. Every interval and p-value, those of slices and costs too, allows for a "
        "look after each task, and so is wider than usual. The figures themselves are as measured."
    ]
