"""What is refused, what stays the same from run to run, and the examples."""

import threading
from pathlib import Path

import attrs
import numpy as np
import pytest
import yaml

import coalkit
from coalkit import CoalkitError, Demography
from coalkit_plugins.demography import Constant, ExponentialGrowth
from coalkit_plugins.recombination import Arg

SPECS = sorted((Path(__file__).parents[2] / "specs" / "simulate").glob("recombination-*.yaml"))


@attrs.frozen(kw_only=True)
class Steps(Demography):
    later: float

    def relative_size(self, time):
        return np.where(time < 0.3, 1.0, self.later)


@attrs.frozen(kw_only=True)
class Endless(Demography):
    def relative_size(self, time):
        return np.exp(time)


def run(genealogy, statistics=("segregating_sites",), **more):
    engine = {"type": "simulate", "sample_size": 5, "replicates": 3, "statistics": statistics}
    mutation = {"type": "infinite_sites", "theta": 1}
    return coalkit.run({"genealogy": genealogy, "mutation": mutation, "engine": engine} | more)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rho": 1e9}, "Lower rho"),
        ({"rho": -1}, "genealogy.rho: must be at least 0"),
        ({"sites": 1}, "genealogy.sites: must be at least 2"),
        ({"breakpoints": {}}, "exactly one of rates and law"),
        ({"breakpoints": {"rates": [0, 0]}}, "breakpoints.rates: at least one"),
        ({"breakpoints": {"rates": [1, 2], "positions": [0, 1]}}, "one more than the rates"),
        ({"breakpoints": {"rates": [1, 2], "positions": [0, 2, 1]}}, "greater than the one"),
        ({"breakpoints": {"rates": {"prior": "dirichlet", "concentration": [1, 1]}}}, "inferred"),
        ({"breakpoints": {"law": {"prior": "exponential", "mean": 1}}}, "from 0 to 1"),
        ({"breakpoints": {"rates": [1, 0, 0, 0]}, "sites": 2}, "between two sites"),
        ({"type": "two_locus", "rho": 30, "whole_graph": True}, "Remove whole_graph"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(CoalkitError, match=message):
        run({"type": "arg", "rho": 1} | settings)


@pytest.mark.parametrize(
    ("name", "message"),
    [("haplotype_sharing", "whole_ancestors: true"), ("graph_width", "genealogy: two_locus")],
)
def test_a_statistic_says_what_it_needs(name, message):
    with pytest.raises(CoalkitError, match=message):
        run({"type": "arg", "rho": 1}, [name])


@pytest.mark.parametrize(
    ("demography", "size", "count", "message"),
    [
        (Endless(), 5, 1, "never merge"),
        (Steps(later=1e5), 5, 1, "typical relative size"),
        (Constant(), 1_000, 1_000_000, "too many to hold"),
        (Constant(), 1, 1, "at least 2"),
    ],
)
def test_what_cannot_end_or_fit_is_refused(demography, size, count, message):
    with pytest.raises(CoalkitError, match=message):
        Arg(rho=100).sample(size, demography, count, np.random.default_rng(1))


@pytest.mark.parametrize(
    "demography", [Steps(later=1e-30), ExponentialGrowth(growth_rate=1e9), Steps(later=30)]
)
def test_parents_are_older_under_extreme_histories(demography):
    for graph in Arg(rho=3).sample(20, demography, 20, np.random.default_rng(1)):
        assert (graph.edge_lengths > 0).all()


def test_graphs_do_not_depend_on_what_the_thread_did_before():
    found = []

    def draw():
        demography = ExponentialGrowth(growth_rate=1)
        found.append(Arg(rho=300).sample(30, demography, 3, np.random.default_rng(1)))

    Arg(rho=1_000).sample(100, Constant(), 2, np.random.default_rng(2))
    draw()
    thread = threading.Thread(target=draw)
    thread.start()
    thread.join()
    assert np.array_equal(found[0].times, found[1].times)
    assert np.array_equal(found[0].intervals, found[1].intervals)


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
def test_the_examples_run(path):
    spec = yaml.safe_load(path.read_text("utf-8"))
    spec["engine"]["replicates"] = 5
    result = coalkit.run(spec)
    assert result.estimates or result.tables
