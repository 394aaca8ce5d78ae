import json
from pathlib import Path

from livek12bench.evaluate.benchmarks import Benchmark, Paper, Prompt, Question


class Quiz(Benchmark):
    name = "quiz"

    def load(self, source, settings):
        rows = json.loads(Path(source.json_path).read_bytes())
        return Paper("quiz", tuple(Question(id=row["id"], text=row["q"], answer=(row["a"],)) for row in rows))

    def prompt(self, question, sitting):
        return Prompt(system=r"Put your final answer in \boxed{}.", parts=(question.text,))


BENCHMARKS = [Quiz()]
