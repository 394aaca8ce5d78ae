import json
from dataclasses import replace
from pathlib import Path

import pytest

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.hub import SplitPaper
from livek12bench.evaluate.questions.scans import Scans, stated_number, text_digest, write_typeset_index
from livek12bench.evaluate.records import Paper, Question
from livek12bench.evaluate.settings import Modes

ONE, TWO = Question("a", "7. First", subject="math"), Question("b", "Second", subject="physics")
PAPER = Paper("mock", (ONE, TWO))


def fill(folder, *names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).touch()


def scans(folder, paper=PAPER):
    return Scans(paper, folder / "mock.json", folder / "data", Modes())


def test_photos_are_found_by_position_beside_the_paper_first(tmp_path):
    fill(tmp_path / "data/mock", "1.png", "2.png")
    assert scans(tmp_path).photo(TWO).paths == (str(tmp_path / "data/mock/2.png"),)
    fill(tmp_path / "mock", "1.jpg", "1.png", "02.JPG", "page_2.png")
    found = [scans(tmp_path).photo(question).paths for question in PAPER.questions]
    assert found == [(str(tmp_path / "mock/1.png"),), (str(tmp_path / "mock/02.JPG"),)]


def test_pages_are_in_numeric_order_in_at_most_five_pictures(tmp_path):
    fill(tmp_path / "mock", *(f"page_{n}.png" for n in range(1, 13)))
    groups = [[Path(path).name for path in picture.paths] for picture in scans(tmp_path).pages(ONE)]
    assert len(groups) == 5 and {len(group) for group in groups} == {2, 3}
    assert [name for group in groups for name in group] == [f"page_{n}.png" for n in range(1, 13)]


def test_missing_folders_gaps_and_numbering_from_zero_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"mock does not exist.*typeset"):
        scans(tmp_path).photo(ONE)
    fill(tmp_path / "mock", "0.png", "1.png")
    with pytest.raises(InputError, match="numbered from 1"):
        scans(tmp_path).photo(ONE)
    with pytest.raises(InputError, match=r"page_1\.png does not exist"):
        scans(tmp_path).pages(ONE)
    fill(tmp_path / "mock", "page_1.png", "page_3.png")
    with pytest.raises(InputError, match=r"page_2\.png does not exist"):
        scans(tmp_path).pages(ONE)


def test_a_question_of_a_split_has_one_photo_whatever_the_subject_flag(tmp_path):
    papers = [PAPER, SplitPaper("mock", (TWO,), None, {"a": 1, "b": 2})]
    for folder, name in [("mock", "2.png"), ("mock__physics", "1.png")]:
        fill(tmp_path / folder, "1.png", "2.png")
        found = {Scans(paper, None, tmp_path, Modes()).photo(TWO).paths for paper in papers}
        assert found == {(str(tmp_path / folder / name),)}


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *(
            (text, "12")
            for text in ["12. a", "１２．已知", "12、a", "第12题 a", "**12.** a", "12（5分）a", "12.2024年"]
        ),
        *((text, None) for text in ["1.5 kg of ice", "(1) Find x", "12 apples", "2024. a", "Q1 is a charge"]),
    ],
)
def test_printed_numbers(text, number):
    assert stated_number(Question("a", text)) == number
    assert stated_number(Question("a", text, extra={"题号": 3})) == "3"


def test_a_question_with_no_number_is_named_by_position_and_a_clash_is_refused(tmp_path, capsys):
    assert [scans(tmp_path).printed_number(question) for question in PAPER.questions] == ["7", "2"]
    assert not capsys.readouterr().err
    with pytest.raises(InputError, match="a, b all have the printed number 2"):
        scans(tmp_path, Paper("mock", (replace(ONE, text="2. First"), TWO))).printed_number(TWO)


def test_a_typeset_folder_is_read_by_id_and_never_stale(tmp_path):
    folder = tmp_path / "mock"
    entry = {"photo": "9.png", "pages": ["paper_2/page_1.png"], "number": "4", "text": text_digest(TWO)}
    write_typeset_index(folder, {"b": entry})
    found = scans(tmp_path)
    assert found.typeset and found.printed_number(TWO) == "4"
    assert found.pages(TWO)[0].paths == (str(folder / "paper_2/page_1.png"),)
    assert found.photo(replace(TWO, id="shifted", id_is_generated=True)).paths == (str(folder / "9.png"),)
    for question, cause in [(ONE, "was not typeset"), (replace(TWO, text="Edited"), "has changed")]:
        with pytest.raises(InputError, match=cause):
            found.photo(question)
    (folder / "typeset.json").write_text(json.dumps({"format": "livek12bench-typeset", "version": 2}))
    with pytest.raises(InputError, match="Upgrade"):
        scans(tmp_path)
