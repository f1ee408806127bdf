"""Where a sample comes from."""

from pathlib import Path
from typing import Any

import attrs

from coalkit.data.alignment import Alignment
from coalkit.interfaces.component import Component
from coalkit.parameters.fields import setting


@attrs.frozen(kw_only=True)
class DataSource(Component):
    """A data file, and what is known about it."""

    path: Path = attrs.field(converter=Path)
    length: int | None = setting(lower=1, default=None, help="The number of sites surveyed.")

    def load(self) -> Alignment:
        from Bio.SeqIO.FastaIO import SimpleFastaParser

        with self.path.open(encoding="utf-8-sig") as file:
            alignment = Alignment.from_sequences(dict(SimpleFastaParser(file)))
        return attrs.evolve(alignment, length=self.length or alignment.length, source=self)


def read(path: str | Path, **options: Any) -> Alignment:
    """Read a data file. The options are the keys of a spec's `data`."""
    return DataSource(path=path, **options).load()
