"""What a table says when its numbers are not those of a whole paper, answered and judged in the usual way."""

import json
import shutil

from loopback import Say
from PIL import Image


def test_rules_alone_give_bounds_over_all_the_questions(exam, server):
    exam.paper("quiz", [1, 2, 3, 4], question_type=["Fill-in-the-blank"] * 4, answer=[["7"]] * 4)
    answers = {"ann": ["7", "7", "a week", "a week"], "bob": ["7", "7", "7", "7"]}
    server.script = lambda asked: rf"\boxed{{{answers[asked.model][int(asked.text.split('quiz ')[1][0])]}}}"
    flags = "--json", "data/quiz.json", "--base-url", server.url
    said = exam.cli("run", *flags, "--models", "ann", "bob", "--rules-only", "--no-html").text
    rows = exam.sheet("quiz")
    names = "accuracy_min", "accuracy_max", "outcome_score_min", "outcome_score_max", "unjudged", "missing"
    assert {model: [row[name] for name in names] for model, row in rows.items()} == {
        "bob": [100, 100, 100, 100, 0, 0],
        "ann": [50, 100, 30, 100, 2, 0],
    }
    assert [rows["ann"][name] for name in ("accuracy", "rank", "sample_count", "mean_length")] == [None, None, 4, 100]
    assert "ACC min" in said and "bounds over all the questions" in exam.table("quiz")["methods"]

    exam.here("average-metrics")
    assert exam.sheet("汇总")["ann"]["outcome_score_min"] == 30
    (exam.folder / "fix.csv").write_text("model,id,points\nann,q2,3\nann,q3,0\n")
    exam.metric("--paper", "quiz", "--overrides", "fix.csv")
    assert exam.sheet("quiz")["ann"]["outcome_score"] == 60 and "unjudged" not in exam.sheet("quiz")["ann"]


def test_unread_choices_doubtful_keys_and_absent_figures_are_named(exam, server):
    exam.paper(
        "quiz",
        [1] * 4,
        question=[f"quiz {n}\nA. cats\nB. dogs" for n in range(4)],
        answer=[["A"], ["A"], [], ["A"]],
        flags=[[], ["key_conflict: two keys"], [], []],
        images=[[], [], [], ["cat.png"]],
    )
    Image.new("RGB", (40, 40)).save(exam.folder / "data/cat.png")
    server.script = lambda asked: Say("Both have their points." if "quiz 0" in asked.text else r"\boxed{A}")
    paper = "--json", "data/quiz.json", "--include-flagged"
    exam.cli("solve", *paper, "--base-url", server.url, "--model", "ann", "--no-figures")
    exam.cli("evaluate", *paper, "--verifiers", "no-such-model", status=1)
    stored = {path: path.read_bytes() for path in (exam.folder / "predictions").rglob("*") if path.is_file()}
    said = exam.metric(*paper, status=1).err
    row = exam.sheet("quiz")["ann"]
    names = "accuracy", "accuracy_min", "accuracy_max", "unread", "sample_count", "missing"
    assert [row[name] for name in names] == [None, 66.7, 100, 1, 3, 1]
    assert "without their figures" in row["note"] and "no key to mark against (1) are not counted: q2" in said
    assert "(1) were counted all the same: q1" in said
    exam.metric("--paper", "quiz", status=1)
    assert "in doubt (1) were left out for every model" in exam.table("quiz")["methods"]
    assert "figures were withheld" in exam.table("quiz")["methods"]

    assert "Text only" in exam.metric(*paper, "--text-only", status=1).err
    note = exam.sheet("quiz")["ann"]["note"]
    assert "text only" in note and "without their figures" not in note
    assert {path: path.read_bytes() for path in (exam.folder / "predictions").rglob("*") if path.is_file()} == stored


def test_imported_replies_have_no_prompts_and_no_times(exam):
    exam.paper("quiz", [1, 1])
    (exam.folder / "mine.json").write_text(json.dumps([{"id": f"q{n}", "reply": r"\boxed{A}"} for n in range(2)]))
    exam.here("import-replies", "mine.json", "--model", "ann", "--json", "data/quiz.json")
    exam.cli("evaluate", "--json", "data/quiz.json")
    exam.metric("--paper", "quiz")
    row, methods = exam.sheet("quiz")["ann"], exam.table("quiz")["methods"]
    assert row["prompts"].startswith("imported") and "imported" in row["note"]
    assert (row["accuracy"], row["mean_time"], row["throughput"]) == (100, None, None)
    assert "made elsewhere and imported" in methods and "were given" not in methods


def test_an_import_of_no_reply_is_not_mentioned(quiz):
    quiz.metric("--paper", "quiz")
    shutil.copytree(quiz.folder / "predictions", quiz.folder / "theirs")
    quiz.here("import-replies", "theirs", "--json", "data/quiz.json")
    quiz.metric("--paper", "quiz")
    assert "imported" not in quiz.export("quiz.md")


def test_what_a_killed_command_left_is_cleared(quiz):
    quiz.cli("metric", "--paper", "quiz", before="import os; os.fsync = lambda _: os._exit(9)", status=9)
    assert len(list(quiz.folder.rglob("*.tmp"))) == 1
    ours = ["metrics.html", "metrics_tables/other.csv", "metrics_plots/other/leaderboard.svg"]
    for path in (quiz.folder / "metrics" / name for name in [*ours, "another.xlsx"]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name(f".{path.name}.4242-1401.tmp").write_text("half")
    quiz.metric("--paper", "quiz")
    assert [path.name for path in quiz.folder.rglob("*.tmp")] == [".another.xlsx.4242-1401.tmp"]
