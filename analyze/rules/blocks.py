"""Groups pieces into numbered blocks, one for each question and each answer, and matches answers to questions."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from . import cues
from .cues import looks_like_answer
from .headings import SECTION, Heading, is_title, read_heading
from .numbering import Numbered, find_sequence, is_repeat, opening
from .pieces import spread_letters
from .records import SECTION_SPAN, Piece, Role, joined
from .wording import BLANK_MARK, CAPTION, IMAGE, essence, links

_DATED = re.compile(r"20\d\d(?:年|届|学年).*(?:试|考)")
_TITLE_PIECES = 8
Chain = tuple[Heading, ...]  # the headings in force, the innermost first


@dataclass(eq=False)
class Block:
    place: Numbered
    pieces: list[Piece]
    headings: Chain
    offset: int = 0  # where sections are numbered afresh, what keeps their numbers apart
    passage: list[Piece] = field(default_factory=list)  # shared with its neighbours
    among_solutions: bool = False  # under a title such as "解析", after the keys have had theirs
    may_need: list[Piece] = field(default_factory=list)  # a passage that does not say which questions it is for

    @property
    def number(self) -> int:
        return self.offset + self.place.number


@dataclass
class Layout:
    questions: list[Block] = field(default_factory=list)
    answers: list[Block] = field(default_factory=list)
    key_lists: list[tuple[int, Piece]] = field(default_factory=list)  # each with its offset
    unplaced: list[Piece] = field(default_factory=list)
    frame: list[Piece] = field(default_factory=list)  # the title, notices and headings of the questions
    answers_start: int | None = None  # a line


def split_block(block: Block) -> tuple[str, list[Piece], list[Piece]]:
    """The text before the first tag, without the number; its pieces; and the pieces from that tag on."""
    pieces = block.pieces
    end = next((at for at, piece in enumerate(pieces) if piece.tag), len(pieces))
    numbered = pieces[0].role is Role.NUMBER and bool(block.place.start.printed)
    text = joined(pieces[:end], pieces[0].body if numbered else None)
    return re.sub(r"(?m)^#{1,6} +", "", text), pieces[:end], pieces[end:]


def group_blocks(pieces: Sequence[Piece], only_pinned: bool = False) -> Layout:
    headings = _headings_in_force(pieces)
    sequence = find_sequence(pieces, only_pinned)
    placed = _place_starts(pieces, sequence, headings)
    last_question = max((at for at, one in placed.items() if not one.is_answer), default=-1)
    boundary = _answers_start(pieces, last_question, [at for at in placed if at > last_question])
    layout = Layout(answers_start=pieces[boundary].first if boundary < len(pieces) else None)
    block: Block | None = None
    offset: int | None = 0
    titles: list[Piece] = []
    for at, piece in enumerate(pieces):
        block = None if at == boundary else block
        titles += [piece] if piece.role is Role.ANSWERS else []
        offset = placed[at].offset if at in placed else offset
        if offset is None and (at in placed or piece.keys):
            layout.unplaced.append(piece)
            block = None
        elif piece.keys:
            layout.key_lists.append((offset or 0, piece))
            block = block if piece.text.lstrip().startswith("【答案") or at not in placed else None
        elif at in placed:
            block = Block(placed[at].place, [piece], headings[at], offset or 0)
            block.among_solutions = bool(titles[1:]) and titles[-1].tag == "solution"
            (layout.answers if placed[at].is_answer else layout.questions).append(block)
        elif piece.role in (Role.HEADING, Role.NOTICE) or _is_title(pieces, at, placed):
            layout.frame += [piece] if at < boundary else []
            block = None
        elif block:
            block.pieces.append(piece)
        elif not layout.questions and not headings[at]:
            layout.frame.append(piece)
        elif piece.role is not Role.ANSWERS and not is_title(piece.tight) and not _is_reprinted(piece, layout.frame):
            layout.unplaced.append(piece)
    return layout


def _is_reprinted(piece: Piece, frame: Sequence[Piece]) -> bool:
    return any(piece.text == other.text for other in frame[:_TITLE_PIECES])


def _answers_start(pieces: Sequence[Piece], last_question: int, entries: Sequence[int]) -> int:
    """The index of the first piece of the separate answers, with the titles above them."""
    end = min(entries, default=len(pieces))
    if (
        end < len(pieces)
        and pieces[end].text.lstrip().startswith("【")
        and pieces[end - 1].role in (Role.TEXT, Role.TAG)
    ):
        return next((at for at in range(end, len(pieces)) if pieces[at].role is Role.ANSWERS), len(pieces))
    titles = (
        at for at in range(last_question + 1, end) if pieces[at].from_answer_file or pieces[at].role is Role.ANSWERS
    )
    keys_inline = any(piece.tag and piece.role is not Role.ANSWERS for piece in pieces[:last_question])
    labels = last_question < 0 or keys_inline or not any(piece.marker for piece in pieces[:last_question])
    start = next((at for at in titles if entries or not (pieces[at].tag and labels)), end)
    while last_question + 1 < start < len(pieces):
        piece = pieces[start - 1]
        title = (is_title(piece.tight) or piece.text.startswith("# ")) and not IMAGE.search(piece.text)
        if not title and piece.role not in (Role.HEADING, Role.ANSWERS, Role.NOTICE):
            break
        start -= 1
    # The paper's own title may be printed again, with lines under it that could be anything.
    name = next((piece.tight for piece in pieces[:last_question] if piece.tight), "")
    near = range(max(last_question + 1, start - _TITLE_PIECES), start if start < len(pieces) else 0)
    return next((at for at in near if pieces[at].tight == name), start)


def _is_title(pieces: Sequence[Piece], at: int, starts: Container[int]) -> bool:
    """A title among the answers, such as "详细解答", rather than a line of a solution."""
    opens_entries = at + 1 in starts or any(
        piece.role in (Role.HEADING, Role.KEYS) for piece in pieces[at + 1 : at + 2]
    )
    if pieces[at].role is Role.TEXT:  # the paper's own title, printed again
        follows = any(piece.role in (Role.ANSWERS, Role.NOTICE) for piece in pieces[at + 1 : at + 3])
        return (opens_entries or follows) and is_title(pieces[at].tight) and bool(_DATED.search(pieces[at].tight))
    return pieces[at].role is Role.ANSWERS and pieces[at].tag != "key" and opens_entries


def _headings_in_force(pieces: Sequence[Piece]) -> list[Chain]:
    chains: list[Chain] = []
    chain: Chain = ()
    for piece in pieces:
        if piece.role is Role.HEADING:
            heading = read_heading(piece.plain)
            chain = (heading, *(outer for outer in chain if outer.level < heading.level))
        elif piece.role is Role.ANSWERS and not piece.tag:
            chain = ()
        chains.append(chain)
    return chains


# Whether a question or an answer starts at each number.


@dataclass(frozen=True)
class _Placed:
    place: Numbered
    is_answer: bool
    offset: int | None  # that of its numbering; None if it could belong to several


def _place_starts(
    pieces: Sequence[Piece], sequence: Sequence[Numbered], headings: Sequence[Chain]
) -> dict[int, _Placed]:
    """By the index of each start's piece."""
    sorter = _Sorter(pieces, headings, {place.number: place.start.index for place in sequence})
    for run in _runs(sequence):
        sorter.take(run)
    return sorter.placed


class _Sorter:
    """A number starts a question the first time, and an answer after that, unless its section counts afresh."""

    def __init__(self, pieces: Sequence[Piece], headings: Sequence[Chain], last_printed: Mapping[int, int]) -> None:
        self._pieces, self._headings, self._last_printed = pieces, headings, last_printed
        self.placed: dict[int, _Placed] = {}
        self._asked: dict[int, int] = {}  # where each question starts, by its offset and number
        self._offset = 0
        self._offsets: dict[str, int] = {}  # by the section's ordinal
        self._unanswered = 1  # how many numberings have begun since the last answers
        self._latest = 0  # the index of the last start

    def take(self, run: Sequence[Numbered]) -> None:
        first = run[0].start.index
        between = {piece.role for piece in self._pieces[self._latest : first]}
        titled = bool(self._asked) and Role.ANSWERS in between
        repeats = _most(run, self._repeats)
        if self._asked and Role.HEADING in between and self._counts_afresh(run, titled, repeats):
            self._unanswered = 1 if self.placed[self._latest].is_answer else self._unanswered + 1
            self._offset, repeats = self._offset + SECTION_SPAN, False
        in_answers = False
        for place in run:
            at = self._latest = place.start.index
            ordinal = _section(self._headings[at]).ordinal
            in_answers = self._is_answer(place, in_answers, titled, repeats)
            if in_answers:
                beneath = not titled and self._headings[at] is self._headings[max(self._asked.values(), default=at)]
                latest = self._offset if beneath or self._unanswered == 1 else None
                self.placed[at] = _Placed(place, True, self._offsets.get(ordinal, latest))
            else:
                titled, self.placed[at] = False, _Placed(place, False, self._offset)
                self._asked[self._offset + place.number] = at
                self._offsets |= {ordinal: self._offset} if ordinal else {}

    def _counts_afresh(self, run: Sequence[Numbered], titled: bool, repeats: bool) -> bool:
        """Whether a run under a heading holds new questions."""
        first, pieces = run[0].start.index, self._pieces
        chain = self._headings[first]
        if run[0].number > 2 or pieces[first].from_answer_file:
            return False
        new_ordinal = bool(self._offsets) and not titled and _section(chain).ordinal not in {"", *self._offsets}
        if (repeats and not new_ordinal) or _most(run, lambda place: looks_like_answer(pieces, place.start.index)):
            return False
        unseen = all(_name(chain) != _name(self._headings[at]) for at in self._asked.values())
        follows_questions = not titled and not self.placed[self._latest].is_answer
        return (unseen and follows_questions) or _most(run, lambda place: asks(pieces, place.start.index))

    def _is_answer(self, place: Numbered, in_answers: bool, titled: bool, repeats: bool) -> bool:
        at, pieces = place.start.index, self._pieces
        piece = pieces[at]
        if piece.from_answer_file or piece.keys:
            return True
        if piece.pinned:
            return piece.pinned.is_answer
        offset = self._offsets.get(_section(self._headings[at]).ordinal, self._offset) if in_answers else self._offset
        if offset + place.number in self._asked:
            return True
        if not in_answers:
            return titled and looks_like_answer(pieces, at)
        # A new number after answers: either the questions go on, or this is the answer to one that was lost.
        goes_on = not titled and (self._last_printed[place.number] > at or _has_own_answer(pieces, at))
        return repeats or looks_like_answer(pieces, at) or not (goes_on or asks(pieces, at))

    def _repeats(self, place: Numbered) -> bool:
        numbers = (offset + place.number for offset in {self._offset, *self._offsets.values()})
        words = opening(self._pieces, place.start.index)
        return any(is_repeat(opening(self._pieces, self._asked[one]), words) for one in numbers if one in self._asked)


def _runs(sequence: Sequence[Numbered]) -> Iterator[list[Numbered]]:
    """The stretches in which the numbers go up."""
    run: list[Numbered] = []
    for place in sequence:
        if run and place.number <= (run[-1].start.last or run[-1].number):
            yield run
            run = []
        run.append(place)
    if run:
        yield run


def _most(run: Sequence[Numbered], holds: Callable[[Numbered], bool]) -> bool:
    return sum(map(holds, run)) * 2 > len(run)


def _section(chain: Chain) -> Heading:
    return next((heading for heading in chain if heading.level == SECTION), Heading(SECTION, ""))


def _name(chain: Chain) -> tuple[str, str]:
    section = _section(chain)
    return section.ordinal or section.kind, chain[0].title[:12] if chain and chain[0].level > SECTION else ""


def _own_pieces(pieces: Sequence[Piece], at: int) -> Iterator[Piece]:
    yield pieces[at]
    for piece in pieces[at + 1 : at + 60]:
        if piece.role in (Role.HEADING, Role.KEYS) or (piece.marker and not (piece.marker.weak or piece.marker.inline)):
            return
        yield piece


def asks(pieces: Sequence[Piece], at: int) -> bool:
    """Whether the text at a start has options or something to fill in."""
    for piece in _own_pieces(pieces, at):
        if piece.tag or piece.keys:
            break
        if cues.starts_options(piece.plain) or cues.ends_with_bracket(piece.text) or BLANK_MARK.search(piece.plain):
            return True
    return False


def _has_own_answer(pieces: Sequence[Piece], at: int) -> bool:
    return any(piece.tag for piece in _own_pieces(pieces, at))


# Passages and figures that are printed in one place and belong to other questions.


_NUMBERED = re.compile(
    r"(?:回答|完成|解答)(?:下[列面]|以下)?第?(\d{1,3})题?[-~—–、至和,]第?(\d{1,3})两?小?题"
    r"|(?:^|answer|for)questions(\d{1,3})(?:[-–]|to|and|through)(\d{1,3})",
    re.IGNORECASE,
)
_UNNUMBERED = re.compile(r"(?:完成|回答)(?:下[列面]|以下)(?:各?小题|问题。$)")
_FOR_A_SECTION = re.compile(r"(?:完成|回答)下列(?:填空|问题|计算)")
_MOST_SHARING = 3


def share_passages(layout: Layout) -> None:
    """ "Read this and answer questions 5 to 7" belongs to those questions, not to what stands above it."""
    above = sorted([*layout.questions, *layout.answers], key=lambda block: block.place.start.index)
    before_each = {block: before for before, block in itertools.pairwise(above)}
    for position, block in enumerate(layout.questions):
        before, start = before_each.get(block), block.pieces[0].first
        end = before.pieces[-1].last if before else 0
        loose = [piece for piece in layout.unplaced[:400] if end < piece.first <= start]
        title = layout.frame[1:] if not before and not block.headings else []
        pieces = loose or (before.pieces if before else [piece for piece in title if piece.first < start])
        section = list(
            itertools.takewhile(lambda other: other.headings is block.headings, layout.questions[position:][:30])  # noqa: B023
        )
        if loose and block.headings and block.headings[0].is_theme:
            _give(loose, section, layout, before)
            continue
        for at in range(bool(before and not loose), len(pieces)):
            sharing = _sharing(layout, pieces[at : at + 3], section, bool(loose))
            if not sharing:
                continue
            passage = loose or pieces[_passage_start(pieces, at) :]
            _give(passage, sharing, layout, before)
            if len(sharing) == 1:
                for other in section[1:_MOST_SHARING]:
                    other.may_need = passage
            break


def _give(passage: list[Piece], sharing: Sequence[Block], layout: Layout, before: Block | None) -> None:
    for place in (layout.unplaced, layout.frame, before.pieces if before else []):
        place[:] = [piece for piece in place if piece not in passage]
    for block in sharing:
        block.passage = passage


def _sharing(layout: Layout, pieces: Sequence[Piece], section: list[Block], loose: bool) -> list[Block]:
    """The questions that a cue in the first of `pieces` names. The first alone, if the cue does not say how many."""
    words, block = "".join(piece.tight for piece in pieces), section[0]
    found = _NUMBERED.search(words) or (loose and _FOR_A_SECTION.search(words)) or _UNNUMBERED.search(words)
    if not found or found.start() >= len(pieces[0].tight):
        return []
    if found.re is _FOR_A_SECTION:
        return section
    if found.re is _NUMBERED:
        first, last = int(found[1] or found[3]), int(found[2] or found[4])
        return section[: last - first + 1] if first == block.place.number else []
    lists = (piece.keys for _, piece in layout.key_lists if piece.text.lstrip().startswith("【"))
    return section[: next((len(keys) for keys in lists if min(keys) == block.place.number), 1)]


def _passage_start(pieces: Sequence[Piece], cue: int) -> int:
    """The cue may close the passage; then the passage starts after the options or the solution above it."""
    if re.match("阅读|根据下|Read|Use|Questions", pieces[cue].tight) and cue < len(pieces) - 1:
        return cue
    ends = [at for at in range(cue) if re.search(r"^\(?[A-G][.、)]|故选|答案为", pieces[at].tight) or pieces[at].tag]
    start = ends[-1] + 1 if ends else cue
    while start < cue and not pieces[start].tight:
        start += 1
    return start


def follow_captions(blocks: Sequence[Block]) -> None:
    """A figure captioned "第 9 题图" goes to question 9, wherever the typesetter found room for it."""
    by_number = {block.number: block for block in blocks}
    for block in blocks:
        for figure, caption in zip(block.pieces[1:], block.pieces[2:], strict=False):
            named = re.search(r"(\d{1,3})题图", caption.tight) if CAPTION.fullmatch(caption.tight) else None
            owner = by_number.get(block.offset + int(named[1])) if named else None
            if owner and owner is not block and not figure.tight and IMAGE.search(figure.text):
                block.pieces = [piece for piece in block.pieces if piece not in (figure, caption)]
                end = len(split_block(owner)[1])
                owner.pieces[end:end] = [figure, caption]


def gather_parts(block: Block) -> None:
    """Where each sub-question has its own key and solution under it, put all the questions first and the keys next."""
    pieces = block.pieces
    keys = [at for at, piece in enumerate(pieces) if piece.tag == "key"]
    if len(keys) < 2:
        return
    text, stem, _ = split_block(block)
    if cues.subparts(text) != [1] or len(stem) != keys[0]:
        return
    starts = [0]
    for number, (above, below) in enumerate(itertools.pairwise(keys), 2):
        found = [at for at in range(above + 1, below) if cues.subpart_number(pieces[at].plain) == number]
        if len(found) != 1 or any(piece.tag for piece in pieces[found[0] : below]):
            return
        starts += found
    asked: list[Piece] = []
    answers: list[Piece] = []
    solutions: list[Piece] = []
    for number, (start, key, end) in enumerate(zip(starts, keys, [*starts[1:], len(pieces)], strict=True), 1):
        working = next((at for at in range(key + 1, end) if pieces[at].tag), end)
        asked += pieces[start:key]
        answers += _as_part(number, pieces[key:working], is_first=not answers)
        solutions += _as_part(number, pieces[working:end], is_first=not solutions)
    block.pieces = [*asked, *answers, *solutions]


def _as_part(number: int, pieces: Sequence[Piece], is_first: bool) -> list[Piece]:
    """With the part's number after the label, which only the first part keeps."""
    if not pieces or pieces[0].tag not in ("key", "solution"):
        return list(pieces)
    top, words = pieces[0], f"({number}) {pieces[0].tagged.strip()}"
    text = top.text.removesuffix(top.tagged) * is_first + words
    return [replace(top, text=text, printed=text, tagged=words, tag=top.tag * is_first), *pieces[1:]]


# Matching answers to questions.


Listed = tuple[str, Piece]  # a key from a table or a run, and where it stands


@dataclass
class Entries:
    """All that stands under one number among the answers."""

    blocks: list[Block] = field(default_factory=list)
    listed: list[Listed] = field(default_factory=list)

    @property
    def pieces(self) -> list[Piece]:
        return [*(piece for block in self.blocks for piece in block.pieces), *(piece for _, piece in self.listed)]


@dataclass
class Matched:
    questions: list[Block]
    entries: dict[int, Entries]  # by the question's number; some may have no question
    from_repeats: set[int]  # the questions that were lost, and are taken from their repeats
    by_order: bool  # the answers count from another number than the questions


def match(layout: Layout) -> Matched:
    _list_bare_letters(layout)
    entries: dict[int, Entries] = defaultdict(Entries)
    for block in layout.answers:
        entries[block.number].blocks.append(block)
    for offset, piece in layout.key_lists:
        for number, key in piece.keys.items():
            entries[offset + number].listed.append((key, piece))

    asked, answered = sorted(block.number for block in layout.questions), sorted(entries)
    one_file = not any(piece.from_answer_file for entry in entries.values() for piece in entry.pieces)
    by_order = one_file and len(asked) == len(answered) > 2 and asked[0] != answered[0]
    if by_order:
        entries = defaultdict(Entries, {new: entries[old] for new, old in zip(asked, answered, strict=True)})

    kept = {block.number: block for block in layout.questions if _has_content(block)}
    from_repeats = {number for number, entry in entries.items() if number not in kept and _is_whole(entry.blocks)}
    kept |= {number: entries[number].blocks.pop(0) for number in from_repeats}
    for block in layout.questions:  # a bare number is no question, but may have an answer under it
        if block.number not in kept and any(piece.tag for piece in block.pieces):
            entries[block.number].blocks.append(block)
    return Matched([kept[number] for number in sorted(kept)], entries, from_repeats, by_order)


def _has_content(block: Block) -> bool:
    text = cues.head_points(split_block(block)[0])[1]
    return bool(essence(text) or links(text))


def _is_whole(entries: list[Block]) -> bool:
    """Whether the first entry repeats its question."""
    text, _, tagged = split_block(entries[0]) if entries else ("", [], [])
    shortest = 60 if tagged and tagged[0].tag == "solution" else 15
    return bool(tagged) and (len(cues.options(text)) > 2 or len(essence(text)) > shortest)


def _list_bare_letters(layout: Layout) -> None:
    """Keys without numbers, "DACB CBAD", count only if they are exactly as many as the choices that lack one."""
    bare = [piece for piece in layout.unplaced if re.fullmatch("[A-G]{2}[A-G ,、;.]*", piece.plain)]
    answered = {block.number for block in layout.answers}.union(*(piece.keys for _, piece in layout.key_lists))
    choices = [
        block.number
        for block in layout.questions
        if bare and block.number not in answered and len(cues.options(split_block(block)[0])) > 2
    ]
    keys = spread_letters(choices, " ".join(piece.plain for piece in bare))
    if bare and keys and all(keys.values()):
        layout.key_lists.append((0, Piece("", bare[0].first, bare[-1].last, Role.KEYS, keys=keys)))
        layout.unplaced = [piece for piece in layout.unplaced if piece not in bare]
