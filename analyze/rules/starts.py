"""The places where a question or an answer may start, and how much speaks for each."""

import re
from collections.abc import Sequence

from . import cues
from .numbering import Costs, Start
from .records import BLANK, CHOICE, Piece, Role
from .wording import IMAGE, tight

QUESTION_COSTS = Costs(missing=2, most_for_gap=6.5)
ANSWER_COSTS = Costs(missing=1, most_for_gap=3, going_back=5)
# What a start gains when it is taken under its printed number, and under another. A gain below zero, but smaller
# than the cost of a missing number, means "only to fill a gap".
_PINNED = 50.0
_CERTAIN = (10.0, 8.0)
_LIKELY = (7.0, 5.0)
_PLAIN = (4.0, -0.5)
_PLAIN_AMONG_SHORT_QUESTIONS = (4.0, 1.5)
_WEAK = (1.5, None)
_NESTED = (0.5, None)
_TO_FILL_A_GAP = (-0.3, None)
_UNNUMBERED_CHOICE, _UNNUMBERED, _UNNUMBERED_GUESS = 1.5, -0.4, -1.4
_UNNUMBERED_KEY = -0.8

_TAG_NAME = re.compile(r"【[^】]{2}|解:|答案|解析|Answer|Solution")
CAPTION = re.compile(r"\(?(?:第?\d+题图|图\(?\w{1,2}\)?|[甲乙丙丁a-d]|Fig(?:ure|\.)?[\d.]+)\)?")
MENTIONS_FIGURE = re.compile(
    r"如[下右左]?图|[下右左上]图|图[中示甲乙]|图\(?[1-9a-d]\)?(?:所示|[中为是])|见图"
    r"|(?i:(?:figure|diagram|graph)s?(?:below|above|shows)|(?:shownin|in|see)(?:the)?(?:figure|diagram|fig\.))"
)


def looks_like_answer(pieces: Sequence[Piece], at: int) -> bool:
    """Whether the number at `at` is followed by a key or a solution rather than by a question."""
    piece = pieces[at]
    rest = cues.head_points(piece.body)[1]
    if piece.tag or cues.letters_of(rest) or cues.read_tag(rest) or re.match(r"解\s*[(（]", rest):
        return True
    return not rest.strip() and at + 1 < len(pieces) and bool(pieces[at + 1].tag)


def question_starts(pieces: Sequence[Piece], kinds: Sequence[str]) -> list[Start]:
    """`kinds` has, for each piece, the kind of question that its section holds."""
    nested = _nested(pieces)
    owners, orphans = _option_owners(pieces, kinds)
    unnumbered = _unnumbered(pieces, kinds)
    for at in orphans:
        has_stem = (
            kinds[at] == CHOICE
            and not cues.option_letter(pieces[at].plain)
            and cues.ends_like_question(pieces[at].text)
        )
        unnumbered[at] = _UNNUMBERED_CHOICE if has_stem else _UNNUMBERED
    starts = []
    in_solution, after_heading = False, True
    for at, piece in enumerate(pieces):
        marker = piece.marker if piece.role is Role.NUMBER else None
        if piece.pinned and not piece.pinned.is_answer:
            starts.append(Start(at, piece.pinned.number, _PINNED))
        elif piece.echoes:
            starts.append(Start(at, piece.echoes, _CERTAIN[0]))
        elif marker:
            gains: tuple[float, float | None]
            if at in owners or cues.head_points(marker.rest)[0]:
                gains = (_CERTAIN[0] - 1, None) if marker.weak or marker.inline else _CERTAIN
            elif marker.inline:
                after_end = cues.ends_like_question(pieces[at - 1].text) and not marker.weak and len(piece.tight) > 12
                gains = (_LIKELY[0], None) if after_end or after_heading else _TO_FILL_A_GAP
            elif marker.weak:
                gains = _WEAK
            elif after_heading:
                gains = _LIKELY
            elif at in nested:
                gains = _NESTED
            else:
                gains = _PLAIN_AMONG_SHORT_QUESTIONS if kinds[at] == BLANK and not in_solution else _PLAIN
            starts.append(Start(at, marker.number, *gains))
            if at in unnumbered and gains[1] is None:
                starts[-1] = Start(at, marker.number, gains[0], unnumbered[at])
        elif at in unnumbered:
            starts.append(Start(at, None, as_next=unnumbered[at]))
        in_solution = bool(piece.tag) or (in_solution and not (marker and not marker.weak and not marker.inline))
        after_heading = piece.role in (Role.HEADING, Role.NOTICE)
    return starts


def answer_starts(pieces: Sequence[Piece]) -> list[Start]:
    nested = _nested(pieces)
    starts = []
    fresh, among_keys = True, False
    tags_seen: set[str] = set()
    for at, piece in enumerate(pieces):
        marker = piece.marker if piece.role is Role.NUMBER else None
        tag = _TAG_NAME.match(tight(piece.body[:20])) if piece.tag else None
        if piece.pinned and piece.pinned.is_answer:
            starts.append(Start(at, piece.pinned.number, _PINNED, fresh=True))
        elif piece.echoes:
            starts.append(Start(at, piece.echoes, _CERTAIN[0], fresh=fresh))
            tags_seen = set()
        elif marker:
            gains = _answer_gains(pieces, at, among_keys, at in nested and not fresh)
            starts.append(Start(at, marker.number, *gains, fresh=fresh))
            if not marker.inline or gains[0] > 0:
                among_keys = not piece.tag and len(piece.tight) < 60
            if gains[0] > 1:
                tags_seen = set()
        elif (tag and tag[0] in tags_seen) or _opens_answer(pieces, at):
            starts.append(Start(at, None, as_next=_UNNUMBERED))
            tags_seen = set()
        elif piece.role in (Role.TEXT, Role.TAG) and at and piece.first > pieces[at - 1].last:
            next_key = among_keys and not piece.tag and len(piece.tight) < 60 and tight(pieces[at - 1].body)
            if next_key or (piece.tag and pieces[at - 1].role is Role.HEADING):
                starts.append(Start(at, None, as_next=_UNNUMBERED_KEY))
        tags_seen |= {tag[0]} if tag else set()
        among_keys = among_keys and piece.role is Role.NUMBER
        fresh = piece.role in (Role.HEADING, Role.ANSWERS, Role.KEYS, Role.NOTICE) or (
            fresh and not marker and not (starts and starts[-1].index == at)
        )
    return starts


def _opens_answer(pieces: Sequence[Piece], at: int) -> bool:
    """As "C【解析】" and "(本小题满分 12 分)" do, even without a number."""
    piece = pieces[at]
    before_tag = piece.role is Role.TEXT and any(other.tag for other in pieces[at + 1 : at + 2])
    return bool(
        (before_tag and cues.letters_of(piece.text)) or ("本" in piece.text[:6] and cues.head_points(piece.text)[0])
    )


def _answer_gains(pieces: Sequence[Piece], at: int, among_keys: bool, nested: bool) -> tuple[float, float | None]:
    marker = pieces[at].marker
    assert marker
    if looks_like_answer(pieces, at) or cues.head_points(marker.rest)[0]:
        return 8.0, None if marker.inline or marker.weak else 6.0
    if marker.inline:
        return (1.0, None) if among_keys and pieces[at - 1].text[-1] in " \t\u3000;；$" else _TO_FILL_A_GAP
    return (0.9, None) if marker.weak else _NESTED if nested else _PLAIN


def _nested(pieces: Sequence[Piece]) -> set[int]:
    """Lists that count from 1 inside a question or a solution."""
    nested, expected, inside = set(), 0, False
    for at, piece in enumerate(pieces):
        if piece.role in (Role.HEADING, Role.NOTICE, Role.KEYS):
            expected, inside = 0, False
        elif piece.role is Role.NUMBER and piece.marker and not piece.marker.inline:
            if inside and piece.marker.number in (1, expected):
                nested.add(at)
                expected = piece.marker.number + 1
            elif not piece.marker.weak:
                expected = 0
            inside = True
        elif cues.starts_options(piece.plain):
            expected = 0
    return nested


def _option_owners(pieces: Sequence[Piece], kinds: Sequence[str]) -> tuple[set[int], set[int]]:
    """The numbers that have a run of options to themselves, and where stems start that have options but no number."""
    owners, orphans = set(), set()
    since: list[int] = []  # the numbers since the last run of options began
    stem_start, in_solution, last_letter = None, False, ""
    for at, piece in enumerate(pieces):
        if piece.role in (Role.HEADING, Role.NOTICE):
            since, stem_start, in_solution = [], None, False
        elif piece.role is Role.NUMBER:
            since.append(at)
            last_letter = last_letter if piece.marker and (piece.marker.weak or piece.marker.inline) else ""
        if piece.tag:
            since, in_solution = [], True
        letter = cues.option_letter(piece.plain)
        lacks_option_a = letter == "B" and last_letter in ("", "D", "E") and (since or not in_solution)
        last_letter = letter or last_letter
        if not piece.tag and (lacks_option_a or cues.starts_options(piece.plain)):
            markers = {index: marker for index in since if (marker := pieces[index].marker)}
            for rivals in (
                [index for index, marker in markers.items() if not marker.weak and not marker.inline],
                [index for index, marker in markers.items() if not marker.weak and len(pieces[index].tight) > 8],
                [index for index, marker in markers.items() if not marker.inline],
            ):
                if rivals:
                    owners |= set(rivals) if len(rivals) == 1 else set()
                    break
            else:
                if stem_start is not None and kinds[at] in (CHOICE, ""):
                    orphans.add(_after_figures(pieces, stem_start, at))
            since, in_solution, last_letter, stem_start = [], False, letter or "A", at + 1
        elif (letter and not in_solution) or _closes_solution(piece):
            stem_start = at + 1
    return owners, orphans


def _closes_solution(piece: Piece) -> bool:
    return piece.role is Role.TAG or bool(re.search("故选|故答案|answeris", piece.tight))


def _after_figures(pieces: Sequence[Piece], start: int, limit: int) -> int:
    """Figures between two questions go to the first, if it speaks of one and has none."""
    for piece in reversed(pieces[max(start - 12, 0) : start]):
        if IMAGE.search(piece.text):
            break
        if MENTIONS_FIGURE.search(piece.tight):
            while start < limit and (not pieces[start].tight or CAPTION.fullmatch(pieces[start].tight)):
                start += 1
            break
        if piece.role is Role.NUMBER and piece.marker and not piece.marker.inline:
            break
    return start


def _unnumbered(pieces: Sequence[Piece], kinds: Sequence[str]) -> dict[int, float]:
    """Starts of questions without options whose number is lost."""
    found: dict[int, float] = {}
    last_part, after_part, in_solution = 0, 0, False
    for at, piece in enumerate(pieces):
        before = pieces[at - 1] if at else None
        part = cues.subpart_number(piece.plain)
        if piece.role is Role.NUMBER and piece.marker and not piece.marker.inline and not piece.marker.weak:
            last_part, in_solution = 0, False
        elif piece.role not in (Role.TEXT, Role.NUMBER) or before is None or before.last == piece.first:
            in_solution = in_solution or bool(piece.tag)
        elif before.role is Role.HEADING or (
            cues.head_points(piece.text)[0] and not in_solution and before.body.strip()
        ):
            found[at] = _UNNUMBERED
        elif kinds[at] != CHOICE and in_solution and not part:
            has_own_key = any(other.tag == "key" for other in pieces[at + 1 : at + 2]) and cues.ends_like_question(
                piece.text
            )
            if has_own_key or (_closes_solution(before) and before.role is not Role.TAG):
                found[at] = _UNNUMBERED_GUESS + 0.2 * has_own_key
        elif kinds[at] == BLANK and not part and cues.ends_like_question(before.text):
            start = _after_figures(pieces, at, len(pieces) - 1)
            if pieces[start].role is Role.TEXT:
                found[start] = _UNNUMBERED_GUESS
        elif part == 1 and last_part > 1 and not in_solution and after_part < at:
            found.setdefault(_after_figures(pieces, after_part, at), _UNNUMBERED_GUESS)
        if part:
            last_part, after_part = part, at + 1
    return found
