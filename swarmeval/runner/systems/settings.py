"""The settings that every built-in system has."""

from swarmeval.runner.config.fields import DEFAULT_MODEL, Positive
from swarmeval.settings import Settings


class SystemSettings(Settings):
    """A system that needs more settings subclasses this."""

    agents: Positive = 1
    #: One of `Study.named_models`.
    model: str = DEFAULT_MODEL

    def model_names(self) -> list[str]:
        """The models that the system may call, with its main model first."""
        return [self.model]
