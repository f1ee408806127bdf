"""Turn columns of numbers into tab-separated text, some ten times as fast as Python formats them.

Each number becomes five words of four characters, looked up in small tables and padded with zero
bytes. Deleting the padding from a whole block of rows then leaves the text.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coalkit.typing import Floats, Integers

Words = NDArray[np.uint32]

# Blocks of this many rows stay in the processor's cache.
_BLOCK_ROWS = 4096
_MAX_EXPONENT = 99


def tab_separated(columns: Sequence[Floats | Integers]) -> Iterator[bytes]:
    """Yield blocks of lines. Integers are exact, and floats have ten significant digits."""
    tab, newline = _words(["\t", "\n"])
    for start in range(0, len(columns[0]), _BLOCK_ROWS):
        block = [column[start : start + _BLOCK_ROWS] for column in columns]
        cells = np.empty((len(block[0]), len(block), 5), dtype=np.uint32)
        cells[:, :, 4] = [tab] * (len(block) - 1) + [newline]
        all_fit = True
        for index, values in enumerate(block):
            spell: Any = _spell_floats if values.dtype.kind == "f" else _spell_integers
            all_fit &= spell(values, cells[:, index])
        yield cells.tobytes().translate(None, b"\0") if all_fit else _slowly(block)


def _words(texts: Iterable[str]) -> Words:
    return np.array(list(texts), dtype="S4").view(np.uint32)


@functools.cache
def _float_tables() -> tuple[Words, Words, Floats]:
    """Return each sign with two digits, each exponent, and the factor that brings ten digits."""
    exponents = range(-_MAX_EXPONENT, _MAX_EXPONENT + 1)
    return (
        _words(f"{sign}{pair / 10:.1f}" for sign in ("", "-") for pair in range(100)),
        _words(f"e{exponent:+03}" for exponent in exponents),
        np.array([10.0 ** (9 - exponent) for exponent in exponents]),
    )


@functools.cache
def _digit_table() -> Words:
    """Return 0000 to 9999, then the same without leading zeros, so that 0 is blank."""
    quotients = np.arange(10_000)[:, None] // [1000, 100, 10, 1]
    padded = (quotients % 10 + ord("0")).astype(np.uint8)
    return np.concatenate([padded, padded * (quotients > 0)]).view(np.uint32).ravel()


def _spell_floats(values: Floats, words: Words) -> bool:
    """Write the values as 1.234567890e+00, or return False if some do not fit that form."""
    leads, exponents, factors = _float_tables()
    sizes = np.abs(values, dtype=float)
    nonzero = np.where(sizes == 0, 1.0, sizes)
    if not 10.0**-_MAX_EXPONENT < nonzero.min() <= nonzero.max() < 10.0**_MAX_EXPONENT:
        return False
    places = (np.log10(nonzero) + _MAX_EXPONENT).astype(np.intp)
    # Rounding can carry into an eleventh digit.
    places += sizes * factors.take(places) >= 1e10 - 0.5
    digits = np.rint(sizes * factors.take(places)).astype(np.int64)
    first_six = digits // 10_000
    first_two = first_six // 10_000
    words[:, 0] = leads.take(first_two + 100 * (values < 0))
    words[:, 1] = _digit_table().take(first_six - first_two * 10_000)
    words[:, 2] = _digit_table().take(digits - first_six * 10_000)
    words[:, 3] = exponents.take(places)
    return True


def _spell_integers(values: Integers, words: Words) -> bool:
    """Write counts in full, or return False if some are negative or over 16 digits long."""
    if not 0 <= values.min() <= values.max() < 10**16:
        return False
    rest = values.astype(np.int64)
    for place in (3, 2, 1, 0):
        higher = rest // 10_000
        words[:, place] = _digit_table().take(rest - higher * 10_000 + 10_000 * (higher == 0))
        rest = higher
    words[values == 0, 3] = ord("0")
    return True


def _slowly(columns: Sequence[Floats | Integers]) -> bytes:
    line = "\t".join("%.9e" if each.dtype.kind == "f" else "%d" for each in columns) + "\n"
    text = "".join(line % row for row in zip(*(each.tolist() for each in columns), strict=True))
    # Java, and so Tracer, reads only these spellings. NumPy and R read them too.
    return text.replace("inf", "Infinity").replace("nan", "NaN").encode()
