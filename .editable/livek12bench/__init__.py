"""LiveK12Bench from Python: mark replies, load questions, and run the stages. See docs/public.md.

This is the installed package's top file. In a checkout, it also makes the repository's folders its subpackages.
"""

import importlib
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if Path(__file__).parents[1].name == ".editable":  # its links are for type checkers: Windows may not have them
    __path__ = [str(Path(__file__).resolve().parents[2])]

_HOMES = {
    "api": ("IncompleteError", "Result", "audit", "evaluate_process", "metric", "run", "solve"),
    "errors": ("InputError",),
    "rewards": ("MarkResult", "mark", "reward"),
    "util.dataset_loader": ("load_questions",),
}
__all__ = [
    "IncompleteError",
    "InputError",
    "MarkResult",
    "Result",
    "audit",
    "evaluate",
    "evaluate_process",
    "load_questions",
    "mark",
    "metric",
    "reward",
    "run",
    "solve",
]

if TYPE_CHECKING:
    from .evaluate.api import IncompleteError, Result, audit, evaluate, evaluate_process, metric, run, solve
    from .evaluate.errors import InputError
    from .evaluate.rewards import MarkResult, mark, reward
    from .evaluate.util.dataset_loader import load_questions
else:
    from . import evaluate

    class _PackageAndStage(ModuleType):
        """`livek12bench.evaluate` names both the subpackage and the marking stage."""

        def __call__(self, **flags: Any) -> Any:
            return importlib.import_module(".api", self.__name__).evaluate(**flags)

    evaluate.__class__ = _PackageAndStage
    __version__ = evaluate.__version__

    def __getattr__(name: str) -> Any:
        """Each part is imported when it is first used, so that a trainer's workers load only the marker."""
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f".evaluate.{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
