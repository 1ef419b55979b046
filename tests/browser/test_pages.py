"""The example reports, as a browser lays them out."""

import pytest

from swarmeval.cli import main

EVERY_PAGE = ["comparison/report.html", "records/report.html", "runs/report.html", "index.html"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "-o", str(folder)]) == 0
    return folder


def test_the_first_screen_holds_the_title_the_answer_and_two_figures(page, demo):
    page.goto((demo / "comparison/report.html").as_uri())
    figures = page.locator("figure img")
    parts = [page.locator("h1"), page.locator(".lead").first, figures.nth(0), figures.nth(1)]
    boxes = [part.bounding_box() for part in parts]

    assert max(box["y"] + box["height"] for box in boxes) <= 800
    assert boxes[2]["y"] == boxes[3]["y"]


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
