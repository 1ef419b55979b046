"""How the verdict was reached."""

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison.unpaired import COST_SPREAD
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.study.costs import TAIL_LIMIT
from swarmeval.stats.where.coverage import count_groups, count_tasks
from swarmeval.views import sentences
from swarmeval.views.blocks import Bullets, Section
from swarmeval.views.sections.across.sentences import sets_count_equally
from swarmeval.views.sections.stopping import sentences as stopping_sentences

TASK_RULES = {
    "all": "The tasks that one side lacks are assumed to go against the verdict, in cost too.",
    "shared": "As declared, each comparison speaks only for the tasks that both sides ran.",
}
ERROR_RULES = {
    "unknown": "A verdict must hold however the ungraded attempts turn out.",
    "fail": "As declared, an attempt that ended in an error counts as a failure.",
}
_REPEAT_RULES = {
    "auto": (
        "Where the number of tries depends on how the first went, as when only failures are run "
        "again, the first tries are scored and every try is paid for. If the first tries cannot "
        "be told apart, a verdict must hold without the extra ones."
    ),
    "first": "As declared, tries that only some tasks got are paid for, but not scored.",
    "all": "As declared, every try is scored, however the repeats were chosen.",
}


def task_rule(options: Options) -> str:
    """How the tasks that a system lacks are counted."""
    if options.look and options.look.in_random_order:
        rule = "Tasks that a system has not run yet are not missing: a gain is on those both ran."
        if options.tasks == "all":
            rule += " A task that it passed over is missing, and a verdict must survive any result."
        return rule
    return TASK_RULES[options.tasks]


def method_section(result: Assessment) -> Section:
    """The rules behind a verdict, with the options that were used.

    Args:
        result: The result of `assess`.

    Returns:
        The section.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"), margin=3)  # Simulated.
        >>> "within ±3 points" in se.views.method_section(result).to_text()
        True
    """
    Assessment.expect(result)
    options = result.options
    rules = [
        paired_design(result) if result.paired else _unpaired_design(),
        *average_rule(result),
        *stopping_sentences.method(options),
        f"All intervals of gain hold together at {sentences.level(options)}. The candidate is "
        "better if the interval is above 0, worse if it is below 0, and equivalent if it is "
        f"within ±{options.margin:g} points. Overall it is better only if it beats every baseline. "
        "The p-values have the same correction as the intervals.",
        f"{ERROR_RULES[options.errors]} {task_rule(options)}",
        _cost_rules(result),
        f"Quality and cost have one word together. {sentences.cost_meanings()}",
    ]
    return Section(Bullets(rules))


def average_rule(result: Assessment) -> list[str]:
    """How task sets are weighed, if each task does not count equally."""
    if result.options.average == "tasks":
        return []
    if result.matrix.sets is None:
        return ["Task sets were to count equally, but all the tasks are of one set."]
    return [
        f"{sets_count_equally(result)} A mean is taken within each set, and then over the sets "
        "that it has results for. Counts of tasks are not weighted."
    ]


def paired_design(result: Assessment) -> str:
    """How tasks, repeats and groups enter an interval of gain."""
    parts = ["The task is the unit: its repeats are averaged, and systems are paired by task."]
    groups, within = count_groups(result), result.options.within
    if within:
        parts.append(
            f"A {result.options.factor} is compared with another only on the same {within}. Each "
            f"pair of task and {within} counts once. A task's results vary together, so the "
            f"intervals rest on {groups:,} independent tasks or groups."
        )
    elif groups < count_tasks(result):
        parts.append(f"Related tasks count together, as {groups:,} groups.")
    parts.append(_REPEAT_RULES[result.options.repeats])
    parts.append(
        "Gains have t intervals, widened on small or lopsided data as if one more task had gone "
        "wholly the other way."
    )
    return " ".join(parts)


def _unpaired_design() -> str:
    return (
        "A record holds totals, not tasks, so each gain has the conservative unpaired interval "
        "that the number of tasks allows, and repeats do not narrow it. Attempts, with a row for "
        "each task, would give tighter answers."
    )


def _cost_rules(result: Assessment) -> str:
    options = result.options
    if not result.paired:
        return (
            "Intervals of cost assume that its standard deviation over tasks is at most "
            f"{COST_SPREAD:g} times its mean."
        )
    incomplete = "missing or a lower bound"
    if options.errors != "fail":
        incomplete = "missing, a lower bound, or that of an attempt that ended in an error"
    return (
        f"Costs include failed attempts. A cost is incomplete if it is {incomplete}. Costs per "
        "task and cost ratios use the tasks whose costs are complete. A claim about cost must "
        "hold whether each incomplete cost is as low as is known, or as high as that system's "
        f"most costly attempt. Intervals allow for up to {TAIL_LIMIT:g} times that, since timeouts "
        "hide the highest costs. If over a fifth of a system's costs are incomplete, its cost has "
        "no upper bound. Cost ratios have studentised bootstrap intervals, widened for heavy "
        f"tails, from {options.resamples:,} resamples with seed {options.seed}."
    )
