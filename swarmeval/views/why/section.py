"""Why? What the calls show, as a few sentences and a figure for each."""

from dataclasses import dataclass

from swarmeval.stats.why.diagnosis import Diagnosis
from swarmeval.views import sentences
from swarmeval.views.blocks import Block, Heading, Section, Text, as_html, as_markdown, plain
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.plot import Plot
from swarmeval.views.summary import is_simulated
from swarmeval.views.tables import json_rows
from swarmeval.views.why.figures import TOPICS, plot_why
from swarmeval.views.why.findings import advice, where_to_look


@dataclass(frozen=True, repr=False)
class Point(Block):
    """A paragraph that starts with its topic in bold."""

    topic: str
    text: str

    def to_text(self) -> str:
        return plain(f"{self.topic}. {self.text}")

    def to_markdown(self) -> str:
        return f"**{as_markdown(self.topic)}.** {as_markdown(self.text)}"

    def to_html(self) -> str:
        return f"<p><strong>{as_html(self.topic)}.</strong> {as_html(self.text)}</p>"


def why_section(why: Diagnosis | None, heading: bool = False) -> Section:
    """Where the candidate's money and time go, and what goes with its failures.

    Args:
        why: What `se.diagnose` returned. None gives an empty section, which takes no room.
        heading: Whether to start with the heading "Why?".

    Returns:
        A `Section`, with a sentence and a figure for each finding that the calls show.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> why = se.diagnose(result, se.load_calls(EXAMPLES / "calls.csv"))
        >>> list(se.views.why_section(why).summary["why"]["findings"])
        ['money', 'spend', 'time', 'failures', 'lost', 'savings']
    """
    if why is None:
        return Section()
    Diagnosis.expect(why)
    texts = {}
    for key, topic in TOPICS.items():
        found = topic.finding(why)
        if found is not None:
            texts[key] = found.text
    first = where_to_look(why)
    tables = ("agents", "spend", "systems", "failures", "savings")
    rows = {name: json_rows(getattr(why, name)) for name in tables}
    summary = {"advice": advice(why), "findings": texts, **rows}
    return Section(
        Heading("Why?", 2) if heading else None,
        Text(first, "lead") if first else None,
        *(Point(TOPICS[key].heading, text) for key, text in texts.items()),
        *(Plot(plot_why, why, key) for key in texts),
        Text(" ".join(_notes(why, bool(texts))), "note"),
        summary={"why": summary},
    )


def _notes(why: Diagnosis, has_findings: bool) -> list[str]:
    """What the findings rest on, and what they lack."""
    if why.candidate not in why.systems.index:
        return [f"None of the {fmt.count(why.n_calls, 'call')} is of {why.candidate}."]
    notes = [f"The {fmt.count(why.n_calls, 'model call')} show nothing that stands out."]
    if has_findings:
        noun = "simulated model call" if is_simulated(why.assessment) else "model call"
        notes = [
            f"From {fmt.count(why.n_calls, noun)} in all. Black lines are "
            f"{sentences.level(why.assessment.options)} intervals over tasks.",
            "What goes with failing need not cause it: a hard task can bring both.",
        ]
    system = why.systems.loc[why.candidate]
    if system["n_traced"] < system["n_attempts"]:
        notes.append(
            f"{why.candidate} has calls for {fmt.count(system['n_traced'])} of "
            f"{fmt.count(system['n_attempts'], 'attempt')}."
        )
    unsplit = why.spend.index[why.spend["all_tokens_ratio"].isna()]
    if len(unsplit):
        notes.append(
            f"The cost ratio against {fmt.joined(unsplit)} is not split, because on too many "
            "tasks the calls are missing, or their tokens do not add up to the attempt's."
        )
    if why.n_unmatched:
        notes.append(f"Left out: {fmt.count(why.n_unmatched, 'call')} with no attempt in the data.")
    if why.n_unscored:
        notes.append(
            f"Left out: {fmt.count(why.n_unscored, 'call')} of attempts not assessed here."
        )
    return notes
