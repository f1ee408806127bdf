"""A genealogy as Newick text."""

import math
from collections.abc import Sequence

import numpy as np

from coalkit.data.alignment import Codes
from coalkit.kernels import compiled, kernel
from coalkit.typing import Floats, Integers

_OPEN, _CLOSE, _COMMA, _COLON, _POINT, _E, _PLUS, _MINUS, _ZERO = b"(),:.e+-0"
_DECIMALS = 8
_BYTES_PER_NODE = 32
_POWERS = 10 ** np.arange(19)


def newick(
    sample_size: int, child: Integers, parent: Integers, times: Floats, notes: Sequence[str] = ()
) -> str:
    """Return the text, with tips numbered from 1, nine digits to a length and no semicolon.

    `notes`, if given, has what follows each node that is not a tip. Several roots are wrapped in
    one more pair of brackets, with no branch lengths.
    """
    spelt, closed = _spell(sample_size, child, parent, times)
    text = spelt.tobytes().decode()
    if not notes:
        return text
    first, *rest = text.split(")")
    rows = zip((closed - sample_size).tolist(), rest, strict=True)
    return ")".join([first, *(notes[row] + piece for row, piece in rows)])


@compiled
def _spell(
    sample_size: int, child: Integers, parent: Integers, times: Floats
) -> tuple[Codes, Integers]:
    """Return the text, and the node that each closing bracket ends."""
    top = len(times)  # Stands above the roots.
    above, first, after = _link(child, parent, top)
    text, closed = np.empty(_BYTES_PER_NODE * top, np.uint8), np.empty(top + 1, np.int64)
    start = first[top] if after[first[top]] < 0 else top
    node, end, num_closed = start, 0, 0
    while True:
        while first[node] >= 0:
            text[end], end, node = _OPEN, end + 1, first[node]
        end = _spell_whole(text, end, node + 1, 1) if node < sample_size else end
        while node != start:
            if above[node] != top:
                end = _spell_length(text, end, times[above[node]] - times[node])
            if after[node] >= 0:
                break
            node = above[node]
            text[end], closed[num_closed], end, num_closed = _CLOSE, node, end + 1, num_closed + 1
        else:
            return text[:end], closed[:num_closed]
        text[end], end, node = _COMMA, end + 1, after[node]


@kernel
def _link(child: Integers, parent: Integers, top: int) -> tuple[Integers, Integers, Integers]:
    """Return each node's parent, first child and next sibling."""
    above, first, after = np.full(top + 1, top), np.full(top + 1, -1), np.full(top + 1, -1)
    for edge in range(len(child) - 1, -1, -1):
        node, own_parent = child[edge], parent[edge]
        above[node], after[node], first[own_parent] = own_parent, first[own_parent], node
    for node in range(top - 1, -1, -1):
        if above[node] == top:
            after[node], first[top] = first[top], node
    return above, first, after


@kernel
def _spell_whole(text: Codes, start: int, number: int, width: int) -> int:
    """Write at least `width` digits, and return where they end."""
    while number >= _POWERS[width]:
        width += 1
    rest, ten = np.uint64(number), np.uint64(10)
    for place in range(start + width - 1, start - 1, -1):
        text[place], rest = _ZERO + rest % ten, rest // ten
    return start + width


@kernel
def _spell_length(text: Codes, start: int, length: float) -> int:
    """Write a colon and the length, as in 1.23456789e-02, and return where it ends."""
    text[start] = _COLON
    if length < 0:
        text[start + 1], start, length = _MINUS, start + 1, -length
    if not 1e-290 < length < math.inf:
        return _spell_whole(text, start + 1, 0, 1)
    exponent = math.floor(math.log10(length))
    digits = round(length * 10.0 ** (_DECIMALS - exponent))
    if digits >= 10 ** (_DECIMALS + 1):
        digits, exponent = digits // 10, exponent + 1
    end = _spell_whole(text, start + 2, digits, _DECIMALS + 1)
    text[start + 1], text[start + 2] = text[start + 2], _POINT
    text[end], text[end + 1] = _E, _MINUS if exponent < 0 else _PLUS
    return _spell_whole(text, end + 2, abs(exponent), 2)
