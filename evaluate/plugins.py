"""Runs the user's Python files: plugins and prompt modules."""

import functools
import hashlib
import importlib
import sys
from collections.abc import Mapping
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from .errors import InputError
from .files.text import read_text

_PUBLIC_PACKAGE = "livek12bench"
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
    _offer_public_names()
    module = ModuleType(f"livek12bench_plugin_{hashlib.sha256(path.encode()).hexdigest()[:12]}")
    module.__file__ = path
    source = source_of(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec"), vars(module))  # noqa: S102 - the user's own code, named by the user
    except Exception as error:
        raise InputError(f"{path} cannot be run: {type(error).__name__}: {error}. Correct it.") from error
    return module


class _PublicNames(MetaPathFinder, Loader):
    """In a checkout this package is `evaluate`; a second copy under its public name would have other classes."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_ours = name == _PUBLIC_PACKAGE or name.split(".")[:2] == [_PUBLIC_PACKAGE, "evaluate"]
        return ModuleSpec(name, self, is_package=True) if is_ours else None

    def exec_module(self, module: ModuleType) -> None:
        if own_name := module.__name__.partition(".")[2]:
            sys.modules[module.__name__] = importlib.import_module(own_name)


@functools.cache
def _offer_public_names() -> None:
    if __package__ == "evaluate":
        sys.meta_path.insert(0, _PublicNames())
