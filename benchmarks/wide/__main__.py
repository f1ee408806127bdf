"""Time every engine, reader and statistic, strangers' plugins, and the cost of scheduling.

Times are CPU seconds on one worker, once compiled. The seed is fresh unless one is given.
"""

import argparse
import compileall
import secrets
import tempfile
from pathlib import Path

import coalkit
import coalkit_plugins
from benchmarks.wide import commands, plugins, readers, scheduling, statistics
from benchmarks.wide.timing import Run

SECTIONS = {
    "commands": commands.start_up_table,
    "engines": commands.engines_table,
    "readers": readers.table,
    "statistics": statistics.table,
    "demographies": plugins.demographies_table,
    "proposals": plugins.proposals_table,
    "scheduling": scheduling.table,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wide", description=__doc__)
    usual = [name for name in SECTIONS if name != "scheduling"]
    parser.add_argument("sections", nargs="*", help=f"{', '.join(usual)}; scheduling, if named")
    parser.add_argument("--only", default="", metavar="WORD", help="the rows that hold this word")
    parser.add_argument("--seed", type=int, default=1 + secrets.randbelow(1_000_000))
    parser.add_argument("--seconds", type=float, default=60, help="of each run of scheduling")
    args = parser.parse_args()
    if unknown := set(args.sections) - SECTIONS.keys():
        parser.error(f"no section {min(unknown)}. Use some of: {', '.join(SECTIONS)}.")
    # pip leaves byte code, which a checkout may lack.
    for package in (coalkit, coalkit_plugins):
        compileall.compile_dir(package.__path__[0], quiet=1)
    for name in args.sections or usual:
        print(f"## {name}, seed {args.seed}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            run = Run(Path(folder), args.seed, args.only, args.seconds)
            print(SECTIONS[name](run), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
