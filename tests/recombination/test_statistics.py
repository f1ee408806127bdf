"""Statistics along a locus and between loci, against direct counts on tskit's trees."""

import itertools

import numpy as np
import pytest
from scipy import stats

from coalkit import Alignment, MutatedGenealogies, observe
from coalkit_plugins.demography import Constant
from coalkit_plugins.mutation import InfiniteSites, TwoAllele
from coalkit_plugins.recombination import Arg, TwoLocusGraph, TwoLocusMutation
from coalkit_plugins.recombination.along_locus import LdDecay, TmrcaAlongLocus
from coalkit_plugins.recombination.focal_site import (
    FocalDSquared,
    HaplotypeSharing,
    SharedHaplotypeLength,
)
from coalkit_plugins.recombination.two_locus_statistics import TwoLocusRSquared
from recombination.graphs import tree_sequence

POINTS = np.arange(0.025, 1, 0.05)


@pytest.fixture(scope="module")
def samples():
    rng = np.random.default_rng(1)
    graphs = Arg(rho=8, whole_ancestors=True).sample(40, Constant(), 12, rng)
    return MutatedGenealogies.at_rate(graphs, 6, rng, None)


def each_replicate(samples):
    for index, graph in enumerate(samples.genealogies):
        trees = tree_sequence(graph, *samples.sites(index))
        yield index, trees, trees.genotype_matrix().astype(bool)


def d_prime(first, second):
    p, q = first.mean(), second.mean()
    d = (first & second).mean() - p * q
    return abs(d) / (min(p * (1 - q), (1 - p) * q) if d > 0 else min(p * q, (1 - p) * (1 - q)))


def r_squared(first, second):
    return np.corrcoef(first, second)[0, 1] ** 2


@pytest.mark.parametrize("measure", [r_squared, d_prime])
def test_ld_decay_is_the_mean_in_each_range_of_distance(samples, measure):
    curves = LdDecay(measure=measure.__name__, bins=4, max_distance=0.8).values(samples)
    for index, trees, genotypes in each_replicate(samples):
        common = np.flatnonzero(abs(genotypes.sum(axis=1) - 20) <= 16)
        pairs = list(itertools.combinations(common, 2))
        distances = [np.ptp(trees.sites_position[list(pair)]) for pair in pairs]
        values = [measure(*genotypes[list(pair)]) for pair in pairs]
        expected = stats.binned_statistic(distances, values, bins=4, range=(0, 0.8)).statistic
        assert curves[index] == pytest.approx(expected, nan_ok=True)


def test_ld_decay_of_real_sequences_skips_missing_and_three_state_sites():
    rows = {"a": "AAANAAAAAA", "b": "ACACAAAAAT", "c": "GGTCAAAAAA", "d": "GGTAAAAAAT"}
    (curve,) = LdDecay(bins=2).values(observe(Alignment.from_sequences(rows)))
    assert curve.tolist() == [1, 0]


def test_tmrca_along_the_locus(samples):
    curves = TmrcaAlongLocus(points=20).values(samples)
    for index, trees, _ in each_replicate(samples):
        assert curves[index].tolist() == [trees.nodes_time[trees.at(x).root] for x in POINTS]


def test_sharing_and_association_round_a_focal_mutation(samples):
    sharing = HaplotypeSharing(points=20).values(samples)
    lengths = SharedHaplotypeLength().values(samples)
    association = FocalDSquared(points=1).values(samples)
    for index, trees, genotypes in each_replicate(samples):
        fits = (genotypes.sum(axis=1) >= 4) & (genotypes.sum(axis=1) <= 20)
        site = np.where(fits, abs(trees.sites_position - 0.5), np.inf).argmin()
        position, carriers = trees.sites_position[site], np.flatnonzero(genotypes[site])
        mrca = trees.at(position).mrca(*carriers)
        assert sharing[index].tolist() == [trees.at(x).num_samples(mrca) for x in POINTS]
        broken = [x.interval for x in trees.trees() if not set(carriers) <= set(x.samples(mrca))]
        left = max((x.right for x in broken if x.right <= position), default=0)
        right = min((x.left for x in broken if x.left > position), default=1)
        assert lengths[index] == pytest.approx(right - left)
        covariances = np.delete(np.cov(genotypes)[site], site)
        slopes = covariances / genotypes[site].var(ddof=1)
        assert association[index, 0] == pytest.approx((slopes**2).max())


def test_two_locus_r_squared_is_the_usual_one_for_two_alleles():
    rng = np.random.default_rng(1)
    model = TwoLocusMutation(first=TwoAllele(theta=2), second=TwoAllele(theta=1))
    samples = model.simulate_batch(TwoLocusGraph(rho=1).sample(12, Constant(), 60, rng), rng)
    with np.errstate(invalid="ignore"):
        expected = [r_squared(*x) for x in zip(*(y.alleles for y in samples.loci), strict=True)]
    assert 0 < np.isnan(expected).sum() < 60
    assert TwoLocusRSquared().values(samples) == pytest.approx(expected, nan_ok=True, abs=1e-12)


def test_two_loci_of_sequences_pool_their_sites():
    rng = np.random.default_rng(1)
    model = TwoLocusMutation(first=InfiniteSites(theta=2), second=InfiniteSites(theta=4))
    samples = model.simulate_batch(TwoLocusGraph(rho=1).sample(9, Constant(), 20, rng), rng)
    means = samples.mismatch @ np.arange(samples.mismatch.shape[1])
    assert means == pytest.approx(samples.mean_pairwise_differences)
    for index, alignment in enumerate(samples.alignments()):
        trees = tree_sequence(samples.genealogies[index], *samples.sites(index))
        assert np.array_equal(trees.genotype_matrix().T, alignment.codes)
        assert (alignment.positions < 0.5).sum() == samples.loci[0].segregating_sites[index]
        copies = np.unique(alignment.codes, axis=0, return_counts=True)[1]
        assert sorted(filter(None, samples.allele_counts[index])) == sorted(copies)


def test_loci_of_different_kinds_give_their_haplotypes_as_alleles():
    rng = np.random.default_rng(1)
    model = TwoLocusMutation(first=InfiniteSites(theta=2), second=TwoAllele(theta=4))
    samples = model.simulate_batch(TwoLocusGraph(rho=1).sample(9, Constant(), 5, rng), rng)
    loci = zip(samples.loci[0].alignments(), samples.loci[1].alleles, strict=True)
    for joint, (first, second) in zip(samples.gene_copies(), loci, strict=True):
        rows = np.column_stack([first.codes, second])
        is_same = (rows[:, None] == rows).all(axis=2)
        assert np.array_equal(joint.alleles[:, None] == joint.alleles, is_same)
