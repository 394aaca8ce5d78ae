"""The errors that a user is meant to read, and the exit statuses."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

COMPLETE, INCOMPLETE, BAD_INPUT = 0, 1, 2


class InputError(ValueError):
    """Bad input or configuration. The message names the file, the place and the cure."""


class UnusableError(InputError):
    """Models that are unknown, or lack their keys."""

    def __init__(self, message: str, models: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.models = models


def missing_extra(extra: str, purpose: str) -> InputError:
    """The advice lists the extra's libraries, which works however this package was installed."""
    from importlib import metadata

    try:
        declared = [line.partition(";") for line in metadata.requires("livek12bench") or ()]
        libraries = [library.strip() for library, _, marker in declared if re.search(f"extra == .{extra}.", marker)]
        command = [sys.executable, "-m", "pip", "install", *libraries]
    except metadata.PackageNotFoundError:
        command = ["bash", str(Path(__file__).resolve().parents[1] / "setup.sh"), extra]
    return InputError(f"{purpose} needs the `{extra}` extra. Install it with:\n  {shlex.join(command)}")
