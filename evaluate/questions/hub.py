"""Splits of a dataset on the Hugging Face hub, or of a local copy of one."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.encoding import json_bytes
from ..files.rows import Row
from ..records import Paper
from ..terminal import warn
from .cache import cache_folder, picture_folder, with_stored_pictures
from .fields import to_questions
from .figures import Figures
from .layouts import DataFiles, files_under, hub_records, local_records
from .select import select
from .snapshots import Snapshot, load_snapshot, save_snapshot, snapshot_path
from .streams import Records

__all__ = ["SplitPaper", "cache_folder", "read_dataset", "read_split"]

_HUB_ID = re.compile(r"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\S+))?", re.ASCII)
_HUB_SECONDS = 15


@dataclass(frozen=True)
class SplitPaper(Paper):
    """One subject of a split, which remembers each question's position, from 1, in the whole."""

    positions: Mapping[str, int] = field(default_factory=dict, compare=False)


def read_split(dataset: str, split: str, subject: str | None, cache_dir: Path | None = None) -> Paper:
    """The split, or its questions of one subject. `subject` first labels those that have none."""
    rows, revision = read_dataset(dataset, split, cache_dir=cache_dir)
    if not rows:
        raise InputError(f"The split {split} of {dataset} has no questions. Check --split and --dataset.")
    root = Path(dataset).expanduser()
    figures = Figures([root.parent] if root.is_file() else [root, root / split, root / "data"], cache_dir)
    questions = to_questions(rows, split, figures, subject, editable=False)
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
    request = DataFiles(dataset, split, config, data_files)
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


def _from_folder(root: Path, request: DataFiles, pictures: Path) -> Snapshot:
    path = snapshot_path(pictures, str(root), request.split, request.config, request.data_files)
    statuses = ((str(file), file.stat()) for file in files_under(root))
    stamp = _digest(json_bytes([(name, at.st_size, at.st_mtime_ns, at.st_ctime_ns) for name, at in statuses]))
    if (snapshot := load_snapshot(path)) and snapshot.stamp == stamp:
        return snapshot
    records = _read(lambda: local_records(root, request), request, pictures)
    # Without this machine's folders, so that a copy has the same revision.
    content = json_bytes(records).replace(json_bytes(str(pictures))[1:-1], b"")
    snapshot = Snapshot(stamp, "local-" + _digest(content.replace(json_bytes(str(root))[1:-1], b"")), records)
    save_snapshot(path, snapshot, pictures)
    return snapshot


def _from_hub(name: str, pin: str | None, request: DataFiles, pictures: Path) -> Snapshot:
    path = snapshot_path(pictures, name, pin, request.split, request.config, request.data_files)
    snapshot = load_snapshot(path)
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
        snapshot = Snapshot(commit, commit, _read(lambda: hub_records(name, commit, request), request, pictures))
        save_snapshot(path, snapshot, pictures)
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


def _read(records: Callable[[], Records], request: DataFiles, pictures: Path) -> list[dict[str, Any]]:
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
