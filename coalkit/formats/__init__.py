"""File formats, one to a module."""

from coalkit.formats.fasta import Fasta
from coalkit.formats.table import Spreadsheet
from coalkit.registry import Registry, hookimpl


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("fasta", Fasta)
    registry.add("table", Spreadsheet)
