"""What the tests of recombination share."""

import numpy as np
import tskit


def tree_sequence(graph, positions=(), nodes=()):
    tables = tskit.TableCollection(1)
    is_sample = np.arange(len(graph.times)) < graph.sample_size
    tables.nodes.set_columns(flags=is_sample.astype(np.uint32), time=graph.times)
    tables.edges.set_columns(*graph.intervals.T, parent=graph.parent, child=graph.child)
    for position, node in zip(positions, nodes, strict=True):
        tables.mutations.add_row(tables.sites.add_row(position, "0"), node, "1")
    tables.sort()
    return tables.tree_sequence()
