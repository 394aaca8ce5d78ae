"""What is kept beside a parsed paper, in `OUT/.analyze/`: where it came from, its source lines and its digest.

The paper itself stays a plain list of questions. Nothing here ends in `.json`, so no search for papers finds it.
"""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path

from livek12bench.evaluate.errors import InputError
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
        return Sidecar(stored["source"], stored["lines"], stored["flags"], stored["digests"], stored["scans"])
    except FileNotFoundError:
        return None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged. Run analyze with --overwrite, which keeps a copy of the paper.") from None


def write_sidecar(paper: Path, sidecar: Sidecar) -> None:
    write_atomically(
        path_beside(paper, "source"), json_bytes({"format": FORMAT, "version": VERSION, **asdict(sidecar)})
    )
