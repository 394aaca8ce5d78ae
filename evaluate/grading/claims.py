"""Finds where a reply names its options outright: in boxes, in a statement, or on a line of bare letters."""

import re
from collections import deque
from dataclasses import dataclass, replace

from .boxes import Box
from .choices import JOIN, without_prefix
from .markup import LONGEST, plain
from .options import PrintedOptions

_HEAD = re.compile(
    rf"[(\[【] ?[A-H]{{1,8}} ?[)\]】](?:{JOIN}{{0,6}}\([A-H]\))*"
    rf"|\(?[A-H]{{1,8}}(?![A-Za-z])(?:{JOIN}{{1,6}}[A-H]{{1,8}}(?![A-Za-z]))*"
)
_LABEL = re.compile(r"\(?([A-H])(?![A-Za-z])[ ).:、,*]*")
# What may follow letters that are labels, and not an article, a point or a formula.
_AFTER_LABELS = re.compile(
    r" ?(?:选?项)?(?:正确| ?(?:is|are) correct)?\**(?:$|[.:,;!)(\"”]|-? (?:-|because|since|as\b))"
)
_BEFORE_A_VALUE = re.compile(r" (?:\d|\\frac|\\sqrt)")
_CUE = re.compile(
    r"[【\[] ?(?:最终|正确)?答案 ?[】\]]|<answer>|答案?(?=\**\s?[:：])|(?<=正确)的?选项(?:[是为]|(?=\**[:：]))"
    r"|答案(?:应该|应当|应|就)?(?:[是为选]|(?=\** ?(?:\n|(?-i:[A-H]))))(?:选项)?"
    r"|(?:(?<=[故应题以此，,])|(?<=应[该当]))选(?:择|(?!项))"
    r"|\b(?:answers?|(?:correct|right|best) (?:option|choice)s?)\**(?: (?:to|for) (?:this|the) (?:question|problem))?"
    r"(?: (?:is|are)\b(?: therefore\b)?|\"?(?= ?[:：\n]))",
    re.IGNORECASE,
)
# All that the clause may hold before the cue. Any other word might deny it, or credit it to someone else.
_ASSERTS = re.compile(
    r"(?:\W|_|\b(?:so|thus|therefore|hence|then|and|the|my|our|final|correct|right|best|most|appropriate|eoe)\b"
    r"|\bI (?:think|believe)\b|根据(?:以上|上述)分析"
    r"|所以|因此|综上所述|综上|最终|最后|正确|[本此该]题|这道题|应[该当]?|[故则即的])*",
    re.IGNORECASE,
)
_END_OF_CLAUSE = re.compile(r"[\n.,;:!?，。；：！？．]|\$\$|\\end\{[a-z*]+\}|\\text\{")
_END_TAG = re.compile(r"\s?(?:</answer>|<eo[ae]>)")
_MOST_KEPT = 40


@dataclass(frozen=True)
class Claim:
    letters: frozenset[str]  # empty if what it names is not plainly letters
    start: int
    end: int
    remark: str = ""  # what follows the letters, unless it is the option's own text
    is_asserted: bool = True


def read_claim(text: str, start: int, end: int, options: PrintedOptions, is_boxed: bool = False) -> Claim:
    """`text` is a box's content, or the line after a cue."""
    bare = without_prefix(text).rstrip("* ")
    nothing = Claim(frozenset(), start, end, plain(text))
    if len(text) > LONGEST or (options.spelled_as(text) and not re.fullmatch(r"\(?[A-H]\)?", bare)):
        return nothing  # "AB" or "a" may be an option's value
    if re.fullmatch(r"\(?[a-d]\)?" + "|a?b?c?d?" * is_boxed, bare):
        bare = bare.upper()
    if (label := _LABEL.match(bare)) and not _HEAD.fullmatch(bare):
        text = bare[label.end() :]
        if quoted := options.spelled_as(text) or options.spelled_as(re.sub(r"^(?:- |\()|\)\.?$", "", text)):
            return Claim(frozenset(label[1]), start, end) if label[1] in quoted else nothing
    head = _HEAD.match(bare)
    if head is None:
        return nothing
    letters, rest = re.findall("[A-H]", head[0]), bare[head.end() :]
    is_label = head[0][-1] in ")]】" or _AFTER_LABELS.match(rest) or (is_boxed and _BEFORE_A_VALUE.match(rest))
    is_list_in_doubt = len(letters) > 1 and (len(set(letters)) < len(letters) or rest.startswith((":", ",", " -")))
    return Claim(frozenset(letters), start, end, rest) if is_label and not is_list_in_doubt else nothing


def boxed_claims(boxes: list[Box], options: PrintedOptions) -> list[Claim]:
    return [read_claim(box.content, box.start, box.end, options, is_boxed=True) for box in boxes[-_MOST_KEPT:]]


def stated_claims(reply: str, options: PrintedOptions, start: int = 0) -> list[Claim]:
    claims = []
    for cue in deque(_CUE.finditer(reply, start), maxlen=_MOST_KEPT):
        line, end = _next_line(reply, cue.end())
        clause = _END_OF_CLAUSE.split(reply[max(0, cue.start() - 80) : cue.start()])[-1]
        is_asserted = cue[0][0] in "【[<" or bool(_ASSERTS.fullmatch(clause))
        claims.append(replace(read_claim(_END_TAG.sub(".", line), cue.start(), end, options), is_asserted=is_asserted))
    return claims


def bare_claim(reply: str, options: PrintedOptions) -> Claim | None:
    """A first or last line that is only letters, or one option as it is printed."""
    first, end = _next_line(reply, 0)
    last = reply.rpartition("\n")[2]
    claims = read_claim(first, 0, end, options), read_claim(last, len(reply) - len(last), len(reply), options)
    return next((claim for claim in claims if claim.letters and not claim.remark.strip(".)* ")), None)


def _next_line(reply: str, position: int) -> tuple[str, int]:
    """The first line from here on that has more than markup, and where it ends."""
    for line in re.finditer(r"[^\n]+", reply[position : position + 2 * LONGEST]):
        if re.search(r"\w", plain(line[0])):
            return line[0], position + line.end()
    return "", position
