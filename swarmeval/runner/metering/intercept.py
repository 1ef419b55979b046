"""The two places where we patch Inspect, so that no model call can miss the ledger.

    Model.generate           patched by `only_these`: refuses other models, and notes the role
      Inspect's own layer    waits for a connection, times out, and retries
        ModelAPI.generate    patched by `connect`: it is now `Gateway.request`
          Provider.send      calls the original `ModelAPI.generate`

`resends.py` covers the requests that a provider would send of its own accord.

Inspect's hooks cannot do this. They are told only a model's name, which another client can share.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from inspect_ai.model import Model, ModelAPI, ModelOutput

from swarmeval.runner.config.models import ModelSettings
from swarmeval.runner.config.study import Study
from swarmeval.runner.metering.abilities import reply_tokens
from swarmeval.runner.metering.billing import Billing
from swarmeval.runner.metering.budget import Budget
from swarmeval.runner.metering.gateway import Gateway
from swarmeval.runner.metering.meter import DEFAULT_ROLE, METER
from swarmeval.runner.metering.provider import Provider


class MeteredModels:
    """Makes a study's Inspect models, all of which draw on one budget."""

    def __init__(self, study: Study, budget: Budget) -> None:
        self._study = study
        self._budget = budget
        self._apis: list[ModelAPI] = []

    def connect(self, settings: ModelSettings) -> Model:
        """Inspect's model for these settings, with a gateway in front of its provider."""
        limits = self._study.limits
        provider = Provider(settings, self._study.requests, reply_tokens(settings, limits))
        gateway = Gateway(provider, Billing(settings), self._budget, limits)
        api: Any = provider.model.api
        api.generate = gateway.request
        api.should_retry = provider.should_retry
        api.retry_wait = lambda: provider.retry_wait
        self._apis.append(api)
        return provider.model

    @contextmanager
    def only_these(self) -> Iterator[None]:
        """Refuse every other Inspect model, whose calls would escape the ledger and the cap."""
        original = Model.generate

        async def generate(model: Model, *args: Any, **options: Any) -> ModelOutput:
            if model.api not in self._apis:
                raise RuntimeError(
                    f"{model} is not a model of the study, so its cost would not be counted. "
                    'Use get_model(), or get_model(role="strong").'
                )
            with METER.get().call(model.role or DEFAULT_ROLE):
                return await original(model, *args, **options)

        Model.generate = generate  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            Model.generate = original  # type: ignore[method-assign]
