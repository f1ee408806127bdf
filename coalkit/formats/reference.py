"""Fill in, from a reference sequence, the sites that a file of variable sites does not list."""

from collections.abc import Collection

import attrs
import numpy as np

from coalkit.data.alignment import DNA, Alignment, Codes
from coalkit.formats.fasta import first_word, read_rows
from coalkit.formats.file import DataFile
from coalkit.formats.sequences import Rows, align_rows
from coalkit.typing import Integers


def read_references(file: DataFile, contigs: Collection[str]) -> dict[str, Codes]:
    """Return the sequence of each contig. One sequence alone may have any name."""
    rows = read_rows(file, contigs)
    by_name = {first_word(title): row for row, title in enumerate(rows.names)}
    if len(rows.names) == len(contigs) == 1:
        by_name = dict.fromkeys(contigs, 0)
    for contig in contigs:
        if contig not in by_name:
            wanted = f"one named {contig!r}" if contig else "only the locus"
            count = len(rows.names)
            raise file.error(f"the reference has {count:,} sequences, and needs {wanted}.")
    return {contig: _bases(file, rows, by_name[contig]) for contig in contigs}


def _bases(file: DataFile, rows: Rows, row: int) -> Codes:
    alone = Rows([rows.names[row]], [rows.texts[row]], lambda: [rows.lines()[row]], rows.is_spaced)
    return align_rows(file, alone, "dna").codes.ravel()


def with_reference(data: Alignment, file: DataFile) -> Alignment:
    """Return the whole alignment, for a file that gives positions but no reference bases."""
    positions = data.positions
    if data.alphabet != DNA or positions is None or positions.dtype.kind != "i":
        raise file.error("a reference needs data with bases and their positions. Remove it.")
    reference, columns = read_references(file, [""])[""], positions.astype(np.int64) - 1
    is_inside = (columns >= 0) & (columns < len(reference))
    if not is_inside.all():
        raise file.error(
            f"the reference has sites 1 to {len(reference):,}, but the data list site "
            f"{positions[~is_inside][0]:,}. Give the reference in which they were numbered."
        )
    is_seen = (data.codes == reference[columns]).any(axis=0)
    if is_seen.mean() < 0.8:
        raise file.error(
            f"no sequence has the reference's base at {np.count_nonzero(~is_seen):,} of the "
            f"{len(columns):,} listed sites. Give the reference in which they were numbered."
        )
    return filled(data, columns, reference, file)


def filled(data: Alignment, columns: Integers, reference: Codes, file: DataFile) -> Alignment:
    """Return the alignment that has the data at `columns`, and the reference everywhere else."""
    file.check_size(data.sample_size, len(reference))
    codes = np.tile(reference, (data.sample_size, 1))
    codes[:, columns] = data.codes
    ancestral = None if data.ancestral is None else reference.copy()
    if ancestral is not None and data.ancestral is not None:
        ancestral[columns] = data.ancestral
    whole = attrs.evolve(
        data, codes=codes, length=len(reference), positions=None, ancestral=ancestral
    )
    return whole.noting(f"{file.path.name} supplied the sites that are not listed.")
