"""Why a question cannot be marked fairly. Such a question is left out for every model, and is not paid for."""

import re
from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from ..files.pictures import is_link
from ..files.text import MEGABYTE
from ..records import Question
from .figures import unknown_figures
from .values import typed_list

MAX_QUESTION_BYTES = MEGABYTE
# What a spreadsheet makes of 1/2 or -x+1, and nobody types.
SPREADSHEET_ARTEFACT = re.compile(
    r"\d\d?-{0}(?:-\d\d)?|{0}-\d\d|#(?:NAME\?|VALUE!|REF!|DIV/0!|NUM!)|#####+".format(
        "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
    )
)

# The flags of `analyze` and `translate` that doubt a question's text, figure or key. Those about points or the whole
# paper do not, and neither do a user's own.
_DOUBTING_FLAG = re.compile(
    r"(?:(?:\w+_)?key(?:_\w+)?|damaged_\w+|missing_(?:text|options|figure)|numbering|merged_questions|formula_picture"
    r"|stray_figure|reconverted|translation"
    r"|unplaced_text(?!.*belongs to no question)|duplicate(?=.*their keys differ))(?=:|$)"
)
# Garbled text has one of these, and most questions have none, which spares them the slower checks.
_SUSPECT = re.compile(r"[\x80-\x9f¬À-ÖØ-öø-ÿŒœ‚√\ue000-\uf8ff\ufffd锟]")
# What ftfy cannot repair, and so does not report: lost characters, a symbol font's private ones, and
# Chinese or Cyrillic read as Windows-1252.
_LOST = re.compile(r"[\ufffd\ue000-\uf8ff]|锟斤拷|(?=[\xa1-\xff]{6})(?:[\xa1-\xbf×÷]*[À-ÖØ-öø-ÿ]){3}")
_LOST_FRACTION = re.compile(r"(?<![A-Za-z\\])rac\{")  # JSON read its \f as a form feed
_UTF8_CHINESE = re.compile(rb"[\xe4-\xe9][\x80-\xbf][\x80-\xbf]" * 4)


def why_damaged(question: Question) -> str | None:
    """The reason, as a clause about the question, or None for a sound one."""
    if question.damage:
        return question.damage
    if codes := [match[0] for flag in flags_in(question.extra) if (match := _DOUBTING_FLAG.match(flag))]:
        return f"it is flagged {', '.join(dict.fromkeys(codes))} (check it with `livek12bench review`)"
    if "flags" in question.extra and any(map(is_link, question.images)):  # one flag may stand for a paper's links
        return "it is flagged remote_figure (check it with `livek12bench review`)"
    if not (question.text.strip() or question.images):
        return "it is empty"
    if dangling := unknown_figures(question):
        return dangling
    if any(map(SPREADSHEET_ARTEFACT.fullmatch, question.answer)):
        return "a spreadsheet turned its key into a date or an error"
    if any(map(_LOST_FRACTION.search, question.answer)):
        return r"its key has lost the backslash of \frac"
    for name, text in (("text", question.text), ("key", "\n".join(question.answer) or question.solution)):
        if _is_garbled(text):
            return f"its {name} has garbled characters"
    return None


def flags_in(record: Mapping[str, Any]) -> list[str]:
    """Each is `code: sentence`. Clearing one in `review` removes it from the paper."""
    flags = record.get("flags") or []
    if not isinstance(flags, list | tuple):  # a cell: a typed list, or one on each line
        flags = "\n".join(typed_list(str(flags))).splitlines()
    return [line for line in map(str, flags) if line.strip()]


def check_size(question: Question, place: str) -> None:
    texts = (question.text, question.solution, *question.answer)
    if 4 * sum(map(len, texts)) > MAX_QUESTION_BYTES:
        size = sum(len(text.encode("utf-8", "replace")) for text in texts)
        if size > MAX_QUESTION_BYTES:
            raise InputError(
                f"{place} has {size / MEGABYTE:.1f} MB of text, over the limit of 1 MB for a question. Check that it "
                'is one question, and give its pictures as files under "images".'
            )


def _is_garbled(text: str) -> bool:
    if text.isascii():
        return False
    if _UTF8_CHINESE.search(text.encode("gbk", "ignore")):  # as in 涓嬪垪, for 下列
        return True
    if not _SUSPECT.search(text):
        return False
    import ftfy

    return bool(_LOST.search(text)) or ftfy.fix_encoding(text) != text
