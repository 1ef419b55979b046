"""An assessment as JSON, for `summary.json` and `swarmeval check --json`."""

from dataclasses import asdict

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.money.set_apart import spend_set_apart
from swarmeval.stats.ranking.result import Ranking
from swarmeval.stats.scaling.steps import Scaling
from swarmeval.views import verdict_sentences
from swarmeval.views.left_out import left_out_summary
from swarmeval.views.tables import Row, json_rows


def summary(result: Assessment) -> Row:
    """The verdict, its tables and what is known of the data, as strict JSON."""
    return {
        "kind": "comparison" if result.paired else "records",
        "candidate": result.candidate,
        "verdict": result.verdict,
        "stop": result.stop,
        "order_doubt": result.order_doubt,
        "headline": verdict_sentences.headline(result),
        "options": result.options.model_dump(),
        "systems": json_rows(result.systems),
        "gains": json_rows(result.gains),
        "notes": result.notes,
        "simulated": is_simulated(result),
        "left_out": left_out_summary(result.data),
        "reruns": [asdict(each) for each in result.reruns],
        "spend_set_apart": json_rows(spend_set_apart(result)),
    }


def is_simulated(result: Assessment | Ranking | Scaling) -> bool:
    """Whether any row of the data was made up."""
    return "simulated" in result.data and bool(result.data["simulated"].eq(True).any())
