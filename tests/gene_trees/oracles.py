"""Random gene trees, and the recursion (5.7.1) taken word for word from the notes."""

import functools

import numpy as np

import coalkit
from coalkit_plugins.demography import Constant
from coalkit_plugins.genealogy import Kingman
from coalkit_plugins.mutation import InfiniteSites


def random_sample(sample_size, theta, rng, demography=None):
    genealogy = Kingman().sample(sample_size, demography or Constant(), 1, rng)[0]
    return InfiniteSites(theta=theta).simulate(genealogy, rng)


def sample_of(haplotypes, counts):
    """Return the alignment of rows of 0 (ancestral) and 1."""
    codes = np.repeat(np.array(haplotypes, np.uint8), counts, axis=0)
    return coalkit.Alignment(
        names=tuple(map(str, range(len(codes)))),
        codes=codes,
        length=None,
        alphabet=coalkit.BINARY,
        ancestral=np.zeros_like(codes[0]),
    )


def by_the_book(tree, theta):
    """Return p(T, n) of a rooted tree, the mean and variance of its TMRCA, and the states seen."""

    @functools.cache
    def moments(sample):
        if len(sample) == 1:
            return np.array([1.0, 0, 0])
        total = np.zeros(3)
        for index, path in enumerate(sample):
            rest = sample[:index] + sample[index + 1 :]
            if path in rest:
                total += rest.count(path) * moments(rest)
            elif path and not any(path[0] in other for other in rest):
                total += theta * moments(tuple(sorted((*rest, path[1:]))))
        wait = 2 / (len(sample) * (len(sample) - 1 + theta))
        p, first, second = total * wait / 2
        return np.array([p, first + wait * p, second + 2 * wait * first + 2 * wait**2 * p])

    paths = [tuple(tree.path(vertex)) for vertex in tree.newest.repeat(tree.counts)]
    p, first, second = moments(tuple(sorted(paths)))
    return p, first / p, second / p - (first / p) ** 2, moments.cache_info().currsize


def alleles_of(counts):
    alleles = np.arange(len(counts)).repeat(counts)
    labels = tuple(f"allele{allele + 1}" for allele in alleles)
    return coalkit.Alleles(
        names=tuple(map(str, range(len(labels)))), labels=labels, alleles=alleles
    )
