"""A replicate as tskit's tables."""

import json
from collections.abc import Sequence

import numpy as np
import tskit

from coalkit.data.alignment import Alignment, sites_before
from coalkit.data.genealogy import Genealogy
from coalkit.typing import Floats, Integers


def bare_tree_sequence(genealogy: Genealogy, names: Sequence[str] = ()) -> tskit.TreeSequence:
    """Return the genealogy alone, on a locus of length 1, with any names in the tips' metadata."""
    tables = _tables(genealogy, 1)
    if names:
        tables.nodes.metadata_schema = tskit.MetadataSchema.permissive_json()
        named = [json.dumps({"name": name}).encode() for name in names]
        tables.nodes.packset_metadata(named + [b""] * (len(genealogy.times) - len(names)))
    return tables.tree_sequence()


def with_unique_mutations(
    genealogy: Genealogy, positions: Floats, nodes: Integers, length: int | None
) -> tskit.TreeSequence:
    """Return the genealogy with a site for each mutation, at which 0 becomes 1 above a node."""
    tables, count = _tables(genealogy, length or 1), len(nodes)
    offsets = np.arange(count + 1, dtype=np.uint64)
    tables.sites.set_columns(
        position=positions * tables.sequence_length,
        ancestral_state=np.full(count, ord("0"), np.int8),
        ancestral_state_offset=offsets,
    )
    tables.mutations.set_columns(
        site=np.arange(count, dtype=np.int32),
        node=nodes.astype(np.int32),
        derived_state=np.full(count, ord("1"), np.int8),
        derived_state_offset=offsets,
    )
    return tables.tree_sequence()


def with_sequences(genealogy: Genealogy, alignment: Alignment) -> tskit.TreeSequence:
    """Return the genealogy with the fewest mutations that give these sequences."""
    tables = _tables(genealogy, alignment.num_columns, whole_sites=True)
    codes, states = alignment.codes, alignment.alphabet.states
    reference = codes[0] if alignment.ancestral is None else alignment.ancestral
    tables.reference_sequence.data = "".join(np.array(states)[reference])
    tree = tables.tree_sequence().first()
    for column in np.flatnonzero((codes != reference).any(axis=0)).tolist():
        tree.seek(column)
        ancestral, mutations = tree.map_mutations(codes[:, column], states, int(reference[column]))
        site, first = tables.sites.add_row(column, ancestral), len(tables.mutations)
        for each in mutations:
            parent = each.parent if each.parent == tskit.NULL else first + each.parent
            tables.mutations.add_row(site, each.node, each.derived_state, parent)
    return tables.tree_sequence()


def _tables(
    genealogy: Genealogy, length: int, *, whole_sites: bool = False
) -> tskit.TableCollection:
    tables = tskit.TableCollection(length)
    tables.time_units = "N generations"
    is_sample = np.arange(len(genealogy.times)) < genealogy.sample_size
    tables.nodes.set_columns(flags=is_sample.astype(np.uint32), time=_strictly_older(genealogy))
    intervals = genealogy.intervals
    if intervals is None:
        intervals = np.tile([0.0, 1.0], (len(genealogy.child), 1))
    left, right = (sites_before(intervals, length) if whole_sites else intervals * length).T
    order = _edge_order(genealogy, tables.nodes.time, left)
    order = order[(left < right)[order]]
    left, right = left[order].astype(float), right[order].astype(float)
    parent, child = (each[order].astype(np.int32) for each in (genealogy.parent, genealogy.child))
    tables.edges.set_columns(left=left, right=right, parent=parent, child=child)
    tables.indexes = tskit.TableCollectionIndexes(
        edge_insertion_order=left.argsort(kind="stable").astype(np.int32),
        edge_removal_order=(len(right) - 1 - right[::-1].argsort(kind="stable")).astype(np.int32),
    )
    return tables


def _edge_order(genealogy: Genealogy, times: Floats, left: Floats | Integers) -> Integers:
    """Return tskit's order of edges. NumPy finds it, and the indexes, many times faster."""
    ranks = np.empty(len(times), np.int64)
    ranks[times.argsort(kind="stable")] = np.arange(len(times))
    keys = ranks[genealogy.parent] * len(times) + genealogy.child
    return keys.argsort() if genealogy.intervals is None else np.lexsort((left, keys))


def _strictly_older(genealogy: Genealogy) -> Floats:
    """Return the times, with the least change that tskit needs where rounding has tied two."""
    times = genealogy.times.copy()
    while (is_tied := times[genealogy.parent] <= times[genealogy.child]).any():
        above = np.nextafter(times[genealogy.child[is_tied]], np.inf)
        np.maximum.at(times, genealogy.parent[is_tied], above)
    return times
