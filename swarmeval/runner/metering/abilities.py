"""What a model needs and accepts, as far as that is known before any request is sent.

A model reasons if it has a `reasoning_effort` other than "none", or if it is hosted and Inspect
lists it as one that does. Its default reply then stays within the model's own maximum, and within
half of `limits.tokens`.
"""

from inspect_ai.model import GenerateConfig, ModelInfo, get_model

from swarmeval.runner.config.limits import Limits
from swarmeval.runner.config.models import ModelSettings

#: The default length of a reply, and that of a model whose reasoning counts toward it.
PLAIN_REPLY_TOKENS = 4096
REASONING_REPLY_TOKENS = 25_000
#: Other providers may be local servers, whose context can be far shorter than their model's.
_HOSTED = ("openai/", "anthropic/", "google/", "openrouter/", "grok/", "bedrock/")


def reply_tokens(model: ModelSettings, limits: Limits) -> int:
    """The longest reply that a call to this model may ask for."""
    if limits.reply_tokens:
        return limits.reply_tokens
    info = _info(model)
    if _reasons(model, info):
        roomy = min(REASONING_REPLY_TOKENS, info.output_tokens or limits.tokens, limits.tokens // 2)
        return max(roomy, PLAIN_REPLY_TOKENS)
    return PLAIN_REPLY_TOKENS


def unusable_setting(model: ModelSettings, limits: Limits) -> str | None:
    """Why the model's requests would be refused, or sent without one of its settings."""
    longest = reply_tokens(model, limits)
    if longest >= limits.tokens:
        return f"A reply of {longest:,} tokens leaves no limits.tokens for a prompt."
    thinking = _thinking_tokens(model)
    if thinking >= longest:
        return (
            f"{model.name} may think for {thinking:,} tokens at reasoning_effort "
            f"{model.reasoning_effort!r}, and a whole reply may have only {longest:,}. "
            f"Set limits.reply_tokens to {thinking + PLAIN_REPLY_TOKENS}, or lower the effort."
        )
    if model.temperature is not None and drops_temperature(model):
        return f"{model.name} takes no temperature with these settings. Remove its `temperature`."
    return None


def drops_temperature(model: ModelSettings) -> bool:
    """Whether Inspect's provider leaves the temperature out of this model's requests."""
    if not model.name.startswith("openai/"):
        return model.name.startswith("anthropic/")
    # Inspect's private names are imported late, so that a move of one breaks only their users.
    from inspect_ai.model._providers import openai_responses

    # Without Azure's or Bedrock's prefix, and with a stand-in key, this looks for no credentials.
    name = "openai/" + model.name.rpartition("/")[2]
    api = get_model(name, api_key="unused", memoize=False).api
    reasons_at_effort = vars(openai_responses)["reasons_at_effort"]
    return bool(reasons_at_effort(api, model.reasoning_effort))


def _reasons(model: ModelSettings, info: ModelInfo) -> bool:
    if model.reasoning_effort:
        return model.reasoning_effort != "none"
    if "claude" in model.name:  # The older ones think only when they are asked to.
        return bool(info.reasoning_effort_default)
    return bool(info.reasoning) and "-chat" not in model.name


def _info(model: ModelSettings) -> ModelInfo:
    if not model.name.startswith(_HOSTED):
        return ModelInfo()
    # The public `get_model_info` makes a client for any name that it does not know.
    from inspect_ai.model._model_info import _get_model_info_direct

    return _get_model_info_direct(model.name) or ModelInfo()


def _thinking_tokens(model: ModelSettings) -> int:
    """Anthropic refuses a request whose budget for thinking is not below its reply's length."""
    if not (model.name.startswith("anthropic/") and model.reasoning_effort):
        return 0
    from inspect_ai.model._providers._claude import budget_tokens, named_claude_capabilities

    config = GenerateConfig(reasoning_effort=model.reasoning_effort)
    return budget_tokens(named_claude_capabilities(model.name.rpartition("/")[2]), config) or 0
