"""Flags, and the one rule by which `analyze`, `review` and `release` tell which questions are held back.

A flag is "code: sentence". Those about the whole paper are stored among its first question's own.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rapidfuzz.distance import OSA

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.pictures import check_picture
from livek12bench.evaluate.grading import has_key
from livek12bench.evaluate.questions.damage import flags_in, why_damaged
from livek12bench.evaluate.records import CHOICE, SUBJECTS, Question
from livek12bench.evaluate.terminal import some

from .rules.records import NUMBERS_AGREE, spans
from .rules.wording import broken_formula

Record = Mapping[str, Any]

# These say nothing against a question's text or key. Of two repeats that agree, a release takes the first.
_NOTE = re.compile(
    r"(?:no_scan|no_final_answer|marking_scheme):|unsettled: the model gave|duplicate: (?!.*their keys differ$)"
)
# Flags about the paper that name questions, in three parts, of which the second is the list.
_NAMING = [
    re.compile(pattern)
    for pattern in (
        r"(marking_scheme: none is stored for )(.+?)(, because .*)",
        r"(no_final_answer: .* for )(.+)()",
        r"(missing_points: no points are stated for )(.+)(, which .*)",
        r"(remote_figure: in )(.+?)(, remote .*)",
        r"(no_scan: no photo of )(.+)(, because .*)",
        r"(no_scan: )(.+)( cannot be shown .*)",
        r"(unsettled: )([\d, -]+|this question)(: .*)",
    )
]
_OF_THE_PAPER = re.compile(
    r'(?:count|lost_question|no_scan|answers_mismatch): |points: (?:the paper|".*") announces'
    r"|gap: (?:the numbering starts|there is no)|unplaced_text: .*belongs to no question"
)
_EXTRACT = "gap: there is no "
_THIS = "this question"
_SPAN = re.compile(r"(\d{1,3})-(\d{1,3})")
_SCHOOL_SUBJECTS = (
    *SUBJECTS,
    *("science", "chinese", "english", "history", "geography", "politics", "economics", "business", "computing"),
)


@dataclass(frozen=True)
class PaperFlag:
    text: str
    start: str = ""
    names: tuple[str, ...] = ()  # printed numbers
    end: str = ""

    @property
    def key(self) -> str:
        """The flag as one question's own. It stays the same while the questions that it names are checked."""
        return f"{self.start}{_THIS}{self.end}" if self.names else self.text

    def without(self, names: Collection[str]) -> "PaperFlag | None":
        left = tuple(name for name in self.names if name not in names)
        if left == self.names:
            return self
        listed = spans(list(map(int, left))) if all(map(str.isdecimal, left)) else ", ".join(left)
        return replace(self, text=self.start + listed + self.end, names=left) if left else None


class PaperFlags:
    """The flags of one paper's records, or of its questions' `extra` fields."""

    def __init__(self, records: Sequence[Record]) -> None:
        found = [_sort_flags(record) for record in records]
        self.own = [own for own, _ in found]
        self.of_paper = list(dict.fromkeys(flag for _, flags in found for flag in flags))
        self.named_in = [[flag.key for flag in self.of_paper if number_of(one) in flag.names] for one in records]
        # These may mean that the keys are shifted. One subject's part of a paper has fewer questions than announced.
        is_extract = any(flag.text.startswith(_EXTRACT) for flag in self.of_paper)
        codes = ("lost_question:",) if is_extract else ("lost_question:", "count:")
        self.against_all = [
            flag.key for flag in self.of_paper if flag.text.startswith(codes) and not flag.text.endswith(NUMBERS_AGREE)
        ]

    def holding(self, position: int) -> list[str]:
        """Those that hold this question back."""
        flags = [*self.own[position], *self.named_in[position], *self.against_all]
        return [flag for flag in flags if not is_note(flag)]


def reason_to_hold(question: Question, flags: Sequence[str] = (), subjects: Collection[str] = ()) -> str:
    """Why a question cannot be released, or "". `flags` are those that hold it; `subjects` are the user's own."""
    if flags:
        return f"it is flagged: {some(flags, 2)}"
    # A judge can mark an open question by its worked solution, but a choice is marked by its letters.
    if not has_key(question) or not all(map(str.strip, question.answer)):
        return "it has no key, and no solution to mark it by"
    if question.kind == CHOICE and not question.answer:
        return "it has no key"
    if not question.subject:
        return "it has no subject; type it in review, or give --subject"
    texts = [question.text, *question.answer, question.solution, *(step.criterion for step in question.marking_scheme)]
    if fault := subject_fault(question.subject, subjects) or next(filter(None, map(broken_formula, texts)), ""):
        return fault
    if re.search("[\ud800-\udfff]", "".join([*texts, question.knowledge_points])):
        return "it holds half a character, which parquet cannot store"
    try:
        for image in question.images:
            check_picture(image)
    except InputError as error:
        return str(error).rstrip(".")
    return why_damaged(replace(question, extra={})) or ""


def subject_fault(subject: str, own: Collection[str] = ()) -> str:
    """A subject goes into ids that never change. It is a school subject, or one of the user's `own` and no typo."""
    if subject in _SCHOOL_SUBJECTS:
        return ""
    if meant := next((known for known in _SCHOOL_SUBJECTS if OSA.distance(subject, known) <= 1 + len(known) // 7), ""):
        return f'"{subject}" is not a subject; "{meant}" may be meant'
    if subject in own and re.fullmatch("[a-z]+", subject):
        return ""
    return f'"{subject}" is not a subject, such as {", ".join(SUBJECTS)}; release --subject admits another English word'


def is_note(flag: str) -> bool:
    return bool(_NOTE.match(flag))


def number_of(record: Record) -> str:
    return str(record.get("题号") or record.get("number") or "").strip()


def flags_after_review(
    stored: Sequence[Record],
    edited: Sequence[tuple[int | None, Record, Collection[str]]],
    checked_whole: Collection[str],
) -> list[list[str]]:
    """Each edited question has its place in `stored` (None if it is new), its record, and the flags checked on it.

    A flag about the paper names questions by their stored numbers. One that is renumbered takes the flag as its own.
    """
    before = PaperFlags(stored)
    after = [[] if place is None else list(before.own[place]) for place, _, _ in edited]
    left = []
    for flag in before.of_paper:
        if flag.key in checked_whole:
            continue
        still_named = set()
        for flags, (place, record, checked) in zip(after, edited, strict=True):
            if place is None or flag.key not in before.named_in[place] or flag.key in checked:
                continue
            if number_of(record) == number_of(stored[place]):
                still_named.add(number_of(record))
            else:
                flags.append(flag.key)
        if rest := flag.without(set(map(number_of, stored)) - still_named):
            left.append(rest.text)
    after = [[flag for flag in flags if flag not in one[2]] for flags, one in zip(after, edited, strict=True)]
    return [after[0] + left, *after[1:]]


def _sort_flags(record: Record) -> tuple[list[str], list[PaperFlag]]:
    """The question's own flags, and the paper's."""
    own, of_paper = [], []
    for text in flags_in(record):
        naming = next(filter(None, (pattern.fullmatch(text) for pattern in _NAMING)), None)
        if naming and naming[2] != _THIS:
            of_paper.append(PaperFlag(text, naming[1], _names(naming[2]), naming[3]))
        elif not naming and _OF_THE_PAPER.match(text):
            of_paper.append(PaperFlag(text))
        else:
            own.append(text)
    return own, of_paper


def _names(listing: str) -> tuple[str, ...]:
    names: list[str] = []
    for item in listing.split(", "):
        span = _SPAN.fullmatch(item)
        names += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [item]
    return tuple(names)
