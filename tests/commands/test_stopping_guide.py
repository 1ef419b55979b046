"""The shell loop and the study file of the page on stopping early run as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from swarmeval.runner.config.study import read_study

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "stopping.md"


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_shell_loop_stops_early_with_a_pass(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # The page shuffles anew each time. A fixed source of randomness makes the test repeatable.
    script = block("sh").replace("sort -R", f"sort -R --random-source={sys.executable}")
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert done.stdout.endswith(b"Exit code: 0\n"), done.stderr
    assert len(pd.read_csv(tmp_path / "results.csv")) < 2 * 500


def test_the_study_file_stops_early(tmp_path):
    (tmp_path / "study.toml").write_text(block("toml"))
    assert read_study(tmp_path / "study.toml").stop == "early"
