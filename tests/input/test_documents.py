import json
import random

import pytest

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.documents import open_records, paper_bytes, read_json, read_rows

RECORDS = [{"id": "a", "question": "x, // y]"}, {"id": "b", "question": "z"}]
A, B = map(json.dumps, RECORDS)
COLUMNS = ("id", "question")


@pytest.fixture
def saved(tmp_path):
    def save(text, name="p.json"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        f"[{A}, {B}]",
        f"{A}\n\n{B}\n",
        f"{A},\n{B},\n",
        f"// mine\n[{A}, /* hard */ {B},\n]",
        f"```json\n[{A}, {B}]\n```\n",
        f'{{"title": "T", "questions": [{A}, {B}]}}',
        f'{{"id": 1, "authors": [{{"name": "N"}}], "exam": {{"list": [{A}, {B}]}}}}',
        '{"a": {"question": "x, // y]"}, "b": {"question": "z"}}',
        '{"id": {"0": "a", "1": "b"}, "question": {"0": "x, // y]", "1": "z"}}',
    ],
)
def test_every_shape_of_a_list_gives_the_same_rows(saved, text):
    assert [row.fields for row in read_rows(saved(text), columns=COLUMNS)] == RECORDS


def test_one_record_with_a_list_of_objects_is_not_a_wrapper(saved):
    record = {"id": "a", "question": "q", "cases": [{"input": "1"}]}
    assert [row.fields for row in read_rows(saved(json.dumps(record), "p.jsonl"), columns=COLUMNS)] == [record]


def test_rows_know_their_place(saved):
    assert read_rows(saved(f"[{A}, {B}]"))[1].place.endswith("p.json, question 2")
    assert read_rows(saved(f"{A}\n\n{B}"))[1].place.endswith("p.json, line 3")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "is empty"),
        (f"[{A}, {B}"[:-4], "cut short"),
        (f"[{A}\n{B}]", "line 2, column 1"),
        ("[{“id”: 1}]", "plain signs"),
        (f"[{A}, 3]", "question 2 is 3, not an object"),
        ('[{"answer": "A", "answer": "B"}]', '"answer" 2 times'),
        (f'{{"one": [{A}], "two": [{B}]}}', "several lists: one, two"),
        ("[" * 65 + "]" * 65, "64 levels"),
        ("[" * 100_000, "64 levels"),
        ("[" + "[]," * 3_000_000 + "[]]", "5,000,000 values"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_rows(saved(text), columns=COLUMNS)


@pytest.mark.parametrize(
    "typed",
    [
        r"\frac{1}{2}",
        r"2\times3",
        r"\beta",
        r"a\neq0",
        r"\rho",
        r"\sqrt{2}",
        r"\underline{x}",
        r"\theta",
        r"\text{m}",
        r"\right)",
        r"\nabla",
        r"$a \ne b$",
        r"$h\nu$",
        r"$x \to 0$",
        r"$\tan x$",
        r"\\alpha \\\frac12",
        r"\(x\)",
        r"\boxed{1}",
    ],
)
def test_latex_with_single_backslashes_is_refused(saved, typed):
    with pytest.raises(InputError, match=r"line 2.*single backslash.*written twice"):
        read_json(saved(f'[\n"{typed}"]'))


@pytest.mark.parametrize("typed", [r"a \ne b", r"\tan x", r"E=h\nu", r"$\\alpha \ne 1$", r"$$x \to 0$$", r"\tau"])
def test_what_may_be_latex_gets_a_warning(saved, typed, capsys):
    read_json(saved(f'["{typed}"]'))
    assert "single backslash" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "Choose:\nd. four\ne. five",
        "Given:\nu = 3 m/s\ni) find v\nii) find a",
        "$$\ne^x = 1\n$$\nu is real",
        "$a$,\ne.g. $b$",
        "name\tan apple\top cit\nequation\neq. (1)\nmid point\nless than\nparallel lines",
        "It costs $5 and\ne-mail costs $6.",
        "one\r\ntwo\fPage 2",
        r"$\frac{1}{2} \times \beta \ne \nu$ \\ \to",
    ],
)
def test_real_line_breaks_and_tabs_pass_without_a_word(saved, text, capsys):
    assert read_json(saved(json.dumps([text]))) == [text]
    assert not capsys.readouterr().err


def test_what_we_write_is_read_back_without_a_word(tmp_path, capsys):
    draw, path = random.Random(3), tmp_path / "p.json"
    pieces = [*'\n\t\r\f\b\\$ "{\ud800', "eq", "e", "u", "an", "rac", "imes", "ho", "eta", "neq", "x = 1", "解"]
    texts = ["So\neq 2 gives", *("".join(draw.choices(pieces, k=draw.randint(1, 8))) for _ in range(3000))]
    path.write_bytes(paper_bytes(texts))
    assert read_json(path) == json.loads(path.read_bytes()) == texts
    assert not capsys.readouterr().err


@pytest.mark.parametrize("shape", ["[%s, %s]", "%s\n%s\n", '{"title": "T", "exam": {"list": [%s, %s]}}'])
def test_records_are_written_back_in_their_shape(saved, shape):
    records, written = open_records(saved(shape % (A, B)), COLUMNS)
    assert "".join(written(records[::-1]).decode().split()) == "".join((shape % (B, A)).split())


def test_replies_may_hold_anything(saved):
    replies = ["\frac \times \x00 \ud800"]
    assert read_json(saved(json.dumps(replies)), latex=False) == replies


def test_damaged_json_gives_rows_or_a_message(saved):
    draw = random.Random(2)
    for _ in range(600):
        text = list(f'{{"data": [{A}, {B}]}}')
        for _ in range(draw.randint(1, 3)):
            text[draw.randrange(len(text))] = draw.choice(["", *'[]{}",:\\/*\n0'])
        try:
            assert all(isinstance(row.fields, dict) for row in read_rows(saved("".join(text)), columns=COLUMNS))
        except InputError as error:
            assert "p.json" in str(error)


@pytest.mark.parametrize("text", ["$\\begin{array}{cc}\ne^t & 1 \\\\\ni & 0\\end{array}$", "$$\r\ne = \\frac{a}{b}$$"])
def test_a_real_line_break_in_a_formula_gets_no_warning(tmp_path, capsys, text):
    (tmp_path / "a.json").write_text(json.dumps(text))
    assert read_json(tmp_path / "a.json") == text and not capsys.readouterr().err
