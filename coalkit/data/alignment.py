"""Aligned sequences, one row for each gene copy."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from coalkit.errors import DataError


@attrs.frozen
class Alphabet:
    """The states of a site, and the codes that stand for sets of them.

    With K states, codes 0 to K − 1 are the states, K is missing, and the rest are `ambiguities`.
    """

    states: tuple[str, ...]
    #: Pairs of a symbol and the states that it allows.
    ambiguities: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @property
    def missing_code(self) -> int:
        return len(self.states)

    @property
    def symbols(self) -> tuple[str, ...]:
        """The symbol of each code."""
        return (*self.states, "?", *(symbol for symbol, _ in self.ambiguities))

    @property
    def allowed(self) -> NDArray[np.bool_]:
        """Whether each code (row) allows each state (column)."""
        sets = [*((state,) for state in self.states), self.states]
        sets += [states for _, states in self.ambiguities]
        return np.array([[state in each for state in self.states] for each in sets])


_IUPAC = "R=AG Y=CT S=CG W=AT K=GT M=AC B=CGT D=AGT H=ACT V=ACG"
DNA = Alphabet(tuple("ACGT"), tuple((entry[0], tuple(entry[2:])) for entry in _IUPAC.split()))


@attrs.frozen(kw_only=True, eq=False)
class Alignment:
    """Sequences as a matrix of the alphabet's codes.

    The columns may be only some of the `length` sites that were surveyed. Every other site is
    then known to be invariant, though not for which state.
    """

    names: tuple[str, ...]
    codes: NDArray[np.uint8]
    #: The number of sites surveyed, or None if the columns are variable sites of an unknown total.
    length: int | None
    alphabet: Alphabet = DNA
    #: The `DataSource` that this was read from, which lets a result say how to repeat its run.
    source: Any = None

    def __attrs_post_init__(self) -> None:
        if self.length is not None and self.length < self.num_columns:
            raise DataError(
                f"length is {self.length}, but the data list {self.num_columns} sites. "
                "Give the number of sites surveyed, invariant ones included."
            )

    @classmethod
    def from_sequences(cls, sequences: dict[str, str]) -> "Alignment":
        """Return the DNA alignment of equally long strings. N, - and ? are missing."""
        codes = {symbol: code for code, symbol in enumerate(DNA.symbols)}
        codes |= dict.fromkeys("N-", DNA.missing_code)
        rows = [[codes[symbol] for symbol in each.upper()] for each in sequences.values()]
        return cls(names=tuple(sequences), codes=np.array(rows, np.uint8), length=len(rows[0]))

    @property
    def sample_size(self) -> int:
        return len(self.names)

    @property
    def num_columns(self) -> int:
        return int(self.codes.shape[1])

    @property
    def num_unlisted_sites(self) -> int:
        """How many of the surveyed sites are not among the columns."""
        return (self.length or self.num_columns) - self.num_columns

    def state_counts(self) -> NDArray[np.int64]:
        """Return how often each state appears, leaving out missing and ambiguous codes."""
        states = range(len(self.alphabet.states))
        return np.array([np.count_nonzero(self.codes == state) for state in states])
