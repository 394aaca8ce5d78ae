"""Checks the values of one configuration file and lays them over the settings so far."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .errors import InputError
from .settings import ModelSpec, Modes, Price, Settings

LANGUAGES = ("en", "zh")
_LISTS = ("solvers", "verifiers", "critics")
_PATHS = ("paper_dir", "prediction_dir", "metrics_path")
_TABLES = ("vllm_models", "models", "prices", "mode_cfg", "paper_scoring")
NAMES = (*_LISTS, *_PATHS, *_TABLES, "prompt_lang", "dataset", "plugins")


@dataclass(frozen=True)
class Origin:
    file: Path
    folder: Path  # where relative paths start

    def wrong(self, name: str, wanted: str) -> InputError:
        return InputError(f"{self.file}: `{name}` must be {wanted}.")

    def path(self, name: str, value: Any) -> Path:
        if not isinstance(value, str | os.PathLike) or not str(value).strip():
            raise self.wrong(name, 'a path in quotes, such as "."')
        if not str(value).isprintable():
            raise self.wrong(name, "a path; write it with / and not with \\")
        text = str(value).strip().replace("\\", "/")
        return Path(os.path.normpath(self.folder / Path(text).expanduser()))

    def texts(self, name: str, value: Any) -> tuple[str, ...]:
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list | tuple) or not all(isinstance(item, str) and item.strip() for item in items):
            raise self.wrong(name, 'a list of texts, such as ["a", "b"]')
        return tuple(dict.fromkeys(item.strip() for item in items))

    def table(self, name: str, value: Any) -> Mapping[str, Any]:
        if not isinstance(value, Mapping):
            raise self.wrong(name, "a table of names and values")
        return value

    def number(self, name: str, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
            raise self.wrong(name, "a number, 0 or more, without quotes")
        return float(value)


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def read_values(values: Mapping[str, Any], origin: Origin, settings: Settings) -> Settings:
    values = {name: value for name, value in values.items() if value is not None}
    changes: dict[str, Any] = {name: origin.texts(name, values[name]) for name in _LISTS if name in values}
    changes |= {name: origin.path(name, values[name]) for name in _PATHS if name in values}
    if "prompt_lang" in values:
        changes["prompt_lang"] = str(values["prompt_lang"]).strip().lower()
        if changes["prompt_lang"] not in LANGUAGES:
            raise origin.wrong("PROMPT_LANG", '"en" or "zh"')
    if "dataset" in values:
        folder = origin.path("dataset", values["dataset"])
        changes["dataset"] = str(folder if folder.exists() else values["dataset"])
    if "plugins" in values:
        files = origin.texts("plugins", values["plugins"])
        changes["plugins"] = tuple(str(origin.path("plugins", file)) for file in files)
    tables = {name: origin.table(name, values.get(name, {})) for name in _TABLES}
    models = {
        name: _model(f"{table}.{name}", value, origin)
        for table in ("vllm_models", "models")
        for name, value in tables[table].items()
    }
    prices = {name: _price(f"prices.{name}", value, origin) for name, value in tables["prices"].items()}
    weights = {name: origin.number(f"paper_scoring.{name}", value) for name, value in tables["paper_scoring"].items()}
    return dataclasses.replace(
        settings,
        models={**settings.models, **models},
        prices={**settings.prices, **prices},
        paper_scoring={**settings.paper_scoring, **weights},
        modes=_modes(tables["mode_cfg"], origin, settings.modes),
        **changes,
    )


_NOT_PARAMETERS = {
    "api_key": "name the key's variable in api_key_env",
    "api_base": "put base_url beside params",
    "base_url": "put it beside params",
    "model": "put it beside params",
    "messages": "use --prompts",
    "stream": "pass --stream",
    "n": "pass --repeats",
    "num_retries": "pass --retries",
    "max_retries": "pass --retries",
}
_DOTTED_NAME_HINT = '; in TOML, a name with a dot in it needs "quotes"'


def _model(name: str, value: Any, origin: Origin) -> ModelSpec:
    fields = value if isinstance(value, Mapping) else {"base_url": value}
    if set(fields) - {"model", "base_url", "api_key_env", "params"}:
        raise origin.wrong(name, f"a URL, or a table of model, base_url, api_key_env and params{_DOTTED_NAME_HINT}")
    urls = origin.texts(f"{name}.base_url", fields.get("base_url", ()))
    if not all(map(is_url, urls)) or ("base_url" in fields and not urls):
        raise origin.wrong(name, "a URL such as http://localhost:8000/v1, or a list of them")
    for field in ("model", "api_key_env"):
        if not isinstance(fields.get(field, ""), str):
            raise origin.wrong(f"{name}.{field}", "a name in quotes")
    params = origin.table(f"{name}.params", fields.get("params", {}))
    for reserved, cure in _NOT_PARAMETERS.items():
        if reserved in params:
            raise origin.wrong(f"{name}.params", f"without `{reserved}`; {cure}")
    for whole in ("max_tokens", "max_completion_tokens", "seed"):
        if not isinstance(params.get(whole, 0), int):
            raise origin.wrong(f"{name}.params.{whole}", "a whole number without quotes")
    try:
        json.dumps(params)
    except (TypeError, ValueError):
        raise origin.wrong(f"{name}.params", "made of texts, numbers, lists and tables") from None
    return ModelSpec(fields.get("model"), urls, fields.get("api_key_env"), params)


def _price(name: str, value: Any, origin: Origin) -> Price:
    if set(origin.table(name, value)) != {"input", "output"}:
        raise origin.wrong(name, f"a table of input and output, in dollars per million tokens{_DOTTED_NAME_HINT}")
    return Price(origin.number(f"{name}.input", value["input"]), origin.number(f"{name}.output", value["output"]))


def _modes(table: Mapping[str, Any], origin: Origin, modes: Modes) -> Modes:
    """Other keys are passed over, so that the original release's `mode_cfg` can stay as it is."""
    tables = {mode: value for mode, value in table.items() if isinstance(value, Mapping)}
    photo, exam = tables.get("photo", {}), tables.get("exam", {})
    modes = Modes(
        photo.get("picture", modes.photo_name),
        exam.get("picture", modes.page_name),
        exam.get("max_images", modes.most_pages),
    )
    if not all(isinstance(name, str) and "{n}" in name for name in (modes.photo_name, modes.page_name)):
        raise origin.wrong("mode_cfg.<mode>.picture", "a file name with {n} in it")
    if not isinstance(modes.most_pages, int) or modes.most_pages < 1:
        raise origin.wrong("mode_cfg.exam.max_images", "a whole number, 1 or more")
    return modes
