"""Plugins in a Python file that a spec names. Loading one runs it, so the user must allow that."""

import hashlib
import sys
import traceback
import types
from collections.abc import Iterable
from pathlib import Path

from coalkit.errors import SpecError
from coalkit.registry.catalogue import Registry
from coalkit.registry.discovery import installed, register

_PREFIX = "coalkit_local_"
#: The digest of each file as it was last run, by the name of its module.
_digests: dict[str, str] = {}


def load_local(path: Path) -> None:
    """Run the file, unless it has been run as it now is, and register its components."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise SpecError(f"cannot read {path} ({error.strerror}). Check the path.") from None
    name, digest = _PREFIX + _digest(bytes(path.resolve())), _digest(source)
    if _digests.get(name) == digest:
        return
    _digests.pop(name, None)
    installed().forget(name)
    own = _run(name, path.resolve(), source)
    for kind in own.kinds():
        if taken := own.of_kind(kind).keys() & installed().of_kind(kind).keys():
            raise SpecError(f"{path} registers the {kind} {min(taken)}, which exists. Rename it.")
    for kind in own.kinds():
        for each, component in own.of_kind(kind).items():
            installed().add(each, component)
    _digests[name] = digest


def is_local(component: type) -> bool:
    return component.__module__.startswith(_PREFIX)


def files_of(components: Iterable[object]) -> tuple[Path, ...]:
    """Return the local files that these components came from."""
    modules = dict.fromkeys(type(each).__module__ for each in components if is_local(type(each)))
    return tuple(Path(sys.modules[name].__file__ or "") for name in modules)


def digest_of(component: type) -> str:
    """Return the digest of the local file of a class, as it was when it was run."""
    return _digests.get(component.__module__, "")


def _run(name: str, path: Path, source: bytes) -> Registry:
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__, own = str(path), Registry()
    try:
        exec(compile(source, path, "exec"), vars(module))
        register(module, own)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {each.lineno}" for each in frames if each.filename == str(path)]
        problem = f"{path}{''.join(lines[-1:])} failed to load: {type(error).__name__}: {error}."
        raise SpecError(f"{problem} Repair it.") from None
    return own


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
