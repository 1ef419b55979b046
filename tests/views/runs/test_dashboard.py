import json
import re

import matplotlib.pyplot as plt
import pytest

import swarmeval as se
from swarmeval import views
from swarmeval.bundled import EXAMPLES
from swarmeval.views.kit.plot import Plot
from tests.made_runs import incidents, run, table, write_lines

SECTIONS = "answer changes quality money time incidents latest trust method".split()  # noqa: SIM905
ODD = "<b>$a_$b</b>"


def sections(runs):
    review = se.review_runs(runs)
    return [getattr(views.runs, name)(review) for name in SECTIONS]


def text(blocks):
    return "\n".join(block.to_text() for block in blocks).replace("\xa0", " ")


def test_a_row_per_run_obeys_the_consumer_rules(tmp_path):
    runs = [
        run(3, usd=None, status="blocked", q=0.3, weight_coverage=1, abstained=True),
        run(2, cost_partial=True, source="events", incidents=incidents(severe=1, minor=2)),
        run(1, source="events", q=0.5, weight_coverage=0.4, incidents=incidents()),
        run(0, time_to_first_result_s=12),
    ]
    shown = views.runs.runs_table(table(tmp_path, runs).iloc[::-1]).columns
    shown = {name: [cell.replace("\xa0", " ") for cell in cells] for name, cells in shown.items()}
    assert shown == {
        "Run": sorted(made["run"] for made in runs),
        "Task kind": ["pr_review"] * 4,
        "Status": ["done", "done", "done", "blocked"],
        "Quality": ["unknown", "0.50 (40% coverage)", "unknown", "0.30 (abstained, 100% coverage)"],
        "Cost": ["$1.00", "≈ $1.00", "≥ $1.00", "unknown"],
        "First result": ["12 s", "unknown", "unknown", "unknown"],
        "Incidents": ["unknown", "none", "1 severe, 2 minor", "unknown"],
    }


def test_the_example_leads_with_what_was_planted_in_it():
    answer = views.runs.answer(se.review_runs(se.load_runs(EXAMPLES / "runs.jsonl")))
    assert re.match(r"pr_review costs .* from 2026-08-24 on, up .*“reviewer”", text(answer))
    assert "Simulated data" in text(answer)


def test_the_real_runs_are_useful_without_quality(real_data):
    page = text(sections(se.load_runs(real_data / "runs/real")))
    for phrase in ("≈ $254.70", "≈ $8.55", "No run has a measured quality", "are estimates"):
        assert phrase in page


def test_a_catastrophe_comes_first_and_what_was_left_out_is_listed(tmp_path):
    runs = [run(0), run(1, incidents=incidents(catastrophic=1)), run(2, schema=2)]
    page = sections(table(tmp_path, runs))
    assert (
        page[0]
        .summary["headline"]
        .startswith(f"1 run had a catastrophic incident: {runs[1]['run']}")
    )
    assert page[0].summary["left_out"][0]["path"] == "runs.jsonl, line 3"
    assert "has schema 2" in page[SECTIONS.index("trust")].to_text()


@pytest.mark.parametrize(
    "runs",
    [
        [
            {
                "schema": 1,
                "run": "x",
                "task_kind": "",
                "status": "",
                "quality": {},
                "cost": {},
                "risk": {},
            }
        ],
        [run(n, day=n, usd=0, minutes=0, steps={"a": 0}, by_role={"": {}}) for n in range(4)],
        [run(n, day=n, kind="ab"[n // 2], usd=None, incidents={"minor": 1}) for n in range(4)],
        [run(n, day=900 * n, usd=10.0 ** (5 * n - 6), minutes=None) for n in range(4)],
    ],
    ids=["bare", "zeros", "no kind in common", "extremes"],
)
@pytest.mark.filterwarnings("error")
def test_thin_data_gives_a_whole_page_with_no_raw_values(tmp_path, runs):
    page = sections(table(tmp_path, runs))
    assert all(section.to_text() for section in page)
    assert not re.search(r"\b(nan|None|inf|NaT)\b|<NA>", text(page))
    json.dumps([section.summary for section in page], allow_nan=False)


def test_names_stay_text_in_every_table_and_figure(tmp_path):
    def side(usd):
        parts = {"by_role": {ODD: {"usd": usd}, "评审": {"usd": 0.1}}, "steps": {ODD: 5}}
        parts |= {"incidents": incidents(severe=1), "source": ODD}
        return [run(n, n, ODD, usd=usd + n / 100, **parts) for n in range(8)] + [
            run(9, kind="评审", usd=usd)
        ]

    paths = {"旧": write_lines(tmp_path / "a", side(1)), ODD: write_lines(tmp_path / "b", side(3))}
    page = sections(se.load_runs(paths))
    html = "".join(section.to_html() for section in page)
    assert "<b>" not in html
    assert f"a run in {ODD}, up from" in text(page)
    figures = [block for section in page for block in section if isinstance(block, Plot)]
    assert len(figures) == 8
    assert all("&lt;b&gt;$a_$b&lt;/b&gt;" in figure._repr_svg_() for figure in figures)


def test_no_section_pools_two_folders(tmp_path):
    def side(name, first, q, usd):
        parts = {"q": q, "weight_coverage": 1, "usd": usd, "by_role": {"lead": {"usd": usd}}}
        parts |= {"steps": {"plan": usd}, "incidents": incidents(minor=usd)}
        return write_lines(tmp_path / name, [run(first + n, n, **parts) for n in range(4)])

    runs = se.load_runs(side("old", 0, 0.2, 1), side("new", 10, 0.8, 3))
    page = dict(zip(SECTIONS, sections(runs), strict=True))
    expected = {"quality": ("0.20", "0.80"), "money": ("$4.00", "$12.00"), "incidents": (4, 12)}
    expected |= {"time": ("1.0", "3.0"), "trust": ("$4.00", "$12.00")}
    for section, values in expected.items():
        shown = page[section].to_markdown().replace("\\", "")
        for folder, value in zip(("old", "new"), values, strict=True):
            assert re.search(rf"pr_review \({folder}\) .*\| {re.escape(str(value))}\s", shown)
    rows = page["answer"].summary["task_kinds"]
    assert [(row["task_kind"], row["folder"], row["usd"]) for row in rows] == [
        ("pr_review", "old", 4),
        ("pr_review", "new", 12),
    ]
    periods = se.review_runs(runs, split="2026-08-03").comparison.changes
    assert periods.xs("usd", level=1)["after"].to_dict() == {
        "pr_review (new)": 3,
        "pr_review (old)": 1,
    }


def test_many_folders_in_a_row_are_one_history_and_the_page_says_so(tmp_path):
    for day in range(8):
        write_lines(tmp_path / f"{day}.jsonl", [run(day, day)])
    answer = views.runs.answer(se.review_runs(se.load_runs(tmp_path)))
    assert "The 8 folders follow one another, and count together" in text(answer)
    assert "$8.00" in text(answer)


def test_the_page_stops_growing(tmp_path):
    runs = [
        run(n, n % 200, f"kind {n % 400}", by_role={f"peer-{n}": {"usd": 1}}, steps={f"{n}": 1})
        for n in range(6000)
    ]
    page = sections(table(tmp_path, runs))
    assert sum(len(section.to_html()) for section in page) < 1_500_000
    assert len(text(page).splitlines()) < 170
    assert "“peer-#” takes 100%" in text(page)


@pytest.mark.parametrize("name", ["spend", "roles", "steps", "incidents", "trend", "changes"])
def test_a_figure_draws_on_the_callers_axes(name):
    review = se.review_runs(se.load_runs(EXAMPLES / "runs.jsonl"))
    figure, ax = plt.subplots()
    draw = getattr(views.runs, f"plot_{name}")
    assert draw(review.comparison if name == "changes" else review, ax=ax) is ax
    assert ax.has_data()
    assert ax.get_title("left")
    plt.close(figure)


def test_a_roles_share_names_the_total_that_it_is_of(tmp_path):
    roles = {"lead": {"usd": 0.75}, "worker": {"usd": 0.25}}
    page = text(sections(table(tmp_path, [run(0, by_role=roles), run(1, usd=9.0)])))
    assert "$10.00 over 2 runs. Of the $1.00 that is known by role, “lead” took 75%." in page


def test_what_went_wrong_counts_every_run_that_did_not_finish(tmp_path):
    runs = [run(n, incidents=incidents()) for n in range(30)]
    runs += [run(30, status="blocked", usd=2.0), run(31, status="parked")]
    section = text([views.runs.incidents(se.review_runs(table(tmp_path, runs)))])
    assert "1 of 32 runs did not finish. The status of 1 run does not say" in section
    assert re.search(r"pr_review +blocked +1 +\$2.00", section)
