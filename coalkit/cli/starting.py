"""`examples` and `new-plugin`: write a folder that works, for the user to change."""

import contextlib
import importlib.resources
import keyword
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import jinja2

from coalkit.errors import CoalkitError
from coalkit.registry import installed

_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "{module}.py": "plugin.py",
    "tests/test_{name}.py": "test.py",
}


def write_examples() -> Path:
    """Write ./specs, whole or not at all, and return its path."""
    bundled = Path(str(importlib.resources.files("coalkit_examples") / "data")).parent
    folder = Path("specs")
    with _new_folder(folder) as stage:
        for path in bundled.rglob("*.*"):
            # File by file, so that the copy of a read-only installation can be edited.
            copy = stage / path.relative_to(bundled)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    return folder


def write_package(given_name: str, kind: str) -> Path:
    """Write ./coalkit-NAME, whole or not at all, and return its path."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z\d]*([_-][A-Za-z\d]+)*", given_name) or given_name[60:]:
        raise CoalkitError(
            f"{given_name!r} cannot name a plugin. Use up to 60 letters, digits and underscores, "
            "starting with a letter, as in two_epochs."
        )
    name, folder = given_name.lower().replace("-", "_"), Path(f"coalkit-{given_name}")
    if name in installed().of_kind(kind) or name == "plugins":
        raise CoalkitError(f"the name {name} is taken. Choose another.")
    with _new_folder(folder) as stage:
        for path, text in _rendered(name, kind).items():
            (stage / path).parent.mkdir(parents=True, exist_ok=True)
            (stage / path).write_text(text, encoding="utf-8")
    return folder


@contextlib.contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    if folder.exists():
        raise CoalkitError(f"{folder} exists already. Move it, or run this in another folder.")
    try:
        with tempfile.TemporaryDirectory(prefix=".coalkit-", dir=".") as scratch:
            yield Path(scratch, folder)
            Path(scratch, folder).rename(folder)
    except OSError as error:
        raise CoalkitError(f"cannot write {folder} ({error.strerror}). Try elsewhere.") from None


def _rendered(name: str, kind: str) -> dict[str, str]:
    loader = jinja2.PackageLoader("coalkit.cli", "starters")
    templates = jinja2.Environment(loader=loader, trim_blocks=True, keep_trailing_newline=True)
    class_name = name.title().replace("_", "")
    words = {
        "name": name,
        "kind": kind,
        "module": f"coalkit_{name}",
        "package": f"coalkit-{name.replace('_', '-')}",
        "class_name": class_name + kind.title() * keyword.iskeyword(class_name),
    }
    # A kind's template only sets the pieces that the others put in place.
    pieces = vars(templates.get_template(f"{kind}.jinja").make_module(words))
    files = _FILES | {each: each for each in re.findall(r"example\.\w+", pieces["example"])}
    return {"example.yaml": pieces["example"]} | {
        path.format(**words): templates.get_template(f"{template}.jinja").render(pieces | words)
        for path, template in files.items()
    }
