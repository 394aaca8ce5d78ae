"""The registry of benchmarks, and the names that a benchmark of your own is built from."""

from collections.abc import Iterable

from ..errors import InputError
from ..plugins import run_file
from ..records import Mark, Paper, Picture, Prompt, Question, Referral, Reply, Script, Source, Task
from ..settings import Settings
from .livek12bench import LiveK12Bench
from .olympicarena import OlympicArena
from .polymath import PolyMath
from .protocol import Benchmark, Check, Flag, Grid, Sampling, Sitting, Summary
from .symbolbench import SymbolBench

__all__ = [
    "Benchmark",
    "Check",
    "Flag",
    "Grid",
    "Mark",
    "Paper",
    "Picture",
    "Prompt",
    "Question",
    "Referral",
    "Reply",
    "Sampling",
    "Script",
    "Settings",
    "Sitting",
    "Source",
    "Summary",
    "Task",
]

DEFAULT_BENCHMARK = LiveK12Bench.name
_BUILT_IN = (LiveK12Bench(), OlympicArena(), PolyMath(), SymbolBench())


def all_benchmarks(plugins: Iterable[str]) -> dict[str, Benchmark]:
    """Ours, and those that the plugins list in `BENCHMARKS`, by name."""
    added = []
    for plugin in plugins:
        for benchmark in getattr(run_file(plugin), "BENCHMARKS", ()):
            if not isinstance(benchmark, Benchmark) or not hasattr(benchmark, "name"):
                raise InputError(
                    f"{plugin}: BENCHMARKS must list instances of Benchmark that have a `name`, such as [Quiz()]."
                )
            added.append(benchmark)
    return {benchmark.name: benchmark for benchmark in (*_BUILT_IN, *added)}
