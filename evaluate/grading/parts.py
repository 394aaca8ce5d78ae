"""The parts of a key, which are what a mark is shared between."""

import re
import unicodedata
from collections.abc import Iterator

from ..records import CHOICE, UNKNOWN, Question
from .choices import read_key
from .markup import plain

_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_NOT_AN_ARGUMENT = r"(?<![A-Za-z0-9_^'′])"  # as in f(1)
_IN_BRACKETS = [
    re.compile(rf"{_NOT_AN_ARGUMENT}[(（] ?({number}) ?[)）](?:\.(?!\d))?")
    for number in ("[0-9０-９]{1,2}", "[IVX]{1,4}|[Ⅰ-Ⅹ]", "[ivx]{1,4}|[ⅰ-ⅹ]", "[a-h]")
] + [re.compile("([⑴-⒇])")]
_MARKERS = [*_IN_BRACKETS, re.compile(r"([①-⑳])[.．]?"), re.compile(r"(?<!\S)([0-9]{1,2})[.．)、](?=\s)")]
_PREAMBLE = re.compile(r"(?:[\s$:：*]|\\text\w{0,2}\{|【?答案】?|解|Answers?)*")
_OWN_NUMBER = re.compile(r"^[(（] ?([0-9]{1,2}|[a-h]|[ivx]{1,4}|[IVX]{1,4}|[Ⅰ-Ⅹ]) ?[)）]\s*(?=[^\s(（、,，和])")
_NO_TEXT = re.compile(r"(?:[ ,;、.→]|and|or|[和与及或])*")


def choice_key(question: Question) -> frozenset[str] | None:
    """The right options, if this is a choice question."""
    if question.kind == CHOICE:
        return read_key(question.answer)
    # Without a type, "C. 4" may be an option but "CH" and "B 点" are not.
    written = re.sub(r"[ ,、()]", "", "".join(plain(part) for part in question.answer))
    is_options = question.kind == UNKNOWN and re.fullmatch(r"[A-G]+|[A-G]\..+", written)
    return read_key(question.answer) if is_options else None


def key_parts(question: Question) -> tuple[str, ...]:
    """One string for each part, never none. An empty key has a part for each of the question's sub-questions."""
    if letters := choice_key(question):
        return ("".join(sorted(letters)),)
    if not any(part.strip() for part in question.answer):
        return tuple(f"See the reference solution {marker}".strip() for marker in sub_questions(question.text) or [""])
    parts = [part for text in question.answer for part in split_numbered(text) or [text.strip()]]
    numbered = [_OWN_NUMBER.match(part) for part in parts]
    if len(parts) > 1 and all(marker and _number(marker) == place for place, marker in enumerate(numbered, 1)):
        parts = [_OWN_NUMBER.sub("", part) for part in parts]
    return tuple(part or "See the reference solution" for part in parts)


def split_numbered(text: str) -> list[str] | None:
    """The texts after "(1)", "(2)" and so on. None for "(1)(3)", which names statements."""
    for pattern in _MARKERS:
        first = pattern.search(text)
        if first is None or not _PREAMBLE.fullmatch(text[: first.start()]):
            continue
        later = list(pattern.finditer(text, first.end()))
        on_new_lines = [marker for marker in later if _begins_a_line(text, marker.start())]
        markers = max((list(_in_sequence(first, found)) for found in (on_new_lines, later)), key=len)
        ends = [marker.start() for marker in markers[1:]] + [len(text)]
        parts = [_cut(text, marker.end(), end) for marker, end in zip(markers, ends, strict=True)]
        if len(parts) > 1 and not any(_NO_TEXT.fullmatch(plain(part)) for part in (parts[0], parts[-1])):
            return parts
    return None


def sub_questions(text: str) -> list[str]:
    """The markers of a question's numbered sub-questions, of the outermost kind."""
    sequences = []
    for pattern in _IN_BRACKETS:
        found = list(pattern.finditer(text))
        start = next((place for place, marker in enumerate(found) if _number(marker) == 1), None)
        if start is not None and len(markers := list(_in_sequence(found[start], found[start + 1 :]))) > 1:
            sequences.append(markers)
    return [marker[0] for marker in min(sequences, key=lambda markers: markers[0].start(), default=[])]


def last_part_number(text: str) -> int | None:
    """The number of the last part that this text opens, at the start of a line or at its own end."""
    markers = [
        marker
        for pattern in _MARKERS
        for marker in pattern.finditer(text)
        if _begins_a_line(text, marker.start()) or len(text) - marker.end() < 12
    ]
    return _number(max(markers, key=re.Match.start)) if markers else None


def _begins_a_line(text: str, position: int) -> bool:
    before = text[max(0, position - 12) : position]
    return before.rstrip(" \t*#$\u3000").endswith("\n") or (position < 12 and not before.strip(" \t*#$"))


def _in_sequence(first: re.Match[str], later: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    yield first
    expected = _number(first) + 1
    for marker in later:
        if _number(marker) == expected:
            yield marker
            expected += 1


def _number(marker: re.Match[str]) -> int:
    name = unicodedata.normalize("NFKC", marker[1]).strip("()").lower()
    if name.isdigit():
        return int(name)
    return _ROMAN.index(name) + 1 if name in _ROMAN else ord(name[0]) - ord("a") + 1


def _cut(text: str, start: int, end: int) -> str:
    """A marker may stand inside a formula, whose dollar signs the part then needs."""
    part = text[start:end].strip().rstrip(";；,，").strip()
    opening, closing = ("$" * (text.count("$", 0, place) % 2) for place in (start, end))
    return opening + part + closing if part else ""
