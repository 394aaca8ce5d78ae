"""Adds a set to a dataset's folder: all of its files, or none."""

import contextlib
import functools
import io
import itertools
import json
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.pictures import picture_name, pixels_only
from livek12bench.evaluate.files.storage import locked, write_atomically
from livek12bench.evaluate.files.text import read_text
from livek12bench.evaluate.questions.fields import as_dict
from livek12bench.evaluate.questions.hub import files_under
from livek12bench.evaluate.questions.values import SUBSETS, extra_key, field_of
from livek12bench.evaluate.records import Question
from livek12bench.evaluate.terminal import some

from ..collection import Original
from ..flags import number_of
from .selection import SPLIT, Selection, Selector, published, questions_of, split_names


@dataclass
class Change:
    """To one split."""

    added: list[str] = field(default_factory=list)
    corrected: list[str] = field(default_factory=list)
    count: int = 0


@dataclass(frozen=True)
class ReleaseConfig:
    name: str  # of the set
    folder: Path
    subjects: Sequence[str]  # none: all
    against: Sequence[str]
    paper_dir: Path
    dry_run: bool


@dataclass(frozen=True)
class Split:
    files: list[str]  # relative to the dataset's folder
    count: int
    size: int
    is_written: bool  # by this release


def release(papers: Sequence[Original], config: ReleaseConfig) -> tuple[Selection, dict[str, Change]]:
    folder = config.folder
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --output the dataset's folder, or a new one.")
    with contextlib.nullcontext() if config.dry_run else locked(folder):
        files = _split_files(folder)
        ours = [f"{language}_{config.name}" for language in ("zh", "en")]
        tables = {split: _read_table(files.get(split, [])) for split in ours}
        selection = _select(
            papers, config, files, ours, {k: v for _, sources in tables.values() for k, v in sources.items()}
        )
        schema = _schema_of([file for split in (*ours, *files) for file in files.get(split, [])])
        if lacking := _lacking_columns(list(selection.questions.values()), schema):
            raise InputError(
                f"The splits of {folder} have no column for {some(lacking)}. "
                f"Release into an empty folder, with --against {folder}."
            )
        changes: dict[str, Change] = {}
        contents: dict[Path, bytes | None] = {}
        splits = {split: _split(paths, folder) for split, paths in files.items()}
        schema = _with_exam_columns(schema, selection.questions.values())
        for split, paths in files.items():
            if widened := {path: _widened(path, schema) for path in paths if _lacks_columns(path, schema)}:
                contents |= widened
                size = sum(len(widened[path]) if path in widened else path.stat().st_size for path in paths)
                splits[split] = replace(splits[split], size=size, is_written=True)
        for split, (rows, _) in tables.items():
            new = {
                name: _as_row(one, schema) for name, one in selection.questions.items() if name.startswith(f"{split}_")
            }
            change = Change(
                [name for name in new if name not in rows],
                [name for name in new if name in rows and _differ(rows[name], new[name])],
                len(rows | new),
            )
            changes |= {split: change} if change.count else {}
            if change.added or change.corrected:
                path = f"data/{split}-00000-of-00001.parquet"
                content = _table_bytes(list((rows | new).values()), selection.sources, schema)
                contents |= {**dict.fromkeys(files.get(split, [])), folder / path: content}
                splits[split] = Split([path], change.count, len(content), True)
            elif split in splits:  # in case an earlier release was killed before it wrote the card
                splits[split] = replace(splits[split], is_written=True)
        if changes and not config.dry_run:
            card = folder / "README.md"
            contents[card] = _updated_card(card, splits, schema.names)
            _replace_all(
                {
                    path: content
                    for path, content in contents.items()
                    if not path.exists() or path.read_bytes() != content
                },
                folder,
            )
    return selection, changes


def _split_files(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in files_under(folder) if folder.exists() else ():
        if path.suffix == ".parquet":
            names = SPLIT.findall(path.relative_to(folder).as_posix())
            files[names[-1] if names else ""].append(path)
    if "" in files or (folder.exists() and set(split_names(folder)) - set(files)):
        raise InputError(
            f"{folder} holds data that is not in the hub's layout, as data/zh_2603-00000-of-00001.parquet is. "
            f"Release into an empty folder, with --against {folder}."
        )
    return dict(files)


def _select(
    papers: Sequence[Original],
    config: ReleaseConfig,
    files: Mapping[str, object],
    ours: Sequence[str],
    sources: dict[str, str],
) -> Selection:
    questions = {split: questions_of(str(config.folder), split) for split in files}
    released = [question for split in ours for question in questions.pop(split, ())]
    earlier = itertools.chain(
        *questions.values(), *(published(dataset, config.paper_dir) for dataset in config.against)
    )
    selector = Selector(config.name, config.subjects, released, sources, earlier)
    selector.take(papers)
    return selector.selection


def _split(paths: Sequence[Path], folder: Path) -> Split:
    names = [path.relative_to(folder).as_posix() for path in paths]
    return Split(names, _count_rows(paths), sum(path.stat().st_size for path in paths), False)


def _replace_all(contents: Mapping[Path, bytes | None], folder: Path) -> None:
    """Every file is written before the first is put in place, and a failure after that is undone. None deletes."""
    made = [path for path in (folder, folder / "data") if not path.exists()]
    folder.mkdir(exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=".release-", dir=folder))
    done: list[tuple[Path, Path]] = []
    try:
        for number, (path, content) in enumerate(contents.items()):
            if content is not None:
                write_atomically(stage / f"new-{number}", content)
            if path.exists():
                shutil.copy2(path, stage / f"old-{number}")
        (folder / "data").mkdir(exist_ok=True)
        for number, (path, content) in sorted(enumerate(contents.items()), key=lambda one: one[1][1] is None):
            if content is None:
                path.unlink()
            else:
                (stage / f"new-{number}").replace(path)
            done.append((path, stage / f"old-{number}"))
    except BaseException:
        for path, old in done:
            if old.exists():
                old.replace(path)
            else:
                path.unlink()
        for path in made:
            shutil.rmtree(path, ignore_errors=True)
        raise
    finally:
        shutil.rmtree(stage, ignore_errors=True)


# A split's parquet file, in the schema that the dataset's other splits have.


Cells = dict[str, Any]

_NOTE, _VERSION = b"livek12bench", 1
_ROWS_IN_GROUP = 100  # the hub's viewer reads a whole group, pictures and all


def _schema_of(files: Sequence[Path]) -> Any:
    """`datasets` loads a dataset only if all its splits have one schema. A killed release may have widened some."""
    if files:
        return max((_opened(file).schema_arrow for file in files), key=len)
    from datasets import Features, Image, List, Value

    text = Value("string")
    columns = dict.fromkeys(("id", "set", "subject", "question_type"), text) | {"point_value": Value("float64")}
    columns |= {"question": text, "answer": List(text), "solution": text, "knowledge_points": text}
    return Features(columns | {"images": List(Image()), "subset": List(text)} | _exam_columns()).arrow_schema


@functools.cache
def _exam_columns() -> dict[str, Any]:
    """Those from which steps are marked and a paper is graded."""
    from datasets import List, Value

    text, number, count = Value("string"), Value("float64"), Value("int64")
    return {
        "date": text,
        "paper": text,
        "number": text,
        "paper_total": number,
        "paper_questions": count,
        "points_assumed": Value("bool"),
        "marking_scheme": List({"part": text, "points": number, "criterion": text}),
        "part_points": List({"part": text, "points": number}),
        "partial_points": number,
        "partial_credit": text,
        "points_by_count": List(number),
        "wrong_option_penalty": number,
        "optional_group": text,
        "optional_choice": text,
        "optional_count": count,
    }


def _with_exam_columns(schema: Any, questions: Iterable[Question]) -> Any:
    """An older dataset gains them once a question would lose something without them."""
    from datasets import Features

    new = {name: kind for name, kind in _exam_columns().items() if name not in schema.names}
    needed = new.keys() - {"paper", "number"}
    if not any(values.get(name) for values in map(_values_of, questions) for name in needed):
        return schema
    return Features(Features.from_arrow_schema(schema) | new).arrow_schema


def _lacks_columns(file: Path, schema: Any) -> bool:
    return bool((set(schema.names) - set(_opened(file).schema_arrow.names)) & _exam_columns().keys())


def _widened(file: Path, schema: Any) -> bytes:
    """The file with the columns that it lacks, empty."""
    table = _opened(file).read()
    features = {key: value for key, value in (schema.metadata or {}).items() if key != _NOTE}
    metadata = (table.schema.metadata or {}) | features
    for column in schema:
        if column.name not in table.column_names:
            table = table.append_column(column, pa.nulls(len(table), column.type))
    return _parquet_bytes(table.replace_schema_metadata(metadata))


def _differ(old: Cells, new: Cells) -> bool:
    return any(old.get(name) != value for name, value in new.items())


def _count_rows(files: Sequence[Path]) -> int:
    return sum(_opened(file).metadata.num_rows for file in files)


def _read_table(files: Sequence[Path]) -> tuple[dict[str, Cells], dict[str, str]]:
    """The rows by their ids, and the source of each."""
    rows: dict[str, Cells] = {}
    sources: dict[str, str] = {}
    for file in files:
        table = _opened(file).read()
        note = json.loads((table.schema.metadata or {}).get(_NOTE, "{}"))
        if note.get("version", _VERSION) > _VERSION:
            raise InputError(f"{file} was written by a newer release. Upgrade livek12bench.")
        rows |= {row["id"]: row for row in table.to_pylist()}
        sources |= note.get("sources", {})
    return rows, sources


def _picture_cell(path: Path) -> dict[str, Any]:
    media_type, content = pixels_only(path.read_bytes(), str(path))
    return {"bytes": content, "path": picture_name(path.name, media_type)}


def _values_of(question: Question) -> Cells:
    values = as_dict(question) | {"number": number_of(question.extra)}
    if key := extra_key(question.extra, "date"):
        values["date"] = str(question.date) if question.date and " " not in str(question.date) else values[key]
    if not question.marking_scheme:  # prose, which marks nothing
        values["marking_scheme"] = None
    return values | {name: None for name in _exam_columns() if values.get(name) in ("", [])}


def _as_row(question: Question, schema: Any) -> Cells:
    values = _values_of(question) | {name: question.in_subset(name) for name in SUBSETS}
    values["subset"] = [
        name for name in dict.fromkeys([*SUBSETS, *question.extra.get("subset", ())]) if question.in_subset(name)
    ]
    values["images"] = [_picture_cell(Path(image)) for image in question.images]
    row = {}
    for column in schema:
        name = (field_of(column.name) or [column.name])[0]
        try:
            row[column.name] = _fitted(values.get(name), column.type)
        except (pa.ArrowException, ValueError, TypeError):
            raise InputError(
                f"The dataset's column {column.name} is of type {column.type}, which cannot hold what {question.id} "
                "has. Correct the question, or release into an empty folder with --against."
            ) from None
    return row


def _lacking_columns(questions: Sequence[Question], schema: Any) -> list[str]:
    """Of those that a question cannot do without, and of its subsets."""
    present = {(field_of(name) or [name])[0] for name in schema.names}
    needed = ["id", "question", "answer", *["images"] * any(question.images for question in questions)]
    needed += [name for name in SUBSETS if "subset" not in present and any(one.in_subset(name) for one in questions)]
    return [name for name in needed if name not in present]


def _table_bytes(rows: Sequence[Cells], sources: Mapping[str, str], schema: Any) -> bytes:
    note = {"version": _VERSION, "sources": {row["id"]: sources[row["id"]] for row in rows if row["id"] in sources}}
    schema = schema.with_metadata({**(schema.metadata or {}), _NOTE: json.dumps(note)})
    return _parquet_bytes(pa.Table.from_pylist(rows, schema))


def _parquet_bytes(table: Any) -> bytes:
    content = io.BytesIO()
    pq.write_table(table, content, row_group_size=_ROWS_IN_GROUP)
    return content.getvalue()


def _fitted(value: Any, kind: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)
    if isinstance(value, str) and (pa.types.is_list(kind) or pa.types.is_large_list(kind)):
        value = [part.strip() for part in value.split(";") if part.strip()]
    scalar = pa.scalar(value, kind) if isinstance(value, list) else pa.scalar(value).cast(kind)
    return scalar.as_py()


def _opened(file: Path) -> Any:
    try:
        return pq.ParquetFile(file)
    except pa.ArrowException:
        raise InputError(f"{file} is not a whole parquet file. After a git clone, run git lfs pull.") from None


# The dataset card, README.md. It tells `datasets` where each split is; what a person wrote in it stays.


_HEADER = re.compile(r"\A\s*---\n(.*?\n)?---\n?", re.DOTALL)
_TABLE = re.compile(r"<!-- splits -->.*?<!-- /splits -->", re.DOTALL)
_BODY = """# LiveK12Bench

Questions from recent high-school exam papers, with their keys. A split is a language and a set. An `en` question is a
machine translation of the `zh` one whose id ends alike, if there is one; words inside figures are not translated.

| field | value |
|---|---|
| `id`, `set`, `subject` | as in `zh_2701_math_0001`. An id never changes |
| `question_type` | `multiple_choice`, `fill_in_blank`, `open_ended`, `proving` or `unknown` |
| `point_value`, `points_assumed` | the points, which are assumed from the type where the paper prints none |
| `question`, `images` | the text, with LaTeX, and its figures |
| `answer`, `solution` | the key, one string for each part, and the worked solution. A proof may have no key |
| `marking_scheme`, `part_points` | the points of each step, or else of each part, where the paper prints them |
| `date`, `paper`, `number` | when the paper was set, its name, and the question's number in it |
| `paper_total`, `paper_questions` | the paper's printed total, and how many questions it has, released or not |
| `partial_points`, `partial_credit` | for some right options and no wrong one: points, or `proportional` or `none` |
| `points_by_count`, `wrong_option_penalty` | or the points for 1, 2, 3 right options, less this for each wrong one |
| `optional_group`, `optional_choice`, `optional_count` | electives: the group, the module, how many count (null: 1) |
| `knowledge_points`, `subset` | topics, separated by semicolons; and the subsets that the question is in |

To run a model on a split: `livek12bench run --dataset <this dataset> --split <split> --model <model>`
"""


def _updated_card(path: Path, splits: Mapping[str, Split], columns: Sequence[str]) -> bytes:
    text = read_text(path) if path.exists() else _BODY
    header = _HEADER.match(text)
    try:
        data = (yaml.safe_load(header[1] or "") if header else None) or {}
        _declare(data, splits)
        infos = data.get("dataset_info") or []
        for info in [infos] if isinstance(infos, dict) else infos:
            if {feature["name"] for feature in info.get("features", ())} < set(columns):
                info.pop("features", None)  # `datasets` then takes them from the files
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
