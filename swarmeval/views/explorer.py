"""Widgets to choose a candidate, a slice, a margin and a value, and to look at single tasks."""

from itertools import zip_longest
from typing import Any

import ipywidgets as widgets
import pandas as pd

from swarmeval.errors import InputError
from swarmeval.stats.assessment.assess import assess
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.money.worth import Worth, worth
from swarmeval.stats.where.slices import assess_slice, slice_columns, slice_values
from swarmeval.stats.why.tries import CallsByAttempt
from swarmeval.tables.attempts import as_attempts
from swarmeval.views import verdict_sentences
from swarmeval.views.blocks import Heading, Text
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.widgets import control, output, row, show
from swarmeval.views.sections.answer import answer
from swarmeval.views.sections.data.section import data_section
from swarmeval.views.sections.worth.section import best_buy_at
from swarmeval.views.tables import gains_table, open_questions
from swarmeval.views.why.task_panel import TaskPanel

#: The figures name this many systems, so that they are quick to draw. The table has them all.
MOST_NAMED = 8

_UNITS = {"usd": "$", "tokens": "tokens", "time": "s"}
_STYLE = "<style>.widget-html .swarmeval table { margin-left: 0 }</style>"
_SLICE_WARNING = (
    "This slice is judged alone. Look through enough slices and one will stand out by luck: "
    "swarmeval.slices corrects for that."
)


class Explorer:
    """Controls for exploring a study in Jupyter.

    Args:
        attempts: A table of attempts, or the result of `assess` on one.
        candidate: The system on trial at first. The default is the assessment's candidate, or
            the system called "swarm", or else the first in the table.
        calls: What `load_calls` returned, for the timelines and the messages of single tasks.
        **options: The options of `assess`.

    Attributes:
        result: The assessment on show, or None where the choices leave nothing to compare.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> explorer = se.views.Explorer(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> explorer.candidate.value = "single"
        >>> explorer.result.verdict
        'worse'
    """

    def __init__(
        self,
        attempts: pd.DataFrame | Assessment,
        candidate: str | None = None,
        *,
        calls: pd.DataFrame | None = None,
        **options: Any,
    ) -> None:
        self._whole = _first_assessment(attempts, candidate, options)
        self.result: Assessment | None = self._whole
        self._worth: Worth | None = None
        self.tasks = TaskPanel(None if calls is None else CallsByAttempt(self._whole, calls))
        self._make_controls()
        self._make_outputs()
        self.widget = self._layout()

        self.by.observe(self._list_slices, "value")
        self.candidate.observe(self._assess, "value")
        self.slice.observe(self._assess, "value")
        self.margin.observe(lambda _: self._assess(margin_only=True), "value")
        self.value.observe(self._show_best_buy, "value")
        self._assess()
        show(self.notes, Heading("Notes on the whole study", 4), data_section(self._whole))

    def __repr__(self) -> str:
        return f"Explorer: {verdict_sentences.headline(self.result)}" if self.result else "Explorer"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options) | {"text/plain": repr(self)}

    def _make_controls(self) -> None:
        whole = self._whole
        dropdown, number = widgets.Dropdown, widgets.BoundedFloatText
        systems = sorted(whole.systems.index)
        columns = [("nothing", None), *((name, name) for name in slice_columns(whole))]
        margin, unit = whole.options.margin, _UNITS[whole.options.cost]
        self.candidate = control(dropdown, "Candidate", options=systems, value=whole.candidate)
        self.by = control(dropdown, "Slice by", options=columns)
        self.slice = control(dropdown, "Slice", disabled=True)
        self.margin = control(number, "Margin, points", value=margin, max=100, step=0.5)
        self.value = control(number, f"Task worth, {unit}", value=1, max=1e9, step=0.1)

    def _make_outputs(self) -> None:
        self.verdict = output()
        self.best_buy = output()
        self._figures = [output(flex="1 1 400px", max_width="560px") for _ in range(2)]
        self.gains = output()
        self.notes = output()

    def _layout(self) -> Any:
        return widgets.VBox(
            [
                row(self.candidate),
                row(self.by, self.slice),
                row(self.margin, self.value),
                self.verdict,
                self.best_buy,
                row(*self._figures),
                self.gains,
                self.tasks.widget,
                self.notes,
                widgets.HTML(_STYLE),
            ]
        )

    def _list_slices(self, _: object = None) -> None:
        values = slice_values(self._whole, self.by.value) if self.by.value else []
        self.slice.unobserve(self._assess, "value")
        self.slice.options = [(str(value), value) for value in values]
        self.slice.index = 0 if values else None
        self.slice.disabled = not values
        self.slice.observe(self._assess, "value")
        self._assess()

    def _chosen_assessment(self) -> Assessment:
        self._whole = self._whole.but(candidate=self.candidate.value, margin=self.margin.value)
        if self.by.value:
            return assess_slice(self._whole, self.by.value, self.slice.value)
        return self._whole

    def _assess(self, _: object = None, margin_only: bool = False) -> None:
        """Each part is sent as soon as it is ready, so the words never wait for the figures."""
        try:
            self.result = result = self._chosen_assessment()
        except InputError as error:
            self._show_only(Text(str(error)))
            return
        blocks = list(answer(result, most=MOST_NAMED))
        words = [block for block in blocks if not isinstance(block, Plot)]
        plots = [block for block in blocks if isinstance(block, Plot)]
        show(self.verdict, *words, Text(_SLICE_WARNING, "note") if self.by.value else None)
        table = gains_table(result) if len(result.gains) else None
        show(self.gains, table, open_questions(result.gains))
        if margin_only:  # It moves neither the costs nor the tasks.
            show(self._figures[0], *plots[:1])
            return
        self._worth = worth(result)
        self._show_best_buy()
        for widget, plot in zip_longest(self._figures, plots):
            show(widget, plot)
        self.tasks.follow(result)

    def _show_only(self, message: Text) -> None:
        """Clear all that belongs to the previous choices."""
        self.result = self._worth = None
        self.tasks.follow(None)
        show(self.verdict, message)
        for widget in (self.best_buy, *self._figures, self.gains):
            show(widget)

    def _show_best_buy(self, _: object = None) -> None:
        if self._worth:
            show(self.best_buy, Text(best_buy_at(self._worth, self.value.value)))


def _first_assessment(
    given: pd.DataFrame | Assessment, candidate: str | None, options: dict[str, Any]
) -> Assessment:
    if isinstance(given, Assessment):
        return given.but(candidate=candidate, **options)
    attempts = as_attempts(given)
    if candidate is None and not attempts["system"].str.casefold().eq("swarm").any():
        candidate = attempts["system"].iloc[0]
    return assess(attempts, candidate, **options)
