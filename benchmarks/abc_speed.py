"""ABC simulations per CPU second beside pyABC with msprime, and the memory of a long run.

The task is that of specs/abc/theta.yaml: 63 gene copies, infinite sites, S and the haplotypes.
pyABC needs an environment of its own:

    python -m venv ../pyabc && ../pyabc/bin/pip install pyabc msprime
    python -m benchmarks.abc_speed --peer ../pyabc/bin/python [--long]

Both are timed from the start of the analysis to its result, without imports: the best round.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import coalkit
from benchmarks.measure import measure
from benchmarks.tables import markdown, number

SPEC = Path(__file__).parents[1] / "specs" / "abc" / "theta.yaml"
PEER = Path(__file__).parent / "peers" / "pyabc_run.py"
SIMULATIONS, PEER_DRAWS, LONG = 2_000_000, 60, 100_000_000
FLOOR, MOST_BYTES = 200, 1e9


def _coalkit_rate() -> float:
    start = time.process_time()
    coalkit.run(SPEC, settings=[f"engine.simulations={SIMULATIONS}"], workers=1)
    return SIMULATIONS / (time.process_time() - start)


def _peer_rate(python: str) -> float:
    done = measure([python, str(PEER), str(PEER_DRAWS)])
    if done.status:
        sys.exit(f"pyABC did not run:\n{done.output}\n{__doc__}")
    simulations, seconds = map(float, done.output.split()[-2:])
    return simulations / seconds


def _long_run() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "coalkit", "run", str(SPEC), "--out", folder]
        done = measure([*command, "--set", f"engine.simulations={LONG}", "--workers", "1"])
    if done.status:
        sys.exit(done.output)
    seconds, peak = done.usage.cpu_seconds, done.usage.peak_bytes
    print(f"\n{LONG:,} simulations, files included: {seconds:.0f} CPU s, {peak / 1e6:,.0f} MB.")
    return peak < MOST_BYTES


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--peer", help="a Python that has pyabc and msprime")
    parser.add_argument("--long", action="store_true", help=f"also run {LONG:,} simulations")
    parser.add_argument("--rounds", type=int, default=3)
    arguments, is_met = parser.parse_args(), True
    if arguments.peer:
        rates = [(_coalkit_rate(), _peer_rate(arguments.peer)) for _ in range(arguments.rounds)]
        ours, theirs = map(max, zip(*rates, strict=True))
        row = [number(ours), number(theirs), number(ours / theirs), str(FLOOR)]
        print(markdown(["", "coalkit", "pyABC", "ratio", "floor"], {"per CPU second": row}))
        is_met = ours / theirs >= FLOOR
    elif not arguments.long:
        parser.error("give --peer, --long or both")
    if (arguments.long and not _long_run()) or not is_met:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
