"""Every generator, mutation model, demography and engine together: it runs, or is refused first."""

import functools
import itertools
from pathlib import Path

import numpy as np
import pytest

import coalkit
from catalogue import example, names
from coalkit.execution.driver import check_run
from coalkit.spec.shapes import Plugin

SIZE, LENGTH = 4, 24
SHORT_CHAINS = {
    "type": "mcmc",
    "chains": 2,
    "max_draws": 20,
    "max_warm_up": 20,
    "max_genealogies": 4,
}
#: Settings that make each engine as brief as it can be.
ENGINES = {
    "mcmc": SHORT_CHAINS,
    "simulate": {"sample_size": SIZE, "length": LENGTH, "replicates": 3},
    "summary": {"statistics": ["tajimas_d", "haplotypes"], "simulations": 100},
    "rejection": {"draws": 100},
    "importance": {"replicates": 1_000},
    "abc": {"statistics": ["haplotypes"], "simulations": 100, "accept": 0.2},
    "compare": {"engine": SHORT_CHAINS, "alternatives": {"other": {"demography": "bottleneck"}}},
    "race": {"sampler": SHORT_CHAINS, "entrants": [{"name": "default"}]},
    "theory": {"quantities": ["tmrca"]},
}


@functools.cache
def data_for(mutation):
    """Return a sample that the mutation model could have made, and that has some variation."""
    genealogy = example("genealogy", "two_locus" if mutation == "two_locus" else "kingman")
    model = coalkit.Model(mutation=example("mutation", mutation), genealogy=genealogy)
    for replicate in coalkit.simulate(model, SIZE, replicates=50, length=LENGTH, seed=1):
        if np.count_nonzero(coalkit.observe(replicate.data).allele_counts) in (2, 3):
            return replicate.data
    raise AssertionError(mutation)


@pytest.mark.parametrize("generator", names("genealogy"))
@pytest.mark.parametrize("name", names("engine"))
def test_each_pairing_runs_or_is_refused_with_a_reason(name, generator):
    engine, late, num_run = (
        Plugin("engine").build(ENGINES.get(name, {}) | {"type": name}, Path()),
        [],
        0,
    )
    for mutation, demography in itertools.product(names("mutation"), names("demography")):
        parts = {"mutation": mutation, "demography": demography, "genealogy": generator}
        model = coalkit.Model(**{kind: example(kind, each) for kind, each in parts.items()})
        data = None if name == "simulate" else data_for(mutation)
        try:
            check_run(engine, model, data)
        except coalkit.CoalkitError as error:
            assert len(str(error).split()) > 5, error
            continue
        try:
            result = engine.run(model, data, seed=1, workers=1)
            assert result.estimates or result.tables
            assert all(np.isfinite(each.mean) for each in result.estimates.values())
            num_run += 1
        except Exception as error:
            late.append(f"{mutation}, {demography}: {type(error).__name__}: {error}")
    assert not late, "\n".join(late)
    assert num_run or generator != "kingman"
