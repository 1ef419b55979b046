"""What a reader must know when only some tasks were tried again."""

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.reruns.patterns import Reruns
from swarmeval.stats.ranking.result import Ranking
from swarmeval.stats.scaling.steps import Scaling
from swarmeval.text import plural
from swarmeval.views.kit import format as fmt

_MOST_SYSTEMS = 2


def reruns(result: Assessment | Ranking | Scaling) -> str:
    """Which systems had reruns, and what the verdict does with them. Empty if none had."""
    set_aside = [each for each in result.reruns if each.set_aside]
    lost = [each for each in result.reruns if each.pattern == "lost tries"]
    doubtful = [each for each in result.reruns if not each.set_aside and each not in lost]
    parts = []
    if set_aside:
        kept = {each.kept for each in set_aside}
        tries = "first tries" if len(kept) > 1 or kept == {1} else f"the first {max(kept)} tries"
        parts.append(
            f"{_who(set_aside)}, so only {tries} are scored. The cost of every try still counts."
        )
    if any(each.pattern == "best so far" for each in set_aside):
        parts.append("If trying again is part of the system, load only the last trial.")
    if lost:
        count = fmt.count(sum(each.n_attempts for each in lost), "attempt")
        parts.append(
            f"The numbers of the repeats show no row for {count} of "
            f"{fmt.joined(each.system for each in lost)}. A win or a loss must hold if those "
            "failed."
        )
    if doubtful:
        parts.append(
            f"{_who(doubtful)}. Those tries are scored, so the gain may be skewed. A win or a loss "
            "counts only if they cannot explain it."
        )
    return " ".join(parts)


def _who(found: list[Reruns]) -> str:
    if all(each.pattern == "best so far" for each in found):
        names = fmt.joined(each.system for each in found)
        return f"The tries of {names} look like the best result so far, as no score ever falls"
    if len(found) > _MOST_SYSTEMS:
        return f"{fmt.joined(each.system for each in found)} had extra tries at some tasks"
    return ", and ".join(map(_extra_tries, found))


def _extra_tries(found: Reruns) -> str:
    tasks = plural(found.n_tasks, "task")
    if found.pattern == "best so far":
        return f"{found.system} never scores less on a later try"
    if found.after is None:
        return f"{found.system} had extra tries at {tasks}"
    scores = "low" if found.after == "failures" else "high"
    if found.set_aside:
        return f"{found.system} was run again on {tasks} where it had scored {scores}"
    return f"{found.system} had extra tries at {tasks}, where it tends to score {scores}"
