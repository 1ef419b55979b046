"""promptfoo: the JSON or JSON Lines that `promptfoo eval -o` writes.

Each column of its results, one provider with one prompt, is a system.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

from swarmeval.contracts.calls import Call
from swarmeval.errors import unknown_choice
from swarmeval.loaders.files import NoResultsError
from swarmeval.loaders.formats.base import File, Format, Reading
from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import Options, Row, RunSource, moment
from swarmeval.pricing.usage import read_usage
from swarmeval.tables.columns import attempt_fields, describes

Json = Mapping[str, Any]

#: The `failureReason` of a result whose provider gave no output.
_PROVIDER_ERROR = 2
_FILLED = ("task_id", "task_set_id")
_LONGEST_LABEL, _LONGEST_ANSWER = 60, 1_000


def recognise(file: File) -> bool:
    """Whether the file holds an evaluation, or one line for each of its results."""
    return {"evalId", "results"} <= file.keys or {"gradingResult", "promptIdx"} <= file.keys


def read(file: File, options: Options) -> Reading:
    """A source for each provider and prompt."""
    whole = file.json or {}
    results = dig(whole, "results", "results") if "evalId" in whole else file.parsed.value
    if isinstance(results, dict):  # JSON Lines with one line.
        results = [results]
    if not results:
        raise NoResultsError(f"{file.path} is a promptfoo evaluation with no results.")
    scorer = _choose_scorer(results, options)

    columns: dict[int, list[Json]] = defaultdict(list)
    for result in results:
        columns[result["promptIdx"]].append(result)

    sources = []
    namesakes: Counter[tuple[str, str]] = Counter()
    for position, column in sorted(columns.items()):
        provider, prompt = column[0]["provider"], dig(column[0], "prompt", "label")
        name = provider.get("label") or provider["id"]
        earlier = namesakes[name, prompt]
        namesakes[name, prompt] += 1
        rows = {
            f"result {result.get('id', result['testIdx'])}": _row(result, scorer)
            for result in column
        }
        source = RunSource(
            path=file.path,
            title=str(file.path),
            name=name,
            rows=rows,
            # Both kinds of file have the results' ids, so one evaluation saved twice counts once.
            run=min(rows) if "id" in column[0] else f"{file.path.resolve()}, {position}",
            priority=int("evalId" in whole),
            started=moment(dig(whole, "results", "timestamp")),
            traits={"prompt": prompt, **_settings(whole, name, earlier), "copy": earlier + 1},
            scorer=scorer,
            own_scale=scorer != "pass",
        )
        sources.append(source)
    return Reading(sources)


def _choose_scorer(results: list[Json], options: Options) -> str:
    """By default a test passes or fails, as in promptfoo's own pass rate."""
    named = {name for result in results for name in result.get("namedScores") or ()}
    valid = ["pass", "score", *sorted(named)]
    for scorer in options.scorers or ["pass"]:
        if scorer in valid:
            return scorer
    raise unknown_choice("scorer", options.scorers[0], valid)


def _settings(whole: Json, name: str, earlier: int) -> Json:
    """The settings of a provider, which may be listed several times under one name."""
    listed = dig(whole, "config", "providers")
    if not isinstance(listed, list):
        return {}
    same = [
        each.get("config") or {}
        for each in listed
        if isinstance(each, dict) and name == (each.get("label") or each.get("id"))
    ]
    return dict(same[earlier]) if earlier < len(same) else {}


def _row(result: Json, scorer: str) -> Row:
    test, response = result.get("testCase") or {}, result.get("response") or {}
    labels = {
        name: value
        for name, value in (test.get("metadata") or {}).items()
        if isinstance(value, str | int | float) and _may_describe_task(name)
    }
    row = {**labels, "task_id": _task_id(test, result.get("vars") or {}), **_grade(result, scorer)}
    if isinstance(response.get("output"), str):
        row["answer"] = response["output"][:_LONGEST_ANSWER]

    usage = response.get("tokenUsage") or {}
    row["total_tokens"] = usage.get("total")
    if not response.get("cached"):  # A reply from promptfoo's cache shows no cost and no time.
        row["cost_usd"] = result.get("cost") or None
        if result.get("latencyMs") is not None:
            row["time_s"] = result["latencyMs"] / 1000
        if "prompt" in usage:
            row["usage"] = [_usage(usage)]
    return row


def _may_describe_task(name: str) -> bool:
    """A test's metadata must not take the place of a column that we fill."""
    return describes(name) in (None, "task") and not attempt_fields([name]) & set(_FILLED)


def _task_id(test: Json, variables: Json) -> str:
    """A test's number changes with `--repeat` and with filters, so its content names it."""
    description, variables, checks = _one_spelling(
        [test.get("description"), variables, test.get("assert")]
    )
    content = json.dumps([description, variables, checks], sort_keys=True)
    label = description or ", ".join(map(str, variables.values()))
    code = hashlib.sha256(content.encode()).hexdigest()[:8]
    return f"{' '.join(label.split())[:_LONGEST_LABEL]} #{code}"


def _one_spelling(value: Any) -> Any:
    """The value as promptfoo writes it. Another program may save 1 as 1.0, or an accent apart."""

    def number(text: str) -> float:
        return int(float(text)) if float(text).is_integer() else float(text)

    return json.loads(normalize("NFC", json.dumps(value, ensure_ascii=False)), parse_float=number)


def _grade(result: Json, scorer: str) -> Row:
    """promptfoo fails a test whose grader was down, and passes one with nothing to check."""
    grading = result.get("gradingResult")
    checks = dig(grading, "componentResults") or []
    failed = [check for check in checks if not check.get("pass")]
    ungraded = [check for check in failed if dig(check, "metadata", "graderError")]
    scores = {"pass": float(result["success"]), "score": result.get("score")}
    score = (scores | (result.get("namedScores") or {})).get(scorer)

    problem = None
    if result.get("failureReason") == _PROVIDER_ERROR or grading is None:
        problem = str(result.get("error"))
    elif not checks:
        problem = "The test has no assertions."
    elif ungraded and (scorer != "pass" or ungraded == failed):
        problem = f"The grader failed: {ungraded[0].get('reason')}"
    elif score is None:
        problem = f"The test has no score called {scorer}."
    if problem:
        return {"status": "error", "score": None, "problem": problem.splitlines()[0][:200]}
    return {"status": "ok", "score": score}


def _usage(usage: Json) -> Call:
    """What the provider used for one test, which for a crew is the total of many calls."""
    cached = dig(usage, "completionDetails", "cacheReadInputTokens") or 0
    return read_usage(
        {
            "prompt_tokens": usage["prompt"],
            "completion_tokens": usage.get("completion") or 0,
            "total_tokens": usage.get("total"),
            "prompt_tokens_details": {"cached_tokens": cached},
        }
    )


FORMAT = Format("promptfoo", recognise, read)
