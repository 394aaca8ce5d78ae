"""The words that papers use for fields, question types and subjects."""

import functools
import re

from ..files.rows import plain_name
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
COLUMNS = tuple(name for names in FIELDS.values() for name in names)
SUBSETS = ("complex_layout", "rigorous_process", "long_reason")

_RANKED = {plain_name(name): (field, rank) for field, names in FIELDS.items() for rank, name in enumerate(names)}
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


def field_of(name: str) -> tuple[str, int] | None:
    """The field that a key or column stands for, and how far down the field's names it is."""
    return _RANKED.get(plain_name(name))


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
