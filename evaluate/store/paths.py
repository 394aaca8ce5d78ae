"""Where a run's files lie."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError

ORIGINAL_FOLDER = "predictions_e2e"
SCHEMES_FOLDER = "marking_schemes"  # beside the models' folders
_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f]' if os.name == "nt" else r"[\x00-\x1f]")
_LONGEST_NAME_BYTES = 200


def series_and_step(model: str) -> tuple[str, str]:
    """A checkpoint is stored as `<name>@<step>`. Both are empty for any other model."""
    name, _, step = model.rpartition("@")
    return (name, step) if name and step.isdecimal() else ("", "")


@dataclass(frozen=True)
class RunFiles:
    predictions: Path

    @property
    def journal(self) -> Path:
        return self.predictions.with_suffix(".journal")

    @property
    def manifest(self) -> Path:
        return self.predictions.with_suffix(".manifest.json")

    @property
    def backup(self) -> Path:
        return self.predictions.with_suffix(".json.bak")

    def exist(self) -> bool:
        return self.predictions.exists() or self.journal.exists()


def model_folder(model: str) -> Path:
    """The model's name as a relative path that cannot leave the folder it is joined to."""
    parts = _UNSAFE.sub("_", model).replace("\\", "/").split("/")
    return Path(*(part if part.strip(". ") else "_" * (len(part) + 1) for part in parts))


def run_files(prediction_dir: Path, model: str, run_id: str) -> RunFiles:
    """Our own place, unless only the original release's folder has this run."""
    is_plain = run_id.strip(". ") and not re.search(r"[/\\]|\.manifest$", run_id) and not _UNSAFE.search(run_id)
    if not is_plain or len(os.fsencode(run_id)) > _LONGEST_NAME_BYTES:
        raise InputError(f"{run_id!r} cannot name a run. Give --run-id a short file name without slashes.")
    ours, originals = (
        RunFiles(root / model_folder(model) / f"{run_id}.json")
        for root in (prediction_dir, prediction_dir / ORIGINAL_FOLDER)
    )
    return originals if originals.exist() and not ours.exist() else ours


def find_runs(prediction_dir: Path, run_id: str | None = None) -> list[tuple[str, RunFiles]]:
    """Every run, or every model's run of this id, with the name of the model's folder."""
    name = "*" if run_id is None else glob.escape(run_id)
    found: dict[tuple[str, str], RunFiles] = {}
    for suffix in (".json", ".journal"):
        for match in glob.glob(f"**/{name}{suffix}", root_dir=prediction_dir, recursive=True):  # noqa: PTH207
            path = Path(match)  # `glob` follows linked folders, which `Path.glob` does not
            folder = path.parent.as_posix().removeprefix(f"{ORIGINAL_FOLDER}/")
            if folder not in (".", ORIGINAL_FOLDER, SCHEMES_FOLDER) and not path.name.endswith(".manifest.json"):
                found[folder, path.stem] = run_files(prediction_dir, folder, path.stem)
    return [(folder, files) for (folder, _), files in sorted(found.items())]
