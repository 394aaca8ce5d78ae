"""PolyMath."""

from ..protocol import Benchmark


class PolyMath(Benchmark):
    name = "polymath"
