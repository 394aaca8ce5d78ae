"""Why a question, or its twin, is not fit to be published. Each reason is a clause, and "" means that it is."""

import re
from collections.abc import Sequence

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.pictures import check_picture
from livek12bench.evaluate.records import Question
from livek12bench.evaluate.terminal import some

from ..review.flags import number_of, sort_flags

# A split has no photos, and takes the first of two repeats that agree.
_HARMLESS = re.compile(r"no_scan:|duplicate: (?!.*their keys differ$)")
_MAY_SHIFT_KEYS = ("lost_question:", "count:")
_EXTRACT = "gap: there is no "  # one subject's part of a paper has fewer questions than its headings announce


def standing_flags(questions: Sequence[Question]) -> dict[str, list[str]]:
    """By id. A flag about the paper is stored on one question, and counts against those that it may concern."""
    flags: dict[str, list[str]] = {question.id: [] for question in questions}
    for carrier in questions:
        own, of_paper = sort_flags(carrier.extra, ())
        flags[carrier.id] += own
        is_extract = any(flag.text.startswith(_EXTRACT) for flag in of_paper)
        for flag in of_paper:
            concerned = [question for question in questions if number_of(question.extra) in flag.names]
            if flag.text.startswith(_MAY_SHIFT_KEYS[: 1 if is_extract else None]):
                concerned = list(questions)
            for question in concerned or [carrier]:
                flags[question.id].append(flag.key)
    return {name: [flag for flag in found if not _HARMLESS.match(flag)] for name, found in flags.items()}


def unfitness(question: Question, flags: Sequence[str]) -> str:
    if flags:
        return f"it is flagged: {some(flags, 2)}"
    if not question.answer or not all(map(str.strip, question.answer)):
        return "it has no key"
    if not question.subject:
        return "it has no subject; give --subject"
    if not re.fullmatch("[a-z]+", question.subject):
        return f"its subject {question.subject} is not one English word"
    words = "".join([question.text, question.solution, question.knowledge_points, *question.answer])
    if re.search("[\ud800-\udfff]", words):
        return "it holds half a character, which parquet cannot store"
    try:
        for image in question.images:
            check_picture(image)
    except InputError as error:
        return str(error).rstrip(".")
    return ""


def unlikeness(twin: Question, original: Question) -> str:
    """A person may have edited the twin."""
    if all(re.fullmatch("[A-G]+", part) for part in original.answer):
        has_key = "".join(twin.answer) == "".join(original.answer)
    else:
        has_key = len(twin.answer) == len(original.answer)
    if not has_key:
        return "its key is not the original's"
    return "" if len(twin.images) == len(original.images) else "its figures are not the original's"
