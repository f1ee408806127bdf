"""Checkpoints of format 1, as version 0.2.0 wrote them. Never write these again: migrate them."""

import re
import shutil
from pathlib import Path

import pytest

import coalkit

SPECS = sorted((Path(__file__).parents[1] / "data/checkpoints").glob("*.yaml"))


@pytest.mark.parametrize("spec", SPECS, ids=lambda path: path.stem)
def test_a_stored_checkpoint_is_continued(spec, tmp_path):
    raised = re.findall("# extend: (.*)", spec.read_text("utf-8"))
    folder = shutil.copytree(spec.with_suffix(""), tmp_path / "checkpoint")
    checkpoints = coalkit.Checkpoints(folder, resume=True)
    result = coalkit.run(spec, settings=raised, checkpoints=checkpoints)
    assert checkpoints.has_resumed
    assert result.converged
    assert result.estimates["tmrca"].mean > 0
