"""The bundled notebooks on a real kernel, which keeps its variables from one run to the next."""

import json
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

from swarmeval.bundled import EXAMPLES, NOTEBOOKS

RELEASED = Path(__file__).parents[1] / "released" / "version_1" / "notebooks"
#: For each notebook: the line that names its input, and how many cells it takes to show a result.
OPENINGS = {
    "comparison": ("paths = None", 3),
    "records": ("paths = None", 3),
    "runs": ("paths = None", 3),
    "tour": ('path, candidate = EXAMPLES / "attempts.csv", "swarm"', 2),
    "explorer": ('paths = EXAMPLES / "attempts.csv"', 2),
}
#: Figures are slow to draw, and these tests need only the words.
NO_FIGURES = "get_ipython().display_formatter.active_types = ['text/plain']"


class Kernel:
    def __init__(self, client):
        self.client = client

    def run(self, code):
        """Run a cell whatever failed before it. Returns its error, if any, and what it showed."""
        messages = []
        reply = self.client.execute_interactive(
            code, stop_on_error=False, output_hook=messages.append, timeout=120
        )
        shown = [each["content"]["data"] for each in messages if "data" in each["content"]]
        return reply["content"].get("evalue"), shown

    def run_all(self, cells):
        assert [self.run(cell)[0] for cell in cells] == [None] * len(cells)


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
        patch.delenv("MPLBACKEND", raising=False)
        manager, client = start_new_kernel(cwd=tmp_path_factory.mktemp("kernel"))
    yield Kernel(client)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def code_cells(name, folder=NOTEBOOKS):
    cells = json.loads((folder / f"{name}.ipynb").read_text(encoding="utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def test_inline_plots_still_show_after_we_draw_the_kernels_first_figure(kernel):
    """This test comes first, while the kernel has drawn nothing."""
    assess = f"result = se.assess(se.load_attempts({str(EXAMPLES / 'attempts.csv')!r}))"
    kernel.run_all(["import swarmeval as se", assess])
    _, ours = kernel.run("se.views.Plot(se.views.plot_gains, result)")
    _, theirs = kernel.run("import matplotlib.pyplot as plt; plt.plot([1, 2]);")
    assert ["image/png" in output for output in ours + theirs] == [True, True]


@pytest.mark.parametrize(
    ("name", "folder"),
    [*((name, NOTEBOOKS) for name in OPENINGS), ("comparison", RELEASED), ("runs", RELEASED)],
    ids=[*OPENINGS, "released comparison", "released runs"],
)
def test_after_a_missing_file_no_cell_shows_the_old_results(kernel, name, folder):
    line, opening = OPENINGS[name]
    cells = code_cells(name, folder)
    kernel.run_all([NO_FIGURES, *cells[:opening]])

    missing = line.replace("None", "'gone.csv'").replace('"attempts.csv"', "'gone.csv'")
    outcomes = [kernel.run(cell.replace(line, missing)) for cell in cells]

    assert [shown for _, shown in outcomes if shown] == []
    errors = [error for error, _ in outcomes if error]
    assert "gone.csv" in errors[0]
    assert all("is not up to date" in error for error in errors[1:])


@pytest.mark.parametrize(
    "failure",
    [
        "paths = new results.csv",
        "paths = unquoted.csv",
        "margin = 5\n1 / 0",
        "attempts = attempts.query('typo')",
    ],
)
def test_any_failure_holds_back_old_results_even_if_the_next_cells_are_skipped(kernel, failure):
    parameters, load, answer, *_ = code_cells("comparison")
    kernel.run_all([parameters, load, answer.rpartition("\n")[0], "mine = result"])

    assert kernel.run(failure)[0]

    for cell in ("result.verdict", "plan", "notebook.provenance(globals())"):
        assert "is not up to date" in kernel.run(cell)[0]
    kernel.run_all(["mine.verdict", parameters, load, "result.verdict"])


def test_a_mistake_in_the_users_own_cell_holds_nothing_back(kernel):
    parameters, load, *_ = code_cells("comparison")
    kernel.run_all([parameters, load])
    assert kernel.run("mine = result.gians")[0]
    kernel.run_all(["result.verdict"])
