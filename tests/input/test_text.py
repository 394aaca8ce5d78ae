import json
import os
import random
from pathlib import Path

import pytest

from evaluate.errors import InputError
from evaluate.files.text import MAX_FILE_BYTES, decode, read_text

TEXT = "题目,答案\n水在 20℃ 时的密度是多少？,1×10³\n"
PATH = Path("a.csv")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"])
def test_every_usual_encoding_and_line_ending_gives_the_same_text(encoding, ending, capsys):
    assert decode(TEXT.replace("\n", ending).encode(encoding), PATH) == TEXT
    assert not capsys.readouterr().err


@pytest.mark.parametrize("text", ["Water at 20°C is 5µm deep", "It’s Ampère’s law", "3 × 4 ÷ 2 ± 1"])
def test_western_text_is_not_taken_for_chinese(text, capsys):
    assert decode(text.encode("cp1252"), PATH) == text
    assert "Windows-1252" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT.encode()[:-16], "line 2: this is not valid UTF-8"),
        ((TEXT * 3).encode() + "答案".encode("gbk"), "line 7: this is not valid UTF-8"),
        (TEXT.encode("utf-16")[:-1], "not valid UTF-16"),
        ("下列關於細胞的敘述，何者正確？請選出一個答案。".encode("big5"), "encoding is not"),
        ("Найдите значение выражения, если x равен двум".encode("cp1251"), "encoding is not"),
        (b"id,note\nq1,see\0\n", "zero bytes"),
        (b"id,note\nq1,see\0\nq2,and\0\n", "zero bytes"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", "not a text file"),
    ],
)
def test_damage_and_other_encodings_are_refused_not_garbled(content, cause):
    with pytest.raises(InputError, match=cause):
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
