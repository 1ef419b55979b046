"""A study beside plain Inspect, on a server that answers in 200 ms, with 16 connections.

Both make the same number of calls, so the speed-up is the ratio of their call rates, start-up
included. Plain Inspect's tool is a function that does nothing: it has no sandbox and no grading.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PYTHON, SWARMEVAL, case

sys.path.append(str(Path(__file__).parents[2]))
from tests.runner.scripted import Reply, Server
from tests.runner.studies import KEY, Study, solution, write

PLAIN = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolDef

async def read_file(path: str):
    return "text"

async def write_file(path: str, content: str):
    return "Wrote it."

tools = [
    ToolDef(read_file, description="Read.", parameters={"path": "Where."}),
    ToolDef(write_file, description="Write.", parameters={"path": "Where.", "content": "What."}),
]
samples = [Sample("Write add(x), which adds 1.") for _ in range(int(sys.argv[2]))]
task = Task(samples, solver=[use_tools(tools), generate()])
(log,) = eval(
    task, model="openai-api/scripted/small", model_base_url=sys.argv[1], log_dir=sys.argv[3],
    max_connections=16, max_tokens=4096, display="none",
)
assert log.status == "success"
"""


def agents(turns):
    """Every agent that has tools makes `turns` calls: it reads, then writes, then says so."""

    def script(request):
        if "tools" not in request.body or request.turn == turns - 1:
            reply = Reply("Done.")
        elif request.turn == turns - 2 and not any(s in request.text for s in ("r-2,", "r-3,")):
            reply = write(solution(request))
        else:
            reply = Reply(calls=[("read_file", {"path": "add.py"})])
        reply.delay = 0.2
        return reply

    return script


def study(turns, tasks):
    # The five systems have 1 + 2 + 1 + 1 + 3 agents with tools, and make 3 calls with none.
    calls = tasks * (8 * turns + 3)

    @case(f"A study of {calls:,} calls, {turns} an agent", beside="Inspect", target=0.8, rounds=1)
    def _(folder):
        server = Server(agents(turns)).__enter__()
        file = Study(folder, server.url).write(tasks=tasks, budget=1e6).edit("large", "small").file
        env = os.environ | {"SCRIPTED_API_KEY": KEY, "XDG_DATA_HOME": str(folder)}

        def run(*words):
            with tempfile.TemporaryDirectory() as output:
                subprocess.run([*words, output], env=env, check=True, capture_output=True)
                return [path.read_text() for path in Path(output).glob("ledger.jsonl")]

        def ours():
            (ledger,) = run(SWARMEVAL, "run", file, "--no-report", "-o")
            assert ledger.count('"answered"') == calls

        return ours, lambda: run(PYTHON, "-c", PLAIN, server.url, str(calls // turns))


study(turns=10, tasks=20)
study(turns=3, tasks=20)
