"""What one attempt may use."""

from typing import Self

from pydantic import Field, model_validator

from swarmeval.runner.config.fields import Positive, Seconds
from swarmeval.settings import Settings

#: The judge is asked once more if its reply cannot be read.
JUDGE_TRIES = 2
#: It grades a system's answer, and then perhaps the other answers that its agents gave.
JUDGE_CALLS = 2 * JUDGE_TRIES


class Limits(Settings):
    """What each attempt may use, all its agents together. Every system gets the same."""

    calls: Positive = 60
    tokens: Positive = 400_000
    seconds: Seconds = 900
    turns: Positive = Field(20, description="For one agent")
    reply_tokens: Positive | None = Field(
        None, description="For one call. By default, to suit its model"
    )

    @model_validator(mode="after")
    def _allows_a_call(self) -> Self:
        if self.reply_tokens and self.reply_tokens >= self.tokens:
            raise ValueError(f"reply_tokens ({self.reply_tokens}) leaves no tokens for a prompt")
        return self

    def for_judge(self) -> Self:
        """The judge's limits. Tight limits on the systems must not leave their work unreviewed."""
        tokens = max(self.tokens, Limits().tokens)
        return self.model_copy(update={"calls": JUDGE_CALLS, "tokens": tokens})
