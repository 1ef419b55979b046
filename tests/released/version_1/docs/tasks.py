from pathlib import Path

from swarmeval.runner.tasks import load_task_set

Path("mine").mkdir()
Path("mine/slugify.task").write_text("""\
scenario = "coding"

=== prompt.md ===
Write `slugify(title)` in slug.py: the words in lower case, joined by dashes.

=== starter/slug.py ===
def slugify(title): ...

=== hidden.txt ===
>>> from slug import slugify
## capitals
>>> slugify("Fresh Bread")
'fresh-bread'
## extra spaces
>>> slugify(" a  b ")
'a-b'

=== reference/slug.py ===
def slugify(title):
    return "-".join(title.lower().split())
""")
print(load_task_set("mine").id)
