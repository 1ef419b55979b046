"""Run each guide's opening example, and save a picture of its result in docs/images.

Usage: python -m tests.manual.pictures [GUIDE...]

It needs Chromium, pdflatex, pdftoppm and bubblewrap. No model is called: a script on this machine
answers for the crew's.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import mistune
import pytest
from PIL import Image, ImageOps

import swarmeval as se
from swarmeval.bundled import DATA, EXAMPLES
from swarmeval.reports.page import page
from tests.manual.openings import DOCS, run_opening
from tests.runner import hosted

PUZZLES = (DATA / "questions" / "puzzles.jsonl").read_text(encoding="utf-8").splitlines()
LUCK = random.Random(0)
#: Leaves the first screen of a report with no contents list and no second section.
FIRST_SCREEN = "<style>nav { visibility: hidden } h2, h2 ~ * { display: none !important }</style>"
SCRIPTED = "<p>Simulated: a script made up these replies, and they describe no real model.</p>"


def save(source, name):
    """Trim a picture's white edges, and store it with few colours."""
    picture = Image.open(source).convert("RGB")
    picture = picture.crop(ImageOps.invert(picture).getbbox())
    picture = ImageOps.expand(picture, border=16, fill="white")
    picture = picture.quantize(64, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    picture.save(DOCS / "images" / f"{name}.png", optimize=True)


def photograph(html, name, folder):
    (folder / "page.html").write_text(html, encoding="utf-8")
    command = [
        os.environ.get("CHROMIUM", "chromium"),
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--hide-scrollbars",
        "--window-size=1366,2400",
        f"--user-data-dir={folder / 'browser'}",
        f"--screenshot={folder / 'page.png'}",
        (folder / "page.html").as_uri(),
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    save(folder / "page.png", name)


def compare(folder):
    run_opening("compare", folder)
    html = (folder / "report/report.html").read_text(encoding="utf-8")
    photograph(html + FIRST_SCREEN, "report", folder)


def made_up_reply(body):
    """Right 55% of the time, or 90% when it is asked to check."""
    request = json.dumps(body)
    puzzles = map(json.loads, PUZZLES)
    answer = next(
        each["answer"] for each in puzzles if json.dumps(each["question"])[1:-1] in request
    )
    if LUCK.random() > (0.9 if "Check this work" in request else 0.55):
        answer += 1
    reply = hosted.chat if "messages" in body else hosted.response
    return reply(f"ANSWER: {answer}", model="gpt-4.1-mini")


def crew(folder):
    with hosted.Host() as host, pytest.MonkeyPatch.context() as patch:
        host.answers = [made_up_reply]
        host.stand_in(patch)
        run_opening("crew", folder)
    html = (folder / "study-results/report/report.html").read_text(encoding="utf-8")
    photograph(html.replace("</h1>", f"</h1>{SCRIPTED}") + FIRST_SCREEN, "crew", folder)


def explain(folder):
    run_opening("explain", folder)
    result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"), candidate="swarm")
    calls = se.load_calls(EXAMPLES / "calls.csv")
    section = se.views.why_section(se.diagnose(result, calls))
    photograph(page(section.to_html(), "Why?"), "why", folder)

    task = se.by_task(result).one_sided.loc["strong", "only_baseline"][0]
    timeline = se.views.plot_timeline(result, calls, task, baseline="strong")
    timeline.set_xlabel(f"Simulated data. {timeline.get_xlabel()}")
    timeline.figure.savefig(folder / "timeline.png", dpi=130)
    save(folder / "timeline.png", "timeline")


def paper(folder):
    run_opening("paper", folder)
    command = ["pdftoppm", "-png", "-r", "150", "-singlefile", "paper.pdf", "paper"]
    subprocess.run(command, cwd=folder, check=True)
    save(folder / "paper.png", "paper")


def gate(folder):
    run_opening("gate", folder)
    body = mistune.html((folder / "check.md").read_text(encoding="utf-8"))
    style = "body { font: 15px/1.5 sans-serif; width: 800px } td, th { padding: 2px 8px }"
    photograph(f'<meta charset="utf-8"><style>{style}</style>{body}', "gate", folder)


if __name__ == "__main__":
    for make in (compare, crew, explain, paper, gate):
        if make.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                make(Path(scratch))
