"""`list` and `describe`: what is installed, told by the components themselves."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any

import attrs
import yaml
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from coalkit.cli.terminal import output, plain
from coalkit.errors import CoalkitError, suggest
from coalkit.formats.source import DataSource
from coalkit.parameters.fields import domain_of
from coalkit.parameters.units import Units
from coalkit.registry import installed
from coalkit.spec.shapes import Record
from coalkit.spec.spec import Spec
from coalkit.spec.unbuilding import unbuild

# Parts of a spec that have keys but are not plugins.
_SECTIONS = {"spec": Spec, "data": DataSource, "units": Units}


def show_all() -> None:
    """Print each kind's components, and what failed to load."""
    registry = installed()
    table = _two_columns()
    for kind in registry.kinds():
        table.add_row(plain(kind, "bold"))
        for name, component in registry.of_kind(kind).items():
            mark = " (default)" * (name == registry.default_name(kind))
            label = Text.assemble("  ", plain(name, "cyan"), (mark, "dim"))
            table.add_row(label, plain(_paragraphs(component)[0]))
        table.add_row()
    output.print(table)
    for problem in registry.problems:
        output.print(Text.assemble(("Problem: ", "bold red"), plain(problem)), soft_wrap=True)
    output.print("For a component's keys, run: coalkit describe NAME")


def show_named(name: str) -> None:
    """Print every component of this name. A name such as gamma belongs to several kinds."""
    entries = [("section", each, record) for each, record in _SECTIONS.items()]
    for kind in installed().kinds():
        entries += [(kind, *entry) for entry in installed().of_kind(kind).items()]
    spellings = {name, name.lower().replace("-", "_")}
    found = [entry for entry in entries if spellings & {entry[1], f"{entry[0]}.{entry[1]}"}]
    if not found:
        names = {each for _, each, _ in entries}
        raise CoalkitError(f"nothing installed is named {name!r}. {suggest(name, names)}")
    for kind, each, record in found:
        output.print(Text.assemble(plain(each, "bold cyan"), plain(f" ({kind})")))
        for block in _description(record):
            output.print(Padding(block, (0, 0, 1, 2), expand=False))


def _description(record: Any) -> Iterator[RenderableType]:
    yield from map(plain, _paragraphs(record))
    if fields := Record(record).fields():
        table = _two_columns()
        for key, (field, shape) in fields.items():
            lines = (domain_of(field).help, f"Takes {shape.describe()}.", _default(field))
            table.add_row(plain(key, "cyan"), plain("\n".join(filter(None, lines))))
        yield table
    if needs := getattr(record, "needs", ()):
        yield plain(f"Needs {'; '.join(sorted(need.value for need in needs))}.")
    for citation in getattr(record, "citations", ()):
        yield plain(f"For {citation.reason}, cite: {citation.reference}")


def _default(field: "attrs.Attribute[Any]") -> str:
    default: Any = field.default
    if default is attrs.NOTHING:
        return "Required."
    if hasattr(default, "factory"):
        # One that depends on the other keys is for the key's help to explain.
        try:
            default = None if default.takes_self else default.factory()
        except CoalkitError:
            default = None
    if default is None:
        return "Optional."
    content = [unbuild(default, domain_of(field))]
    text = yaml.dump(content, default_flow_style=True, sort_keys=False, width=sys.maxsize)
    return f"Default: {text.strip()[1:-1]}"


def _paragraphs(record: type) -> list[str]:
    return [" ".join(each.split()) for each in (inspect.getdoc(record) or "").split("\n\n")]


def _two_columns() -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    return table
