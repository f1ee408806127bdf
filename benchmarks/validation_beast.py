"""Set coalkit's posterior means beside those of the stored BEAST runs.

If the posteriors are the same, it fails for at most one seed in 100.
"""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

import scipy.stats

import coalkit
from benchmarks.beast_posteriors import DATA, find_alignment
from benchmarks.tables import markdown

FALSE_ALARM = 0.01
TARGET_ESS = 10_000
HEADER = ["Case", "BEAST", "Means", "Largest difference", "Largest z"]


def differences(result: coalkit.Result, estimates: dict[str, Any]) -> list[tuple[float, float]]:
    """Return how far apart each pair of means is: in posterior sd, and in Monte Carlo errors."""
    gaps = []
    for name, theirs in estimates.items():
        ours = result.estimates[name]
        gap = abs(ours.mean - theirs["mean"])
        gaps.append((gap / ours.sd, gap / math.hypot(ours.mcse, theirs["mcse"])))
    return gaps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--real-data", type=Path, default=DATA, metavar="DIR", help="holds the real alignments"
    )
    real_data, rows, scores = parser.parse_args().real_data, {}, []
    for name, case in json.loads((DATA / "posteriors.json").read_text(encoding="utf-8")).items():
        if not (path := find_alignment(case["alignment"], real_data)):
            print(f"Skipped {name}: no {case['alignment']} in --real-data.", file=sys.stderr)
            continue
        data = case["spec"].get("data", {}) | {"path": path}
        spec = case["spec"] | {"data": data, "engine": {"target_ess": TARGET_ESS}}
        result = coalkit.run(spec, seed=2)
        runs = [case[program] for program in ("beast1", "beast2") if program in case]
        sizes, own = zip(
            *(x for run in runs for x in differences(result, run["estimates"])), strict=True
        )
        versions = ", ".join(run["version"] for run in runs)
        rows[name] = [versions, str(len(own)), f"{max(sizes):.3f} sd", f"{max(own):.1f}"]
        scores += own
    print(markdown(HEADER, rows))
    if max(scores) > (limit := scipy.stats.norm.isf(FALSE_ALARM / 2 / len(scores))):
        sys.exit(f"A mean differs from BEAST's by more than {limit:.1f} Monte Carlo errors.")


if __name__ == "__main__":
    main()
