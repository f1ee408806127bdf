"""Genealogies per CPU second from each generator, beside msprime where it has the model.

Run as `python -m benchmarks.generators_speed [WORD]`, for the rows whose names hold WORD.
"""

import functools
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import msprime
import numpy as np

from benchmarks.tables import markdown, number
from coalkit import Demography, GenealogyGenerator, Uniform
from coalkit_plugins import genealogy as g
from coalkit_plugins.demography import Constant, Expansion, ExponentialGrowth

_SECONDS = 0.2
_TIPS_PER_BATCH = 100_000
_Row = tuple[str, int, GenealogyGenerator, Demography, dict[str, Any] | None]


def rate(draw: Callable[[int], object], batch: int) -> float:
    """Return the better of two timings. The first may include compiling."""
    rates = []
    for _ in range(2):
        start, count = time.process_time(), 0
        while (seconds := time.process_time() - start) < _SECONDS:
            draw(batch)
            count += batch
        rates.append(count / seconds)
    return max(rates)


def draw_with_msprime(sample_size: int, options: dict[str, Any], count: int) -> None:
    individuals = sample_size // options["ploidy"]
    for _ in msprime.sim_ancestry(individuals, num_replicates=count, **options):
        pass


def peer(model: Any, size: float = 1, growth_rate: float = 0, ploidy: int = 1) -> dict[str, Any]:
    demography = msprime.Demography.isolated_model([size], growth_rate=[growth_rate])
    return {"model": model, "demography": demography, "ploidy": ploidy}


def rows() -> Iterator[_Row]:
    flat, growth = Constant(), ExponentialGrowth(growth_rate=10)
    expansion = Expansion(ancestral_size=0.2, onset=0.2)
    beta, dirac = msprime.BetaCoalescent(alpha=1.5), msprime.DiracCoalescent(psi=0.1, c=100)
    for n in (10, 100, 10_000):
        yield "beta", n, g.BetaCoalescent(alpha=1.5), flat, peer(beta)
        yield "dirac", n, g.DiracCoalescent(fraction=0.1, kingman_mass=0.5), flat, peer(dirac)
        # msprime's cost grows as the square of N.
        size = min(10 * n, 20_000)
        model = g.WrightFisher(population_size=size)
        yield f"wright_fisher, N = {size:,}", n, model, flat, peer("dtwf", size / 2, 0, 2)
        options = peer("dtwf", size / 2, np.log(5) / (0.2 * size), 2)
        options["demography"].add_population_parameters_change(0.2 * size, growth_rate=0)
        yield f"wright_fisher, N = {size:,}, expansion", n, model, expansion, options
    # At this size msprime's pairs merge at rate 1.
    options = peer(beta, 0.394, 10)
    yield "beta, growth", 100, g.BetaCoalescent(alpha=1.5, size_exponent=0.5), growth, options
    alone = {
        "wright_fisher, N = 1e6": g.WrightFisher(population_size=10**6),
        "lambda, a density": g.LambdaCoalescent(
            measure=(g.LambdaPart(fraction=Uniform(lower=0, upper=1)),)
        ),
        "xi": g.XiCoalescent(measure=(g.XiPart(fractions=(0.05,) * 4),)),
        "cannings, moran, N = 1e6": g.Cannings(population_size=10**6, offspring=g.Moran()),
        "cannings, geometric, N = 1e6": g.Cannings(population_size=10**6, offspring=g.Geometric()),
        "galton_watson, pcr": g.GaltonWatson(offspring=g.PCR(efficiency=0.8), generations=30),
    }
    for name, generator in alone.items():
        for n in (100, 10_000):
            yield name, n, generator, flat, None


def main(word: str = "") -> None:
    table, rng = {}, np.random.default_rng(1)
    for name, n, generator, demography, options in rows():
        if word not in name:
            continue
        draw = functools.partial(generator.sample, n, demography, rng=rng)
        ours = [
            rate(draw, max(_TIPS_PER_BATCH // n, 1) if n < 1000 or options else 1),
            rate(draw, 1),
        ]
        cells = [*map(number, ours), "", "", ""]
        if options:
            draw = functools.partial(draw_with_msprime, n, options)
            single = rate(draw, 1)
            theirs = [rate(draw, 5_000 // n) if n < 5_000 else single, single]
            cells[2:] = map(number, (theirs[0], ours[0] / theirs[0], ours[1] / theirs[1]))
        table[f"{name}, n = {n:,}"] = cells
    header = ["per CPU second", "coalkit", "one a call", "msprime", "ratio", "ratio, one a call"]
    print(markdown(header, table))


if __name__ == "__main__":
    main(*sys.argv[1:])
