"""The file beside the predictions that says what the run is and how it was made."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import InputError
from ..files.storage import json_bytes, parse_json, write_atomically
from ..records import Source

FORMAT, VERSION = "livek12bench-run", 1


@dataclass
class Manifest:
    model: str
    source: Source
    mode: str
    revision: str | None = None
    # By stage ("solve", "evaluate", "evaluate-process"): the settings of its last run, and what failed in it.
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    harness_version: str = __version__


def read_manifest(path: Path) -> Manifest | None:
    try:
        fields = parse_json(path.read_bytes())
        if (fields["format"], fields["version"]) != (FORMAT, VERSION):
            raise InputError(f"{path} was written by a later release. Upgrade livek12bench.")
        source = Source(**{**fields["source"], "native_models": tuple(fields["source"].get("native_models", ()))})
        stages = {name: dict(stage) for name, stage in fields["stages"].items()}
        return Manifest(fields["model"], source, fields["mode"], fields["revision"], stages, fields["harness_version"])
    except FileNotFoundError:
        return None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged. Restore it or delete it: it holds no replies, and the next stage writes it anew."
        ) from None


def write_manifest(path: Path, manifest: Manifest) -> None:
    fields = {"format": FORMAT, "version": VERSION, **dataclasses.asdict(manifest), "harness_version": __version__}
    write_atomically(path, json_bytes(fields, indent=True) + b"\n")
