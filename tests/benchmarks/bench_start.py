"""The cost of starting up."""

from harness import PYTHON, case


@case("`import swarmeval`", beside="`import pandas`", target=1 / 1.5)
def _(folder):
    return [PYTHON, "-c", "import swarmeval"], [PYTHON, "-c", "import pandas"]
