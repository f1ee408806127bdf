"""Time 100,000 accepted draws for each row of Tavaré's Tables 7 to 10. The target is 1 s each.

Run it as `python -m benchmarks.rejection_speed`. Times are the best of three warm runs.
"""

import time
from pathlib import Path

import coalkit

_SPECS = Path(__file__).parents[1] / "specs" / "dating"


def _seconds(spec: Path, workers: int | None) -> tuple[float, float]:
    """Return the wall and the CPU seconds of one run, reading its spec included."""
    wall, cpu = time.perf_counter(), time.process_time()
    coalkit.run(spec, workers=workers)
    return time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    print("| Spec | Accepted | Mean, years | CPU s, one worker | Wall s, all workers |")
    print("| --- | --- | --- | --- | --- |")
    for spec in sorted(_SPECS.glob("table*.yaml")):
        result = coalkit.run(spec, workers=1)
        table, estimates = result.tables["trials"], result.estimates
        rate = table.rows[0][table.columns.index("acceptance_rate")]
        mean = estimates.get("population_tmrca_years", estimates["tmrca_years"]).mean
        cpu = min(_seconds(spec, 1)[1] for _ in range(3))
        wall = min(_seconds(spec, None)[0] for _ in range(3))
        print(f"| {spec.stem} | {rate:.3f} | {mean:,.0f} | {cpu:.2f} | {wall:.2f} |", flush=True)


if __name__ == "__main__":
    main()
