"""Replies that are no answer: blocked, refused, filled by reasoning, and the like."""

from dataclasses import dataclass
from typing import Any, Literal

from inspect_ai.model import ChatCompletionChoice, ContentText, ModelCall, ModelOutput

Kind = Literal[
    "blocked", "refusal", "recitation", "malformed_call", "reasoning", "context", "empty"
]
_MEANING: dict[Kind, str] = {
    "blocked": "The provider blocked a prompt or its reply",
    "refusal": "The model refused",
    "recitation": "The provider withheld a reply that recited a known text",
    "malformed_call": "The model wrote a tool call that its provider could not read",
    "reasoning": "Reasoning filled a whole reply",
    "context": "A prompt was too long for the model",
    "empty": "The provider ended a reply with nothing in it",
}


@dataclass(frozen=True)
class ReplyFault:
    kind: Kind
    #: The provider's own reason, if it gave one.
    detail: str = ""

    def __str__(self) -> str:
        detail = " ".join(self.detail.split())[:300]
        return f"{_MEANING[self.kind]}: {detail}" if detail else f"{_MEANING[self.kind]}."


def remove_non_answers(output: ModelOutput, raw: ModelCall | None) -> ReplyFault | None:
    """Empty each choice that is no answer, and return the first one's fault.

    Inspect puts a provider's error or refusal in the reply's text, where it could be graded.
    """
    found = []
    for choice in output.choices:
        fault = _fault(choice, raw)
        if fault:
            found.append(fault)
            choice.message.content = ""
            choice.message.tool_calls = None
    if not found:
        return None
    output.completion = output.message.text
    return found[0]


def _fault(choice: ChatCompletionChoice, raw: ModelCall | None) -> ReplyFault | None:
    message = choice.message
    finish = _gemini_finish_reason(raw)
    details = choice.stop_details
    explanation = (details.explanation if details else None) or ""
    is_empty = not message.text.strip() and not message.tool_calls
    was_error = raw is None or bool(raw.error)

    if choice.stop_reason == "model_length" and (was_error or is_empty):
        return ReplyFault("context", message.text)
    if "RECITATION" in finish:
        return ReplyFault("recitation", finish)
    if finish == "MALFORMED_FUNCTION_CALL":
        return ReplyFault("malformed_call", finish)
    if any(isinstance(part, ContentText) and part.refusal for part in message.content_list):
        return ReplyFault("refusal", message.text)
    if _response(raw).get("stop_reason") == "refusal":
        return ReplyFault("refusal", explanation)
    if choice.stop_reason == "content_filter":
        return ReplyFault("blocked", f"{finish} {explanation}".strip())
    if details and details.type == "refusal":
        return ReplyFault("refusal", explanation)
    if is_empty and choice.stop_reason == "max_tokens":
        return ReplyFault("reasoning")
    if is_empty and choice.stop_reason == "unknown":
        return ReplyFault("empty", finish)
    return None


def _response(raw: ModelCall | None) -> dict[str, Any]:
    """The provider's own last reply."""
    response: Any = raw.response if raw and raw.response else {}
    return dict(response["responses"][-1] if "responses" in response else response)


def _gemini_finish_reason(raw: ModelCall | None) -> str:
    """Inspect's stop reasons do not tell these apart."""
    candidates = _response(raw).get("candidates") or [{}]
    return str(candidates[0].get("finish_reason") or candidates[0].get("finishReason") or "")
