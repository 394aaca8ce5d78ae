"""Builds `Settings` from `constants.py`, then `livek12bench.toml`, then the flags or keywords."""

import difflib
import functools
import importlib
import io
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dotenv import load_dotenv
from pydantic import ConfigDict, TypeAdapter, ValidationError

from .errors import InputError
from .files.text import read_text
from .settings import FIELDS, OPTIONS, Settings, flags_of

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CONFIG_NAME = "livek12bench.toml"
CONFIG_VERSION = 1
_PACKAGE = Path(__file__).resolve().parent
CHECKOUT = _PACKAGE.parent if (_PACKAGE.parent / ".editable").is_dir() else None
# `constants.py` is the user's to edit, so only this copy can tell our choice of judges from theirs.
SHIPPED_JUDGES = {
    "verifiers": ("gpt-6-luna", "gemini-3.5-flash-lite", "qwen3.8-flash", "gpt-6.1-terra"),
    "critics": ("claude-sonnet-4-6", "gemini-3-flash"),
}
# The option behind each name of the configuration, and behind each keyword.
_FILE_NAMES = {
    key: name
    for name, option in OPTIONS.items()
    for key in ((name,) if option.in_file is True else option.in_file or ())
}
KEYWORDS = {
    key.lstrip("-").replace("-", "_"): name
    for name, option in OPTIONS.items()
    if option.help
    for key in (name, *flags_of(name))
}


_is_script = False


def use_checkouts_folders() -> None:
    """For the checkout's scripts. The installed command and the library work in the current directory."""
    global _is_script
    _is_script = True


def load_settings(keywords: Mapping[str, Any] | None = None) -> Settings:
    """A keyword that is None leaves the configuration as it is. Unknown keywords are taken for a benchmark's flags."""
    if keys := _nearest(".env"):
        load_dotenv(stream=io.StringIO(read_text(keys, secret=True)))
    settings = _from_constants()
    named = {role for role, shipped in SHIPPED_JUDGES.items() if getattr(settings, role) != shipped}
    chosen = os.environ.get("LIVEK12BENCH_CONFIG")
    if path := Path(chosen).expanduser().absolute() if chosen else _nearest(CONFIG_NAME):
        values = _read_toml(path)
        settings = _with_file(settings, values, path, path.parent)
        named |= SHIPPED_JUDGES.keys() & values
    given = {key: value for key, value in (keywords or {}).items() if value is not None}
    flags = {KEYWORDS[key]: _read_keyword(key, value) for key, value in given.items() if key in KEYWORDS}
    if "cutoffs" in flags:
        flags["cutoffs"] = settings.cutoffs | flags["cutoffs"]
    return replace(
        settings,
        **flags,
        benchmark_flags={key: value for key, value in given.items() if key not in KEYWORDS},
        from_flags=frozenset(flags),
        named_judges=frozenset(named | SHIPPED_JUDGES.keys() & flags),
    )


def _read_keyword(key: str, value: Any) -> Any:
    try:
        return _validator(KEYWORDS[key]).validate_python({key: value})[key]
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{flags_of(KEYWORDS[key])[0]} cannot be {first['input']!r:.80}: {_reason(first)}.") from None


def _with_file(settings: Settings, values: Mapping[str, Any], file: Path, folder: Path) -> Settings:
    """Relative paths start at `folder`."""
    for key in values.keys() - _FILE_NAMES:
        near = difflib.get_close_matches(key, _FILE_NAMES, n=1)
        cure = f"Did you mean `{near[0]}`?" if near else f"The settings are: {', '.join(_FILE_NAMES)}."
        raise InputError(f"{file}: `{key}` is not a setting. {cure}")
    for key, name in _FILE_NAMES.items():
        if values.get(key) is not None:
            try:
                context = {"folder": folder, "settings": settings}
                value = _validator(name).validate_python({key: values[key]}, context=context)[key]
            except ValidationError as error:
                raise InputError(f"{file}: {_complaint(error.errors())}") from None
            merged: Any = {**getattr(settings, name), **value} if isinstance(value, dict) else value
            settings = replace(settings, **{name: merged})
    return settings


@functools.cache
def _validator(name: str) -> TypeAdapter:
    kind: Any = OPTIONS[name].check or FIELDS[name].type
    return TypeAdapter(dict[str, kind], config=ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True))


def _complaint(errors: list[Any]) -> str:
    """The value is never shown, since it may be a key."""
    error = next((error for error in errors if error["type"] == "extra_forbidden"), errors[0])
    name = ".".join(part for part in error["loc"] if isinstance(part, str))
    if error["type"] != "extra_forbidden":
        return f"`{name}` is wrong: {_reason(error)}."
    fields = "input, output" if error["loc"][0] == "prices" else "model, base_url, api_key_env, params"
    return f'`{name}` is none of {fields}. In TOML, a name with a dot in it needs "quotes".'


def _reason(error: Mapping[str, Any]) -> str:
    """One of pydantic's complaints, as the end of a sentence of ours."""
    return str(error["msg"]).removeprefix("Value error, ").replace("Input should", "it must", 1)


def _from_constants() -> Settings:
    path = _PACKAGE / "constants.py"
    try:
        names = vars(importlib.import_module(".constants", __package__))
    except Exception as error:
        raise InputError(f"{path} cannot be run: {type(error).__name__}: {error}. Correct it.") from error
    folder = _PACKAGE if _is_script else Path.cwd() / "evaluate"
    defaults = {"paper_dir": "../data", "prediction_dir": "../predictions", "metrics_path": "../metrics/metrics.xlsx"}
    values = {name.lower(): value for name, value in names.items() if name.lower() in _FILE_NAMES}
    return _with_file(Settings(), defaults | values, path, folder)


def _nearest(name: str) -> Path | None:
    folders = [Path.cwd(), _PACKAGE.parent] if _is_script else [Path.cwd()]
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        document: Mapping[str, Any] = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes, and Windows paths in 'single' ones."
        ) from error
    values = {name.lower().replace("-", "_"): value for name, value in document.items()}
    if values.pop("version", CONFIG_VERSION) != CONFIG_VERSION:
        raise InputError(f"{path}: this release reads `version = {CONFIG_VERSION}`. Upgrade livek12bench.")
    return values
