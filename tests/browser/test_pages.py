"""The example reports, as a browser lays them out."""

import base64
import re

import pytest

import swarmeval as se
from swarmeval.cli import main
from tests.views.studies import simulated

EVERY_PAGE = ["comparison/report.html", "records/report.html", "runs/report.html", "index.html"]
EVERY_PAGE += ["forty/report.html", "leaderboard/report.html"]
A4 = 688  # Pixels, less its margins.


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "-o", str(folder)]) == 0
    models = ["anthropic/claude-sonnet-4-5", "openai/gpt-4.1-mini", "google/gemini-2.5-pro", "mine"]
    names = [f"{model}-swarm-{n}agents-temperature-0.7" for model in models for n in range(10)]
    attempts = simulated(names).astype({"passed": float})
    attempts.loc[::97, ["passed", "cost_usd"]] = None  # Gaps give the tables their most columns.
    attempts.to_csv(folder / "forty.csv", index=False)
    se.report(folder / "forty.csv", output=folder / "forty", candidate=names[4], resamples=200)
    se.report(folder / "forty.csv", output=folder / "leaderboard")
    return folder


def assert_the_first_screen_is_whole(page, report):
    """It holds the title, the answer and two figures, in a browser on a 1366×768 laptop."""
    page.set_viewport_size({"width": 1366, "height": 650})
    page.goto(report.as_uri())
    figures = page.locator("figure img")
    parts = [page.locator("h1"), page.locator(".lead").first, figures.nth(0), figures.nth(1)]
    boxes = [part.bounding_box() for part in parts]

    assert max(box["y"] + box["height"] for box in boxes) <= 650
    assert boxes[2]["y"] == boxes[3]["y"]


@pytest.mark.parametrize("name", ["comparison", "records"])
def test_the_first_screen_of_an_example(page, demo, name):
    assert_the_first_screen_is_whole(page, demo / name / "report.html")


def test_the_first_screen_with_eight_real_baselines(page, real_data, tmp_path):
    attempts = real_data / "attempts" / "medagents.csv"
    report = se.report(attempts, output=tmp_path, candidate="MedAgents (gpt-4o)")
    assert_the_first_screen_is_whole(page, report.page)


@pytest.mark.parametrize("name", EVERY_PAGE)
def test_a_page_fits_a_phone_and_asks_for_nothing(page, demo, name):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((demo / name).as_uri())

    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert complaints == []


@pytest.mark.parametrize("name", EVERY_PAGE)
def test_no_table_is_cut_off_in_print(page, demo, name):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4, "height": 1000})
    page.goto((demo / name).as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == A4


def smallest_text(image):
    """The size in pixels, as laid out, of a figure's smallest text."""
    svg = base64.b64decode(image.get_attribute("src").partition(",")[2]).decode()
    drawn_width = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
    size = min(map(float, re.findall(r"font(?:-size)?:[^;\"]*?([\d.]+)px", svg)))
    return size * image.bounding_box()["width"] / drawn_width


@pytest.mark.parametrize("name", [name for name in EVERY_PAGE if name != "index.html"])
@pytest.mark.parametrize(
    ("media", "width", "least"), [("screen", 390, 11), ("print", A4, 7 * 96 / 72)]
)
def test_every_figure_is_whole_and_legible(page, demo, name, media, width, least):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 700})
    page.goto((demo / name).as_uri())
    images = page.locator("figure img").all()

    assert images
    for image in images:
        box = image.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= width
        assert smallest_text(image) >= least - 0.02


def test_no_interval_is_broken_in_print(page, demo):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4, "height": 1000})
    page.goto((demo / "forty/report.html").as_uri())
    lines = page.locator("td", has_text=re.compile(r"^\S+\d\S? to \S+$")).evaluate_all(
        """cells => cells.map(cell => {
            const range = document.createRange();
            range.selectNodeContents(cell);
            return new Set([...range.getClientRects()].map(box => box.top)).size;
        })"""
    )
    assert set(lines) == {1}
