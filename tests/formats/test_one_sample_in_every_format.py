"""One sample, written in each format, has the same statistics."""

import gzip
import io
from collections import Counter

import pysam
import pytest
import tskit
from Bio import AlignIO
from hypothesis import given, settings
from hypothesis import strategies as st

import coalkit
from sample_files import sequences, simulated, tree_sequence, values

LENGTH = 400


def fasta(rows):
    return "".join(f">s{i}\n{row}\n" for i, row in enumerate(rows))


def by_biopython(name):
    def write(rows):
        alignment = AlignIO.read(io.StringIO(fasta(rows)), "fasta")
        for record in alignment:
            record.annotations["molecule_type"] = "DNA"
        return format(alignment, name)

    return write


def variable(rows):
    return [site for site in range(LENGTH) if len({row[site] for row in rows}) > 1]


def table(delimiter):
    def write(rows):
        lines = [["Haplotypes of a test"], [], ["haplotype", "n", *(x + 1 for x in variable(rows))]]
        for i, (row, count) in enumerate(Counter(rows).items()):
            cells = ("." if i and row[x] == rows[0][x] else row[x] for x in variable(rows))
            lines.append([f"H{i}", count, *cells])
        return "".join(delimiter.join(map(str, line)) + "\r\n" for line in lines)

    return write


def arlequin(rows):
    lines = "".join(f"h{i} {count} {row}\n" for i, (row, count) in enumerate(Counter(rows).items()))
    return (
        "[Profile]\nNbSamples=1\nDataType=DNA\nGenotypicData=0\nLocusSeparator=NONE\n[Data]\n"
        f'[[Samples]]\nSampleName="all"\nSampleSize={len(rows)}\nSampleData={{\n{lines}}}\n'
    )


def vcf(ploidy):
    def write(rows):
        names = "\t".join(f"i{i}" for i in range(len(rows) // ploidy))
        text = (
            f"##fileformat=VCFv4.2\n##contig=<ID=c,length={LENGTH}>\n"
            '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
            f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n"
        )
        for site in variable(rows):
            bases = sorted({row[site] for row in rows})
            calls = [str(bases.index(row[site])) for row in rows]
            cells = "\t".join("|".join(calls[i : i + ploidy]) for i in range(0, len(rows), ploidy))
            text += f"c\t{site + 1}\t.\t{bases[0]}\t{','.join(bases[1:])}\t.\t.\t.\tGT\t{cells}\n"
        return text

    return write


WRITERS = [
    *map(by_biopython, ["nexus", "phylip", "phylip-sequential", "phylip-relaxed", "fasta"]),
    *map(table, "\t,;"),
    arlequin,
    vcf(1),
    vcf(2),
]


def without_outgroup(statistics):
    return {name: x for name, x in statistics.items() if name not in ("fu_li_d", "fu_li_f")}


@settings(derandomize=True, max_examples=8, deadline=None, database=None)
@given(seed=st.integers(1, 10**6), pairs=st.integers(3, 12), theta=st.sampled_from([8, 60]))
def test_formats_of_bases(tmp_path_factory, seed, pairs, theta):
    folder = tmp_path_factory.mktemp("formats")
    model = {"size": 2 * pairs, "length": LENGTH, "theta": theta, "rho": 5}
    alignment = simulated(seed, **model)
    for index, write in enumerate(WRITERS):
        (folder / str(index)).write_bytes(write(sequences(alignment)).encode())
    with (
        pysam.VariantFile(str(folder / str(index))) as text,
        pysam.VariantFile(str(folder / "binary"), "wb", header=text.header) as binary,
    ):
        for record in text:
            binary.write(record)
    tree_sequence(seed, **model).dump(folder / "trees")
    for path in [each for each in folder.iterdir() if each.name != "binary"]:
        path.with_suffix(".zipped").write_bytes(gzip.compress(path.read_bytes()))
    expected = without_outgroup(values(alignment))
    for path in folder.iterdir():
        found = without_outgroup(values(coalkit.read(path, length=LENGTH)))
        assert found == pytest.approx(expected), path.name


def genetree_paths(matrix):
    oldest_last = sorted(range(matrix.shape[1]), key=lambda site: matrix[:, site].sum())
    paths = Counter(" ".join(str(x + 1) for x in oldest_last if row[x]) for row in matrix)
    return "".join(f"{count} : {path} 0\n" for path, count in paths.items())


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_formats_of_zeros_and_ones(tmp_path, seed):
    trees = tree_sequence(seed, size=12, theta=6, infinite_sites=True)
    trees.dump(tmp_path / "trees")
    matrix = trees.genotype_matrix().T
    distinct = Counter(" ".join(map(str, row)) for row in matrix).items()
    with (tmp_path / "ms").open("w") as file:
        tskit.write_ms(trees, file)
    (tmp_path / "paths").write_text(genetree_paths(matrix))
    (tmp_path / "last").write_text("".join(f"{row} {count}\n" for row, count in distinct))
    (tmp_path / "colon").write_text("".join(f"0 {count} : {row}\n" for row, count in distinct))
    expected = values(coalkit.read(tmp_path / "trees"))
    assert expected["fu_li_d"] is not None
    for path in tmp_path.iterdir():
        assert values(coalkit.read(path, length=1000)) == pytest.approx(expected), path.name
