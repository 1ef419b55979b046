"""The same restrictions, in the terms of Inspect's Docker and Kubernetes providers."""

from typing import Any

from inspect_ai.util import ComposeConfig, ComposeService

from swarmeval.runner.sandbox.settings import (
    ENVIRONMENT,
    GRADER,
    USER,
    WORKDIR,
    WRITABLE,
    SandboxSettings,
)

_IDLE = ["tail", "-f", "/dev/null"]


def compose_config(settings: SandboxSettings) -> ComposeConfig:
    """Two containers, the agent's and the grader's, with no network and no mounts."""
    memory = f"{settings.memory_mb}m"
    options = f"rw,exec,nosuid,nodev,size={settings.disk_mb}m,uid={USER},gid={USER}"
    service = ComposeService(
        image=settings.image,
        command=_IDLE,
        init=True,
        working_dir=WORKDIR,
        user=f"{USER}:{USER}",
        environment=[f"{name}={value}" for name, value in ENVIRONMENT.items()],
        network_mode="none",
        read_only=True,
        tmpfs=[f"{folder}:{options}" for folder in WRITABLE if folder != "/dev/shm"],
        shm_size=f"{settings.disk_mb}m",
        cap_drop=["ALL"],
        security_opt=["no-new-privileges:true"],
        mem_limit=memory,
        memswap_limit=memory,
        pids_limit=settings.processes,
        cpus=1.0,
        stop_grace_period="1s",
    )
    return ComposeConfig(services={"default": service, GRADER: service.model_copy(deep=True)})


def helm_values(settings: SandboxSettings) -> dict[str, Any]:
    """Values for the chart of inspect-k8s-sandbox. A pod cannot set its own limit on processes."""
    volumes = {folder.strip("/").replace("/", "-"): folder for folder in WRITABLE}
    space = {"medium": "Memory", "sizeLimit": f"{settings.disk_mb}Mi"}
    resources = {"memory": f"{settings.memory_mb}Mi", "cpu": "1"}
    service = {
        "image": settings.image,
        "runtimeClassName": "gvisor",
        "command": _IDLE,
        "workingDir": WORKDIR,
        "env": [{"name": name, "value": value} for name, value in ENVIRONMENT.items()],
        "networkIsolated": True,
        "resources": {"requests": resources, "limits": resources},
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": USER,
            "runAsGroup": USER,
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumes": [{"name": name, "emptyDir": space} for name in volumes],
        "volumeMounts": [{"name": name, "mountPath": path} for name, path in volumes.items()],
    }
    return {
        "services": {"default": service, GRADER: service},
        "automountServiceAccountToken": False,
    }
