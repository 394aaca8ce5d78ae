"""What the rules pass from step to step."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from livek12bench.evaluate.records import Step

from . import wording

CHOICE, BLANK, OPEN, PROOF = "选择题", "填空题", "解答题", "证明题"
MULTI_SELECT = "多选题"  # only in the table of usual points
NUMBERS_AGREE = "; the other numbers agree with the answers"  # ends a flag about the paper that shifts no key
SECTION_SPAN = 1000  # between the numbers of sections that each count from 1, so that no answer can stray into the next


class Role(Enum):
    TEXT = auto()
    NUMBER = auto()  # starts with what may be a question's number
    TAG = auto()  # starts with 【答案】, "Solution:" or the like
    KEYS = auto()  # a table or a run of keys to several questions
    HEADING = auto()  # of a part or a section
    ANSWERS = auto()  # the title of the answers
    NOTICE = auto()  # instructions to candidates


@dataclass(frozen=True)
class Marker:
    number: int
    rest: str  # the text after it
    weak: bool = False  # could as well be a decimal or a count
    inline: bool = False  # in the middle of a line
    dot: str = ""  # the sign after it, which the items of one list share


@dataclass(eq=False)
class Piece:
    """A line, a part of a line on which OCR ran things together, or a whole table or display formula."""

    text: str
    first: int  # line numbers, from 1
    last: int
    role: Role = Role.TEXT
    marker: Marker | None = None
    tag: str = ""  # "key", "solution", "topic" or "remark"
    tagged: str = ""  # the text after the tag
    keys: Mapping[int, str] = field(default_factory=dict)
    pinned: "Pin | None" = None
    from_answer_file: bool = False
    printed: str = ""  # its text with the notes to the marker

    @cached_property
    def plain(self) -> str:
        return wording.plain(self.text)

    @cached_property
    def tight(self) -> str:
        return self.plain.replace(" ", "")

    @property
    def body(self) -> str:
        return self.marker.rest if self.marker else self.text


@dataclass(frozen=True)
class Pin:
    """Where a model says that a question or its answer starts. `words` find the place within the line."""

    number: int
    line: int
    words: str = ""
    is_answer: bool = False


@dataclass
class Draft:
    """One question on its way to the file."""

    number: int  # its place in the paper's numbering, plus `SECTION_SPAN` each time that this starts again from 1
    printed: int
    label: str  # what makes its id
    name: str = ""  # its printed number, after its section's where that alone is ambiguous
    start_line: int = 0
    text: str = ""
    kind: str = ""
    subject: str = ""
    points: float | None = None
    heading_note: str = ""  # the bracket after its number, which may give the points of its parts
    points_assumed: bool = False
    marking_scheme: list[Step] = field(default_factory=list)
    part_points: dict[str, float] = field(default_factory=dict)  # by the part's label, where there is no scheme
    answer: list[str] = field(default_factory=list)
    answer_from: str = ""  # "key", "solution" or "model"
    solution: str = ""
    solution_is_unsure: bool = False  # a converter does not trust one of its lines
    topics: str = ""
    images: list[str] = field(default_factory=list)
    has_figure: bool = False  # a picture that is more than a sign in a line
    floating_figures: int = 0  # those of `images` whose place in the text a converter had to choose
    solution_images: list[str] = field(default_factory=list)
    optional_group: str = ""
    optional_choice: str = ""
    optional_count: int = 1  # how many choices of its group are to be answered
    is_multi_select: bool = False  # as its section says
    partial_rule: Mapping[str, object] = field(default_factory=dict)  # the fields that say what some right options earn
    question_lines: list[tuple[int, int]] = field(default_factory=list)
    answer_lines: list[tuple[int, int]] = field(default_factory=list)
    key_lines: list[tuple[int, int]] = field(default_factory=list)  # those of the answer that give the key
    shows_key: bool = False  # the printed question holds its own key, so no picture of it may be cut
    doubtful: bool = False  # its number is a guess, so no key is attached by number
    printed_answers: list[str] = field(default_factory=list)  # its entries, with their notes to the marker
    extra: dict[str, object] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)

    def flag(self, code: str, message: str) -> None:
        if (flag := f"{code}: {' '.join(message.split())}") not in self.flags:
            self.flags.append(flag)

    def has_flag(self, *codes: str) -> bool:
        return any(flag.partition(":")[0] in codes for flag in self.flags)


@dataclass
class Parsed:
    questions: list[Draft]
    flags: list[str] = field(default_factory=list)  # about the paper as a whole
    lost: list[int] = field(default_factory=list)  # the numbers that have an answer but no question
    date: str = ""
    question_count: int = 0  # with those that the paper is known to have, but that were not found
    stated_total: float | None = None
    total: float | None = None  # with one choice of each optional group; None unless every question has points
    answers_start: int | None = None  # the line where the separate answers begin
    frame_lines: list[tuple[int, int]] = field(default_factory=list)  # title, notices and headings of the questions
    is_extract: bool = False  # it has one subject's questions, and the headings of the whole paper
    refusal: str = ""  # why there are no questions

    def flag(self, code: str, message: str) -> None:
        self.flags.append(f"{code}: {message}")


def joined(pieces: Sequence[Piece], first_text: str | None = None) -> str:
    """The pieces' exact text, with the source's line and paragraph breaks."""
    return _with_breaks(
        pieces, [piece.text if at or first_text is None else first_text for at, piece in enumerate(pieces)]
    )


def as_printed(pieces: Sequence[Piece]) -> str:
    return _with_breaks(pieces, [piece.printed for piece in pieces])


def _with_breaks(pieces: Sequence[Piece], texts: Sequence[str]) -> str:
    breaks = ["", *("\n" * min(abs(piece.first - before.last), 2) for before, piece in itertools.pairwise(pieces))]
    return "".join(gap + text for gap, text in zip(breaks, texts, strict=False)).strip(" \t\n\u3000\xa0")


def line_ranges(pieces: Sequence[Piece]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for piece in sorted(pieces, key=lambda piece: piece.first):
        if ranges and piece.first <= ranges[-1][1] + 2:
            ranges[-1] = (ranges[-1][0], max(ranges[-1][1], piece.last))
        else:
            ranges.append((piece.first, piece.last))
    return ranges


def lines_in(ranges: Iterable[tuple[int, int]]) -> list[int]:
    return [line for first, last in ranges for line in range(first, last + 1)]


def spans(numbers: Sequence[int]) -> str:
    """As in "3-5, 9"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and number == runs[-1][1] + 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def named(drafts: Sequence[Draft]) -> str:
    by_number = all(draft.name == str(draft.number) for draft in drafts)
    return spans([draft.number for draft in drafts]) if by_number else ", ".join(draft.name for draft in drafts)


def lines_named(pieces: Sequence[Piece]) -> str:
    lines = spans(lines_in(line_ranges(pieces)))
    return f"line {lines}" if lines.isdigit() else f"lines {lines}"
