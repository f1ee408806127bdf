"""Time what surrounds the sampler: compiling, start-up, each interface, and strangers' plugins."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import attrs
import numpy as np

import coalkit
from benchmarks.measure import BenchmarkError, Usage, measure
from coalkit_plugins.demography import ExponentialGrowth
from coalkit_plugins.mcmc import MCMC
from coalkit_plugins.mutation import HKY

DATA = Path(__file__).parents[1] / "tests" / "data" / "beast"
COALKIT = (sys.executable, "-m", "coalkit")


def _time(*command: object, repeats: int = 5) -> Usage:
    runs = [measure([str(part) for part in command]) for _ in range(repeats)]
    if runs[0].status not in (0, 3):
        raise BenchmarkError(runs[0].output)
    return sorted((run.usage for run in runs), key=lambda usage: usage.wall_seconds)[repeats // 2]


def time_commands(folder: Path) -> dict[str, Usage]:
    os.environ["COALKIT_CACHE"] = str(folder / "compiled")
    options = ("--out", folder / "out", "--overwrite", "--seed", 1)
    small = (*COALKIT, "analyze", DATA / "small.fasta", *options)
    no_sampling = ("--set", "engine={max_draws: 500, max_warm_up: 0, target_ess: 1}")
    times = {
        "first `analyze` of `small`, compiling": _time(*small, repeats=1),
        "`coalkit --help`": _time(*COALKIT, "--help"),
        "start-up and report (500 draws a chain)": _time(*small, *no_sampling),
    }
    for name in ("small", "medium"):
        path, spec = DATA / f"{name}.fasta", folder / "spec.yaml"
        spec.write_text(f"data: {{path: '{path}'}}\nmutation: {{site_rates: gamma}}")
        script = f"import coalkit; coalkit.run({str(spec)!r}, seed=1)"
        script += f".write({str(folder / 'out')!r}, overwrite=True)"
        times[f"`{name}` by `analyze`"] = _time(*COALKIT, "analyze", path, *options)
        times[f"`{name}` by a spec"] = _time(*COALKIT, "run", spec, *options)
        times[f"`{name}` from Python"] = _time(sys.executable, "-c", script)
    return times


@attrs.frozen(kw_only=True)
class SizeAlone(coalkit.Demography):
    growth_rate: float

    def relative_size(self, time: coalkit.Floats) -> coalkit.Floats:
        return np.exp(-self.growth_rate * time)


@attrs.frozen(kw_only=True)
class InPython(ExponentialGrowth):
    """numba cannot compile a call of `super`."""

    def relative_size(self, time: coalkit.Floats) -> coalkit.Floats:
        return super().relative_size(time)

    def intensity(self, time: coalkit.Floats) -> coalkit.Floats:
        return super().intensity(time)

    def inverse_intensity(self, intensity: coalkit.Floats) -> coalkit.Floats:
        return super().inverse_intensity(intensity)


def time_demography(demography: type[coalkit.Demography]) -> float:
    """Return the CPU seconds of 2,000 iterations on `medium`, on one worker."""
    prior = coalkit.Uniform(lower=0, upper=1000)
    model = coalkit.Model(demography=demography(growth_rate=prior), mutation=HKY(kappa=10))
    data = coalkit.read(DATA / "medium.fasta")
    engine = MCMC(chains=2, max_warm_up=500, max_draws=500)
    seconds = []
    for _ in range(3):
        start = time.process_time()
        engine.run(model, data, seed=1, workers=1)
        seconds.append(time.process_time() - start)
    return statistics.median(seconds)


def main() -> None:
    print("| growth on `medium` | time, relative to the built-in |\n| --- | ---: |")
    built_in = time_demography(ExponentialGrowth)
    for label, demography in {"called in Python": InPython, "by size alone": SizeAlone}.items():
        print(f"| {label} | {time_demography(demography) / built_in:.1f} |")
    print("\n| command | wall s | CPU s | peak MB |\n| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        for label, used in time_commands(Path(folder)).items():
            megabytes = used.peak_bytes / 1e6
            print(
                f"| {label} | {used.wall_seconds:.2f} | {used.cpu_seconds:.2f} | {megabytes:.0f} |"
            )


if __name__ == "__main__":
    main()
