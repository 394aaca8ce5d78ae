"""Finds the final values that a reply gives for a blank or an open question."""

import re
from collections import deque
from dataclasses import dataclass, replace
from itertools import pairwise

from .keys import last_part_number, split_numbered
from .markup import LONGEST, Box, any_word, locate_boxes, plain, split_outside_brackets, squeeze
from .replies import may_run_on


@dataclass(frozen=True)
class FinalValues:
    """`values` has one string for each part of the key, unless there is `why_unsure`."""

    values: tuple[str, ...] = ()
    unboxed: bool = False
    why_unsure: str = ""  # why no rule may mark these
    rivals: tuple[str, ...] = ()  # other boxes, which the reply has not taken back
    steps: tuple[str, ...] = ()  # earlier boxes that are working. They matter only if the answer is wrong
    labels: tuple[str, ...] = ()  # what the line of each box calls it, as in "Edges: [12]", if all have one
    loosely_matched: bool = False  # nothing but their number ties the values to the parts
    repeated: tuple[str, ...] = ()  # the values that a sentence or a tag after the last box gives
    is_closing_claim: bool = False  # a last sentence, such as "k = 4", which nothing calls the answer

    @property
    def shown(self) -> str:
        return "; ".join(value[:LONGEST] for value in self.values)

    @property
    def shown_with_rivals(self) -> str:
        return replace(self, values=(*(one for one in self.rivals if one not in self.values), *self.values)).shown


# The words around a box that say how it is meant


# What follows replaces the boxes before it.
_FINAL = any_word(
    r"(?:final|correct(?:ed)?) (?:answer|result|choice|option)s?|in summary|to summari[sz]e|in conclusion",
    "最终(?:的)?(?:答案|结果|选)|综上|总结|正确答案|更正",
)
_REVISION = any_word(
    r"wait|actually|instead|mistake|correction|oops|sorry|re-?check[a-z]*|reconsider[a-z]*|second thoughts?|should be",
    "等等|更正|改为|改选|重新|算错|有误|应该是|应为",
)
# The reply may no longer stand by the box before it.
_HEDGE = any_word(
    _REVISION.pattern
    + r"|wrong|incorrect|error|no|not|cannot|[a-z]{2,6}n't|but|however|hmm+|let me|retract|withdraw[a-z]*|ignore"
    r"|disregard|scratch|or|alternatively|otherwise|maybe|perhaps|possibl[ey]|also|could|might|unless|rather|reject[a-z]*"
    r"|discard[a-z]*|invalid|fails?|impossible|extraneous|contradict[a-z]*|unsure|which|really|chang[a-z]+",
    "不对|不是|不正确|不成立|不符|不合|不确定|无法|错|但|然而|不过|或|可能|也|舍|撤回|作废|矛盾|否则|其实|实际上|改",
)
_CONCLUSION = any_word("so|thus|hence|therefore|then|final(?:ly)?", "所以|因此|故|从而|则|最终")
_CONDITION = any_word("if|unless|would|were", "若|如果|假如|假设")
# What the same clause says of a value that it does not stand by.
_DISMISSAL = any_word(
    r"not|cannot|[a-z]{2,6}n't|never|reject[a-z]*|discard[a-z]*|exclud[a-z]+|mistake[a-z]*|wrong[a-z]*|incorrect[a-z]*",
    "不是|不可能|不能|不等于|不为|舍|排除|错|误",
)
_ALTERNATIVE = any_word(
    r"or|alternatively|(?:could|might|may) (?:also )?be|possibly|maybe|perhaps", "或|也可能|也许|还是"
)
_ADDITION = any_word(r"also|as well|another", "也|还有|以及")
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
_FORMULA_AFTER = re.compile(
    r"[\d<>≤≥≠±×·/^_+√π!=-]|\\(?!end|\\)[a-z]|[万亿千百]|thousand|million|billion|dozen|squared|cubed"
    r"|(?:divided|multiplied|plus|minus|times|over|out of|to the|(?:more|less|fewer) than)(?: by)? \d"
)
_UNIT_AFTER = re.compile(r"(?:[%°A-Za-zμΩ][A-Za-zμΩ/·]{0,8}(?:\^\{-?\d\})?[ ·/]{0,3}){1,4}|[千厘毫分]?[米克秒升]|度")
_SENTENCE_AFTER = re.compile(r"(?:is|are|as|and|or|in|for|so|if|when|which|with|at|the|[a-z]{5,})\b", re.IGNORECASE)
_SEPARATORS = (re.compile(r";|\\\\"), re.compile(r"[,;、]|\band\b|和"))
_THE_ANSWER_IS = re.compile(r"(?:\b(?:[Tt]he|[Mm]y|[Oo]ur) answer is|答案[是为])[\s:：*$\\\[(]*\Z")
_CORRECTS = any_word(_REVISION.pattern + "|slip|error|wrong|incorrect|corrected", "不对|错了")
_CALLS_IT_AN_ANSWER = any_word("answers?|also|another|alternatively|maybe|perhaps|possibly", "答案|也|还有|另")
_SETS_UP = re.compile(
    r"[%* ]*(?:(?:Let|Suppose|Assume|WLOG|Since|Because|Given|Substitute|Write|Rewrite|Use|Consider|Note|Recall|To"
    r"|We (?:want|need|seek|count|are))\b|[设令由]|假设|因为|已知)"
)
_ENDS_ON_A_RESULT = re.compile(
    r"(?:[=为是]|\b(?:is|are|be)\b) ?[^ =]+(?: [a-z]+)?$|^(?:There (?:is|are)|共有|No\b|All\b)"
)
_LINE_LABEL = re.compile(r"[-*.,; ]*([A-Za-z][A-Za-z ]{2,40}|[\u4e00-\u9fff]{1,12})\** ?:[* ]*")
_BETWEEN_STEPS = re.compile(
    r"\\(?:Rightarrow|Longrightarrow|implies|therefore)(?![a-z])|[⇒⟹∴]|\\\\(?! ?=)(?:\[\w+\])?|\.(?= )"
    r"|\b(?:[Ss]o|[Tt]hus|[Hh]ence|[Tt]herefore)\b,?|所以|因此|解得|故"
)
_BEFORE_A_VALUE = re.compile(r"[=为是]|\b(?:is|are|equals|remains|to)\b(?: (?:therefore|exactly|indeed)\b)?")
_NEXT_BLANK = re.compile(r"(?:第[二三四五2-5]个?空|(?:[Ss]econd|[Tt]hird) blank|[Bb]lank [2-5])[为是填: ]*")
_ALIGNMENT = re.compile(r"\\(?:begin|end)\{(?:aligned|gathered)\}|\\begin\{array\}\{l+\}|&")


def read_finals(reply: str, parts: int, question: str) -> FinalValues:
    boxes = locate_boxes(reply)
    if boxes and _is_a_sentence(boxes[-1].content) and locate_boxes(inside := boxes[-1].content):
        reply = reply[: boxes[-1].start] + inside + reply[boxes[-1].end :]  # a whole solution is boxed
        boxes = locate_boxes(reply)
    finals = _from_last_boxes(reply, boxes, parts, question) if boxes else _from_statement(reply, parts)
    if parts == 1 and may_run_on(reply, question):
        return replace(finals, why_unsure="the reply may run on into another question")
    return finals


def last_step(value: str) -> str:
    """The "x = 7" of "5x = 35 ⇒ x = 7". Empty if the working hedges, or may have other results."""
    text = _ALIGNMENT.sub("", plain(value))
    steps = [step for step in split_outside_brackets(text, _BETWEEN_STEPS)[0] if step]
    if len(value) > LONGEST or not steps or _HEDGE.search(text):
        return ""
    name = re.escape(squeeze(steps[-1].partition("=")[0]))
    has_another_value = any(re.search(rf"(?:^|,){name}=[^=a-z]+(?:,|$)", squeeze(step)) for step in steps[:-1])
    return "" if has_another_value else steps[-1].strip(" ,.")


def last_value(text: str) -> str:
    """What a sentence or a chain of equalities ends on."""
    return _BEFORE_A_VALUE.split(plain(text[-_LONGEST_ENDING:]))[-1].strip(" :*")


def _from_last_boxes(reply: str, boxes: list[Box], parts: int, question: str) -> FinalValues:
    finals = _from_boxes(reply, boxes[-_MOST_BOXES:], parts)
    why_unsure, repeated = (
        _read_afterword(reply[boxes[-1].end :], boxes[-1].content, question)
        if boxes[-1].closed
        else ("the last box is not closed", "")
    )
    why_unsure = "too many boxes" if len(boxes) > _MOST_BOXES else finals.why_unsure or why_unsure
    return replace(
        finals, why_unsure=why_unsure, repeated=_split_into_parts(repeated, parts, True).values if repeated else ()
    )


def _from_statement(reply: str, parts: int) -> FinalValues:
    statements = _find_statements(reply)
    if not statements:
        is_bare = len(reply) < _NEARBY and "\n" not in reply.strip()
        if parts == 1 and (claim := _closing_claim(reply)):
            return FinalValues((claim,), unboxed=True, is_closing_claim=True)
        return (
            _split_into_parts(reply.strip(), parts, True)
            if is_bare
            else FinalValues(unboxed=True, why_unsure="no final answer found")
        )
    finals = _split_into_parts(statements[-1].text, parts, unboxed=True)
    if _HEDGE.search(reply[statements[-1].end :]):
        return replace(finals, why_unsure="the reply goes on after its answer")
    earlier = [statement.text for statement in statements[:-1] if statement.is_heading]
    return replace(finals, rivals=tuple(earlier))


def _from_boxes(reply: str, boxes: list[Box], parts: int) -> FinalValues:
    ends = [0] + [box.end for box in boxes]
    gaps = [reply[max(end, box.start - LONGEST) : box.start] for end, box in zip(ends, boxes, strict=False)]
    starts = [box.start for box in boxes[1:]] + [len(reply)]
    afters = [reply[box.end : min(start, box.end + _NEARBY)] for box, start in zip(boxes, starts, strict=True)]
    first = max((place for place, gap in enumerate(gaps) if _announces_final(gap)), default=0)
    if 1 < len(boxes) - first < parts or (len(boxes) == parts > 1):
        first = 0  # "Finally, part 3"
    kept, steps = list(range(first, len(boxes))), []
    if parts == 1 and len(kept) > 1:
        is_concluded = _concludes(gaps[-1]) and not any(_concludes(gaps[place]) for place in kept[:-1])
        steps = [place for place in kept[:-1] if is_concluded or _is_a_step(boxes[place].content)]
        kept = [place for place in kept if place not in steps]
    working = tuple(boxes[place].content for place in steps)
    gaps, afters = ([texts[place] for place in kept] for texts in (gaps, afters))
    finals = _from_answers([boxes[place] for place in kept], gaps, afters, parts)
    return replace(finals, steps=working, labels=_labels(gaps))


def _from_answers(boxes: list[Box], gaps: list[str], afters: list[str], parts: int) -> FinalValues:
    """`gaps` and `afters` are the texts before and after each box."""
    values = [_with_surroundings(*around) for around in zip(gaps, boxes, afters, strict=True)]
    if any(_is_qualified(gap, after) for gap, after in zip(gaps, afters, strict=True)):
        return FinalValues(tuple(values), why_unsure="the words or signs beside a box may change its meaning")
    if parts == 1:
        return _one_part(values, gaps[1:])
    if len(values) != parts and len({squeeze(plain(value)) for value in values}) == 1:
        return _split_into_parts(values[-1], parts, unboxed=False)
    return _several_parts(values, gaps, parts)


def _announces_final(gap: str) -> bool:
    lead = gap[-_NEARBY:]
    is_final = _FINAL.search(lead) or (_CORRECTS.search(gap) and _concludes(gap))
    return bool(is_final) and not any(other.search(lead) for other in (_ALTERNATIVE, _ADDITION, _CONDITION))


def _concludes(gap: str) -> bool:
    """Whether the box is led in by "the answer is", and nothing makes it one answer of several."""
    lead = gap[-_NEARBY:]
    is_qualified = any(words.search(lead) for words in (_ALTERNATIVE, _ADDITION, _CONDITION, _PART_NUMBER))
    return _THE_ANSWER_IS.search(lead) is not None and not is_qualified


def _is_a_step(content: str) -> bool:
    """Some models box the first sentence of their working."""
    text = plain(content)
    if _CALLS_IT_AN_ANSWER.search(text):
        return False
    return bool(_SETS_UP.match(text)) or (_is_a_sentence(text) and not _ENDS_ON_A_RESULT.search(text))


def _is_a_sentence(text: str) -> bool:
    return len(re.findall(r"(?<![\\A-Za-z])[A-Za-z][a-z]+\b|[\u4e00-\u9fff]{2}", text[:LONGEST])) >= 4


def _labels(gaps: list[str]) -> tuple[str, ...]:
    found = [_LINE_LABEL.fullmatch(plain(gap.rstrip(" \n$[(\\").rpartition("\n")[2][-_NEARBY:])) for gap in gaps]
    return tuple(one[1].lower() for one in found if one) if len(gaps) > 1 and all(found) else ()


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


def _one_part(values: list[str], gaps: list[str]) -> FinalValues:
    """Boxes side by side are one answer, such as two roots."""
    joined, rivals = values[-1], values[:-1]
    for gap in reversed(gaps):
        link = _NAME_BEFORE.sub("", _NEXT_BLANK.sub("", plain(gap))).strip(" ,")
        if link not in ("or", "或", "或者") and not _JOINER.fullmatch(link):
            break
        earlier = rivals.pop()
        if squeeze(plain(earlier)) != squeeze(plain(joined)):
            joined = earlier + (" or " if link.startswith(("or", "或")) else ", ") + joined
    return FinalValues((joined,), rivals=tuple(rivals))


def _several_parts(values: list[str], gaps: list[str], parts: int) -> FinalValues:
    spelled = [squeeze(plain(value)) for value in values]
    if len(values) < parts or not set(spelled[:-parts]) <= set(spelled[-parts:]):
        return FinalValues(tuple(values), why_unsure=f"{len(values)} boxes for {parts} parts")
    values, gaps = values[-parts:], gaps[-parts:]
    numbers = [last_part_number(gap) for gap in gaps]
    is_numbered = numbers == list(range(1, parts + 1))
    # After the next part's number, "but" and "舍去" belong to that part's working.
    afterwords = [_PART_NUMBER.split(plain(gap[:_NEARBY]))[0] if is_numbered else gap[:_NEARBY] for gap in gaps[1:]]
    if any(map(_HEDGE.search, afterwords)) or any(map(_REVISION.search, gaps[1:])):
        return FinalValues(tuple(values), why_unsure="one box may replace another")
    own_numbers = [re.match(r"\((\d)\) ?(?=[^(])", plain(value)) for value in values]
    if all(own_numbers):
        return _split_into_parts(" ".join(values), parts, unboxed=False)
    if any(later < earlier for earlier, later in pairwise(number for number in numbers if number)):
        return FinalValues(tuple(values), why_unsure="the parts are answered out of order")
    is_listed = all(_JOINER.fullmatch(plain(gap)) for gap in gaps[1:])
    is_repeated_whole = spelled[:-parts] in ([], spelled[-parts:])
    may_be_a_step = any(_holds_a_value(gap.partition("\n")[0]) for gap in gaps[1:])
    is_sure = (is_numbered or is_listed) and is_repeated_whole and not may_be_a_step
    return FinalValues(tuple(values), loosely_matched=not is_sure)


def _split_into_parts(text: str, parts: int, unboxed: bool) -> FinalValues:
    """One text that holds every part."""
    if parts == 1:
        return FinalValues((text,), unboxed)
    if len(text) < LONGEST:
        spelled = _ALIGNMENT.sub("", plain(text.strip().replace("\n", ";") if unboxed else text)).strip()
        numbered = split_numbered(spelled.replace("\\\\", ";"))
        if numbered and len(numbered) == parts and last_part_number(spelled[:4]) == 1:
            return FinalValues(tuple(numbered), unboxed)
        for separator in () if numbered or re.match(r"\(1\) ?[^ (,;]", spelled) else _SEPARATORS:
            pieces = split_outside_brackets(spelled, separator)[0]
            if len(pieces) == parts:
                return FinalValues(tuple(pieces), unboxed, loosely_matched=separator is not _SEPARATORS[0])
    return FinalValues((text,), unboxed, why_unsure=f"one answer for {parts} parts")


# Answers that are stated in words, such as "The answer is" and "【答案】"

_STATEMENT_CUE = re.compile(
    r"(?![ \d]|\B[a-z])(?:"  # for speed: no cue begins at a space, a digit or inside a word
    r"(?P<heading>[【\[]\s?(?:最终|正确|参考)?答案\s?[】\]]|<answer>|(?<!\S)####(?= ?-?[\d,.]{1,30}\s{0,9}$))"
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
_OPENS_A_CHECK = re.compile(
    r"[\W_]{0,20}(?:(?:(?:Quick|Sanity) c|C)heck(?:ing)?\b|Verif(?:y|ying|ication)\b|Indeed\b"
    r"|经?检验|验[证算]|代[入回])"
)
_FAILS = re.compile(
    r"≠|\\ne|!=|[✗✘❌?？]|\b(?:so|gives? instead|off|too|try|need)\b"
    r"|(?<![\w)}] )(?<![\w)}])[a-z] ?= ?-?[\d.]+\W*\Z"
)
_NUMERAL = re.compile(r"\d+(?:\.\d+)?")
_AFTER_A_PREPOSITION = re.compile(
    r"\b(of|below|above|under|after|before|within|between|from|for|in|among|with|by|the)"
    r" [$\\(]{0,2}(\d+(?:\.\d+)?)(?![\d/^])"
)
_TWO_CLAIMS = re.compile(r"(?:\b(?:is|are|equals)\b|[为是]).*(?:\b(?:is|are|equals)\b|[为是])")


def _closing_claim(reply: str) -> str:
    """What the last sentence concludes, such as the "k = 4" of "So k = 4", if it ends with a full stop."""
    found = _CLOSING.search(reply[-_LONGEST_ENDING:])
    claim = plain(found["claim"]) if found else ""
    return "" if _HEDGE.search(claim) or _CONDITION.search(claim) else claim


def _read_afterword(afterword: str, boxed: str, question: str) -> tuple[str, str]:
    """Why the text after the last box leaves it unclear; or else the value that it states, which the box must match."""
    afterword = _COURTESY.sub("", afterword).rstrip()
    if _is_a_check(afterword) or _comes_back_to(boxed, afterword):
        return "", ""
    given = set(_NUMERAL.findall(question))
    afterword = _AFTER_A_PREPOSITION.sub(lambda found: found[1] if found[2] in given else found[0], afterword)
    if len(afterword) > _LONGEST_ENDING or _HEDGE.search(afterword):
        return "the reply goes on after its last box, and may take it back", ""
    if not (_holds_a_value(afterword) or _CONCLUSION.search(afterword) or _find_statements(afterword)):
        return "", ""
    again = _REPEATED.fullmatch(plain(afterword))
    if again and not (_holds_a_value(lead := again["lead"]) or _CONDITION.search(lead) or _TWO_CLAIMS.search(lead)):
        return "", re.sub(r"^\([a-e]\) (?=\d)", "", again["value"])
    return "a condition or another value follows the last box", ""


def _is_a_check(afterword: str) -> bool:
    """Such as "Check: 3 - 2 = 1, as required." It holds values, but concludes nothing new."""
    if len(afterword) > 3 * _LONGEST_ENDING or not _OPENS_A_CHECK.match(afterword):
        return False
    text = _OPENS_A_CHECK.sub("", afterword, count=1)
    return not any(words.search(text) for words in (_HEDGE, _CONCLUSION, _STATEMENT_CUE, _FAILS))


def _comes_back_to(boxed: str, afterword: str) -> bool:
    """A reply may box its answer first, then argue for it, and end on the same value."""
    sentences = [one for one in re.split(r"\.(?=\s)|。|\n\n", afterword) if re.search(r"\w", one)]
    if len(sentences) < 3 or _CORRECTS.search(afterword) or _HEDGE.search(sentences[0][:_NEARBY]):
        return False
    ending = sentences[-1]
    is_asserted = _CONCLUSION.search(ending) and not any(one.search(ending) for one in (_HEDGE, _CONDITION))
    return bool(is_asserted) and squeeze(last_value(ending)) == squeeze(last_value(boxed)) != ""


def _holds_a_value(text: str) -> bool:
    """Besides a part's number, a unit's exponent and markup."""
    return bool(re.search(r"[\d<>≤≥≠∈]", re.sub(r"\^\{-?\d\}|</?\w+>", "", _PART_NUMBER.sub("", plain(text)))))
