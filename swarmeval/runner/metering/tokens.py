"""The tokens of a request: the most that it can use, and what its reply says that it used."""

from inspect_ai.model import ChatMessage, GenerateConfig, ModelCall, ModelOutput
from inspect_ai.tool import ToolInfo
from pydantic import BaseModel

from swarmeval.contracts.calls import Call
from swarmeval.pricing.usage import read_reply, read_usage

#: Tokens that a provider may add to a request for its chat template, and to explain tools.
_TEMPLATE_TOKENS = 100
_TOOL_TOKENS = 800


def most_prompt_tokens(
    messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
) -> int:
    """A bound that needs no tokenizer: a token is at least a byte."""
    parts: list[BaseModel] = [*messages, *tools]
    if config.response_schema:
        parts.append(config.response_schema)
    tokens = sum(len(part.model_dump_json(exclude_none=True).encode()) for part in parts)
    tokens += _TEMPLATE_TOKENS
    if tools:
        tokens += _TOOL_TOKENS
    return tokens


def most_reply_tokens(config: GenerateConfig) -> int:
    replies = max(config.num_choices or 1, config.best_of or 1)
    return (config.max_tokens or 0) * replies


def reported_usage(output: ModelOutput, raw: ModelCall | None) -> Call:
    """What a reply used. The tokens are unknown if it reports none.

    The provider's own reply comes first, because Inspect's summary drops one-hour cache writes,
    service tiers and stated costs.
    """
    provider = read_reply(raw.response) if raw and raw.response else Call()
    summary = read_usage(output.usage)
    if not any(provider.tokens) and not any(summary.tokens):
        return Call(cost_usd=provider.cost_usd, fault=provider.fault)
    if not any(provider.tokens):
        return summary.but(cost_usd=provider.cost_usd, service_tier=provider.service_tier)
    if provider.fault or sum(provider.tokens) >= sum(summary.tokens):
        return provider
    # Inspect has added up several replies, as when a server's tool pauses a turn, and kept one.
    return summary.but(
        service_tier=provider.service_tier,
        one_hour_cache_tokens=min(provider.one_hour_cache_tokens, summary.tokens[3]),
        web_searches=provider.web_searches,
    )
