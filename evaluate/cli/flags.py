"""Turns the options of `settings.py` into a command's flags, and the parsed flags back into `Settings`."""

import argparse
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from ..benchmarks import DEFAULT_BENCHMARK, all_benchmarks
from ..config import load_settings
from ..settings import FIELDS, OPTIONS, QUESTIONS, Settings, flags_of


def add_options(parser: argparse.ArgumentParser, *wanted: str, **helps: str) -> None:
    """`wanted` are groups or single options. `helps` adds single options with a help text for this command."""
    for item in (*helps, *wanted):
        names = [item] if item in OPTIONS else [name for name, option in OPTIONS.items() if option.group == item]
        place = parser if item in OPTIONS else parser.add_argument_group(item)
        for name in names:
            _add(parser, place, *flags_of(name), dest=name, help=helps.get(name, OPTIONS[name].help), **_shape(name))
        if item == QUESTIONS:
            _add_benchmark_flags(parser)


def settings_of(flags: argparse.Namespace) -> Settings:
    """From the flags that `add_options` added. A command's other flags are its own to read."""
    settings = load_settings({name: getattr(flags, name) for name in flags.option_names})
    return replace(settings, typed=flags.typed, owns_process=True)


def path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _add(parser: argparse.ArgumentParser, place: Any, *flags: str, dest: str, **keywords: Any) -> None:
    place.add_argument(*flags, dest=dest, default=None, **keywords)
    parser.set_defaults(option_names=(*parser.get_default("option_names"), dest))


def _shape(name: str) -> dict[str, Any]:
    """What `argparse` has to know of the option's type. Values are checked later, as keywords are."""
    kinds = list(_parts(FIELDS[name].type))
    if bool in kinds:
        return {"action": "store_true"}
    shape: dict[str, Any] = {"metavar": OPTIONS[name].metavar}
    shape["choices"] = next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), None)
    if any(get_origin(kind) in (tuple, list) for kind in kinds) or isinstance(getattr(Settings(), name), dict):
        shape |= {"nargs": "*" if name == "models" else "+", "action": "extend"}
    return shape


def _parts(kind: Any) -> Iterator[Any]:
    yield kind
    for argument in get_args(kind):
        yield from _parts(argument)


def _add_benchmark_flags(parser: argparse.ArgumentParser) -> None:
    """Every benchmark's flags parse, so that a wrong one gets its cure, but `--help` shows only the chosen one's."""
    benchmarks = all_benchmarks(load_settings().plugins)
    words = [part.lower() for word in parser.get_default("typed") for part in word.split("=")]
    named = dict(itertools.pairwise(words)).get("--benchmark", DEFAULT_BENCHMARK)
    group = parser.add_argument_group("the benchmark")
    benchmark_help = OPTIONS["benchmark"].help
    _add(parser, group, "--benchmark", dest="benchmark", choices=benchmarks, type=str.lower, help=benchmark_help)
    native_help = argparse.SUPPRESS if named == DEFAULT_BENCHMARK else OPTIONS["native"].help
    _add(parser, group, "--native", dest="native", metavar="PATH", help=native_help)
    own = {flag.option: flag for flag in getattr(benchmarks.get(named), "flags", ())}
    for option, flag in ({flag.option: flag for one in benchmarks.values() for flag in one.flags} | own).items():
        shown = flag.help if option in own else argparse.SUPPRESS
        _add(parser, group, *flag.names, dest=option, help=shown, **flag.settings)
