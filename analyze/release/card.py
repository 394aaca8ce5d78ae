"""The dataset card, README.md. It tells `datasets` where each split is; what a person wrote in it stays."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.text import read_text

_HEADER = re.compile(r"\A\s*---\n(.*?\n)?---\n?", re.DOTALL)
_TABLE = re.compile(r"<!-- splits -->.*?<!-- /splits -->", re.DOTALL)
_BODY = """# LiveK12Bench

Questions from recent high-school exam papers, with their keys. A split is a language and a set. An `en` question is a
machine translation of the `zh` one whose id ends alike, if there is one; words inside figures are not translated.

| field | value |
|---|---|
| `id`, `set`, `subject` | as in `zh_2701_math_0001`. An id never changes |
| `question_type` | `multiple_choice`, `fill_in_blank`, `open_ended`, `proving` or `unknown` |
| `point_value` | as the paper states it; null if it does not |
| `question`, `images` | the text, with LaTeX, and its figures |
| `answer`, `solution` | the key, one string for each part, and the paper's worked solution |
| `knowledge_points`, `subset` | topics, separated by semicolons; and the subsets that the question is in |

To have a model sit a split: `livek12bench run --dataset <this dataset> --split <split> --model <model>`
"""


@dataclass(frozen=True)
class Split:
    files: list[str]  # relative to the dataset's folder
    count: int
    size: int
    is_written: bool  # by this release


def updated_card(path: Path, splits: Mapping[str, Split]) -> bytes:
    text = read_text(path) if path.exists() else _BODY
    header = _HEADER.match(text)
    try:
        data = (yaml.safe_load(header[1] or "") if header else None) or {}
        _declare(data, splits)
    except (yaml.YAMLError, AttributeError, TypeError, KeyError):
        raise InputError(
            f"{path} has a header that is not a dataset card's YAML. Correct or delete the header."
        ) from None
    rows = [f"| `{name}` | {split.count} |" for name, split in sorted(splits.items())]
    table = "\n".join(["<!-- splits -->", "| split | questions |", "|---|---|", *rows, "<!-- /splits -->"])
    body = text[header.end() :] if header else text
    body = _TABLE.sub(table, body) if _TABLE.search(body) else f"{body.rstrip()}\n\n{table}\n"
    return f"---\n{yaml.safe_dump(data, allow_unicode=True, sort_keys=False)}---\n{body}".encode()


def _declare(data: dict[str, Any], splits: Mapping[str, Split]) -> None:
    languages = data.get("language") or []
    data["language"] = list(
        dict.fromkeys([*([languages] if isinstance(languages, str) else languages), *(name[:2] for name in splits)])
    )
    is_new = not data.get("configs")
    configs = data["configs"] = data.get("configs") or [{"config_name": "default", "data_files": []}]
    infos = data.get("dataset_info") or []
    for name, split in sorted(splits.items()):
        if not split.is_written and not is_new:
            continue
        config = next((one for one in configs if one["config_name"] == name), None)
        if config is None and configs[0]["config_name"] in splits:  # a config for each split
            configs.append(config := {"config_name": name, "data_files": [{"split": name}]})
        if config is None:
            config = next((one for one in configs if one.get("default") or one["config_name"] == "default"), configs[0])
        files = config.get("data_files")
        if not isinstance(files, list) or not all(isinstance(one, dict) for one in files):
            files = config["data_files"] = [{"split": other, "path": one.files} for other, one in splits.items()]
        called = files[0]["split"] if config["config_name"] == name else name
        _put(files, "split", {"split": called, "path": split.files[0] if len(split.files) == 1 else split.files})
        # `datasets` refuses a dataset whose sizes differ from those that its card states.
        for info in [infos] if isinstance(infos, dict) else infos:
            if "splits" in info and info.get("config_name", "default") == config["config_name"] and split.is_written:
                _put(info["splits"], "name", {"name": called, "num_bytes": split.size, "num_examples": split.count})
                info["download_size"] = sum(one.size for one in splits.values())
                info["dataset_size"] = sum(one.get("num_bytes", 0) for one in info["splits"])


def _put(entries: list[dict[str, Any]], key: str, entry: dict[str, Any]) -> None:
    at = next((at for at, one in enumerate(entries) if one[key] == entry[key]), len(entries))
    entries[at : at + 1] = [entry]
