"""`new-plugin`: write a small package that works, for its author to change."""

import keyword
import re
import tempfile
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
    if folder.exists():
        raise CoalkitError(f"{folder} exists already. Choose another name, or move it.")
    try:
        with tempfile.TemporaryDirectory(prefix=".coalkit-", dir=".") as scratch:
            for path, text in _rendered(name, kind).items():
                (Path(scratch) / folder / path).parent.mkdir(parents=True, exist_ok=True)
                (Path(scratch) / folder / path).write_text(text, encoding="utf-8")
            (Path(scratch) / folder).rename(folder)
    except OSError as error:
        raise CoalkitError(f"cannot write {folder} ({error.strerror}). Try elsewhere.") from None
    return folder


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
    files = _FILES | {"example.fasta": "example.fasta"} if "data:" in pieces["example"] else _FILES
    return {"example.yaml": pieces["example"]} | {
        path.format(**words): templates.get_template(f"{template}.jinja").render(pieces | words)
        for path, template in files.items()
    }
