"""The original release's import paths. They import `livek12bench` by name, so that no class is loaded twice."""

import importlib.util
import sys
from pathlib import Path

if not importlib.util.find_spec("livek12bench"):  # a checkout that is not installed
    sys.path.append(str(Path(__file__).resolve().parents[2] / ".editable"))
