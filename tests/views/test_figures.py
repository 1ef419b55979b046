from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.text import Text

import swarmeval as se
from swarmeval import views
from swarmeval.views.kit.labels import Label, name_lines
from swarmeval.views.kit.theme import ACCENT, canvas, colors_of, theme
from tests.stats.studies import SUB, SWARM
from tests.views.studies import counted, simulated

NAMES = ["<b>$a_$b</b>", "_单智能体"]


def _contract(result):
    return se.contract_of(result, budget_usd=10)


FIGURES = {
    views.plot_gains: lambda result: result,
    views.plot_frontier: lambda result: result,
    views.plot_acceptability: se.worth,
    views.plot_alternatives: se.alternatives,
    views.plot_slices: se.slices,
    views.plot_reliability: se.reliability,
    views.plot_power: lambda result: se.plan(result, gain=3),
    views.plot_spend: _contract,
}


@pytest.fixture(scope="module")
def result():
    return se.assess(simulated(["swarm", *NAMES]))


@pytest.mark.parametrize("plot", FIGURES, ids=lambda plot: plot.__name__)
def test_a_figure_draws_on_the_callers_axes_and_keeps_names_as_text(plot, result, tmp_path):
    _, ax = plt.subplots()
    before = dict(mpl.rcParams)
    assert plot(FIGURES[plot](result), ax=ax) is ax
    assert dict(mpl.rcParams) == before
    views.save_figure(ax, tmp_path / "figure.svg")
    texts = list(ElementTree.parse(tmp_path / "figure.svg").getroot().itertext())
    assert any(NAMES[0] in text for text in texts)


def test_the_callers_axes_get_the_fonts_that_cover_other_scripts(result):
    ax = views.plot_gains(result, ax=plt.subplots()[1])
    with theme():
        families = mpl.rcParams["font.family"]
    assert len(families) > 1
    assert all(text.get_fontfamily() == families for text in ax.findobj(Text))


def test_the_gains_are_drawn_where_they_are():
    result = se.assess(counted(100, swarm=(80, 1), single=(30, 1), strong=(60, 1)))
    ax = views.plot_gains(result)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["strong", "single"]
    assert ax.collections[-1].get_offsets()[:, 0].tolist() == pytest.approx([20, 50])
    assert ax.get_label() == "swarm beats both baselines"


def test_only_the_candidate_has_the_accent(result):
    ax = views.plot_frontier(result)
    assert [text.get_text() for text in ax.texts if text.get_color() == ACCENT] == ["swarm"]


def test_a_baseline_keeps_its_colour_between_figures():
    assert colors_of(["c"], "abc")["c"] == colors_of(["c", "a"], "abc")["c"]


def _assert_all_labelled_apart(result, count):
    ax = views.Plot(views.plot_frontier, result).ax
    with theme():
        ax.figure.draw_without_rendering()
        boxes = [Text.get_window_extent(text).padded(-1) for text in ax.texts]
    assert len(boxes) == count
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("count", [5, 40])
def test_every_point_has_a_label_and_none_overlap(count):
    names = ["swarm", *(f"baseline {n}" for n in range(1, count))]
    _assert_all_labelled_apart(se.assess(simulated(names), resamples=100), count)


def test_the_labels_of_a_real_crowded_study_do_not_overlap(real_data):
    attempts = se.load_attempts(real_data / "attempts" / "medagents-40-systems.csv")
    _assert_all_labelled_apart(se.assess(attempts, "MedAgents (gpt-4o)", resamples=100), 34)


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_a_saved_figure_is_the_same_each_time(result, tmp_path, suffix, start):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        views.Plot(views.plot_gains, result).save(path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert paths[0].read_bytes().startswith(start)


@pytest.mark.parametrize("plot", FIGURES, ids=lambda plot: plot.__name__)
def test_a_figure_of_the_wrong_result_names_the_right_one(plot, result):
    with pytest.raises(se.InputError, match=r"result of se\.\w+.*, not this DataFrame"):
        plot(result.gains)


def test_a_baseline_placed_past_100_stays_in_the_figure():
    # swarm has Q = 0.4·50 + 0.6·100 = 80, and is 45 points behind on tests.
    reviews = {"test_pass_rate": 50, "code_review_score": 100, "user_acceptance": 100}
    tests = {"test_pass_rate": 95, "code_review_score": None, "user_acceptance": None}
    low, high = views.plot_frontier(se.assess([SWARM | reviews, SUB | tests])).get_ylim()
    assert low < 80 and high > 125


def test_a_figure_gives_jupyter_its_finding_as_alt_text():
    plot = views.Plot(views.plot_gains, se.assess(counted(50, swarm=(40, 1), single=(10, 1))))
    data, metadata = DisplayFormatter().format(plot)
    assert data["image/svg+xml"].count("<svg") == 1
    assert metadata["image/svg+xml"]["alt"] == "swarm beats single"


def test_lines_whose_names_have_no_room_get_a_key():
    def draw():
        with canvas(None, "Crowded", 2) as ax:
            ax.set(xlim=(0, 1), ylim=(0, 1))
            ax.vlines([n / 20 for n in range(20)], 0, 1)
            name_lines(ax, [Label("a long name", 0.5, 0.5), Label("another", 0.5, 0.6)])
        return ax

    (key,) = views.Plot(draw).ax.figure.legends
    assert [text.get_text() for text in key.get_texts()] == ["a long name", "another"]


def test_a_report_shows_a_narrow_figure_and_saves_the_usual_one(result, tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMEVAL_NOTEBOOK", "comparison")
    plot = views.Plot(views.plot_gains, result)
    assert 'width="244.8pt"' in plot._repr_svg_()
    plot.save(tmp_path / "gains.svg")
    assert 'width="388.8pt"' in (tmp_path / "gains.svg").read_text()
