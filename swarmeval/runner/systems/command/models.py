"""Which of the study's models a command gets for the name that it asks for."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from swarmeval.runner.config.fields import DEFAULT_MODEL
from swarmeval.runner.config.models import ModelSettings
from swarmeval.runner.systems.command.apis import Refusal
from swarmeval.text import listing


@dataclass(frozen=True)
class ModelMenu:
    #: For each name that a command may ask for, the model's name in the study file.
    names: Mapping[str, str]
    #: The rule of a command that began before models had names: every name but `strong` means
    #: the default model, and the command's own temperature is ignored.
    swapped: bool = False

    @classmethod
    def of(cls, models: Mapping[str, ModelSettings], *, swapped: bool = False) -> Self:
        """A model answers to its name in the study file, and to its provider's name for it.

        `openai/gpt-4.1` also answers to `gpt-4.1`, unless that could mean another model too.
        """
        meanings = defaultdict(list)
        for name, model in models.items():
            parts = model.name.split("/")
            for start in range(len(parts)):
                meanings["/".join(parts[start:])].append(name)

        names = {name: name for name in models}
        for alias, (first, *others) in meanings.items():
            if all(models[other] == models[first] for other in others):
                names.setdefault(alias, first)
        return cls(names, swapped)

    def choose(self, asked: object) -> str:
        """The name in the study file of the model that was asked for."""
        if self.swapped:
            return "strong" if asked == "strong" and "strong" in self.names else DEFAULT_MODEL
        name = str(asked)
        if name in self.names:
            return self.names[name]
        short_names = [
            each for each, model in self.names.items() if each == model or "/" not in each
        ]
        line = f'{json.dumps(name[:100])} = "PROVIDER/MODEL"'
        # No near name is suggested: gpt-4.1 is another model, and no misspelling of gpt-4.1-mini.
        raise Refusal(
            f"Unknown model {name[:100]!r}. Add {line} under [models] in the study file, "
            f"or ask for one of these: {listing(map(repr, short_names))}."
        )
