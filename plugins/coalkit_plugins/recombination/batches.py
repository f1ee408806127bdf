"""Run Hudson's algorithm in storage that grows as it must, and refuse what is out of reach."""

import math
import threading

import numpy as np

from coalkit import Demography, Genealogies, SpecError
from coalkit_plugins.recombination.clock import Clock
from coalkit_plugins.recombination.hudson import Graphs, advance, room_needed

#: The work grows nearly as the square of rho times the population's typical relative size.
MAX_RHO = 500_000
MAX_EDGES = 100_000_000
_SIZES = ("max_lineages", "max_segments", "max_nodes", "max_edges")
#: Storage up to this size is kept for the thread's next call, which may be for one small graph.
_MOST_KEPT = 1 << 21
_kept = threading.local()


def clock_of(demography: Demography, rng: np.random.Generator) -> Clock:
    """Return this thread's clock for the demography, drawing from `rng`."""
    clock: Clock | None = getattr(_kept, "clock", None)
    if clock is None or clock.demography is not demography:
        _kept.clock = clock = Clock(demography)
    if clock.rng is not rng:
        clock.attach_generator("rng", rng)
    return clock


def sample_graphs(
    sample_size: int, rho: float, num_sites: int, clock: Clock, count: int
) -> Genealogies:
    """Return graphs on evenly spaced sites, each of which takes an equal part of (0, 1)."""
    if sample_size < 2:
        raise SpecError(f"must be at least 2, got {sample_size}.", "sample_size")
    num_edges = _expected_edges(sample_size, rho * clock.time_scale, num_sites)
    _check_size(count * num_edges)
    graphs: Graphs = vars(_kept).pop("graphs", None) or Graphs(
        dict.fromkeys((*_SIZES, "max_offsets"), 1024)
    )
    graphs.sample_size, graphs.num_sites, graphs.count = sample_size, num_sites, count
    graphs.link_rate = rho / 2 / max(num_sites - 1, 1)
    graphs.num_finished = graphs.num_nodes = graphs.num_edges = graphs.pool_end = 0
    _make_room(graphs, {"max_offsets": count + 1, "max_edges": int(count * num_edges)})
    while count:
        advance(graphs, clock)
        if graphs.num_finished == count:
            break
        _check_size(graphs.num_edges / 2)
        _make_room(graphs, dict(zip(_SIZES, room_needed(graphs), strict=True)))
    if max(graphs.sizes.values()) <= _MOST_KEPT:
        _kept.graphs = graphs
    edges = slice(graphs.num_edges)
    return Genealogies(
        sample_size=sample_size,
        times=graphs.times[: graphs.num_nodes].copy(),
        child=graphs.child[edges].copy(),
        parent=graphs.parent[edges].copy(),
        intervals=graphs.ends[edges] / num_sites,
        node_offsets=graphs.node_offsets[: count + 1].copy(),
        edge_offsets=graphs.edge_offsets[: count + 1].copy(),
    )


def _expected_edges(sample_size: int, scaled_rho: float, num_sites: int) -> float:
    """Return roughly the edges in one graph, unless it would take too long to make."""
    if min(scaled_rho, num_sites) > MAX_RHO:
        raise SpecError(
            f"rho times the typical relative size of the population is {scaled_rho:.3g}, and above "
            f"{MAX_RHO:,} one graph takes hours. Lower rho, or the sizes in the past.",
            "genealogy.rho",
        )
    return min(
        2 * sample_size + 3.5 * scaled_rho * math.log(sample_size), 2 * sample_size * num_sites
    )


def _check_size(num_edges: float) -> None:
    if num_edges > MAX_EDGES:
        raise SpecError(
            f"these graphs would have over {MAX_EDGES:,} edges, too many to hold at once. "
            "Ask for fewer at a time, or lower rho.",
            "genealogy.rho",
        )


def _make_room(graphs: Graphs, needed: dict[str, int]) -> None:
    if short := {name: 2 * size for name, size in needed.items() if size > graphs.sizes[name]}:
        graphs.resize(short)
