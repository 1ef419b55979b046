"""The sentences on what the same money would buy elsewhere."""

from typing import Any

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.money.alternatives import Alternatives
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt

_SPEND_NOUNS = {"usd": "money", "tokens": "tokens", "time": "time"}


def same_spend(found: Alternatives, after_headline: bool = False) -> str:
    """The most that baselines alone reach within the candidate's spend, then with a checker.

    After the headline, it does not say again that the candidate beats a baseline as it is.
    """
    rows = found.table[found.table["strategy"] != "cascade"]
    unchecked = rows[~rows["needs_checker"].astype(bool)]
    parts = []
    if len(unchecked):
        best = unchecked.iloc[0]
        name = strategy_name(found, best)
        is_alone = best["strategy"] == "mix" and len(found.mix) == 1
        if not (after_headline and is_alone and best["verdict"] == "better"):
            parts.append(f"{for_the_spend(found, best)}, {name} {_outcome(found, best)}.")
    if len(rows) and rows["needs_checker"].iloc[0]:
        best = rows.iloc[0]
        reverses = best["verdict"] == "worse" and (unchecked["verdict"][:1] == "better").any()
        parts.append(
            f"{'But if' if reverses else 'If'} answers can be checked automatically, "
            f"{strategy_name(found, best)} {_outcome(found, best)}, "
            f"{for_the_spend(found, best).lower()}."
        )
    return " ".join(parts)


def for_the_spend(found: Alternatives, row: Any) -> str:
    """What a strategy spends: "For the same money", or "For 40% of the money"."""
    noun = _SPEND_NOUNS[found.assessment.options.cost]
    if row["spend_share"] < 0.95:
        return f"For {fmt.percent(row['spend_share'])} of the {noun}"
    return f"For the same {noun}"


def difference(row: Any) -> str:
    """How a strategy's score compares with the candidate's: "4.0 points more"."""
    direction = "less" if row["gain"] > 0 else "more"
    return f"{sentences.points(abs(row['gain']))} points {direction}"


def strategy_name(found: Alternatives, row: Any, most: int = 200, gap: str = " ") -> str:
    """A row of the table in words. `gap` stands where a figure may break the line."""
    short = short_names(found.assessment, most)
    if row["strategy"] == "mix" and len(found.mix) > 1:
        shares = [f"{fmt.percent(share)} {short[name]}" for name, share in found.mix.items()]
        return f"a mix of{gap}" + f" and{gap}".join(shares)
    name, tries = short[row["baseline"]], row["tries"]
    return {
        "mix": f"{name} alone",
        "retry": f"trying {name}{gap}up to {tries} times",
        "vote": f"a vote among {tries} tries of{gap}{name}",
        "cascade": f"a cascade from{gap}{name}",
    }[row["strategy"]]


def short_names(result: Assessment, most: int = 34) -> dict[str, str]:
    """A label for each system that keeps the part in which long names differ."""
    systems = result.systems.index
    return dict(zip(systems, fmt.labels(systems, most), strict=True))


def _outcome(found: Alternatives, row: Any) -> str:
    candidate = found.assessment.candidate
    if row["verdict"] == "equivalent":
        return f"ties with {candidate}"
    scores = f"scores {difference(row)} than {candidate}"
    if row["gain"] == 0:
        scores = f"scores the same as {candidate}"
    if row["verdict"] == "inconclusive":
        return f"{scores} (no difference is shown)"
    return scores
