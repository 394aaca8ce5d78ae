import json
import os
import random
from pathlib import Path

import pytest

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.text import MAX_FILE_BYTES, decode, read_text
from livek12bench.evaluate.questions.damage import why_damaged
from livek12bench.evaluate.records import Question

TEXT = "题目,答案\n水在 20℃ 时的密度是多少？,1×10³\n"
PATH = Path("a.csv")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_every_usual_encoding_and_line_ending_gives_the_same_text(encoding, ending, capsys):
    assert decode(TEXT.replace("\n", ending).encode(encoding), PATH) == TEXT
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("水在 20℃ 时的密度是多少？", "GB18030"),
        ("It’s Ampère’s law at 20° ", "WINDOWS-1252"),
        ("3 × 4 ÷ 2", "WINDOWS-1252"),
        ("Water boils at 100°C", "WINDOWS-1252"),
        ("下列關於細胞的敘述，何者正確？請選出一個答案。", "BIG5"),
    ],
)
def test_other_encodings_are_read_with_a_warning_that_shows_a_line(line, encoding, capsys):
    assert decode(f"question\r\n{line}".encode(encoding), PATH) == f"question\n{line}"
    warning = capsys.readouterr().err
    assert f"read as {encoding}" in warning
    assert f"line 2: {line.strip()}" in warning


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode()[:-16],
        (TEXT * 3).encode() + "答案".encode("gbk"),
        "Water at 25°C, and 3 × 4".encode() + b"\xff",
        "Найдите значение выражения, если x равен двум".encode("cp1251"),
    ],
)
def test_text_in_no_known_encoding_is_refused_or_damaged(content):
    try:
        assert "garbled" in why_damaged(Question("q", decode(content, PATH)))
    except InputError as error:
        assert "a.csv is damaged, or mixes encodings: line" in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_a_few_chinese_words_far_into_a_file_are_read(encoding):
    text = "What is 1 + 1?,2\n" * 50_000 + TEXT
    assert decode(text.encode(encoding), PATH) == text


def test_a_line_with_a_key_is_not_shown(capsys):
    decode("KEY=sk-secret # 密钥".encode("gbk"), PATH, secret=True)
    assert "sk-secret" not in capsys.readouterr().err


@pytest.mark.parametrize(
    "content",
    [TEXT.encode("utf-16")[:-1], TEXT.encode("utf-16-le"), b"id,note\nq1,see\0\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0"],
)
def test_what_is_not_text_is_refused(content):
    with pytest.raises(InputError, match="zero bytes"):
        decode(content, PATH)


def test_random_bytes_give_text_or_a_message():
    draw = random.Random(1)
    for _ in range(2000):
        try:
            assert "\r" not in decode(draw.randbytes(draw.randrange(12)), PATH)
        except InputError as error:
            assert "a.csv" in str(error)


def test_real_questions_survive_gbk_one_at_a_time(shared):
    for name in ("biology_choice", "math_blank", "chemistry_open"):
        for question in json.loads((shared / "gaokao" / f"{name}.json").read_bytes()):
            assert decode(question["question"].encode("gb18030"), PATH) == question["question"]


def test_what_cannot_be_read_to_its_end_is_refused_unopened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    for name, cause in [("pipe", "a pipe"), ("huge", "limit of 256 MB"), ("", "a folder"), ("absent", "not exist")]:
        with pytest.raises(InputError, match=cause):
            read_text(tmp_path / name)
