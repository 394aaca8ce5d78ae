"""Pieces are dealt out to numbered blocks: one for each question, and one for each entry among the answers."""

import itertools
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from .cutting import TITLE
from .headings import SECTION, Heading, read_heading
from .numbering import Numbered, number_starts
from .records import Piece, Role
from .starts import ANSWER_COSTS, QUESTION_COSTS, answer_starts, looks_like_answer, question_starts

_PASSAGE = re.compile(
    r"(?:回答|完成|解答)(?:下[列面]|以下)?第?(\d{1,3})题?[-~—–、至和,]第?(\d{1,3})两?小?题"
    r"|(?:^|answer|for)questions(\d{1,3})(?:[-–]|to|and|through)(\d{1,3})",
    re.IGNORECASE,
)


@dataclass
class Block:
    place: Numbered
    pieces: list[Piece]
    headings: tuple[Heading, ...]  # the innermost first
    offset: int = 0  # the count of questions before its section, where sections are numbered afresh
    passage: list[Piece] = field(default_factory=list)  # shared with its neighbours

    @property
    def number(self) -> int:
        return self.offset + self.place.number


@dataclass
class Dealt:
    blocks: list[Block] = field(default_factory=list)
    key_lists: list[tuple[int, Piece]] = field(default_factory=list)  # each with its offset
    unplaced: list[Piece] = field(default_factory=list)
    frame: list[Piece] = field(default_factory=list)
    offsets: dict[str, int] = field(default_factory=dict)  # by the section's ordinal


def deal_questions(pieces: Sequence[Piece], answered: set[int]) -> Dealt:
    """`answered` has the numbers among the answers."""
    dealt = Dealt()
    last = max(answered, default=0)
    absent = set(range(last)) - answered
    headings = _headings_in_force(pieces)
    kinds = [next((heading.kind for heading in chain if heading.kind), "") for chain in headings]
    edges = [0, *_restarts(pieces), len(pieces)]
    for start, end in itertools.pairwise(edges):
        run, offset = pieces[start:end], dealt.blocks[-1].number if dealt.blocks else 0
        sections = {heading: None for chain in headings[start:end] for heading in chain if heading.level == SECTION}
        dealt.offsets |= {section.ordinal: offset for section in sections if section.ordinal not in dealt.offsets}
        counted = sum(section.count or 0 for section in sections)
        expected = max(counted, last if len(edges) == 2 else 0)
        places = number_starts(question_starts(run, kinds[start:end]), QUESTION_COSTS, expected, absent=absent)
        _deal(run, places, headings[start:end], [offset] * len(run), dealt)
    _share_passages(dealt)
    return dealt


def deal_answers(pieces: Sequence[Piece], offsets: dict[str, int], ceiling: int | None = None) -> Dealt:
    dealt = Dealt()
    headings = _headings_in_force(pieces)
    by_piece = [
        next((offsets.get(head.ordinal, 0) for head in chain if head.level == SECTION), 0) for chain in headings
    ]
    _deal(pieces, number_starts(answer_starts(pieces), ANSWER_COSTS, ceiling or 0, ceiling), headings, by_piece, dealt)
    dealt.unplaced += [
        piece for piece in dealt.frame if piece.role in (Role.TEXT, Role.TAG) and not TITLE.search(piece.tight)
    ]
    return dealt


def _deal(
    pieces: Sequence[Piece],
    places: Sequence[Numbered],
    headings: Sequence[tuple[Heading, ...]],
    offsets: Sequence[int],
    dealt: Dealt,
) -> None:
    starts = {place.index: place for place in places}
    block: Block | None = None
    for at, piece in enumerate(pieces):
        if at in starts:
            block = Block(starts[at], [piece], headings[at], offsets[at])
            dealt.blocks.append(block)
        elif piece.role is Role.KEYS:
            dealt.key_lists.append((offsets[at], piece))
        elif piece.role in (Role.HEADING, Role.NOTICE) or _is_title(pieces, at, starts):
            dealt.frame.append(piece)
            block = None
        elif block:
            block.pieces.append(piece)
        elif piece.role is not Role.ANSWERS:
            in_title = not dealt.blocks and not headings[at] and not _PASSAGE.search(piece.tight)
            (dealt.frame if in_title else dealt.unplaced).append(piece)


def _is_title(pieces: Sequence[Piece], at: int, starts: Container[int]) -> bool:
    """A title among the answers, such as "详细解答", rather than a line of a solution."""
    opens_entries = at + 1 in starts or any(
        piece.role in (Role.HEADING, Role.KEYS) for piece in pieces[at + 1 : at + 2]
    )
    return pieces[at].role is Role.ANSWERS and pieces[at].tag != "key" and opens_entries


def _headings_in_force(pieces: Sequence[Piece]) -> list[tuple[Heading, ...]]:
    chains, chain = [], tuple[Heading, ...]()
    for piece in pieces:
        if piece.role is Role.HEADING:
            heading = read_heading(piece.plain)
            chain = (heading, *(outer for outer in chain if outer.level < heading.level))
        chains.append(chain)
    return chains


def _restarts(pieces: Sequence[Piece]) -> list[int]:
    """The headings after which the numbering starts again from 1."""
    found, heading, highest = [], None, 0
    numbers = [
        (at, piece.marker.number if piece.marker else 0)
        for at, piece in enumerate(pieces)
        if piece.role is Role.HEADING
        or (piece.role is Role.NUMBER and piece.marker and not piece.marker.weak and not piece.marker.inline)
    ]
    for position, (at, number) in enumerate(numbers):
        if not number:
            heading = at if heading is None else heading
            continue
        if number == 1 and heading is not None and highest and not looks_like_answer(pieces, at):
            # A list that OCR renumbered goes back to the paper's own count; a true restart never does.
            later = [later for _, later in numbers[position : position + 30] if later]
            if not any(after > max(before + 1, highest) for before, after in itertools.pairwise(later)):
                found.append(heading)
                highest = 0
        heading, highest = None, max(highest, number)
    return found


def _share_passages(dealt: Dealt) -> None:
    """ "Read this and answer questions 5 to 7" belongs to those questions, not to the one above it."""
    by_number = {block.number: block for block in dealt.blocks}
    for before, block in zip([None, *dealt.blocks], dealt.blocks, strict=False):
        above = before.pieces[-1].last if before else 0
        loose = [piece for piece in dealt.unplaced[:200] if above < piece.first <= block.pieces[0].first]
        pieces = loose or (before.pieces if before else [])
        for at, piece in enumerate(pieces):
            found = _PASSAGE.search("".join(other.tight for other in pieces[at : at + 3] if other.first == piece.first))
            if not found or int(found[1] or found[3]) != block.place.number or (at == 0 and not loose):
                continue
            if loose:
                passage, dealt.unplaced = loose, [other for other in dealt.unplaced if other not in loose]
            else:
                start = _passage_start(pieces, at)
                passage, pieces[start:] = pieces[start:], []
            for number in range(block.number, block.offset + int(found[2] or found[4]) + 1):
                if number in by_number:
                    by_number[number].passage = passage
            break


def _passage_start(pieces: Sequence[Piece], cue: int) -> int:
    """The cue may close the passage; then the passage starts after the options or the solution above it."""
    if re.match("阅读|根据下|Read|Use|Questions", pieces[cue].tight):
        return cue
    ends = [at for at in range(cue) if re.search(r"^\(?[A-G][.、)]|故选", pieces[at].tight) or pieces[at].tag]
    start = ends[-1] + 1 if ends else cue
    while start < cue and not pieces[start].tight:
        start += 1
    return start
