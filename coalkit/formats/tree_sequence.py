"""tskit's tree sequences."""

import tempfile
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from coalkit.data.alignment import BINARY, DNA, MATCH, Alignment, Alphabet
from coalkit.data.gene_copies import group_rows
from coalkit.formats.counts import numbered
from coalkit.formats.file import DataFile
from coalkit.interfaces.reader import Reader

if TYPE_CHECKING:
    from coalkit.formats.source import DataSource


@attrs.frozen(kw_only=True)
class TreeSequence(Reader):
    """A tskit .trees file. Its samples' alleles are read, and not its genealogies."""

    label = "a tree sequence"

    def recognizes(self, head: str) -> bool:
        return head.startswith("\\x89KAS")

    def read(self, file: DataFile, source: "DataSource") -> Alignment:
        trees = _load(file)
        file.check_size(trees.num_samples, trees.num_sites)
        if not trees.num_samples:
            raise file.error("the tree sequence has no sample nodes. Mark some as samples.")
        variants = [(x.alleles, x.genotypes.astype(np.int16)) for x in trees.variants(copy=False)]
        alphabet = _alphabet(file, [alleles for alleles, _ in variants])
        codes = np.empty((trees.num_sites, trees.num_samples), np.uint8)
        ancestral = np.empty(trees.num_sites, np.uint8)
        for site, (alleles, genotypes) in enumerate(variants):
            table = _codes(alleles, alphabet)
            codes[site], ancestral[site] = table[genotypes], table[0]
        nodes, span = trees.samples(), trees.sequence_length
        owners = zip(nodes, trees.nodes_individual[nodes], strict=True)
        labels = [f"n{node}" if owner < 0 else f"tsk_{owner}" for node, owner in owners]
        places = group_rows(_population_names(trees))
        is_in_sites = span.is_integer() and span >= max(trees.num_sites, 2)
        positions = trees.sites_position
        return Alignment(
            names=numbered(labels),
            labels=tuple(labels),
            populations=places if len(places) > 1 else {},
            codes=np.ascontiguousarray(codes.T),
            length=int(span) if is_in_sites else None,
            alphabet=alphabet,
            positions=positions.astype(np.int64) + 1 if trees.discrete_genome else positions,
            ancestral=ancestral,
            sampling_dates=tuple(f"{time:g}" for time in trees.nodes_time[nodes]),
            is_counted=True,
        )


def _load(file: DataFile) -> Any:
    import tskit

    with tempfile.TemporaryFile() as unzipped:  # tskit reads only from a real file.
        file.copy_to(unzipped)
        try:
            return tskit.load(unzipped)
        except (tskit.TskitException, tskit.FileFormatError, EOFError, OSError) as error:
            raise file.error(f"tskit cannot read this ({error}). Copy it again.") from None


def _alphabet(file: DataFile, alleles: list[tuple[str | None, ...]]) -> Alphabet:
    seen = {allele for each in alleles for allele in each} - {None}
    for alphabet in (DNA, BINARY):
        if seen <= set(alphabet.states):
            return alphabet
    # Other alleles, such as SLiM's, are numbered afresh at each site.
    most = max(2, *(sum(allele is not None for allele in each) for each in alleles))
    if most >= MATCH:
        raise file.error(f"a site has {most:,} alleles, over the limit of {MATCH - 1}. Remove it.")
    return Alphabet(tuple(map(str, range(most))))


def _codes(alleles: tuple[str | None, ...], alphabet: Alphabet) -> Any:
    """Return the code of each allele, and last that of a missing one, which tskit numbers −1."""
    present = [allele for allele in alleles if allele is not None]
    is_spelt = set(present) <= set(alphabet.states)
    codes = map(alphabet.states.index, present) if is_spelt else range(len(present))
    return np.array([*codes, alphabet.missing_code], np.uint8)


def _population_names(trees: Any) -> list[str]:
    names = {
        each.id: each.metadata.get("name") if isinstance(each.metadata, dict) else None
        for each in trees.populations()
    }
    return [str(names.get(x) or x) for x in trees.nodes_population[trees.samples()].tolist()]
