"""Runs the user's Python files: plugins and prompt modules."""

import functools
import hashlib
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from .errors import InputError
from .files.text import read_text

_sources: dict[str, str] = {}


def source_of(path: str) -> str:
    if path not in _sources:
        _sources[path] = read_text(Path(path))
    return _sources[path]


def supply_sources(sources: Mapping[str, str]) -> None:
    """For a worker, which may not have the driver's disk."""
    _sources.update(sources)


@functools.cache
def run_file(path: str) -> ModuleType:
    """The module's name follows from its path, so that a worker process can unpickle its functions."""
    module = ModuleType(f"livek12bench_plugin_{hashlib.sha256(path.encode()).hexdigest()[:12]}")
    module.__file__ = path
    source = source_of(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec"), vars(module))  # noqa: S102 - the user's own code, named by the user
    except Exception as error:
        raise InputError(f"{path} cannot be run: {type(error).__name__}: {error}. Correct it.") from error
    return module
