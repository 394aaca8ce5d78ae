import json
import random
import shutil
from pathlib import Path

import openpyxl
import pandas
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


def scores(exam, sheet="quiz", model="bob", names=("outcome_score", "total_score", "overridden")):
    return [exam.sheet(sheet)[model][name] for name in names]


def test_the_critics_count_can_be_corrected_beside_the_points(quiz):
    correct(quiz, "model,id,errors\nann,q3,0\n")
    assert scores(quiz, model="ann", names=("outcome_score", "total_score", "DRE", "overridden")) == [85, 85, 75, 1]
    correct(quiz, HEADER + "ann,q3,6,")
    assert scores(quiz, model="ann") == [65, 65, 1] and "corrected the number of errors" in quiz.export("quiz.md")
    stored = quiz.stored("ann", "quiz")
    correct(quiz, quiz.export("quiz.replies.csv"))
    assert quiz.stored("ann", "quiz") == stored
    correct(quiz, "model,id,points,errors\nann,q3,6,withdraw\n")
    assert scores(quiz, model="ann") == [65, 50, 1]


def test_a_correction_keeps_its_share_when_the_questions_points_change(exam):
    exam.paper("quiz", [4])
    exam.marks("bob", "quiz", [0])
    correct(exam, HEADER + "bob,q0,4,")
    exam.paper("quiz", [2])
    exam.metric("--paper", "quiz")
    assert scores(exam, names=("accuracy", "outcome_score")) == [100, 100]


def test_a_correction_outlives_marking_and_lapses_with_its_reply(exam, server):
    exam.paper("quiz", [5, 5])
    flags = "--json", "data/quiz.json", "--model", "bob", "--base-url", server.url, "--no-process", "--no-html"
    (exam.folder / "fix.csv").write_text(HEADER + "bob,q0,5,B is right too")
    server.script = lambda asked: r"\boxed{B}"
    exam.cli("run", *flags, "--overrides", "fix.csv")
    exam.cli("run", *flags, "--strict-box")
    assert scores(exam) == [50, None, 1]
    old_export = exam.export("quiz.replies.csv")

    server.script = lambda asked: r"\boxed{C}"
    assert "have since been replaced (1)" in exam.cli("run", *flags, "--fresh", "--overrides", "fix.csv").err
    assert "have since been replaced (2)" in correct(exam, old_export).err
    assert scores(exam) == [0, None, 0]
    correct(exam, HEADER + "bob,q0,5,So is C")
    assert scores(exam) == [50, None, 1]


def test_corrections_travel_between_a_split_its_subject_and_a_colleague(exam, server):
    rows = [{"id": name, "subject": name, "question": name, "answer": ["B"]} for name in ("math", "physics")]
    (exam.folder / "set/data").mkdir(parents=True)
    pandas.DataFrame(rows).to_parquet(exam.folder / "set/data/en_2603-00000-of-00001.parquet")
    whole = "--split", "en_2603", "--dataset", "set"
    part = *whole, "--subject", "math"
    exam.cli("run", *whole, "--model", "bob", "--base-url", server.url, "--no-process", "--no-html")

    correct(exam, "model,id,points,run\nbob,math,10,en_2603\nbob,physics,5,en_2603\nbob,other,1,en_2605\n", *part)
    exam.metric(*whole)
    assert scores(exam, "en_2603") == [50, None, 1]
    exam.here("import-replies", "predictions", *whole, "--pred-dir", "mine")
    exam.metric(*whole, "--pred-dir", "mine")
    assert scores(exam, "en_2603") == [50, None, 1]

    correct(exam, HEADER + "bob,math,withdraw,", *whole)
    exam.metric(*part)
    assert scores(exam, "en_2603__math") == [0, None, 0]
    exam.here("average-metrics")
    assert exam.sheet("汇总")["bob"]["sheets_used"] == "en_2603"


@pytest.mark.parametrize("has_exports", [True, False])
def test_the_overrides_in_a_workbook_of_1050144_are_kept(exam, has_exports):
    shutil.copytree(Path(__file__).with_name("released_overrides"), exam.folder, dirs_exist_ok=True)
    if not has_exports:
        shutil.rmtree(exam.folder / "metrics/metrics_tables")
    exam.here("average-metrics")
    exam.metric("--json", "paper.json", "--limit", 2)  # this rewrites the sheet without q2
    exam.metric("--json", "paper.json")
    exam.workbook.unlink()
    exam.metric("--json", "paper.json")
    assert scores(exam, "paper", "m") == [62.5, None, 2]
    assert ("The key is wrong" in exam.export("paper.replies.csv")) == has_exports


@pytest.mark.parametrize("fields", [{"version": 2}, {"points": "five"}, {"points": -1}])
def test_corrections_that_cannot_be_read_stop_the_table(quiz, fields):
    correct(quiz, HEADER + "bob,q0,2,")
    stored = quiz.stored("bob", "quiz")
    stored["0"]["metrics"]["corrections"][0] |= fields
    (quiz.folder / "predictions/bob/quiz.json").write_text(json.dumps(stored))
    assert "damaged, or from a later release" in quiz.metric("--paper", "quiz", status=2).err
