"""Chooses where questions and answers start, as one sequence of numbers for the whole paper.

OCR drops numbers and misreads them, and questions and solutions hold numbered lists of their own, so no single line
can be trusted. The sequence only counts upwards, and starts again only where something shows that the paper does, as
its answers do. Of all such sequences, a beam search takes the one with the most signs for it and the fewest breaks.
"""

import heapq
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.fuzz import partial_ratio

from . import cues
from .cues import looks_like_answer
from .records import Piece, Role
from .wording import CAPTION, IMAGE, MENTIONS_FIGURE, essence

_PINNED = 20  # a model's word counts for more signs than any line can show
_SOURCE = re.compile(r"^\s*[(（\[【][^()（）]{0,12}20\d\d[^()（）]{1,24}[)）\]】]")
_OPENING, _SHORTEST, _ALIKE = 60, 10, 80
_STRUCTURE = (Role.HEADING, Role.ANSWERS, Role.NOTICE, Role.KEYS)


@dataclass(frozen=True)
class Start:
    """A place where a question or an answer may start."""

    index: int  # of its piece
    printed: int | None
    signs: int = 0  # the independent signs that something starts here under that number
    signs_as_next: int | None = None  # those that hold if it is taken for the next number; None if it cannot be
    again: bool = False  # the numbering may start again here
    answers: bool = False  # a key or a solution follows the number
    last: int | None = None  # where a list of keys ends


@dataclass(frozen=True)
class Numbered:
    start: Start
    number: int
    sure: bool = True  # False where it could as well be another of the missing numbers


def find_sequence(pieces: Sequence[Piece], only_pinned: bool = False) -> list[Numbered]:
    plain = [_plain_number(piece) for piece in pieces]
    nested = _nested(pieces)
    numbers = [number for at, number in enumerate(plain) if number and at not in nested]
    numbers += [number for piece in pieces for number in piece.keys]
    seen = Counter(numbers)
    top = max((after for before, after in itertools.pairwise(numbers) if 0 < after - before < 3), default=0)
    counted_afresh = {piece.plain[:1] for at, piece in enumerate(pieces) if _opens_with_one(pieces, plain, at)}
    top = top if len(counted_afresh & set("一二三四五六七八九十")) < 2 else 0  # each section has an end of its own
    left_out = {(low, high) for low, high in itertools.pairwise(sorted(seen)) if high > low + 2 and seen[high] > 1}
    owners, unnumbered_stems = _option_owners(pieces)
    starts = _numbered_starts(pieces, plain, nested, owners, top)
    for at, signs in _unnumbered_starts(pieces, unnumbered_stems).items():
        starts.setdefault(at, Start(at, None, signs_as_next=signs))
    starts |= _found_by_repeat(pieces, plain)
    for at, piece in enumerate(pieces):
        if piece.pinned:
            starts[at] = Start(at, piece.pinned.number, _PINNED, again=True)
        elif piece.keys:
            starts[at] = Start(at, min(piece.keys), 2, again=True, last=max(piece.keys))
    return _best_sequence([starts[at] for at in sorted(starts) if pieces[at].pinned or not only_pinned], top, left_out)


def opening(pieces: Sequence[Piece], at: int) -> str:
    """The first words at a start, by which a repeat of the question is known."""
    text = _SOURCE.sub("", cues.head_points(pieces[at].body[:300])[1])
    following = itertools.takewhile(lambda piece: piece.role is Role.TEXT, pieces[at + 1 : at + 3])
    return (essence(text) + "".join(essence(piece.text[:200]) for piece in following))[:_OPENING]


def is_repeat(first: str, second: str) -> bool:
    """One of the two may have a few words before it, such as its source."""
    if min(len(first), len(second)) < _SHORTEST:
        return False
    half = _OPENING // 2
    return max(partial_ratio(first[:half], second), partial_ratio(second[:half], first)) > _ALIKE


def _plain_number(piece: Piece) -> int:
    marker = piece.marker if piece.role is Role.NUMBER else None
    return marker.number if marker and not marker.weak and not marker.inline else 0


def _opens_with_one(pieces: Sequence[Piece], plain: Sequence[int], at: int) -> bool:
    return pieces[at].role is Role.HEADING and next(filter(None, plain[at : at + 8]), 0) == 1


def _numbered_starts(
    pieces: Sequence[Piece], plain: Sequence[int], nested: set[int], owners: set[int], top: int
) -> dict[int, Start]:
    """There are three signs: a number stands out as one, a question or an answer follows it, it opens a part."""
    standing_out = ({at for at, number in enumerate(plain) if number} | _lined_up(pieces, plain)) - nested
    listed = _counting_on(pieces, plain)
    standing_out |= listed
    new_counts = _new_counts(pieces, plain, top)
    openings: dict[int, list[str]] = defaultdict(list)
    starts, highest = {}, 0
    for at, piece in enumerate(pieces):
        marker = piece.marker if piece.role is Role.NUMBER else None
        if not marker:
            continue
        words, earlier = opening(pieces, at), openings[marker.number]
        repeats = any(is_repeat(words, other) for other in earlier[-3:])
        answers, has_points = looks_like_answer(pieces, at), bool(cues.head_points(marker.rest)[0])
        firm = not marker.weak or (marker.number, marker.dot) == (1, "．") or at in listed
        confirmed = at in owners or answers or has_points or repeats
        opens = firm and at > 0 and pieces[at - 1].role in _STRUCTURE
        signs = (at in standing_out or bool(plain[at] and (confirmed or opens))) + confirmed + opens
        reopens = has_points and bool(earlier) and marker.number < highest
        again = answers or repeats or reopens or (firm and at in new_counts)
        as_next = (1 if again else signs) if at in owners else 0 if signs else None
        starts[at] = Start(at, marker.number, signs, as_next, again, answers)
        earlier += [""] if answers else [words] if signs and at not in nested else []
        highest = max(highest, plain[at])
    return starts


def _new_counts(pieces: Sequence[Piece], plain: Sequence[int], top: int) -> set[int]:
    """Where the paper may count afresh: first under a title or a heading, or where all its numbers come again."""
    found, above, in_solution, highest = set(), None, False, 0
    for at, piece in enumerate(pieces):
        if piece.marker and above and (above is not Role.HEADING or not _resumes(plain[at:], highest)):
            found.add(at)
        if plain[at] == 1 and not in_solution and _counts_through(plain[at:], top):
            found.add(at)
        if piece.role in _STRUCTURE:
            above, in_solution = above if above is Role.ANSWERS else piece.role, False
        elif plain[at] or piece.tag:
            above, in_solution = None, bool(piece.tag)
        highest = max(highest, plain[at])
    return found


def _counting_on(pieces: Sequence[Piece], plain: Sequence[int]) -> set[int]:
    """The numbers of a list such as "13. 5  14. 7", which may wrap, and whose numbers may look like decimals."""
    found: set[int] = set()
    run: list[int] = []
    for at, piece in enumerate(pieces):
        marker, last = piece.marker, pieces[run[-1]].marker if run else None
        if not marker or not marker.dot:
            continue
        comes_again = marker.inline and next(filter(None, plain[at : at + 60]), 0) == marker.number
        if last and marker.number == last.number + 1 and not comes_again:
            apart = not marker.inline or pieces[at - 1].text.endswith((*" \t;；",))
            between = pieces[run[-1] : at]
            is_short = sum(len(one.tight) for one in between) < 40 and not any(one.tag for one in between)
            same_line = piece.first == between[0].last
            if apart and (same_line or (is_short and marker.dot == last.dot and (marker.inline or marker.dot != "."))):
                run.append(at)
                found.update(index for index in run[-2:] if (one := pieces[index].marker) and (one.weak or one.inline))
                continue
        run = run if marker.inline else [at]
    return found


def _lined_up(pieces: Sequence[Piece], plain: Sequence[int]) -> set[int]:
    """Lines such as "13.5" and "14.2", which look like decimals but count on, where no plain number does."""
    markers = [(at, piece.marker) for at, piece in enumerate(pieces) if piece.marker and not piece.marker.inline]
    found: set[int] = set()
    before = 0
    for (at, marker), (next_at, following) in itertools.pairwise(markers):
        before = plain[at] or before
        if (
            marker.weak
            and (following.number, following.dot) == (marker.number + 1, marker.dot)
            and marker.number > before
        ):
            after = next((later for later in range(at, min(at + 400, len(plain))) if plain[later]), None)
            if after is None or not before < plain[after] <= marker.number or looks_like_answer(pieces, after):
                found |= {at, next_at}
    return found


def _counts_through(plain: Sequence[int], top: int) -> bool:
    """Whether, with no heading of any kind, the whole numbering runs through once more from here."""
    numbers = list(itertools.islice(filter(None, plain), top))
    return top > 3 and numbers == list(range(1, top + 1))


def _resumes(plain: Sequence[int], highest: int) -> bool:
    """A list that OCR renumbered goes back to the paper's own count; a section that counts from 1 never does."""
    numbers = list(itertools.islice(filter(None, plain), 30))
    return any(after > max(before + 1, highest) for before, after in itertools.pairwise(numbers))


def _nested(pieces: Sequence[Piece]) -> set[int]:
    """Lists that count from 1 inside a question or a solution."""
    nested, expected, dot, inside = set(), 0, "", False
    for at, piece in enumerate(pieces):
        marker = piece.marker if piece.role is Role.NUMBER else None
        if piece.role in _STRUCTURE:
            expected, inside = 0, False
        elif first := cues.opens_list(piece):
            expected, dot, inside = 2, first.dot, True
        elif marker and (not marker.inline or (marker.number == 1 and pieces[at - 1].tag)):
            if inside and (marker.number == 1 or (marker.number, marker.dot) == (expected, dot)):
                nested.add(at)
                expected, dot = marker.number + 1, marker.dot
            elif not marker.weak:
                expected = 0
            expected, inside = 0 if looks_like_answer(pieces, at) else expected, True
        elif piece.tag or cues.starts_options(piece.plain):
            expected = 0
    return nested


def _found_by_repeat(pieces: Sequence[Piece], plain: Sequence[int]) -> dict[int, Start]:
    """Where the answers repeat the questions, a number lost on one side is found by the other side's words."""
    times, alike = Counter(plain), defaultdict(list)
    for at, piece in enumerate(pieces):
        if (plain[at] or piece.role is Role.TEXT) and len(words := essence(piece.body[:80])) >= _SHORTEST:
            alike[words[:_SHORTEST]].append(at)
    pairs = (sorted(places, key=plain.__getitem__) for places in alike.values() if len(places) == 2)
    return {
        lost: Start(lost, plain[kept])
        for lost, kept in pairs
        if plain[kept] and not plain[lost] and times[plain[kept]] == 1
    }


# Starts whose number is lost: a run of options shows them, or the end of what went before.


def _option_owners(pieces: Sequence[Piece]) -> tuple[set[int], set[int]]:
    """The numbers that have a run of options to themselves, and where stems start that have options but no number."""
    owners, unnumbered_stems = set(), set()
    since: list[int] = []  # the numbers since the last run of options began
    stem_start, in_solution, last_letter = None, False, ""
    for at, piece in enumerate(pieces):
        if piece.role in (Role.HEADING, Role.NOTICE):
            since, stem_start, in_solution = [], None, False
        elif piece.role is Role.NUMBER and piece.marker:
            since.append(at)
            last_letter = last_letter if piece.marker.weak or piece.marker.inline else ""
        if piece.tag or (piece.marker and cues.letters_of(piece.body)):
            since, in_solution = [], True
        letter = cues.option_letter(piece.plain)
        lacks_option_a = letter == "B" and last_letter in ("", "D", "E") and (since or not in_solution)
        last_letter = letter or last_letter
        has_options = not piece.tag and (lacks_option_a or cues.starts_options(piece.plain))
        if has_options and not (in_solution and _is_discussion(pieces, at)):
            markers = {index: marker for index in since if (marker := pieces[index].marker)}
            for candidates in (
                [index for index, marker in markers.items() if not marker.weak and not marker.inline],
                [index for index, marker in markers.items() if not marker.weak and len(pieces[index].tight) > 8],
                [index for index, marker in markers.items() if not marker.inline and len(pieces[index].tight) > 8],
            ):
                if candidates:
                    owners |= set(candidates) if len(candidates) == 1 else set()
                    break
            else:
                if stem_start is not None:
                    unnumbered_stems.add(_after_figures(pieces, stem_start, at))
            since, in_solution, last_letter, stem_start = [], False, letter or "A", at + 1
        elif (letter and not in_solution) or piece.role is Role.TAG or _concludes(piece):
            stem_start = at + 1
    return owners, unnumbered_stems


def _is_discussion(pieces: Sequence[Piece], at: int) -> bool:
    """A solution goes through the options too, and judges them before any label or number comes."""
    run = itertools.takewhile(
        lambda piece: not piece.tag and not (piece.marker and piece.marker.dot), pieces[at : at + 40]
    )
    return any(cues.judges_option(piece.plain) for piece in run)


def _unnumbered_starts(pieces: Sequence[Piece], unnumbered_stems: set[int]) -> dict[int, int]:
    """Where a question or an answer may start whose number is lost, with the count of signs for it."""
    found: dict[int, int] = {}
    last_part, after_part, tags = 0, 0, set[str]()
    for at, piece in enumerate(pieces):
        before, part = pieces[at - 1], cues.subpart_number(piece.plain)
        if piece.role is Role.NUMBER and piece.marker and not piece.marker.inline and not piece.marker.weak:
            last_part, tags = 0, set()
        elif not at or piece.role not in (Role.TEXT, Role.TAG) or before.last == piece.first:
            pass
        elif before.role is Role.HEADING or (cues.head_points(piece.text)[0] and before.body.strip()):
            found[at] = 0
        elif re.match(r"【小问[2-9]", piece.tight):  # each part of one solution may open with 解： again
            tags = {tag for tag in tags if tag.startswith("【")}
        elif piece.tag:
            if piece.tight[:3] in tags and not _concludes(piece):
                found[at], tags = 0, set()
        elif part == 1 and last_part > 1 and not tags and after_part < at:
            found.setdefault(_after_figures(pieces, after_part, at), 0)
        elif not part and not cues.option_letter(piece.plain) and _follows_an_end(pieces, at):
            found[_after_figures(pieces, at, len(pieces) - 1)] = 0
        tags |= {piece.body.strip()[:3]} if piece.tag else set()
        if part:
            last_part, after_part = part, at + 1
    found = {at: signs for at, signs in found.items() if not cues.option_letter(pieces[at].plain)}
    for at in unnumbered_stems:
        stem = pieces[at]
        asks = cues.ends_with_bracket(stem.text) and not cues.subpart_number(stem.plain)
        found[at] = int(asks and not cues.option_letter(stem.plain))
    return {at: signs for at, signs in found.items() if pieces[at].role in (Role.TEXT, Role.TAG, Role.NUMBER)}


def _follows_an_end(pieces: Sequence[Piece], at: int) -> bool:
    before, piece = pieces[at - 1], pieces[at]
    tag_follows = any(other.tag for other in pieces[at + 1 : at + 2])
    if tag_follows and (cues.letters_of(piece.text) or cues.ends_like_question(piece.text)):
        return True
    after_short_key = before.role is Role.NUMBER and bool(cues.letters_of(before.body)) and len(piece.tight) < 60
    return after_short_key or _concludes(before) or (cues.ends_like_question(before.text) and len(piece.text) > 8)


def _concludes(piece: Piece) -> bool:
    return bool(re.search("故选|故答案|answeris", piece.tight))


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


# The search.


# Ranks, not weights: a guess is better than a missing number, one sign outweighs that, and a break needs two signs.
_GUESS, _MISSING, _SIGN, _BREAK = 1, 2, 3, 4
_BEAM = 24
_LONGEST_JUMP = 60


@dataclass(frozen=True)
class _Path:
    score: int = 0
    count: int = 0
    start: Start | None = None
    number: int = 0
    before: "_Path | None" = None

    @property
    def rank(self) -> tuple[int, int]:
        return self.score, -self.count


def _best_sequence(starts: Sequence[Start], top: int, left_out: Container[tuple[int, int]] = ()) -> list[Numbered]:
    """The paper is known to reach the number `top`, and to make the jumps in `left_out`, as an extract does."""
    paths = {0: _Path()}
    for start in starts:
        grown = dict(paths)
        for reached, path in paths.items():
            for number, gain in _possible_numbers(start, reached, top, left_out):
                new, end = _Path(path.score + gain, path.count + 1, start, number, path), start.last or number
                if end not in grown or new.rank > grown[end].rank:
                    grown[end] = new
        paths = dict(heapq.nlargest(_BEAM, grown.items(), key=lambda entry: entry[1].rank))
    best: _Path | None = max(paths.values(), key=lambda path: path.rank)
    chosen: list[Numbered] = []
    while best and best.start:
        # A number that was not read is sure only if the count runs on unbroken to one that was, or to the end.
        runs_on = bool(chosen) and chosen[-1].sure and chosen[-1].number == best.number + 1
        ends = best.number >= top and not (chosen and chosen[-1].number > best.number)
        chosen.append(Numbered(best.start, best.number, best.start.printed == best.number or runs_on or ends))
        best = best.before
    return chosen[::-1]


def _possible_numbers(
    start: Start, reached: int, top: int, left_out: Container[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """The numbers that a start may have after `reached`, each with what it adds to the score."""
    following, signs = reached + 1, start.signs * _SIGN
    completes = _MISSING * (following == top)
    if start.printed == following:
        yield following, signs + completes
        return
    if start.printed and signs:
        skipped = start.printed - following
        if (reached, start.printed) in left_out:
            yield start.printed, signs
        elif skipped > 0 and (skipped <= _LONGEST_JUMP or not reached):
            yield start.printed, signs - (_MISSING if skipped == 1 else _BREAK)
        elif skipped < 0 and start.again:  # an answer straight under its question has the same number
            yield start.printed, signs - (_MISSING if start.answers and start.printed == reached else _BREAK)
    if start.signs_as_next is not None:
        # OCR numbers a list afresh downwards, so a number that is too high is more likely to be right.
        kept = min(start.signs_as_next, 1) if (start.printed or 0) > following else start.signs_as_next
        yield following, kept * _SIGN - _GUESS + completes
