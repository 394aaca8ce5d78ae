"""Adds a set to a dataset's folder: all of its files, or none."""

import contextlib
import itertools
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.storage import locked, write_atomically
from livek12bench.evaluate.questions.hub import files_under
from livek12bench.evaluate.terminal import some

from ..collection import Original
from .admission import Admission, Admitter
from .card import Split, updated_card
from .earlier import SPLIT, published, questions_of, split_names
from .tables import as_row, count_rows, lacking_columns, read_table, schema_of, table_bytes


@dataclass
class Change:
    """To one split."""

    added: list[str] = field(default_factory=list)
    corrected: list[str] = field(default_factory=list)
    count: int = 0


@dataclass(frozen=True)
class ReleaseOrder:
    name: str  # of the set
    folder: Path
    subjects: Sequence[str]  # none: all
    against: Sequence[str]
    paper_dir: Path
    dry_run: bool


def release(papers: Sequence[Original], order: ReleaseOrder) -> tuple[Admission, dict[str, Change]]:
    folder = order.folder
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --output the dataset's folder, or a new one.")
    with contextlib.nullcontext() if order.dry_run else locked(folder):
        files = _split_files(folder)
        ours = [f"{language}_{order.name}" for language in ("zh", "en")]
        tables = {split: read_table(files.get(split, [])) for split in ours}
        admission = _select(
            papers, order, files, ours, {k: v for _, sources in tables.values() for k, v in sources.items()}
        )
        schema = schema_of([file for split in (*ours, *files) for file in files.get(split, [])])
        if lacking := lacking_columns(list(admission.questions.values()), schema):
            raise InputError(
                f"The splits of {folder} have no column for {some(lacking)}. "
                f"Release into an empty folder, with --against {folder}."
            )
        changes: dict[str, Change] = {}
        contents: dict[Path, bytes | None] = {}
        splits = {split: _split(paths, folder) for split, paths in files.items()}
        for split, (rows, _) in tables.items():
            new = {
                name: as_row(one, schema) for name, one in admission.questions.items() if name.startswith(f"{split}_")
            }
            change = Change(
                [name for name in new if name not in rows],
                [name for name in new if rows.get(name, new[name]) != new[name]],
                len(rows | new),
            )
            changes |= {split: change} if change.count else {}
            if change.added or change.corrected:
                path = f"data/{split}-00000-of-00001.parquet"
                content = table_bytes(list((rows | new).values()), admission.sources, schema)
                contents |= {**dict.fromkeys(files.get(split, [])), folder / path: content}
                splits[split] = Split([path], change.count, len(content), True)
            elif split in splits:  # in case an earlier release was killed before it wrote the card
                splits[split] = Split(splits[split].files, splits[split].count, splits[split].size, True)
        if changes and not order.dry_run:
            card = folder / "README.md"
            contents[card] = updated_card(card, splits)
            _replace_all(
                {
                    path: content
                    for path, content in contents.items()
                    if not path.exists() or path.read_bytes() != content
                },
                folder,
            )
    return admission, changes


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
    order: ReleaseOrder,
    files: Mapping[str, object],
    ours: Sequence[str],
    sources: dict[str, str],
) -> Admission:
    questions = {split: questions_of(str(order.folder), split) for split in files}
    released = [question for split in ours for question in questions.pop(split, ())]
    earlier = itertools.chain(*questions.values(), *(published(dataset, order.paper_dir) for dataset in order.against))
    admitter = Admitter(order.name, released, sources, earlier)
    admitter.take(papers, order.subjects)
    return admitter.admission


def _split(paths: Sequence[Path], folder: Path) -> Split:
    names = [path.relative_to(folder).as_posix() for path in paths]
    return Split(names, count_rows(paths), sum(path.stat().st_size for path in paths), False)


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
