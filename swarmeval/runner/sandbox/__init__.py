"""Where model-written code runs: bubblewrap, or Inspect's Docker and Kubernetes providers."""

from swarmeval.runner.sandbox.choose import choose_sandbox
from swarmeval.runner.sandbox.settings import GRADER, WORKDIR, SandboxSettings

__all__ = ["GRADER", "WORKDIR", "SandboxSettings", "choose_sandbox"]
