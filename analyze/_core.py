"""All that `analyze` takes from `evaluate`. Each name is imported when it is first asked for.

The two packages are top-level in a checkout and live under `livek12bench` when installed, so no plain import
statement serves both. The block below is for type checkers and editors; `_HOMES` is what runs.
"""

# ruff: noqa: F401
import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evaluate import typesetting
    from evaluate.errors import BAD_INPUT, COMPLETE, INCOMPLETE, InputError
    from evaluate.files.atomic import write_atomically
    from evaluate.files.documents import read_json
    from evaluate.files.encoding import json_bytes, parse_json
    from evaluate.files.lock import locked
    from evaluate.files.pictures import data_url
    from evaluate.files.text import read_text
    from evaluate.questions.figures import Figures
    from evaluate.questions.names import SUBSETS, field_of
    from evaluate.terminal import print_table, printable, some, warn

_HOMES = {
    "errors": ("BAD_INPUT", "COMPLETE", "INCOMPLETE", "InputError"),
    "files.atomic": ("write_atomically",),
    "files.documents": ("read_json",),
    "files.encoding": ("json_bytes", "parse_json"),
    "files.lock": ("locked",),
    "files.pictures": ("data_url",),
    "files.text": ("read_text",),
    "questions.figures": ("Figures",),
    "questions.names": ("SUBSETS", "field_of"),
    "terminal": ("print_table", "printable", "some", "warn"),
}
_EVALUATE = __name__.removesuffix("analyze._core") + "evaluate"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "typesetting":
            return importlib.import_module(f"{_EVALUATE}.typesetting")
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{_EVALUATE}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
