"""`swarmeval lab`: JupyterLab on a working copy of the notebooks."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from swarmeval.bundled import NOTEBOOKS
from swarmeval.errors import InputError
from swarmeval.text import listing
from swarmeval.views.blocks import plain


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, default="lab", metavar="DIR", help="default: %(default)s")
    add("--copy-only", action="store_true", help="copy the notebooks, and do not start JupyterLab")
    add("--port", type=int, metavar="N", help="JupyterLab's port (default: the first free one)")
    add("--no-browser", action="store_true", help="print the address, and open no browser")
    add("--allow-root", action="store_true", help="let JupyterLab run as root, as in a container")


def copy_notebooks(folder: Path) -> list[str]:
    """Copy the notebooks that `folder` lacks. Returns the names of those kept that differ."""
    kept = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source in sorted(NOTEBOOKS.glob("*.ipynb")):
            content, copy = source.read_bytes(), folder / source.name
            if not os.path.lexists(copy):
                with copy.open("xb") as stream:
                    stream.write(content)
            elif not copy.is_file() or copy.read_bytes() != content:
                kept.append(source.name)
    except OSError as error:
        raise InputError(f"Cannot copy the notebooks to {folder}: {error.strerror}.") from None
    return kept


def run(args: Namespace) -> int:
    kept = copy_notebooks(args.folder)
    print(f"The notebooks are in {plain(args.folder)}.", flush=True)
    if kept:
        print(f"Kept your {listing(kept)}. Rename one to get a fresh copy beside it.", flush=True)
    if args.copy_only:
        return 0

    # A "python3" kernel that the user once installed elsewhere would not have swarmeval.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    from jupyterlab.labapp import LabApp

    flags = ["--ServerApp.root_dir=.", "--LabApp.default_url=/lab/tree/tour.ipynb"]
    flags += ["--MappingKernelManager.transport_encryption=auto"]  # Shuts out other local users.
    flags += [f"--port={args.port}"] * (args.port is not None)
    flags += ["--no-browser"] * args.no_browser + ["--allow-root"] * args.allow_root
    os.chdir(args.folder)
    LabApp.launch_instance(flags)  # type: ignore[no-untyped-call]
    return 0
