"""What goes into a paper: the table, its LaTeX, and figures one column wide."""

import shutil
import subprocess

import pandas as pd
import pytest

import swarmeval as se
from swarmeval import views
from swarmeval.bundled import EXAMPLES
from swarmeval.views.kit.theme import theme
from tests.views.test_figures import FIGURES

SOLVED = {"debate": (90, 10), "vote": (88, 2), "single": (40, 1), "late": (30, None)}


def attempts(model="m"):
    """100 easy tasks and 20 hard ones. The system "late" ran only the easy ones."""
    return pd.DataFrame(
        {"system": name, "task_set_id": part, "task_id": f"{part}{task}", "passed": task < count}
        for name, counts in SOLVED.items()
        for part, size, count in zip(("easy", "hard"), (100, 20), counts, strict=True)
        if count is not None
        for task in range(size)
    ).assign(cost_usd=0.5, model=model)


def test_the_best_and_those_level_with_it_are_bold():
    table = views.paper_table(attempts(), intervals=False, average="sets")
    assert table.to_markdown().splitlines()[2:6] == [
        r"| debate | **90.0** | **50.0** | **70.0** | \$0.50 |",
        r"| vote | **88.0** | 10.0 | 49.0 | \$0.50 |",
        r"| single | 40.0 | 5.0 | 22.5 | \$0.50 |",
        r"| late | 30.0 | — | — | \$0.50 § |",
    ]
    assert "each task set equally" in table.caption
    assert "<b>88.0</b>" in table.to_html()
    assert views.paper_table(attempts()).columns["Average"][0].startswith("83.3 [")


def test_within_compares_only_systems_of_one_model():
    weak = attempts("small").query("system == 'single' or system == 'late'")
    both = pd.concat([attempts("large"), weak])
    both["system"] += " (" + both["model"] + ")"
    lines = views.paper_table(both, within="model", intervals=False).to_markdown().splitlines()
    assert lines[7].startswith("| *small* |")
    assert lines[8].startswith("| single | **40.0** |")
    assert lines[5].startswith("| single | 40.0 |")


def test_a_score_with_errors_is_marked():
    table = attempts().astype({"passed": float})
    table.loc[0, "passed"] = None
    shown = views.paper_table(table, intervals=False)
    assert shown.columns["easy"][0] == "89.9 †"
    assert "†: on what was graded" in shown.caption


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "nothing"}, "Unknown column for by"),
        ({"by": "score"}, "describes the outcome"),
        ({"by": "task_id"}, "120 values"),
        ({"within": "task_set_id"}, "one value for each system"),
    ],
)
def test_a_bad_column_is_named(options, message):
    with pytest.raises(se.InputError, match=message):
        views.paper_table(attempts(), **options)


def test_latex_keeps_the_caption_and_puts_units_in_the_header():
    columns = {"Name": "ab", "Cost": ["≈\xa0$1.50", "unknown"], "Time": ["2.0\xa0s", "30\xa0s"]}
    table = views.Table(columns, caption="Up 5%.")
    latex = table.to_latex(label="tab:x")
    for line in (r"\caption{Up 5\%.}", r"\label{tab:x}", r"Name & Cost (\$) & Time (s) \\"):
        assert line in latex.splitlines()
    assert r"a & $\approx$~1.50 & 2.0 \\" in latex
    assert table.to_latex(tabular_only=True).startswith(r"\begin{tabular}")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles_whatever_the_names(tmp_path, packages):
    names = {"debate": r"[a]_b & 5% #1 {x} ~^\end", "vote": "*τ²-bench Δλ é <|>", "late": "$x$"}
    table = attempts().replace({"system": names})
    views.paper_table(table, within="model", caption="50% of $").save(tmp_path / "a.tex", wide=True)
    views.ranking_table(se.rank(table)).save(tmp_path / "b.tex", label="tab:b")
    views.gains_table(se.assess(table, "single", resamples=100)).save(tmp_path / "c.tex")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}"
        r"\begin{document}Text.\input{a}\input{b}\input{c}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")
    if "graphicx" in packages:
        assert "Overfull" not in done.stdout


def test_the_published_mapcoder_table(real_data):
    table = se.load_attempts(real_data / "attempts" / "mapcoder.csv")
    data = views.paper_table(table, within="model", average="sets", cost="tokens").data
    averages = data[data.index.get_level_values("benchmark").isna()].droplevel(1)["quality"]
    gain = averages["MapCoder (gpt-4-1106-preview)"] - averages["CoT (gpt-4-1106-preview)"]
    assert gain == pytest.approx(6.461, abs=1e-3)


@pytest.fixture(scope="module")
def result():
    table = se.load_attempts(EXAMPLES / "attempts.csv")
    names = {"strong": "one strong agent with a very long name indeed"}
    return se.assess(table.replace({"system": names}), resamples=100)


@pytest.mark.parametrize("plot", [*FIGURES, views.plot_ranks], ids=lambda plot: plot.__name__)
def test_a_figure_fits_one_column_without_its_title(plot, result):
    with views.figure_style(title=False, width="column"):
        figure = views.Plot(plot, FIGURES.get(plot, lambda same: same)(result))
    ax = figure.ax
    with theme():
        ax.figure.draw_without_rendering()
        drawn = ax.figure.get_tightbbox()
    assert ax.figure.get_figwidth() == 3.25
    assert -0.02 <= drawn.x0 < drawn.x1 <= 3.27
    assert ax.get_position().width > 0.25
    assert (ax.figure.get_suptitle(), ax.get_title("left")) == ("", "")
    assert ax.get_label()


def test_saving_for_a_paper_leaves_the_shown_figure_as_it_is(result, tmp_path):
    figure = views.Plot(views.plot_gains, result)
    figure.save(tmp_path / "gains.svg", title=False, width="column")
    svg = (tmp_path / "gains.svg").read_text()
    assert 'width="234pt"' in svg
    assert "beats" not in svg
    assert "beats" in figure.ax.figure.get_suptitle()


def test_a_label_of_two_lines_stays_whole_in_one_column():
    result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"), resamples=100)
    with views.figure_style(width="column"):
        ax = views.Plot(views.plot_alternatives, result).ax
    names = [label.get_text().replace("\n", " ") for label in ax.get_yticklabels()]
    assert "a cascade from strong" in names


def test_errors_do_not_make_a_low_score_bold():
    table = attempts().astype({"passed": float})
    broken = (table["system"] == "single") & ~table["task_id"].str.fullmatch("easy4.")
    table.loc[broken & (table["task_set_id"] == "easy"), "passed"] = None
    shown = views.paper_table(table, intervals=False)
    row = next(line for line in shown.to_markdown().splitlines() if line.startswith("| single"))
    assert row.startswith("| single | 0.0 ‡ |")
    assert "‡: less than the best on what was graded" in shown.caption


def test_marks_and_short_intervals_leave_the_scores_in_line():
    latex = views.paper_table(attempts()).to_latex()
    assert r"0.50\rlap{\textsuperscript{\S{}}}" in latex
    assert r"5.0\,{\scriptsize \hphantom{0}{[}" in latex


def test_the_prefixes_of_ids_can_be_the_benchmarks():
    table = attempts()
    table["task_id"] = table.pop("task_set_id") + "/" + table["task_id"]
    ranking = se.rank(table, average="sets")
    shown = views.benchmarks_section(ranking).blocks[0]
    assert shown.columns["hard"][0] == "50.0"
    assert shown.columns["Average"][0] == "83.3"
    assert "counts each task equally" in shown.caption
    assert "names no task sets" in views.leaderboard(ranking).to_text()


def test_the_gains_on_each_model_keep_their_names_in_one_column():
    models = ["gpt-3.5-turbo-1106", "gpt-4-1106-preview"]
    table = pd.concat(map(attempts, models)).query("system != 'late'")
    result = se.assess(table, "debate", within="model", resamples=100)
    with views.figure_style(width="column"):
        ax = views.Plot(views.plot_across, result).ax
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == ["vs vote", *models, "vs single", *models]
    assert list(ax.collections[-1].get_offsets()[:, 1]) == [1, 2, 4, 5]
