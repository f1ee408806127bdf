"""Read YAML strictly, keeping the line of each key.

PyYAML parses, but its loaders are not used: they read `1e-8` as text and `no` as false, keep the
last of two equal keys, and expand aliases without limit. Scalars here follow YAML 1.2.
"""

import copy
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import attrs
import yaml

from coalkit.errors import SpecError, join_keys

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
# Pasted text has no-break spaces where YAML needs plain ones. One inside a name stays.
_PASTED_SPACE = re.compile(r"(?<![\w.])[\xa0\u2007\u202f]|[\xa0\u2007\u202f](?![\w.])")
_INTEGER = re.compile(r"[-+]?\d[\d_]{0,99}(?<!_)")
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$|[-+]?\.(inf|Inf|INF|nan|NaN|NAN)$")


@attrs.define
class Document:
    """Plain mappings, lists and scalars, and where each came from."""

    content: Any
    #: For each dotted path, the file and line, or the option, that gave it.
    places: dict[str, str] = attrs.field(factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                raw = file.read(MAX_BYTES + 1)
        except OSError as error:
            problem = f"cannot read this spec ({error.strerror}). Check the path."
            raise SpecError(problem, place=str(path)) from None
        if len(raw) > MAX_BYTES:
            problem = (
                f"a spec may hold {MAX_BYTES:,} bytes. Keep data in a file named by data.path."
            )
            raise SpecError(problem, place=str(path))
        return cls.parse(raw, str(path))

    @classmethod
    def parse(cls, text: str | bytes, name: str) -> Self:
        try:
            if isinstance(text, bytes):
                text = text.decode(yaml.reader.Reader(text).encoding)
            events = yaml.parse(_PASTED_SPACE.sub(" ", text), Loader=yaml.BaseLoader)
            builder = _Builder(events, name)
            return cls(builder.document(), builder.places | {"": name})
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = (
                f"not valid YAML ({error.problem}). Check the brackets, and indent with spaces."
            )
            raise SpecError(problem, place=f"{name}:{line}") from None
        except yaml.YAMLError:
            raise SpecError("not a text file. Save the spec as UTF-8.", place=name) from None

    def set(self, key: str, value: Any, place: str) -> None:
        """Put a value at a dotted path, making mappings on the way."""
        *parents, last = key.split(".")
        if len(parents) >= MAX_DEPTH or not all([*parents, last]):
            raise SpecError(
                "write the key as names joined by dots, as in engine.chains.", place=place
            )
        holder = self.content
        for depth, part in enumerate(parents):
            slot = _slot(holder, part, place)
            inner = holder[slot] if isinstance(holder, list) else holder.get(slot)
            if not isinstance(inner, dict | list):
                # A bare name is short for {type: name}.
                holder[slot] = inner = {"type": inner} if isinstance(inner, str) else {}
                self.places[join_keys(*parents[: depth + 1])] = place
            holder = inner
        holder[_slot(holder, last, place)] = value
        kept = {path: old for path, old in self.places.items() if not path.startswith(f"{key}.")}
        self.places = kept | {key: place}

    def assign(self, assignment: str) -> None:
        """Apply `KEY=VALUE`, whose value is YAML."""
        place = f"--set {assignment[:80]}"
        key, equals, text = assignment.partition("=")
        if not equals:
            raise SpecError("write it as KEY=VALUE, as in engine.target_ess=1000.", place=place)
        try:
            value = Document.parse(text, place).content
        except SpecError as error:
            raise SpecError(error.problem, error.key, place) from None
        self.set(key.strip(), value, place)

    def locate(self, error: SpecError) -> SpecError:
        """Return the error with the place of its key, or of the nearest mapping that holds it."""
        path = error.key
        while path and path not in self.places:
            path = path.rpartition(".")[0]
        return SpecError(error.problem, error.key, error.place or self.places.get(path, ""))


def _slot(holder: Any, part: str, place: str) -> Any:
    if not isinstance(holder, list):
        return part
    if not part.isdecimal() or int(part) >= len(holder):
        raise SpecError(f"{part!r} must be a position from 0 to {len(holder) - 1}.", place=place)
    return int(part)


@attrs.define
class _Builder:
    events: Iterator[Any]
    name: str
    places: dict[str, str] = attrs.field(factory=dict)
    #: For each anchor, its value, the number of values in it, and how deep they go.
    anchors: dict[str, tuple[Any, int, int]] = attrs.field(factory=dict)
    num_values: int = 0
    deepest: int = 0

    def document(self) -> Any:
        contents: list[Any] = []
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                if contents:
                    raise self._error(event, "", "a second document starts here. Keep only one.")
                contents.append(self._value(event, "", 0))
        return contents[0] if contents else None

    def _place(self, event: Any) -> str:
        return f"{self.name}:{event.start_mark.line + 1}"

    def _error(self, event: Any, path: str, problem: str) -> SpecError:
        return SpecError(problem, path, self._place(event))

    def _count(self, event: Any, num_values: int, depth: int) -> None:
        self.num_values += num_values
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self._error(event, "", f"nested over {MAX_DEPTH} deep. Check the brackets.")
        if self.num_values > MAX_VALUES:
            raise self._error(event, "", f"a spec may hold {MAX_VALUES:,} values. Use fewer.")

    def _value(self, event: Any, path: str, depth: int) -> Any:
        self.places.setdefault(path, self._place(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._error(event, path, f"define &{event.anchor} before its alias.")
            value, num_values, height = self.anchors[event.anchor]
            self._count(event, num_values, depth + height)
            return copy.deepcopy(value)
        if event.tag is not None:
            raise self._error(event, path, f"specs take no tags. Remove {event.tag}.")
        num_before, deepest_before, self.deepest = self.num_values, self.deepest, 0
        self._count(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            items = enumerate(self._until(yaml.SequenceEndEvent))
            value = [self._value(item, join_keys(path, index), depth + 1) for index, item in items]
        else:
            value = self._mapping(path, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.num_values - num_before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return value

    def _mapping(self, path: str, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._until(yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, path, "a key must be a plain name.")
            inner = join_keys(path, key.value)
            if key.value in mapping:
                problem = f"this key is already given at {self.places[inner]}. Keep one of them."
                raise self._error(key, inner, problem)
            self.places[inner] = self._place(key)
            mapping[key.value] = self._value(next(self.events), inner, depth)
        return mapping

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text.replace("_", ""))
    if _FLOAT.match(text):
        return float(text.lower().replace(".inf", "inf").replace(".nan", "nan"))
    return text


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Quote whatever would not be read back as text.
        style = None if isinstance(_scalar(data), str) else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def to_yaml(content: Any) -> str:
    """Return YAML that `Document.parse` reads back as `content`."""
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=100)
