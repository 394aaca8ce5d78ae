"""Which final values a reply gives for a blank or an open question."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from . import cues
from .boxes import Box, locate_boxes
from .endings import PART_NUMBER, closing_claim, holds_a_value, read_afterword
from .markup import LONGEST, plain, split_outside_brackets, squeeze
from .parts import last_part_number, split_numbered
from .statements import find_statements

_MOST_BOXES = 40
_NEARBY = 80
_NAME_BEFORE = re.compile(
    r"(?:^|[,;:.]|(?<![-+×·/*\d}])(?<!sin|cos|tan|log)(?<!ln|lg) |[\u4e00-\u9fff])"
    r"(?P<name>Δ? ?[A-Za-zα-ω](?:_\{\w+\})?'?(?:\([a-z]\))? ?=)$"
)
_FORMULA_BEFORE = re.compile(
    r"(?:[<>≤≥≠±×·/^_+√-]|\d|[\^_}]\{|\\(?!implies|therefore|iff)[a-z]+ ?\{?"
    r"|\b(?:than|minus|negative)|[大小高低]于|负)$"
)
_OR_BEFORE = re.compile(r"[^ ,].{0,3}(?:\bor|或者?)(?: maybe| perhaps| possibly| even|也?可能是|是)?$")
_FORMULA_AFTER = re.compile(r"[\d<>≤≥≠±×·/^_+√π!=-]|\\(?!end|\\)[a-z]|[万亿千百]|(?:thousand|million|billion)")
_UNIT_AFTER = re.compile(r"(?:[%°A-Za-zμΩ][A-Za-zμΩ/·]{0,8}(?:\^\{-?\d\})?[ ·/]{0,3}){1,4}|[千厘毫分]?[米克秒升]|度")
_SENTENCE_AFTER = re.compile(r"(?:is|are|as|and|or|in|for|so|if|when|which|with|at|the|[a-z]{5,})\b", re.IGNORECASE)
_SEPARATORS = (re.compile(r";|\\\\"), re.compile(r"[,;、]|\band\b|和"))
_NEXT_BLANK = re.compile(r"(?:第[二三四五2-5]个?空|(?:[Ss]econd|[Tt]hird) blank|[Bb]lank [2-5])[为是填: ]*")
_ALIGNMENT = re.compile(r"\\(?:begin|end)\{(?:aligned|gathered)\}|\\begin\{array\}\{l+\}|&")


@dataclass(frozen=True)
class Finals:
    """`values` has one string for each part of the key, unless there is `doubt`."""

    values: tuple[str, ...] = ()
    unboxed: bool = False
    doubt: str = ""  # why no rule may mark these
    rivals: tuple[str, ...] = ()  # other boxes, which the reply has not taken back
    loosely_matched: bool = False  # nothing but their number ties the values to the parts
    repeated: tuple[str, ...] = ()  # the values that a sentence or a tag after the last box gives
    is_closing_claim: bool = False  # a last sentence, such as "k = 4", which nothing calls the answer

    @property
    def shown(self) -> str:
        return "; ".join(value[:LONGEST] for value in self.values)

    @property
    def shown_with_rivals(self) -> str:
        return replace(self, values=(*(one for one in self.rivals if one not in self.values), *self.values)).shown


def read_finals(reply: str, parts: int) -> Finals:
    boxes = locate_boxes(reply)
    if not boxes:
        return _from_statement(reply, parts)
    finals = _from_boxes(reply, boxes[-_MOST_BOXES:], parts)
    doubt, repeated = read_afterword(reply[boxes[-1].end :]) if boxes[-1].closed else ("the last box is not closed", "")
    doubt = "too many boxes" if len(boxes) > _MOST_BOXES else finals.doubt or doubt
    return replace(finals, doubt=doubt, repeated=_share_out(repeated, parts, True).values if repeated else ())


def _from_statement(reply: str, parts: int) -> Finals:
    statements = find_statements(reply)
    if not statements:
        is_bare = len(reply) < _NEARBY and "\n" not in reply.strip()
        if parts == 1 and (claim := closing_claim(reply)):
            return Finals((claim,), unboxed=True, is_closing_claim=True)
        return (
            _share_out(reply.strip(), parts, True) if is_bare else Finals(unboxed=True, doubt="no final answer found")
        )
    finals = _share_out(statements[-1].text, parts, unboxed=True)
    if cues.DOUBT.search(reply[statements[-1].end :]):
        return replace(finals, doubt="the reply goes on after its answer")
    earlier = [statement.text for statement in statements[:-1] if statement.is_heading]
    return replace(finals, rivals=tuple(earlier))


def _from_boxes(reply: str, boxes: list[Box], parts: int) -> Finals:
    ends = [0] + [box.end for box in boxes]
    gaps = [reply[max(end, box.start - LONGEST) : box.start] for end, box in zip(ends, boxes, strict=False)]
    starts = [box.start for box in boxes[1:]] + [len(reply)]
    afters = [reply[box.end : min(start, box.end + _NEARBY)] for box, start in zip(boxes, starts, strict=True)]
    first = max((place for place, gap in enumerate(gaps) if _announces_final(gap)), default=0)
    if 1 < len(boxes) - first < parts or (len(boxes) == parts > 1):
        first = 0  # "Finally, part 3"
    boxes, gaps, afters = boxes[first:], gaps[first:], afters[first:]
    values = [_with_surroundings(*around) for around in zip(gaps, boxes, afters, strict=True)]
    if any(_is_qualified(gap, after) for gap, after in zip(gaps, afters, strict=True)):
        return Finals(tuple(values), doubt="the words or signs beside a box may change its meaning")
    if parts == 1:
        return _one_part(values, gaps[1:])
    if len(values) != parts and len({squeeze(plain(value)) for value in values}) == 1:
        return _share_out(values[-1], parts, unboxed=False)
    return _several_parts(values, gaps, parts)


def _announces_final(gap: str) -> bool:
    lead = gap[-_NEARBY:]
    cue = cues.FINAL.search(lead)
    return bool(cue) and not any(other.search(lead) for other in (cues.ALTERNATIVE, cues.ADDITION, cues.CONDITION))


def _with_surroundings(gap: str, box: Box, after: str) -> str:
    """In "v = [5] m/s" the name and the unit belong to the answer."""
    name = _NAME_BEFORE.search(plain(gap[-_NEARBY:]))
    rest = _same_clause(after.partition("</")[0])
    unit = rest if _UNIT_AFTER.fullmatch(rest) and not _SENTENCE_AFTER.match(rest) else ""
    return f"{name['name'] if name and '=' not in box.content else ''}{box.content} {unit}".strip()


def _same_clause(after: str) -> str:
    return plain(re.split(r"[\n,，;；。]|\.(?!\d)", re.sub(r"\\[,;]", " ", after), maxsplit=1)[0])


def _is_qualified(gap: str, after: str) -> bool:
    line, after = (re.sub(r"</?[a-z_]{1,20}>", "", text) for text in (gap[-_NEARBY:].rpartition("\n")[2], after))
    before = "" if line.rstrip(" $\\([").endswith((".", "。", ",", "，", ";", "；")) else plain(line)
    is_bullet = re.fullmatch(r" *[-+] +(?:\$+|\\\()?", line) is not None
    if cues.DENIAL.search(before) or (_FORMULA_BEFORE.search(before) and not is_bullet):
        return True
    if cues.DISMISSAL.search(re.split("[.,;:]", before)[-1]) or _OR_BEFORE.search(_NAME_BEFORE.sub("", before).strip()):
        return True
    return _FORMULA_AFTER.match(_same_clause(after)) is not None


def _one_part(values: list[str], gaps: list[str]) -> Finals:
    """Boxes side by side are one answer, such as two roots."""
    joined, rivals = values[-1], values[:-1]
    for gap in reversed(gaps):
        link = _NAME_BEFORE.sub("", _NEXT_BLANK.sub("", plain(gap))).strip(" ,")
        if link not in ("or", "或", "或者") and not cues.JOINER.fullmatch(link):
            break
        earlier = rivals.pop()
        if squeeze(plain(earlier)) != squeeze(plain(joined)):
            joined = earlier + (" or " if link.startswith(("or", "或")) else ", ") + joined
    return Finals((joined,), rivals=tuple(rivals))


def _several_parts(values: list[str], gaps: list[str], parts: int) -> Finals:
    spelled = [squeeze(plain(value)) for value in values]
    if len(values) < parts or not set(spelled[:-parts]) <= set(spelled[-parts:]):
        return Finals(tuple(values), doubt=f"{len(values)} boxes for {parts} parts")
    values, gaps = values[-parts:], gaps[-parts:]
    numbers = [last_part_number(gap) for gap in gaps]
    is_numbered = numbers == list(range(1, parts + 1))
    # After the next part's number, "but" and "舍去" belong to that part's working.
    afterwords = [PART_NUMBER.split(plain(gap[:_NEARBY]))[0] if is_numbered else gap[:_NEARBY] for gap in gaps[1:]]
    if any(map(cues.DOUBT.search, afterwords)) or any(map(cues.REVISION.search, gaps[1:])):
        return Finals(tuple(values), doubt="one box may replace another")
    own_numbers = [re.match(r"\((\d)\) ?(?=[^(])", plain(value)) for value in values]
    if all(own_numbers):
        return _share_out(" ".join(values), parts, unboxed=False)
    if any(later < earlier for earlier, later in pairwise(number for number in numbers if number)):
        return Finals(tuple(values), doubt="the parts are answered out of order")
    is_listed = all(cues.JOINER.fullmatch(plain(gap)) for gap in gaps[1:])
    is_repeated_whole = spelled[:-parts] in ([], spelled[-parts:])
    may_be_a_step = any(holds_a_value(gap.partition("\n")[0]) for gap in gaps[1:])
    is_sure = (is_numbered or is_listed) and is_repeated_whole and not may_be_a_step
    return Finals(tuple(values), loosely_matched=not is_sure)


def _share_out(text: str, parts: int, unboxed: bool) -> Finals:
    """One text that holds every part."""
    if parts == 1:
        return Finals((text,), unboxed)
    if len(text) < LONGEST:
        spelled = _ALIGNMENT.sub("", plain(text.strip().replace("\n", ";") if unboxed else text)).strip()
        numbered = split_numbered(spelled.replace("\\\\", ";"))
        if numbered and len(numbered) == parts and last_part_number(spelled[:4]) == 1:
            return Finals(tuple(numbered), unboxed)
        for separator in () if numbered or re.match(r"\(1\) ?[^ (,;]", spelled) else _SEPARATORS:
            pieces = split_outside_brackets(spelled, separator)[0]
            if len(pieces) == parts:
                return Finals(tuple(pieces), unboxed, loosely_matched=separator is not _SEPARATORS[0])
    return Finals((text,), unboxed, doubt=f"one answer for {parts} parts")
