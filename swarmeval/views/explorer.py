"""Widgets to choose a candidate, a slice, a margin and a value, and to look at single tasks."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import ipywidgets as widgets
import pandas as pd

from swarmeval.errors import InputError
from swarmeval.stats.assessment import Assessment, assess
from swarmeval.stats.slices import slice_columns, slice_rows, slice_values
from swarmeval.stats.tasks import by_task
from swarmeval.stats.worth import Worth, worth
from swarmeval.tables.attempts import as_attempts
from swarmeval.views import sentences
from swarmeval.views.blocks import Block, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.plot import Plot
from swarmeval.views.sections.answer import answer
from swarmeval.views.sections.worth import best_buy_at
from swarmeval.views.tables import Cells, gains_table, open_questions, tabulate

MOST_TASKS, MOST_ATTEMPTS = 2_000, 100

_UNITS = {"usd": "$", "tokens": "tokens", "time": "s"}
_STYLE = "<style>.widget-html .swarmeval table { margin-left: 0 }</style>"
_SLICE_WARNING = (
    "This slice is judged alone. Look through enough slices and one will stand out by luck: "
    "swarmeval.slices corrects for that."
)


class Explorer:
    """Explore a table of attempts. Options go to `assess`.

    `result` is the assessment on show, or None where the choices leave nothing to compare.
    """

    def __init__(
        self, attempts: pd.DataFrame, candidate: str | None = None, **options: Any
    ) -> None:
        attempts = as_attempts(attempts)
        if candidate is None and not attempts["system"].str.casefold().eq("swarm").any():
            candidate = attempts["system"].iloc[0]
        self._whole = whole = assess(attempts, candidate, **options)
        self.result: Assessment | None = whole
        names, candidate = sorted(whole.systems.index), whole.candidate

        def control(kind: Any, description: str, **settings: Any) -> Any:
            return kind(description=description, style={"description_width": "120px"}, **settings)

        columns = [("nothing", None), *((name, name) for name in slice_columns(whole))]
        self.candidate = control(widgets.Dropdown, "Candidate", options=names, value=candidate)
        self.by = control(widgets.Dropdown, "Slice by", options=columns)
        self.slice = control(widgets.Dropdown, "Slice", disabled=True)
        margin = whole.options.margin
        number, unit = widgets.BoundedFloatText, _UNITS[whole.options.cost]
        self.margin = control(number, "Margin, points", value=margin, max=100, step=0.5)
        self.value = control(number, f"Task worth, {unit}", value=1, max=1e9, step=0.1)
        self.task = control(
            widgets.Dropdown, "Task", layout={"width": "600px", "max_width": "100%"}
        )
        self._worth: Worth | None = None
        self._parts = [widgets.HTML().add_class("jp-RenderedHTMLCommon") for _ in range(6)]
        self.verdict, self.best_buy, *self._figures, self.gains, self.detail = self._parts
        for figure in self._figures:
            figure.layout = {"flex": "1 1 400px", "max_width": "560px"}

        self.by.observe(self._list_slices, "value")
        for widget in (self.candidate, self.slice):
            widget.observe(self._assess, "value")
        self.margin.observe(lambda _: self._assess(margin_only=True), "value")
        self.value.observe(self._price, "value")
        self.task.observe(self._drill, "value")
        controls = [self.candidate], [self.by, self.slice], [self.margin, self.value]
        *rows, figures = (
            widgets.HBox(row, layout={"flex_flow": "row wrap"})
            for row in (*controls, self._figures)
        )
        shown = self.verdict, self.best_buy, figures, self.gains, self.task, self.detail
        self.widget = widgets.VBox([*rows, *shown, widgets.HTML(_STYLE)])
        self._assess()

    def __repr__(self) -> str:
        return f"Explorer: {sentences.headline(self.result)}" if self.result else "Explorer"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options) | {"text/plain": repr(self)}

    def _list_slices(self, _: object = None) -> None:
        values = slice_values(self._whole, self.by.value) if self.by.value else []
        self.slice.unobserve(self._assess, "value")
        self.slice.options = [(str(value), value) for value in values]
        self.slice.index, self.slice.disabled = (0 if values else None), not values
        self.slice.observe(self._assess, "value")
        self._assess()

    def _assess(self, _: object = None, margin_only: bool = False) -> None:
        """Each part is sent as soon as it is ready, so the words never wait for the figures."""
        rows = self._whole.data
        if self.by.value:
            rows = slice_rows(self._whole, self.by.value, self.slice.value)
        rows = rows[rows["system"].isin(self.candidate.options)]
        options = self._whole.options.but(margin=self.margin.value).model_dump()
        try:
            if not rows["system"].eq(self.candidate.value).any():
                raise InputError(f"{self.candidate.value} has no attempts in this slice.")
            self.result = result = assess(rows, self.candidate.value, **options)
        except InputError as error:
            self.result = self._worth = None
            self.task.options = []
            _show(self.verdict, Text(str(error)))
            for part in self._parts[1:]:
                _show(part)
            return
        blocks = list(answer(result))
        warning = Text(_SLICE_WARNING, "note") if self.by.value else None
        _show(self.verdict, *(block for block in blocks if not isinstance(block, Plot)), warning)
        table = gains_table(result) if len(result.gains) else None
        _show(self.gains, table, open_questions(result.gains))
        plots = [block for block in blocks if isinstance(block, Plot)]
        if margin_only:  # It moves neither the costs nor the tasks.
            _show(self._figures[0], *plots[:1])
            return
        self._worth, self._tasks = worth(result), by_task(result)
        self._price()
        self._list_tasks()
        for widget, plot in zip_longest(self._figures, plots):
            _show(widget, plot)

    def _price(self, _: object = None) -> None:
        if self._worth:
            _show(self.best_buy, Text(best_buy_at(self._worth, self.value.value)))

    def _list_tasks(self) -> None:
        """The tasks on which the candidate differs most from the others come first."""
        scores = self._tasks.scores
        ours, others = scores.iloc[:, 0], scores.iloc[:, 1:].mean(axis=1)
        order = (ours - others).abs().sort_values(ascending=False, kind="stable").index[:MOST_TASKS]
        chosen = self.task.value
        self.task.options = [
            (f"{task}: candidate {fmt.number(a, 0)}, others {fmt.number(b, 0)}", task)
            for task, a, b in zip(order, ours[order], others[order], strict=True)
        ]
        self.task.value = chosen if chosen in order else order[0]
        self._drill()

    def _drill(self, _: object = None) -> None:
        if self.task.value is None:
            _show(self.detail)
            return
        rows = self._tasks.attempts(self.task.value)

        def optional(name: str, show: Callable[[Any], str]) -> Any:
            return (lambda row: show(row[name])) if name in rows else None

        cells: Cells = {
            "System": lambda row: row["system"],
            "Repeat": optional("repeat", str),
            "Status": lambda row: row["status"],
            "Score": lambda row: sentences.points(100 * row["score"]),
            "Cost": lambda row: fmt.money(row["cost_usd"], row["cost_basis"]),
            "Time": optional("time_s", fmt.seconds),
            "Answer": optional("answer", lambda text: "" if pd.isna(text) else text[:200]),
        }
        more = f"The first {MOST_ATTEMPTS} of {len(rows):,} attempts." * (len(rows) > MOST_ATTEMPTS)
        table = tabulate(rows[:MOST_ATTEMPTS], cells, caption=more, highlight=self.candidate.value)
        _show(self.detail, table)


def _show(widget: Any, *blocks: Block | None) -> None:
    widget.value = Section(*blocks)._repr_html_()
