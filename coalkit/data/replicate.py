"""One simulated sample, with its genealogy and its parameters."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import attrs

from coalkit.data.alignment import Alignment
from coalkit.data.genealogy import Genealogy
from coalkit.data.samples import Samples, UndefinedError
from coalkit.typing import Floats

if TYPE_CHECKING:
    import tskit


@attrs.define
class _Reader:
    """Builds the samples of a batch in turn, and only as far as they are asked for."""

    samples: Samples
    _index: int = -1
    _current: Any = None
    _rest: Iterator[Any] = iter(())

    def at(self, index: int) -> Any:
        if index < self._index or self._index < 0:
            self._index, self._rest = -1, self.samples.gene_copies()
        while self._index < index:
            self._current = next(self._rest)
            self._index += 1
        return self._current


@attrs.frozen(eq=False, repr=False)
class Replicate:
    """Each part is built when it is first asked for."""

    _reader: _Reader
    #: Its place in its batch.
    _index: int
    _columns: Mapping[str, Floats]
    _row: int
    #: The number of sites, if the run gave one.
    length: int | None
    #: The unit of the genealogy's times.
    time_unit: str

    @classmethod
    def of_batches(
        cls,
        batches: Iterable[Samples],
        parameters: Mapping[str, Floats],
        length: int | None,
        time_unit: str,
    ) -> Iterator[Self]:
        first_row = 0
        for batch in batches:
            reader = _Reader(batch)
            for index in range(batch.count):
                yield cls(reader, index, parameters, first_row + index, length, time_unit)
            first_row += batch.count

    @property
    def data(self) -> Any:
        """The `Alignment` or the `Alleles`, which any engine can analyse."""
        return self._reader.at(self._index)

    @property
    def genealogy(self) -> Genealogy:
        return self._reader.samples.genealogies[self._index]

    @property
    def parameters(self) -> dict[str, float]:
        """What was drawn from the priors, by the names that results use."""
        return {name: column[self._row].item() for name, column in self._columns.items()}

    def to_tskit(self) -> "tskit.TreeSequence":
        """Return the genealogy and the sites as a tree sequence. Time is in `time_unit`."""
        trees = self._tree_sequence()
        if trees.time_units == self.time_unit:
            return trees
        tables = trees.dump_tables()
        tables.time_units = self.time_unit
        return tables.tree_sequence()

    def _tree_sequence(self) -> "tskit.TreeSequence":
        from coalkit.data import tree_sequence

        with contextlib.suppress(UndefinedError):
            sites = self._reader.samples.sites(self._index)
            return tree_sequence.with_unique_mutations(self.genealogy, *sites, self.length)
        if isinstance(self.data, Alignment) and self.data.positions is None:
            return tree_sequence.with_sequences(self.genealogy, self.data)
        return tree_sequence.bare_tree_sequence(self.genealogy)
