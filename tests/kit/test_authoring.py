"""A stranger's routes: a new package, the example package, and a file beside the spec.

Packages are installed by pip into a folder of their own, and used from other processes.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import coalkit
from catalogue import KINDS
from coalkit.cli.main import main

EXAMPLE = Path(__file__).parents[2] / "examples/coalkit-example"


def python(*arguments, site, folder):
    command, environment = (
        [sys.executable, "-m", *arguments],
        os.environ | {"PYTHONPATH": str(site)},
    )
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def install(*packages, site):
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    python("pip", "install", *options, *packages, site=site, folder=site.parent)


def invoke(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return done.exit_code, " ".join(done.output.split())


@pytest.fixture(scope="module")
def starters(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starters")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for kind in KINDS:
            assert invoke("new-plugin", f"my_{kind}", "--kind", kind)[0] == 0
    install(*folder.iterdir(), site=folder / "site")
    return folder


# One process serves them all. The report is left to the first, since it is the same code for each.
RUN_EACH = """
import pathlib, coalkit
for index, path in enumerate(sorted(pathlib.Path().glob("coalkit-*/example.yaml"))):
    result = coalkit.run(path, seed=1, workers=1)
    print(path.parent, result.converged, result.warnings, result.notes, result.methods_text())
    print(coalkit.Spec.of(result.provenance).content(), "=====")
    index or result.write("out")
"""


def test_a_new_package_of_each_kind_passes_its_tests_and_runs_its_example(starters):
    places = {"site": starters / "site", "folder": starters}
    packages = [f"coalkit-my_{kind}" for kind in KINDS]
    options = ["-q", "-p", "no:hypothesispytest", "--rootdir", ".", "-c", os.devnull]
    assert f"{2 * len(KINDS)} passed" in python("pytest", *options, *packages, **places)
    rules = ["--isolated", "--select", "E,F", "--line-length", "100"]
    python("ruff", "check", *rules, *packages, **places)
    (starters / "run_each.py").write_text(RUN_EACH)
    outputs = python("run_each", **places).split("=====")
    for kind, output in zip(KINDS, outputs, strict=False):
        assert f"coalkit-my_{kind} True" in output
        sign = {"check": "only 6 gene copies", "reader": "read as my_reader"}
        assert sign.get(kind, f"'my_{kind}'") in output
    assert len(outputs) == len(KINDS) + 1


@pytest.mark.parametrize(
    ("name", "message"),
    [("../up", "cannot name"), ("2nd", "cannot name"), ("constant", "taken"), ("mine", "exists")],
)
def test_a_name_that_will_not_do_is_refused(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "coalkit-mine").mkdir()
    status, output = invoke("new-plugin", name, "--kind", "demography")
    assert (status, [each.name for each in tmp_path.rglob("*")]) == (2, ["coalkit-mine"])
    assert message in output


def test_the_bundled_examples_are_copied_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert invoke("examples")[0] == 0
    assert "55 gene copies" in invoke("check", "specs/ward.yaml")[1]
    assert "exists already" in invoke("examples")[1]


def test_the_example_package_passes_its_tests_beside_a_broken_one(tmp_path):
    broken = tmp_path / "site/broken-1.dist-info"
    install(EXAMPLE, site=tmp_path / "site")
    broken.mkdir()
    (broken / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (broken / "entry_points.txt").write_text("[coalkit]\nfaulty = broken_module\n")
    (tmp_path / "site/broken_module.py").write_text("import sys\nsys.exit('no licence')\n")
    places = {"site": tmp_path / "site", "folder": tmp_path}
    listed = python("coalkit", "list", **places)
    assert "'faulty' (broken_module) failed to load" in listed
    assert "watterson_bayes" in listed
    options = ["-q", "-p", "no:cacheprovider", "--import-mode=importlib"]
    assert " passed" in python("pytest", *options, EXAMPLE / "tests", **places)


LOCAL = """
import pathlib
import attrs
import coalkit

pathlib.Path(__file__).with_name("ran").touch()

@attrs.frozen(kw_only=True)
class Scaled(coalkit.Statistic):
    def compute(self, samples):
        return 7 + 0 * samples.segregating_sites

@coalkit.hookimpl
def coalkit_register(registry):
    registry.add("NAME", Scaled)
"""


@pytest.fixture
def local(tmp_path):
    engine = {"type": "simulate", "sample_size": 4, "replicates": 9, "statistics": ["mine"]}
    spec = {"plugins": ["mine.py"], "mutation": "infinite_sites", "engine": engine}
    (tmp_path / "spec.yaml").write_text(json.dumps(spec))
    (tmp_path / "mine.py").write_text(LOCAL.replace("NAME", "mine"))
    yield tmp_path
    for module in [name for name in sys.modules if name.startswith("coalkit_local_")]:
        coalkit.installed().forget(module)


def test_a_local_file_runs_only_when_it_is_allowed(local):
    for command in (["check"], ["run", "--out", local / "out"]):
        status, output = invoke(*command, local / "spec.yaml")
        assert (status, (local / "ran").exists()) == (2, False)
        assert "add --allow-plugins" in output
    with pytest.raises(coalkit.SpecError, match="allow_plugins=True"):
        coalkit.run(local / "spec.yaml")
    assert invoke("run", local / "spec.yaml", "--out", local / "out", "--allow-plugins")[0] == 0
    assert str(local) not in (local / "out/report.html").read_text("utf-8")
    again = ["run", local / "out/spec.yaml", "--out", "again", "--allow-plugins"]
    python("coalkit", *again, site="", folder=local)
    assert json.loads((local / "again/summary.json").read_text())["estimates"]["mine"]["mean"] == 7


def test_a_changed_file_is_run_again(local):
    for value in (7, 8):
        (local / "mine.py").write_text(LOCAL.replace("NAME", "mine").replace("7", str(value)))
        assert coalkit.run(local / "spec.yaml", allow_plugins=True).estimates["mine"].mean == value


def test_work_from_before_an_edit_of_the_file_is_not_resumed(local):
    options = {"allow_plugins": True, "checkpoints": coalkit.Checkpoints(local / "at", resume=True)}
    for _ in range(2):
        coalkit.run(local / "spec.yaml", **options)
    (local / "mine.py").write_text(LOCAL.replace("NAME", "mine").replace("7", "8"))
    with pytest.raises(coalkit.CoalkitError, match=r"file of engine\.statistics\.0 was edited"):
        coalkit.run(local / "spec.yaml", **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read .*mine.py"),
        ("x = 1\n1 / 0\n", "mine.py, line 2 failed to load: ZeroDivisionError"),
        ("def f(:\n", "SyntaxError"),
        ("", "no coalkit_register"),
        (LOCAL.replace("NAME", "sfs"), "registers the statistic sfs, which exists"),
    ],
)
def test_a_faulty_local_file_gets_one_message(local, text, message):
    (local / "mine.py").unlink() if text is None else (local / "mine.py").write_text(text)
    with pytest.raises(coalkit.SpecError, match=message):
        coalkit.run(local / "spec.yaml", allow_plugins=True)
