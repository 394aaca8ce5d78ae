"""SymbolBench."""

from ..protocol import Benchmark


class SymbolBench(Benchmark):
    name = "symbolbench"
