"""The index of a batch: every report's verdict on one page, and as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from swarmeval.reports.output import PAGE, Report, as_json
from swarmeval.text import plural
from swarmeval.views.blocks import Text, as_html

INDEX_FILES = INDEX_PAGE, INDEX_DATA = "index.html", "index.json"


@dataclass(frozen=True)
class Outcome:
    """What became of one report of a batch."""

    name: str
    report: Report | None = None
    error: str | None = None

    @property
    def verdict(self) -> str | None:
        """None for a failed report, and for a notebook that compares nothing."""
        verdict = self.report and self.report.summary.get("verdict")
        return str(verdict) if verdict else None

    @property
    def label(self) -> str:
        return (self.verdict or "no verdict") if self.report else "failed"

    @property
    def link(self) -> str | None:
        return f"{self.report.folder.name}/{PAGE}" if self.report else None


def tally(outcomes: Sequence[Outcome]) -> str:
    """A sentence that counts the reports by verdict."""
    counts = Counter(outcome.label for outcome in outcomes).most_common()
    parts = (
        f"{count:,} {label.replace('no verdict', 'with no verdict')}" for label, count in counts
    )
    return f"{plural(len(outcomes), 'report')}: {', '.join(parts)}."


def index_files(outcomes: Sequence[Outcome]) -> dict[str, str]:
    """The text of each index file, by name."""
    from swarmeval.reports.page import page

    rows = [
        {
            "name": outcome.name,
            "page": outcome.link,
            "verdict": outcome.verdict,
            "headline": outcome.report and outcome.report.headline,
            "error": outcome.error,
        }
        for outcome in outcomes
    ]
    body = (
        f"<h1>Reports</h1>{Text(tally(outcomes), 'lead').to_html()}\n"
        '<table class="index"><thead><tr><th>Report</th><th>Verdict</th><th>Finding</th></tr>'
        f"</thead><tbody>\n{''.join(map(_row, outcomes))}</tbody></table>"
    )
    return {
        INDEX_DATA: as_json({"format": "swarmeval-batch", "format_version": 1, "reports": rows}),
        INDEX_PAGE: page(body, "Reports"),
    }


def _row(outcome: Outcome) -> str:
    name = as_html(outcome.name)
    if outcome.link:
        name = f'<a href="{quote(outcome.link)}">{name}</a>'
    finding = as_html(outcome.report.finding if outcome.report else outcome.error)
    label = as_html(outcome.label)
    return f'<tr><td>{name}</td><td data-verdict="{label}">{label}</td><td>{finding}</td></tr>\n'
