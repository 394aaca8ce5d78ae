"""Turns a paper's lines into classified pieces: numbers, tags, headings, notices, lists of keys and plain text.

Every line keeps its number. Tables stay whole, and lines that OCR ran together are cut.
"""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from . import british, cues
from .cues import INLINE_TAG, letters_of, looks_like_answer, read_marker, read_tag
from .headings import (
    INLINE_HEADING,
    INSTRUCTION,
    PART,
    SECTION,
    heading_level,
    is_answers_title,
    is_title,
    read_heading,
)
from .records import Piece, Pin, Role, joined
from .wording import ATTRIBUTES, CJK, FLOATING, IMAGE, masked, narrow, plain, tight


def read_pieces(lines: Sequence[str], pins: Sequence[Pin] = (), answers_at: int | None = None) -> list[Piece]:
    pieces = _cut(_as_printed(lines, answers_at), pins)
    if answers_at:
        start = next((at for at, piece in enumerate(pieces) if piece.first >= answers_at), len(pieces))
        pieces.insert(start, Piece("", answers_at, answers_at, Role.ANSWERS))
    pieces = _without_commentary(pieces)
    _mark_themes(pieces)
    _mark_notices(pieces)
    pieces = _join_grouped_keys(pieces)
    pieces = _join_headings(pieces)
    for piece in pieces:
        piece.from_answer_file = piece.first >= (answers_at or len(lines) + 1)
    return pieces


# Cleaning: undo what converters and publishers do to the text.


# A PDF's fonts often give a radical for the character that it looks like. Unicode relates only the Kangxi ones.
_RADICALS = dict(
    zip(
        "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻯⻰⻳",
        "母民虎西见角贝车長長长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿竜龙龟",
        strict=True,
    )
)
_CHARACTERS = str.maketrans(
    {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in (*range(0x2F00, 0x2FD6), *range(0xF900, 0xFB00))}
    | _RADICALS
    | {chr(0x2488 + at): f"{at + 1}." for at in range(20)}  # ⒈
    | {chr(0x2474 + at): f"({at + 1})" for at in range(20)}  # ⑴
    | {cues.BEFORE_CODES: " ", "\u200b": "", "\ufeff": "", "\xad": "", "\ufffe": "- "}
)
_FOREIGN_LETTER = re.compile(r"(?<![\u0370-\u04ff])[АВСЕΑΒΕ]{1,4}(?![\u0370-\u04ff])")
_LATIN = str.maketrans("АВСЕΑΒΕ", "ABCEABE")
_SCRIPT = r"[-−+]?(?:\d{1,3}|[A-Za-z]{1,3})?[-−+]?"
_MARKUP = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^\s*```\S*$|`?<!--.*?-->(?:`\{=html\})?|(?<!\\)\\$", ""),
        (r"(?<=\))\{(?:width|height)=[^{}]*\}|</?(?:small|span|strong|mark)" + ATTRIBUTES, ""),
        (r"<b>(.{0,500}?)</b>", r"\1"),
        (r"\[([^\[\]]{0,300})\]\{\.(?:underline|ul)\}", r"<u>\1</u>"),
        (r"\[([^\[\]]{0,300})\]\{\.(?:mark|smallcaps)\}", r"\1"),
        (r"</u><u>|(?<![\w)])\*\*|\*\*(?![A-Za-z0-9(])|(?<=[^\x00-\x7f])\*\*", ""),
        (r"^\\\((\w{1,3})\\\)(?= )", r"(\1)"),
        (rf"\\\[([{CJK}][^\[\]]{{0,40}}?)\\\]", r"[\1]"),
        (r"(?<=[^\s#])##(?=[^\s#])", " 或 "),  # between answers that are equally right
        (r"^<sup>(\d{1,2})</sup>(?=[\[【]答案)", r"\1"),  # an endnote
        (r"^\s*([(（]多选[)）])\s*(\d+[.．、](?:\s*[(（]\d+分[)）])?)", r"\2\1"),
        (r"^\s*\+(?:[-=:]+\+)+\s*$", "|---|"),
        (
            r"\[来源[:：][^\[\]]{0,30}\]|菁优网版权所有|学[.&*#@%·]科[.&*#@%·]?网|学科[.&*#@%·]网|(?i:zxxk(?:\.com)?)",
            "",
        ),
        (rf"(?<=[{CJK}]) ?．{{2,}}(?=[{CJK}，。])", ""),  # the dots that stress the words above them
    )
]
_QUOTE = re.compile(r"^\s*(?:>(?: |$))+")
_QUOTED_TEXT = re.compile(
    rf"\s*> (?:\*\*|!\[|[(（【]|[A-G][.．、]|\d+\\?[.．、](?!\d)|.*?(?:[{CJK}]{{6}}|(?:[a-z]+ ){{4}}))"
)
_IN_TEXT = re.compile(
    rf"\\(?P<escaped>[_<>.~*#'\"-])|(?<=[A-Za-z)）])~(?P<sub>{_SCRIPT})~|(?<=[\w)）~])\^(?P<sup>{_SCRIPT})\^"
)
_SPACED_LABEL = re.compile(rf"[【〖\[] ?(?:[{CJK}\d] ?){{2,7}}[】〗\]]|^\s*(?:参 考 )?(?:答 案|解 析)|故 选")
_SPACED_NUMBER = re.compile(r"(?:^\W{0,3}|(?<=[A-G])[\s;,]+)(([1-9]) (\d))(?= ?[.、](?!\d))")
_FIGURES_BEFORE = re.compile(rf"^((?:\s*(?:{IMAGE.pattern}))+)")
_PAGE = r"第\s*\d+\s*页\s*[,(/]?\s*共\s*\d+\s*页\s*\)?"
_FOOTER = re.compile(rf"(?:(?:高[一二三]|理科|文科)?(?:数学|物理|化学|生物学?|综合)?(?:试[卷题]|答案)卷?\s*)?{_PAGE}")
_HEADER_OR_FOOTER = re.compile(
    r".{0,40}第\d+页.{0,12}|.{0,30}Page\d+(?:of\d+|/\d+)?|[-—·]\d{1,3}[-—·]|-{3,}|\[?Turnover\]?|BLANKPAGE"
    r"|(?:Please)?Goontothenextpage\.?|Endof(?:the)?(?:paper|exam\w*|test|questions|section\w*)\.?|©.{0,60}|\\newpage"
    r"|.{0,30}(?:学科网|菁优网|组卷网|资源网|公众号|版权所有|扫描全能王|Scanned(?:by|with)|www\.|QQ群|微信号)[^。?]{0,40}"
    r"|声明:试题解析著作权.*|[-.…·○密封装订线内不要得答题]*[密装][-.…·○]*[封订][-.…·○]*线[-.…·○内不要得答题]*",
    re.IGNORECASE,
)
_PAGE_OF = re.compile(r"\s*\d{1,2} ?/ ?(\d{1,2})\s*")


def normalise(lines: Sequence[str]) -> list[str]:
    return list(map(_without_notes, _as_printed(lines)))


def _as_printed(lines: Sequence[str], answers_at: int | None = None) -> list[str]:
    """Without markup, headers and footers, but still with the notes to the marker."""
    if any(map(_QUOTED_TEXT.match, lines)):  # otherwise ">" is a sign, at the start of a key or of a wrapped line
        lines = [_QUOTE.sub("", line) for line in lines]
    lines = _joined_digits(british.rewritten([_cleaned(line) for line in lines], answers_at))
    seen = Counter(map(tight, lines))
    pages = Counter(found[1] for line in lines if (found := _PAGE_OF.fullmatch(line)))
    printed, filled = [], 0
    for line in lines:
        filled += bool(line.strip())
        page = _PAGE_OF.fullmatch(line)
        if (page and pages[page[1]] > 2) or _is_header_or_footer(line, seen[tight(line)] if filled > 6 else 1):
            line = ""
        printed.append(cues.without_matches(_FOOTER, line))
    return printed


def _without_notes(line: str) -> str:
    has_notes = cues.BEFORE_CODES in line or ("分" in line and heading_level(plain(line)) is None)
    return cues.without_notes(line) if has_notes else line


def _cleaned(line: str) -> str:
    if not line.strip():
        return ""
    line = _FOREIGN_LETTER.sub(lambda found: found[0].translate(_LATIN), line.translate(_CHARACTERS))
    for pattern, replacement in _MARKUP:
        line = pattern.sub(replacement, line)
    view = masked(line)
    for found in reversed(list(_IN_TEXT.finditer(view))):
        name = found.lastgroup or ""
        inner = line[found.start(name) : found.end(name)]
        if inner:
            line = (
                line[: found.start()]
                + (inner if name == "escaped" else f"<{name}>{inner}</{name}>")
                + line[found.end() :]
            )
    line = _SPACED_LABEL.sub(lambda found: found[0].replace(" ", ""), line)
    figures = _FIGURES_BEFORE.match(line)  # one that floats beside a question is anchored before its number
    if figures and (marker := read_marker(words := line[figures.end(1) :])) and not marker.weak:
        line = f"{words.strip()} {figures[1].strip().replace('![]', FLOATING)}"
    return line


def _joined_digits(lines: Sequence[str]) -> list[str]:
    """ "1 0." is 10. "5 5." is 55, or a 5 that was read twice, whichever is nearer to the number before."""
    result, before, above = [], 0, ""
    for line in lines:
        for found in reversed(list(_SPACED_NUMBER.finditer(narrow(line)))):
            if (closing := _CLOSING_NUMBER.search(f" {narrow(above)}")) and int(closing[1]) + 1 == int(found[3]):
                continue  # the key of the number that ends the line above, and then the next number
            whole, digit = int(found[2] + found[3]), int(found[3])
            twice = not found.start() and found[2] == found[3] and abs(digit - before) < abs(whole - before)
            line = f"{line[: found.start(1)]}{digit if twice else whole}{line[found.end(1) :]}"
        if (marker := read_marker(line)) and not marker.weak:
            before = marker.number
        result.append(line)
        above = line or above
    return result


def _is_header_or_footer(line: str, times_seen: int) -> bool:
    words = tight(line)
    if not words or len(words) > 120 or IMAGE.search(line) or re.match(r"[A-G][.、]|\(\w\)|【|[|<]|故", words):
        return False
    if (marker := read_marker(line)) and not marker.weak:
        return False
    if _HEADER_OR_FOOTER.fullmatch(words):
        return not (footer := _FOOTER.search(words)) or footer.start() < 6 or is_title(words[: footer.start()])
    running_title = times_seen > 2 and is_title(words)
    return running_title and heading_level(plain(line)) is None and not is_answers_title(plain(line))


# Lists of keys: a table, "1-5 DACCC", or "1.C 2.D 3.AB".


_RANGE = re.compile(r"第?(\d{1,3}) ?[-~—–－至]{1,2} ?(\d{1,3}) ?题? ?[.:、]? ?([A-G](?:[ ,、;.]{0,3}[A-G])*)")
_SINGLE = re.compile(r"(\d{1,3}) ?[.、:)-]? ?\(?([A-G](?: ?[A-G]){0,5})\)?")
_BETWEEN = re.compile(r"[ ,;、.。|]*")
_NUMBER_CELL = re.compile(r"(?:第|Q)?(\d{1,3})[题.]?")
_KEY_NUMBER = re.compile(r"(?<![^\s;])([1-9]\d{0,2}) ?(?:、|\.(?!\d))")
_NUMBERS = re.compile(r"题号|题目|题序|序号|小题|question|no\.?$|number(?!of)|item|q$", re.IGNORECASE)
_KEYS = re.compile(r"答案|选项|answer|key|ans", re.IGNORECASE)


def read_keys(text: str) -> dict[int, str]:
    """Nothing, unless the whole text is such a list. A key that cannot be told from its neighbours' is empty."""
    if rows := _rows(text):
        return _across(rows) or _down(rows)
    tag = read_tag(text)
    line = re.sub("^(?:参考)?答案 ?", "", plain(tag[1] if tag and tag[0] == "key" else text))
    keys: dict[int, str] = {}
    position = 0
    while position < len(line):
        if found := _RANGE.match(line, position):
            keys |= spread_letters(range(int(found[1]), int(found[2]) + 1), found[3])
        elif found := _SINGLE.match(line, position):
            keys[int(found[1])] = found[2].replace(" ", "")
        else:
            return {}
        gap = _BETWEEN.match(line, found.end())
        position = gap.end() if gap else found.end()
    return keys if len(keys) > 1 else {}


def spread_letters(numbers: Sequence[int], letters: str) -> dict[int, str]:
    groups = re.findall("[A-G]+", letters)
    for keys in (groups, list("".join(groups))):
        if len(keys) == len(numbers):
            return dict(zip(numbers, keys, strict=True))
    return dict.fromkeys(numbers, "")


def _rows(text: str) -> list[list[str]]:
    if "<tr" in text:
        rows = [re.split(r"<t[dh]\b[^<>]*>", row)[1:] for row in re.split(r"<tr\b", text)[1:]]
        rows = [[re.split(r"</t[dh]>", cell)[0] for cell in row] for row in rows]
    elif "\\begin{tabular}" in text:
        body = re.sub(r"\\(?:begin\{tabular\}\{[^{}]*\}|end\{tabular\}|hline)", "", text)
        rows = [row.split("&") for row in body.split("\\\\") if row.strip()]
    elif text.lstrip().startswith("|"):
        rows = [line.strip().removeprefix("|").removesuffix("|").split("|") for line in text.split("\n")]
        rows = [row for row in rows if not all(re.fullmatch(r"\s*:?-+:?\s*", cell) for cell in row)]
    elif re.match(r"\s*题号\s*\n", text):
        rows = [row.split() for row in re.split("(?=题号|答案)", plain(text))]
    elif "\n" in text and re.match(r"题|\d", plain(text)):
        rows = [re.sub("^(.) (?=[号案])", r"\1", plain(line)).split() for line in text.split("\n") if line.strip(" -")]
    else:
        return []
    return [[cell.strip() for cell in row] for row in rows if row]


def _across(rows: list[list[str]]) -> dict[int, str]:
    """Rows of numbers, each above a row of keys."""
    keys: dict[int, str] = {}
    for above, below in itertools.pairwise(rows):
        labelled = bool(_KEYS.match(tight(below[0])) or re.match("题号|question", tight(above[0]), re.IGNORECASE))
        if labelled and re.search("分|mark|score|point", tight(below[0]), re.IGNORECASE):
            continue
        if labelled or not _number(above[0]):
            above, below = above[1:], below[1:]
            if not labelled:
                continue
        numbers = [_number(cell) for cell in above if cell]
        cells = below[: len(numbers)] if not any(below[len(numbers) :]) else below
        if numbers and numbers[0] and numbers == list(range(numbers[0], numbers[0] + len(numbers))):
            # Without labels, it could be a table inside a question, unless it holds nothing else.
            bare = len(numbers) > 1 and len(rows) % 2 == 0 and all(map(letters_of, cells))
            if any(cells) and (labelled or bare):
                keys |= zip(numbers, cells if len(cells) == len(numbers) else [""] * len(numbers), strict=True)
    return keys


def _down(rows: list[list[str]]) -> dict[int, str]:
    """A column of numbers beside a column of keys, perhaps several times over."""
    header = [tight(cell) for cell in rows[0]]
    columns = [at for at in range(len(header) - 1) if _NUMBERS.match(header[at]) and _KEYS.search(header[at + 1])]
    keys: dict[int, str] = {}
    for row in rows[1:]:
        for at in columns:
            if (
                len(row) > at + 1
                and row[at + 1]
                and (found := re.fullmatch(r"(\d{1,3})\.?((?:\(\w+\))*)", tight(row[at])))
            ):
                number = int(found[1])
                keys[number] = f"{keys.get(number, '')}\n{found[2]} {row[at + 1]}".strip()
    return keys


def _join_grouped_keys(pieces: Sequence[Piece]) -> list[Piece]:
    """One label may give the keys to all the questions above it, as "【答案】7. KNO3  8. 2" does."""
    result: list[Piece] = []
    asked: list[int] = []  # the numbers since the last heading or label
    at, in_answers = 0, False
    while at < len(pieces):
        piece = pieces[at]
        if piece.tight.startswith("【答案】") and (group := _grouped_keys(pieces[at : at + 200], asked, in_answers)):
            keys, count = group
            piece = Piece(
                joined(pieces[at : at + count]), piece.first, pieces[at + count - 1].last, Role.KEYS, keys=keys
            )
            at += count - 1
        result.append(piece)
        in_answers = in_answers or (piece.role is Role.ANSWERS and not piece.tight.startswith("【答案"))
        if piece.tag or piece.keys or piece.role in (Role.HEADING, Role.ANSWERS):
            asked = []
        elif (
            piece.marker
            and not piece.marker.inline
            and (not piece.marker.weak or piece.marker.number - 1 in asked[-1:])
        ):
            asked.append(piece.marker.number)
        at += 1
    return result


def _grouped_keys(pieces: Sequence[Piece], asked: list[int], in_answers: bool) -> tuple[dict[int, str], int] | None:
    """The keys under the label that `pieces` start with, and how many pieces they take."""
    own = list(itertools.takewhile(lambda piece: not piece.tag and piece.role is not Role.HEADING, pieces[1:]))
    if asked:  # with no solutions after them, the next question ends them, and its passage may come first
        following = (
            at
            for at, one in enumerate(own)
            if one.marker and not one.marker.inline and not one.marker.weak and one.marker.number > asked[-1]
        )
        end = next(following, None)
        if end is not None:
            last = max((at for at in range(end) if (one := own[at].marker) and one.number == asked[-1]), default=-1)
            own = [piece for piece in own[:end] if piece.first <= (own[last] if last >= 0 else pieces[0]).last]
    text = joined([pieces[0], *own], pieces[0].text.partition("】")[2].lstrip(":："))
    labels: list[re.Match[str]] = []
    for found in _KEY_NUMBER.finditer(masked(text)):
        if int(found[1]) == int(labels[-1][1]) + 1 if labels else not found.start():
            labels.append(found)
    numbers = [int(label[1]) for label in labels]
    # A list of 1, 2, ... under one question answers that question's own items.
    fits = asked[-len(numbers) :] == numbers and (numbers[:1] != [1] or asked == numbers) if asked else in_answers
    if len(numbers) < 2 or not fits:
        return None
    ends = [*(label.start() for label in labels[1:]), len(text)]
    keys = {number: text[label.end() : end].strip() for number, label, end in zip(numbers, labels, ends, strict=True)}
    return keys, len(own) + 1


def _number(cell: str) -> int:
    found = _NUMBER_CELL.fullmatch(tight(cell))
    return int(found[1]) if found else 0


# Cutting lines into pieces.


_BLOCKS = (
    ("<table", "</table>"),
    ("\\begin{tabular}", "\\end{tabular}"),
    ("<details", "</details>"),
    ("$$", "$$"),
    ("\\[", "\\]"),
)
_INLINE_NUMBER = re.compile(
    rf"(?:(?<=[\s。;)$_?{CJK}])|(?<=\D[.:])|(?<=\.[A-E]))"
    r"(?<![图表第式])(?<![图表第式] )[1-9]\d{0,2}\s?[.、](?=\s*\S)(?! *[(\[]\d\d?(?: marks?\)|(?: marks?)?\]) *$)"
)
_CLOSING_NUMBER = re.compile(r"(?<=[\s;])([1-9]\d{0,2}) ?[.、]\s*$")
_AFTER_HEADING = re.compile(
    rf"\d+\s*[-~—]\s*\d+[\s.:]*[A-G]{{2}}|(?<=[题:)\s])[A-D][A-D ]{{2,}}$"
    rf"|[\[【][{CJK}\s—–-]{{0,6}}选修|\([一二三]\)\s*[必选][考做]题"
)
_INLINE_MODULE = re.compile(
    rf"[\[【][{CJK}\s—–-]{{0,6}}选修[^\[\]【】]{{1,24}}[\]】](?=\s*(?:\(\d+ ?分\))?\s*(?:\d+ ?[.、]\D))"
)
_CELL = re.compile(r"题号|答案|\d{1,3}|[A-G]*")
_LONGEST_BLOCK = 200


def _cut(printed: Sequence[str], pins: Sequence[Pin]) -> list[Piece]:
    units = [unit for unit in _units(printed) if not unit.text.startswith("<details")]  # MinerU's, about a figure
    pieces: list[Piece] = []
    for at, unit in enumerate(units):
        if not unit.text.strip():  # a note that has a line to itself
            for piece in pieces[-1:]:
                piece.printed += f"\n{unit.printed}"
            continue
        own_pins = [pin for pin in pins if unit.first <= pin.line <= unit.last]
        closing = _closing_number(unit, pieces, units[at + 1 : at + 40])
        parts = _parts(unit, own_pins, closing, _is_bare_number(pieces[-1:]))
        rest = unit.printed
        for part in reversed(parts):
            start = len(rest) - len(part.text) if rest.endswith(part.text) else rest.rfind(part.text[:6])
            start = 0 if part is parts[0] else len(rest) if start < 0 else start
            rest, part.printed = rest[:start], rest[start:]
        pieces += parts
    titles = Counter(piece.tag for piece in pieces if piece.tag)
    labels = Counter(piece.tight for piece in pieces if piece.role is Role.ANSWERS)
    for piece in pieces:  # "解析" on a line of its own is a label, not a title, where it stands under each question
        bracketed = piece.tight[:1] in "【[" and titles[piece.tag] > 1 and "参考" not in piece.tight
        if piece.role is Role.ANSWERS and piece.tag and (bracketed or labels[piece.tight] > 2):
            piece.role = Role.TAG
    return pieces


def _units(printed: Sequence[str]) -> Iterator[Piece]:
    at = 0
    while at < len(printed):
        end = _block_end(printed, at) if printed[at].strip() else None
        if end is not None:
            rows = (
                re.split("(?<=\n)", printed[at]) if "\n" in printed[at] else ["\n".join(printed[at : end + 1]).rstrip()]
            )
            yield from (Piece(_without_notes(row), at + 1, end + 1, printed=row) for row in rows)
        at = (at if end is None else end) + 1


def _block_end(lines: Sequence[str], start: int) -> int:
    """A block that is never closed must not swallow the questions after it."""
    line, limit = lines[start].strip(), min(start + _LONGEST_BLOCK, len(lines))
    if line.startswith("|"):
        return next((at for at in range(start, len(lines)) if not lines[at].lstrip().startswith("|")), len(lines)) - 1
    if re.fullmatch(r"(?:题 ?[号目序] )?\d+(?: \d+)+", plain(line)):
        below = next((at for at in range(start + 1, min(start + 4, limit)) if tight(lines[at]).strip("-")), start)
        return below if read_keys(f"{line}\n{lines[below]}") or lines[below].strip().startswith("答案") else start
    if line == "题号":  # a table, one cell a line
        cells = itertools.takewhile(lambda at: _CELL.fullmatch(tight(lines[at])), range(start, limit))
        return max(cells)
    for opening, closing in _BLOCKS:
        if line.startswith(opening) and closing not in line[len(opening) :]:
            for at in range(start + 1, limit):
                if closing in lines[at]:
                    return at
                if re.match(r"\d+[.、．]\s*\D|【", lines[at]) or (opening == "$$" and not lines[at].strip()):
                    break
    return start


def _parts(unit: Piece, pins: Sequence[Pin], closing: int, after_bare_number: bool) -> list[Piece]:
    if keys := read_keys(unit.text):
        unit.role, unit.keys = Role.KEYS, keys
        return [unit]
    text = unit.text
    pinned = {_pin_position(text, pin.line - unit.first, pin.words): pin for pin in pins}
    cuts = {0, len(text), *pinned}
    if unit.first == unit.last and "<t" not in text and not text.startswith("|"):
        view = masked(text)
        marker = read_marker(text)
        marker = None if marker and marker.weak and after_bare_number else marker
        start = max(len(text) - len(marker.rest), 0) if marker else len(view) - len(view.lstrip("#>* "))
        cuts |= {closing, *(found.start() for found in _INLINE_NUMBER.finditer(view, start + 1))}
        for pattern in (INLINE_TAG, INLINE_HEADING, _INLINE_MODULE):
            cuts |= {found.start() for found in pattern.finditer(view, start) if found.start() > start}
        if heading_level(unit.plain) is not None:
            cuts |= {found.start() for found in [_AFTER_HEADING.search(view, start + 3)] if found}
    pieces: list[Piece] = []
    for start, end in itertools.pairwise(sorted(cuts)):
        piece = _classified(Piece(text[start:end], unit.first, unit.last), inline=start > 0)
        piece.pinned = pinned.get(start)
        if piece.marker and piece.marker.weak and (_is_bare_number(pieces[-1:]) if pieces else after_bare_number):
            piece.role, piece.marker = Role.TEXT, None  # the 3.5 of "2. 3.5" is its key, and not the next number
        pieces.append(piece)
    return pieces


def _is_bare_number(pieces: Sequence[Piece]) -> bool:
    return any(piece.marker and piece.marker.dot and not piece.body.strip() for piece in pieces)


def _closing_number(unit: Piece, before: Sequence[Piece], after: Sequence[Piece]) -> int:
    """Where a list of keys wraps between a number and its key, as in "7. KNO3 8." above "2"; or 0."""
    closing = _CLOSING_NUMBER.search(masked(unit.text))
    if (
        not closing
        or not after
        or read_tag(after[0].text)
        or re.search(r"(?:[=<>+×]|\bis)\s*$", unit.text[: closing.start()])
    ):
        return 0
    number = int(closing[1])
    recent = masked(" ".join(piece.text for piece in (*before[-2:], unit)))
    following = (marker.number for other in after if (marker := read_marker(other.text)) and not marker.weak)
    counts_on = re.search(rf"(?<![\d.]){number - 1} ?[.、]", recent) and next(following, 0) != number
    return closing.start() if counts_on and not cues.option_letter(after[0].plain) else 0  # else it ends a sentence


def _pin_position(text: str, row: int, words: str) -> int:
    """Words quoted from just after the line's own number stand for the whole line."""
    *above, line = text.split("\n")[: row + 1]
    words, marker = normalise([words])[0].strip(), read_marker(line)
    position = max(line.find(words), 0)
    whole = not tight(line[:position]).strip("|") or (marker and marker.rest.startswith(words))
    return sum(len(other) + 1 for other in above) + (0 if whole else position)


def _classified(piece: Piece, *, inline: bool) -> Piece:
    marker, tag = read_marker(piece.text, inline=inline), read_tag(piece.text)
    if inline and (keys := read_keys(piece.text)):
        piece.role, piece.keys = Role.KEYS, keys
    elif marker and not (marker.weak and is_answers_title(piece.plain) and is_title(piece.tight)):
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


# Notices to candidates, and the instructions under headings.


_COMMENTARY = re.compile("[^,。:]{0,20}(?:试[题卷](?:评析|特点)|[^【]{4}命题思路)|专家点评:.{0,40}试卷.{0,30}")
_THEME = re.compile(r"[一二三四五六七八九十][ 、.] ?[^,。;:?()]{2,16}(?:\(.{0,8}\d+ ?分.?\))?")
_NOTICE_TITLE = re.compile(
    r"\W?(?:注意事项|考生注意|考生须知|答题须知|特别提示|说明:|评分说明|参考公式|(?:General)?Instructions?(?:to|for|:|$)|Directions:?$|Information(?:for|$)|Notes?:?$)",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"答题[卡纸]|答[卷题]前|考生(?:务必|必须|应|须)|准考证|[2B]B?铅笔|签字笔|本试?卷|试题卷|考试(?:结束|时间|范围|用时)|草稿纸|相对原子质量|评分(?:标准|参考|细则)"
    r"|answer(?:sheet|booklet|allq)|donotopen|yourname|calculators?(?:are|is|may)|this(?:paper|exam|test)(?:has|consists|contains)|timeallowed",
    re.IGNORECASE,
)


def _without_commentary(pieces: list[Piece]) -> list[Piece]:
    """An essay on the paper may follow its last answer, with numbered lists of its own."""
    start = next((at for at, piece in enumerate(pieces) if _COMMENTARY.fullmatch(piece.tight)), 0)
    numbers = [piece.marker.number for piece in pieces[:start] if piece.marker and not piece.marker.weak]
    goes_on = not numbers or any(
        piece.keys or piece.role is Role.ANSWERS or (piece.marker and piece.marker.number == numbers[-1] + 1)
        for piece in pieces[start:]
    )
    return pieces if goes_on else pieces[:start]


def _mark_themes(pieces: Sequence[Piece]) -> None:
    """Where no heading names a kind of question, sections may be named after their themes: "一 光学实验"."""
    themes = [at for at, piece in enumerate(pieces) if piece.role is Role.TEXT and _THEME.fullmatch(piece.plain)]
    spans = itertools.pairwise([*themes, len(pieces)])
    numbered = [at for at, end in spans if any(piece.marker or piece.keys for piece in pieces[at:end])]
    in_order = [pieces[at].plain[0] for at in numbered[:3]] == list("一二三")
    if in_order and not any(_level(piece) == SECTION for piece in pieces):
        for at in numbered:
            pieces[at].role = Role.HEADING


def _mark_notices(pieces: Sequence[Piece]) -> None:
    """Numbered instructions stand before the first question, or under a title of their own."""
    first_section = next((at for at, piece in enumerate(pieces) if _level(piece) == SECTION), None)
    if first_section is not None and not _only_notices_before(pieces, first_section):
        first_section = None
    in_front, titled, count = True, False, 0
    for at, piece in enumerate(pieces):
        if piece.pinned:
            in_front = titled = False
        elif piece.role is Role.HEADING or piece.role is Role.ANSWERS:
            in_front, titled = _level(piece) in (PART, None), False
        elif _NOTICE_TITLE.match(piece.tight) and (
            in_front or (piece.tight.startswith(("注意事项", "考生")) and _notice_follows(pieces, at))
        ):
            piece.role, in_front, titled, count = Role.NOTICE, True, True, 0
        elif in_front and piece.role is Role.NUMBER and piece.marker:
            listed = titled and piece.marker.number == count + 1 and not _asks(pieces, at)
            early = first_section is not None and at < first_section
            if early or listed or (_NOTICE.search(piece.tight) and not _asks(pieces, at)):
                piece.role, count = Role.NOTICE, piece.marker.number
            elif (not piece.marker.weak and not piece.marker.inline) or _asks(pieces, at):
                in_front = titled = False
        elif in_front and piece.role is Role.TEXT and (titled or _NOTICE.search(piece.tight)):
            piece.role = Role.NOTICE


def _join_headings(pieces: Sequence[Piece]) -> list[Piece]:
    """A heading takes in the instructions that follow it. "Part II" in the middle of a question is no heading."""
    result: list[Piece] = []
    for at, piece in enumerate(pieces):
        before = result[-1] if result else None
        if before and before.role is Role.HEADING and len(before.text) < 1500 and _continues_heading(before, piece):
            result[-1] = Piece(f"{before.text} {piece.text}", before.first, piece.last, Role.HEADING)
            continue
        if piece.role is Role.HEADING and re.match("第.部分|Part|[A-E][.、]|[IVX]+[.、]", piece.tight):
            numbered = (Role.NUMBER, Role.HEADING, Role.NOTICE, Role.KEYS)
            follows = any(
                other.role in numbered or INSTRUCTION.search(other.tight or "x") for other in pieces[at + 1 : at + 2]
            )
            if not follows and not read_heading(piece.plain).count:
                piece.role = Role.TEXT
        result.append(piece)
    return result


def _level(piece: Piece) -> int | None:
    return read_heading(piece.plain).level if piece.role is Role.HEADING else None


def _asks(pieces: Sequence[Piece], at: int) -> bool:
    """Whether the numbered text at `at` shows itself a question, by options, points, a blank or an answer."""
    if cues.head_points(pieces[at].body)[0] or cues.ends_like_question(pieces[at].text) or "?" in pieces[at].plain:
        return True
    for offset, piece in enumerate(pieces[at : at + 8]):
        if offset and (
            piece.role is Role.HEADING or (piece.marker and not piece.marker.weak and not piece.marker.inline)
        ):
            break
        if piece.tag or cues.starts_options(piece.plain) or cues.ends_with_marks(piece.text):
            return True
    return False


def _only_notices_before(pieces: Sequence[Piece], section: int) -> bool:
    following = next((at for at in range(section, len(pieces)) if pieces[at].role in (Role.NUMBER, Role.KEYS)), None)
    marker = pieces[following].marker if following is not None else None
    if following is None or not marker or marker.number > 2 or looks_like_answer(pieces, following):
        return False
    return not any(
        piece.role is Role.ANSWERS or (piece.marker and _asks(pieces, at)) for at, piece in enumerate(pieces[:section])
    )


def _notice_follows(pieces: Sequence[Piece], at: int) -> bool:
    return any(_NOTICE.search(piece.tight) for piece in pieces[at : at + 3])


def _continues_heading(heading: Piece, piece: Piece) -> bool:
    if (
        piece.pinned
        or IMAGE.search(piece.text)
        or re.search(r"(?:回答|完成).{0,12}\d小?题|[Qq]uestions\d+\S{1,3}\d+(?:refer|arebased)", piece.tight)
    ):
        return False
    if piece.role is Role.NUMBER and piece.marker:  # as in "第 22、23 题" or "4 小题", cut off from its sentence
        return (piece.marker.inline or piece.marker.weak) and bool(
            re.match(r"[\d、.,]+(?:[两小]?题|分|marks|points|questions)", piece.tight)
        )
    if piece.role is not Role.TEXT or (cues.head_points(piece.text)[0] and "本小题" in piece.tight[:5]):
        return False
    unclosed = heading.tight.count("(") > heading.tight.count(")") and ")" in piece.tight and len(piece.tight) < 30
    wraps = len(heading.tight) > 30 and heading.tight[-1] not in "。.):" and piece.first == heading.last + 1
    ends = piece.tight.endswith(("。", ".", ")")) or len(piece.tight) > 30
    return (
        unclosed
        or (wraps and ends and not cues.ends_with_bracket(piece.text))
        or (bool(INSTRUCTION.search(piece.tight)) and not cues.ends_like_question(piece.text))
    )
