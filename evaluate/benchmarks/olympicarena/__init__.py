"""OlympicArena."""

from ..protocol import Benchmark


class OlympicArena(Benchmark):
    name = "olympicarena"
