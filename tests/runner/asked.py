"""Small studies on made-up sums, against the scripted server."""

import re

from tests.runner.scripted import Reply


def write_sums(study, settings, tables="", *, rows=2, source='"sums.csv"', **options):
    """Question n asks for n plus 7300."""
    lines = [
        f"What is {n} plus 7300?,{7300 + n},{['even', 'odd'][n % 2]}" for n in range(1, rows + 1)
    ]
    (study.folder / "sums.csv").write_text("\n".join(["question,answer,parity", *lines]))
    return study.write(settings, tables, **options).edit('tasks = "sums"', f"tasks = {source}")


def right_sum(request):
    return int(re.search(r"What is (\d+) plus", request.text)[1]) + 7300


def adds(request):
    return Reply(f"I add them.\n\nANSWER: {right_sum(request):,}")
