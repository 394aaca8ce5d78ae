"""Lines become pieces: page furniture is left out, tables stay whole, and lines that OCR ran together are cut."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from .cues import INLINE_TAG, read_marker, read_tag
from .headings import INLINE_HEADING, heading_level, is_answers_title
from .key_lists import read_keys
from .records import Piece, Pin, Role
from .wording import CJK, IMAGE, masked, narrow, tight

_PAGE = r"第\s*\d+\s*页\s*[,(/]?\s*共\s*\d+\s*页\s*\)?"
_FOOTER = re.compile(rf"(?:(?:高[一二三]|理科|文科)?(?:数学|物理|化学|生物学?|综合)?(?:试[卷题]|答案)卷?\s*)?{_PAGE}")
_FURNITURE = re.compile(
    r".{0,40}第\d+页.{0,12}|.{0,30}Page\d+(?:of\d+|/\d+)?|[-—·]\d{1,3}[-—·]|-{3,}|<!--.*-->|\[?Turnover\]?|BLANKPAGE"
    r"|(?:Please)?Goontothenextpage\.?|(?:This|THE)?Endof(?:the)?(?:paper|exam\w*|test|section\w*)\.?|©.{0,60}|\\newpage"
    r"|.{0,30}(?:学科网|菁优网|组卷网|资源网|公众号|版权所有|扫描全能王|Scanned(?:by|with)|www\.|QQ群|微信号)[^。?]{0,40}"
    r"|声明:试题解析著作权.*|[-.…·○密封装订线内不要得答题]*[密装][-.…·○]*[封订][-.…·○]*线[-.…·○内不要得答题]*",
    re.IGNORECASE,
)
TITLE = re.compile(
    r"试[卷题]|考试|联考|模拟|[检监]测|月考|期[中末]|调研|学年|届|高[一二三]|^[理文]科?[数综]|^(?:数学|物理|化学|生物学?)$|启用前"
    r"|Exam|EXAM|Test|Paper|School"
)
_BLOCKS = (
    ("<table", "</table>"),
    ("\\begin{tabular}", "\\end{tabular}"),
    ("<details", "</details>"),
    ("$$", "$$"),
    ("\\[", "\\]"),
)
_INLINE_NUMBER = re.compile(
    rf"(?:(?<=[\s。;)$_?{CJK}])|(?<=\D\.)|(?<=\.[A-E]))"
    r"(?<![图表第式])(?<![图表第式] )[1-9]\d{0,2}\s?[.、](?=\s*\S)"
)
_AFTER_HEADING = re.compile(
    rf"\d+\s*[-~—]\s*\d+[\s.:]*[A-G]{{2}}|(?<=[题:)\s])[A-D][A-D ]{{2,}}$"
    rf"|[\[【][{CJK}\s—–-]{{0,6}}选修|\([一二三]\)\s*[必选][考做]题"
)
_LONGEST_BLOCK = 200


def cut(lines: Sequence[str], pins: Sequence[Pin] = ()) -> list[Piece]:
    units = list(_units(lines))
    seen = Counter(unit.tight for unit in units)
    pieces = []
    for position, unit in enumerate(units):
        if not _is_furniture(unit, seen[unit.tight] if position > 5 else 1):
            pieces += _parts(unit, [pin for pin in pins if pin.line == unit.first])
    return pieces


def _units(lines: Sequence[str]) -> Iterator[Piece]:
    at = 0
    while at < len(lines):
        end = _block_end(lines, at) if lines[at].strip() else None
        if end is not None:
            yield Piece("\n".join(lines[at : end + 1]).rstrip(), at + 1, end + 1)
        at = (at if end is None else end) + 1


def _block_end(lines: Sequence[str], start: int) -> int:
    """A block that is never closed must not swallow the questions after it."""
    line, limit = lines[start].strip(), min(start + _LONGEST_BLOCK, len(lines))
    if line.startswith("|"):
        return next((at for at in range(start, len(lines)) if not lines[at].lstrip().startswith("|")), len(lines)) - 1
    if re.match(r"题号\s+\d", line):
        return next((at for at in range(start + 1, min(start + 3, limit)) if lines[at].startswith("答案")), start)
    for opening, closing in _BLOCKS:
        if line.startswith(opening) and closing not in line[len(opening) :]:
            for at in range(start + 1, limit):
                if closing in lines[at]:
                    return at
                if re.match(r"\d+[.、．]\s*\D|【", lines[at]) or (opening == "$$" and not lines[at].strip()):
                    break
    return start


def _is_furniture(unit: Piece, times_seen: int) -> bool:
    if unit.text.startswith("<details"):  # MinerU's own description of a figure
        return True
    words = unit.tight
    if len(words) > 120 or IMAGE.search(unit.text) or re.match(r"[A-G][.、]|\(\w\)|【", words):
        return False
    if (marker := read_marker(unit.text)) and not marker.weak:
        return False
    if _FURNITURE.fullmatch(words):
        return (
            not (footer := _FOOTER.search(words)) or footer.start() < 6 or bool(TITLE.search(words[: footer.start()]))
        )
    running_title = times_seen > 2 and len(words) < 50 and TITLE.search(words) and not re.search("[,。?]", words)
    return bool(running_title) and heading_level(unit.plain) is None and not is_answers_title(unit.plain)


def _parts(unit: Piece, pins: Sequence[Pin]) -> list[Piece]:
    if keys := read_keys(unit.text):
        unit.role, unit.keys = Role.KEYS, keys
        return [unit]
    text = unit.text
    for footer in reversed(list(_FOOTER.finditer(narrow(text)))):
        text = text[: footer.start()] + text[footer.end() :]
    pinned = {_pin_position(text, pin): pin for pin in pins}
    cuts = {0, len(text), *pinned}
    if unit.first == unit.last and "<t" not in text and not text.startswith("|"):
        view = masked(text)
        marker = read_marker(text)
        start = max(len(text) - len(marker.rest), 0) if marker else len(view) - len(view.lstrip("#>* "))
        cuts |= {found.start() for found in _INLINE_NUMBER.finditer(view, start + 1)}
        for pattern in (INLINE_TAG, INLINE_HEADING):
            cuts |= {found.start() for found in pattern.finditer(view, start) if found.start() > start}
        if heading_level(unit.plain) is not None:
            cuts |= {found.start() for found in [_AFTER_HEADING.search(view, start + 3)] if found}
    edges = sorted(cuts)
    pieces = []
    for start, end in itertools.pairwise(edges):
        piece = _classified(Piece(text[start:end], unit.first, unit.last), inline=start > 0)
        piece.pinned = pinned.get(start)
        pieces.append(piece)
    return pieces


def _pin_position(text: str, pin: Pin) -> int:
    """Words quoted from just after the line's own number stand for the whole line."""
    position = max(text.find(pin.words), 0)
    marker = read_marker(text)
    return 0 if not tight(text[:position]) or (marker and marker.rest.startswith(pin.words)) else position


def _classified(piece: Piece, *, inline: bool) -> Piece:
    marker, tag = read_marker(piece.text, inline=inline), read_tag(piece.text)
    if inline and (keys := read_keys(piece.text)):
        piece.role, piece.keys = Role.KEYS, keys
    elif marker and not (marker.weak and is_answers_title(piece.plain) and TITLE.search(piece.tight)):
        piece.role, piece.marker = Role.NUMBER, marker
        tag = read_tag(marker.rest)
    elif heading_level(piece.plain) is not None:
        piece.role = Role.HEADING
    elif not inline and is_answers_title(piece.plain) and not (tag and tag[1].strip(" *#:：")):
        piece.role = Role.ANSWERS
    elif tag:
        piece.role = Role.TAG
    if tag:
        piece.tag, piece.tagged = tag
    return piece
