"""Which flags are about the whole paper, which questions those name, and what is left once some are checked.

In the file they stand among the first question's own.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.pictures import check_picture
from livek12bench.evaluate.questions.damage import flags_in
from livek12bench.evaluate.questions.figures import FIGURE_LINK, unknown_figures
from livek12bench.evaluate.records import Question
from livek12bench.evaluate.terminal import some

from .rules.records import spans

# The parser's sentences, in three parts, of which the second lists questions.
_NAMING = [
    re.compile(pattern)
    for pattern in (
        r"(no_final_answer: .* for )(.+)()",
        r"(missing_points: no points are stated for )(.+)(, which .*)",
        r"(remote_figure: in )(.+?)(, remote .*)",
        r"(no_scan: no photo of )(.+)(, because .*)",
        r"(no_scan: )(.+)( cannot be shown .*)",
        r"(unsettled: )([\d, -]+)(: .*)",
    )
]
# For a paper that was moved without its sidecar, which lists them.
_OF_THE_PAPER = re.compile(
    r'(?:count|lost_question|no_scan|answers_mismatch): |points: (?:the paper|".*") announces'
    r"|gap: (?:the numbering starts|there is no)|unplaced_text: .*belongs to no question"
)
_SPAN = re.compile(r"(\d{1,3})-(\d{1,3})")


@dataclass(frozen=True)
class PaperFlag:
    text: str
    start: str = ""
    names: tuple[str, ...] = ()  # printed numbers
    end: str = ""

    @property
    def key(self) -> str:
        """The same while the questions that it names are checked one by one."""
        return f"{self.start}this question{self.end}" if self.names else self.text

    def without(self, names: Collection[str]) -> "PaperFlag | None":
        left = tuple(name for name in self.names if name not in names)
        if left == self.names:
            return self
        listed = spans(list(map(int, left))) if all(map(str.isdecimal, left)) else ", ".join(left)
        return replace(self, text=self.start + listed + self.end, names=left) if left else None


def sort_flags(record: Mapping[str, Any], listed: Collection[str]) -> tuple[list[str], list[PaperFlag]]:
    """The question's own flags, and the paper's. `listed` are the sidecar's."""
    own, of_paper = [], []
    for text in flags_in(record):
        if naming := next(filter(None, (pattern.fullmatch(text) for pattern in _NAMING)), None):
            of_paper.append(PaperFlag(text, naming[1], _names(naming[2]), naming[3]))
        elif text in listed or _OF_THE_PAPER.match(text):
            of_paper.append(PaperFlag(text))
        else:
            own.append(text)
    return own, of_paper


def clear_flags(
    kept: Sequence[dict[str, Any]],
    removed: Sequence[Mapping[str, Any]],
    checked: Sequence[Collection[str]],
    checked_whole: Collection[str],
    listed: Collection[str],
) -> None:
    """Take the `checked` flags off each kept question, and give the first one what is left of the paper's."""
    gone = set(map(number_of, removed)) - set(map(number_of, kept))
    left = []
    for flag in dict.fromkeys(flag for record in (*removed, *kept) for flag in sort_flags(record, listed)[1]):
        done = gone | {number_of(record) for record, keys in zip(kept, checked, strict=True) if flag.key in keys}
        if flag.key not in checked_whole and (rest := flag.without(done)):
            left.append(rest.text)
    for record, keys in zip(kept, checked, strict=True):
        flags = [text for text in sort_flags(record, listed)[0] if text not in keys] + left * (record is kept[0])
        if sorted(flags) != sorted(flags_in(record)):
            record["flags"] = flags


def number_of(record: Mapping[str, Any]) -> str:
    return str(record.get("题号") or record.get("number") or "").strip()


def _names(listing: str) -> tuple[str, ...]:
    names: list[str] = []
    for item in listing.split(", "):
        span = _SPAN.fullmatch(item)
        names += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [item]
    return tuple(names)


# A split has no photos, and takes the first of two repeats that agree.
_HARMLESS = re.compile(r"no_scan:|duplicate: (?!.*their keys differ$)")
_MAY_SHIFT_KEYS = ("lost_question:", "count:")
_EXTRACT = "gap: there is no "  # one subject's part of a paper has fewer questions than its headings announce


def blocking_flags(questions: Sequence[Question]) -> dict[str, list[str]]:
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


def reason_to_hold(question: Question, flags: Sequence[str]) -> str:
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
    return unknown_figures(question)


def difference_from_original(translation: Question, original: Question) -> str:
    """A person may have edited the translation."""
    if all(re.fullmatch("[A-G]+", part) for part in original.answer):
        has_key = "".join(translation.answer) == "".join(original.answer)
    else:
        has_key = len(translation.answer) == len(original.answer)
    if not has_key:
        return "its key is not the original's"
    figures = [(len(one.images), FIGURE_LINK.findall(one.text)) for one in (translation, original)]
    return "" if figures[0] == figures[1] else "its figures are not the original's"
