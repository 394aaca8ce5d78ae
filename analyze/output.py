"""Writes a parsed paper, never over a person's edits, and its sidecar in `OUT/.analyze/`.

The sidecar has the paper's source lines and digests. Its name does not end in `.json`, so searches for papers skip it.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.documents import paper_bytes
from livek12bench.evaluate.files.storage import json_bytes, parse_json, write_atomically

FORMAT, VERSION = "livek12bench-parsed-paper", 1


@dataclass(frozen=True)
class Sidecar:
    source: str  # the OCR file, as it was named to the command
    lines: list[str]  # its text; line numbers count from 1
    flags: list[str]  # about the paper as a whole
    # Of the paper as it was written, and as it was before, in case the run ended between the two files.
    digests: list[str]
    scans: dict[str, str] = field(default_factory=dict)  # the digests of the pictures that were cut, by name
    converter: int = 1  # the version of the conversion that gave the lines, where the source is a document


def path_beside(paper: Path, suffix: str) -> Path:
    return paper.parent / ".analyze" / f"{paper.stem}.{suffix}"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_sidecar(paper: Path) -> Sidecar | None:
    """None for a paper that `analyze` did not write, or that was moved without its `.analyze` folder."""
    path = path_beside(paper, "source")
    try:
        stored = parse_json(path.read_bytes())
        if stored["format"] == FORMAT and stored["version"] > VERSION:
            raise InputError(f"{path} was written by a newer release. Upgrade livek12bench.")
        return Sidecar(**{name: value for name, value in stored.items() if name not in ("format", "version")})
    except FileNotFoundError:
        return None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged. Run analyze with --overwrite, which keeps a copy of the paper.") from None


def write_sidecar(paper: Path, sidecar: Sidecar) -> None:
    write_atomically(
        path_beside(paper, "source"), json_bytes({"format": FORMAT, "version": VERSION, **asdict(sidecar)})
    )


def is_edited(path: Path) -> bool:
    """Whether the file exists and is anything but what `analyze` last wrote."""
    if not path.exists():
        return False
    sidecar = read_sidecar(path)
    return sidecar is None or digest(path.read_bytes()) not in sidecar.digests


def write_paper(path: Path, records: Sequence[dict[str, Any]], sidecar: Sidecar, has_edits: bool) -> Path | None:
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
    if has_edits:  # it must still count as edited, and be merged again if the run ends between the two files
        write_atomically(path, content)
        write_sidecar(path, sidecar)
    else:
        sidecar.digests.append(digest(content))
        write_sidecar(path, sidecar)
        write_atomically(path, content)
    return backup
