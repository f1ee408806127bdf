"""The manual's Python examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*.md")]
#: Pages whose Python blocks are fragments, or need files that the project does not hold.
FRAGMENTS = {"data.md", "results.md", "statistics.md"}
RUNNABLE = [
    page.relative_to(ROOT).as_posix()
    for page in sorted(PAGES)
    if "```python" in page.read_text("utf-8") and page.name not in FRAGMENTS
]


@pytest.mark.parametrize("page", RUNNABLE)
def test_python_examples_run(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    (tmp_path / "example.py").write_text("\n".join(blocks), "utf-8")
    command = [sys.executable, tmp_path / "example.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
