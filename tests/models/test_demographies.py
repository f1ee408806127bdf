"""The demographies, against quadrature of their sizes, msprime and their priors."""

import itertools
import logging

import attrs
import msprime
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import coalkit
from coalkit_plugins.demography import (
    Bottleneck,
    Constant,
    Expansion,
    ExponentialGrowth,
    Logistic,
    PiecewiseConstant,
    PiecewiseExponential,
)
from coalkit_plugins.genealogy import Kingman
from coalkit_plugins.mutation import JC69


def steps(*changes, growth_rate=0):
    """msprime's demography, from the time, size and growth rate of each change."""
    demography = msprime.Demography.isolated_model([1], growth_rate=[growth_rate])
    for time, size, rate in changes:
        demography.add_population_parameters_change(time, initial_size=size, growth_rate=rate)
    return demography


def logistic_steps(rate, midpoint):
    times = np.linspace(0, 3, 61)
    sizes = (1 + np.exp(-rate * midpoint)) / (1 + np.exp(rate * (times - midpoint)))
    return steps(*zip(times, sizes, -np.diff(np.log(sizes)) / 0.05, strict=False))


CASES = {
    "expansion": (
        Expansion(ancestral_size=0.1, onset=0.4),
        steps((0.4, 0.1, 0), growth_rate=np.log(10) / 0.4),
    ),
    "sudden decline": (Expansion(ancestral_size=3, onset=0.2, gradual=False), steps((0.2, 3, 0))),
    "logistic": (Logistic(growth_rate=5, midpoint=0.4), logistic_steps(5, 0.4)),
    "bottleneck": (
        Bottleneck(recovery=0.2, duration=0.2, size=0.25, ancestral_size=2),
        steps((0.2, 0.25, 0), (0.4, 2, 0)),
    ),
    "piecewise_constant": (
        PiecewiseConstant(times=[0.2, 0.4, 1], sizes=[4, 0.3, 2]),
        steps((0.2, 4, 0), (0.4, 0.3, 0), (1, 2, 0)),
    ),
    "piecewise_exponential": (
        PiecewiseExponential(times=[0.2, 0.2, 1], sizes=[0.5, 4, 1]),
        steps((0.2, 4, np.log(4) / 0.8), (1, 1, 0), growth_rate=np.log(2) / 0.2),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_intensity_is_the_integral_of_the_inverse_size(name):
    demography = CASES[name][0]
    times = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.7, 1, 1.5])
    parts = [
        integrate.quad(lambda time: 1 / demography.relative_size(time), *ends)[0]
        for ends in itertools.pairwise(times)
    ]
    assert demography.relative_size(times)[0] == pytest.approx(1)
    np.testing.assert_allclose(demography.intensity(times), np.cumsum([0, *parts]), rtol=1e-9)
    assert demography.inverse_intensity(np.array([0, np.inf])).tolist() == [0, np.inf]


@pytest.mark.parametrize("name", CASES)
def test_kingman_draws_what_msprime_draws(name):
    """Two two-sample tests at 1e-5 each."""
    demography, peer = CASES[name]
    ours = Kingman().sample(7, demography, 3000, np.random.default_rng(1))
    theirs = msprime.sim_ancestry(7, ploidy=1, demography=peer, num_replicates=3000, random_seed=1)
    theirs = [(each.max_time, each.first().total_branch_length) for each in theirs]
    ours = [(each.tmrca, each.total_length) for each in ours]
    assert stats.ks_2samp(ours, theirs).pvalue.min() > 1e-5


scales = st.floats(-3, 3).map(lambda power: 10**power)
lists = st.lists(scales, min_size=3, max_size=3)


@settings(derandomize=True, max_examples=200)
@given(
    st.builds(Expansion, ancestral_size=scales, onset=scales, gradual=st.booleans())
    | st.builds(Logistic, growth_rate=scales, midpoint=scales | st.just(0))
    | st.builds(Bottleneck, recovery=scales, duration=scales, size=scales, ancestral_size=scales)
    | st.builds(PiecewiseConstant, times=lists.map(sorted), sizes=lists)
    | st.builds(PiecewiseExponential, times=lists.map(sorted), sizes=lists)
)
def test_the_inverse_undoes_the_intensity(demography):
    intensities = np.geomspace(1e-12, 1e3, 200)
    times = demography.times_at(intensities)
    assert (np.diff(times) > 0).all()
    np.testing.assert_allclose(demography.intensity(times), intensities, rtol=1e-8)
    assert demography.refusal() is None


@pytest.mark.parametrize(
    ("demography", "problem"),
    [
        ({"times": [0.2, 0.1], "sizes": [1, 2]}, "demography.times: 0.1 follows 0.2"),
        ({"times": [0.1], "sizes": [1, 2]}, "demography.sizes: give one size for each"),
        ({"times": [0.1], "sizes": {"grid": [[1], [1, 2]]}}, "give one size for each"),
        ({"times": [], "sizes": []}, "list between 1 and"),
        ({"times": [0.1], "sizes": [0]}, "must be above 0"),
    ],
)
def test_a_bad_list_is_named(demography, problem):
    with pytest.raises(coalkit.SpecError, match=problem):
        coalkit.run({"demography": {"type": "piecewise_constant", **demography}})


@attrs.frozen(kw_only=True)
class EndlessDecline(coalkit.Demography):
    def relative_size(self, time):
        return np.exp(time)


def test_a_population_that_grows_without_limit_into_the_past_is_refused():
    assert "may never merge" in Kingman().refusal(5, EndlessDecline())
    assert Kingman().refusal(5, Constant()) is None
    with pytest.raises(coalkit.SpecError, match=r"demography: .* may never merge"):
        EndlessDecline().times_at(np.array([[0.5, 2.0]]))


SHARES = coalkit.Dirichlet(concentration=(2, 2))


@pytest.mark.parametrize(
    "demography",
    [
        Expansion(),
        Logistic(),
        Bottleneck(),
        PiecewiseConstant(times=[0.1, 0.3], sizes=SHARES),
        PiecewiseExponential(times=[0.1, 0.3], sizes=SHARES),
    ],
    ids=lambda each: type(each).__name__,
)
def test_mcmc_compiles_it_and_returns_its_prior_when_no_base_is_known(demography, caplog, tmp_path):
    """Each parameter's share below its prior median is within 4.5 errors of a half: 7e-6 each."""
    (tmp_path / "blank.fasta").write_text("".join(f">{name}\nNNNN\n" for name in "abcde"))
    spec = {
        "data": {"path": tmp_path / "blank.fasta"},
        "demography": demography,
        "mutation": {"type": "jc69", "theta_per_site": 0.01},
    }
    with caplog.at_level(logging.INFO, "coalkit"):
        result = coalkit.run(spec, seed=1, workers=1)
    assert "runs in Python" not in caplog.text
    assert result.converged
    rng = np.random.default_rng(1)
    model = coalkit.Model(demography=demography, mutation=JC69(theta_per_site=0.01))
    tmrcas = [Kingman().sample(5, model.draw(rng).demography, 1, rng)[0].tmrca for _ in range(2000)]
    medians = {"tmrca": np.median(tmrcas)} | {
        each.element_names[0]: np.median(each.prior.sample(rng, 100_000)) for each in model.unknowns
    }
    for name, median in medians.items():
        error = 0.5 * np.sqrt(1 / result.estimates[name].ess + (name == "tmrca") / len(tmrcas))
        assert abs((result.draws[name] < median).mean() - 0.5) < 4.5 * error, name


@pytest.mark.parametrize("name", [*CASES, "exponential_growth"])
def test_a_power_of_a_history_has_that_power_of_its_size(name):
    history = CASES[name][0] if name in CASES else ExponentialGrowth(growth_rate=3)
    powered, times = history.to_the_power(0.4), np.linspace(0, 2, 41)
    np.testing.assert_allclose(powered.relative_size(times), history.relative_size(times) ** 0.4)
    assert powered.provides("inverse_intensity") == (name != "logistic")


def test_a_subclass_with_another_size_has_its_own_powers():
    @attrs.frozen(kw_only=True)
    class Floored(ExponentialGrowth):
        def relative_size(self, time):
            return np.maximum(np.exp(-self.growth_rate * time), 0.25)

    assert Floored(growth_rate=9).to_the_power(0.5).relative_size(np.ones(1)) == 0.5
