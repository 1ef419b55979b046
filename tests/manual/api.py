"""Write docs/reference/api.md from the docstrings of the public names.

Usage: python -m tests.manual.api
"""

import inspect
import re
from itertools import groupby

import swarmeval as se
from swarmeval.stats.core.result import Result
from tests.manual.openings import DOCS

PAGE = DOCS / "reference" / "api.md"
INTRODUCTION = """\
<!-- Do not edit: `make api` writes this page from the docstrings. -->
# Python API

After `import swarmeval as se`. `help(se.assess)` shows the same text with an example that runs.
Result types are exported too, as in `se.Plan`. The [other pages](../README.md#reference) describe
the columns of their tables."""

#: The page's parts, by how the name of the defining module starts. The first that fits applies.
PARTS = {
    "Figures, tables and sections for runs": ("swarmeval.views.runs",),
    "Figures, tables and sections": ("swarmeval.views",),
    "Runs": ("swarmeval.stats.runs", "swarmeval.loaders.runs", "swarmeval.contracts.metrics"),
    "The record contract": (
        "swarmeval.formulas",
        "swarmeval.contracts",
        "swarmeval.stats.contract",
    ),
    "Analysis": ("swarmeval.stats",),
    "Loading, recording and reporting": ("swarmeval",),
}
HEADING = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n", re.MULTILINE)
FIELD = re.compile(r"((?:^    #: .*\n)*)^    ([a-z]\w*): [^#\n]*(#: .*)?", re.MULTILINE)


def public_names():
    modules = {"se": se, "se.views": se.views, "se.views.runs": se.views.runs}
    for prefix, module in modules.items():
        for name in module.__all__:
            value = getattr(module, name)
            if not inspect.ismodule(value):
                yield f"{prefix}.{name}", value


def part_of(value):
    return next(part for part, starts in PARTS.items() if value.__module__.startswith(starts))


def one_line(text):
    return " ".join(text.split())


def signature(function):
    """The parameters with their defaults. Types are left to the text."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name not in ("self", "unknown"):
            parameters.append(parameter.replace(annotation=parameter.empty))
    return re.sub(r"<[^>]*>", "...", str(inspect.Signature(parameters)))


def paragraphs(docstring):
    """A docstring as Markdown, without its example."""
    opening, *rest = HEADING.split(docstring.partition(">>>")[0])
    yield opening.strip()
    for heading, body in zip(rest[::2], rest[1::2], strict=True):
        if heading in ("Args", "Attributes"):
            items = re.split(r"^    (?=\S)", body, flags=re.MULTILINE)[1:]
            pairs = [one_line(item).partition(": ") for item in items]
            yield "\n".join(f"- `{name}`: {text}" for name, _, text in pairs)
        elif heading != "Example":
            yield f"**{heading}:** {one_line(body)}"


def members(cls):
    """A line for each field that has a `#:` comment, and for each documented method or property."""
    for above, name, beside in FIELD.findall(inspect.getsource(cls)):
        if above or beside:
            yield f"- `{name}`: {one_line((above + beside).replace('#:', ''))}"
    for name, member in vars(cls).items():
        is_method = inspect.isfunction(member)
        is_property = inspect.isdatadescriptor(member) or hasattr(member, "attrname")
        if not name.startswith("_") and (is_method or is_property) and member.__doc__:
            summary = one_line(inspect.getdoc(member).partition("\n\n")[0])
            yield f"- `{name}{signature(member) if is_method else ''}`: {summary}"


def entry(name, value):
    docstring = inspect.getdoc(value)
    blocks = [f"### {name}"]
    if inspect.isclass(value) and issubclass(value, Result):
        blocks = [f"### The result {value.__name__}"]  # se.Plan and se.plan would share an anchor.
    if inspect.isfunction(value) or "Args:" in docstring:
        blocks.append(f"`{name}{signature(value)}`")
    blocks.extend(paragraphs(docstring))
    if inspect.isclass(value):
        blocks.append("\n".join(members(value)))
    return "\n\n".join(block for block in blocks if block)


def api_page():
    order = list(reversed(PARTS))

    def place(item):
        name, value = item
        return order.index(part_of(value)), inspect.isclass(value), name

    links = [f"- [{part}](#{part.lower().replace(',', '').replace(' ', '-')})" for part in order]
    blocks = [INTRODUCTION, "\n".join(links)]
    for part, items in groupby(sorted(public_names(), key=place), lambda item: part_of(item[1])):
        blocks.append(f"## {part}")
        blocks.extend(entry(name, value) for name, value in items)
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(api_page(), encoding="utf-8")
