"""One sample of an Inspect log, or its summary: its grade, and who used which tokens."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from swarmeval.loaders.source import Row, Usage
from swarmeval.tables.cells import cell_text
from swarmeval.tables.columns import is_reserved

Sample = dict[str, Any]

#: As shares of the scale, whatever its top.
_LETTERS = {"C": "100%", "P": "50%", "I": "0%", "N": "0%"}
_NO_ANSWER = ("refusal", "no_response", "invalid_response_format")
_NO_GRADE = ("grader_failed", "scoring_failed", "excluded")
_SIMULATORS = ("user", "user_simulator", "simulator", "simulated_user")
_KEPT = ("model_usage", "role_usage", "total_time", "working_time", "invalidation")
#: Inspect's summaries keep about this much of a text.
_TEXT = 1_000
_MOST_LABEL = 200


def slim(sample: Sample) -> Sample:
    """What we need of a sample, in a size that does not depend on its transcript."""
    kept = {name: sample[name] for name in _KEPT if name in sample}
    kept["id"], kept["epoch"] = cell_text(sample["id"]), int(sample.get("epoch") or 1)
    scores = sample.get("scores") or ({"score": sample["score"]} if sample.get("score") else {})
    kept["scores"] = dict(_scores(scores))
    # The letter of the right choice changes where choices are shuffled.
    target = re.sub(r"^[A-Z]$", "", str(sample.get("target"))[:100])
    kept["prompt"] = f"{target} {_text(sample.get('input'))[:_TEXT]}"
    kept["metadata"] = {
        name: _cut(value) if isinstance(value, str) else value
        for name, value in (sample.get("metadata") or {}).items()
        if isinstance(value, str | int | float)
    }
    for name, part in (("error", "message"), ("limit", "type")):
        if (value := sample.get(name)) is not None:
            kept[name] = _cut(str(value[part] if isinstance(value, dict) else value), _MOST_LABEL)
    events = sample.get("events") or (sample.get("transcript") or {}).get("events")
    if events:
        calls = list(_calls(events))
        kept |= {"calls": list(filter(None, calls)), "cut_short": None in calls}
    return kept


def attempt(sample: Sample, scorer: str | None) -> Row:
    """The sample's row, but for what it used."""
    value, answer, reason = sample["scores"].get(scorer, (None, None, None))
    if value is None or reason in _NO_GRADE or sample.get("invalidation"):
        stopped = sample.get("limit", "operator") != "operator" or reason in _NO_ANSWER
        outside = "error" in sample or reason in _NO_GRADE or sample.get("invalidation")
        value, status = None, "failed" if stopped and not outside else "error"
    else:
        status = "abstained" if value == "N" or reason in _NO_ANSWER else "ok"
    labels = {
        f"metadata_{name}" if is_reserved(name) or name in ("limit", "problem") else name: label
        for name, label in sample["metadata"].items()
        if not isinstance(label, str) or len(label) <= _MOST_LABEL
    }
    return labels | {
        "task_id": sample["id"],
        "repeat": sample["epoch"],
        "status": status,
        "score": _LETTERS.get(value, value) if isinstance(value, str) else value,
        "time_s": sample.get("working_time", sample.get("total_time")),
        "answer": answer,
        "limit": sample.get("limit"),
        "problem": sample.get("error"),
    }


def usage(sample: Sample) -> list[Usage]:
    """The calls that the transcript shows, if it was read, and the rest of each model's total."""
    calls: list[Usage] = sample.get("calls", [])
    parts = list(calls)
    for model, total in (sample.get("model_usage") or {}).items():
        tokens, usd = _tokens(total), total.get("total_cost")
        if seen := [call for call in calls if call.model == model]:
            counts = zip(tokens, *(call.tokens for call in seen), strict=True)
            tokens = tuple(max(whole - sum(each), 0) for whole, *each in counts)
            usd = usd and max(usd - sum(call.usd or 0 for call in seen), 0)
        if any(tokens):
            parts.append(Usage(model, tokens, usd))
    return parts


def _scores(scores: Mapping[str, Any]) -> Iterator[tuple[str, tuple[Any, str | None, Any]]]:
    """Each scorer's value, answer and reason. Each entry of a dict of values is a scorer."""
    for name, score in scores.items():
        value, answer = score["value"], score.get("answer")
        values = (
            {f"{name}/{k}": v for k, v in value.items()} if type(value) is dict else {name: value}
        )
        for key, each in values.items():
            if not (isinstance(each, float) and math.isnan(each)):
                yield key, (each, answer and _cut(answer), score.get("reason"))
            elif score.get("reason"):
                yield key, (None, None, score["reason"])


def _cut(text: str, most: int = _TEXT) -> str:
    """A model may write half of a surrogate pair, which no table can hold."""
    return text[:most].encode(errors="replace").decode()


def _text(content: Any) -> str:
    """A sample's input is text, or messages, whose content is text or a list of parts."""
    if isinstance(content, list):
        return _text(content[-1]) if content else ""
    if isinstance(content, dict):
        return _text(content.get("content", content.get("text")))
    return content or ""


def _calls(events: list[dict[str, Any]]) -> Iterator[Usage | None]:
    """Each call that was paid for, or None for one that was cancelled in flight."""
    scoring: set[str] = set()
    in_scorer = False  # Older logs have steps where newer ones have spans.
    for event in events:
        kind = event["event"]
        if kind == "span_begin":
            if event.get("type") in ("scorers", "scorer") or event.get("parent_id") in scoring:
                scoring.add(event["id"])
        elif kind == "step" and event.get("type") == "scorer":
            in_scorer = event["action"] == "begin"
        elif kind == "model" and event.get("cache") != "read":
            account = "simulator_cost_usd" if event.get("role") in _SIMULATORS else "cost_usd"
            if in_scorer or event.get("span_id") in scoring:
                account = "judge_cost_usd"
            if used := (event.get("output") or {}).get("usage"):
                yield Usage(event["model"], _tokens(used), used.get("total_cost"), True, account)
            elif account == "cost_usd" and (
                event.get("pending") or "cancel" in (event.get("error") or "").lower()
            ):
                yield None


def _tokens(used: Mapping[str, Any]) -> tuple[int, ...]:
    """Older versions counted cached tokens as input too, and some reasoning not as output.

    The total shows which it was.
    """
    given, made = used.get("input_tokens") or 0, used.get("output_tokens") or 0
    read = used.get("input_tokens_cache_read") or 0
    written = used.get("input_tokens_cache_write") or 0
    thought = used.get("reasoning_tokens") or 0
    gap = (used.get("total_tokens") or 0) - (given + made + read + written)
    if gap and gap in (-read, thought - read) and given >= read:
        given -= read
    if gap and gap in (thought, thought - read):
        made += thought
    return given, made, read, written
