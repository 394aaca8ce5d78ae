"""Contamination through the commands, and against the truth in simulations. `pytest -s` prints the measured figures."""

import functools
import json
import math
import os
import random

import numpy as np
import pytest

from livek12bench.evaluate.dates import Period
from livek12bench.evaluate.records import CHOICE, Mark, Question, Script
from livek12bench.evaluate.report.contamination import with_contamination
from livek12bench.evaluate.report.pool import Pool
from livek12bench.evaluate.report.results import Attempt, Item, Row, RunInfo
from livek12bench.evaluate.report.scores import ReferenceScoring, Scoreboard

TRIALS = int(os.environ.get("LIVEK12BENCH_TRIALS", "60"))
GAP = "accuracy_before_cutoff", "accuracy_after_cutoff", "contamination_gap", "contaminated"


@pytest.fixture
def dated(exam):
    """100 questions of 2023, 10 of 2024 and 100 harder ones of 2025. `leaky` has seen those of 2023."""
    exam.paper("quiz", [1] * 210, date=["7 June 2023"] * 100 + ["2024"] * 10 + ["2025年1月"] * 100)

    def marks(model, before, after):
        exam.marks(
            model, "quiz", [int(n < before) for n in range(100)] + [1] * 10 + [int(n < after) for n in range(100)]
        )

    marks("leaky", 95, 40)
    marks("honest", 62, 42)
    marks("other", 58, 38)
    exam.dated_marks = marks
    return exam


def test_a_leak_is_told_from_a_harder_paper(dated):
    dated.cli.configure('[cutoffs]\nhonest = 2024-03-01\n"not-run" = "2020"')
    said = dated.here("metric", "--paper", "quiz", "--cutoff", "leaky=June 2024").out
    rows = dated.sheet("quiz")
    assert {model: [row[name] for name in GAP] for model, row in rows.items()} == {
        "leaky": [95, 40, 35, True],
        "honest": [62, 42, -17.5, False],
        "other": [None] * 4,
    }
    leaky = rows["leaky"]
    assert 20 < leaky["contamination_gap_low"] < 35 < leaky["contamination_gap_high"] < 50
    assert (leaky["cutoff"], leaky["contamination_controls"]) == ("2024-06", "honest, other")
    for text in (said, dated.export("quiz.md"), dated.export("quiz.tex")):
        assert "+35.0" in text and "not proof" in " ".join(text.split())
    assert ",true," in dated.export("quiz.csv") and dated.table("quiz")["rows"][0]["contaminated"] is True
    assert "cutoff 2024-06" in (dated.folder / "metrics/metrics_plots/quiz/accuracy_by_date.svg").read_text()
    dated.cli.python("""
import datetime, livek12bench
table = livek12bench.metric(paper="quiz", cutoff={"leaky": datetime.date(2024, 6, 1)}, no_html=True).table
assert list(table.contaminated) == [True, False, None]
""")


def test_what_cannot_be_told_is_said(dated):
    said = dated.metric("--paper", "quiz", "--models", "leaky", "--cutoff", "leaky=2024").err
    assert "cannot be told for leaky: no other model can serve as a control" in said
    assert [dated.sheet("quiz")["leaky"][name] for name in GAP] == [95, 40, None, None]
    assert "no question is dated after" in dated.metric("--paper", "quiz", "--cutoff", "leaky=2025").err
    for flag, words in {"leeky=2024": "leeky", "2024": "MODEL=DATE", "leaky=01/02/2024": "may be"}.items():
        assert words in dated.metric("--paper", "quiz", "--cutoff", flag, status=2).err


def test_models_that_share_a_leak_do_not_hide_each_other_from_an_older_one(dated):
    for model in ("honest", "twin"):
        dated.dated_marks(model, 94, 40)
    dated.metric("--paper", "quiz", "--cutoff", "leaky=2024", "honest=2024", "twin=2024", "other=2020")
    rows = [row for model, row in dated.sheet("quiz").items() if model != "other"]
    assert [(row["contaminated"], row["contamination_controls"]) for row in rows] == [(True, "other")] * 3


def test_since_ranks_on_the_later_questions_in_a_sheet_of_its_own(dated, server):
    dated.metric("--paper", "quiz")
    dated.metric("--paper", "quiz", "--since", "2024")
    assert [
        (model, row["accuracy"], row["sample_count"]) for model, row in dated.sheet("quiz__since_2024").items()
    ] == [
        ("honest", 42, 100),
        ("leaky", 40, 100),
        ("other", 38, 100),
    ]
    assert next(iter(dated.sheet("quiz"))) == "leaky"
    assert "latest is dated 2025-01" in dated.metric("--paper", "quiz", "--since", "2025-01", status=2).err
    flags = "--json", "data/quiz.json", "--model", "new", "--base-url", server.url
    dated.cli("solve", *flags, "--since", "2025-01-01", "--limit", 2)
    assert sorted(asked.text[-3:] for asked in server.asked) == ["110", "111"]


def test_a_leak_planted_in_real_questions_names_its_model_and_no_other(exam, shared):
    """Five scripted models, on papers that get harder by the year."""
    papers = sorted(set((shared / "gaokao").glob("*.json")) - {shared / "gaokao/publisher_choices.json"})
    questions = [one | {"year": one["set"]} for path in papers for one in json.loads(path.read_text())]
    (exam.folder / "data").mkdir()
    (exam.folder / "data/gaokao.json").write_text(json.dumps(questions))
    draw = random.Random(0)
    hardness = [draw.gauss((int(one["year"]) - 2016) / 6, 1) for one in questions]
    cutoffs = {"weak": 2014, "fair": 2018, "leaky": 2016, "good": 2016, "strong": 2019}
    for (model, cutoff), skill in zip(cutoffs.items(), (-1, 0, 0, 1, 2), strict=True):
        seen = [model == "leaky" and int(one["year"]) < cutoff and draw.random() < 0.8 for one in questions]
        right = [
            leak or draw.random() < 1 / (1 + math.exp(hard - skill)) for leak, hard in zip(seen, hardness, strict=True)
        ]
        exam.marks(model, "gaokao", [one["point_value"] * won for one, won in zip(questions, right, strict=True)])
    exam.metric("--paper", "gaokao", "--cutoff", *(f"{model}={year}" for model, year in cutoffs.items()))
    assert {model: row["contaminated"] for model, row in exam.sheet("gaokao").items()} == {
        model: model == "leaky" for model in cutoffs
    }


@functools.cache
def scoreboard(models, side):
    """Building it takes far longer than the test does, so each trial writes its marks into this one."""
    questions = [Question("q", "?", kind=CHOICE, date=Period.of(year)) for year in (2023, 2025)]
    items = tuple(Item(str(n), questions[n >= side], RunInfo(str(n), "")) for n in range(2 * side))
    attempts = [(Attempt("q", "", Script(questions[0], "", mark=Mark(0, False, "", ""))),)] * len(items)
    return Scoreboard(Pool(items, dict.fromkeys(map(str, range(models)), attempts)), ReferenceScoring())


def accused(draw, skills, guessing=0.0, leak=0.0, side=300, has_old_model=False):
    """The first model has the leak. The later questions are harder by 1 in log-odds, about 20 points."""
    hardness = draw.normal(0, 1.2, 2 * side) + np.repeat([-0.5, 0.5], side)
    chances = guessing + (1 - guessing) / (1 + np.exp(hardness - np.array(skills)[:, None]))
    chances[0, :side] += (1 - chances[0, :side]) * min(1, leak / (1 - chances[0, :side].mean()))
    board = scoreboard(len(skills), side)
    board.earned("accuracy").least[:] = draw.random(chances.shape) < chances
    years = [2024] * (len(skills) - 1) + [2020 if has_old_model else 2024]
    rows = [Row(str(model), {}, cutoff=Period.of(year)) for model, year in enumerate(years)]
    return [bool(row.figures["contaminated"]) for row in with_contamination(rows, board)[0]]


HONEST = {
    "five equal models": {"skills": [0] * 5},
    "from weak to strong, one with an old cutoff": {"skills": [-2, -1, 1, 2, 0], "has_old_model": True},
    "one far stronger": {"skills": [0.5, -2, -2, -2, -2]},
    "one far weaker": {"skills": [0, 3, 3, 3, 3]},
    "controls that mostly guess": {"skills": [0.5, -3.5, -3.5], "guessing": 0.25},
    "from weak to strong, all guessing": {"skills": [-2, -1, 0, 1, 2], "guessing": 0.25},
    "2,000 questions a side": {"skills": [-2, -1, 0, 1, 2], "side": 2000},
}
LEAKY = {
    "five equal models": {"skills": [0] * 5},
    "from weak to strong, one with an old cutoff": {"skills": [0, -1, -0.5, 1, 0.5], "has_old_model": True},
    "the strongest, all guessing": {"skills": [0.5, -1, -0.5, 0, -1], "guessing": 0.25},
    "the weakest": {"skills": [-1, -0.5, 0, 0.5, 1]},
    "two models": {"skills": [0, 0]},
}


def share(name, trial):
    draw = np.random.default_rng(0)
    found = np.mean([trial(draw) for _ in range(TRIALS)])
    print(f"\n{name}: {found:.1%} of {TRIALS}")
    return found


@pytest.mark.parametrize("name", list(HONEST)[: 5 if TRIALS < 100 else None])
def test_honest_models_are_seldom_accused(name):
    assert share(f"any honest model accused, {name}", lambda draw: any(accused(draw, **HONEST[name]))) <= 0.05


@pytest.mark.parametrize("name", list(LEAKY)[: 2 if TRIALS < 100 else None])
def test_a_leak_of_20_points_is_found(name):
    assert share(f"the leak found, {name}", lambda draw: accused(draw, leak=0.2, **LEAKY[name])[0]) >= 0.9
