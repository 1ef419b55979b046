"""What a sample spent, as a list of `Call`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import Call, total_tokens
from swarmeval.loaders.formats.inspect.sample import Sample
from swarmeval.loaders.formats.inspect.transcript import ModelEvent
from swarmeval.loaders.source import moment
from swarmeval.pricing.usage import read_usage

#: Whether a model has higher rates for one call of so many tokens.
IsTiered = Callable[[str, int], bool]

#: Stands for calls that were made, and that the log did not keep.
_LOST_CALLS = Call(status="unfinished")


def calls_of(sample: Sample, is_tiered: IsTiered) -> list[Call]:
    """The sample's calls. Where it makes no difference to the cost, each model has one total."""
    totals = _totals(sample.model_usage)
    apart = sample.requests
    if _totals_cover_requests(sample) and not may_be_tiered(sample.model_usage, is_tiered):
        # The system's answered calls are what remains of the totals, so they need not be read.
        apart = [request for request in apart if not _is_plain(request)]
        if not apart:
            return totals
    return _with_remainders(sample, totals, [_call(request) for request in apart])


def each_call_of(sample: Sample) -> list[Call]:
    """The sample's calls one by one, each with its agent and its times."""
    calls = []
    for request in sample.requests:
        start, end = moment(request.start) or None, moment(request.end) or None
        call = _call(request).but(agent=request.agent, request_hash=request.request_hash)
        calls.append(call.but(start=start, end=end, source_id=sample.place))
    return _with_remainders(sample, _totals(sample.model_usage), calls)


def _with_remainders(sample: Sample, totals: list[Call], calls: list[Call]) -> list[Call]:
    """The calls, and a total for each model that used more than its events show."""
    without_event = _remainders(totals, calls)
    if sample.may_hide_judge:
        without_event = [call.but(purpose="judge") for call in without_event]
    return calls + without_event


def may_be_tiered(model_usage: Mapping[str, Any], is_tiered: IsTiered) -> bool:
    """Whether some call among these totals may have been long enough for higher rates."""
    for model, usage in model_usage.items():
        if is_tiered(model, usage.get("total_tokens") or 0):
            return True
    return False


def earlier_tries_of(
    samples: Sequence[Sample], run_usage: Mapping[str, Any] | None
) -> dict[str, list[list[Call]]]:
    """The calls of each try that ended in an error and was run again, by the sample's place.

    Inspect keeps only the last call of such a try. But `run_usage`, the totals of a finished run,
    includes them all. What its samples do not account for is shared evenly among those tries.
    """
    retried = [sample for sample in samples if sample.earlier_tries]
    if not retried:
        return {}
    tries = sum(len(sample.earlier_tries) for sample in retried)
    accounted = [total for sample in samples for total in _totals(sample.model_usage)]
    spent_on_tries = _remainders(_totals(run_usage or {}), accounted)
    is_one_samples = len(retried) == 1
    share = [_share(total, tries, is_one_samples) for total in spent_on_tries]

    by_place = {}
    for sample in retried:
        if share:
            by_place[sample.place] = [share] * len(sample.earlier_tries)
        else:
            by_place[sample.place] = [_kept_calls(requests) for requests in sample.earlier_tries]
    return by_place


def _kept_calls(requests: Iterable[ModelEvent]) -> list[Call]:
    own = [_call(request) for request in requests if request.purpose == "system"]
    return [*own, _LOST_CALLS]


def _share(total: Call, tries: int, is_exact: bool) -> Call:
    counts = [round(count / tries) for count in total.tokens]
    share = total.but(**dict(zip(TOKEN_COLUMNS, counts, strict=True)))
    if not total.cost_usd:
        return share
    basis = "exact" if is_exact else "estimate"
    return share.but(cost_usd=total.cost_usd / tries, cost_basis=basis)


def _is_plain(request: ModelEvent) -> bool:
    return request.purpose == "system" and request.status in ("ok", "refused")


def _totals_cover_requests(sample: Sample) -> bool:
    """Whether the sample's totals hold every answered request, and no judge that has no event."""
    if sample.may_hide_judge:
        return False
    if not sample.requests:
        return True
    in_requests = 0
    for request in sample.requests:
        if request.usage and request.status == "ok":
            in_requests += request.usage.get("total_tokens") or 1
    in_totals = sum(usage.get("total_tokens") or 0 for usage in sample.model_usage.values())
    return in_requests <= in_totals


def _totals(model_usage: Mapping[str, Any]) -> list[Call]:
    return [read_usage(usage, model).but(is_total=True) for model, usage in model_usage.items()]


def _call(request: ModelEvent) -> Call:
    call = read_usage(request.usage, request.model)
    return call.but(purpose=request.purpose, status=request.status)


def _remainders(totals: Iterable[Call], calls: Sequence[Call]) -> list[Call]:
    """What each model's total has beyond the calls. A replayed call is in no total."""
    remainders = []
    for total in totals:
        paid = [call for call in calls if call.model == total.model and call.status == "ok"]
        pairs = zip(total.tokens, total_tokens(paid), strict=True)
        counts = [max(whole - part, 0) for whole, part in pairs]
        if not any(counts):
            continue
        usd = total.cost_usd
        if usd:
            usd = max(usd - sum(call.cost_usd or 0 for call in paid), 0)
        remainders.append(total.but(cost_usd=usd, **dict(zip(TOKEN_COLUMNS, counts, strict=True))))
    return remainders
