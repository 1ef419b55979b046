"""The example reports, as a browser lays them out."""

import pytest

import swarmeval as se
from swarmeval.cli import main

EVERY_PAGE = ["comparison/report.html", "records/report.html", "runs/report.html", "index.html"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "-o", str(folder)]) == 0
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
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less its margins.
    page.goto((demo / name).as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 688


@pytest.mark.parametrize(("width", "is_cut"), [(390, True), (1366, False)])
def test_a_figure_that_is_cut_off_says_so(page, demo, width, is_cut):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto((demo / "comparison/report.html").as_uri())
    figure = page.locator("figure").first

    assert figure.evaluate("it => it.scrollWidth > it.clientWidth") == is_cut
    assert ("Swipe" in figure.evaluate("it => getComputedStyle(it, '::before').content")) == is_cut
