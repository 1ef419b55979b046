"""The bubblewrap command line: what a sandbox can see, and who it runs as."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from swarmeval.runner.sandbox.settings import ENVIRONMENT, USER, WORKDIR, WRITABLE, SandboxSettings
from swarmeval.settings import Settings

NOBODY = 65534
#: Root is exempt from the limit on processes, even inside a user namespace. Popen could drop it,
#: but only by forking the whole study for each sandbox.
_AS_NOBODY = (f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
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


class Mounts(Settings):
    """What a sandbox sees of the host, read-only, besides the system's programs."""

    #: Each path in the sandbox, with the host's file or folder. Pairs, since Inspect hashes this.
    sources: tuple[tuple[str, str], ...] = ()
    #: Each symbolic link, with its target.
    links: tuple[tuple[str, str], ...] = ()
    #: Files and folders to cover, should they lie among the sources.
    covered: tuple[str, ...] = ()


class Jail(SandboxSettings):
    """The bubblewrap provider's configuration."""

    #: Folders to cover, should they lie among the system's or the mounts.
    hidden: tuple[str, ...] = ()
    mounts: Mounts = Mounts()

    def shows(self, path: Path) -> bool:
        """Whether the path is seen without a mount, as a part of the system's programs."""
        return _is_inside(path, _SYSTEM) and not _is_inside(path, self._system_covers())

    @contextmanager
    def launch(self, *command: str) -> Iterator[tuple[list[str], dict[str, Any]]]:
        """The arguments and the `Popen` options that start `command` in a new sandbox."""
        args = [shutil.which("setpriv") or "setpriv", *_AS_NOBODY] if os.geteuid() == 0 else []
        args += [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user"]
        args += ["--disable-userns", "--cap-drop", "ALL", "--new-session", "--die-with-parent"]
        args += ["--as-pid-1", "--uid", str(USER), "--gid", str(USER), "--hostname", "sandbox"]
        args += _read_only(_SYSTEM)
        for folder in self._system_covers():
            args += ["--tmpfs", folder]
        args += ["--proc", "/proc", "--dev", "/dev"]
        for folder in WRITABLE:
            args += ["--size", str(self.disk_mb << 20), "--tmpfs", folder]
        args += self._mounts()  # After /tmp, in which they may lie.
        for folder in self._system_covers():
            args += ["--remount-ro", folder]
        with ExitStack() as stack:
            descriptors = []
            for path, text in _ETC.items():
                reader, writer = os.pipe()
                stack.callback(os.close, reader)
                os.write(writer, text.encode())
                os.close(writer)
                descriptors.append(reader)
                args += ["--file", str(reader), path]
            args += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORKDIR]
            # Its own session, so that Ctrl-C reaches the study and not the sandbox.
            options = {
                "env": ENVIRONMENT,
                "cwd": "/",
                "pass_fds": descriptors,
                "start_new_session": True,
            }
            yield [*args, "--", *command], options

    def _system_covers(self) -> list[str]:
        among = [name for name in self.hidden if _is_inside(Path(name).parent, _SYSTEM)]
        return _outermost([name for name in among if Path(name).is_dir()])

    def _mounts(self) -> Iterator[str]:
        sources = dict(self.mounts.sources)
        for path, source in sources.items():
            yield from ("--ro-bind", source, path)
        for link, target in self.mounts.links:
            yield from ("--symlink", target, link)
        private = [*self.hidden, *self.mounts.covered]
        for name in _outermost([name for name in private if _is_inside(Path(name), sources)]):
            if Path(name).is_dir():
                yield from ("--tmpfs", name, "--remount-ro", name)
            elif Path(name).exists():
                yield from ("--ro-bind", "/dev/null", name)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        """Run one trusted command, to find out what works here."""
        with self.launch(*command) as (args, options):
            return subprocess.run(
                args, input="", capture_output=True, text=True, timeout=60, check=False, **options
            )


@cache
def _read_only(paths: tuple[str, ...]) -> tuple[str, ...]:
    """The arguments that show those of the host's paths that exist."""
    args = []
    for path in map(Path, paths):
        if path.is_symlink():
            args += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            args += ["--ro-bind", str(path), str(path)]
    return tuple(args)


def _is_inside(path: Path, folders: Iterable[str]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _outermost(paths: list[str]) -> list[str]:
    return [path for path in dict.fromkeys(paths) if not _is_inside(Path(path).parent, paths)]
