"""Makes an editable install see the checkout as `livek12bench`; hatchling cannot add a prefix there."""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[2])]
