"""A benchmark's own metric is the true one or None, whichever marks are missing."""

import random
from dataclasses import replace

import pytest

from livek12bench.evaluate.benchmarks import (
    Mark,
    Paper,
    Question,
    Reply,
    Script,
    Settings,
    Sitting,
    Source,
    all_benchmarks,
)

COUNTS = ("evaluated", "correct", "undecided")


def olympicarena(draw):
    subject, kind = draw.choice([("CS", "CODE"), ("Math", "NV"), ("Physics", "NV")])
    extra = {"answer_type": kind, "language": draw.choice(["EN", "ZH"]), "modality": "text-only"}
    return subject, extra | dict.fromkeys(["unit", "type_sequence", "answer_sequence"], ()), {}


def polymath(draw):
    extra = {"language": draw.choice(["en", "ko"]), "level": draw.choice(["low", "medium", "high", "top"])}
    return "math", extra, {name: draw.random() < 0.5 for name in ("thinking_lang_cons", "answer_lang_cons")}


def symbolbench(draw):
    extra = {"task": draw.choice(["marking", "pairs", "sentence"]), "level": draw.choice("123"), "culture_subset": ""}
    figures = {"tally": draw.choices(range(4), k=3), "edit_distance": draw.randrange(3)}
    return "language", extra, figures | {"normalized_edit_distance": draw.random()}


def scores(benchmark, scripts):
    summary = benchmark.summarise(scripts)
    found = {(name,): value for name, value in summary.figures.items()}
    for grid in summary.grids:
        for row, values in grid.rows.items():
            found |= {(grid.title, row, column): value for column, value in zip(grid.columns, values, strict=True)}
    return {place: value for place, value in found.items() if value is not None and place[-1] not in COUNTS}


@pytest.mark.parametrize("invent", [olympicarena, polymath, symbolbench])
def test_a_missing_mark_never_changes_a_score(invent):
    benchmark, draw = all_benchmarks([])[invent.__name__], random.Random(5)
    for _ in range(40):
        scripts = []
        for number in range(40):
            subject, extra, figures = invent(draw)
            question = Question(str(number), "?", ("1",), point_value=1, subject=subject, extra=extra)
            for sample, right in enumerate(draw.choices([False, True], k=2)):
                scripts.append(Script(question, "m", sample, Reply("1"), Mark(right, right, "", "", figures=figures)))
        lost = draw.sample(range(len(scripts)), draw.randint(1, 3))
        partial = [replace(one, mark=None) if index in lost else one for index, one in enumerate(scripts)]
        assert scores(benchmark, partial).items() < scores(benchmark, scripts).items()


@pytest.mark.parametrize("invent", [olympicarena, polymath])
def test_a_rule_that_times_out_gives_no_mark_even_when_undecided_answers_count_as_wrong(invent):
    _, extra, _ = invent(random.Random(0))
    question = Question("1", "?", ("1",), extra={**extra, "answer_type": "NV"})
    sitting = Sitting(Source(options={"verify_undecided": False}), Paper("", ()), Settings())
    assert all_benchmarks([])[invent.__name__].mark(question, Reply(r"\boxed{2}"), sitting).fallback is None
