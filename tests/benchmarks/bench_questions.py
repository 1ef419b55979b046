"""A study on questions beside plain Inspect, on a server that answers in 200 ms.

Both have 16 connections and make the same number of calls, so the speed-up is the ratio of their
call rates, start-up included. Plain Inspect asks each question once and matches the number.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from harness import PYTHON, SWARMEVAL, case

sys.path.append(str(Path(__file__).parents[2]))
from tests.runner.asked import adds, write_sums
from tests.runner.scripted import Server
from tests.runner.studies import KEY, Study

PLAIN = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match

samples = [Sample(f"What is {n} plus 7300?", target=str(n + 7300)) for n in range(int(sys.argv[2]))]
(log,) = eval(
    Task(samples, scorer=match(numeric=True)), model="openai-api/scripted/small",
    model_base_url=sys.argv[1], log_dir=sys.argv[3], max_connections=16, max_tokens=4096,
    display="none",
)
assert log.status == "success"
"""


def study(systems, questions, calls):
    name = f"{questions:,} questions, {' and '.join(systems)}: {calls:,} calls"

    @case(name, beside="Inspect", target=0.9, rounds=1)
    def _(folder):
        server = Server(lambda request: replace(adds(request), delay=0.2)).__enter__()
        settings = f"systems = {systems}"
        file = write_sums(Study(folder, server.url), settings, rows=questions, budget=1e6).file
        env = os.environ | {"SCRIPTED_API_KEY": KEY, "XDG_DATA_HOME": str(folder)}

        def run(*words):
            with tempfile.TemporaryDirectory() as output:
                subprocess.run([*words, output], env=env, check=True, capture_output=True)
                return [path.read_text() for path in Path(output).glob("ledger.jsonl")]

        def ours():
            (ledger,) = run(SWARMEVAL, "run", file, "--no-report", "-o")
            assert ledger.count('"answered"') == calls

        return ours, lambda: run(PYTHON, "-c", PLAIN, server.url, str(calls))


study(["single"], questions=500, calls=500)
study(["single"], questions=1000, calls=1000)
study(["single", "vote", "debate"], questions=100, calls=1000)
