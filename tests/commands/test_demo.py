import json
import subprocess
import sys
from pathlib import Path

from bs4 import BeautifulSoup

from swarmeval.bundled import NOTEBOOKS


def test_the_demo_writes_three_offline_reports_that_say_they_are_simulated(tmp_path):
    subprocess.run([Path(sys.executable).with_name("swarmeval"), "demo"], cwd=tmp_path, check=True)

    rows = json.loads((tmp_path / "demo" / "index.json").read_text(encoding="utf-8"))["reports"]
    assert [row["page"] for row in rows] == [
        f"{name}/report.html" for name in ("comparison", "records", "runs")
    ]
    index = (tmp_path / "demo" / "index.html").read_text(encoding="utf-8")
    assert index.count("<td>Simulated data: ") == 3
    for row in rows:
        text = (tmp_path / "demo" / row["page"]).read_text(encoding="utf-8")
        page = BeautifulSoup(text, "html.parser")
        assert "simulated" in row["name"]
        assert "simulated" in page.main.text.lower()[:1000]
        assert page.select_one(".lead").text == row["headline"]
        assert page("h2")[-1].text == page.nav("a")[-1].text == "Provenance"
        assert page("img")
        assert not page("script")
        assert str(NOTEBOOKS.parent) not in text
