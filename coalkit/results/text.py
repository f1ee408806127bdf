"""Make other people's text safe to put in a file, a file's name or a terminal."""

import re

_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """Return the text with a space for each tab, line break or other character without a shape."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def inert(text: str) -> str:
    """Return a one-line cell that a spreadsheet shows as text, and never runs as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip(' "').startswith(_FORMULA_STARTS) else text


def file_stems(labels: list[str]) -> list[str]:
    """Return a short name for each label that any file system accepts and keeps apart."""
    stems: dict[str, str] = {}
    for label in labels:
        stem = wanted = re.sub(r"[^\w.=+-]+", "_", label, flags=re.ASCII)[:80].strip("._") or "_"
        number = 1
        while stem.lower() in stems:
            number += 1
            stem = f"{wanted}-{number}"
        stems[stem.lower()] = stem
    return list(stems.values())
