"""`audit` and `metric --audit`: the blind sheet, the marks that come back, and the scores that they correct."""

import csv
import io
import json
import random
import re
import shutil

import openpyxl
import pytest
from exam import SCHEME, choice, examiner, ideal, number, proof, write_paper

SOURCE = ("--json", "data/open.json")


def read(path):
    csv.field_size_limit(10**7)
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"), newline="")))


def write(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def is_right(row):
    return "right" in row["reply"]


def fill(path, change=lambda rows: rows, **saved_as):
    """As a person who is never wrong would."""
    rows = [row | {"points": row["out_of"] if is_right(row) else 0} for row in read(path)]
    write(path, change(rows), **saved_as)
    return rows


class Audited:
    """Forty questions of 4 points. Each model has half of them right, and the judge accepts all of ann's replies."""

    def __init__(self, exam):
        self.exam, self.folder, self.sheet = exam, exam.folder, exam.folder / "audit.csv"
        exam.paper("open", [4] * 40, question_type=["Open"] * 40, answer=[["1/2"]] * 40)
        self.answer("ann", accepted=[1] * 40)
        self.answer("bob", accepted=[1, 0] * 20)

    def answer(self, model, accepted, tail=""):
        answers = [f"{'wrong' if n % 2 else 'right'} {n}{'.' * (model == 'bob')}{tail}" for n in range(40)]
        self.exam.marks(model, "open", [4 * one for one in accepted], votes={"judge": accepted}, answers=answers)

    def draw(self, size, *flags, output="audit.csv", status=0):
        return self.exam.here("audit", *SOURCE, "--sample", size, "--output", output, *flags, status=status)

    def metric(self, *flags, status=0):
        self.result = self.exam.metric(*SOURCE, *flags, status=status)
        return self.exam.sheet("open") if status != 2 else self.result.err

    def edit(self, model, change):
        path = self.folder / f"predictions/{model}/open.json"
        entries = json.loads(path.read_text())
        change(entries)
        path.write_text(json.dumps(entries))


@pytest.fixture
def run(exam):
    return Audited(exam)


def test_an_audit_of_60_corrects_a_judge_that_is_30_points_too_lenient(cli, server, tmp_path):
    """Of 160 proofs, 64 are right, and the judge accepts 60 more. With 40 right choices, 52% is marked as 82%."""
    write_paper(tmp_path, [*(proof(n, point_value=5) for n in range(160)), *map(choice, range(160, 200))])

    def script(asked):
        n = number(asked)
        if asked.model == "judge-7b":
            return rf"\boxed{{{2 * (n < 124)}}}"
        return ideal(asked) if n >= 160 else f"I am solver-9b, and my proof is {'right' if n < 64 else 'flawed'}."

    server.script = script
    source = "--json", "paper.json"
    judging = "--verifiers", "judge-7b", "--base-url", server.url
    cli("run", *source, "--model", "solver-9b", *judging, "--no-process", "--no-html")
    assert "60 of the 160" in cli("audit", *source, "--sample", 60, "--output", "audit.csv").out
    assert not re.search("solver-9b|judge-7b|boxed|Pick one", (tmp_path / "audit.csv").read_text())
    wrongly_accepted = sum(64 <= int(row["id"][1:]) < 124 for row in fill(tmp_path / "audit.csv"))

    said = cli("metric", *source, "--audit", "audit.csv", "--public", "site").out
    table = json.loads((tmp_path / "metrics/metrics_tables/paper.json").read_text())
    (row,), (audit,) = table["rows"], table["audits"]
    for name in ("outcome_score", "accuracy"):
        assert row[name] == 82 > row[f"{name}_corrected_high"] > 52 > row[f"{name}_corrected_low"] > 30
        assert row[f"{name}_corrected"] == round(82 - 80 * wrongly_accepted / 60, 1)
    assert (row["audited"], row["audit_bias"]) == (60, round(100 * wrongly_accepted / 60, 1))
    assert [(one["judge"], round(one["agreement"], 1)) for one in audit["judges"]] == [
        (judge, row["audit_agreement"]) for judge in ("", "judge-7b")
    ]
    assert "final answers of 60 replies" in table["methods"] and "prediction-powered" in table["methods"]
    findings = openpyxl.load_workbook(tmp_path / "metrics/metrics.xlsx")["paper findings"]
    files = "metrics/metrics.html", "site/index.html", *(f"metrics/metrics_tables/paper.{end}" for end in ("md", "tex"))
    for text in (said, str(list(findings.values)), *((tmp_path / name).read_text() for name in files)):
        assert f"{row['outcome_score_corrected']:.1f} (" in text and "marks to halve" in text and "judge-7b" in text
    program = (
        "import livek12bench as bench; result = bench.metric(json='paper.json', no_html=True)\n"
        "sheet = bench.audit(5, 'five.xlsx', paper='paper')\n"
        "print(result.table.accuracy_corrected.item(), *result.judges.judge, sheet.name)"
    )
    assert cli.python(program).out.split() == [str(row["accuracy_corrected"]), "all", "judge-7b", "five.xlsx"]


def test_each_model_is_corrected_by_its_own_sample_and_a_whole_audit_is_exact(run):
    assert "10 of ann, 10 of bob" in run.draw(20).out
    fill(run.sheet)
    table = run.metric("--audit", "audit.csv")
    ann, bob = table["ann"], table["bob"]
    assert ann["outcome_score"] == 100 > ann["outcome_score_corrected_high"] and ann["audit_bias"] > 0
    assert (bob["outcome_score_corrected"], bob["audit_agreement"], bob["audit_bias"]) == (50, 100, 0)
    assert bob["accuracy_corrected_low"] < bob["accuracy_low"] - 5, "no disagreement in ten proves little"
    assert run.metric() == table, "the marks are stored"

    run.draw(1000, output="all.csv")
    assert len(fill(run.folder / "all.csv")) == 80
    table = run.metric("--audit", "all.csv")
    for name in ("accuracy", "outcome_score"):
        for end in ("", "_low", "_high"):
            assert table["ann"][f"{name}_corrected{end}"] == table["bob"][f"{name}{end}"]
    assert "nothing is left to audit" in run.result.out


def test_the_sheet_is_blind_and_does_not_depend_on_the_judges_marks(run):
    run.draw(40)
    first = run.sheet.read_bytes()
    assert not re.search(rb"ann|bob|judge", first)
    whose = "".join("b" if "." in row["reply"] else "a" for row in read(run.sheet))
    assert whose.count("a") == 20 and "aa" in whose and "bb" in whose and whose[:10] != whose[10:20]
    shutil.rmtree(run.folder / "predictions")
    run.answer("ann", accepted=[0] * 40)
    run.answer("bob", accepted=[0, 1] * 20)
    run.draw(40)
    assert run.sheet.read_bytes() == first


def test_a_larger_sample_extends_the_order_and_no_filled_sheet_is_overwritten(run):
    run.draw(7)
    small = read(run.sheet)
    run.draw(13)
    assert read(run.sheet)[:7] == small
    filled = fill(run.sheet)
    (run.folder / "notes.csv").write_text("mine\n")
    write(run.folder / "noted.csv", [row | {"note": "later"} for row in small])
    for name in ("audit.csv", "notes.csv", "noted.csv"):
        before = (run.folder / name).read_bytes()
        assert "left as it is" in run.draw(30, output=name, status=2).err
        assert (run.folder / name).read_bytes() == before
    run.metric("--audit", "audit.csv")
    run.draw(30, output="more.csv")
    more = read(run.folder / "more.csv")
    assert [(row["code"], row["points"]) for row in more[:13]] == [(one["code"], str(one["points"])) for one in filled]
    assert {row["points"] for row in more[13:]} == {""}
    assert sum(row["audited"] for row in run.metric("--audit", "more.csv").values()) == 13
    run.draw(13, "--seed", 5, output="other.csv")
    assert [row["code"] for row in read(run.folder / "other.csv")] != [row["code"] for row in filled]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_marks_count_up_to_the_first_gap(run, is_deleted):
    run.draw(30)
    rows = fill(run.sheet, lambda rows: [*rows[:10], *[rows[10] | {"points": ""}] * (not is_deleted), *rows[11:]])
    assert [row["audited"] for row in run.metric("--audit", "audit.csv").values()] == [5, 5]
    assert f"row 11 ({rows[10]['code']})" in run.result.err and "(19)" in run.result.err
    write(run.folder / "one.csv", [{"code": rows[10]["code"].lower(), "points": rows[10]["points"]}])
    assert [row["audited"] for row in run.metric("--audit", "one.csv").values()] == [15, 15]
    write(run.folder / "one.csv", [{"code": rows[10]["code"], "points": "withdraw"}])
    assert [row["audited"] for row in run.metric("--audit", "one.csv").values()] == [5, 5]


def test_a_sheet_that_was_abandoned_holds_up_no_other(run):
    run.draw(20)
    run.draw(10, "--models", "ann")
    fill(run.sheet)
    table = run.metric("--audit", "audit.csv")
    assert (table["ann"]["audited"], table["bob"]["audited"], table["bob"]["accuracy_corrected"]) == (10, 0, None)
    assert "corrects no score of bob" in run.result.err


def test_a_sample_of_some_questions_does_not_correct_others(run):
    run.draw(20, "--limit", 10)
    fill(run.sheet)
    assert run.metric("--audit", "audit.csv", "--limit", 10)["ann"]["accuracy_corrected"] == 50
    assert sum(row["audited"] for row in run.metric().values()) < 4
    assert "not drawn from" in run.result.err


def test_overrides_never_enter_the_estimate(run):
    run.draw(20)
    fill(run.sheet)
    before = run.metric("--audit", "audit.csv")["ann"]
    write(run.folder / "picked.csv", [{"model": "ann", "id": f"q{n}", "points": 0} for n in range(30)])
    after = run.metric("--overrides", "picked.csv")["ann"]
    assert (before["outcome_score"], after["outcome_score"]) == (100, 25)
    own = [name for name in before if re.search("audit|corrected", name)]
    assert [after[name] for name in own] == [before[name] for name in own]


def test_an_incomplete_row_gets_no_corrected_score(run):
    run.draw(20)
    fill(run.sheet)
    run.edit("ann", lambda entries: entries["39"]["metrics"].pop("outcome_score"))
    table = run.metric("--audit", "audit.csv", status=1)
    assert table["ann"]["outcome_score_corrected"] is None and table["bob"]["outcome_score_corrected"] == 50
    assert run.metric("--missing", "zero")["ann"]["outcome_score_corrected"] is not None


def test_a_mark_lapses_with_its_reply(run):
    run.draw(80)
    fill(run.sheet)
    run.metric("--audit", "audit.csv")
    run.edit("ann", lambda entries: [one.update(prediction=one["prediction"] + " Again.") for one in entries.values()])
    table = run.metric("--audit", "audit.csv")
    assert (table["ann"]["audited"], table["ann"]["accuracy_corrected"], table["bob"]["audited"]) == (0, None, 40)
    assert "(40) have lapsed" in run.result.err


def test_codes_and_marks_travel_with_a_colleagues_folder(run):
    shutil.copytree(run.folder / "predictions", run.folder / "theirs")
    run.draw(20, "--pred-dir", "theirs")
    rows = fill(run.sheet, lambda rows: rows[:10])
    theirs = run.metric("--audit", "audit.csv", "--pred-dir", "theirs")
    assert "import-replies" in run.metric("--audit", "audit.csv", status=2)
    run.exam.here("import-replies", "theirs", *SOURCE)
    assert run.metric()["ann"]["accuracy_corrected"] == theirs["ann"]["accuracy_corrected"] is not None
    write(run.sheet, rows[10:])
    run.metric("--audit", "audit.csv", "--models", "ann", "--name", "ann")
    assert [row["audited"] for row in run.metric().values()] == [10, 10]

    run.edit(
        "ann",
        lambda entries: [one["metrics"].get("audit_draws", [{}])[0].update(version=2) for one in entries.values()],
    )
    assert "later release" in run.metric(status=2)


def test_a_sheet_comes_back_as_people_save_it(run):
    run.draw(20)
    rows = [row | {"points": 2.5} for row in read(run.sheet)]
    write(run.sheet, rows)
    clean = run.metric("--audit", "audit.csv")
    random.Random(1).shuffle(rows)
    typed = [
        {"Points ": random.Random(n).choice(["2,5", "２.５", "2.5分"]), "CODE": f" {row['code']}"}
        for n, row in enumerate(rows)
    ]
    write(run.sheet, [*typed, {"Points ": 50, "CODE": "合计"}], encoding="gb18030", delimiter=";")
    assert run.metric("--audit", "audit.csv") == clean and "replaced" not in run.result.err


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"points": 5}, "from 0 to 4"),
        ({"points": -1}, "from 0 to 4"),
        ({"points": "3/4"}, "Write a number"),
        ({"points": "nan"}, "Write a number"),
        ({"points": 5, "out_of": 10}, "is out of 4"),
        ({"code": ""}, "Restore its code"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(run, cells, said):
    run.draw(6)
    fill(run.sheet, lambda rows: [*rows[:5], rows[5] | cells])
    error = run.metric("--audit", "audit.csv", status=2)
    assert "audit.csv, row 7" in error and said in error
    assert "audited" not in run.metric()["ann"]


def test_two_marks_for_one_row_are_refused(run):
    run.draw(6)
    fill(run.sheet, lambda rows: [*rows, rows[0] | {"points": 1}])
    assert "different points" in run.metric("--audit", "audit.csv", status=2)


def test_marks_by_rule_need_no_audit(quiz):
    assert "need no audit" in quiz.here("audit", "--json", "data/quiz.json", status=2).err


def test_long_replies_and_formulas_stay_text(run):
    long = "=1+1 " + '😀 "a",\n' * 12_000 + "\x07 the end"
    run.edit("ann", lambda entries: entries["0"].update(prediction=long))
    run.draw(40, "--models", "ann")
    run.draw(40, "--models", "ann", output="audit.xlsx")
    book = openpyxl.load_workbook(run.folder / "audit.xlsx")
    header, *lines = book.active.values
    in_book = [dict(zip(header, line, strict=True)) for line in lines]
    assert {cell.data_type for line in book.active for cell in line} <= {"s", "n"}
    for rows, guard in ((read(run.sheet), "'"), (in_book, "")):
        row = next(row for row in rows if row["id"] == "q0")
        pieces = [row[name] for name in row if name.startswith("reply")]
        assert "".join(pieces) == guard + long.replace("\x07", r"\x07") and row["key"] == guard + "1/2"
        assert max(len(piece.encode("utf-16-le")) // 2 for piece in pieces) <= 32_767
    for line, row in zip(book.active.iter_rows(min_row=2), in_book, strict=True):
        line[header.index("points")].value = 4 * (int(row["id"][1:]) < 10)
    book.save(run.folder / "audit.xlsx")
    assert run.metric("--audit", "audit.xlsx")["ann"]["outcome_score_corrected"] == 25


def test_the_instructions_give_the_scale_that_the_judges_had(cli, server, tmp_path):
    several = choice(0, answer=["ABD"], point_value=6, partial_points=2)
    write_paper(tmp_path, [several, proof(1, answer=["a", "b", "c"], point_value=10)])
    says = {"m": "The first looks best to me.", "v1": r"\boxed{A}"}
    server.script = lambda asked: says[asked.model] if "[Q0]" in asked.text else ideal(asked)
    judging = "--verifiers", "v1", "--base-url", server.url, "--partial-credit", "half"
    cli("run", "--json", "paper.json", "--model", "m", *judging, "--no-process", "--no-html")
    cli("audit", "--json", "paper.json")
    rows = {row["id"]: row for row in read(tmp_path / "audit.csv")}
    assert "3 for 1 right and 0 wrong, 3 for 2 right and 0 wrong, and otherwise 0" in rows["q0"]["instructions"]
    assert "10 for 3, 7 for 2, 3 for 1, and 0 for none" in rows["q1"]["instructions"]
    assert rows["q1"]["key"] == "Part 1: a\nPart 2: b\nPart 3: c"


def test_steps_and_final_answers_have_their_own_sheets_and_both_test_judges(cli, server, tmp_path):
    """The judges give every final answer 12, and the steps 9, 4 and 12. The person gives 6 and 3."""
    write_paper(
        tmp_path, [*(proof(n, marking_scheme=SCHEME if n else None) for n in range(4)), choice(4, point_value=12)]
    )
    server.script = examiner
    source, judging = ("--json", "paper.json"), ("--verifiers", "v1", "v2", "v3", "--base-url", server.url)
    cli("run", *source, "--model", "m", *judging, "--steps", "--no-process", "--no-html")
    assert "--steps" in cli("audit", *source, "--output", "final.csv").out
    cli("audit", *source, "--output", "steps.csv", "--steps")
    for name, points, word in (("final.csv", 6, "FINAL ANSWER"), ("steps.csv", 3, "STEPS")):
        rows = read(tmp_path / name)
        assert [word in row["instructions"] for row in rows] == [True] * 4
        assert {"Finds the area. (6 points)" in row.get("marking_scheme", "") for row in rows} == {word == "STEPS"}
        write(tmp_path / name, [row | {"points": points} for row in rows])

    cli("metric", *source, "--audit", "steps.csv", "final.csv", "--no-html")
    (row,) = json.loads((tmp_path / "metrics/metrics_tables/paper.json").read_text())["rows"]
    assert [row[name] for name in ("outcome_score", "outcome_score_corrected", "accuracy_corrected")] == [100, 60, 20]
    assert [row[name] for name in ("step_score", "step_score_corrected", "steps_audit_bias")] == [80, 40, 50]

    server.take()
    final, steps = (cli("check-judges", "--cases", name, *judging).out for name in ("final.csv", "steps.csv"))
    assert not server.asked, "the run has paid for these votes"
    assert re.search(r"v1 +4 +4 +4 +0 +0.0%", final) and re.search(r"v1 +4 +4 +0.0% +0.0% +6.00 +\+50.0", final)
    assert re.search(r"v2 +4 +4 +0.0% +100.0% +1.00 +\+8.3", steps) and re.search(r"the panel.* 6.00", steps)
    cli("check-judges", "--cases", "steps.csv", "--verifiers", "v4", "--base-url", server.url)
    assert len(server.asked) == 4
