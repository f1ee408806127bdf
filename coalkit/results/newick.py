"""A genealogy as Newick text."""

from collections.abc import Mapping

from coalkit.typing import Floats, Integers


def newick(
    sample_size: int,
    child: Integers,
    parent: Integers,
    times: Floats,
    notes: Mapping[int, str] | None = None,
) -> list[str]:
    """Return the text of each root, with tips numbered from 1 and `notes` after their nodes.

    Each edge must come after those below it.
    """
    notes, below = notes or {}, dict[int, list[str]]()

    def closed(node: int) -> str:
        if node < sample_size:
            return str(node + 1)
        return f"({','.join(below.pop(node))}){notes.get(node, '')}"

    lengths = times[parent] - times[child]
    for node, above, length in zip(child.tolist(), parent.tolist(), lengths.tolist(), strict=True):
        below.setdefault(above, []).append(f"{closed(node)}:{length:.8g}")
    alone = [] if len(child) + 1 == len(times) else set(range(sample_size)) - set(child.tolist())
    return [closed(node) for node in [*sorted(alone), *below]]
