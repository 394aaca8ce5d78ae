"""The small signs inside questions and answers: numbers, tags, options, sub-questions and points."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .records import Marker, Piece
from .wording import BLANK_MARK, CJK, masked, narrow, plain, tight

_LEAD = r"[\s#*]{0,40}(?:- )?"
_AMOUNT = r"(\d{1,3}(?:\.\d)?)"
_MARKER = re.compile(
    rf"{_LEAD}(?:"
    r"[【\[]\s*第?\s*(?P<boxed>\d{1,4})\s*题\s*(?:答案)?\s*[】\]]"
    r"|(?=[【\[]\s*第?\s*(?P<detail>\d{1,4})\s*题\s*(?:详解|解析))"
    r"|第\s*(?P<counted>\d{1,4})\s*题(?!\s*(?:答?图|[~-]))\s*[.、:]?"
    r"|(?:Question|QUESTION|Problem|Exercise|Q)\.?\s*(?P<named>\d{1,4})"
    r"(?!\d|\.\d|\s*(?:[,=–-]|and |to |[a-z]))\s*[.:)]?"
    r"|(?P<dollar>\$\s*)?(?P<dotted>[1-9]\d{0,3}|0[1-9])\**\s*(?P<dot>[.、。])"
    r"|(?P<bare>[1-9]\d{0,2})\**(?:\s*(?P<sign>[,:)])|(?=\s*[【\[(]|\s*解|\s*证明|\s+\S))"
    r")\**[ \t]*"
)
_TAGS = {
    "key": r"(?:参考|正确|标准)?答案|(?:correct |final |right )?answers?|correct (?:option|choice)|ans\.?|key",
    "solution": r"(?:第?\d+题|小问\d+|试题|答案|答案[与及和]|参考)?(?:详解|解析)"
    r"|解答(?:过程)?|解法[一二三1-3]|解题思路|思路分析|思路点拨"
    r"|(?:worked )?solutions?|soln?\.?|explanation|rationale|working",
    "topic": r"考点(?:定位)?|知识点|考查点|topics?|knowledge points?",
    "remark": r"点评|(?:名师)?点睛|专题|难度|命题意图|评分(?:标准|细则|说明)|易错(?:点|警示)?|来源"
    r"|技巧点拨|思维拓展|误区警示",
}
_ANY_TAG = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _TAGS.items())
_TAG_WORDS = "|".join(_TAGS.values())
_TAG = re.compile(
    rf"{_LEAD}(?:(?P<open>[【\[〖])\s*)?(?:{_ANY_TAG}|(?P<analysis>分析)|(?P<solve>解))\**"
    rf"(?(open)(?:\s*[】\]〗]\s*:?|(?![{CJK}a-z]))"
    r"|\s*(?::|$|(?<=答案);|(?<=[a-z]) ?[-–=] |(?<=\.)|(?<=解析)\s|(?<=答案)\s))\**\s*",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(rf"{_LEAD}(?:故选|故答案[为是]|the (?:correct )?answer is\b)", re.IGNORECASE)
INLINE_TAG = re.compile(
    rf"[【〖]\s*(?:{_TAG_WORDS}|分析)\s*[】〗]|\[(?:答案|解析|详解)\]|(?<![考确的故])答案:\s*[A-G]+\s*$"
    r"|(?:(?<=[\s.。;)])|(?<=[A-E]))\**(?:(?:参考|正确)?答案|解析|Answer|Solution|Explanation)\**\s*:"
)
_POINTS = re.compile(
    rf"\$?[(\[]\s*(?:本[{CJK}]{{1,5}}|[共满总计分]{{1,3}})?\s*\$?\s*(?:\\mathbf\s*\{{)?{_AMOUNT}\}}?\s*\$?\s*"
    rf"(?:分(?![{CJK}])|marks?|points?|pts?\.?)(?:\s*[,;](?:[^()\n]|\(\w{{1,3}}\)){{0,80}}(?=\)))?"
    r"\s*(?:\$\s*\)\s*\$|[)\]]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_TOTAL_MARKS = re.compile(
    rf"[(\[]\s*Total(?: for (?:this )?question(?: \d+)?)?\s*(?:[:=]|is)?\s*{_AMOUNT}", re.IGNORECASE
)
_PART_MARKS = re.compile(r"(?<![^\s.?])\[(\d{1,2})\][ \t]*$", re.MULTILINE)
_OPTION = re.compile(
    r"(?:(?<![A-Za-z0-9(、])|(?<=\d)(?=[B-G]\.))([A-G])\s?[.、:)]|(?<![A-Za-z](?=\(A))\(([A-G])\)"
    rf"|^([A-G])(?: (?=\S)|(?=[{CJK}]{{4}}))"
)
_OPTION_LINE = re.compile(
    r"(?:- |□ ?)?(?:\(([A-Ga-e])\)|([A-G]) ?(?:[.:)]|、(?! ?[A-G] ?[、两三四]))|([a-e])[.)]|([A-G]) (?=\S))"
)
_VERDICT = re.compile(r"[A-G]项?(?:正确|错误|不?符合题意)")
SUBPART = re.compile(r"\(\s*(\d{1,2}|[IVivⅠⅡⅢⅣⅤ]{1,3}|[a-h])\s*\)")
_PART_START = re.compile(
    r"(?:^|(?<=[。.;:】分)\]\s解明$]))(?<![由同与问第合知] )"
    r"\(\s*(?P<label>\d{1,2}|[IVivⅠⅡⅢⅣⅤ]{1,3}|[a-h])\s*\)"
    r"(?! ?(?:式|得|知|中[的,]|的结论|结论[可,得知]|可[知得]|[,、和]|\(\d\)))"
    r"|【小问(?P<numbered>\d)详解】",
    re.MULTILINE,
)
_WORKING = re.compile("【(?:小问1)?(?:详解|解答)】")
_REQUEST = re.compile(
    r"[?]|\(\)|(?<!要)求|证明|[写画作标指算]出|计算|请|补[全充]|连线|简述|说明|判断|解释|完成|[A-Za-z]{4}"
)
_ASKS = re.compile(r"(?:[为是=?]|等于|\(\)|_|\.{6})[.。]?$")


def read_marker(text: str, *, inline: bool = False) -> Marker | None:
    found = _MARKER.match(narrow(text))
    if not found:
        return None
    number = int(next(filter(None, found.group("boxed", "detail", "counted", "named", "dotted", "bare"))))
    rest = text[found.end() :]
    if found["dollar"]:
        rest = rest[1:].lstrip() if rest.startswith("$") else "$" + rest
    decimal = found["dot"] and rest[:1].isdigit() and not found[0][-1].isspace() and not re.match(r"\d{4} ?年", rest)
    bracketed = found["sign"] == ")" and found[0][-1].isspace() and rest[:1].isalpha()
    marked = not found["bare"] or bracketed or read_tag(rest) or narrow(rest).startswith("解(") or head_points(rest)[0]
    weak = bool(decimal or not marked or found["dollar"] or found["dot"] == "。" or number > 999)
    return Marker(number, rest, weak, inline, text[found.start("dot")] if found["dot"] else found["sign"] or "")


def read_tag(text: str) -> tuple[str, str] | None:
    """The kind of tag that starts the text, and what follows it."""
    view = narrow(text)
    if _CONCLUSION.match(view):
        return "solution", text
    found = _TAG.match(view)
    if not found or (found["analysis"] and not found["open"]):
        return None
    rest = text[found.end() :]
    if not found["open"] and BLANK_MARK.match(rest.lstrip("$ ")) and len(tight(BLANK_MARK.sub("", rest))) < 8:
        return None  # a line on which the candidate is to write
    return next((name for name in _TAGS if found[name]), "solution"), rest


def looks_like_answer(pieces: Sequence[Piece], at: int) -> bool:
    """Whether the number at `at` is followed by a key or a solution rather than by a question."""
    piece = pieces[at]
    rest = head_points(piece.body)[1]
    if piece.tag or letters_of(rest) or read_tag(rest) or re.match(r"解\s*[(（]", rest):
        return True
    return not rest.strip() and at + 1 < len(pieces) and bool(pieces[at + 1].tag)


def opens_list(piece: Piece) -> Marker | None:
    """The first item of a list that starts straight after a label, as in "【分析】1、"."""
    marker = read_marker(piece.tagged) if piece.tag else None
    return marker if marker and marker.number == 1 else None


def head_points(text: str) -> tuple[float | None, str]:
    """The points stated at the start of a question, and its text without them."""
    view = narrow(text[:120])
    found = _POINTS.search(view)
    before = tight(view[: found.start()]) if found else ""
    if not found or (before and not re.fullmatch(r"[\[【(].*选修.*[\]】)]|选修.{0,25}", before)):
        return None, text
    rest = text[found.end() :]
    if found[0].count("$") % 2:
        rest = rest.lstrip().removeprefix("$")
    return float(found[1]), (text[: found.start()] + rest).strip()


def ends_with_marks(line: str) -> bool:
    return bool(_PART_MARKS.search(line))


def spread_points(text: str) -> float | None:
    """Points stated further down: a total, or an amount for each sub-question."""
    view = narrow(text)
    if total := _TOTAL_MARKS.search(view):
        return float(total[1])
    amounts = _POINTS.findall(view) or _PART_MARKS.findall(view)
    if len(amounts) < len(subparts(text)):
        return None
    return sum(map(float, amounts)) or None


def without_points(text: str) -> str:
    for found in reversed(list(_POINTS.finditer(narrow(text)))):
        start = found.start() + (found[0].startswith("$") and text.count("$", 0, found.start()) % 2)
        if text.count("$", start, found.end()) % 2 == 0:
            text = text[:start] + text[found.end() :]
    return text.strip()


def option_letter(line: str) -> str:
    """The letter of the option that a line of `plain` text starts with."""
    found = _OPTION_LINE.match(line)
    if not found or judges_option(line) or found[4] or (found[1] or found[3] or "").islower():
        return ""
    return found[1] or found[2]


def judges_option(line: str) -> bool:
    return bool(_VERDICT.search(line.replace(" ", "")))


def starts_options(line: str) -> bool:
    """Whether a line of `plain` text holds option A, at its start or run together with the stem."""
    if option_letter(line):
        return option_letter(line) == "A"
    letters = "".join(found[1] or found[2] or "" for found in _OPTION.finditer(line))
    return "ABC" in letters and not judges_option(line) and "A、B" not in line.replace(" ", "")


def options(text: str) -> dict[str, str]:
    """Each option's letter and text, however many stand on a line."""
    found: dict[str, str] = {}
    for line in map(plain, text.split("\n")):
        if cell := re.match(r"(?:\| ?([A-G])\.? ?\||(?:- )?\(?([a-e])[.)] )(.*)", line):
            found.setdefault((cell[1] or cell[2]).upper(), cell[3])
            continue
        found |= {letter: "" for letter in re.findall(r"<td[^<>]*> ?([A-G])\.? ?</td>", line) if letter not in found}
        marks = [
            mark
            for mark in _OPTION.finditer(line)
            if "、" not in mark[0] or option_letter(line) or starts_options(line)
        ]
        for mark, following in zip(marks, [*marks[1:], None], strict=False):
            letter = mark[1] or mark[2] or mark[3]
            follows = letter < "E" or chr(ord(letter) - 1) in found  # "the point E." is no option
            if mark.start() == 0 or (letter not in found and follows):
                found[letter] = line[mark.end() : following.start() if following else None].strip()
    return found


def subpart_number(line: str) -> int:
    """Which sub-question a line of `plain` text starts, or 0."""
    found = SUBPART.match(line)
    return part_index(found[1]) if found else 0


def part_index(label: str) -> int:
    if label.isdigit():
        return int(label)
    for labels in ("abcdefgh", "ⅠⅡⅢⅣⅤ", ["I", "II", "III", "IV", "V"], ["i", "ii", "iii", "iv", "v"]):
        if label in list(labels):
            return list(labels).index(label) + 1
    return 0


def subparts(text: str) -> list[int]:
    return sorted(_parts_by_line(text))


def asked_parts(text: str) -> list[int]:
    """The sub-questions that want an answer. Beside blanks, others may only be steps of an experiment."""
    parts = _parts_by_line(text)
    if not BLANK_MARK.search(text):
        return sorted(parts)
    return sorted(part for part, words in parts.items() if BLANK_MARK.search(words) or _REQUEST.search(tight(words)))


def _parts_by_line(text: str) -> dict[int, str]:
    """The text of each sub-question that starts a line. (i) and (ii) inside (1) or (a) are a part of that one."""
    parts: dict[int, str] = {}
    first, current = "", 0
    for line in text.split("\n"):
        found = SUBPART.match(plain(line))
        first = first or (found[1] if found else "")
        if found and _style(found[1]) == _style(first):
            current = part_index(found[1])
        if current:
            parts[current] = f"{parts.get(current, '')}{line}\n"
    return parts


def _style(label: str) -> str:
    """OCR confuses 1 and I, so those are one style."""
    return "roman" if re.fullmatch("[iv]+", label) else "letters" if label.islower() else "numbers"


class Part(NamedTuple):
    label: str  # as in "(2)"
    start: int  # of its label
    text_start: int
    end: int


def split_parts(text: str, numbers: Sequence[int]) -> dict[int, Part]:
    """Where a text turns to each of the sub-questions with these numbers. "By (1)" only refers to one."""
    view = masked(text)
    body = working.start() if (working := _WORKING.search(view)) else 0  # an outline may come first
    starts: dict[int, re.Match[str]] = {}
    style = ""
    for found in _PART_START.finditer(view, body):
        label = found["label"] or found["numbered"]
        number = part_index(label)
        before, after = view[: found.start()].rpartition("\n")[2], view[found.end() :].partition("\n")[0]
        numbers_an_equation = re.search("[=$]", before) and not after.strip(" ,.。;")
        is_next = number in numbers and number > max(starts, default=0) and style in ("", _style(label))
        if is_next and not numbers_an_equation:
            starts[number], style = found, _style(label)
    ends = [*(found.start() for found in list(starts.values())[1:]), len(text)]
    return {
        number: Part(f"({found['label'] or found['numbered']})", found.start(), found.end(), end)
        for (number, found), end in zip(starts.items(), ends, strict=False)
    }


def ends_like_question(text: str) -> bool:
    tail = text.rstrip("$.。 \n")[-40:]
    return bool(_ASKS.search(tight(tail)) or re.search(rf"(?:{BLANK_MARK.pattern})[$ ]*.{{0,3}}$", tail))


def ends_with_bracket(text: str) -> bool:
    """As the stem of a choice does."""
    return tight(text[-40:]).rstrip(".。").endswith("()")


def letters_of(text: str) -> str:
    """The option letters, if the text is nothing else."""
    found = re.fullmatch(
        r"(?:选|option)?[(\[]?([A-G](?:(?:[,;、&和]|and)?[A-G]){0,6}|[a-e])[)\]]?[.。;,]?", tight(without_points(text))
    )
    letters = re.sub("and|[^A-Ga-e]", "", found[1]).upper() if found else ""
    return "".join(sorted(letters)) if len(set(letters)) == len(letters) else ""


def split_outside_formulas(text: str, separator: re.Pattern[str]) -> list[str]:
    cuts = [0, *(edge for found in separator.finditer(masked(text)) for edge in found.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


# What a paper prints for its markers.

BEFORE_CODES = "\x01"  # in a row of a British mark scheme, it sets off the codes, and then the guidance
_CODE = r"[(\[]?\*?[dD]{0,2}[MABCE](\d)(?:,\d)*\*?(?: ?(?:FT|ft|dep|√))?[)\]]?"
MARK_CODES = rf"{_CODE}(?: ?{_CODE})*"
OTHER_METHOD = re.compile(
    r"(?:解法|方法|证法|法|解答|解)\(?[二三四2-4]\)?(?=[\s:】\])、,.(])|另[解法证]|别解"
    r"|(?:^|(?<=\) ))\W*(?:Alternative|ALT\b|OR\b|Method [2-4])",
    re.MULTILINE,
)
_STEP_MARK = re.compile(
    rf"\((?P<bracketed>(?:[{CJK}]{{0,8}}|[\s$]*(?:\\mathbf ?\{{)?)\d[\d.+]{{0,12}}\}}?[\s$]*分(?![{CJK}])"
    r"[^()\n]{0,40})\)"
    rf"|(?<!\d)(?P<amount>\d{{1,2}})(?:[ $]*分(?![{CJK}(])|['’′](?=[ .]*$))",
    re.MULTILINE,
)
_LEADER = re.compile(r"(?<!\\right)(?:[ \t._…⋯·。—–-]|\\[lc]?dots|\$(?=[ .…-]*(?:\\[lc]?dots|\d*$))(?<=[ .…-]\$))+$")
# Points that are won or lost may be what a question is about, so only a marker's own phrases count.
_NOTE = re.compile(
    r"\([^()]{0,60}(?:(?:每[空处]各?|(?<=\()各) ?\d ?分|给 ?\d? ?分(?![子析别解离数给配成])"
    r"|(?:写|配平|单位|错别字)[^()]{0,20}[得扣] ?\d? ?分(?![子析别解离数]))[^()]{0,40}\)"
)
_BARE_NOTE = re.compile(
    r"(?:^|(?<=[】:.、)\s]))\[?(?:(?:注|说明|评分标准):)?(?:共 ?\d+ ?分, ?)?(?:除[^,。()]{2,8}外,? ?(?:其[余他它])?)?"
    r"每[空问处小]空?各? ?\d ?分(?:, ?(?:本题)?共计? ?\d+ ?分)?\]?[.。:;,]?(?:\s*$|\s*(?=[(①])|\s+)"
)


def without_notes(line: str) -> str:
    """A note to the marker goes, but for the points that it states, and unless it widens the key."""
    line = re.sub(f"{BEFORE_CODES}.*", "", line)
    for found in reversed(list(_NOTE.finditer(narrow(line)))):
        total = re.search(r"(?:^\(|共) ?(\d+) ?分", found[0])
        if not re.search("合理|均可|也可|同样给分|也给分|小题", found[0]):
            line = line[: found.start()] + (f"（{total[1]}分）" if total else "") + line[found.end() :]
    return without_matches(_BARE_NOTE, line)


def without_matches(pattern: re.Pattern[str], line: str) -> str:
    for found in reversed(list(pattern.finditer(narrow(line)))):
        line = line[: found.start()] + line[found.end() :]
    return line


def code_points(codes: str) -> float | None:
    """Of "M1 A1", or of the plain number that some schemes print in their place."""
    if re.fullmatch(MARK_CODES, codes):
        return sum(map(float, re.findall(_CODE, codes)))
    return float(codes) if re.fullmatch(r"\d", codes) else None


class StepMark(NamedTuple):
    """The points that a solution prints beside a step, as "……4分", "(4分)" or "M1 A1"."""

    start: int
    end: int
    points: float | None  # None if they cannot be told
    has_leader: bool = False  # a row of dots leads to it
    codes: str = ""
    guidance: str = ""


def step_marks(text: str) -> list[StepMark]:
    if BEFORE_CODES in text:
        rows = re.finditer(f"{BEFORE_CODES}(.*){BEFORE_CODES}(.*)", text)
        return [StepMark(*row.span(), code_points(row[1]), codes=row[1], guidance=row[2]) for row in rows]
    view = narrow(text)
    marks = []
    for found in _STEP_MARK.finditer(view):
        leader = _LEADER.search(view, max(view.rfind("\n", 0, found.start()) + 1, found.start() - 600), found.start())
        start = leader.start() if leader else found.start()
        dots = re.sub(r"\\[lc]?dots|[…⋯]", "...", view[start : found.start()])
        has_leader = len(re.sub(r"[\s$]", "", dots)) > 2
        if found["bracketed"]:
            points = _bracketed_points(found["bracketed"])
        else:  # a number of points that ends a sentence, as in "the mean is 34 分", belongs to it
            ends_line = not view[found.end() :].partition("\n")[0].strip(" .。$;")
            before = view[:start][-1:]
            apart = start < found.start() or before in ("", "\n", ",", "。", ";", ")")
            in_sentence = re.match(rf"[{CJK}=<>+×]", before) and not dots.strip(" $")
            if not (has_leader or (ends_line and apart and not in_sentence)) or re.fullmatch(r"\d\.", before + dots):
                continue
            points = float(found["amount"])
        marks.append(StepMark(start, found.end(), points, has_leader))
    return marks


def text_before(text: str, mark: StepMark, start: int = 0) -> str:
    """Up to a mark, with the formula closed in which its dots begin."""
    words = text[start : mark.start]
    return words.rstrip() + "$" * (words.count("$") % 2 and text.count("$", mark.start, mark.end) % 2)


def _bracketed_points(words: str) -> float | None:
    """Of "2分", "2+2分", "画图4分,结论1分" or "每空1分,共2分"."""
    words = tight(words)
    if total := re.search(rf"共计?{_AMOUNT}分", words):
        return float(total[1])
    if re.search("[给扣得各每]", words):
        return float(first[1]) if (first := re.match(rf"{_AMOUNT}分[,;]", words)) else None
    return sum(map(float, re.findall(rf"{_AMOUNT}(?=分|\+[\d+]+分)", words)))
