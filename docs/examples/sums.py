"""A fifth benchmark: sums, read from a CSV file with the columns a and b."""

import csv
import re
from pathlib import Path

from livek12bench.evaluate.benchmarks import Benchmark, Flag, Mark, Paper, Prompt, Question, Summary


class Sums(Benchmark):
    name = "sums"
    flags = (Flag(("--largest",), "sums: only totals up to this", {"type": int}),)

    def load(self, source, settings):
        with Path(source.json_path).open(encoding="utf-8-sig") as file:
            pairs = [(int(row["a"]), int(row["b"])) for row in csv.DictReader(file)]
        questions = [Question(f"{a}+{b}", f"What is {a} + {b}?", (str(a + b),), point_value=1) for a, b in pairs]
        return Paper("sums", tuple(questions))

    def selects(self, question, source):
        return int(question.answer[0]) <= source.options.get("largest", float("inf"))

    def prompt(self, question, sitting):
        return Prompt("End your reply with the number.", (question.text,))

    def mark(self, question, reply, sitting):
        numbers = re.findall(r"-?\d{1,18}", reply.text)
        if not numbers:
            return Mark(0, False, "", "the reply has no number")
        error = abs(int(numbers[-1]) - int(question.answer[0]))
        return Mark(
            question.points * (error == 0), error == 0, numbers[-1], f"off by {error}", figures={"error": error}
        )

    def summarise(self, scripts):
        errors = [script.mark.figures["error"] for script in scripts if script.mark and script.mark.figures]
        return Summary({"largest_error": max(errors, default=None)})


BENCHMARKS = [Sums()]
