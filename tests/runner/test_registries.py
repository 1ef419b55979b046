"""The examples of docs/development.md each take one module and one line in a registry."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import swarmeval

PAGE = Path(__file__).parents[2] / "docs/development.md"
PROGRAM = """
from pathlib import Path
from swarmeval.runner.systems.registry import SYSTEMS
from swarmeval.runner.tasks.registry import kind_of, parse_choice

print(SYSTEMS["race"].kind, SYSTEMS["race"].settings.agents)
found = kind_of("pets.words").load(parse_choice("pets.words"), Path())
print([task.answer for task in found.tasks])
"""


def section(heading):
    return PAGE.read_text(encoding="utf-8").partition(f"## {heading}\n")[2].partition("\n## ")[0]


def follow(text, folder, line, above):
    """Write the section's first example to the module that it names, and register it."""
    module = folder / re.search(r"Write `(\S+\.py)`", text)[1]
    module.write_text(re.search(r"```py\n(.*?)```", text, re.DOTALL)[1])
    registry = module.with_name("registry.py")
    registry.write_text(registry.read_text().replace(f"    {above}", f"    {line}\n    {above}"))


def test_a_toy_system_and_a_toy_kind_of_task(tmp_path):
    shutil.copytree(Path(swarmeval.__file__).parent, tmp_path / "swarmeval")
    system, kind = section("Add a built-in system"), section("Add a kind of task")
    follow(system, tmp_path, re.search(r'"race": .*', system)[0], above='"refine"')
    follow(kind, tmp_path, re.search(r"Add `(.*?)`", kind)[1], above='"code.load')
    (tmp_path / "pets.words").write_text("cat dog")

    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == ["relay_race 2", "['tac', 'god']"], done.stderr
