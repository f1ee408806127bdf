"""The plugins of examples/coalkit-example beside built-in ones."""

import functools
import importlib
import sys
from typing import Any

import coalkit
from benchmarks.tables import markdown, number
from benchmarks.wide.samples import SIZES, Sample, Size
from benchmarks.wide.timing import ROOT, Run, seconds_of

_PRIOR = {"prior": "uniform", "lower": 0, "upper": 2}
_DEMOGRAPHIES = {"exponential_growth": "growth_rate", "boom": "speed", "cycles": "amplitude"}
#: Each with the setting that is its amount of work.
_ENGINES: dict[str, tuple[str, int, dict[str, Any]]] = {
    "simulate": ("replicates", 100_000, {"sample_size": 64, "statistics": ["segregating_sites"]}),
    "mcmc": ("max_draws", 2_000, {"chains": 2, "max_warm_up": 500, "target_ess": 10**6}),
    "importance": ("replicates", 20_000, {}),
    "rejection": ("draws", 20_000, {}),
    "abc": ("simulations", 100_000, {"statistics": ["segregating_sites", "haplotypes"]}),
}


@functools.cache
def _register_example() -> None:
    sys.path.append(str(ROOT / "examples" / "coalkit-example"))
    importlib.import_module("coalkit_example").coalkit_register(coalkit.installed())


def _seconds(spec: dict[str, Any], seed: int) -> float:
    """Return the lesser time of two runs, of which the first may have had to compile."""
    return min(seconds_of(lambda: coalkit.run(spec, seed=seed, workers=1)) for _ in range(2))


def demographies_table(run: Run) -> str:
    """Each engine does a set amount of work, with the demography's parameter known or not."""
    _register_example()
    data = {"path": Sample(SIZES["small"], run.seed).as_fasta(run.folder / "sample.fasta")}
    rows = {}
    for engine, (key, amount, settings) in _ENGINES.items():
        for label, value in {"known": 1, "with a prior": _PRIOR}.items():
            if run.only not in (row := f"{engine}, {label}"):
                continue
            spec = {
                "mutation": {"type": "infinite_sites", "theta": {**_PRIOR, "lower": 2, "upper": 20}},
                "engine": {"type": engine, key: amount, **settings},
                **({} if engine == "simulate" else {"data": data}),
            }
            built_in, *others = (
                _seconds({**spec, "demography": {"type": name, field: value}}, run.seed)
                for name, field in _DEMOGRAPHIES.items()
            )
            rows[row] = [f"{built_in:.2f}", *(number(each / built_in) for each in others)]
    return markdown(["64 copies", "exponential_growth, s", "boom, ×", "cycles, ×"], rows)


def proposals_table(run: Run) -> str:
    """A call's cost, with the likelihood that judges it, is what more calls add to a run."""
    _register_example()
    names = ("subtree_move", "larget_simon_local", "node_slide")
    rows: dict[str, list[str]] = {name: [] for name in names if run.only in name}
    for size, weight in (SIZES["small"], 200), (Size(200, 1_000, 20), 50):
        fasta = Sample(size, run.seed).as_fasta(run.folder / "sample.fasta")
        for name, cells in rows.items():
            few, many = (_seconds(_chain(fasta, name, x), run.seed) for x in (1, 1 + weight))
            cells.append(number((many - few) / (2 * 200 * weight) * 1e6))
    return markdown(["µs a call", "64 × 360", "200 × 1,000"], rows)


def _chain(fasta: object, proposal: str, weight: int) -> dict[str, Any]:
    return {
        "data": {"path": fasta},
        "mutation": {"type": "hky", "kappa": 10, "theta_per_site": 0.02},
        "engine": {
            "chains": 2,
            "max_warm_up": 0,
            "max_draws": 200,
            "target_ess": 10**6,
            "proposals": [{"type": "subtree_move"}, {"type": proposal, "weight": weight}],
        },
    }
