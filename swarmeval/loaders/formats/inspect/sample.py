"""One sample of an Inspect log, in a size that does not depend on its transcript's text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from swarmeval.loaders.formats.inspect.messages import request_hashes
from swarmeval.loaders.formats.inspect.transcript import (
    Event,
    ModelEvent,
    events_of,
    model_events,
    was_scored_again,
)
from swarmeval.loaders.task_texts import TaskText, task_text
from swarmeval.tables.cells import cell_text

#: Inspect's summaries keep about this much of an answer or of a text in the metadata.
_LONGEST_TEXT = 1_000
_LONGEST_ERROR = 200
#: How older versions of Inspect explain the `I` that they give when they cannot parse a judge.
_UNPARSED_GRADE = "Grade not found in model output"


class Score(NamedTuple):
    """What one scorer gave. The value is None where it gave NaN."""

    value: Any
    answer: str | None = None
    #: Inspect's word for why the score is as it is, such as "grader_failed".
    reason: str | None = None


@dataclass(slots=True)
class Sample:
    """What we need of a sample."""

    id: str
    epoch: int
    text: TaskText
    #: By scorer. Each entry of a dict of values is a scorer, such as "rubric/accuracy".
    scores: dict[str, Score]
    metadata: dict[str, Any]
    seconds: float | None
    error: str | None
    limit: str | None
    invalidated: bool
    #: Inspect's totals by model. They include a judge's calls, and leave out replayed ones.
    model_usage: Mapping[str, Any]
    #: It is empty if the transcript was not read.
    requests: list[ModelEvent]
    #: Whether the totals may include a judge that is not in the transcript. Scoring a log again
    #: can remove the first judge's events, and leaves its usage.
    may_hide_judge: bool
    #: For each earlier try that ended in an error, the requests that the log kept of it.
    earlier_tries: list[list[ModelEvent]]
    #: The id of this run of the sample.
    uuid: str | None = None

    @property
    def place(self) -> str:
        """Where it is in its log, for messages."""
        return place_of(self.id, self.epoch)

    @property
    def replayed(self) -> bool:
        """Whether any of the system's calls came from Inspect's cache."""
        return any(each.status == "cached" and each.purpose == "system" for each in self.requests)


def place_of(sample_id: str, epoch: int) -> str:
    """What messages call a sample."""
    return f"sample {sample_id}, epoch {epoch}"


def parse_sample(raw: Mapping[str, Any], hashes: bool = False) -> Sample:
    """Read a sample, or a summary of one, as any version of Inspect wrote it.

    With `hashes`, each request gets the hash of its messages.
    """
    events = events_of(raw)
    requests = list(model_events(events))
    if hashes:
        for request, hashed in zip(requests, request_hashes(raw), strict=True):
            request.request_hash = hashed
    earlier_tries = []
    for retry in raw.get("error_retries") or ():
        earlier_tries.append(list(model_events(retry.get("events") or ())))
    return Sample(
        id=str(cell_text(raw["id"])),
        epoch=int(raw.get("epoch") or 1),
        text=task_text(question(raw)),
        scores=_scores(raw),
        metadata=_metadata(raw.get("metadata") or {}),
        seconds=raw.get("working_time", raw.get("total_time")),
        error=_label(raw.get("error"), "message"),
        limit=_label(raw.get("limit"), "type"),
        invalidated=bool(raw.get("invalidation")),
        model_usage=raw.get("model_usage") or {},
        requests=requests,
        may_hide_judge=_may_hide_judge(events, raw.get("completed_at")),
        earlier_tries=earlier_tries,
        uuid=raw.get("uuid"),
    )


def question(raw: Mapping[str, Any]) -> str:
    """The text that tells this sample's task from any other: its target, input and choices."""
    target = str(raw.get("target"))[:100]
    # Where choices are shuffled, their order and the letter of the right one change.
    if len(target) == 1 and "A" <= target <= "Z":
        target = ""
    choices = sorted(raw.get("choices") or ())
    return " ".join([target, _input_text(raw.get("input")), *choices])


def _may_hide_judge(events: Sequence[Event], completed_at: str | None) -> bool:
    """After compaction, usage with no model event may be the system's own."""
    if not was_scored_again(events, completed_at):
        return False
    return all(event["event"] != "compaction" for event in events)


def _input_text(given: Any) -> str:
    """An input is text, or messages. A system prompt is the system's, and not the task's."""
    if not isinstance(given, list):
        return given or ""
    texts = []
    for message in given:
        if message.get("role") == "system" and len(given) > 1:
            continue
        content = message.get("content") or ""
        if isinstance(content, str):
            texts.append(content)
        else:
            texts += [part.get("text") or "" for part in content]
    return " ".join(texts)


def _scores(raw: Mapping[str, Any]) -> dict[str, Score]:
    by_scorer = raw.get("scores") or {}
    if not by_scorer and raw.get("score"):  # The oldest logs have one score, with no name.
        by_scorer = {"score": raw["score"]}
    scores = {}
    for scorer, score in by_scorer.items():
        answer = score.get("answer") and _cut(score["answer"], _LONGEST_TEXT)
        reason = score.get("reason")
        if (score.get("explanation") or "").startswith(_UNPARSED_GRADE):
            reason = "grader_failed"
        if isinstance(score["value"], dict):
            for key, value in score["value"].items():
                scores[f"{scorer}/{key}"] = Score(_none_for_nan(value), answer, reason)
        else:
            scores[scorer] = Score(_none_for_nan(score["value"]), answer, reason)
    return scores


def _none_for_nan(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def _metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The values that fit in a cell."""
    kept: dict[str, Any] = {}
    for name, value in metadata.items():
        if isinstance(value, str):
            kept[name] = _cut(value, _LONGEST_TEXT)
        elif isinstance(value, int | float):
            kept[name] = value
    return kept


def _label(value: Any, key: str) -> str | None:
    """A sample has an object for its error or limit, where a summary has only the text."""
    if value is None:
        return None
    text = value[key] if isinstance(value, dict) else value
    return _cut(str(text), _LONGEST_ERROR)


def _cut(text: str, length: int) -> str:
    """Shorten a text. A model may write half of a surrogate pair, which no table can hold."""
    return text[:length].encode(errors="replace").decode()
