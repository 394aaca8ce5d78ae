"""Marks a blank or an open question: finds the reply's final values, and compares them with the key part by part."""

import re
from collections import deque
from dataclasses import dataclass, replace
from itertools import pairwise

from ..records import Mark, MarkingOptions, Question, Referral
from .compare import POINTER
from .keys import key_parts, last_part_number, split_numbered
from .markup import LONGEST, Box, locate_boxes, plain, split_outside_brackets, squeeze
from .numbers import read_number
from .verdict import Comparer, Verdict, never_right, never_wrong, step_budget
from .votes import award
from .wording import Requirements, are_asked_for, split_label, why_only_a_panel

_MOST_PARTS = 40  # each wrong answer is tried against every part
_UNIT_AT_END = re.compile(r"(?<=[\d}])[A-Za-z%°\u4e00-\u9fff /]+(?:\^\{\d\})?$")


@dataclass(frozen=True)
class _FinalValues:
    """`values` has one string for each part of the key, unless there is `why_unsure`."""

    values: tuple[str, ...] = ()
    unboxed: bool = False
    why_unsure: str = ""  # why no rule may mark these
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


def mark_values(question: Question, answer: str, options: MarkingOptions, compare: Comparer) -> Mark | Referral:
    """`answer` is the reply without its thinking."""
    parts = key_parts(question)
    finals = read_finals(answer, len(parts))
    reason = "--always-verify" if options.always_verify else why_only_a_panel(question)
    if not reason and any(POINTER.search(plain(part)) for part in parts):
        reason = "the key gives no final value for a part"
    if not reason and options.strict_box and finals.unboxed:
        return Mark(0.0, False, finals.shown, "no box, and --strict-box is set", unboxed=True)
    if reason := reason or finals.why_unsure:
        return Referral(finals.shown_with_rivals, reason, parts, finals.unboxed)

    asked = Requirements(question)
    if finals.is_closing_claim and not _answers_the_question(finals.values[0], asked):
        return Referral(finals.shown, "no final answer found", parts, unboxed=True)
    with step_budget():
        verdicts = _judge_parts(parts, finals, asked, compare)
    reasons = [verdict.reason for verdict in verdicts]
    if len(verdicts) > 1:
        reasons = [f"part {place}: {reason}" for place, reason in enumerate(reasons, 1)]
    if any(verdict.right is None for verdict in verdicts):
        return Referral(finals.shown_with_rivals, "; ".join(reasons), parts, finals.unboxed)
    right = sum(bool(verdict.right) for verdict in verdicts)
    points = round(award(question.points, right, len(parts)), 2) if right < len(parts) else float(question.points)
    return Mark(points, right == len(parts), finals.shown, "; ".join(reasons), unboxed=finals.unboxed)


def _judge_parts(parts: tuple[str, ...], finals: _FinalValues, asked: Requirements, compare: Comparer) -> list[Verdict]:
    units = asked.blank_units if len(asked.blank_units) == len(parts) else ("",) * len(parts)

    def judge(place: int, value: str) -> Verdict:
        return _judge_value(parts[place], value, units[place], asked, compare)

    verdicts = [judge(place, value) for place, value in enumerate(finals.values)]
    if finals.is_closing_claim:
        return [never_wrong(verdicts[0], "the last sentence may not be the final answer")]
    labels = [label for value in finals.values if (label := split_label(plain(value))[0])]
    if (
        len(labels) > 1
        and not are_asked_for(labels, asked.context.wording)
        and tuple(map(plain, parts)) != tuple(map(plain, finals.values))
    ):
        return [Verdict(None, "it is not clear which answer is for which part")]
    repeated = enumerate(finals.repeated, len(parts) - len(finals.repeated))  # all the parts, or the last
    if any(judge(place, value).right != verdicts[place].right for place, value in repeated):
        return [Verdict(None, "another value follows the last box")]
    if finals.rivals:
        others = [*finals.rivals, ", ".join([*finals.rivals, *finals.values])]
        # Every box must be right, or else none of them, alone or together.
        others = others[:-1] if verdicts[0].right else others
        if len(parts) > 1 or any(judge(0, other).right != verdicts[0].right for other in others):
            return [Verdict(None, "the reply gives several answers")]
    for place, value in enumerate(finals.values):
        if verdicts[place].right is not False or len(parts) == 1:
            continue
        if finals.loosely_matched or len(parts) > _MOST_PARTS:
            verdicts[place] = Verdict(None, "it is not clear which answer is for this part")
        elif any(not verdicts[other].right and judge(other, value).right for other in range(len(parts))):
            verdicts[place] = Verdict(None, "this is the answer to another part")
    return verdicts


def _judge_value(key: str, value: str, unit: str, asked: Requirements, compare: Comparer) -> Verdict:
    name, rest = _split_claim(value)
    if len(name) > 1 and "=" not in key and asked.asks_for(name):
        value = rest
    is_same_form = _is_same_form(plain(key), plain(value))
    if unit and read_number(plain(key)) and not plain(key).endswith("%") and not _is_bare(value):
        key = f"{plain(key)} {unit}"  # the paper prints the unit after the blank, and the reply repeats it
    verdict = compare(key, value, asked.context)
    if verdict.right is None and _is_bare(key) != _is_bare(value) and len(key + value) < LONGEST and asked.asked_unit:
        amounts = [_UNIT_AT_END.sub("", plain(text)) for text in (key, value)]
        in_full = [f"{plain(text)} {asked.asked_unit}" if _is_bare(text) else text for text in (key, value)]
        # Both, since "2 hours" does not say how many minutes that is.
        if all(compare(one, other, asked.context).right for one, other in (amounts, in_full)):
            verdict, is_same_form = Verdict(True, "the key, in the unit that is asked for"), _is_same_form(*amounts)
    if verdict.right and not is_same_form and asked.form:
        verdict = never_right(verdict, "an equal value, but the question asks for a particular form")
    if verdict.right is False and asked.open_ended_key:
        verdict = never_wrong(verdict, "not the key, but the question may have other right answers")
    return verdict


def _split_claim(text: str) -> tuple[str, str]:
    """("a+b", "3") for "a + b = 3". The name is empty if there is none."""
    name, *rest = re.split("的值[为是]|[=为是]", plain(text), maxsplit=1)
    return (squeeze(name), rest[0]) if rest and len(text) <= LONGEST else ("", text)


def _answers_the_question(claim: str, asked: Requirements) -> bool:
    name, label = _split_claim(claim)[0], split_label(claim)[0]
    return bool(name and asked.asks_for(name)) or bool(label and are_asked_for([label], asked.context.wording))


def _is_bare(value: str) -> bool:
    number = read_number(plain(value).rpartition("=")[2])
    return number is not None and number.face is None


def _is_same_form(key: str, value: str) -> bool:
    """For equal values: the same signs, though terms and factors may change places."""
    if squeeze(key) == squeeze(value):
        return True
    key, value = (re.sub(r"^[A-Za-z](?:_\{\w+\})? ?[=∈]", "", text) for text in (key, value))
    signs = [sorted(re.sub(r"[ +{}×·*]", "", text.replace(r"\frac", "/"))) for text in (key, value)]
    return signs[0] == signs[1] and "=" not in key


# The words around a box that say how it is meant


def _any_of(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z])(?:{english})(?![A-Za-z])|{chinese}", re.IGNORECASE)


# What follows replaces the boxes before it.
_FINAL = _any_of(
    r"(?:final|correct(?:ed)?) (?:answer|result|choice|option)s?|in summary|to summari[sz]e|in conclusion",
    "最终(?:的)?(?:答案|结果|选)|综上|总结|正确答案|更正",
)
_REVISION = _any_of(
    r"wait|actually|instead|mistake|correction|oops|sorry|re-?check[a-z]*|reconsider[a-z]*|second thoughts?|should be",
    "等等|更正|改为|改选|重新|算错|有误|应该是|应为",
)
# The reply may no longer stand by the box before it.
_HEDGE = _any_of(
    _REVISION.pattern
    + r"|wrong|incorrect|error|no|not|cannot|[a-z]{2,6}n't|but|however|hmm+|let me|retract|withdraw[a-z]*|ignore"
    r"|disregard|scratch|or|alternatively|otherwise|maybe|perhaps|possibl[ey]|also|could|might|unless|rather|reject[a-z]*"
    r"|discard[a-z]*|invalid|fails?|impossible|extraneous|contradict[a-z]*|unsure|which|really|chang[a-z]+",
    "不对|不是|不正确|不成立|不符|不合|不确定|无法|错|但|然而|不过|或|可能|也|舍|撤回|作废|矛盾|否则|其实|实际上|改",
)
_CONCLUSION = _any_of("so|thus|hence|therefore|then|final(?:ly)?", "所以|因此|故|从而|则|最终")
_CONDITION = _any_of("if|unless|would|were", "若|如果|假如|假设")
# What the same clause says of a value that it does not stand by.
_DISMISSAL = _any_of(
    r"not|cannot|[a-z]{2,6}n't|never|reject[a-z]*|discard[a-z]*|exclud[a-z]+|mistake[a-z]*|wrong[a-z]*|incorrect[a-z]*",
    "不是|不可能|不能|不等于|不为|舍|排除|错|误",
)
_ALTERNATIVE = _any_of(
    r"or|alternatively|(?:could|might|may) (?:also )?be|possibly|maybe|perhaps", "或|也可能|也许|还是"
)
_ADDITION = _any_of(r"also|as well|another", "也|还有|以及")
_DENIAL = re.compile(
    r"(?:\bnot|n't|\brather than|\binstead of|不是|而非|不选|排除|≠)(?: be)?(?: option)?$", re.IGNORECASE
)
# Nothing but a list's punctuation.
_JOINER = re.compile(r"(?:[\s,;、&.*+-]|\\\\|and|options?|和|与|及|选项)*", re.IGNORECASE)


# Which final values a reply gives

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


def read_finals(reply: str, parts: int) -> _FinalValues:
    boxes = locate_boxes(reply)
    if not boxes:
        return _from_statement(reply, parts)
    finals = _from_boxes(reply, boxes[-_MOST_BOXES:], parts)
    why_unsure, repeated = (
        _read_afterword(reply[boxes[-1].end :]) if boxes[-1].closed else ("the last box is not closed", "")
    )
    why_unsure = "too many boxes" if len(boxes) > _MOST_BOXES else finals.why_unsure or why_unsure
    return replace(
        finals, why_unsure=why_unsure, repeated=_split_into_parts(repeated, parts, True).values if repeated else ()
    )


def _from_statement(reply: str, parts: int) -> _FinalValues:
    statements = _find_statements(reply)
    if not statements:
        is_bare = len(reply) < _NEARBY and "\n" not in reply.strip()
        if parts == 1 and (claim := _closing_claim(reply)):
            return _FinalValues((claim,), unboxed=True, is_closing_claim=True)
        return (
            _split_into_parts(reply.strip(), parts, True)
            if is_bare
            else _FinalValues(unboxed=True, why_unsure="no final answer found")
        )
    finals = _split_into_parts(statements[-1].text, parts, unboxed=True)
    if _HEDGE.search(reply[statements[-1].end :]):
        return replace(finals, why_unsure="the reply goes on after its answer")
    earlier = [statement.text for statement in statements[:-1] if statement.is_heading]
    return replace(finals, rivals=tuple(earlier))


def _from_boxes(reply: str, boxes: list[Box], parts: int) -> _FinalValues:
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
        return _FinalValues(tuple(values), why_unsure="the words or signs beside a box may change its meaning")
    if parts == 1:
        return _one_part(values, gaps[1:])
    if len(values) != parts and len({squeeze(plain(value)) for value in values}) == 1:
        return _split_into_parts(values[-1], parts, unboxed=False)
    return _several_parts(values, gaps, parts)


def _announces_final(gap: str) -> bool:
    lead = gap[-_NEARBY:]
    cue = _FINAL.search(lead)
    return bool(cue) and not any(other.search(lead) for other in (_ALTERNATIVE, _ADDITION, _CONDITION))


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
    if _DENIAL.search(before) or (_FORMULA_BEFORE.search(before) and not is_bullet):
        return True
    if _DISMISSAL.search(re.split("[.,;:]", before)[-1]) or _OR_BEFORE.search(_NAME_BEFORE.sub("", before).strip()):
        return True
    return _FORMULA_AFTER.match(_same_clause(after)) is not None


def _one_part(values: list[str], gaps: list[str]) -> _FinalValues:
    """Boxes side by side are one answer, such as two roots."""
    joined, rivals = values[-1], values[:-1]
    for gap in reversed(gaps):
        link = _NAME_BEFORE.sub("", _NEXT_BLANK.sub("", plain(gap))).strip(" ,")
        if link not in ("or", "或", "或者") and not _JOINER.fullmatch(link):
            break
        earlier = rivals.pop()
        if squeeze(plain(earlier)) != squeeze(plain(joined)):
            joined = earlier + (" or " if link.startswith(("or", "或")) else ", ") + joined
    return _FinalValues((joined,), rivals=tuple(rivals))


def _several_parts(values: list[str], gaps: list[str], parts: int) -> _FinalValues:
    spelled = [squeeze(plain(value)) for value in values]
    if len(values) < parts or not set(spelled[:-parts]) <= set(spelled[-parts:]):
        return _FinalValues(tuple(values), why_unsure=f"{len(values)} boxes for {parts} parts")
    values, gaps = values[-parts:], gaps[-parts:]
    numbers = [last_part_number(gap) for gap in gaps]
    is_numbered = numbers == list(range(1, parts + 1))
    # After the next part's number, "but" and "舍去" belong to that part's working.
    afterwords = [_PART_NUMBER.split(plain(gap[:_NEARBY]))[0] if is_numbered else gap[:_NEARBY] for gap in gaps[1:]]
    if any(map(_HEDGE.search, afterwords)) or any(map(_REVISION.search, gaps[1:])):
        return _FinalValues(tuple(values), why_unsure="one box may replace another")
    own_numbers = [re.match(r"\((\d)\) ?(?=[^(])", plain(value)) for value in values]
    if all(own_numbers):
        return _split_into_parts(" ".join(values), parts, unboxed=False)
    if any(later < earlier for earlier, later in pairwise(number for number in numbers if number)):
        return _FinalValues(tuple(values), why_unsure="the parts are answered out of order")
    is_listed = all(_JOINER.fullmatch(plain(gap)) for gap in gaps[1:])
    is_repeated_whole = spelled[:-parts] in ([], spelled[-parts:])
    may_be_a_step = any(_holds_a_value(gap.partition("\n")[0]) for gap in gaps[1:])
    is_sure = (is_numbered or is_listed) and is_repeated_whole and not may_be_a_step
    return _FinalValues(tuple(values), loosely_matched=not is_sure)


def _split_into_parts(text: str, parts: int, unboxed: bool) -> _FinalValues:
    """One text that holds every part."""
    if parts == 1:
        return _FinalValues((text,), unboxed)
    if len(text) < LONGEST:
        spelled = _ALIGNMENT.sub("", plain(text.strip().replace("\n", ";") if unboxed else text)).strip()
        numbered = split_numbered(spelled.replace("\\\\", ";"))
        if numbered and len(numbered) == parts and last_part_number(spelled[:4]) == 1:
            return _FinalValues(tuple(numbered), unboxed)
        for separator in () if numbered or re.match(r"\(1\) ?[^ (,;]", spelled) else _SEPARATORS:
            pieces = split_outside_brackets(spelled, separator)[0]
            if len(pieces) == parts:
                return _FinalValues(tuple(pieces), unboxed, loosely_matched=separator is not _SEPARATORS[0])
    return _FinalValues((text,), unboxed, why_unsure=f"one answer for {parts} parts")


# Answers that are stated in words, such as "The answer is" and "【答案】"

_STATEMENT_CUE = re.compile(
    r"(?![ \d]|\B[a-z])(?:"  # for speed: no cue begins at a space, a digit or inside a word
    r"(?P<heading>[【\[]\s?(?:最终|正确|参考)?答案\s?[】\]]|<answer>|(?<![^\n])####(?= ?-?[\d,.]{1,30}\s{0,9}$))"
    r"|\banswers?\**(?: to (?:this|the) (?:question|problem))?"
    r"(?: (?:is|are|(?:should|must|would|will) be)\b(?: (?:therefore|thus|then|actually)\b)?|\"? ?[:：]|(?= ?\n))"
    r"|\b(?:correct|right|best|final) (?:option|choice)s?\**(?: (?:is|are)\b| ?[:：])"
    r"|\bAns[.:：]|答[:：]|答案\**(?:应该|应当|应|就)?(?:[是为]|选(?!项)|\s?[:：]|(?= ?\n)))",
    re.IGNORECASE,
)
_NOT_MEANT = re.compile(
    r"(?:\b(?:if|whether|doubt|not sure|n't think|suppose|assume|assuming|unless)\b[\w ]{0,20}"
    r"|(?:如果|假设|假如|若)\w{0,4}"
    r"|\b(?:wrong|incorrect|not the|not) |错误的?|不只?|排除的|\bwould give [^.;]{1,16})$",
    re.IGNORECASE,
)
_END_OF_ANSWER = re.compile(r"<eoa>(?!\s*[(（]\w{1,3}[)）])|</answer>")  # some replies close each part
_MOST_STATEMENTS = 20


@dataclass(frozen=True)
class _Statement:
    text: str  # what follows the cue, up to the end of the answer
    end: int
    is_heading: bool  # such as "【答案】", and not a phrase in a sentence


def _find_statements(reply: str) -> list[_Statement]:
    """The last few, in order."""
    statements = []
    for cue in deque(_STATEMENT_CUE.finditer(reply), maxlen=_MOST_STATEMENTS):
        if not _NOT_MEANT.search(reply[max(0, cue.start() - 30) : cue.start()]):
            whole = _END_OF_ANSWER.split(reply[cue.end() : cue.end() + LONGEST], maxsplit=1)[0]
            text = whole.replace("<eoa>", "").lstrip(" \t\r\n:：*,，\u3000").rstrip()
            statements.append(_Statement(text, cue.end() + len(whole), bool(cue["heading"])))
    return statements


# How a reply ends: with a closing sentence, with its boxed value once more, or with a hedge

_PART_NUMBER = re.compile(r"\(\d\)|[①-⑳]|^\d[.)](?!\d)|[Pp]art \d")
_LONGEST_ENDING = 200
_CLOSING = re.compile(
    r"(?:^|[\n。]|\. )[ *]*(?:因此|所以|故|综上(?:所述)?|Therefore|Thus|Hence|So\b)[,， ]*"
    r"(?P<claim>(?:[^\n。.]|\.(?=\d))+)[。.][\s*]*$"
)
_REPEATED = re.compile(
    r"(?P<lead>.*(?:\b(?:is|are|equals)\b(?: given by| equal to)?|[为是:]|<answer>|####))"
    r" ?(?P<value>[^<]+?) ?(?:</answer>)?"
)
_COURTESY = re.compile(
    r"\bLet me know if you(?:'d| would| have| need| want)[a-zA-Z ']{1,120}[.!]"
    r"|\bI hope (?:it is correct|this helps)[.!]"
    r"|^[$\\)* ]{0,6}is (?:the|our|my) final answer\."
)
_TWO_CLAIMS = re.compile(r"(?:\b(?:is|are|equals)\b|[为是]).*(?:\b(?:is|are|equals)\b|[为是])")


def _closing_claim(reply: str) -> str:
    """What the last sentence concludes, such as the "k = 4" of "So k = 4", if it ends with a full stop."""
    found = _CLOSING.search(reply[-_LONGEST_ENDING:])
    claim = plain(found["claim"]) if found else ""
    return "" if _HEDGE.search(claim) or _CONDITION.search(claim) else claim


def _read_afterword(afterword: str) -> tuple[str, str]:
    """Why the text after the last box leaves it unclear; or else the value that it states, which the box must match."""
    afterword = _COURTESY.sub("", afterword).rstrip()
    if len(afterword) > _LONGEST_ENDING or _HEDGE.search(afterword):
        return "the reply goes on after its last box, and may take it back", ""
    if not (_holds_a_value(afterword) or _CONCLUSION.search(afterword) or _find_statements(afterword)):
        return "", ""
    again = _REPEATED.fullmatch(plain(afterword))
    if again and not (_holds_a_value(lead := again["lead"]) or _CONDITION.search(lead) or _TWO_CLAIMS.search(lead)):
        return "", again["value"]
    return "a condition or another value follows the last box", ""


def _holds_a_value(text: str) -> bool:
    """Besides a part's number, a unit's exponent and markup."""
    return bool(re.search(r"[\d<>≤≥≠∈]", re.sub(r"\^\{-?\d\}|</?\w+>", "", _PART_NUMBER.sub("", plain(text)))))
