"""Where model-written code runs: bubblewrap, or Inspect's Docker and Kubernetes providers."""

from .choose import choose_sandbox
from .settings import GRADER, WORKDIR, SandboxSettings

__all__ = ["GRADER", "WORKDIR", "SandboxSettings", "choose_sandbox"]
