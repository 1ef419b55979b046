"""The explorer's lower half: the candidate and one baseline, task by task."""

from dataclasses import dataclass
from html import escape
from typing import Any

import ipywidgets as widgets
import pandas as pd

from swarmeval.contracts.money import COST_BASES
from swarmeval.errors import InputError
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.where.coverage import task_contrasts
from swarmeval.stats.where.tasks import Tasks, by_task
from swarmeval.stats.why.tries import CallsByAttempt, Try, telling_tries, tries_at
from swarmeval.views import sentences
from swarmeval.views.blocks import Block, Heading, Text, as_html, as_markdown, plain
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.kit.widgets import control, output, row, show
from swarmeval.views.tables import NONE
from swarmeval.views.why.timeline import draw_tries, outcome

MOST_TASKS, MOST_TRIES, MOST_MESSAGES = 2_000, 100, 500
#: The lists of tasks to choose from.
LISTS = ("only one side solves", "only the candidate solves", "only the baseline solves", "all")
#: The texts of a try, each with the columns that may hold it.
_TEXTS = {
    "Error": ("error", "problem"),
    "Answer": ("answer", "prediction"),
    "Output": ("output",),
    "Each agent's answers": ("agent_answers",),
    "Expected answer": ("expected_answer",),
    "Your label": ("failure_label",),
}
_WIDE = {"width": "600px", "max_width": "100%"}


@dataclass(frozen=True, repr=False)
class Passage(Block):
    """Someone's text in full, with its line breaks, under a label. A long one scrolls."""

    label: str
    text: str

    def to_text(self) -> str:
        return plain(f"{self.label}: {self.text}")

    def to_markdown(self) -> str:
        return as_markdown(self.to_text())

    def to_html(self) -> str:
        style = "white-space:pre-wrap;overflow-wrap:anywhere;max-height:18em;overflow:auto;margin:0"
        return (
            f'<p style="margin:0.6em 0 0"><strong>{as_html(self.label)}</strong></p>'
            f'<pre style="{style}">{escape(self.text)}</pre>'
        )


class TaskPanel:
    """Controls to choose a baseline, a task and a try of each side, and what those tries did."""

    def __init__(self, calls: CallsByAttempt | None) -> None:
        self._calls = calls
        self._tasks: Tasks | None = None
        self._tries: list[Try] = []
        self._updating = False

        self.baseline = control(widgets.Dropdown, "Baseline")
        self.which = control(widgets.Dropdown, "List the tasks", layout={"width": "360px"})
        self.task = control(widgets.Select, "Task", rows=7, layout=_WIDE)
        self.our_try = control(widgets.Dropdown, "Candidate's try")
        self.their_try = control(widgets.Dropdown, "Baseline's try")
        self.read = widgets.Button(description="Read the messages", layout={"width": "auto"})
        self.counts, self.detail, self.timeline = output(), output(), output(max_width="620px")
        self.texts = [output(flex="1 1 320px", min_width="0") for _ in range(2)]
        self.messages = [output(flex="1 1 320px", min_width="0") for _ in range(2)]

        self.baseline.observe(self._unless_updating(self._list_tasks), "value")
        self.which.observe(self._unless_updating(self._list_tasks), "value")
        self.task.observe(self._unless_updating(self._show_task), "value")
        for choice in (self.our_try, self.their_try):
            choice.observe(self._unless_updating(self._show_tries), "value")
        self.read.on_click(lambda _: self._show_messages())

        heading = output()
        show(heading, Heading("One task, side by side", 3))
        parts = [heading, row(self.baseline, self.which), self.counts, self.task, self.detail]
        parts += [row(self.our_try, self.their_try), self.timeline, row(*self.texts)]
        if calls is not None and calls.has_sources:
            parts += [row(self.read), row(*self.messages)]
        self.widget = widgets.VBox(parts)

    def follow(self, result: Assessment | None) -> None:
        """Show another assessment, and keep the chosen baseline and task if it has them."""
        self._tasks = None if result is None else by_task(result)
        baselines = [] if result is None else list(result.gains.index)
        default = sentences.deciding(result.gains) if result and baselines else None
        self._offer(self.baseline, [(name, name) for name in baselines], default, keep=True)
        self._list_tasks()

    def _unless_updating(self, action: Any) -> Any:
        """A control that we fill must not answer as if the user had changed it."""
        return lambda _: None if self._updating else action()

    def _offer(self, choice: Any, options: list[Any], default: Any, keep: bool = False) -> None:
        """Fill a control with (label, value) pairs. With `keep`, its value stays if it is one."""
        values = [value for _, value in options]
        value = choice.value if keep and choice.value in values else default
        self._updating = True
        try:
            choice.options = options
            choice.value = value
        finally:
            self._updating = False

    def _list_tasks(self) -> None:
        tasks, baseline = self._tasks, self.baseline.value
        options, words = [], None
        if tasks is not None:
            contrasts = task_contrasts(tasks, baseline)
            listed, words = self._listed(tasks, list(contrasts.index))
            contrasts = contrasts[contrasts.index.isin(listed)][:MOST_TASKS]
            for task, ours, theirs in contrasts.itertuples():
                scores = f"candidate {fmt.number(ours, 0)}, baseline {fmt.number(theirs, 0)}"
                options.append((f"{task}: {scores}", task))
            if len(listed) > MOST_TASKS:
                words += f" The list has the {MOST_TASKS:,} with the widest gaps."
        show(self.counts, Text(words) if words else None)
        self._offer(self.task, options, options[0][1] if options else None, keep=True)
        self._show_task()

    def _listed(self, tasks: Tasks, every: list[str]) -> tuple[list[str], str]:
        """The tasks of the chosen list, and a sentence on the two sides. No list is empty."""
        candidate, baseline = tasks.assessment.candidate, self.baseline.value
        ours, theirs = ([], []) if baseline is None else tasks.one_sided.loc[baseline]
        lists = dict(zip(LISTS, (ours + theirs, ours, theirs, every), strict=True))
        options = [(f"{name} ({len(own):,})", name) for name, own in lists.items() if own]
        self._offer(self.which, options, options[0][1], keep=True)
        words = ""
        if baseline is not None:
            words = (
                f"{candidate} solves {fmt.count(len(ours), 'task')} that {baseline} never does, "
                f"and never solves {len(theirs):,} that {baseline} does."
            )
        return lists[self.which.value], words

    def _show_task(self) -> None:
        self._tries, pair = [], []
        sides: list[str | None] = [None, None]
        if self._tasks is not None and self.task.value is not None:
            result = self._tasks.assessment
            sides = [result.candidate, self.baseline.value]
            self._tries = tries_at(result, self.task.value, self._calls, self.baseline.value)
            pair = telling_tries(self._tries, result.candidate, self.baseline.value)
        for choice, system in zip((self.our_try, self.their_try), sides, strict=True):
            own = [each for each in self._tries if each.system == system]
            options = [(f"{each.repeat}: {outcome(each)}", each) for each in own]
            self._offer(choice, options, next((each for each in own if each in pair), None))
            choice.disabled = len(own) < 2
        if not self._tries:
            show(self.detail)
        else:
            show(self.detail, _passage(self._tries[0], "Question", ["question"]), self._table())
        self._show_tries()

    def _table(self) -> Table:
        tries = self._tries[:MOST_TRIES]
        rows = [each.row for each in tries]
        columns = {
            "System": [each.system for each in tries],
            "Try": [each.repeat for each in tries],
            "Outcome": [outcome(each) for each in tries],
            "Score": [sentences.points(100 * each["score"]) for each in rows],
            "Limit": [_text(each, ["limit"]) or NONE for each in tries],
            "Error": [fmt.label(_text(each, _TEXTS["Error"]) or NONE, 60) for each in tries],
            "Tokens": [_tokens(each) for each in tries],
            "Cost": [fmt.money(each["cost_usd"], each["cost_basis"]) for each in rows],
            "Time": [fmt.seconds(each.get("time_s")) for each in rows],
        }
        known = {name: cells for name, cells in columns.items() if set(cells) - {NONE, fmt.UNKNOWN}}
        caption = ""
        if len(self._tries) > MOST_TRIES:
            caption = f"The first {MOST_TRIES} of {len(self._tries):,} tries."
        return Table(known, caption=caption)

    def _chosen(self) -> list[Try | None]:
        return [self.our_try.value, self.their_try.value]

    def _show_tries(self) -> None:
        for widget, attempt in zip(self.texts, self._chosen(), strict=True):
            show(widget, *_texts(attempt))
        for widget in self.messages:
            show(widget)
        pair = [attempt for attempt in self._chosen() if attempt is not None]
        plot = None
        if self._tasks is not None and any(attempt.has_times for attempt in pair):
            plot = Plot(draw_tries, pair, self.task.value, self._tasks.assessment.candidate)
        show(self.timeline, plot)

    def _show_messages(self) -> None:
        for widget, attempt in zip(self.messages, self._chosen(), strict=True):
            show(widget, *([] if attempt is None else _messages(attempt)))


def _text(attempt: Try, columns: Any) -> str:
    """The first of these cells that holds any text."""
    for name in columns:
        cell = attempt.row.get(name)
        is_empty = pd.api.types.is_scalar(cell) and (pd.isna(cell) or cell is False or cell == "")
        if not is_empty:
            return str(cell)
    return ""


def _tokens(attempt: Try) -> str:
    return fmt.marked(attempt.tokens, fmt.count(attempt.tokens), COST_BASES[attempt.tokens_basis])


def _passage(attempt: Try, label: str, columns: Any) -> Passage | None:
    text = _text(attempt, columns)
    return Passage(label, text) if text else None


def _texts(attempt: Try | None) -> list[Block | None]:
    if attempt is None:
        return []
    passages = [_passage(attempt, label, columns) for label, columns in _TEXTS.items()]
    if not any(passages):
        return []
    return [Heading(f"{attempt.system}, try {attempt.repeat}", 4), *passages]


def _messages(attempt: Try) -> list[Block]:
    """Read a try's messages from their file. Nothing else in the product shows them."""
    from swarmeval.loaders.messages import read_messages

    heading = Heading(f"The messages of {attempt.system}, try {attempt.repeat}", 4)
    try:
        messages = read_messages(attempt.calls) if len(attempt.calls) else []
    except InputError as error:
        return [heading, Text(str(error))]
    blocks: list[Block] = [heading]
    for message in messages[:MOST_MESSAGES]:
        label = f"{message.agent} ({message.role})" if message.agent else message.role
        blocks.append(Passage(label, message.text))
    if not messages:
        blocks.append(Text("Its source kept no messages."))
    if len(messages) > MOST_MESSAGES:
        blocks.append(Text(f"se.read_messages gives all {len(messages):,}.", "note"))
    return blocks
