"""The names of a question's fields, and their values in whatever form they were typed or exported.

Each `read_...` function raises `ValueError` with the rest of a sentence that begins with the field's name.
"""

import functools
import json
import math
import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ..files.json_text import has_single_backslash
from ..files.tables import plain_name
from ..files.text import unix_lines
from ..records import BLANK, CHOICE, OPEN, PROOF, UNKNOWN

# Where a record has several names of one field, the earliest counts and the others pass through.
FIELDS = {
    "id": ("id", "question_id", "编号"),
    "set": ("set",),
    "subject": ("subject", "学科", "科目"),
    "question_type": ("question_type", "题型", "题目类型", "type"),
    "question_type_raw": ("question_type_raw",),
    "point_value": ("point_value", "分值", "points", "marks", "分数", "分值(分)"),
    "question": ("question", "题目", "题干", "question_text", "problem"),
    "answer": ("answer", "答案", "answers", "参考答案", "正确答案", "标准答案", "correct_answer"),
    "solution": ("solution", "解答", "解析", "答案解析"),
    "knowledge_points": ("knowledge_points", "考点", "知识点"),
    "images": ("images", "图像", "图片", "image", "image_path", "image_paths"),
    "subset": ("subset", "subsets", "子集"),
}
# These are read too, but stay in `Question.extra` as they were written, since stored marks are tied to all of it.
EXTRA_FIELDS = {
    "date": ("date", "exam_date", "日期", "考试日期", "考试时间"),
    "year": ("year", "exam_year", "年份", "年度"),
    "number": ("number", "printed_number", "question_number", "题号"),
    "options": ("options", "choices", "选项", "answer_choices"),
    "marking_scheme": ("marking_scheme", "评分标准", "mark_scheme", "评分细则"),
}
COLUMNS = tuple(name for names in FIELDS.values() for name in names)
SUBSETS = ("complex_layout", "rigorous_process", "long_reason")

_RANKED = {plain_name(name): (field, rank) for field, names in FIELDS.items() for rank, name in enumerate(names)}
_ANY_FIELD = {plain_name(name): field for field, names in (FIELDS | EXTRA_FIELDS).items() for name in names}
_KINDS = {
    CHOICE: r"选择|单选|多选|不定项|choice|multi(ple)?select|^mcqs?$",
    BLANK: r"填空|fillin|^blanks?$",
    PROOF: r"证明|^pro(of|ving|ve)",
    OPEN: r"解答|计算|简答|问答|实验|综合|openended|freeresponse|shortanswer|calculation|^open$",
}
_SUBJECTS = {
    "math": ("maths", "mathematics", "数学", "數學"),
    "physics": ("phys", "物理", "物理学"),
    "chemistry": ("chem", "化学", "化學"),
    "biology": ("bio", "生物", "生物学"),
}
_SUBJECT_OF = {word: subject for subject, words in _SUBJECTS.items() for word in (subject, *words)}
_NO_VALUE = frozenset(["", "-", "—", "/", "n/a", "na", "nan", "null", "none", "无"])
_TRUTH = {
    **dict.fromkeys(["true", "yes", "y", "是", "√", "✓"], True),
    **dict.fromkeys(["false", "no", "n", "否", "×"], False),
    "1": 1,
    "0": 0,
    "1.0": 1,
    "0.0": 0,
}
_MOST_POINTS = 1_000_000
_POINTS = re.compile(
    r"[(\[【]?\s*(?:本小?题)?(?:满分|共)?\s*\+?((?:\d+(?:\.\d*|,\d\d?)?|\.\d+)(?:e[+-]?\d+)?)"
    r"\s*(?:分|points?|pts?\.?|marks?)?\s*[)\]】]?",
    re.IGNORECASE,
)
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_IN_JSON = {"None": "null", "nan": "null", "，": ",", "：": ":"}
_TYPED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*(?:[,，]\s*)?)*\]", re.DOTALL)


def field_of(name: str) -> tuple[str, int] | None:
    """The field that a key or column stands for, and how far down the field's names it is."""
    return _RANKED.get(plain_name(name))


def any_field_of(name: str) -> str | None:
    """As `field_of`, with `EXTRA_FIELDS` too."""
    return _ANY_FIELD.get(plain_name(name))


def extra_key(fields: Mapping[str, Any], field: str) -> str | None:
    """The key under which a record gives one of `EXTRA_FIELDS`, if it gives it."""
    for key in _extra_keys(tuple(fields), field):
        if not is_missing(fields[key]) and fields[key] not in ("", []):
            return key
    return None


@functools.lru_cache(maxsize=1024)
def _extra_keys(keys: tuple[str, ...], field: str) -> list[str]:
    return [key for name in EXTRA_FIELDS[field] for key in keys if plain_name(key) == plain_name(name)]


@functools.lru_cache(maxsize=1024)
def normal_kind(word: str) -> str:
    """One of the record's five types. A word that points to two of them is `unknown`."""
    plain = plain_name(word)
    if "非选择" in plain or "nonchoice" in plain or "nonmultiplechoice" in plain:
        return OPEN
    kinds = [kind for kind, pattern in _KINDS.items() if re.search(pattern, plain)]
    return kinds[0] if len(kinds) == 1 else UNKNOWN


@functools.lru_cache(maxsize=1024)
def normal_subject(word: str) -> str:
    """`Maths` and `数学` are `math`. Any other subject is kept, in lower case."""
    return _SUBJECT_OF.get(plain_name(word), word.strip().lower())


def is_missing(value: Any) -> bool:
    """Null, or the NaN that pandas writes in its place."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def read_string(value: Any) -> str:
    if type(value) is str:
        return (unix_lines(value) if "\r" in value else value).strip()
    if is_missing(value):
        return ""
    if isinstance(value, float):
        return f"{Decimal(repr(value)).normalize():f}"  # 2603.0 was 2603, and 1e-07 must not look like Euler's e
    if isinstance(value, int | Decimal):
        return str(value)
    raise ValueError(f"is {value!r:.60}, which is not text. Write it as a string")


def read_lines(value: Any, separator: str = "\n") -> str:
    """Text, or a list of pieces of text."""
    return separator.join(read_list(value)) if isinstance(value, list) else read_string(value)


def read_list(value: Any) -> list[str]:
    """A list, a list typed into a cell, or one value alone. `[1, 2]` in a cell is one value: an interval."""
    if not isinstance(value, list):
        value = typed_list(value) if isinstance(value, str) else [value]
    return [text for text in map(read_string, value) if text]


def typed_list(text: str) -> list[str]:
    """The strings of `["a", "b"]` as JSON, Python or NumPy prints it, or else the text alone."""
    if not _TYPED_LIST.fullmatch(text.strip()):
        return [text]
    return [_unquoted(item) for item in re.findall(_QUOTED, text, re.DOTALL)]


def typed_json(text: str) -> Any:
    """Lists and objects in a cell, as JSON, Python or NumPy prints them. Raises `json.JSONDecodeError`."""

    def as_json(match: re.Match[str]) -> str:
        token = json.dumps(_unquoted(match["text"])) if match["text"] else _IN_JSON.get(match["sign"], match["sign"])
        return token + "," * bool(match["gap"] and token.endswith(('"', "}")))  # NumPy leaves the commas out

    tokens = rf"""(?:(?P<text>{_QUOTED})|(?P<sign>None|nan|[，：}}]))(?P<gap>\s+(?=['"{{]))?"""
    return json.loads(re.sub(tokens, as_json, text, flags=re.DOTALL))


def _unquoted(literal: str) -> str:
    if has_single_backslash(literal):  # typed by hand, so each backslash is meant as it stands
        return literal[1:-1]
    escapes = {"n": "\n", "r": "\r", "t": "\t"}
    text = re.sub(
        r"\\(?:u(.{4})|x(..)|(.))",
        lambda match: escapes.get(match[3], match[3]) if match[3] else chr(int(match[1] or match[2], 16)),
        literal[1:-1],
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins JSON's surrogate pairs


def read_names(value: Any) -> list[str]:
    """A list, or names with commas or semicolons between them."""
    names = (name.strip() for item in read_list(value) for name in re.split(r"[,;，；、|\n]", item))
    return [name for name in names if name.casefold() not in _NO_VALUE]


def read_points(value: Any) -> float | None:
    if type(value) in (int, float) and 0 <= value <= _MOST_POINTS:
        return float(value)
    if is_missing(value):
        return None
    number = value
    if isinstance(value, str):
        text = unicodedata.normalize("NFKC", value).strip().lstrip("'")
        if text.casefold() in _NO_VALUE:
            return None
        match = _POINTS.fullmatch(text) if len(text) < 40 else None
        number = float(match[1].replace(",", ".")) if match else None
    if isinstance(number, bool) or not isinstance(number, int | float | Decimal) or not 0 <= number <= _MOST_POINTS:
        raise ValueError(f"is {value!r:.60}, which is not a number of points. Write one number, such as 5")
    return float(number)


def read_truth(value: Any) -> bool | int | None:
    """What a typed yes or no stands for, or None if it is neither."""
    return _TRUTH.get(value.strip().casefold()) if isinstance(value, str) else None
