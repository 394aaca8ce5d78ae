"""The papers that `--json` names."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..questions.scans import INDEX_NAME
from ..settings import Settings

_PAPER_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".parquet")


def paper_files(paths: Sequence[Path], settings: Settings, open_folders: bool) -> list[str]:
    """A folder stands for the papers in it and below it. Another benchmark may have its own use for one."""
    files: list[Path] = []
    for path in paths:
        outputs = {settings.prediction_dir, settings.metrics_path.parent} - {path, *path.parents}
        below = (
            one
            for one in sorted(path.rglob("*") if open_folders else ())
            if _is_paper(one.relative_to(path)) and one.is_file() and outputs.isdisjoint(one.parents)
        )
        if not (found := list(below) if open_folders and path.is_dir() else [path]):
            raise InputError(f"{path} holds no paper. A paper's name ends with {', '.join(_PAPER_SUFFIXES)}.")
        files += found
    return list(dict.fromkeys(map(str, files)))


def _is_paper(path: Path) -> bool:
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in _PAPER_SUFFIXES and not is_hidden and path.name != INDEX_NAME
