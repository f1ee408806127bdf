"""Where a sample comes from."""

from pathlib import Path
from typing import Any

import attrs

from coalkit.errors import DataError
from coalkit.formats.file import DataFile
from coalkit.interfaces.component import Component
from coalkit.interfaces.reader import Reader
from coalkit.parameters.fields import setting
from coalkit.registry import installed
from coalkit.spec.shapes import Record


@attrs.frozen(kw_only=True)
class DataSource(Component):
    """A data file, and what is known about it."""

    path: Path = attrs.field(converter=Path)
    length: int | None = setting(lower=1, default=None, help="The number of sites surveyed.")
    alphabet: str | None = setting(default=None, help="dna, binary, protein or a list of symbols.")

    @property
    def outgroup_names(self) -> tuple[str, ...]:
        return ()

    def load(self) -> Any:
        file = DataFile(self.path)
        data = _reader_of(file).read(file, self)
        try:
            return attrs.evolve(data, length=self.length or data.length, source=self)
        except DataError as error:
            raise file.error(str(error)) from None


def _reader_of(file: DataFile) -> Reader:
    head = file.head()
    classes: dict[str, Any] = installed().of_kind(Reader.kind)
    for reader_class in sorted(classes.values(), key=lambda each: each.is_last_resort):
        reader: Reader = reader_class()
        if reader.recognizes(head):
            return reader
    raise file.error(f"the format is not one of {', '.join(classes)}. Save it as one, in UTF-8.")


def read(path: str | Path, **options: Any) -> Any:
    """Read a data file. The options are the keys of a spec's `data`."""
    return Record(DataSource).build({"path": path, **options}, Path()).load()
