"""GPT-4's replies to real Gaokao questions, from GAOKAO-Bench, and cases modelled on other real replies."""

import json
import re
import shutil

import openpyxl
import pytest

from livek12bench.evaluate.grading import mark_by_rule
from livek12bench.evaluate.pipeline.cases import read_cases
from livek12bench.evaluate.questions.local import read_paper
from livek12bench.evaluate.records import CHOICE, Mark, MarkingOptions


def marked(shared, name):
    paper = read_paper(shared / f"gaokao/{name}.json", shared)
    entries = json.loads((shared / f"gaokao/predictions/gpt-4-0314/{name}.json").read_text(encoding="utf-8"))
    replies = [entries[str(place)]["prediction"] for place in range(len(paper.questions))]
    return [
        (reply, mark_by_rule(one, reply, MarkingOptions())) for one, reply in zip(paper.questions, replies, strict=True)
    ]


def test_choices_are_scored_without_a_model(cli, shared):
    shutil.copytree(shared / "gaokao/predictions", cli.folder / "predictions", copy_function=shutil.copyfile)
    paper = shared / "gaokao/physics_choice.json"
    cli("evaluate", "--json", paper, "--partial-credit", "half", status=1)  # five replies need a reader
    cli("metric", "--json", paper, "--no-html", "--missing", "zero")
    header, row = list(openpyxl.load_workbook(cli.folder / "metrics/metrics.xlsx")[paper.stem].values)[:2]
    assert row[header.index("outcome_score")] == 55.5


@pytest.mark.parametrize(("subject", "right", "unsure"), [("math", 113, 21), ("biology", 118, 3), ("physics", 34, 5)])
def test_rules_read_the_letters_under_the_answer_heading_or_abstain(shared, subject, right, unsure):
    results = marked(shared, f"{subject}_choice")
    decided = [(reply, mark) for reply, mark in results if isinstance(mark, Mark)]
    for reply, mark in decided:
        assert set(mark.extracted) == set(re.findall("[A-D]", reply.rpartition("【答案】")[2])), reply
    assert (sum(mark.correct for _, mark in decided), len(results) - len(decided)) == (right, unsure)


def test_no_choice_among_the_known_faults_gets_a_wrong_mark(shared):
    cases = [case for case in read_cases(shared / "marking_faults.jsonl") if case.question.kind == CHOICE]
    marks = [(case, mark_by_rule(case.question, case.reply, MarkingOptions())) for case in cases]
    assert [mark.correct == case.correct for case, mark in marks if isinstance(mark, Mark)] == [True] * 5


def test_rules_settle_most_blanks(shared):
    marks = [mark.correct for _, mark in marked(shared, "math_blank") if isinstance(mark, Mark)]
    assert (marks.count(True), marks.count(False)) == (24, 44)
