import itertools
import json
import math
import shlex
import shutil

import pandas
import pytest
from loopback import Say


def some(row, *names):
    return [row[name] for name in names]


def test_every_number_of_the_original_release(exam, shared):
    golden = shared / "golden"
    shutil.copytree(golden / "predictions", exam.folder / "predictions")
    expected = json.loads((golden / "expected_sheets.json").read_text())
    exam.cli("metric", "--no-html", "--paper", "mock", "--questions-dir", golden)
    for subset in set(expected) - {"mock"}:
        exam.metric("--subset", "--subset-field", subset, "--papers", "mock", "--questions-dir", golden)
    for title, models in expected.items():
        rows = exam.sheet(title)
        assert {model: {name: rows[model][name] for name in models[model]} for model in rows} == models
    assert exam.stored("alpha", "mock") == json.loads((golden / "predictions/alpha/mock.json").read_text())


def test_the_columns_in_order_against_a_worked_example(quiz):
    printed = quiz.metric("--json", "data/quiz.json").out
    expected = {
        "accuracy": 75,
        "latency_weighted_accuracy": round(25 * (3 + 0.1 * (2 * math.log(2) + math.log(7 / 13))), 1),
        "error_count": 0.75,
        "PES": 35,
        **{"CIE": 100, "LAE": 100, "DRE": 50, "total_score": 60, "outcome_score": 85, "OES_r": 35},
        **{"sample_count": 4, "total_point_value": 20},
        **{f"ACC_{percent}": 75 if percent >= 40 else 50 for percent in range(90, 0, -10)},
        **{"accuracy_within_16k_tokens": 75, "throughput": 2000, "mean_time": 2, "mean_length": 4000},
        **{"choice_score": 85, "non_choice_score": None, "truncated": 0, "refused": 0, "missing": 0},
    }
    rows = quiz.sheet("quiz")
    assert list(rows) == ["ann", "bob"]
    assert list(rows["ann"].items())[: len(expected)] == list(expected.items())
    assert some(rows["ann"], "accuracy_low", "accuracy_high", "cost_usd", "scoring") == [30.1, 95.4, None, "reference"]
    assert "75.0 (30.1-95.4)" in printed
    assert "Prompts:" in printed
    assert [row["ann"] for row in quiz.sheet("quiz questions").values()] == [2, 0, 5, 10]


def test_the_papers_scoring_and_its_weights(quiz):
    quiz.metric("--paper", "quiz", "--scoring", "paper")
    row = quiz.sheet("quiz")["ann"]
    weighted = round(25 * (3 + 0.15 * (2 * math.log(4.096) + math.log(4096 / 13000))), 1)
    assert some(row, "PES", "total_score", "latency_weighted_accuracy") == [70, 77.5, weighted]
    assert row["scoring"].startswith("paper")

    quiz.cli.configure("[paper_scoring]\nprocess_weight = 1")
    quiz.metric("--paper", "quiz", "--scoring", "paper")
    assert quiz.sheet("quiz")["ann"]["total_score"] == 70
    quiz.cli.configure("[paper_scoring]\nw = 1")
    assert "process_weight" in quiz.metric("--paper", "quiz", "--scoring", "paper", status=2).err


def test_what_does_not_exist_is_empty_and_what_is_missing_has_no_score(quiz):
    quiz.marks("cat", "quiz", [2, None, 5, None])
    quiz.marks("dan", "quiz", [2, 3, 5, 0], errors=[0, 1, None, None])
    result = quiz.metric("--paper", "quiz", "--models", "ann", "cat", "dan", "nobody", status=1)
    rows = quiz.sheet("quiz")
    assert some(rows["cat"], "accuracy", "outcome_score", "sample_count", "total_point_value") == [None, None, 4, 20]
    assert some(rows["cat"], "accuracy_min", "accuracy_max", "outcome_score_min", "rank") == [50, 100, 35, None]
    absent = "latency_weighted_accuracy", "total_score", "PES", "CIE", "error_count", "OES_r", "ACC_90", "mean_length"
    assert set(some(rows["cat"], *absent)) == {None}
    assert some(rows["dan"], "outcome_score", "critiqued", "missing", "OES_r") == [50, 2, 0, None]
    assert some(rows["dan"], "total_score", "total_score_min", "total_score_max") == [None, 17.5, 42.5]
    assert some(rows["nobody"], "accuracy", "missing", "note") == [None, 4, "no predictions"]
    assert "2 missing: q1, q3" in rows["cat"]["note"]
    assert "q1, q3" in result.err
    coloured = {row[0].value for row in quiz.open()["quiz"].iter_rows(min_row=2) if row[0].fill.fill_type}
    assert coloured == {"cat", "nobody"}

    quiz.metric("--paper", "quiz", "--models", "nobody", status=2)
    quiz.metric("--paper", "quiz", "--models", "ann", "--ids", "q0,q2")
    assert set(quiz.sheet("quiz")) == {"ann", "cat", "dan"}


def test_marks_made_for_other_points_are_missing_until_they_are_made_again(quiz):
    quiz.paper("quiz", [4, 3, 5, 8])
    quiz.marks("ann", "quiz", [4, 0, 5, 8], answers="ABAA")
    quiz.paper("quiz", [2, 3, 5, 10])
    said = quiz.metric("--paper", "quiz", status=1)
    assert "2 missing: q0, q3" in said.err
    _, command, *flags = shlex.split(next(line for line in said.out.splitlines() if "  livek12bench " in line))
    quiz.cli(command, *flags)
    quiz.metric("--paper", "quiz")
    assert quiz.sheet("quiz")["ann"]["outcome_score"] == 85


def test_a_split_and_its_subjects(exam, server):
    rows = [
        {"id": f"en_2603_{subject}_1", "subject": subject, "question": subject, "answer": [key], "point_value": 5}
        for subject, key in (("math", "A"), ("physics", "B"))
    ]
    (exam.folder / "set/data").mkdir(parents=True)
    pandas.DataFrame(rows).to_parquet(exam.folder / "set/data/en_2603-00000-of-00001.parquet")
    flags = "--split", "en_2603", "--dataset", "set"
    exam.cli("solve", *flags, "--model", "org/ann", "--base-url", server.url)
    exam.cli("evaluate", *flags)
    (exam.folder / "fix.csv").write_text("model,id,points\norg/ann,en_2603_physics_1,5")
    exam.cli("metric", "--no-html", *flags, "--subject", "math", "--overrides", "fix.csv")
    assert some(exam.sheet("en_2603__math")["org/ann"], "accuracy", "sample_count") == [100, 1]
    exam.cli("metric", "--no-html", "--papers", "en_2603", "en_2603__math", "--dataset", "set")
    assert some(exam.sheet("en_2603+en_2603__math")["org/ann"], "accuracy", "sample_count") == [50, 2]


def test_refused_and_truncated_replies(exam, server):
    exam.paper("quiz", [5] * 4)
    replies = [Say(r"\boxed{A}"), Say(r"\boxed{A}"), Say("Let me", finish="length"), Say("", finish="content_filter")]
    judges = {"critic": r"\boxed{0} \boxed{0} \boxed{0} \boxed{0}", "scribe": r"\boxed{none}"}
    server.script = lambda asked: judges.get(asked.model) or replies[int(asked.text[-1])]
    exam.cli.configure("[prices.ann]\ninput = 100\noutput = 200")
    flags = "--json", "data/quiz.json", "--base-url", server.url
    exam.cli("solve", *flags, "--model", "ann", "--max-tokens", 100)
    exam.cli("evaluate", *flags, "--verifiers", "scribe")
    exam.cli("evaluate-process", *flags, "--critics", "critic")
    names = "accuracy", "total_score", "sample_count", "refused", "truncated", "missing"
    exam.metric("--paper", "quiz")
    row = exam.sheet("quiz")["ann"]
    assert some(row, *names) == [50, 50, 4, 1, 1, 0]
    assert some(row, "cost_usd", "judging_cost_usd") == [0.1, None]
    assert "1 was read by a model (scribe)" in exam.table("quiz")["methods"] and "Readers: scribe" in exam.export(
        "quiz.md"
    )
    exam.metric("--paper", "quiz", "--refused", "exclude")
    assert some(exam.sheet("quiz")["ann"], *names) == [66.7, 66.7, 3, 1, 1, 0]


def test_repeats(exam, server):
    exam.paper("quiz", [5] * 3)
    letters = [itertools.cycle(cycle) for cycle in ("A", "ABB", "B")]
    server.script = lambda asked: rf"\boxed{{{next(letters[int(asked.text[-1])])}}}"
    flags = "--json", "data/quiz.json", "--base-url", server.url
    exam.cli("solve", *flags, "--model", "ann", "--repeats", "3")
    exam.cli("evaluate", *flags)
    exam.metric("--paper", "quiz")
    row = exam.sheet("quiz")["ann"]
    assert some(row, "accuracy", "sample_count", "total_point_value", "repeats") == [44.4, 3, 15, 3]
    assert some(row, "pass@1", "pass@2", "pass@3", "accuracy_std") == [44.4, 55.6, 66.7, 19.2]
    assert row["accuracy_high"] - row["accuracy_low"] > 70  # nine independent trials would give 54
    assert len(exam.export("quiz.replies.csv").splitlines()) == 10

    exam.cli("solve", *flags, "--model", "ann", "--repeats", "4", "--ids", "q0")
    exam.metric("--paper", "quiz", status=1)
    assert some(exam.sheet("quiz")["ann"], "accuracy", "accuracy_min", "accuracy_max", "missing") == [
        None,
        36.1,
        44.4,
        1,
    ]


def test_the_filter_is_stored_until_it_is_refreshed(quiz):
    def counted(*flags):
        quiz.metric("--paper", "quiz", *flags)
        return some(quiz.sheet("quiz")["ann"], "accuracy", "sample_count", "excluded")

    assert counted("--enable-filtering") == [100, 3, 1]
    assert [entry["metrics"]["excluded"] for entry in quiz.stored("bob", "quiz").values()] == [0, 1, 0, 0]
    assert counted() == [75, 4, 0]
    quiz.marks("cat", "quiz", [2, 3, 5, 10])
    assert counted("--enable-filtering") == [100, 3, 1]
    assert counted("--enable-filtering", "--refresh-excluded") == [75, 4, 0]
    assert quiz.stored("bob", "quiz")["1"]["metrics"]["excluded"] is False


def test_the_filters_draw_is_seeded_and_waits_for_every_mark(exam):
    exam.paper("hard", [1] * 200)
    exam.marks("ann", "hard", [0] * 200)
    exam.marks("bob", "hard", [None] + [0] * 199)
    draws = []
    for _ in range(2):
        flags = "--enable-filtering", "--refresh-excluded", "--exclusion-probability", "0.3"
        exam.metric("--paper", "hard", *flags, status=1)
        draws.append([entry["metrics"].get("excluded") for entry in exam.stored("ann", "hard").values()])
    assert draws[0] == draws[1]
    assert draws[0][0] is None
    assert 40 <= draws[0].count(True) == exam.sheet("hard")["ann"]["excluded"] <= 80


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--paper", "quiz", "--subset"], "--subset-field"),
        (["--paper", "quiz", "--subset", "--subset-field", "long_reason"], "long_reason"),
        (["--paper", "other"], "other"),
        (["--paper", "quiz", "--exclusion-probability", "2"], "0 to 1"),
        (["--paper", "quiz", "--output", "table.csv"], ".xlsx"),
    ],
)
def test_bad_flags_write_nothing(quiz, flags, message):
    assert message in quiz.metric(*flags, status=2).err
    assert not quiz.workbook.exists()
