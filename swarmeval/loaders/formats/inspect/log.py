"""Turn an Inspect log into attempts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from swarmeval.contracts.attempts import EDITED_SINCE, TOKEN_COLUMNS
from swarmeval.contracts.calls import Call
from swarmeval.errors import newer_format
from swarmeval.loaders.files import NoResultsError
from swarmeval.loaders.formats.base import File, Message, Reading
from swarmeval.loaders.formats.inspect import summaries
from swarmeval.loaders.formats.inspect.archive import Archive
from swarmeval.loaders.formats.inspect.grade import graded_row
from swarmeval.loaders.formats.inspect.ledger import ledger_calls
from swarmeval.loaders.formats.inspect.messages import conversations
from swarmeval.loaders.formats.inspect.recognition import starts_as_log
from swarmeval.loaders.formats.inspect.sample import Sample, parse_sample, place_of
from swarmeval.loaders.formats.inspect.spending import (
    IsTiered,
    calls_of,
    each_call_of,
    earlier_tries_of,
    may_be_tiered,
)
from swarmeval.loaders.formats.inspect.system import describe_system
from swarmeval.loaders.formats.study import edited_files, edited_note
from swarmeval.loaders.json_stream import read_slimmed
from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import Options, Row, RunSource, moment, price_day
from swarmeval.loaders.task_texts import TaskText, is_serial
from swarmeval.tables.cells import cell_text
from swarmeval.text import listing, plural

#: In a log's metadata, the version of a swarmeval study whose samples hold their own rows.
STUDY_MARK, STUDY_VERSION = "swarmeval_attempts", 1
_NEVER_ENDED = "the run stopped before the sample ended"

Header = Mapping[str, Any]


def read_log(file: File, options: Options) -> Reading:
    """The attempts of an `.eval` or `.json` log."""
    header, samples = _read_samples(file, options)
    if not samples:
        raise NoResultsError(f"{file.path} is an Inspect log with no samples.")
    if _is_of_study(header):
        return _study_attempts(file.path, header, samples, options)
    return _attempts(file.path, header, samples, options)


def _read_samples(file: File, options: Options) -> tuple[Header, list[Sample]]:
    if file.container == "zip":
        with file.path.open("rb") as stream:
            archive = Archive(file.path, stream)
            header = archive.header()
            return header, archive.samples(_summary_test(header, options), options.calls)
    parse = partial(parse_sample, hashes=options.calls)
    if starts_as_log(file):
        log = read_slimmed(file.path, {"samples": parse, "reductions": lambda _: None})
        return log, log.get("samples") or []
    return file.json, [parse(raw) for raw in file.json.get("samples") or ()]


def read_conversations(file: File, places: Sequence[str]) -> dict[str, list[list[Message]]]:
    """For each of these samples, the messages of every call that its system made."""
    found = {}

    def keep(raw: Mapping[str, Any]) -> None:
        place = place_of(str(cell_text(raw["id"])), int(raw.get("epoch") or 1))
        if place in places:
            found[place] = conversations(raw)

    if file.container == "zip":
        with file.path.open("rb") as stream:
            for raw in Archive(file.path, stream).whole_samples(places):
                keep(raw)
    else:
        read_slimmed(file.path, {"samples": keep, "reductions": lambda _: None})
    return found


def _summary_test(header: Header, options: Options) -> Callable[[Mapping[str, Any]], bool]:
    """A test of whether a sample's summary gives the same row as its transcript would."""
    if _is_of_study(header):
        return lambda summary: not (options.reprice or options.calls)
    if options.calls or not summaries.makes_only_plain_calls(header):
        return lambda summary: False
    is_tiered = _tier_test(header, options)

    def suffices(summary: Mapping[str, Any]) -> bool:
        if not summaries.ended_plainly(summary):
            return False
        return not may_be_tiered(summary["model_usage"], is_tiered)

    return suffices


def _tier_test(header: Header, options: Options) -> IsTiered:
    day = price_day(_started(header), options.reprice)
    return partial(options.prices.is_tiered, day=day)


def _usage(sample: Sample, is_tiered: IsTiered, options: Options) -> list[Call]:
    return each_call_of(sample) if options.calls else calls_of(sample, is_tiered)


def _attempts(path: Path, header: Header, samples: list[Sample], options: Options) -> Reading:
    spec, is_finished = header["eval"], header.get("status") == "success"
    scorer = _choose_scorer(path, samples, options)
    is_tiered = _tier_test(header, options)
    run_usage = dig(header, "stats", "model_usage") if is_finished else None
    earlier_tries = earlier_tries_of(samples, run_usage)

    rows: dict[str, Row] = {}
    for sample in samples:
        row = rows[sample.place] = graded_row(sample, scorer or "", options.score_max or 1)
        row["model"] = spec["model"]
        row["usage"] = _usage(sample, is_tiered, options)
        if sample.place in earlier_tries:
            row["earlier_tries"] = earlier_tries[sample.place]

    texts = {sample.id: sample.text for sample in samples}
    stated_set = dig(spec, "dataset", "name")
    planned = [] if is_finished else _planned_places(header)
    source = _source(path, header, rows).but(
        **describe_system(header)._asdict(),
        task_set=stated_set or _guess_task_set(texts),
        stated=bool(stated_set),
        texts=texts,
        may_reshuffle=True,
        scorer=scorer,
        own_scale=True,
        # An unfinished log that does not list its samples is short of at least one.
        planned=0 if is_finished else len(planned) or len(samples) + 1,
        unfinished={place: _NEVER_ENDED for place in planned if place not in rows},
    )
    return Reading([source], notes=list(_notes(path, header, samples)))


def _study_attempts(path: Path, header: Header, samples: list[Sample], options: Options) -> Reading:
    """A study writes each attempt's whole row into its sample's metadata."""
    metadata = header["eval"]["metadata"]
    if metadata[STUDY_MARK] > STUDY_VERSION:
        raise newer_format(path)
    is_tiered = _tier_test(header, options)
    rows, unfinished = {}, {}
    for sample in samples:
        if "status" not in sample.metadata:
            unfinished[sample.place] = _NEVER_ENDED
        elif options.reprice:
            rows[sample.place] = study_row(sample.metadata) | {
                "usage": _usage(sample, is_tiered, options)
            }
        else:
            rows[sample.place] = study_row(sample.metadata)

    folder, system = path.resolve().parents[1], metadata["system"]
    edited = edited_files(folder).get(system)
    notes = []
    if edited:
        rows = {place: row | {EDITED_SINCE: edited} for place, row in rows.items()}
        notes.append(edited_note(folder, system, edited))
    source = _source(path, header, rows).but(
        name=system,
        planned=len(_planned_places(header)),
        unfinished=unfinished,
        keyed=True,
        stored_calls=ledger_calls(path, samples) if options.calls and not options.reprice else {},
        exported_to=folder / "attempts.jsonl",
    )
    return Reading([source], notes=notes)


def study_row(metadata: Row) -> Row:
    """The row that a study stored in a sample's metadata.

    The first release stored an attempt with no metered call as free. Its cost is unknown.
    """
    if metadata.get("calls") != 0:
        return metadata
    unknown = dict.fromkeys(["calls", "cost_usd", *TOKEN_COLUMNS])
    return metadata | unknown | {"cost_basis": "unknown"}


def _source(path: Path, header: Header, rows: Mapping[str, Row]) -> RunSource:
    """A source that knows which other logs hold the same attempts.

    A retry keeps the `task_id` of its run. The shards in `NAME.shards/` each have their own, and
    `NAME.eval` is merged from them.
    """
    run = header["eval"].get("task_id") or str(path)
    source = RunSource(
        path=path, title=str(path), rows=rows, run=run, started=_started(header), has_calls=True
    )
    whole = path.resolve()
    if whole.parent.parent.suffix == ".shards":
        return source.but(run=str(whole.parent.parent), same_runs=[run])
    shards = dig(header, "eval", "shards") or header.get("shards")
    if shards:
        # A log's name ends with its `task_id`, which finds a shard that was moved elsewhere.
        ids = [Path(entry["log"]).stem.rpartition("_")[2] for entry in shards["ledger"]]
        folder = whole.with_name(f"{whole.stem.removesuffix('-recovered')}.shards")
        return source.but(run=str(folder), same_runs=[run, *ids])
    return source


def _is_of_study(header: Header) -> bool:
    return dig(header, "eval", "metadata", STUDY_MARK) is not None


def _started(header: Header) -> float:
    return moment(header["eval"].get("created"))


def _planned_places(header: Header) -> list[str]:
    ids = dig(header, "eval", "dataset", "sample_ids") or ()
    epochs = range(1, (dig(header, "eval", "config", "epochs") or 1) + 1)
    return [place_of(str(cell_text(id)), epoch) for id in ids for epoch in epochs]


def _choose_scorer(path: Path, samples: Sequence[Sample], options: Options) -> str | None:
    """It is None for a log in which every sample ended in an error."""
    scorers = dict.fromkeys(name for sample in samples for name in sample.scores)
    if scorers:
        return options.scorer(path, scorers)
    if all(sample.error is not None for sample in samples):
        return None
    raise NoResultsError(
        f"{path} is an Inspect log that was never scored. Score it with `inspect score`."
    )


def _guess_task_set(texts: Mapping[str, TaskText]) -> str | None:
    """What ids such as HumanEval/0 begin with. Serial numbers need a task's text instead."""
    first = min(texts, key=lambda task: (len(task), task))
    if is_serial(first):
        return f"tasks-{texts[first].code}"
    family = first.partition("/")[0]
    if all(task.startswith(f"{family}/") for task in texts):
        return family
    return None


def _notes(path: Path, header: Header, samples: Sequence[Sample]) -> Iterator[str]:
    reducers = set(dig(header, "eval", "config", "epochs_reducer") or ()) - {"mean"}
    if reducers:
        yield f"Epochs are averaged here. Inspect's own summary uses {listing(sorted(reducers))}."
    replayed = sum(sample.replayed for sample in samples)
    if replayed:
        yield (
            f"{path}: {plural(replayed, 'attempt')} replayed calls from Inspect's cache. Those "
            "count at what they first cost, and the times are shorter than a fresh run's."
        )
