"""The bubblewrap command line: what a sandbox can see, and who it runs as."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .settings import ENVIRONMENT, USER, WORKDIR, WRITABLE, SandboxSettings

#: Root is exempt from the limit on processes, even inside a user namespace. Popen could drop it,
#: but only by forking the whole study for each sandbox.
_AS_NOBODY = ("--reuid=65534", "--regid=65534", "--clear-groups")
#: Installed programs and their libraries, which are all that is seen of the host.
_SYSTEM = (
    *(f"/usr/{name}" for name in ("bin", "lib", "lib64", "libexec", "include", "share")),
    *("/usr/local/bin", "/usr/local/lib", "/bin", "/lib", "/lib64"),
    *("/etc/alternatives", "/etc/ld.so.cache"),
)
_ETC = {
    "/etc/passwd": f"agent:x:{USER}:{USER}::/tmp:/bin/bash\n",
    "/etc/group": f"agent:x:{USER}:\n",
    "/etc/hosts": "127.0.0.1 localhost sandbox\n",
}


class Jail(SandboxSettings):
    """The bubblewrap provider's configuration."""

    #: Folders to cover, should they lie among the system's.
    hidden: tuple[str, ...] = ()

    @contextmanager
    def launch(self, *command: str) -> Iterator[tuple[list[str], dict[str, Any]]]:
        """The arguments and the `Popen` options that start `command` in a new sandbox."""
        args = [shutil.which("setpriv") or "setpriv", *_AS_NOBODY] if os.geteuid() == 0 else []
        args += [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user"]
        args += ["--disable-userns", "--cap-drop", "ALL", "--new-session", "--die-with-parent"]
        args += ["--as-pid-1", "--uid", str(USER), "--gid", str(USER), "--hostname", "sandbox"]
        args += [*self._system(), "--proc", "/proc", "--dev", "/dev"]
        for folder in WRITABLE:
            args += ["--size", str(self.disk_mb << 20), "--tmpfs", folder]
        with ExitStack() as stack:
            descriptors = []
            for path, text in _ETC.items():
                file = stack.enter_context(tempfile.TemporaryFile("w+"))
                file.write(text)
                file.seek(0)
                descriptors.append(file.fileno())
                args += ["--file", str(file.fileno()), path]
            args += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORKDIR]
            # Its own session, so that Ctrl-C reaches the study and not the sandbox.
            options = {
                "env": ENVIRONMENT,
                "cwd": "/",
                "pass_fds": descriptors,
                "start_new_session": True,
            }
            yield [*args, "--", *command], options

    def _system(self) -> Iterator[str]:
        covers: list[str] = []
        for path in map(Path, _SYSTEM):
            if path.is_symlink():
                yield from ("--symlink", str(path.readlink()), str(path))
            elif path.exists():
                yield from ("--ro-bind", str(path), str(path))
                covers += [name for name in self.hidden if name.startswith(f"{path}/")]
        for name in covers:
            if Path(name).is_dir() and not any(Path(c) in Path(name).parents for c in covers):
                yield from ("--tmpfs", name, "--remount-ro", name)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        """Run one trusted command, to find out what works here."""
        with self.launch(*command) as (args, options):
            return subprocess.run(
                args, input="", capture_output=True, text=True, timeout=60, check=False, **options
            )
