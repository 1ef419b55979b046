"""A format is one module and one line in the registry, and the loaders' imports run one way."""

import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import swarmeval
from tests.loaders.builders import write

TOY = """
from swarmeval.loaders.formats.base import Format, Reading
from swarmeval.loaders.source import RunSource


def read(file, options):
    title, rows, left_out = str(file.path), {}, []
    for task, won in file.json["games"].items():
        if won is None:
            left_out.append({"source": title, "place": task, "reason": "never played"})
        else:
            rows[task] = {"task_id": task, "status": "ok", "passed": won}
    run = RunSource(path=file.path, title=title, name=file.json["toy"], run=title, rows=rows)
    return Reading([run], left_out)


FORMAT = Format("toy", lambda file: "toy" in file.keys, read)
"""
PROGRAM = """
import sys
import swarmeval as se
from swarmeval.loaders.find.detect import detect_kind

print(detect_kind("results"), "pandas" in sys.modules)
attempts = se.load_attempts("results")
print(attempts[["system", "task_id", "score"]].to_numpy().tolist())
print([entry["place"] for entry in attempts.attrs["left_out"]])
"""


def test_a_toy_format_takes_one_module_and_one_line(tmp_path):
    package = tmp_path / "swarmeval"
    shutil.copytree(Path(swarmeval.__file__).parent, package)
    write(package / "loaders/formats/toy.py", TOY)
    registry = package / "loaders/formats/registry.py"
    write(registry, registry.read_text().replace('    "harbor",\n', '    "harbor",\n    "toy",\n'))
    write(tmp_path / "results/a.json", {"toy": "swarm", "games": {"go": True, "chess": None}})

    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == [
        "attempts False",
        "[['swarm', 'go', 1.0]]",
        "['chess']",
    ], done.stderr


def test_the_loaders_have_no_import_cycle():
    graph = grimp.build_graph("swarmeval", cache_dir=None)
    modules = graph.find_descendants("swarmeval.loaders")
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    TopologicalSorter(imports).prepare()  # It raises CycleError, which names the modules.
    for name, imported in imports.items():
        if name.startswith("swarmeval.loaders.formats."):
            assert not [each for each in imported if each.split(".")[2] in ("find", "merge")], name
