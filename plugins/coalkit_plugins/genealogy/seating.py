"""Draw lineages without replacement from a generation's children, and merge the siblings.

A generation is known by its number of families with each brood (Tavaré, section 11.5), so its size
costs nothing. Each lineage takes a seat. A family gets seats of its own once a lineage is in it.
"""

from typing import NamedTuple, Self

import numpy as np

from coalkit import Floats, Integers
from coalkit.kernels import kernel
from coalkit_plugins.genealogy.batches import Growing


class Seating(NamedTuple):
    #: For each kind of family: its children of each type, its parent's type, and how many
    #: such families hold no lineage yet.
    broods: Floats
    parent_type: Integers
    num_empty: Floats
    #: The generation's children of each type.
    num_seats: Floats
    #: For each lineage.
    lineage_type: Integers
    family: Integers
    #: For each family with a lineage: its kind, its lineages, and its first and taken seats.
    kind: Integers
    num_members: Integers
    first_seat: Floats
    num_taken: Floats
    node: Integers

    @classmethod
    def empty(cls, broods: Integers, parent_type: Integers, sample_size: int) -> Self:
        num_kinds, num_types = broods.shape
        lineage_type, family, kind, num_members, node = np.zeros((5, sample_size), np.int64)
        first_seat, num_taken = np.zeros((2, sample_size + 1, num_types))
        return cls(
            np.ascontiguousarray(broods, float),
            parent_type.astype(np.int64),
            np.zeros(num_kinds),
            np.zeros(num_types),
            lineage_type,
            family,
            kind,
            num_members,
            first_seat,
            num_taken,
            node,
        )


@kernel
def count_seats(seating: Seating) -> None:
    """Fill `num_seats`, once `num_empty` holds a new generation."""
    broods, num_empty, num_seats = seating.broods, seating.num_empty, seating.num_seats
    for child_type in range(len(num_seats)):
        total = 0.0
        for kind in range(len(broods)):
            total += num_empty[kind] * broods[kind, child_type]
        num_seats[child_type] = total


@kernel
def seat_all(
    seating: Seating, num_lineages: int, pair_kind: int, max_pairs: float, rng: np.random.Generator
) -> int:
    """Seat the lineages and return the number of families, or 0 if over `max_pairs` are siblings.

    Unless `pair_kind` is −1, the first two are made siblings, in a family of that kind.
    """
    broods, _, num_empty, num_seats, lineage_type, family_of = seating[:6]
    kind_of, num_members, first_seat, num_taken = seating[6:10]
    lineage = num_families = num_pairs = 0
    while lineage < num_lineages:
        own = lineage_type[lineage]
        seat = rng.random() * num_seats[own]
        is_forced = pair_kind >= 0 and lineage < 2
        if lineage == 0 or (seat >= first_seat[num_families, own] and not is_forced):
            family, kind = num_families, pair_kind
            if not is_forced:
                kind = _kind_at(seat - first_seat[family, own], broods, num_empty, own)
            num_empty[kind] -= 1
            kind_of[family], num_members[family], num_families = kind, 0, family + 1
            for each in range(len(num_seats)):
                first_seat[family + 1, each] = first_seat[family, each] + broods[kind, each]
                num_taken[family, each] = 0
        elif is_forced:
            family = 0
        else:
            family = np.searchsorted(first_seat[:num_families, own], seat, side="right") - 1
            if seat - first_seat[family, own] < num_taken[family, own]:
                continue
        num_pairs += num_members[family]
        if num_pairs > max_pairs:
            return 0
        num_members[family] += 1
        num_taken[family, own] += 1
        family_of[lineage] = family
        lineage += 1
    return num_families


@kernel
def _kind_at(seat: float, broods: Floats, num_empty: Floats, child_type: int) -> int:
    """Return the kind of family that holds this one of the empty families' seats."""
    found = 0
    for kind in range(len(broods)):
        num_seats = num_empty[kind] * broods[kind, child_type]
        if num_seats > 0:
            found, seat = kind, seat - num_seats
            if seat < 0:
                break
    return found


@kernel
def merge_siblings(
    seating: Seating,
    tree: Growing,
    num_lineages: int,
    num_families: int,
    num_nodes: int,
    time: float,
) -> int:
    """Leave one lineage for each family, of its parent's type. Return the number of nodes."""
    lineages, node_of, num_members = tree.lineages, seating.node, seating.num_members
    for family in range(num_families):
        seating.lineage_type[family] = seating.parent_type[seating.kind[family]]
        if num_members[family] > 1:
            node_of[family], tree.times[num_nodes] = num_nodes, time
            num_nodes += 1
    for lineage in range(num_lineages):
        family = seating.family[lineage]
        if num_members[family] > 1:
            tree.parent[lineages[lineage]] = node_of[family]
        else:
            node_of[family] = lineages[lineage]
    for family in range(num_families):
        lineages[family] = node_of[family]
    return num_nodes
