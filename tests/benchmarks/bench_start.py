"""The cost of starting up."""

from harness import PYTHON, SWARMEVAL, case, write_attempts


@case("`import swarmeval`", beside="`import pandas`", target=1 / 1.5)
def _(folder):
    return [PYTHON, "-c", "import swarmeval"], [PYTHON, "-c", "import pandas"]


@case("`swarmeval check`, 5,000 rows", beside="`import pandas`", target=1 / 3, exits=(0, 1))
def _(folder):
    return [SWARMEVAL, "check", write_attempts(5, 1000)], [PYTHON, "-c", "import pandas"]
