"""The tour and the explorer, in the JupyterLab that `swarmeval lab` starts."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from swarmeval.bundled import EXAMPLES

SWARMEVAL = Path(sys.executable).with_name("swarmeval")
NAME = "<b>$a_$b</b>"
#: JupyterLab would otherwise ask other hosts for news, updates and extensions.
CONFIG = {
    "LabApp": {
        "expose_app_in_browser": True,
        "extension_manager": "readonly",
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "news_url": None,
    }
}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
    "notebook-extension/tracker": {"windowingMode": "none"},  # Draw the cells off screen too.
}
expect.set_options(timeout=60_000)


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The server's address, token and folder, for a user whose old settings would mislead it."""
    home = tmp_path_factory.mktemp("home")
    elsewhere = {"ServerApp": {"root_dir": str(home / "config")}}
    write_json(home / "config/jupyter_lab_config.json", CONFIG | elsewhere)
    for name, values in SETTINGS.items():
        settings = home / "config/lab/user-settings/@jupyterlab"
        write_json(settings / f"{name}.jupyterlab-settings", values)
    stale = {"argv": ["false"], "display_name": "Python 3", "language": "python"}
    write_json(home / "data/kernels/python3/kernel.json", stale)
    folders = {f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data")}
    command = [SWARMEVAL, "lab", "my lab", "--no-browser", "--allow-root", "--port=0"]
    log = home / "log"
    with (
        log.open("w") as stream,
        subprocess.Popen(command, cwd=home, env=os.environ | folders, stderr=stream) as process,
    ):
        try:
            while not (found := re.search(r"(http://127\S+?)/\S*token=(\w+)", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            yield found[1], found[2], home / "my lab"
        finally:
            process.terminate()


class Lab:
    """One browser tab."""

    def __init__(self, page, address, token, folder):
        self.page, self.folder = page, folder
        self.notebook = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")
        self.figures = self.notebook.locator(".jp-OutputArea img")
        page.goto(f"{address}/?token={token}")
        self._wait_for_kernel()

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }",
            [name, arguments],
        )

    def open(self, name):
        self.command("docmanager:open", path=name)
        panel = self.page.evaluate("jupyterapp.shell.currentWidget.id")
        self.notebook = self.page.locator(f"[id='{panel}']")  # The tour may stay open too.
        self._wait_for_kernel()

    def edit(self, old, new):
        """Change the code of the open notebook, as a user would by typing."""
        self.page.evaluate(
            """([old, typed]) => {
                const cells = [...jupyterapp.shell.currentWidget.model.cells];
                const cell = cells.map(each => each.sharedModel).find(
                    each => each.getSource().includes(old));
                cell.setSource(cell.getSource().replace(old, typed));
            }""",
            [old, new],
        )

    def run_all(self):
        self.command("notebook:clear-all-cell-outputs")
        self.command("notebook:run-all-cells")
        prompts = self.notebook.locator(".jp-CodeCell .jp-InputPrompt")
        expect(prompts.last).to_have_text(re.compile(r"\[\d+\]"))
        expect(self.notebook.locator("[data-mime-type$='stderr']")).to_have_count(0)

    def _wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status == 'idle'", timeout=60_000)


@pytest.fixture
def lab(page, server):
    tab = Lab(page, *server)
    yield tab
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.evaluate("jupyterapp.serviceManager.workspaces.remove('default')")


def test_the_tour_opens_first_with_its_figures_and_runs_to_the_end(lab):
    stored = (lab.folder / "tour.ipynb").read_text(encoding="utf-8").count('"image/png"')
    expect(lab.notebook.locator("h1")).to_contain_text("From a file to a verdict")
    expect(lab.figures).to_have_count(stored)  # Although the notebook is not trusted yet.

    lab.run_all()

    expect(lab.notebook.locator(".lead").first).to_contain_text("swarm is better")
    expect(lab.figures).to_have_count(stored)
    assert lab.figures.evaluate_all("images => images.every(image => image.naturalWidth > 0)")
    expect(lab.notebook.locator("mjx-container")).to_have_count(0)  # No dollars became math.


def test_the_tour_runs_on_a_study_with_no_swarm_and_leaves_own_plots_showing(lab):
    rows = pd.read_csv(EXAMPLES / "attempts.csv").replace({"system": {"swarm": "my crew"}})
    rows.to_csv(lab.folder / "crew.csv", index=False)
    shutil.copy(lab.folder / "tour.ipynb", lab.folder / "my tour.ipynb")
    lab.open("my tour.ipynb")
    lab.edit('EXAMPLES / "attempts.csv", "swarm"', '"crew.csv", "my crew"')
    lab.edit("print(views.gains_table(result).to_markdown())", "attempts.cost_usd.plot();")
    lab.run_all()

    expect(lab.notebook.locator(".lead").first).to_contain_text("my crew is better")
    expect(lab.notebook.locator(".jp-CodeCell").last.locator(".jp-OutputArea img")).to_have_count(1)


def test_the_explorer_starts_on_its_candidate_and_keeps_nothing_of_it(lab):
    shutil.copy(lab.folder / "explorer.ipynb", lab.folder / "strong.ipynb")
    lab.open("strong.ipynb")
    lab.edit("candidate = None", "candidate = 'strong'")
    lab.run_all()
    candidate = lab.notebook.get_by_label("Candidate", exact=True)
    expect(candidate).to_have_value("strong")
    expect(lab.notebook).to_contain_text("The gain of strong")

    candidate.select_option(label="single")

    expect(lab.notebook).to_contain_text("The gain of single")
    expect(lab.notebook).not_to_contain_text("The gain of strong")


def test_a_notebook_saved_in_jupyterlab_passes_strict_nbval(lab):
    lab.open("explorer.ipynb")
    lab.run_all()
    lab.command("docmanager:save")
    assert "widget-view" in (lab.folder / "explorer.ipynb").read_text(encoding="utf-8")

    flags = ["--nbval", "--nbval-current-env", "-p", "swarmeval.reports.strict_nbval"]
    command = [sys.executable, "-m", "pytest", *flags, "explorer.ipynb"]
    assert subprocess.run(command, cwd=lab.folder).returncode == 0


def test_run_all_on_a_missing_file_leaves_no_old_result_on_the_page(lab):
    lab.open("comparison.ipynb")
    lab.run_all()
    expect(lab.notebook.locator(".lead").first).to_contain_text("swarm is better")
    lab.edit("paths = None", "paths = 'gone.csv'")

    for _ in range(5):  # Which cells run after the failure is a race.
        lab.command("notebook:run-all-cells")
        expect(lab.notebook.locator(".jp-OutputArea", has_text="gone.csv")).to_have_count(1)
        expect(lab.notebook.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
        assert lab.notebook.locator(".swarmeval, .jp-OutputArea img").count() == 0


@pytest.fixture
def explorer(lab):
    """The explorer on the example, with one system renamed. Also gives the rows."""
    rows = pd.read_csv(EXAMPLES / "attempts.csv").replace({"system": {"chain": NAME}})
    rows.to_csv(lab.folder / "mine.csv", index=False)
    text = (lab.folder / "explorer.ipynb").read_text(encoding="utf-8")
    text = text.replace(r"EXAMPLES / \"attempts.csv\"", "'mine.csv'")
    (lab.folder / "mine.ipynb").write_text(text, encoding="utf-8")
    lab.open("mine.ipynb")
    lab.run_all()
    return lab.notebook.locator(".jupyter-widgets.widget-vbox").first, rows


def test_each_control_of_the_explorer_answers(explorer):
    box, rows = explorer
    lead, last_table = box.locator(".lead").first, box.locator("table").last
    seconds = {}

    def change(label, value, watched):
        """Use a control, and time the wait until `watched` shows something new."""
        control, before = box.get_by_label(label, exact=True), watched.text_content()
        if isinstance(value, float):
            control.fill(str(value))
            start = time.perf_counter()
            control.press("Enter")
        else:
            start = time.perf_counter()
            control.select_option(**{"index" if isinstance(value, int) else "label": value})
        watched.filter(has_not_text=before).wait_for()
        seconds[label] = time.perf_counter() - start

    expect(lead).to_contain_text("swarm is better")
    change("Task worth, $", 1000.0, box.locator(".widget-html").nth(1))
    change("Candidate", NAME, lead)
    expect(lead).to_contain_text(f"{NAME} is worse")
    expect(box.locator("mjx-container, b")).to_have_count(0)
    change("Slice by", "scenario", lead)
    change("Slice", "devops", lead)
    devops = rows.query("scenario == 'devops'")
    expect(box.locator("table").first).to_contain_text(str(devops["task_id"].nunique()))
    change("Margin, points", 100.0, box)
    expect(box).to_contain_text("equivalent")
    change("Task", 1, last_table)
    expect(last_table.locator("tbody tr")).to_have_count(6)  # Three tries of each side.

    # The target is a second. A timing depends on the machine, so it is shown and not asserted.
    print("\nSeconds to answer:", ", ".join(f"{key} {value:.2f}" for key, value in seconds.items()))


def test_the_explorer_shows_one_task_side_by_side(lab):
    lab.open("explorer.ipynb")
    lab.run_all()
    box = lab.notebook.locator(".jupyter-widgets.widget-vbox").first
    passes = pd.read_csv(EXAMPLES / "attempts.csv").groupby(["system", "task_id"])["passed"].max()
    theirs = passes["sub"].index[passes["sub"] > passes["swarm"]]

    box.get_by_label("Baseline", exact=True).select_option(label="sub")
    expect(box).to_contain_text(f"never solves {len(theirs)} that sub does")
    box.get_by_label("List the tasks").select_option(index=2)
    tasks = box.get_by_label("Task", exact=True)
    expect(tasks.locator("option")).to_have_count(len(theirs))
    tasks.select_option(index=1)
    task = tasks.input_value().partition(":")[0]
    assert task in theirs
    expect(box.get_by_alt_text(f"{task}: swarm failed and sub passed")).to_be_visible()
    box.get_by_label("Candidate's try").select_option(index=2)
    expect(box.locator("h4", has_text="swarm, try 3")).to_be_visible()
