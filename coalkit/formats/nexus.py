"""NEXUS (Maddison, Swofford and Maddison, 1997), with the blocks of DnaSP and PopART.

The matrix is read a line at a time, since an object for each base takes minutes on a large file.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from coalkit.data.alignment import DNA, Alignment
from coalkit.formats.counts import expand
from coalkit.formats.file import DataFile
from coalkit.formats.nexus_syntax import Command, Document, meanings_of
from coalkit.formats.sequences import Record, align, as_whole_locus, check_shape, without_spaces
from coalkit.formats.spreadsheet import Column
from coalkit.interfaces.reader import Reader
from coalkit.typing import Integers

if TYPE_CHECKING:
    from coalkit.formats.source import DataSource

_MATRIX_BLOCKS = ("data", "characters")
# The sets in the blocks of PAUP and MrBayes are clades and outgroups, not populations.
_SET_BLOCKS = ("sets", "assumptions")
# DnaSP keeps the frequency of each haplotype in a comment, as in [Hap_1:  3    1 4-5].
_DNASP_COUNT = re.compile(r"\s*\[(Hap_\d+): +(\d{1,9})\b")
_SYMBOL_OF = {frozenset(states): symbol for symbol, states in DNA.ambiguities}
_SYMBOLS_ONLY = re.compile(r"[ACGTUNRYSWKMBDHVX?.\-]+|[01?.\-]+", re.IGNORECASE)


@attrs.frozen(kw_only=True)
class Nexus(Reader):
    """NEXUS. Its TAXSETs are populations, and a TRAITS block gives counts by population."""

    label = "NEXUS"

    def recognizes(self, head: str) -> bool:
        return re.match(r"(\[[^\]]*\]\s*)*#NEXUS", head, re.IGNORECASE) is not None

    def read(self, file: DataFile, source: "DataSource") -> Alignment:
        document = Document.of(file)
        data = as_whole_locus(_matrix(document, source.alphabet))
        taxa = document.words("taxlabels", "taxa") or list(data.names)
        dates = _dates(document, data, taxa)
        data = attrs.evolve(
            data,
            populations=_sets(document, data, taxa),
            sampling_dates=tuple(dates) if any(dates) else data.sampling_dates,
        )
        data = data.warning(*_exclusions(document))
        counts = {} if source.counts else _traits(document, data) or _dnasp_counts(file, data)
        if counts:
            return expand(file, data, counts, source.outgroup_names)
        if len(data.populations) > 1:
            return data.noting(f"Its {len(data.populations):,} sets of taxa are the populations.")
        return data


def _matrix(document: Document, alphabet: str | None) -> Alignment:
    file, matrices = document.file, document.find("matrix", *_MATRIX_BLOCKS)
    if len(matrices) != 1:
        raise file.error(
            f"the file has {len(matrices)} DATA or CHARACTERS matrices. Save it with just one.",
            matrices[1].line if matrices else None,
        )
    layout = document.settings("format", *_MATRIX_BLOCKS)
    sizes = document.settings("dimensions", "taxa", *_MATRIX_BLOCKS)
    if "transpose" in layout or "nolabels" in layout or layout.get("labels", "").lower() == "no":
        raise file.error("the matrix needs a named row for each sequence. Save it that way.")
    if layout.get("datatype", "").lower() == "protein" and not alphabet:
        raise file.error(
            "the matrix holds protein where DNA is expected. Give the nucleotide alignment, or "
            "set data.alphabet to protein."
        )
    num_rows, width = (sizes.get(key, "") for key in ("ntax", "nchar"))
    if not re.fullmatch(r"\d{1,12}", width):
        raise file.error("DIMENSIONS gives no NCHAR. Add it, as in DIMENSIONS NCHAR=600;")
    records = _records(document, matrices[0], layout, int(width))
    declared = int(num_rows) if re.fullmatch(r"\d{1,12}", num_rows) else len(records)
    check_shape(file, records, declared, int(width))
    return align(file, records, alphabet)


def _records(
    document: Document, matrix: Command, layout: dict[str, str], width: int
) -> list[Record]:
    is_interleaved = layout.get("interleave", "no").lower() != "no"
    meanings = meanings_of(layout)
    taxa = set(document.words("taxlabels", "taxa"))
    records: list[Record] = []
    parts: list[list[str]] = []
    sizes: list[int] = []
    rows: dict[str, int] = {}
    row = -1
    for line, words in matrix.rows():
        name = document.text(words[0])
        if len(words) == 1 and name.lower() == "end" and name not in taxa:
            break  # The matrix's own semicolon is often forgotten.
        text = _symbols(words, meanings)
        is_open = not is_interleaved and row >= 0 and sizes[row] + len(text) <= width
        if not is_open or name in taxa or name in rows or not _SYMBOLS_ONLY.fullmatch(text):
            text = _symbols(words[1:], meanings)
            is_next_block = name in rows and rows[name] == (row + 1) % len(records)
            row = rows[name] if is_next_block and sizes[rows[name]] < width else len(records)
        if row == len(records):
            rows.setdefault(name, row)
            records.append(Record(name, "", line))
            parts.append([])
            sizes.append(0)
        parts[row].append(text)
        sizes[row] += len(text)
    return [x._replace(sequence="".join(each)) for x, each in zip(records, parts, strict=True)]


def _symbols(words: Sequence[str], meanings: dict[int, str]) -> str:
    text = "".join(words)
    text = text.translate(meanings) if meanings else text
    if "{" in text or "(" in text:
        return re.sub(r"[{(]([^)}]{1,40})[)}]", _ambiguity, text)
    return text


def _ambiguity(found: re.Match[str]) -> str:
    states = frozenset(found[1].upper().replace("U", "T")) - {","}
    return min(states) if len(states) == 1 else _SYMBOL_OF.get(states, "?")


def _sets(document: Document, data: Alignment, taxa: Sequence[str]) -> dict[str, Integers]:
    lists = [(x, *_definition(x)) for x in document.find("taxset", *_SET_BLOCKS)]
    for command in document.find("taxpartition", *_SET_BLOCKS)[:1] if not lists else ():
        groups = _definition(command)[1].split(",")
        lists += [(command, *group.partition(":")[::2]) for group in groups]
    sets: dict[str, Integers] = {}
    for command, title, members in lists:
        name = document.text(" ".join(title.split()))
        sets[name] = _members(document, command, members, data, taxa, sets)
    return {name: rows for name, rows in sets.items() if len(rows)}


def _definition(command: Command) -> tuple[str, str]:
    """Return the name and the list of a command such as `* name (options) = list`."""
    name, _, members = re.sub(r"\([^()]*\)|\*", "", command.body).partition("=")
    if command.name == "taxset" and re.search(r"\([^()]*\bvector\b", command.body, re.IGNORECASE):
        flags = without_spaces(members)
        members = " ".join(str(index + 1) for index, flag in enumerate(flags) if flag == "1")
    return name, members


def _exclusions(document: Document) -> Iterator[str]:
    # A star marks the set that is in force.
    found = [x for x in document.find("exset") if "*" in x.body and _definition(x)[1].strip()]
    found += [x for name in ("eliminate", "exclude", "delete") for x in document.find(name)]
    for command in found:
        yield (
            f"The {command.name.upper()} command on line {command.line:,} was not obeyed: every "
            "site and sequence was used. To leave some out, save the matrix without them."
        )


def _members(
    document: Document,
    command: Command,
    text: str,
    data: Alignment,
    taxa: Sequence[str],
    sets: dict[str, Integers],
) -> Integers:
    """Return the rows of a list such as `1-4 7 Lake_9`. Numbers count along the TAXA block."""
    rows = {_folded(name): row for row, name in enumerate(data.names)}
    numbers = {_folded(name): index + 1 for index, name in enumerate(taxa)} | {".": len(taxa)}
    members: list[int] = []
    for word in re.sub(r"\s*([-\\])\s*", r"\1", text).split():
        name = document.text(word)
        span, _, step = word.partition("\\")
        ends = [
            int(x) if x.isdecimal() and len(x) < 10 else numbers.get(_folded(document.text(x)), 0)
            for x in span.split("-")
        ]
        is_span = len(ends) < 3 and 1 <= ends[0] <= ends[-1] <= len(taxa)
        if _folded(name) in rows and not (is_span and word.isdecimal()):
            members.append(rows[_folded(name)])
        elif name in sets or name.lower() == "all":
            members += list(sets.get(name, range(data.sample_size)))
        elif is_span and re.fullmatch(r"([1-9]\d{0,8})?", step):
            chosen = taxa[ends[0] - 1 : ends[-1] : int(step or 1)]
            members += [rows[_folded(each)] for each in chosen if _folded(each) in rows]
        else:
            problem = f"{name!r} is not among the {len(taxa):,} taxa. Correct this set."
            raise document.file.error(problem, command.line)
    return np.unique(np.array(members, int))


def _folded(name: str) -> str:
    return name.lower().replace(" ", "_")


def _dates(document: Document, data: Alignment, taxa: Sequence[str]) -> list[str]:
    """Return the dates of BEAUti's TIPCALIBRATION and MrBayes' CALIBRATE; "" where none."""
    dates = [""] * data.sample_size
    for command in document.find("tipcalibration"):
        for date, members in re.findall(r"=\s*([^\s:]+)\s*:([^,]*)", command.body):
            for row in _members(document, command, members, data, taxa, {}):
                dates[row] = date
    for command in document.find("calibrate"):
        for word, age in re.findall(r"(\S+?)\s*=\s*\w+\s*\(([^)]*)\)", command.body):
            if document.text(word) in data.names:
                dates = [each or "0" for each in dates]
                dates[data.names.index(document.text(word))] = age
    return dates


def _dnasp_counts(file: DataFile, data: Alignment) -> dict[str, Integers]:
    if not data.names[0].startswith("Hap_"):
        return {}
    found = (_DNASP_COUNT.match(line) for _, line in file.lines())
    counts = {each[1]: int(each[2]) for each in found if each}
    is_whole = counts.keys() >= set(data.names)
    return {"": np.array([counts[name] for name in data.names])} if is_whole else {}


def _traits(document: Document, data: Alignment) -> dict[str, Integers]:
    labels, file = document.words("traitlabels", "traits"), document.file
    for matrix in document.find("matrix", "traits")[:1] if labels else ():
        entries = list(matrix.rows())
        if document.settings("format", "traits").get("labels", "").lower() == "no":
            entries = [(line, [x, *y]) for x, (line, y) in zip(data.names, entries, strict=False)]
        rows = {
            document.text(words[0]): (line, " ".join(words[1:]).replace(",", " ").split())
            for line, words in entries
        }
        for name in data.names:
            if name not in rows or len(rows[name][1]) != len(labels):
                problem = f"TRAITS needs {len(labels)} counts for {name!r}. Add or correct them."
                raise file.error(problem, rows[name][0] if name in rows else matrix.line)
        lines, cells = zip(*(rows[name] for name in data.names), strict=True)
        columns = zip(labels, zip(*cells, strict=True), strict=True)
        return {label: Column(file, label, each, lines).counts() for label, each in columns}
    return {}
