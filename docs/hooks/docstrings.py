"""A griffe extension for docstrings, which are plain text with `code` spans and not Markdown."""

import re
from typing import Any

import griffe


class PlainText(griffe.Extension):
    def on_object(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            # Odd pieces are code spans or indented lines, which Markdown leaves alone.
            pieces = re.split(r"(`[^`]*`|^ {4}.*)", obj.docstring.value, flags=re.MULTILINE)
            pieces[::2] = [re.sub(r"[*\[\]]", r"\\\g<0>", each) for each in pieces[::2]]
            obj.docstring.value = "".join(pieces)
