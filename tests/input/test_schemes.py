import json

import pandas
import pytest
from exam import write_paper

from livek12bench import InputError, load_questions
from livek12bench.evaluate.questions.hub import read_split
from livek12bench.evaluate.questions.local import read_paper
from livek12bench.evaluate.records import Step

SCHEME = [
    {"part": "(1)", "points": 4, "criterion": r"Finds $\cos B = \frac{1}{2}$."},
    {"part": "(1)", "points": 2, "criterion": "Concludes that B = 60°, None else."},
    {"part": "(2)", "points": 6, "criterion": "Finds the area."},
]
QUESTION = {"question": "q", "question_type": "Proof", "answer": "a", "point_value": 12}


def read(folder, scheme, **fields):
    return read_paper(write_paper(folder, [{**QUESTION, "评分标准": scheme, **fields}]), folder).questions[0]


@pytest.mark.parametrize(
    "typed",
    [
        SCHEME,
        json.dumps(SCHEME),
        json.dumps(SCHEME, ensure_ascii=False).replace("\\\\", "\\"),
        repr(SCHEME).replace("}, {", "}\n {"),
        {name: [step[name] for step in SCHEME] for name in SCHEME[0]},
        [{"小题": step["part"], "分值": f"{step['points']}分", "Criterion": step["criterion"]} for step in SCHEME],
        "\n".join(f"{step['part']} {step['criterion']} ({step['points']} marks)" for step in SCHEME),
    ],
)
def test_a_scheme_however_it_is_written(tmp_path, typed):
    question = read(tmp_path, typed)
    assert question.marking_scheme == tuple(Step(**step) for step in SCHEME)
    assert question.extra["评分标准"] == typed  # stored marks are tied to it
    (record,) = load_questions(json_path=tmp_path / "paper.json")
    assert record["marking_scheme"] == SCHEME
    assert load_questions(json_path=write_paper(tmp_path, [record])) == [record]


@pytest.mark.parametrize("suffix", ["csv", "excel", "parquet"])
def test_a_scheme_in_a_table(tmp_path, suffix):
    path = tmp_path / f"paper.{suffix.replace('excel', 'xlsx')}"
    table = pandas.DataFrame([{**QUESTION, "marking_scheme": SCHEME}, {**QUESTION, "question": "r"}])
    getattr(table, f"to_{suffix}")(path, index=False)
    assert [record.get("marking_scheme") for record in load_questions(json_path=path)] == [SCHEME, None]


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        (SCHEME[:2], "add up to 6 points, but the question has 12"),
        ([{"points": 12}], 'has no "criterion" in step 1'),
        ([SCHEME[0], "Finds it"], 'has no "points" in step 2'),
        ([{"points": "many", "criterion": "c"}], "in step 1 a value that is 'many'"),
        ('[{"points": 12, "criterion": }]', "is not valid JSON"),
    ],
)
def test_a_faulty_scheme_is_refused_with_its_place(tmp_path, typed, fault):
    with pytest.raises(InputError, match=f'paper.json, question 1: "评分标准" .*{fault}'):
        read(tmp_path, typed)


@pytest.mark.parametrize("prose", ["全对得12分，少选得3分", {"(1)": "4分"}, "Finds B (4分)\nFinds the area (12分)"])
def test_prose_and_running_totals_are_no_steps(tmp_path, capsys, prose):
    assert read(tmp_path, prose).marking_scheme == ()
    assert "is not read as steps" in capsys.readouterr().err


def test_a_question_without_points_has_those_of_its_steps(tmp_path):
    assert read(tmp_path, [{"points": 0.1, "criterion": "c"}] * 3, point_value=None).points == 0.3


def test_a_datasets_faulty_scheme_is_not_used(tmp_path, capsys):
    rows = [{**QUESTION, "marking_scheme": SCHEME}, {**QUESTION, "marking_scheme": SCHEME[:1]}]
    pandas.DataFrame(rows).to_parquet(tmp_path / "en_2603.parquet")
    questions = read_split(str(tmp_path), "en_2603", None, tmp_path / ".cache").questions
    assert [len(question.marking_scheme) for question in questions] == [3, 0]
    assert 'row 2: "marking_scheme" is not used' in capsys.readouterr().err
