"""Each way in loads only the libraries that its job needs."""

import subprocess
import sys

import pytest

import swarmeval as se
from swarmeval.bundled import EXAMPLES

HEAVY = {"matplotlib", "papermill", "inspect_ai", "IPython", "ipywidgets", "nbformat"}


def loaded_by(code):
    listing = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", listing], text=True).split())


def test_importing_the_package_or_the_command_loads_no_large_library():
    assert loaded_by("import swarmeval, swarmeval.cli") & (HEAVY | {"pandas", "numpy"}) == set()


def test_check_starts_no_kernel_and_draws_nothing():
    words = ["check", str(EXAMPLES / "attempts.csv"), "--markdown"]
    loaded = loaded_by(f"from swarmeval.cli import main; main({words})")
    assert "swarmeval.stats.assessment" in loaded
    assert loaded & (HEAVY | {"scipy.stats"}) == set()


@pytest.mark.parametrize("package", [se, se.views, se.views.runs], ids=lambda each: each.__name__)
def test_every_public_name_exists(package):
    assert [name for name in package.__all__ if not hasattr(package, name)] == []
