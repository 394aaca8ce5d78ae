"""Splits of a dataset on the Hugging Face hub, or of a local copy in any of the usual layouts.

A split's rows are cached, so that loading it again needs neither `datasets` nor its files. A local folder is always
given to `datasets` as the dataset itself: `load_dataset("parquet", data_files=...)` would report the load to Hugging
Face's download counter, and so touch the network.
"""

import glob
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.documents import read_rows
from ..files.storage import json_bytes, parse_json, write_atomically
from ..files.tables import Row
from ..files.text import read_text
from ..records import Paper
from ..terminal import some, warn
from .fields import named_fields, to_questions, with_named_fields
from .figures import Figures, picture_folder, with_stored_pictures
from .select import select
from .values import COLUMNS

_HUB_ID = re.compile(r"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\S+))?", re.ASCII)
_HUB_SECONDS = 15
_CACHE_VERSION = 1  # part of the file's name, so releases that differ do not read each other's
MAX_FOLDER_FILES = 200_000
_TYPED_BY_PEOPLE = (".json", ".jsonl", ".csv", ".tsv", ".xlsx")  # `datasets` would read 007 as 7, and NA as null
_DATA_SUFFIXES = (".parquet", ".arrow", *_TYPED_BY_PEOPLE)
_NOT_DATA = ("dataset_dict.json", "dataset_info.json", "dataset_infos.json", "state.json", "typeset.json")
_SHARD = re.compile(r"-\d{4,5}(-of-\d{4,5}.*)?$")
_BATCH_ROWS = 16
Records = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class SplitPaper(Paper):
    """One subject of a split, which remembers each question's position, from 1, in the whole."""

    positions: Mapping[str, int] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class _Request:
    dataset: str
    split: str
    config: str | None = None
    data_files: str | None = None


@dataclass(frozen=True)
class _Snapshot:
    stamp: str  # what the source looked like: the hub's commit, or the sizes and times of the local files
    revision: str
    records: list[dict[str, Any]]


def read_split(
    dataset: str, split: str, subject: str | None, cache_dir: Path | None = None, fields: Sequence[str] = ()
) -> Paper:
    """The split, or its questions of one subject. `subject` first labels those that have none."""
    rows, revision = read_dataset(dataset, split, cache_dir=cache_dir)
    if not rows:
        raise InputError(f"The split {split} of {dataset} has no questions. Check --split and --dataset.")
    root = Path(dataset).expanduser()
    figures = Figures([root.parent] if root.is_file() else [root, root / split, root / "data"], cache_dir)
    questions = to_questions(with_named_fields(rows, named_fields(fields)), split, figures, subject, editable=False)
    if not subject:
        return Paper(split, questions, revision)
    positions = {question.id: position for position, question in enumerate(questions, 1)}
    return SplitPaper(split, tuple(select(questions, subject, None, None)), revision, positions)


def read_dataset(
    dataset: str, split: str, config: str | None = None, data_files: str | None = None, cache_dir: Path | None = None
) -> tuple[list[Row], str | None]:
    """The rows, with embedded pictures turned into cached paths, and the revision.

    That is the hub's commit, which `name@revision` pins, or a digest of a local split's content.
    `data_files` is a path or a pattern inside the dataset, read in place of a declared split.
    """
    request = _Request(dataset, split, config, data_files)
    root = Path(dataset).expanduser()
    pictures = picture_folder(cache_dir)
    if dataset and root.exists():
        snapshot = _from_folder(root.resolve(), request, pictures)
    elif hub_id := _HUB_ID.fullmatch(dataset.removeprefix("hf://datasets/")):
        snapshot = _from_hub(hub_id[1], hub_id[2], request, pictures)
    else:
        raise InputError(f"{dataset} does not exist. Give --dataset a local folder, or a hub id such as owner/name.")
    where = ", ".join(filter(None, [dataset, config, data_files or split]))
    rows = [Row(f"{where}, row {number}", record) for number, record in enumerate(snapshot.records, 1)]
    return rows, snapshot.revision


def _from_folder(root: Path, request: _Request, pictures: Path) -> _Snapshot:
    path = _snapshot_path(pictures, str(root), request.split, request.config, request.data_files)
    statuses = ((str(file), file.stat()) for file in files_under(root))
    stamp = _digest(json_bytes([(name, at.st_size, at.st_mtime_ns, at.st_ctime_ns) for name, at in statuses]))
    if (snapshot := _load_snapshot(path)) and snapshot.stamp == stamp:
        return snapshot
    records = _read(lambda: _local_records(root, request), request, pictures)
    # Without this machine's folders, so that a copy has the same revision.
    content = json_bytes(records).replace(json_bytes(str(pictures))[1:-1], b"")
    snapshot = _Snapshot(stamp, "local-" + _digest(content.replace(json_bytes(str(root))[1:-1], b"")), records)
    _save_snapshot(path, snapshot, pictures)
    return snapshot


def _from_hub(name: str, pin: str | None, request: _Request, pictures: Path) -> _Snapshot:
    path = _snapshot_path(pictures, name, pin, request.split, request.config, request.data_files)
    snapshot = _load_snapshot(path)
    if snapshot and snapshot.revision == pin:
        return snapshot
    try:
        commit = _latest_commit(name, pin)
    except InputError:
        if snapshot is None:
            raise
        warn(f"The hub did not offer {name}, so its cached revision {snapshot.revision[:12]} is used.")
        return snapshot
    if snapshot is None or snapshot.stamp != commit:
        snapshot = _Snapshot(commit, commit, _read(lambda: _hub_records(name, commit, request), request, pictures))
        _save_snapshot(path, snapshot, pictures)
    return snapshot


def _latest_commit(name: str, pin: str | None) -> str:
    """Asked here because `datasets`, when the hub is away, falls back on a cached copy of unknown revision."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

    try:
        return str(HfApi().dataset_info(name, revision=pin, timeout=_HUB_SECONDS).sha)
    except RevisionNotFoundError as error:
        raise InputError(f"The dataset {name} has no revision {pin}. Check what follows @ in --dataset.") from error
    except RepositoryNotFoundError as error:
        raise InputError(
            f"{name} is not a local folder, and the hub shows no such dataset. Check the name, set HF_TOKEN "
            "if it is private or gated, or give --dataset the folder of a local copy."
        ) from error
    except Exception as error:  # the hub's HTTP library, and so its errors, differ between releases
        raise InputError(
            f"{name} is not a local folder, and the Hugging Face hub cannot be reached ({_reason(error)}). "
            "Check the connection, set HF_ENDPOINT to a mirror, or give --dataset the folder of a local copy."
        ) from error


def _read(records: Callable[[], Records], request: _Request, pictures: Path) -> list[dict[str, Any]]:
    try:
        return [{name: with_stored_pictures(value, pictures) for name, value in row.items()} for row in records()]
    except InputError:
        raise
    except Exception as error:  # `datasets` passes on those of Arrow, YAML, fsspec and HTTP, which share no base
        if isinstance(error, OSError) and str(error.filename).startswith(str(pictures.parent)):
            raise InputError(
                f"The picture cache {pictures} cannot be written: {error.strerror}. "
                "Make room there, or set XDG_CACHE_HOME to another folder."
            ) from error
        raise InputError(
            f"{request.dataset}, {request.split} cannot be loaded ({_reason(error)}). Check that its files are "
            "whole (after a git clone, run git lfs pull), or give --dataset the folder of another copy."
        ) from error


def _reason(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _snapshot_path(pictures: Path, *source: str | None) -> Path:
    name = hashlib.sha256(json_bytes([str(pictures), *source])).hexdigest()[:32]
    return pictures.parent / "splits" / f"{name}.v{_CACHE_VERSION}.json"


def _load_snapshot(path: Path) -> _Snapshot | None:
    """None if it is absent or damaged, or if one of its pictures is."""
    try:
        stored = parse_json(path.read_bytes())
        if all(Path(picture).stat().st_size == size for picture, size in stored["pictures"].items()):
            return _Snapshot(stored["stamp"], stored["revision"], stored["records"])
    except (OSError, ValueError, LookupError, TypeError):
        pass
    return None


def _save_snapshot(path: Path, snapshot: _Snapshot, pictures: Path) -> None:
    sizes = {name: Path(name).stat().st_size for name in _paths_under(str(pictures), snapshot.records)}
    write_atomically(path, json_bytes({"version": _CACHE_VERSION, "pictures": sizes, **vars(snapshot)}))


def _paths_under(folder: str, value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.startswith(folder):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_under(folder, item)


def files_under(root: Path) -> list[Path]:
    """Every file of a local dataset but the hidden ones, in order."""
    if not root.is_dir():
        return [root]
    files: list[Path] = []
    seen = set()
    for folder, children, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        children[:] = [] if real in seen else [name for name in children if not name.startswith((".", "__"))]
        files += [] if real in seen else [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
        seen.add(real)
        if len(files) + len(seen) > MAX_FOLDER_FILES:
            raise InputError(f"{root} has over {MAX_FOLDER_FILES:,} files. Give --dataset the dataset's own folder.")
    return sorted(filter(Path.is_file, files), key=str)


def _local_records(root: Path, request: _Request) -> Records:
    if root.is_file():
        _check_lone_split([_SHARD.sub("", root.stem)], request)
        return _file_records(root.parent, [root], request.split)
    files = [file for file in files_under(root) if file.suffix.lower() in _DATA_SUFFIXES and file.name not in _NOT_DATA]
    if request.data_files:
        if chosen := [file for file in files if file.match(f"{glob.escape(str(root))}/{request.data_files}")]:
            return _file_records(root, chosen, request.split)
        raise InputError(f"{root} has no {request.data_files}. Give --dataset the folder that holds it.")
    saved = root / (request.config or "") / request.split
    if (saved / "state.json").is_file() or (root / "state.json").is_file():
        return _saved_records(saved if saved.is_dir() else root, request)
    named = _by_split_name(root, files, request)
    has_configs = _declares_configs(root)
    if request.split in named and not has_configs:
        return _file_records(root, named[request.split], request.split)
    try:
        builder, split = _find_builder(str(root), request, None)
    except (ValueError, FileNotFoundError) as error:
        if request.split in named:
            return _file_records(root, named[request.split], request.split)
        if has_configs and isinstance(error, InputError):
            raise
        if not named:
            raise InputError(f"{root} has no data for {_wanted(request)} ({error}). Check --dataset.") from None
        raise _unknown_split(request, _split_names(root, named)) from None
    declared = [Path(file) for file in builder.config.data_files[split]]
    if all(file.suffix.lower() in _TYPED_BY_PEOPLE for file in declared):
        return _file_records(root, declared, split)
    return _streamed(builder, split)


def _hub_records(name: str, revision: str, request: _Request) -> Records:
    import datasets

    builder, split = _find_builder(name, request, revision)
    if builder.name != "parquet":  # its pictures may be files of their own, which only this downloads
        builder.download_and_prepare()
        return _undecoded(builder.as_dataset(split))
    # Downloaded whole, which can resume, rather than streamed in thousands of requests; and only this split.
    builder.config.data_files[split] = datasets.DownloadManager().download(list(builder.config.data_files[split]))
    return _streamed(builder, split)


def _find_builder(dataset: str, request: _Request, revision: str | None) -> tuple[Any, str]:
    """The builder that has the split, and its name there. A config named like the split serves too."""
    import datasets

    if request.data_files:
        files = {"train": request.data_files}
        return datasets.load_dataset_builder(dataset, data_files=files, revision=revision), "train"
    configs = [request.config] if request.config else datasets.get_dataset_config_names(dataset, revision=revision)
    if request.split in configs:
        configs = [request.split]
    found = []
    offered: list[str] = []
    for config in configs:
        builder = datasets.load_dataset_builder(dataset, config, revision=revision)
        splits = list(map(str, builder.config.data_files or ()))
        if request.split in splits or (config == request.split and len(splits) == 1):
            found.append((builder, request.split if request.split in splits else splits[0]))
        offered += [config] if len(configs) > 1 and splits in (["train"], ["test"]) else splits
    if not found:
        raise _unknown_split(request, offered)
    if len(found) > 1 and found[0][0].config.name != found[0][0].DEFAULT_CONFIG_NAME:
        names = some([builder.config.name for builder, _ in found])
        raise InputError(f"{request.dataset} has {request.split} in several configs: {names}. Name one's folder.")
    return found[0]


def _declares_configs(root: Path) -> bool:
    for card in filter(Path.is_file, (root / "README.md", root / ".huggingface.yaml")):
        if configs := re.search(r"(?m)^configs:.*(?:\n[ -].*)*", read_text(card)):
            if "://" in configs[0]:
                raise InputError(f"{card} names data files by link. Download them, and put their paths there.")
            return True
    return False


def _by_split_name(root: Path, files: Sequence[Path], request: _Request) -> dict[str, list[Path]]:
    """Data files under each name that could be their split's: the file's own, less its shard, or a folder's."""
    named: dict[str, list[Path]] = {}
    for file in files:
        names = [*file.relative_to(root).parts[:-1], _SHARD.sub("", file.stem)]
        if request.config is None or request.config in (*names, root.name):
            for name in {*names, *([root.name] if len(names) == 1 and root.name == request.split else [])}:
                named.setdefault(name, []).append(file)
    return named


def _split_names(root: Path, named: dict[str, list[Path]]) -> list[str]:
    return [name for name in named if name != "data" and not name.isdigit()] or [root.name]


def _file_records(root: Path, files: Sequence[Path], split: str) -> Records:
    """Of one split saved in several formats, the first in `_DATA_SUFFIXES` is read."""
    suffixes = {file.suffix.lower() for file in files}
    suffix = next((suffix for suffix in _DATA_SUFFIXES if suffix in suffixes), files[0].suffix.lower())
    files = [file for file in files if file.suffix.lower() == suffix]
    if len(folders := sorted({str(file.parent) for file in files})) > 1:
        raise InputError(f"{split} has files in several folders: {some(folders)}. Give --dataset one of them.")
    if suffix in _TYPED_BY_PEOPLE:
        return (row.fields for file in files for row in read_rows(file, columns=COLUMNS))
    import datasets

    patterns = {"train": [glob.escape(str(file)) for file in files]}
    return _streamed(datasets.load_dataset_builder(str(root), data_files=patterns), "train")


def _saved_records(folder: Path, request: _Request) -> Records:
    import datasets

    dataset = datasets.load_from_disk(str(folder), keep_in_memory=False)
    _check_lone_split([folder.name, str(dataset.split)], request)
    return _undecoded(dataset)


def _check_lone_split(names: Sequence[str], request: _Request) -> None:
    """One file or saved split stands for the split that was asked for, unless it is named like another."""
    others = [name for name in names if re.fullmatch(r"[a-z]{2}_\d+|test|val|validation", name)]
    if others and request.split not in names:
        raise _unknown_split(request, others)


def _wanted(request: _Request) -> str:
    return f'the split "{request.split}"' + (f" of {request.config}" if request.config else "")


def _unknown_split(request: _Request, splits: Sequence[str]) -> InputError:
    names = some(sorted(set(splits)), limit=40)
    return InputError(f"{request.dataset} does not have {_wanted(request)}. Give --split one of these: {names}.")


def _streamed(builder: Any, split: str) -> Records:
    """From the files that a `datasets` builder resolved, without its copy of every split in Arrow's format."""
    from datasets.data_files import DataFilesDict

    config, files = builder.config, builder.config.data_files[split]
    if builder.name == "parquet" and not (config.columns or config.filters) and all(map(_is_parquet, files)):
        return _parquet_records(files)
    # Alone, so that its columns are not taken from the first file of another split.
    config.data_files = DataFilesDict({split: files})
    return _undecoded(builder.as_streaming_dataset(split))


def _undecoded(dataset: Any) -> Records:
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
