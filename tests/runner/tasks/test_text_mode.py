import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmeval.runner.excerpts import fenced
from swarmeval.runner.tasks.code.text_mode import read_reply


@pytest.mark.parametrize(
    ("reply", "files"),
    [
        ("**File: `b.py`**\n\n```python\nx\n```", {"b.py": "x\n"}),
        ("### a.py:\n```\nx\n```\nlib/c.py\n```\ny\n```", {"a.py": "x\n", "lib/c.py": "y\n"}),
        ("```b.py\nx\n```", {"b.py": "x\n"}),
        ("Here:\n```python\nlonger\n```\nUse:\n```python\nx\n```", {"a.py": "longer\n"}),
        ("Run:\n```bash\npython a.py\n```", {}),
        ("a.py\n```python\ndef cut(", {}),
    ],
)
def test_the_files_in_a_reply(reply, files):
    assert read_reply(reply, ["a.py"])[0] == files


def test_an_unnamed_block_is_not_guessed_among_several_files():
    assert read_reply("Try:\n```\nx\n```", ["a.py", "b.py"]) == ({}, "Try:")


@given(st.text("`a \n#\x0c\u2028"))
def test_a_file_comes_back_as_it_was_shown(text):
    assert read_reply(fenced("a.md", text + "z"), [])[0] == {"a.md": text + "z\n"}
