"""lm-evaluation-harness: a `samples_TASK_TIME.jsonl` for each task, and `results_TIME.json`.

A samples file has a line for each question and filter. Filters are different ways to read the
answer out of one reply, so each is a scorer to choose from, and never a repeat.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from swarmeval.loaders.files import NoResultsError, read_json, reading
from swarmeval.loaders.formats.base import File, Format, Reading
from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import Options, Row, RunSource, agent_name, name_parts
from swarmeval.loaders.task_texts import TaskText, task_checksum
from swarmeval.tables.left_out import LeftOut

Json = Mapping[str, Any]

#: The time in a file's name is all that ties a run's files together.
_TIME = r"(?P<time>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(\.\d+)?)"
_SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_{_TIME}\.jsonl")
_RESULTS_NAME = re.compile(rf".+_{_TIME}\.json")
#: Arguments of a model that do not change what it answers.
_INCIDENTAL = {
    *("seed", "device", "batch_size", "max_batch_size", "trust_remote_code", "parallelize"),
    *("gpu_memory_utilization", "tensor_parallel_size", "data_parallel_size"),
    *("num_concurrent", "max_retries", "timeout"),
}
_LONGEST_ANSWER = 1_000


def recognise(file: File) -> bool:
    """Whether the file holds a task's samples, or a run's summary."""
    if "alias" not in file.keys and "doc_id" not in file.keys:
        return False
    if _RESULTS_NAME.fullmatch(file.path.name):
        return {"results", "alias"} <= file.keys
    if _SAMPLES_NAME.fullmatch(file.path.name):
        return {"doc_id", "doc"} <= file.keys
    return {"doc_id", "doc", "filtered_resps"} <= file.keys


def companions(path: Path) -> Iterable[Path]:
    """A run's summary stands for its samples files."""
    named = _RESULTS_NAME.fullmatch(path.name)
    return sorted(path.parent.glob(f"samples_*_{named['time']}.jsonl")) if named else ()


def read(file: File, options: Options) -> Reading:
    """The attempts of one model at one task, graded by one metric of one filter."""
    if _RESULTS_NAME.fullmatch(file.path.name):
        return _read_summary(file)

    path = file.path
    named = _SAMPLES_NAME.fullmatch(path.name)
    task: str | None = None
    summary: Json = {}
    if named:
        task, summary = named["task"], _summary_beside(path, named["time"])
    config = dig(summary, "configs", task or "")
    by_filter = _by_filter(file, dig(config, "filter_list") or [])
    scorer = _choose_scorer(path, by_filter, options)
    metric, _, chosen = scorer.partition(",")

    samples = by_filter.pop(chosen).values()
    source = RunSource(
        path=path,
        title=str(path),
        name=agent_name(None, summary.get("model_name")),
        name_parts=name_parts(path.parent) if named else (),
        task_set=task,
        stated=task is not None,
        rows={f"doc {sample['doc_id']}": _row(sample, metric) for sample in samples},
        run=path.name if named else str(path.resolve()),
        started=summary.get("date") or 0,
        planned=dig(summary, "n-samples", task or "", "effective") or 0,
        traits=_model_settings(summary),
        task_traits={
            "num_fewshot": dig(summary, "n-shot", task or ""),
            **(dig(config, "generation_kwargs") or {}),
        },
        texts=_checksums(samples),
        scorer=scorer,
        own_scale=True,
    )
    return Reading([source], _other_filters(path, by_filter))


def _checksums(samples: Iterable[Json]) -> dict[str, TaskText]:
    texts = {}
    for sample in samples:
        if "doc_hash" in sample:
            texts[str(sample["doc_id"])] = task_checksum(sample["doc_hash"])
    return texts


def _other_filters(path: Path, lines_by_filter: Mapping[str, Iterable[int]]) -> list[LeftOut]:
    """An entry for each line of the filters that were not chosen."""
    source, left_out = str(path), []
    for name, lines in lines_by_filter.items():
        reason = f"the other filter, {name}"
        for line in lines:
            left_out.append(LeftOut(source=source, place=f"row {line}", reason=reason))
    return left_out


def _read_summary(file: File) -> Reading:
    """It holds no attempts, but it shows which tasks lack their samples."""
    names = (_SAMPLES_NAME.fullmatch(path.name) for path in companions(file.path))
    saved = {name["task"] for name in names if name}
    if not saved:
        raise NoResultsError(
            f"{file.path} has only the means of a run of lm-evaluation-harness. Run it with "
            "--log_samples, and keep the samples files beside this one."
        )
    left_out = [
        LeftOut(source=str(file.path), place=task, reason="a task whose samples file is missing")
        for task in file.json.get("configs") or ()
        if task not in saved
    ]
    return Reading(left_out=left_out)


def _summary_beside(path: Path, time: str) -> Json:
    for summary in sorted(path.parent.glob(f"*_{time}.json")):
        with reading(summary):
            return dict(read_json(summary))
    return {}


def _by_filter(file: File, filters: list[Json]) -> dict[str, dict[int, Json]]:
    """Each filter's samples, by line. Older versions name no filter, but write them in order."""
    samples, lines = file.parsed.value, file.parsed.lines
    if isinstance(samples, dict):  # The file has one line.
        samples = [samples]
    found: dict[str, dict[int, Json]] = defaultdict(dict)
    seen: Counter[object] = Counter()
    for line, sample in zip(lines or range(1, len(samples) + 1), samples, strict=True):
        name = sample.get("filter")
        if name is None:
            position = seen[sample["doc_id"]]
            seen[sample["doc_id"]] += 1
            name = filters[position]["name"] if position < len(filters) else f"filter{position + 1}"
        found[name][line] = sample
    return found


def _choose_scorer(
    path: Path, by_filter: Mapping[str, Mapping[int, Json]], options: Options
) -> str:
    """`metric,filter`, as the harness writes it. The user may give either half alone."""
    scorers = []
    for name, samples in by_filter.items():
        first = next(iter(samples.values()))
        for metric in first.get("metrics") or first.keys() - {"doc_id", "target"}:
            if isinstance(first.get(metric), int | float):
                scorers.append(f"{metric},{name}")
    if not scorers:
        raise NoResultsError(f"{path} has no metric with a score for each question.")

    wanted = [each for each in scorers if set(options.scorers) & {each, *each.split(",")}]
    return replace(options, scorers=wanted or options.scorers).scorer(path, sorted(scorers))


def _row(sample: Json, metric: str) -> Row:
    score = sample.get(metric)
    if isinstance(score, bool):
        score = float(score)
    # A multiple-choice task that is scored by likelihood has a list of numbers in its place.
    answers = sample.get("filtered_resps") or [None]
    has_answer = len(answers) == 1 and isinstance(answers[0], str) and answers[0] != "[invalid]"
    return {
        "task_id": sample["doc_id"],
        "status": "error" if score is None else "ok",
        "score": score,
        "answer": answers[0][:_LONGEST_ANSWER] if has_answer else None,
    }


def _model_settings(summary: Json) -> dict[str, Any]:
    """What tells two runs apart that have the same model name."""
    arguments = dig(summary, "config", "model_args") or {}
    if isinstance(arguments, str):
        arguments = dict(pair.partition("=")[::2] for pair in arguments.split(",") if pair)
    return {
        "model": summary.get("model_name"),
        **{name: value for name, value in arguments.items() if name not in _INCIDENTAL},
        "system_instruction": summary.get("system_instruction_sha"),
        "chat_template": summary.get("chat_template_sha"),
        "fewshot_as_multiturn": summary.get("fewshot_as_multiturn"),
    }


FORMAT = Format("lm-evaluation-harness", recognise, read, companions=companions)
