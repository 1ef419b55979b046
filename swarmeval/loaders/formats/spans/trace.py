"""The model calls of one trace, each counted once, however many spans repeat its usage."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from swarmeval.contracts.calls import Call
from swarmeval.loaders.formats.spans.conventions import Span

Key = TypeVar("Key")

#: Two instrumentations read the clock at slightly different times, and the console rounds it.
_CLOCK_SLACK = 0.002


class Context(NamedTuple):
    """What a span and the spans around it say of it."""

    #: An outer span's label beats an inner one's, since frameworks have a `task_id` of their own.
    labels: Mapping[str, Any]
    #: For these the innermost span counts.
    agent: str | None = None
    purpose: str | None = None
    #: The id of the request that the span is a part of, with no agent or tool between them.
    request: str | None = None


class FoundCall(NamedTuple):
    """A call, and the outermost span that describes it."""

    span: Span
    call: Call


class Trace:
    """The spans of one trace, by id."""

    def __init__(self, spans: Mapping[str, Span]) -> None:
        self.spans = spans
        #: Each span's context. A span comes after its parent.
        self.contexts: dict[str, Context] = {}
        #: The spans whose parent is not among these.
        self.roots: list[Span] = []
        children = defaultdict(list)
        for span in spans.values():
            if span.parent in spans:
                children[span.parent].append(span)
            else:
                self.roots.append(span)

        waiting = [(root, Context({})) for root in self.roots]
        while waiting:
            span, outer = waiting.pop()
            context = self.contexts[span.id] = _inside(span, outer)
            if span.id in children:
                if span.kind == "model":
                    context = context._replace(request=span.id)
                waiting += [(child, context) for child in children[span.id]]
        if len(self.contexts) < len(spans):
            raise ValueError("some spans are their own ancestors")

    def calls(self) -> list[FoundCall]:
        """Each call with its agent and purpose, in the order in which they began."""
        found = self._innermost_calls()
        found.sort(key=lambda each: (each.span.start or 0, each.span.id))
        if len({each.span.maker for each in found}) > 1:
            found = _without_twins(found, self.contexts)
        return [
            FoundCall(span, _with_context(call, self.contexts[span.id])) for span, call in found
        ]

    def _innermost_calls(self) -> list[FoundCall]:
        """Work from the leaves up. A span around some calls only repeats what they used."""
        found: list[FoundCall] = []
        parts: dict[str, list[FoundCall]] = defaultdict(list)
        has_usage_below: set[str | None] = set()
        for span_id in reversed(self.contexts):
            span = self.spans[span_id]
            if span_id in has_usage_below or (span.call and any(span.call.tokens)):
                has_usage_below.add(span.parent)
            if span.call is None:
                continue
            if span.kind == "model":
                calls = [FoundCall(span, span.call)]
                if span_id in parts:
                    calls = _of_request(calls[0], parts.pop(span_id))
                request = self.contexts[span_id].request
                (found if request is None else parts[request]).extend(calls)
            elif span_id not in has_usage_below and any(span.call.tokens):
                found.append(FoundCall(span, span.call))
        return found


def lone_twins(traces: Mapping[Key, Mapping[str, Span]]) -> Iterator[tuple[Key, Key]]:
    """Each trace that is only a second account of a call, and the trace that has the first.

    Some frameworks do not pass their span on to the client, whose span then starts a new trace.
    """
    lone = {key: next(iter(spans.values())) for key, spans in traces.items() if len(spans) == 1}
    lone = {key: span for key, span in lone.items() if span.kind == "model"}
    if not lone:
        return
    makers = {span.maker for span in lone.values()}
    hosts: dict[object, list[tuple[Key, FoundCall]]] = defaultdict(list)
    for key, spans in traces.items():
        for span in spans.values():
            if span.kind == "model" and span.call and key not in lone and makers != {span.maker}:
                hosts[_size(span.call)].append((key, FoundCall(span, span.call)))
    for key, span in lone.items():
        assert span.call
        inner, candidates = FoundCall(span, span.call), hosts.get(_size(span.call), [])
        for at, (host, outer) in enumerate(candidates):
            if _may_repeat(outer.span, span, traces[host]) and _is_same_request(outer, inner):
                del candidates[at]
                yield key, host
                break


def _size(call: Call) -> tuple[int, int | None]:
    return call.prompt_tokens, call.output_tokens


def _may_repeat(outer: Span, inner: Span, outer_trace: Mapping[str, Span]) -> bool:
    """Whether another instrumentation began `inner` during `outer`, and for the same attempt."""
    began_within = (outer.start or 0) - _CLOCK_SLACK <= (inner.start or 0) <= (outer.end or 0)
    if outer.maker == inner.maker or not began_within:
        return False
    labels = Trace(outer_trace).contexts[outer.id].labels
    agree = all(labels.get(name, value) == value for name, value in (inner.labels or {}).items())
    return agree and outer.resource == inner.resource


def _inside(span: Span, outer: Context) -> Context:
    if span.kind in ("agent", "tool") and outer.request:
        outer = outer._replace(request=None)
    if not (span.labels or span.agent or span.purpose):
        return outer
    labels = outer.labels
    if span.labels and not span.labels.keys() <= labels.keys():
        labels = {**span.labels, **labels}
    return Context(labels, span.agent or outer.agent, span.purpose or outer.purpose, outer.request)


def _with_context(call: Call, context: Context) -> Call:
    if context.purpose in ("judge", "simulator"):
        return call.but(agent=context.agent, purpose=context.purpose)
    return call.but(agent=context.agent)


def _of_request(outer: FoundCall, inner: list[FoundCall]) -> list[FoundCall]:
    """The calls of a request that has others inside it: a client's view of it, or its retries."""
    inner.sort(key=lambda each: each.span.start or 0)
    answered = [each for each in inner if each.call.status != "refused"]
    if len(answered) > 1 and any(any(each.call.tokens) for each in answered):
        return inner
    if not answered and any(outer.call.tokens):
        return [*inner, outer]
    last = (answered or inner)[-1]
    others = [each for each in inner if each is not last]
    return [*others, FoundCall(outer.span, _joined(outer.call, last.call))]


def _joined(outer: Call, inner: Call) -> Call:
    """One call from two accounts of it. The usage is that of the more detailed one."""
    best, other = sorted([inner, outer], key=_detail, reverse=True)
    with_messages = outer if outer.request_hash or not inner.request_hash else inner
    return best.but(
        model=best.model or other.model,
        start=outer.start,
        end=outer.end,
        request_hash=with_messages.request_hash,
        source_file=with_messages.source_file,
        source_id=with_messages.source_id,
    )


def _detail(call: Call) -> tuple[int, int, bool, bool]:
    tokens = call.tokens
    return sum(tokens), tokens[2] + tokens[3], call.status == "refused", not call.unstated


def _without_twins(found: list[FoundCall], contexts: Mapping[str, Context]) -> list[FoundCall]:
    """Join the calls that two instrumentations recorded side by side."""
    kept: list[FoundCall] = []
    #: The calls that are under way: their positions in `kept`, and who has recorded each.
    running: dict[int, set[str | None]] = {}
    for each in found:
        start = each.span.start or 0
        running = {at: running[at] for at in running if (kept[at].span.end or 0) >= start}
        twin = next(_twins(each, kept, running), None)
        if twin is None:
            running[len(kept)] = {each.span.maker}
            kept.append(each)
            continue
        running[twin].add(each.span.maker)
        first = kept[twin]
        span = first.span if contexts[first.span.id].agent else each.span
        kept[twin] = FoundCall(span, _joined(first.call, each.call))
    return kept


def _twins(
    new: FoundCall, kept: list[FoundCall], running: Mapping[int, set[str | None]]
) -> Iterator[int]:
    for at, makers in running.items():
        if new.span.maker not in makers and _is_same_request(kept[at], new):
            yield at


def _is_same_request(outer: FoundCall, inner: FoundCall) -> bool:
    """The reply's id proves it. So do the same model and tokens, with one span within the other."""
    if outer.span.reply_id and inner.span.reply_id:
        return outer.span.reply_id == inner.span.reply_id
    one, other = outer.call, inner.call
    shorter, longer = sorted([_model_name(one), _model_name(other)], key=len)
    return (
        (other.end or 0) <= (one.end or 0) + _CLOCK_SLACK
        and longer.startswith(shorter)
        and _size(one) == _size(other)
        and one.status == other.status
    )


def _model_name(call: Call) -> str:
    return (call.model or "").rpartition("/")[2]
