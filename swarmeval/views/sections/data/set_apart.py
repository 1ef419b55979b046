"""The money that a study spent, but that is in no system's cost."""

from typing import Any

import pandas as pd

from swarmeval.stats.money.set_apart import totals_by_purpose
from swarmeval.views.kit import format as fmt

#: Money that a system spent itself, on tries that were then replaced.
_REPLACED = {
    "rerun": ("Tries that ended in an error and were run again", "try", "tries"),
    "interrupted": ("Interrupted tries that were run again", "attempt", "attempts"),
}
_HELPERS = {"judge": "the judge", "simulator": "the simulated user"}


def set_apart(spend: pd.DataFrame) -> list[str]:
    """A sentence for each kind of replaced try, and one for the judge and the simulated user.

    `spend` is the table of `spend_set_apart`.
    """
    found = []
    for purpose, (subject, one, several) in _REPLACED.items():
        rows = spend[spend["purpose"] == purpose].sort_values("cost_usd", ascending=False)
        parts = []
        for row in rows.to_dict("records"):
            noun = one if row["n_tries"] == 1 else several
            parts.append(f"{_money(row)} for {row['n_tries']:,} {noun} of {row['system']}")
        if parts:
            found.append(f"{subject} are not in the cost per task: {fmt.joined(parts)}.")

    totals = totals_by_purpose(spend)
    helpers = [
        f"{_money(totals.loc[purpose])} for {name}"
        for purpose, name in _HELPERS.items()
        if purpose in totals.index
    ]
    if helpers:
        found.append(f"Not in any system's cost: {fmt.joined(helpers)}.")
    return found


def _money(row: Any) -> str:
    if row["cost_basis"] == "unknown":
        return "an unknown amount"
    return fmt.money(row["cost_usd"], row["cost_basis"])
