"""Starts a command from one of the checkout's scripts. Standard library only: it may run outside `.venv`."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DEPENDENCIES = ("litellm", "datasets", "openpyxl", "orjson", "filelock", "pint", "chardet", "ftfy")


def launch(command: str) -> None:
    # The script's folder holds `evaluate.py`, which would hide Hugging Face's package of that name.
    sys.path[0] = str(ROOT / ".editable")
    if not all(importlib.util.find_spec(name) for name in DEPENDENCIES):
        _rerun_in_venv()
    from livek12bench.evaluate.cli import run_command

    sys.exit(run_command(command, sys.argv[1:], script=sys.argv[0]))


def _rerun_in_venv() -> None:
    venv = ROOT / ".venv"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists() or Path(sys.prefix).resolve() == venv.resolve():
        print(f"error: the dependencies are not installed. Run: bash {ROOT / 'setup.sh'}", file=sys.stderr)
        sys.exit(2)
    if os.name == "nt":
        sys.exit(subprocess.call([str(python), *sys.argv]))
    os.execv(python, [str(python), *sys.argv])
