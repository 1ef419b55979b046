"""Widgets to choose a candidate, a slice, a margin and a value, and to look at single tasks."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
import pandas as pd

from swarmeval.errors import InputError
from swarmeval.stats.assessment import Assessment, assess
from swarmeval.stats.slices import slice_columns, slice_rows, slice_values
from swarmeval.stats.tasks import by_task
from swarmeval.stats.worth import worth
from swarmeval.tables.attempts import as_attempts
from swarmeval.views import format as fmt
from swarmeval.views import words
from swarmeval.views.blocks import Block, Section, Text
from swarmeval.views.costs import best_buy_at
from swarmeval.views.tables import Cells, gains_table, open_questions, tabulate
from swarmeval.views.verdict import answer

MOST_TASKS, MOST_ATTEMPTS = 300, 100

_SLICE_WARNING = (
    "This slice is judged alone. Look through enough slices and one will stand out by luck: "
    "swarmeval.slices corrects for that."
)


class Explorer:
    """Explore a table of attempts. `result` is the assessment on show. Options go to `assess`."""

    def __init__(
        self, attempts: pd.DataFrame, candidate: str | None = None, **options: Any
    ) -> None:
        attempts = as_attempts(attempts)
        names = sorted(attempts["system"].unique())
        candidate = candidate or ("swarm" if "swarm" in names else names[0])
        self._whole = self.result = assess(attempts, candidate, **options)

        def control(kind: Any, description: str, **settings: Any) -> Any:
            return kind(description=description, style={"description_width": "90px"}, **settings)

        columns = [("nothing", None), *((name, name) for name in slice_columns(self._whole))]
        self.candidate = control(widgets.Dropdown, "Candidate", options=names, value=candidate)
        self.by = control(widgets.Dropdown, "Slice by", options=columns)
        self.slice = control(widgets.Dropdown, "Slice", disabled=True)
        margin = self.result.options.margin
        self.margin = control(widgets.BoundedFloatText, "Margin", value=margin, max=100, step=0.5)
        self.value = control(widgets.BoundedFloatText, "Task worth", value=1, max=1e9, step=0.1)
        self.task = control(
            widgets.Dropdown, "Task", layout={"width": "600px", "max_width": "100%"}
        )
        self.verdict, self.best_buy, self.detail = widgets.HTML(), widgets.HTML(), widgets.HTML()

        self.by.observe(self._list_slices, "value")
        for widget in (self.candidate, self.slice, self.margin):
            widget.observe(self._assess, "value")
        self.value.observe(self._price, "value")
        self.task.observe(self._drill, "value")
        controls = [self.candidate, self.by, self.slice, self.margin, self.value]
        row = widgets.HBox(controls, layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([row, self.best_buy, self.verdict, self.task, self.detail])
        self._assess()

    def __repr__(self) -> str:
        return f"Explorer: {words.headline(self.result)}"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options) | {"text/plain": repr(self)}

    def _list_slices(self, _: object = None) -> None:
        values = slice_values(self._whole, self.by.value) if self.by.value else []
        self.slice.unobserve(self._assess, "value")
        self.slice.options = [(str(value), value) for value in values]
        self.slice.index, self.slice.disabled = (0 if values else None), not values
        self.slice.observe(self._assess, "value")
        self._assess()

    def _assess(self, _: object = None) -> None:
        rows = self._whole.data
        if self.by.value:
            rows = slice_rows(self._whole, self.by.value, self.slice.value)
        options = self._whole.options.but(margin=self.margin.value).model_dump()
        try:
            self.result = result = assess(rows, self.candidate.value, **options)
        except InputError as error:
            self.best_buy.value, self.task.options = "", []
            self.verdict.value = Text(str(error))._repr_html_()
            return
        self._worth, self._tasks = worth(result), by_task(result)
        self._price()
        self._list_tasks()
        self.verdict.value = _page(result, sliced=bool(self.by.value))._repr_html_()

    def _price(self, _: object = None) -> None:
        self.best_buy.value = Text(best_buy_at(self._worth, self.value.value))._repr_html_()

    def _list_tasks(self) -> None:
        """The tasks on which the candidate differs most from the others come first."""
        scores = self._tasks.scores
        ours, others = scores.iloc[:, 0], scores.iloc[:, 1:].mean(axis=1)
        order = (ours - others).abs().sort_values(ascending=False, kind="stable").index[:MOST_TASKS]
        self.task.options = [
            (f"{task}: candidate {fmt.number(a, 0)}, others {fmt.number(b, 0)}", task)
            for task, a, b in zip(order, ours[order], others[order], strict=True)
        ]
        self.task.index = 0
        self._drill()

    def _drill(self, _: object = None) -> None:
        if self.task.value is None:
            self.detail.value = ""
            return
        rows = self._tasks.attempts(self.task.value)

        def optional(name: str, show: Callable[[Any], str]) -> Any:
            return (lambda row: show(row[name])) if name in rows else None

        cells: Cells = {
            "System": lambda row: row["system"],
            "Repeat": optional("repeat", str),
            "Status": lambda row: row["status"],
            "Score": lambda row: words.points(100 * row["score"]),
            "Cost": lambda row: fmt.money(row["cost_usd"], row["cost_basis"]),
            "Time": optional("time_s", fmt.seconds),
            "Answer": optional("answer", lambda text: "" if pd.isna(text) else text[:200]),
        }
        more = f"The first {MOST_ATTEMPTS} of {len(rows):,} attempts." * (len(rows) > MOST_ATTEMPTS)
        table = tabulate(rows[:MOST_ATTEMPTS], cells, caption=more, highlight=self.result.candidate)
        self.detail.value = table._repr_html_()


def _page(result: Assessment, sliced: bool) -> Block:
    return Section(
        answer(result),
        Text(_SLICE_WARNING, "note") if sliced else None,
        gains_table(result) if len(result.gains) else None,
        open_questions(result.gains),
    )
