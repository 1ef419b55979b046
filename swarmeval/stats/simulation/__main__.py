"""Print the simulated figures behind docs/methods.md."""

from swarmeval.stats.simulation import (
    collapse_coverage,
    cost_claims,
    cost_coverage,
    coverage,
    false_claims,
    pareto_claims,
    planned_power,
    price_coverage,
)
from swarmeval.stats.simulation.ranks import rank_table


def main() -> None:
    """Print every table."""
    cells = coverage().fillna({"groups": 0}).astype({"groups": int})
    worst = cells.pivot_table("coverage", ["groups", "tasks"], ["level", "binary"], "min")
    widths = cells.query("tasks == 200 and groups == 0 and level == 'middling'")
    tables = {
        "Least coverage over 1 and 3 repeats, 1 and 4 baselines": worst,
        "Width against Šidák's paired t": widths.drop(columns=["groups", "coverage"]),
        "Least coverage with rare collapses": collapse_coverage(),
        "Least coverage of all ranks, and their greatest width against Holm's": rank_table(),
        "Coverage of the cost ratio": cost_coverage(),
        "Claims about cost": cost_claims(),
        "False claims about Pareto costs": pareto_claims(),
        "False claims under a true tie": false_claims(),
        "Coverage of prices": price_coverage(),
        "Power reached when planning for 80%": planned_power(pilots=200),
    }
    for title, table in tables.items():
        print(f"{title} (simulated)\n{table.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
