import datetime
import json
import random

import openpyxl
import pandas
import pytest

from livek12bench.evaluate.dates import Period, parse_column, parse_date
from livek12bench.evaluate.questions.hub import read_split
from livek12bench.evaluate.questions.local import read_paper

SPELLINGS = {
    "2026-03-15": [
        *(
            "2026/3/15",
            "2026.03.15",
            "20260315",
            20260315,
            "2026年3月15日",
            "２０２６－０３－１５",
            "二〇二六年三月十五日",
        ),
        *(
            "15 March 2026",
            "March 15th, 2026",
            "Sunday, 15 Mar 2026",
            "15-Mar-26",
            "15/03/2026",
            "3/15/26",
            "15.3.2026",
        ),
        *("2026-03-15T09:00:00+08:00", "3/15/2026 9:00 AM", 46096, 46096.0, 1773532800000, "2026年3月15日 星期日"),
    ],
    "2026-03": ["2026年3月", "2026年3月份", "26年3月", "March 2026", "Mar. 2026", "Mar-26", "03/2026", 202603, 2026.03],
    "2025-09": ["Sept 2025", "2025-9"],
    "2025-12": ["二〇二五年十二月"],
    "2026": [2026, 2026.0, " 2026 ", "2026年"],
    "2024-02-02": ["02/02/2024"],
}


@pytest.mark.parametrize(("meant", "typed"), [(meant, one) for meant, some in SPELLINGS.items() for one in some])
def test_usual_spellings(meant, typed):
    assert str(parse_date(typed)) == str(parse_column([typed])[0]) == meant


@pytest.mark.parametrize(
    ("typed", "fault", "in_a_file"),
    [
        ("01/02/2024", "may be 2024-01-02 or 2024-02-01", "2024-01-02 to 2024-02-01"),
        (2024.1, "may be 2024-01 or 2024-10", "2024-01-01 to 2024-10-31"),
        ("2024-02-30", "is not a date", "2024"),
        ("spring 2024", "is not a date", "2024"),
        ("2023-2024学年", "is not a date", "2023-01-01 to 2024-12-31"),
        ("2023/24", "is not a date", "2023-01-01 to 2024-12-31"),
        *(
            (text, "is not a date", "None")
            for text in ("March 15", "3/15", "3月15日", "2603", "12", "", "120分钟", True)
        ),
    ],
)
def test_nothing_is_guessed(typed, fault, in_a_file):
    with pytest.raises(ValueError, match=fault):
        parse_date(typed)
    assert str(parse_column([typed])[0]) == in_a_file


def test_a_column_shows_its_order_unless_it_has_both():
    assert str(parse_column(["01/02/2024", "13/02/2024", "2024-05-06", None])[0]) == "2024-02-01"
    assert str(parse_column(["01/02/2024", "02/13/2024"])[0]) == "2024-01-02"
    assert " to " in str(parse_column(["01/02/2024", "13/02/2024", "02/13/2024"])[0])


def test_the_true_day_always_lies_in_the_period():
    draw = random.Random(1)
    forms = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%y-%m-%d", "%d %B %Y", "%b %d, %Y", "%b-%y", "%Y%m", "%Y"]
    for _ in range(500):
        days = [datetime.date(1990, 1, 1) + datetime.timedelta(draw.randrange(15000)) for _ in range(3)]
        form = draw.choice(forms)
        for day, period in zip(days, parse_column([day.strftime(form) for day in days]), strict=True):
            assert period.first <= day <= period.last, (day, form)


def test_overlapping_periods_are_on_neither_side():
    june = parse_date("2025-06")
    sides = [(one.is_before(june), june.is_before(one)) for one in map(parse_date, ["2025-05-31", "2025", "2025-07"])]
    assert sides == [(True, False), (False, False), (False, True)]


def test_a_workbooks_dates_are_read_and_pass_through_unchanged(tmp_path, capsys):
    book = openpyxl.Workbook()
    rows = [
        ["a", 1, datetime.date(2026, 3, 15), 2020],
        ["b", 1, None, 2021],
        ["c", 1, "01/02/2024"],
        ["d", 1, None, 12],
    ]
    for row in [["题目", "答案", "日期", "Year"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    questions = read_paper(tmp_path / "a.xlsx", tmp_path).questions
    assert [str(one.date) for one in questions] == ["2026-03-15", "2021", "2024-01-02 to 2024-02-01", "None"]
    assert questions[0].extra == {"日期": "2026-03-15", "Year": 2020, "subset": []}
    assert '"01/02/2024" may be' in capsys.readouterr().err


def test_only_in_a_split_does_the_set_give_the_month(tmp_path):
    records = [{"set": "2603"}, {}, {"year": 2026}, {"year": 2019}, {"date": "2025-12-01"}, {"set": "2010"}]
    records = [{"question": "q", "answer": "a", **record} for record in records]
    pandas.DataFrame(records).to_parquet(tmp_path / "en_2603.parquet")
    dates = [one.date for one in read_split(str(tmp_path), "en_2603", None, tmp_path / ".cache").questions]
    assert dates == [*[Period.of(2026, 3)] * 3, Period.of(2019), Period.of(2025, 12, 1), None]
    (tmp_path / "mine.json").write_text(json.dumps([records[0], {**records[0], "id": "en_2603_math_0001"}]))
    assert [one.date for one in read_paper(tmp_path / "mine.json", tmp_path).questions] == [None, Period.of(2026, 3)]
