"""Each conformance check catches a plugin that is broken on purpose, and names the fault."""

import attrs
import numpy as np
import pytest

import coalkit
from coalkit import testing
from coalkit_plugins.demography import ExponentialGrowth
from coalkit_plugins.genealogy import Kingman
from coalkit_plugins.mutation import HKY, InfiniteSites, Stepwise
from coalkit_plugins.rejection import Rejection
from coalkit_plugins.simulate import Coalescent

plugin = attrs.frozen(kw_only=True)
GROWTH = ExponentialGrowth(growth_rate=2.0)
BASES = {"theta_per_site": 0.5, "kappa": 4, "frequencies": (0.4, 0.3, 0.2, 0.1)}
SITES = coalkit.Model(mutation=InfiniteSites(theta=coalkit.Uniform(lower=0.5, upper=12)))


@plugin
class WrongIntensity(ExponentialGrowth):
    def intensity(self, time):
        return 1.001 * super().intensity(time)

    def inverse_intensity(self, intensity):
        return super().inverse_intensity(intensity / 1.001)


@plugin
class WrongInverse(ExponentialGrowth):
    def inverse_intensity(self, intensity):
        return np.log(self.growth_rate * intensity + 1.01) / self.growth_rate


@plugin
class NotRelative(coalkit.Demography):
    def relative_size(self, time):
        return 1e4 + 0 * time


@plugin
class DensityWithoutSizes(Kingman):
    def log_density(self, genealogy, demography):
        sizes = demography.relative_size(genealogy.coalescence_times)
        return super().log_density(genealogy, demography) + np.log(sizes).sum()


@plugin
class DensityWithoutItsConstant(Kingman):
    pace: float = 2.0

    def sample(self, *arguments):
        batch = super().sample(*arguments)
        return attrs.evolve(batch, times=batch.times / self.pace)

    def log_density(self, genealogy, demography):
        faster = attrs.evolve(genealogy, times=genealogy.times * self.pace)
        return super().log_density(faster, demography)


@plugin
class FalseClaim(DensityWithoutItsConstant):
    is_time_changed_kingman = True


@plugin
class DensityOfOtherShapes(Kingman):
    def log_density(self, genealogy, demography):
        cherries = (np.bincount(genealogy.parents[: genealogy.sample_size]) == 2).sum()
        return super().log_density(genealogy, demography) + cherries


@plugin
class Unseeded(Kingman):
    def sample(self, sample_size, demography, count, rng):
        return super().sample(sample_size, demography, count, np.random.default_rng())


@plugin
class TipsInOrder(Kingman):
    def sample(self, sample_size, demography, count, rng):
        joins = np.arange(sample_size, 2 * sample_size - 1)
        parents = np.concatenate([[sample_size], joins, joins[1:], [-1]])
        times = super().sample(sample_size, demography, count, rng).times.reshape(count, -1)
        return coalkit.Genealogies.from_parents(sample_size, np.tile(parents, (count, 1)), times)


@plugin
class SimulatesTooFast(HKY):
    def event_rate(self, length):
        return 1.1 * super().event_rate(length)


@plugin
class NotStationary(HKY):
    def stationary_frequencies(self):
        return np.full(4, 0.25)


@plugin
class ThetaNotHalved(InfiniteSites):
    def event_rate(self, length):
        return self.theta


@plugin
class ClaimsLongerSteps(Stepwise):
    def step_law(self):
        return np.array([-2, 2]), np.array([0.5, 0.5])

    def samples_given(self, *arguments):
        return Stepwise(theta=self.theta).samples_given(*arguments)


@plugin
class OutOfScale(coalkit.Exponential):
    def sample(self, rng, count):
        return 1.1 * super().sample(rng, count)


@plugin
class TooEven(coalkit.Dirichlet):
    def sample(self, rng, count):
        return rng.dirichlet(1.3 * np.array(self.concentration), count)


@plugin
class Overweight(coalkit.SiteRates):
    def rates_and_weights(self):
        return np.ones((2, 2))


@plugin
class OneShort(Coalescent):
    def simulate(self, model, sample_size, length, count, rng):
        return super().simulate(model, sample_size, length, count + 1, rng)


@plugin
class MixesTheBatch(coalkit.Statistic):
    def compute(self, samples):
        return samples.segregating_sites / samples.segregating_sites.max()


@plugin
class IgnoresTheData(coalkit.InferenceEngine):
    def refusal(self, model, data):
        return None

    def infer(self, model, data, execution):
        draws = {"theta": model.mutation.theta.sample(self.stream(execution), 2_000)[None]}
        return coalkit.Result(draws=draws, estimates=coalkit.estimate_all(draws))

    def stream(self, execution):
        return execution.rng(0)


@plugin
class SeededByWorkers(IgnoresTheData):
    def stream(self, execution):
        return execution.rng(execution.workers)


@plugin
class Overconfident(Rejection):
    def infer(self, model, data, execution):
        thetas = super().infer(model, data, execution).draws["theta"]
        draws = {"theta": (thetas + thetas.mean()) / 2}
        return coalkit.Result(draws=draws, estimates=coalkit.estimate_all(draws))


@pytest.mark.parametrize(
    ("broken", "arguments", "message"),
    [
        (WrongIntensity(growth_rate=3.0), [], "intensity against 1 / size"),
        (WrongInverse(growth_rate=3.0), [], "intensity of inverse_intensity"),
        (NotRelative(), [], "relative_size at time 0"),
        (DensityWithoutSizes(), [GROWTH], "sample against log_density"),
        (DensityOfOtherShapes(), [], "sample against log_density"),
        (DensityWithoutItsConstant(), [], "dependence on genealogy.pace"),
        (FalseClaim(), [], "claim to be Kingman's"),
        (Unseeded(), [], "use only rng"),
        (TipsInOrder(), [], "first tip and of the last"),
        (SimulatesTooFast(**BASES), [], "simulate against log_likelihood"),
        (NotStationary(**BASES), [], "stationary flow"),
        (ThetaNotHalved(theta=2), [], "number of sites"),
        (ClaimsLongerSteps(theta=2), [], "step_law"),
        (OutOfScale(mean=2), [], "sample against log_density"),
        (TooEven(concentration=(2, 3, 4)), [], "sample against log_density"),
        (Overweight(), [], "sum of the weights"),
        (OneShort(), [SITES], "must hold 12 samples"),
        (MixesTheBatch(), [SITES], "against its value alone"),
        (SeededByWorkers(), [SITES], "one seed gave two results"),
        (IgnoresTheData(), [SITES], "posterior of theta is not calibrated"),
        (Overconfident(draws=500), [SITES], "posterior of theta is not calibrated"),
    ],
    ids=lambda value: type(value).__name__ if isinstance(value, coalkit.Component) else "",
)
def test_the_fault_is_caught(broken, arguments, message):
    with pytest.raises(testing.ConformanceError, match=message):
        testing.check(broken, *arguments)
