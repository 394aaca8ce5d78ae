import zipfile

import openpyxl
import pandas
import pytest
from openpyxl.chart import LineChart, Reference
from openpyxl.drawing.image import Image as SheetImage
from PIL import Image


def test_earlier_models_are_worked_out_anew(quiz):
    quiz.metric("--paper", "quiz", "--models", "ann")
    assert quiz.sheet("quiz")["ann"]["latency_weighted_accuracy"] == 75
    quiz.metric("--paper", "quiz", "--models", "bob")
    assert quiz.sheet("quiz")["ann"]["latency_weighted_accuracy"] == 76.9
    assert list(pandas.read_excel(quiz.workbook, "quiz", index_col=0).index) == ["ann", "bob"]
    sheet = quiz.open()["quiz"]
    assert (sheet.freeze_panes, len(sheet._charts), sheet.max_row) == ("B2", 1, 3)
    assert quiz.sheet("Legend")["total_score"]["name in the paper"] == "OES"


def test_what_the_user_added_survives(quiz):
    quiz.metric("--paper", "quiz", "--models", "bob")
    book = quiz.open()
    mine = book.create_sheet("mine")
    mine.append(["=quiz!B2*2", 3, 4])
    chart = LineChart()
    chart.add_data(Reference(mine, min_col=2, max_col=3, min_row=1))
    mine.add_chart(chart, "E1")
    Image.new("RGB", (8, 8), "red").save(quiz.folder / "logo.png")
    mine.add_image(SheetImage(quiz.folder / "logo.png"), "A5")
    last = book["quiz"].max_column
    for column, (name, value) in enumerate({"size": "8B", "double": "=B2*2"}.items(), last + 1):
        book["quiz"].cell(1, column, name)
        book["quiz"].cell(2, column, value)
    book.save(quiz.workbook)

    for _ in range(2):
        quiz.metric("--paper", "quiz")
    mine = quiz.open()["mine"]
    assert (mine["A1"].value, len(mine._charts), len(mine._images)) == ("=quiz!B2*2", 1, 1)
    rows = quiz.sheet("quiz")
    assert [(row["size"], row["double"]) for row in rows.values()] == [(None, None), ("8B", "=B3*2")]


def test_shapes_that_cannot_be_kept_are_backed_up(quiz):
    quiz.metric("--paper", "quiz")
    with zipfile.ZipFile(quiz.workbook, "a") as archive:
        archive.writestr("xl/drawings/drawing9.xml", "<xdr:wsDr><xdr:sp></xdr:sp></xdr:wsDr>")
    before = quiz.workbook.read_bytes()
    assert "shapes" in quiz.metric("--paper", "quiz").err
    assert [path.read_bytes() for path in quiz.workbook.parent.glob("*.bak")] == [before]


def test_titles_are_short_distinct_and_never_a_users(exam):
    book = openpyxl.Workbook()
    book.active.title, book.active["A1"] = "QUIZ", "mine"
    exam.workbook.parent.mkdir()
    book.save(exam.workbook)
    names = ["quiz", "[2026] a long name for a mock exam, 1", "[2026] a long name for a mock exam, 2"]
    for name in [*names, names[1]]:
        exam.paper(name, [1])
        exam.marks("ann", name, [1])
        exam.metric("--json", f"data/{name}.json")
    book = exam.open()
    assert list(book["QUIZ"].values) == [("mine",)]
    assert len([sheet for sheet in book if sheet["B1"].value == "accuracy"]) == 3
    assert max(map(len, book.sheetnames)) <= 31


def test_a_workbook_that_the_original_wrote(quiz):
    quiz.workbook.parent.mkdir()
    scores = {"accuracy": [1.0, 40.0], "total_score": [2.0, 30.0]}
    with pandas.ExcelWriter(quiz.workbook) as writer:
        for title, more in {"quiz": "OES_r", "older": "OES_r", "hard": "sample_count"}.items():
            pandas.DataFrame(scores | {more: [3, 4]}, index=["ann", "gone"]).to_excel(writer, sheet_name=title)
    before = quiz.workbook.read_bytes()
    assert "gone" in quiz.metric("--paper", "quiz", "--models", "bob").err
    assert {model: row["accuracy"] for model, row in quiz.sheet("quiz").items()} == {"ann": 75, "bob": 25, "gone": 40}
    assert [path.read_bytes() for path in quiz.workbook.parent.glob("*.bak")] == [before]
    quiz.here("average-metrics")
    row = quiz.sheet("汇总")["ann"]
    assert (row["accuracy"], row["sheets_used"]) == (38, "quiz, older")


@pytest.mark.parametrize("fault", ["damaged", "open in Excel", "newer"])
def test_a_workbook_that_must_not_be_touched(quiz, fault):
    quiz.metric("--paper", "quiz")
    if fault == "damaged":
        quiz.workbook.write_bytes(quiz.workbook.read_bytes()[:-100])
    elif fault == "newer":
        book = quiz.open()
        book["_livek12bench"]["B1"] = 2
        book.save(quiz.workbook)
    else:
        quiz.workbook.with_name("~$metrics.xlsx").touch()
    before = quiz.workbook.read_bytes()
    assert fault in quiz.metric("--paper", "quiz", status=2).err
    assert fault in quiz.here("average-metrics", status=2).err
    assert quiz.workbook.read_bytes() == before


def test_a_full_disk_leaves_the_old_workbook(quiz):
    quiz.metric("--paper", "quiz")
    before = quiz.workbook.read_bytes()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) - 500},) * 2)"
    quiz.cli("metric", "--no-html", "--paper", "quiz", before=limit, status=1)
    assert quiz.workbook.read_bytes() == before


def test_writers_at_the_same_time_lose_nothing(quiz):
    quiz.marks("cat", "quiz", [2, 3, 5, 10])
    started = [quiz.cli.start("metric", "--no-html", "--paper", "quiz", "--models", m) for m in ("ann", "bob", "cat")]
    assert [command.wait().status for command in started] == [0, 0, 0]
    assert set(quiz.sheet("quiz")) == {"ann", "bob", "cat"}


def test_the_summary_averages_only_runs_of_one_mode(quiz):
    for name, earned in {"test": [10, 0], "test__photo": [0, 0]}.items():
        quiz.paper(name, [10, 10], long_reason=[True, False])
        quiz.marks("bob", name, earned, errors=[0, 0])
        quiz.metric("--paper", name)
    quiz.metric("--paper", "quiz")
    quiz.metric("--papers", "quiz", "test", "--models", "bob")
    quiz.metric("--paper", "test", "--subset", "--subset-field", "long_reason")
    book = quiz.open()
    book.copy_worksheet(book["quiz"])
    book.save(quiz.workbook)

    assert "ann: lacks test" in quiz.cli("average-metrics", "--xlsx", quiz.workbook).err
    assert quiz.open().sheetnames[:2] == ["汇总", "汇总 photo"]
    names = "total_score", "sample_count", "sheets_used", "sheets_lacking"
    assert [(model, *(row[name] for name in names)) for model, row in quiz.sheet("汇总").items()] == [
        ("bob", 37.5, 6, "test, quiz", None),
        ("ann", None, 4, "quiz", "test"),
    ]
    assert [quiz.sheet("汇总")["ann"][f"total_score_{end}"] for end in ("min", "max")] == [30, 80]

    quiz.marks("bob", "test", [10, 10], errors=[0, 0])
    quiz.metric("--paper", "test")
    assert next(iter(quiz.sheet("汇总").items()))[1]["total_score"] == 62.5

    quiz.here("average-metrics", "--summary-sheet", "mean", "--sheets", "quiz")
    assert quiz.sheet("mean")["bob"]["total_score"] == 25
    assert "mixes modes" in quiz.here("average-metrics", "--sheets", "test", "test__photo", status=2).err
    assert "holds results" in quiz.here("average-metrics", "--summary-sheet", "quiz", status=2).err
    assert "nothing" in quiz.here("average-metrics", "--sheets", "nothing", status=2).err


def test_another_tables_questions_survive_us_and_other_programs(quiz):
    quiz.marks("bob", "quiz", [0, None, 5, 0])
    quiz.paper("test", [1])
    quiz.marks("ann", "test", [1])
    quiz.metric("--paper", "quiz", status=1)
    for _ in range(2):
        quiz.metric("--paper", "test")
        points = pandas.read_excel(quiz.workbook, "quiz questions", index_col=0)
        assert points["bob"].fillna(-1).to_dict() == {"q0": 0, "q1": -1, "q2": 5, "q3": 0}
        book = quiz.open()
        assert [cell.coordinate for cell in book["quiz questions"]["F"][1:] if cell.fill.fill_type] == ["F3"]
        assert openpyxl.load_workbook(quiz.workbook, read_only=True)["quiz questions"].max_row == 5
        book.save(quiz.workbook)
