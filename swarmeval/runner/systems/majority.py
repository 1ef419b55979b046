"""Picks the answer that most agents gave."""

from collections import Counter
from collections.abc import Callable, Sequence


def majority(replies: Sequence[str], answer_in: Callable[[str], str | None]) -> str:
    """The first reply with the most common answer. A reply with no answer has no vote.

    A tie goes to the earliest agent, so neither spelling nor speed decides it.
    """
    answers = [answer_in(reply) for reply in replies]
    votes = Counter(answer for answer in answers if answer is not None)
    if not votes:
        return replies[0] if replies else ""
    winner, _ = votes.most_common(1)[0]
    return replies[answers.index(winner)]
