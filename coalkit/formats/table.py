"""Tables, told apart by what their columns hold."""

import re
from typing import TYPE_CHECKING, Any

import attrs

from coalkit.formats.file import DataFile
from coalkit.formats.haplotype_table import read_haplotypes, site_columns
from coalkit.formats.spreadsheet import read_columns
from coalkit.interfaces.reader import Reader

if TYPE_CHECKING:
    from coalkit.formats.source import DataSource


@attrs.frozen(kw_only=True)
class Spreadsheet(Reader):
    """A table of haplotypes, of allele counts or of microsatellite repeats."""

    is_last_resort = True

    def recognizes(self, head: str) -> bool:
        return "\0" not in head and re.search(r"\S[\t,;| ]+\S", head) is not None

    def read(self, file: DataFile, source: "DataSource") -> Any:
        columns = read_columns(file)
        if site_columns(columns):
            return read_haplotypes(file, columns, source)
        raise file.error("no column holds sites. Head each site's column with its position.")
