"""A pytest plugin under which every text and table of every cell must come out as it is stored.

pytest --nbval --nbval-current-env -p swarmeval.reports.strict_nbval analysis.ipynb
"""

import pytest


def pytest_runtest_setup(item: pytest.Item) -> None:
    from nbval.plugin import IPyNbCell  # Pytest must be the first to import a plugin.

    if not isinstance(item, IPyNbCell):
        return
    # nbval passes a stripped or exempted cell without comparing anything.
    if item.cell.execution_count is None and item.cell.source.strip():
        pytest.fail("The cell has no stored run. Run the notebook and save it.", pytrace=False)
    if item.options["skip"] or not item.options["check"]:
        pytest.fail("Every cell's outputs must be checked.", pytrace=False)
    # A drawing depends on the machine's fonts. The finding in its title is compared as text.
    item.parent.skip_compare = (*{*item.parent.skip_compare, "image/svg+xml"},)
