"""Every file of specs/ runs from the command line, and its report draws every figure."""

import json
from fnmatch import fnmatch
from pathlib import Path

import pytest
from click.testing import CliRunner

from coalkit.cli.main import main

SPECS = Path(__file__).parents[1] / "specs"
NAMES = sorted(path.relative_to(SPECS).with_suffix("").as_posix() for path in SPECS.rglob("*.yaml"))
#: What shortens the specs that take over a second. The rest run as they are written.
SHORTER = {
    "abc/*": ["engine.simulations=4000", "engine.validations=20"],
    "abc/growth-or-not": ["engine.accept=0.05"],
    "abc/table19": ["engine.tolerance=0.3"],
    "dating/mcmc-*": ["engine.target_ess=100"],
    "dating/table*": ["engine.draws=2000"],
    "gene-trees/ward-ages": ["engine.replicates=2000"],
    "gene-trees/ward-distances": ["engine.replicates=2000"],
    "gene-trees/ward-exact": ["data.path=../data/tavare_6_4.txt", "mutation.root=unknown"],
    "gene-trees/ward-growth": ["engine.replicates=500"],
    "gene-trees/ward-mcmc": ["engine.target_ess=100"],
    "proposals-race": ["engine.sampler.max_warm_up=20", "engine.sampler.max_draws=20"],
    "simulate/recombination-*": ["engine.replicates=100"],
}
DONE, NOT_CONVERGED = 0, 3


@pytest.mark.parametrize("name", NAMES)
def test_the_spec_runs_and_writes_its_report(name, tmp_path):
    changes = [x for pattern, own in SHORTER.items() if fnmatch(name, pattern) for x in own]
    arguments = ["run", str(SPECS / f"{name}.yaml"), "--out", str(tmp_path), "--workers", "1"]
    arguments += [f"--set={change}" for change in changes]
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code in ((DONE, NOT_CONVERGED) if changes else (DONE,)), done.output
    assert json.loads((tmp_path / "summary.json").read_text(encoding="utf-8"))
    assert (tmp_path / "report.html").exists()
    for report in tmp_path.rglob("report.html"):
        assert "could not be drawn" not in report.read_text(encoding="utf-8")


@pytest.mark.parametrize("pattern", SHORTER)
def test_each_override_still_has_its_spec(pattern):
    assert any(fnmatch(name, pattern) for name in NAMES)
