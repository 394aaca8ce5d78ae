"""GPT-4's replies to real Gaokao questions, from GAOKAO-Bench, through the real commands."""

import json
import shutil

import openpyxl
import pytest

from evaluate.marking.records import Mark, MarkingOptions
from evaluate.marking.rules import mark_by_value
from evaluate.questions.local import read_paper


@pytest.mark.parametrize(
    ("subject", "credit", "score"), [("math", "none", 52.8), ("biology", "none", 78.7), ("physics", "half", 55.5)]
)
def test_choices_are_scored_without_a_model(cli, shared, subject, credit, score):
    shutil.copytree(shared / "gaokao/predictions", cli.folder / "predictions", copy_function=shutil.copyfile)
    paper = shared / f"gaokao/{subject}_choice.json"
    cli("evaluate", "--json", paper, "--partial-credit", credit)
    cli("metric", "--json", paper)
    header, row = list(openpyxl.load_workbook(cli.folder / "metrics/metrics.xlsx")[paper.stem].values)[:2]
    assert row[header.index("outcome_score")] == score


def test_rules_settle_most_blanks(shared):
    paper = read_paper(shared / "gaokao/math_blank.json", shared)
    entries = json.loads((shared / "gaokao/predictions/gpt-4-0314/math_blank.json").read_text(encoding="utf-8"))
    results = [
        mark_by_value(question, entries[str(place)]["prediction"], MarkingOptions())
        for place, question in enumerate(paper.questions)
    ]
    marks = [result.correct for result in results if isinstance(result, Mark)]
    assert (marks.count(True), marks.count(False)) == (24, 44)
