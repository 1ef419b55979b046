"""Make nbval strict: every text and table of every cell must come out as it is stored."""

import pytest
from nbval.plugin import IPyNbCell


def pytest_runtest_setup(item):
    if not isinstance(item, IPyNbCell):
        return
    # nbval passes a stripped or exempted cell without comparing anything.
    if item.cell.execution_count is None:
        pytest.fail("The cell's outputs were stripped. Run `make notebooks`.", pytrace=False)
    if item.options["skip"] or not item.options["check"]:
        pytest.fail("Every cell's outputs must be checked.", pytrace=False)
    # A drawing depends on the machine's fonts. The finding in its title is compared as text.
    item.parent.skip_compare = (*{*item.parent.skip_compare, "image/svg+xml"},)
