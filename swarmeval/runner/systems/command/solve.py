"""Runs a user's command in the sandbox, and decides whether its attempt gets a grade."""

import re
from collections.abc import Mapping
from pathlib import Path

from inspect_ai.log import transcript
from inspect_ai.model import Model, ModelOutput
from inspect_ai.solver import Generate, TaskState
from inspect_ai.util import ExecResult, OutputLimitExceededError, sandbox

from swarmeval.runner.metering.faults import Outage
from swarmeval.runner.sandbox.settings import ENVIRONMENT
from swarmeval.runner.sandbox.venv import Venv
from swarmeval.runner.systems.agent import Job
from swarmeval.runner.systems.command import relay
from swarmeval.runner.systems.command.agent_names import AgentNames, KnownPrompts
from swarmeval.runner.systems.command.crashes import outside_cause, with_end_of_output
from swarmeval.runner.systems.command.models import ModelMenu
from swarmeval.runner.systems.command.relay_host import relayed
from swarmeval.runner.systems.command.server import ModelServer
from swarmeval.text import listing

#: Where a command's `files` are put: outside the working folder, so they are no part of a change.
SYSTEM_FOLDER = "/tmp/system"
#: The attempt's own limit ends a command, and counts no time that it spends waiting for its turn.
_NO_TIMEOUT_S = 1_000_000
_MOST_LOGGED = 10_000
#: A terminal's codes for colour and the cursor. Their digits would be read as an answer.
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
#: With no network, a framework would wait and retry to send its traces or fetch its tables.
_OFFLINE = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "OTEL_SDK_DISABLED": "true",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "ANONYMIZED_TELEMETRY": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "HF_HUB_OFFLINE": "1",
}


class Command:
    """A user's command as a system. `files` are copied to `SYSTEM_FOLDER` for each attempt."""

    def __init__(
        self,
        command: str,
        files: Mapping[str, bytes],
        venv: Venv | None,
        menu: ModelMenu,
        models: Mapping[str, Model],
    ) -> None:
        self._command = command
        self._files = {f"{SYSTEM_FOLDER}/{path}": data for path, data in files.items()}
        self._prompts = KnownPrompts(files)
        self._venv = venv
        self._menu = menu
        self._models = models
        self._relay = Path(relay.__file__).read_text(encoding="utf-8")

    async def solve(self, job: Job, state: TaskState, generate: Generate) -> None:
        task = job.workspace.task
        agents = AgentNames(self._prompts, [job.workspace.instructions, task.prompt])
        server = ModelServer(self._menu, self._models, agents, job.meter, state.messages)
        await self._copy_files()
        try:
            result = await self._run(job.workspace.instructions, server)
        except OutputLimitExceededError:
            raise job.meter.reached("output") from None
        finally:
            state.messages = server.bridge.state.messages
            # Here, so that it holds even if the attempt's time runs out.
            if server.refusal and not job.meter.outage:
                job.meter.interrupt(Outage(server.refusal))

        ends = {"stdout": result.stdout[-_MOST_LOGGED:], "stderr": result.stderr[-_MOST_LOGGED:]}
        transcript().info({"status": result.returncode, **ends})
        answer = ""
        if result.success:
            answer = job.workspace.reply_in(_TERMINAL_CODE.sub("", result.stdout))
        state.output = ModelOutput.from_content(str(state.model), answer)
        if not job.meter.limit and not job.meter.fault:
            await self._check_ending(result, job, state)

    async def _copy_files(self) -> None:
        programs = []
        for path, data in self._files.items():
            await sandbox().write_file(path, data)
            if data.startswith((b"#!", b"\x7fELF")):
                programs.append(path)
        if programs:
            await sandbox().exec(["chmod", "+x", *programs])

    async def _run(self, instructions: str, server: ModelServer) -> ExecResult[str]:
        # Inspect's private names are imported late, so that a move of one breaks only commands.
        from inspect_ai._util.working import untracked_sandbox_execs

        with untracked_sandbox_execs():
            async with relayed(server):
                return await sandbox().exec(
                    ["python3", "-ISc", self._relay, self._command],
                    input=instructions,
                    env=self._environment(),
                    timeout=_NO_TIMEOUT_S,
                    concurrency=False,  # It mostly waits for the model.
                )

    def _environment(self) -> dict[str, str]:
        variables = {"SYSTEM_FOLDER": SYSTEM_FOLDER, "PYTHONUNBUFFERED": "1", **_OFFLINE}
        if self._venv:
            variables["VIRTUAL_ENV"] = str(self._venv.folder)
            variables["PATH"] = f"{self._venv.folder}/bin:{ENVIRONMENT['PATH']}"
            # So that a package among the files takes the place of its editable install.
            variables["PYTHONPATH"] = SYSTEM_FOLDER
        return variables

    async def _check_ending(self, result: ExecResult[str], job: Job, state: TaskState) -> None:
        """Raise if the command failed through no fault of its own."""
        made_calls = bool(job.meter.entries)
        if result.success and made_calls:
            return
        # With no call at all, the command may have caught the error that kept it from the model.
        cause = outside_cause(result)
        if cause:
            raise Outage(with_end_of_output(f"The command failed: {cause}.{self._hint()}", result))
        if result.success:
            return
        if not made_calls and not await job.workspace.submission(state):
            cause = f"The command did not start (status {result.returncode})."
            raise Outage(with_end_of_output(cause, result))
        job.meter.outcome("agent", "command", ok=False)

    def _hint(self) -> str:
        if not self._venv or not self._venv.editable:
            return ""
        return f" The sandbox has no editable installs ({listing(self._venv.editable)})."
