"""A sample's status, grade and labels."""

from functools import lru_cache

from swarmeval.contracts.outages import is_full_marks, is_outage
from swarmeval.loaders.formats.inspect.sample import Sample, Score
from swarmeval.loaders.source import Row
from swarmeval.tables.columns import describes, is_reserved

#: As shares of the scale, whatever its top.
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
#: Reasons for a score that put the fault with the system, and those that put it with the scorer.
_NO_ANSWER = ("refusal", "no_response", "invalid_response_format")
_NO_GRADE = ("grader_failed", "scoring_failed", "excluded")
_LONGEST_LABEL = 200
_UNSCORED = Score(None)


def graded_row(sample: Sample, scorer: str, score_max: float) -> Row:
    """The sample's row, without what it spent."""
    score = sample.scores.get(scorer, _UNSCORED)
    status = _status(sample, score, was_scored=scorer in sample.scores)
    value = None if status == "error" else score.value
    if isinstance(value, str) and value in _LETTERS:
        value = _LETTERS[value] * score_max
    problem = sample.error
    if problem is None and score.reason in _NO_GRADE:
        problem = score.reason
    return _labels(sample) | {
        "task_id": sample.id,
        "repeat": sample.epoch,
        "status": status,
        "score": value,
        "time_s": sample.seconds,
        "answer": score.answer,
        "limit": sample.limit,
        "problem": problem,
    }


def _status(sample: Sample, score: Score, was_scored: bool) -> str:
    if sample.invalidated or score.reason in _NO_GRADE:
        return "error"
    if score.value is None:
        if sample.error is not None:
            return "error"
        hit_limit = sample.limit not in (None, "operator") and not was_scored
        return "failed" if hit_limit or score.reason in _NO_ANSWER else "error"
    if _was_interrupted(sample) and not is_full_marks(score.value):
        return "error"
    if score.value == "N" or score.reason in _NO_ANSWER:
        return "abstained"
    return "ok"


def _was_interrupted(sample: Sample) -> bool:
    """Whether something outside the system stopped it. Inspect may score it all the same."""
    if sample.limit == "operator":
        return True
    if sample.error is None:
        return False
    own = [request for request in sample.requests if request.purpose != "judge"]
    last_was_refused = bool(own) and own[-1].status == "refused"
    return last_was_refused or is_outage(sample.error)


def _labels(sample: Sample) -> Row:
    """Short values of the metadata, to slice by."""
    labels = {}
    for name, value in sample.metadata.items():
        if not isinstance(value, str) or len(value) <= _LONGEST_LABEL:
            labels[_column_for(name)] = value
    return labels


@lru_cache(maxsize=4096)
def _column_for(name: str) -> str:
    """Metadata never takes the place of one of our columns."""
    if is_reserved(name) or describes(name) == "outcome":
        return f"metadata_{name}"
    return name
