"""MEGA's own format."""

import re
from typing import TYPE_CHECKING

import attrs

from coalkit.data.alignment import Alignment
from coalkit.data.gene_copies import group_rows
from coalkit.formats.file import DataFile
from coalkit.formats.nexus_syntax import meanings_of, without_comments
from coalkit.formats.sequences import Record, align, as_whole_locus, without_spaces
from coalkit.interfaces.reader import Reader

if TYPE_CHECKING:
    from coalkit.formats.source import DataSource

_COMMAND = re.compile(r"![^;]*;|#mega\b|^\s*title\b.*", re.IGNORECASE | re.MULTILINE)
_ROW = re.compile(r"\s*#([^\s{]*?)(?:_?\{([^}]*)\})?(\s.*|$)")


@attrs.frozen(kw_only=True)
class Mega(Reader):
    """MEGA, interleaved or not. Groups, as in #name_{group}, are populations."""

    label = "MEGA"

    def recognizes(self, head: str) -> bool:
        return re.match(r"#mega\b", head, re.IGNORECASE) is not None

    def read(self, file: DataFile, source: "DataSource") -> Alignment:
        text = without_comments(file, [])
        layout = " ".join(re.findall(r"(?i)!format([^;]*)", text))
        meanings = meanings_of({x.lower(): y for x, y in re.findall(r"(\w+) *= *(\S+)", layout)})
        text = _COMMAND.sub(lambda found: "\n" * found[0].count("\n"), text)
        parts: dict[str, list[str]] = {}
        starts: dict[str, tuple[int, str]] = {}
        name = None
        for number, line in enumerate(text.split("\n")):
            if row := _ROW.fullmatch(line):
                name = row[1]
                starts.setdefault(name, (number, row[2] or ""))
            if name is not None:
                parts.setdefault(name, []).append(row[3] if row else line)
        records = [
            Record(name, without_spaces("".join(each)).translate(meanings), starts[name][0])
            for name, each in parts.items()
        ]
        groups = group_rows([group for _, group in starts.values()])
        groups.pop("", None)
        data = as_whole_locus(align(file, records, source.alphabet))
        return attrs.evolve(data, populations=groups)
