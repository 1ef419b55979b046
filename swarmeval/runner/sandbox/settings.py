"""The limits that every provider applies."""

from typing import Literal

from pydantic import Field

from swarmeval.settings import Settings

#: The agent's working folder.
WORKDIR = "/task"
#: The name of each sample's second sandbox, which only grading uses.
GRADER = "grader"
#: The folders that code may write to, each of `disk_mb`.
WRITABLE = (WORKDIR, "/tmp", "/dev/shm")
#: The user and group that code runs as.
USER = 1000
ENVIRONMENT = {
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "PYTHONDONTWRITEBYTECODE": "1",
    "TZ": "UTC",
}


class SandboxSettings(Settings):
    """The `[sandbox]` table of a study."""

    provider: Literal["auto", "bubblewrap", "docker", "k8s"] = "auto"
    image: str = Field("python:3.12-bookworm", description="For Docker and Kubernetes.")
    timeout_s: int = Field(60, ge=1, description="For one command.")
    memory_mb: int = Field(1024, ge=64)
    processes: int = Field(128, ge=16, description="Threads count too.")
    disk_mb: int = Field(256, ge=8, description="For each writable folder.")
