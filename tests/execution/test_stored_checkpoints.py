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


def test_rejection_resumes_alike_if_its_blocks_have_changed_in_size(tmp_path, monkeypatch):
    def resumed(name):
        checkpoints = coalkit.Checkpoints(shutil.copytree(stored, tmp_path / name), resume=True)
        settings = ["engine.draws=30000"]
        return coalkit.run(f"{stored}.yaml", settings=settings, checkpoints=checkpoints).estimates

    stored = SPECS[0].with_name("rejection")
    expected = resumed("as it was")
    monkeypatch.setattr("coalkit_plugins.rejection.sampler._BLOCK_WORK", 1_000)
    assert resumed("changed") == expected
