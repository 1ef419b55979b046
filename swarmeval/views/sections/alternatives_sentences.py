"""The sentences on what the same money would buy elsewhere."""

from typing import Any

from swarmeval.stats.alternatives import Alternatives
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.format import label

#: What an alternative does to the candidate, by the candidate's verdict.
_VERBS = sentences.VERBS | {"better": sentences.VERBS["worse"], "worse": sentences.VERBS["better"]}


def same_spend(found: Alternatives) -> str:
    """The most that baselines alone reach within the candidate's spend, then with a checker."""
    result, rows = found.assessment, found.table[found.table["strategy"] != "cascade"]
    noun = sentences.AXIS_NOUNS[result.options.cost]

    def outcome(row: Any) -> str:
        verb = _VERBS[row["verdict"]]
        return f"scores {sentences.points(row['quality'])} points and {verb} {result.candidate}"

    parts = [
        f"The best use of the same {'money' if noun == 'cost' else noun} on baselines is "
        f"{strategy_name(found, row)}, which {outcome(row)}."
        for _, row in rows[rows["strategy"] != "retry"][:1].iterrows()
    ]
    if len(rows) and (row := rows.iloc[0])["strategy"] == "retry":
        turn = row["verdict"] == "worse" and (rows["verdict"] == "better").any()
        parts.append(
            f"{'But if' if turn else 'If'} answers can be checked automatically, "
            f"{strategy_name(found, row)} {outcome(row)}, "
            f"at {fmt.percent(row['spend_share'])} of its {noun}."
        )
    return " ".join(parts)


def strategy_name(found: Alternatives, row: Any, most: int = 200, gap: str = " ") -> str:
    """A row of the table in words. `gap` stands where a figure may break the line."""
    name, tries = label(row["baseline"], most), row["tries"]
    shares = (f"{fmt.percent(share)} {label(each, most)}" for each, share in found.mix.items())
    return {
        "mix": "a mix of " + f"{gap}and ".join(shares) if len(found.mix) > 1 else f"{name} alone",
        "retry": f"trying {name}{gap}up to {tries} times",
        "vote": f"a vote among {tries} tries of{gap}{name}",
        "cascade": f"a cascade from{gap}{name}",
    }[row["strategy"]]
