import csv
import datetime
import random
import zipfile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.documents import read_rows
from livek12bench.evaluate.questions.local import read_paper

HEADER = ["题型", "题目", "答案"]


def questions(path):
    return read_paper(path, path.parent).questions


def save_csv(folder, text):
    (folder / "p.csv").write_text(text, encoding="utf-8")
    return folder / "p.csv"


def save_book(folder, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(folder / "p.xlsx")
    return folder / "p.xlsx"


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)
    return path


@pytest.mark.parametrize(
    "text",
    [
        'question,answer\n"a, b",1\nc,2\n',
        "Question ; ANSWER\na, b;1\nc;2",
        "question\tanswer\na, b\t1\n\t\nc\t2\n",
        "sep=|\nquestion|answer\na, b|1\nc|2\n",
        'Mock exam, spring\nSubject,Maths\n\nquestion,answer\n"a, b",1\nquestion,answer\nc,2\n',
        'question,answer\n"a, b",1,\nc,2,\n',
        'question,answer,points\n"a, b",1,\nc,2\n合计,,20\n',
    ],
)
def test_csv_in_every_dialect(tmp_path, text):
    assert [(q.text, q.answer) for q in questions(save_csv(tmp_path, text))] == [("a, b", ("1",)), ("c", ("2",))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("question,answer\na, b,1\n", "row 2 has 3 cells"),
        ("question,answer,images\nc,2,\na, b,1,\n", "row 3 has 4 cells"),
        ('question,answer\na,1\n"b,2\nc,3\n', "row 3: a cell opens a double quote"),
        ("question,answer,answer\na,1,2\n", 'two columns are named "answer"'),
        ("question,answer\na,2-Jan\n", "row 2: the answer .* is a date"),
        ("question,answer\na,#NAME?\n", "row 2: the answer"),
        ("wording,answer,images\na,1,a.png\n", "Its fields: wording, answer, images"),
    ],
)
def test_csv_faults_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        questions(save_csv(tmp_path, text))


@pytest.mark.parametrize("answer", ["1月2日", "3:01", "03:10:00", "2026/1/2", "2026-01-02", "01/02/26", "9:03:03"])
def test_a_csv_answer_that_may_be_excels_date_stops_unless_it_is_meant(tmp_path, answer):
    with pytest.raises(InputError, match=f'row 2: the answer "{answer}" in cell B2 is a date'):
        questions(save_csv(tmp_path, f"question,answer\na,{answer}\n"))
    assert questions(save_csv(tmp_path, f"question,answer\na,['{answer}']\n"))[0].answer == (answer,)
    assert questions(save_book(tmp_path, [HEADER, ["", "q", answer]]))[0].answer == (answer,)


@pytest.mark.parametrize("answer", ["3:1", "1:2:1", "3:10", "9:3:3:1", "1/2"])
def test_ratios_and_fractions_are_no_dates(tmp_path, answer):
    assert questions(save_csv(tmp_path, f"question,answer\na,{answer}\n"))[0].answer == (answer,)


def test_any_cells_survive_csv(tmp_path):
    draw = random.Random(3)
    for _ in range(200):
        rows = [["x" + "".join(draw.choices(',;\t"\n|\\ 题', k=6)) for _ in HEADER] for _ in range(3)]
        with (tmp_path / "p.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=draw.choice(",;\t")).writerows([HEADER, *rows])
        assert [list(row.fields.values()) for row in read_rows(tmp_path / "p.csv", columns=HEADER)] == rows


def test_typed_yes_and_no_make_subsets(tmp_path):
    first, second = questions(save_csv(tmp_path, "question,answer,Hard,Long Reason,note\na,1,TRUE,是,no\nb,2,0,,hm\n"))
    assert first.in_subset("hard") and first.in_subset("long_reason") and first.extra["note"] == "no"
    assert not second.in_subset("hard") and not second.in_subset("long_reason")


@pytest.mark.parametrize(
    ("value", "number_format", "answer"),
    [
        (0.125, "0%", "12.5%"),
        (0.5, "# ?/?", "1/2"),
        (2.5, "0.00", "2.50"),
        (2.555, "0.00", "2.555"),
        (7, "000", "007"),
        (0.1 + 0.2, "General", "0.3"),
        (1e-7, "General", "0.0000001"),
        (0, "General", "0"),
        ("a_x000D_\nb", "@", "a\nb"),
        (CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "3")), "General", "10^{3}"),
    ],
)
def test_a_cell_reads_as_it_was_typed(tmp_path, value, number_format, answer):
    path = save_book(tmp_path, [HEADER, ["", "q", value]], lambda s: setattr(s["C2"], "number_format", number_format))
    assert questions(path)[0].answer == (answer,)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (datetime.datetime(2026, 1, 2), "the date 2026-01-02"),
        (datetime.time(3, 1), "the time 03:01"),
        (datetime.timedelta(hours=27, minutes=1), "the time"),
        ("#NAME?", "the error"),
        ("=1/2", "the formula =1/2"),
    ],
)
def test_a_cell_that_excel_altered_is_refused(tmp_path, value, cause):
    with pytest.raises(InputError, match=f'row 2: the spreadsheet turned "答案" into {cause}.*cell C2'):
        questions(save_book(tmp_path, [HEADER, ["", "q", value]]))


def test_a_teachers_workbook(tmp_path):
    def dress(sheet):
        sheet.merge_cells("A1:D1")
        sheet.merge_cells("A4:A5")
        sheet.parent.create_sheet("说明", 0).append(["每行一题", "答案"])
        hidden = sheet.parent.copy_worksheet(sheet)
        hidden.sheet_state = "hidden"

    rows = [["期中考试"], [], [*HEADER, "added"], ["选择题", "a", "A", datetime.date(2026, 3, 1)], [None, "b", "B"]]
    first, second = questions(save_book(tmp_path, rows, dress))
    assert (first.text, first.extra["added"]) == ("a", "2026-03-01")
    assert (second.kind, second.answer) == ("multiple_choice", ("B",))


def test_sheets_of_questions_are_joined_with_a_warning(tmp_path, capsys):
    def add(sheet):
        other = sheet.parent.create_sheet("More")
        other.append(["question", "answer"])
        other.append(["b", "B"])

    assert [q.text for q in questions(save_book(tmp_path, [HEADER, ["", "a", "A"]], add))] == ["a", "b"]
    assert "Sheet, More" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda xml: xml[:-40], "cannot be read as a workbook"),
        (lambda xml: b'<!DOCTYPE x [<!ENTITY a "b">]>' + xml, "XML entities"),
        (lambda xml: xml.replace(b"</sheetData>", b"<row/>" * 5_000_000 + b"</sheetData>"), "5,000,000 cells"),
        (lambda xml: xml.replace(b'<row r="2"', b'<row r="2000000000"'), "5,000,000 cells"),
    ],
)
def test_damaged_and_bloated_workbooks_are_refused(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        questions(rewrite(save_book(tmp_path, [HEADER, ["", "a", "A"]]), "xl/worksheets/sheet1.xml", change))


def test_a_zip_bomb_is_refused_unpacked(tmp_path):
    path = save_book(tmp_path, [HEADER])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("x", "w") as file:
        for _ in range(257):
            file.write(bytes(2**20))
    with pytest.raises(InputError, match="unpacks to more than the limit of 256 MB"):
        questions(path)
