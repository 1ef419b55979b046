"""What a reader must know when only some tasks were tried again."""

from swarmeval.stats.assessment import Assessment
from swarmeval.stats.ranking import Ranking
from swarmeval.stats.reruns import Reruns
from swarmeval.stats.scaling import Scaling
from swarmeval.text import plural
from swarmeval.views.kit import format as fmt

_MOST_SYSTEMS = 2


def reruns(result: Assessment | Ranking | Scaling) -> str:
    """Which systems had reruns, and what the verdict does with them. Empty if none had."""
    set_aside = [each for each in result.reruns if each.set_aside]
    doubtful = [each for each in result.reruns if not each.set_aside]
    parts = []
    if set_aside:
        kept = {each.kept for each in set_aside}
        tries = "first tries" if len(kept) > 1 or kept == {1} else f"the first {max(kept)} tries"
        parts.append(
            f"{_who(set_aside)}, so only {tries} are scored. The cost of every try still counts."
        )
    if doubtful:
        parts.append(
            f"{_who(doubtful)}. Those tries are scored, so the gain may be skewed. A win or a loss "
            "counts only if they cannot explain it."
        )
    return " ".join(parts)


def _who(found: list[Reruns]) -> str:
    if len(found) > _MOST_SYSTEMS:
        return f"{fmt.joined(each.system for each in found)} had extra tries at some tasks"
    return ", and ".join(map(_extra_tries, found))


def _extra_tries(found: Reruns) -> str:
    tasks = plural(found.n_tasks, "task")
    if found.after is None:
        return f"{found.system} had extra tries at {tasks}"
    scores = "low" if found.after == "failures" else "high"
    if found.set_aside:
        return f"{found.system} was run again on {tasks} where it had scored {scores}"
    return f"{found.system} had extra tries at {tasks}, where it tends to score {scores}"
