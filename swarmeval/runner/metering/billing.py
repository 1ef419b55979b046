"""What a study's models cost: a call that was made, and the most that a call or attempt can."""

from swarmeval.contracts.calls import Call
from swarmeval.errors import InputError
from swarmeval.pricing.prices import Prices
from swarmeval.pricing.tariffs import Rates
from swarmeval.pricing.token_counts import service_tier
from swarmeval.runner.config.limits import Limits
from swarmeval.runner.config.models import ModelSettings
from swarmeval.runner.config.study import Study
from swarmeval.runner.metering.abilities import reply_tokens


class Billing:
    """One model's prices: the study file's, or else its list prices."""

    def __init__(self, settings: ModelSettings) -> None:
        self.model = settings.name
        own = {self.model: settings.price.model_dump()} if settings.price else None
        self._prices = Prices(own, free=self.model if settings.free else None)
        tier = service_tier(settings.args.get("service_tier"))
        standard = self._prices.tariff(self.model)
        if standard is None:
            raise InputError(
                f"No price is known for {self.model}, so the budget could not be kept. Add "
                "`price = { input = 0.5, output = 1.5 }` (dollars for a million tokens) or "
                "`free = true` to its table."
            )
        self.tariff = self._prices.tariff(self.model, None, tier) or standard
        # A provider may serve a request at the standard tier, whichever was asked for.
        self._tariffs = (standard, self.tariff)
        # Inspect may ask Anthropic for the one-hour cache of its own accord.
        self._may_cache_for_an_hour = "anthropic" in self.model or "claude" in self.model
        self._usd_per_token_seen = 0.0

    def price(self, call: Call, reserved_usd: float) -> Call:
        """The call with its cost. If that is above its reservation, later ones are larger."""
        call = self._prices.price(call)
        usd = call.cost_usd or 0.0
        if usd > reserved_usd and any(call.tokens):
            self._usd_per_token_seen = max(self._usd_per_token_seen, usd / sum(call.tokens))
        return call

    def highest_rates(self, prompt: int) -> tuple[float, float]:
        """The most that a token of the prompt, and of the reply, costs in a call of this size."""
        possible: list[Rates] = []
        for tariff in self._tariffs:
            possible.append(tariff.rates)
            possible += [rates for start, rates in tariff.tiers if prompt > start]
        prompt_rate = max(max(r.input, r.cache_read, r.cache_write) for r in possible)
        if self._may_cache_for_an_hour:
            prompt_rate = max(prompt_rate, *(rates.cache_write_1h for rates in possible))
        return prompt_rate / 1e6, max(rates.output for rates in possible) / 1e6

    def most_usd(self, prompt: int, reply: int) -> float:
        """The most that so many tokens or fewer can cost, whatever is cached."""
        prompt_rate, reply_rate = self.highest_rates(prompt)
        by_tariff = prompt * prompt_rate + reply * reply_rate
        return max(by_tariff, (prompt + reply) * self._usd_per_token_seen)


def worst_attempt_usd(study: Study, system: str) -> float:
    """The most that one attempt and its review can cost within the study's limits."""
    retries = study.requests.retries
    models = [study.named_models[name] for name in study.model_names(system)]
    usd = max(_worst_usd(model, study.limits, retries) for model in models)
    if study.judge:
        usd += _worst_usd(study.judge, study.limits.for_judge(), retries)
    return usd


def _worst_usd(model: ModelSettings, limits: Limits, retries: int) -> float:
    # A request that times out takes no call, but may be billed.
    requests = limits.calls * (retries + 1)
    written = min(requests * reply_tokens(model, limits), limits.tokens)
    # Each call may be as long as all the tokens, and so be priced at the highest tier.
    prompt_rate, reply_rate = Billing(model).highest_rates(limits.tokens)
    return limits.tokens * prompt_rate + written * max(reply_rate - prompt_rate, 0)
