"""A split's parquet file, in the schema that the dataset's other splits have."""

import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.fields import as_dict
from livek12bench.evaluate.questions.values import SUBSETS, field_of
from livek12bench.evaluate.records import Question

Cells = dict[str, Any]

_NOTE, _VERSION = b"livek12bench", 1
_ROWS_IN_GROUP = 100  # the hub's viewer reads a whole group, pictures and all


def schema_of(files: Sequence[Path]) -> Any:
    """`datasets` loads a dataset only if all its splits have one schema."""
    if files:
        return _opened(files[0]).schema_arrow
    from datasets import Features, Image, List, Value

    text = Value("string")
    columns = dict.fromkeys(("id", "set", "subject", "question_type"), text) | {"point_value": Value("float64")}
    columns |= {"question": text, "answer": List(text), "solution": text, "knowledge_points": text}
    return Features(columns | {"images": List(Image()), "subset": List(text)}).arrow_schema


def count_rows(files: Sequence[Path]) -> int:
    return sum(_opened(file).metadata.num_rows for file in files)


def read_table(files: Sequence[Path]) -> tuple[dict[str, Cells], dict[str, str]]:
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


def as_row(question: Question, schema: Any) -> Cells:
    values: Cells = as_dict(question) | {name: question.in_subset(name) for name in SUBSETS}
    values["subset"] = [
        name for name in dict.fromkeys([*SUBSETS, *question.extra.get("subset", ())]) if question.in_subset(name)
    ]
    values["images"] = [{"bytes": Path(image).read_bytes(), "path": Path(image).name} for image in question.images]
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


def lacking_columns(questions: Sequence[Question], schema: Any) -> list[str]:
    """Of those that a question cannot do without, and of its subsets."""
    present = {(field_of(name) or [name])[0] for name in schema.names}
    needed = ["id", "question", "answer", *["images"] * any(question.images for question in questions)]
    needed += [name for name in SUBSETS if "subset" not in present and any(one.in_subset(name) for one in questions)]
    return [name for name in needed if name not in present]


def table_bytes(rows: Sequence[Cells], sources: Mapping[str, str], schema: Any) -> bytes:
    note = {"version": _VERSION, "sources": {row["id"]: sources[row["id"]] for row in rows if row["id"] in sources}}
    schema = schema.with_metadata({**(schema.metadata or {}), _NOTE: json.dumps(note)})
    content = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows, schema), content, row_group_size=_ROWS_IN_GROUP)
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
