"""Writes a paper's file, and never over a person's work."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.documents import paper_bytes
from livek12bench.evaluate.files.storage import write_atomically
from livek12bench.evaluate.settings import Modes

from .paper import SourcePaper
from .sidecar import Sidecar, digest, path_beside, read_sidecar, write_sidecar


def is_edited(path: Path) -> bool:
    """Whether the file exists and is anything but what `analyze` last wrote."""
    if not path.exists():
        return False
    sidecar = read_sidecar(path)
    return sidecar is None or digest(path.read_bytes()) not in sidecar.digests


def write_paper(path: Path, records: Sequence[dict[str, Any]], sidecar: Sidecar) -> Path | None:
    """Call this with the file's lock held. Returns the copy that was kept of an edited file."""
    content = paper_bytes(records)
    backup = None
    if path.exists():
        before = path.read_bytes()
        try:
            edited = is_edited(path)
        except InputError:  # the sidecar is damaged, and --overwrite was given
            edited = True
        if edited:
            backup = path_beside(path, f"edited-{digest(before)[:8]}")
            write_atomically(backup, before)
        else:
            sidecar.digests.append(digest(before))
    sidecar.digests.append(digest(content))
    write_sidecar(path, sidecar)
    write_atomically(path, content)
    return backup


def write_scans(paper: SourcePaper, modes: Modes, overwrite: bool) -> dict[str, str]:
    """Cut the pictures where the paper has pages. Returns the digest of each that is ours, by name."""
    try:
        sidecar = read_sidecar(paper.path)
    except InputError:
        if not overwrite:
            raise
        sidecar = None
    ours = sidecar.scans if sidecar else {}
    files: dict[str, bytes] = {}
    if any(box.place.page < len(paper.reading.text.pages) for box in paper.text.boxes):
        from .scans import cut_scans

        files = cut_scans(paper.parsed, paper.text, modes)
    if not files:
        return ours
    on_disk = {name: digest(path.read_bytes()) for name in {*ours, *files} if (path := paper.folder / name).is_file()}
    for name in ours.keys() - files.keys():  # left over, it would be taken for the question now at its position
        if on_disk.get(name) == ours[name]:
            (paper.folder / name).unlink()
    written = {}
    for name, content in files.items():
        if overwrite or on_disk.get(name) in (None, ours.get(name), digest(content)):
            write_atomically(paper.folder / name, content)
            written[name] = digest(content)
    return written
