import random

import openpyxl
import pytest

from livek12bench.evaluate.report.text import csv_text, unguarded

HEADER = "model,id,points,note\n"


def correct(exam, content, *flags, name="fix.csv", status=0):
    if content is not None:
        (exam.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return exam.metric(*(flags or ["--paper", "quiz"]), "--overrides", name, status=status)


def test_an_override_is_stored_beside_the_mark_until_it_is_withdrawn(quiz):
    stored = quiz.stored("bob", "quiz")
    correct(quiz, HEADER + "bob,q0,2,the key is wrong\nbob,q1,,\nbob,q2,5,\n")
    row = quiz.sheet("quiz")["bob"]
    assert [row[name] for name in ("accuracy", "outcome_score", "total_score", "overridden")] == [50, 35, 30, 1]
    assert "bob,q0,2,the key is wrong" in quiz.export("quiz.replies.csv")
    now = quiz.stored("bob", "quiz")["0"]["metrics"]
    assert [(one["version"], one["points"]) for one in now.pop("corrections")] == [(1, 2)]
    assert now == stored["0"]["metrics"]

    quiz.metric("--paper", "quiz", "--output", "other.xlsx")
    assert "nothing is overridden" in correct(quiz, HEADER).err
    assert quiz.sheet("quiz")["bob"]["outcome_score"] == 35
    correct(quiz, HEADER + "bob,q0,Withdraw,")
    quiz.metric("--paper", "quiz")
    assert [quiz.sheet("quiz")["bob"][name] for name in ("outcome_score", "overridden")] == [25, 0]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffModel;ID;Points;Note\r\nbob;q3;2,5;部分正确\r\n;;;\r\n".encode(),
        "Corrections\n\nid\tmodel\tpoints\tnote\nq3\t bob \t2.5分\t部分正确\n".encode("utf-16"),
    ],
)
def test_files_as_spreadsheets_save_them(quiz, content):
    correct(quiz, content)
    assert quiz.sheet("quiz questions")["q3"]["bob"] == 2.5
    assert "部分正确" in quiz.export("quiz.replies.csv")


def test_a_workbook_with_numbers_for_ids_marks_an_unmarked_reply(exam):
    exam.paper("quiz", [4, 4], id=["007", "8"])
    exam.marks("ann", "quiz", [None, 0])
    book = openpyxl.Workbook()
    for row in (["model", "id", "points", "note"], ["ann", 7, 4, None], ["ann", 8.0, 1, None]):
        book.active.append(row)
    book.save(exam.folder / "fix.xlsx")
    correct(exam, None, name="fix.xlsx")
    assert exam.sheet("quiz")["ann"]["outcome_score"] == 62.5


def test_the_replies_file_can_be_edited_in_place(quiz):
    quiz.metric("--paper", "quiz")
    edited = quiz.export("quiz.replies.csv").replace("bob,q3,0,", "bob,q3,10,")
    correct(quiz, edited, name="metrics/metrics_tables/quiz.replies.csv")
    assert {model: row["overridden"] for model, row in quiz.sheet("quiz").items()} == {"ann": 0, "bob": 1}
    assert quiz.export("quiz.replies.csv") == edited


def test_one_file_serves_other_runs_models_and_selections(quiz):
    rows = "model,id,points,run\nann,q1,3,\nann,q3,0,\nbob,q1,3,\nann,z9,1,other\n"
    result = correct(quiz, rows, "--paper", "quiz", "--models", "ann", "--limit", "2")
    assert "(3) were not used" in result.err
    assert quiz.sheet("quiz")["ann"]["accuracy"] == 100


def test_an_id_of_two_papers_must_name_its_run(quiz):
    quiz.paper("test", [10])
    quiz.marks("ann", "test", [0])
    flags = "--papers", "quiz", "test", "--models", "ann"
    assert "quiz/q0, test/q0" in correct(quiz, HEADER + "ann,q0,1,", *flags, status=2).err
    correct(quiz, HEADER + "ann,test/q0,10,", *flags)
    assert quiz.sheet("quiz+test")["ann"]["outcome_score"] == 90


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "bob,q9,1,", "row 2: quiz has no question 'q9'"),
        (HEADER + "rob,q0,1,", "row 2: no model 'rob'"),
        (HEADER + "bob,q0,2.5,", "from 0 to 2"),
        (HEADER + "bob,q0,nan,", "Write a number"),
        (HEADER + "bob,q0,1,\nbob,q0,2,", "different points"),
        ("model,id,score\nbob,q0,1", "no column points"),
        ("model,id,points,sample\nbob,q0,1,1", "no reply"),
    ],
)
def test_a_bad_row_is_named(quiz, content, message):
    assert message in correct(quiz, content, status=2).err
    assert not quiz.workbook.exists()


def test_guarded_text_comes_back_as_it_was():
    draw = random.Random(0)
    for _ in range(2000):
        text = "".join(draw.choices("'=+-@ \ta1", k=draw.randrange(6)))
        assert unguarded(csv_text(text)) == text
        assert not csv_text(text).lstrip().startswith(tuple("=+-@"))
