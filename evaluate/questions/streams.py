"""A split's records, a few at a time, with each picture still the bytes that it was stored as."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

_BATCH_ROWS = 16

Records = Iterator[dict[str, Any]]


def streamed(builder: Any, split: str) -> Records:
    """From the files that a `datasets` builder resolved, without its copy of every split in Arrow's format."""
    from datasets.data_files import DataFilesDict

    config, files = builder.config, builder.config.data_files[split]
    if builder.name == "parquet" and not (config.columns or config.filters) and all(map(_is_parquet, files)):
        return _parquet_records(files)
    # Alone, so that its columns are not taken from the first file of another split.
    config.data_files = DataFilesDict({split: files})
    return undecoded(builder.as_streaming_dataset(split))


def undecoded(dataset: Any) -> Records:
    return _records(dataset.with_format("arrow").iter(batch_size=_BATCH_ROWS), dataset.features or {})


def _is_parquet(name: str) -> bool:
    """As opposed to an archive that holds one."""
    with Path(name).open("rb") as file:
        return file.read(4) == b"PAR1"


def _parquet_records(files: Sequence[str]) -> Records:
    """The scanner that `datasets` streams with decodes far ahead, at over twice the memory and the time."""
    from datasets import Features
    from pyarrow.parquet import ParquetFile

    for name in files:
        with ParquetFile(name, buffer_size=2**20, pre_buffer=False) as table:
            batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
            yield from _records(batches, Features.from_arrow_schema(table.schema_arrow))


def _records(batches: Iterable[Any], features: Mapping[str, Any]) -> Records:
    """A class label is stored as its number."""
    labels = {name: feature.names for name, feature in features.items() if hasattr(feature, "int2str")}
    for batch in batches:
        for record in batch.to_pylist():
            for name, names in labels.items():
                record[name] = names[record[name]] if record[name] in range(len(names)) else None
            yield record
