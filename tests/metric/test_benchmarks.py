"""`metric` knows a benchmark only through its protocol."""

import json

import pytest

PLUGIN = """
import json
from livek12bench.evaluate.benchmarks import Benchmark, Grid, Mark, Paper, Prompt, Question, Summary

class Parity(Benchmark):
    name = "parity"

    def load(self, source, settings):
        key = () if source.split == "test" else ("A",)
        return Paper(source.split, tuple(Question(f"n{n}", f"Question {n}", key, point_value=1) for n in range(4)))

    def prompt(self, question, sitting):
        return Prompt("", (question.text,))

    def has_key(self, question):
        return bool(question.answer)

    def mark(self, question, reply, sitting):
        right = question.id != "n3"
        return Mark(float(right), right, reply.text, "by number")

    def summarise(self, scripts):
        right = sum(script.mark.correct for script in scripts if script.mark)
        return Summary({"right_answers": right}, (Grid("By parity", ("right",), {"all": (right,)}),))

    def write_native(self, path, model, scripts, sitting):
        path.write_text(json.dumps([script.mark and script.mark.points for script in scripts]))
        return [path]

BENCHMARKS = [Parity()]
"""


@pytest.fixture
def parity(exam):
    (exam.folder / "parity.py").write_text(PLUGIN)
    exam.cli.configure('plugins = ["parity.py"]')
    return exam


def test_its_figures_grids_and_files(parity, server):
    flags = "--benchmark", "parity", "--split", "val"
    parity.cli("solve", *flags, "--model", "ann", "--base-url", server.url)
    assert "Run evaluate first" in parity.metric(*flags, status=2).err
    parity.cli("evaluate", *flags)
    (parity.folder / "fix.csv").write_text("model,id,points\nann,n0,0")
    printed = parity.metric(*flags, "--native", "own.json", "--overrides", "fix.csv").out
    assert "right_answers" in printed
    assert "ann: By parity" in printed
    assert parity.sheet("parity__val")["ann"]["right_answers"] == 2
    assert json.loads((parity.folder / "own.json").read_text()) == [0, 1, 1, 0]


def test_withheld_answers_get_files_and_no_score(parity, server):
    flags = "--benchmark", "parity", "--split", "test"
    parity.cli("solve", *flags, "--model", "ann", "--base-url", server.url)
    assert "no score" in parity.metric(*flags, "--native", "own.json").out
    assert json.loads((parity.folder / "own.json").read_text()) == [None] * 4
    assert not parity.workbook.exists()
