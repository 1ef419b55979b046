"""What a span's attributes mean, in the GenAI, OpenInference and OpenLLMetry conventions."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

import msgspec

from swarmeval.contracts.attempts import COLUMNS
from swarmeval.contracts.calls import Call, CallStatus, hash_of
from swarmeval.loaders.formats.spans.files import RawSpan
from swarmeval.pricing.usage import read_usage

#: A "model" span is a request to a model. An "agent" or a "tool" may make requests of its own.
Kind = Literal["model", "agent", "tool", "other"]

#: The attributes of each count, under the name that `read_usage` knows it by.
_USAGE = {
    "prompt_tokens": "gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens llm.token_count.prompt "
    "llm.usage.prompt_tokens",
    "completion_tokens": "gen_ai.usage.output_tokens gen_ai.usage.completion_tokens "
    "llm.token_count.completion llm.usage.completion_tokens",
    "total_tokens": "gen_ai.usage.total_tokens llm.usage.total_tokens llm.token_count.total",
    "cache_read_input_tokens": "gen_ai.usage.cache_read.input_tokens "
    "gen_ai.usage.cache_read_input_tokens gen_ai.usage.input_tokens.cached "
    "gen_ai.usage.details.cache_read_tokens gen_ai.usage.details.cache_read_input_tokens "
    "llm.token_count.prompt_details.cache_read",
    "cache_creation_input_tokens": "gen_ai.usage.cache_creation.input_tokens "
    "gen_ai.usage.cache_write.input_tokens gen_ai.usage.cache_creation_input_tokens "
    "gen_ai.usage.details.cache_write_tokens gen_ai.usage.details.cache_creation_input_tokens "
    "llm.token_count.prompt_details.cache_write",
    "reasoning_tokens": "gen_ai.usage.reasoning.output_tokens gen_ai.usage.reasoning_tokens "
    "llm.usage.reasoning_tokens llm.token_count.completion_details.reasoning",
    "input_audio_tokens": "llm.token_count.prompt_details.audio",
    "output_audio_tokens": "llm.token_count.completion_details.audio",
    "service_tier": "openai.response.service_tier gen_ai.openai.response.service_tier",
    "cost": "gen_ai.usage.cost llm.cost.total",
}
#: The attributes of each other fact about a span.
_FACTS = {
    "operation": "gen_ai.operation.name llm.request.type",
    "kind": "openinference.span.kind traceloop.span.kind",
    "asked_model": "gen_ai.request.model",
    "model": "gen_ai.response.model llm.model_name embedding.model_name",
    "reply_id": "gen_ai.response.id",
    "error_type": "error.type",
    "entity": "traceloop.entity.name graph.node.id",
    "metadata": "metadata",
    # Only pydantic-ai has this one. It records cached tokens, but leaves out a count of 0.
    "omits_zeros": "model_request_parameters",
}
#: What a user or a framework may say of a span and all that is under it. Each name may be an
#: attribute, a key of OpenInference's `metadata`, or an association property of OpenLLMetry.
_LABELS = {
    "task_id": "task_id task.id instance_id problem_id question_id sample_id example_id",
    "task_set_id": "task_set_id task_set",
    "scenario": "scenario",
    "repeat": "repeat epoch trial",
    "system": "system_name",
    "purpose": "purpose",
    "agent": "gen_ai.agent.name agent.name agent_name lc_agent_name",
    "graph_node": "langgraph_node",
    "graph_path": "langgraph_checkpoint_ns",
}
_LABEL_PREFIXES = ("", "metadata.", "traceloop.association.properties.", "swarmeval.")
#: How the attributes that hold a request's messages begin.
REQUEST_ATTRIBUTES = (
    *("gen_ai.system_instructions", "gen_ai.input.messages", "gen_ai.prompt"),
    *("llm.input_messages.", "llm.prompts"),
)

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["llm", "chat", "text_completion", "completion", "generate_content"], "model"),
    **dict.fromkeys(["embedding", "embeddings"], "model"),
    **dict.fromkeys(["agent", "invoke_agent"], "agent"),
    **dict.fromkeys(["tool", "execute_tool"], "tool"),
}
#: The nodes of LangGraph's ready-made agents. The agent is the graph around them.
_GENERIC_NODES = ("agent", "model", "tools", "call_model")
#: After such an error the provider may have gone on, and billed the request.
_MAY_BE_BILLED = re.compile(
    r"(?i)time[d_ ]*out|cancel|interrupt|connection|incomplete|GeneratorExit"
)
#: Marks a label that came from an attribute in `columns`, until `prefer_chosen` settles it.
_CHOSEN = "chosen "
_HIDDEN = "__REDACTED__"
#: The SDK starts the description of an error with the exception's class.
_EXCEPTION = re.compile(r"[\w.]{0,60}(Error|Exception|Exceeded|Timeout|Interrupt)(?=:|\(|$)")


class Span(msgspec.Struct, gc=False):
    """What we keep of a span. It has none of its messages."""

    trace: str
    id: str
    parent: str | None
    kind: Kind
    start: float | None
    end: float | None
    has_remote_parent: bool
    resource: Mapping[str, Any]
    #: The task, the repeat and any other columns of the attempt that the span states.
    labels: dict[str, Any] | None = None
    agent: str | None = None
    purpose: str | None = None
    #: Its usage. For a span that is no request to a model, that is a total.
    call: Call | None = None
    reply_id: str | None = None
    #: The instrumentation that made it, or else the span's name.
    maker: str | None = None
    #: The kind of error in which it ended.
    problem: str | None = None


class Conventions(dict[str, tuple[str, str] | None]):
    """Reads spans. As a dict, it gives each attribute's group and meaning, or None.

    `columns` maps the user's own attributes to our columns. Such an attribute takes the place of
    the usual ones. With `hashes`, each request gets the hash of its messages.
    """

    def __init__(self, columns: Mapping[str, str], hashes: bool) -> None:
        self._hashes = hashes
        #: The instrumentations that were seen to record cached tokens.
        self._count_cache: set[str] = set()
        chosen: dict[str, str] = {}
        for theirs, ours in columns.items():
            is_reversed = _is_ours(theirs) and not _is_ours(ours)
            chosen.update({ours: theirs} if is_reversed else {theirs: ours})
        self._has_own_agent = "agent" in chosen.values()
        usual = _by_name(_LABELS)
        if self._has_own_agent:
            usual = {name: ours for name, ours in usual.items() if ours != "agent"}
        for theirs, ours in chosen.items():
            if ours in _LABELS and ours not in ("agent", "purpose"):
                chosen[theirs] = _CHOSEN + ours
        self._labels = usual | chosen
        for name, ours in self._labels.items():
            self.update({prefix + name: ("label", ours) for prefix in _LABEL_PREFIXES})
        self.update({name: ("fact", ours) for name, ours in _by_name(_FACTS).items()})
        self.update({name: ("usage", ours) for name, ours in _by_name(_USAGE).items()})
        for name, ours in chosen.items():
            self._labels[name.removeprefix("metadata.")] = ours
            self[name] = ("label", ours)

    def __missing__(self, attribute: str) -> tuple[str, str] | None:
        is_request = self._hashes and attribute.startswith(REQUEST_ATTRIBUTES)
        self[attribute] = ("request", attribute) if is_request else None
        return self[attribute]

    def read(self, raw: RawSpan, file: str | None = None) -> Span:
        """The span's place in its trace, its labels, and its call."""
        groups: dict[str, dict[str, Any]] = {"usage": {}, "fact": {}, "label": {}, "request": {}}
        for attribute, value in raw.attributes.items():
            meaning = self[attribute]
            if meaning and value is not None and value != "":
                groups[meaning[0]][meaning[1]] = value
        usage, facts, labels, request = groups.values()
        if "metadata" in facts:
            labels.update(self.labels_in(_json_object(facts["metadata"])))

        kind = _kind(facts, bool(usage))
        span = Span(
            raw.trace,
            raw.id,
            raw.parent,
            kind,
            raw.start,
            raw.end,
            raw.has_remote_parent,
            raw.resource,
        )
        if labels or kind == "agent":
            span.agent = self._agent(raw.name, kind, facts, labels)
            span.purpose = labels.pop("purpose", None)
            span.labels = labels or None
        if raw.error is not None:
            # The rest of the description may quote a message.
            exception = _EXCEPTION.match(str(facts.get("error_type", raw.error)))
            span.problem = exception[0] if exception else "the trace ended in an error"
        if facts.get("kind") == "EVALUATOR":
            span.purpose = "judge"
        if kind == "model" or "prompt_tokens" in usage:
            span.call = _call(raw, kind, usage, facts, request, file)
            span.reply_id = facts.get("reply_id")
            span.maker = raw.scope or raw.name.partition(" ")[0]
            if span.call.cache_read_tokens or span.call.cache_creation_tokens:
                self._count_cache.add(span.maker)
        return span

    def settle_cache(self, span: Span) -> None:
        """Take a missing count of cached tokens for 0, if its instrumentation has recorded some."""
        if span.call and span.call.unstated and span.maker in self._count_cache:
            span.call = span.call.but(unstated=None)

    def labels_in(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The labels among a resource's attributes or in a span's metadata, by our names."""
        labels = {}
        for name in fields.keys() & self._labels.keys():
            if isinstance(fields[name], str | int | float) and fields[name] != "":
                labels[name] = fields[name]
        return {self._labels[name]: labels[name] for name in sorted(labels, key=_usual_last)}

    def _agent(
        self, name: str, kind: Kind, facts: Mapping[str, Any], labels: dict[str, Any]
    ) -> str | None:
        """The agent that the span itself names. This takes those labels out of `labels`."""
        agent = labels.pop("agent", None)
        node, path = labels.pop("graph_node", None), labels.pop("graph_path", "")
        if self._has_own_agent or (agent is not None and agent != "LangGraph"):
            return None if agent is None else str(agent)
        if node in _GENERIC_NODES and "|" in path:
            return str(path).split("|")[-2].partition(":")[0]
        if node or kind != "agent":
            return node and str(node)
        return str(facts.get("entity") or name.removeprefix("invoke_agent ").removesuffix(".run"))


def prefer_chosen(all_labels: Sequence[dict[str, Any]]) -> None:
    """Where some span has the user's own attribute for a label, drop the usual ones everywhere.

    If none has it, that entry of `columns` was meant for the table of grades.
    """
    for marked in set().union(*all_labels):
        if not marked.startswith(_CHOSEN):
            continue
        name = marked.removeprefix(_CHOSEN)
        for labels in all_labels:
            labels.pop(name, None)
            if marked in labels:
                labels[name] = labels.pop(marked)


def _by_name(table: Mapping[str, str]) -> dict[str, str]:
    return {name: ours for ours, names in table.items() for name in names.split()}


def _is_ours(name: str) -> bool:
    return name in COLUMNS or name in _LABELS


def _usual_last(name: str) -> tuple[bool, str]:
    """Where two names give one label, such as `task_id` and `sample_id`, our own name wins."""
    return name in _LABELS, name


def _json_object(text: Any) -> Mapping[str, Any]:
    with suppress(msgspec.DecodeError, TypeError):
        return msgspec.json.decode(text, type=dict[str, Any])
    return {}


def _kind(facts: Mapping[str, Any], has_usage: bool) -> Kind:
    stated = facts.get("kind") or facts.get("operation")
    if stated is None:
        return "model" if has_usage or "asked_model" in facts else "other"
    kind = _KINDS.get(str(stated).lower(), "other")
    if kind == "other" and _KINDS.get(str(facts.get("operation"))) == "model":
        return "model"
    return kind


def _call(
    raw: RawSpan,
    kind: Kind,
    usage: dict[str, Any],
    facts: Mapping[str, Any],
    request: Mapping[str, Any],
    file: str | None,
) -> Call:
    if "completion_tokens" not in usage and "prompt_tokens" in usage and _is_embedding(facts):
        usage["completion_tokens"] = 0
    model = facts.get("model") or facts.get("asked_model")
    call = read_usage(usage, model and str(model))

    return call.but(
        status=_status(raw, facts, call),
        start=raw.start,
        end=raw.end,
        is_total=kind != "model",
        unstated="cache_reads" if _may_hide_cache(raw, usage, facts, call) else None,
        # Instrumentation works out such dollars from a price list of its own.
        cost_basis="estimate" if call.cost_usd else None,
        request_hash=_request_hash(request, call) if request else None,
        source_file=file,
        source_id=raw.id,
    )


def _status(raw: RawSpan, facts: Mapping[str, Any], call: Call) -> CallStatus:
    """A request that failed with no usage was free, unless its error suggests a bill."""
    failed = raw.error is not None or "error_type" in facts
    if not failed:
        if raw.end is None and not call.is_counted:
            return "unfinished"
        return call.status
    if any(call.tokens):
        return call.status if call.is_counted else "unfinished"
    cause = f"{facts.get('error_type', '')} {(raw.error or '')[:200]}"
    return "unfinished" if _MAY_BE_BILLED.search(cause) else "refused"


def _may_hide_cache(
    raw: RawSpan, usage: Mapping[str, Any], facts: Mapping[str, Any], call: Call
) -> bool:
    """Whether some of the input may have been cached, though the span counts none."""
    if "cache_read_input_tokens" in usage or "cache_creation_input_tokens" in usage:
        return False
    if raw.scope == "pydantic-ai" or "omits_zeros" in facts:
        return False
    return bool(call.input_tokens) and not _is_embedding(facts)


def _is_embedding(facts: Mapping[str, Any]) -> bool:
    return "embedding" in f"{facts.get('kind')} {facts.get('operation')}".lower()


def _request_hash(request: Mapping[str, Any], call: Call) -> str | None:
    """None where the messages were withheld, since all requests would then look the same.

    The count of tokens tells long requests apart that an exporter cut to the same start.
    """
    parts = [f"{name}={value}" for name, value in request.items() if not name.endswith("id")]
    content = "\0".join(sorted(parts))
    if _HIDDEN in content or not ("content" in content or "prompt" in content):
        return None
    return hash_of(f"{call.prompt_tokens}\0{content}".encode(errors="replace"))
