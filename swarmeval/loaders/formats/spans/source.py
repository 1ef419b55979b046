"""One file's spans, before they are put together as traces."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from swarmeval.errors import InputError
from swarmeval.loaders.files import NoResultsError
from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.formats.spans.conventions import Conventions, Span, prefer_chosen
from swarmeval.loaders.formats.spans.files import SpanFile
from swarmeval.loaders.source import Options, Source
from swarmeval.tables.columns import attempt_fields
from swarmeval.tables.left_out import LeftOut
from swarmeval.text import plural


class SpanSource(Source, frozen=True, kw_only=True):
    """The spans of a file. `join_traces` replaces it with attempts."""

    spans: Sequence[Span]

    @property
    def size(self) -> int:
        return len(self.spans)

    @property
    def has_own_sets(self) -> bool:
        return False

    def task_ids(self) -> list[str]:
        return []

    def with_path_labels(self) -> "SpanSource":
        """A copy in which each span has the `path_columns`, in place of its own such labels."""
        labels = {_label(name): value for name, value in self.path_columns.items()}
        agent, given = labels.pop("agent", None), self.given
        if not given:  # As in a table, a lone `{agent}` is the system.
            agent, given = None, agent
        spans = []
        for span in self.spans:
            own = span.labels | labels if span.labels else labels
            spans.append(structs.replace(span, labels=own, agent=agent or span.agent))
        return self.but(spans=spans, given=given)


def _label(placeholder: str) -> str:
    """Our name for a column of a path, such as `task_id` for `{task}`."""
    return min(attempt_fields([placeholder]) - {"system"}, default=placeholder)


def read_spans(path: Path, options: Options) -> Reading:
    """A file's spans, without their messages."""
    conventions = Conventions(options.columns, hashes=options.calls)
    file, location = SpanFile(path, conventions), str(path.absolute())
    spans = []
    for raw in file:
        span = conventions.read(raw, location)
        if span.end is not None and span.start is not None and span.end < span.start:
            raise InputError(f"{path}, span {span.id}: it ends before it starts.")
        spans.append(span)
    if not spans:
        raise NoResultsError(f"{path} is an export of traces with no whole span.")

    for span in spans:
        conventions.settle_cache(span)
    prefer_chosen([span.labels for span in spans if span.labels])

    title, left_out, notes = str(path), [], []
    if file.other_lines:
        place = plural(file.other_lines, "line")
        left_out.append(LeftOut(source=title, place=place, reason="text that is no span"))
    if file.is_cut_short:
        left_out.append(LeftOut(source=title, place="its end", reason="a span that was cut short"))
        notes.append(f"{path} was cut short, so its last spans are missing.")
    return Reading([SpanSource(path=path, title=title, spans=spans)], left_out, notes)
