"""What a study's models cost: a call that was made, and the most that a call or attempt can."""

from swarmeval.errors import InputError
from swarmeval.pricing.prices import Prices
from swarmeval.runner.config import Limits, ModelSettings, Study


class Billing:
    """One model's prices: the study file's, or else its list prices."""

    def __init__(self, settings: ModelSettings) -> None:
        self.model = name = settings.name
        own = {name: settings.price.model_dump()} if settings.price else None
        self._prices = Prices(own, free=name if settings.free else None)
        tariff = self._prices.tariff(name)
        if tariff is None:
            raise InputError(
                f"No price is known for {name}, so the budget could not be kept. Add "
                "`price = { input = 0.5, output = 1.5 }` (dollars for a million tokens) or "
                "`free = true` to its table."
            )
        self.tariff = tariff
        self.free = not any(tariff.rates)

    def usd(self, *tokens: int) -> float:
        """The cost of a call with these counts of `TOKEN_COLUMNS`."""
        usd = self._prices.call(self.model, *tokens).usd
        assert usd is not None
        return usd

    def most_usd(self, prompt: int, reply: int) -> float:
        """The most that so many tokens or fewer can cost, whatever is cached."""
        tiers = [self.tariff.rates, *(r for start, r in self.tariff.tiers if prompt > start)]
        dearest = max(max(r.input, r.cache_read, r.cache_write) for r in tiers)
        return (prompt * dearest + reply * max(r.output for r in tiers)) / 1e6


def worst_attempt_usd(study: Study, system: str) -> float:
    """The most that one attempt and its review can cost within the study's limits."""

    def worst(settings: ModelSettings, limits: Limits) -> float:
        # A request that times out takes no call, but may be billed.
        requests, tokens = limits.calls * (study.requests.retries + 1), limits.tokens
        billing, reply = Billing(settings), min(requests * limits.reply_tokens, tokens)
        # Each call may be as long as all the tokens, and so be priced at the dearest tier.
        prompt_usd = billing.most_usd(tokens, 0) / tokens
        reply_usd = billing.most_usd(tokens, 1) - billing.most_usd(tokens, 0)
        return tokens * prompt_usd + reply * max(reply_usd - prompt_usd, 0)

    models = [study.model_of(system)]
    if system in study.own and study.strong_model:
        models.append(study.strong_model)
    usd = max(worst(model, study.limits) for model in models)
    return usd + (worst(study.judge, study.limits_of("judge")) if study.judge else 0)
