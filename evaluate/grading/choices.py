"""Marks a multiple-choice reply. If the options that it chooses are not plain, a model reads them."""

import re
from collections import deque
from dataclasses import dataclass, replace

from ..records import READER, Mark, MarkingOptions, Question, Reading, Referral
from .extraction import read_finals
from .keys import JOIN, LONE_LETTER, PrintedOptions, choice_key, key_parts, read_options, without_prefix
from .markup import LONGEST, Box, any_word, locate_boxes, plain
from .replies import may_run_on
from .steps import NO_BOX, stated_credit
from .verdict import Comparer
from .wording import Requirements


@dataclass(frozen=True)
class _Claim:
    letters: frozenset[str]  # empty if what it names is not plainly letters
    start: int
    end: int
    remark: str = ""  # what follows the letters, unless it is the option's own text
    is_asserted: bool = True


@dataclass(frozen=True)
class _Chosen:
    letters: frozenset[str] = frozenset()
    why_unsure: str = ""  # why no rule may mark them
    unboxed: bool = False


def mark_choice(
    question: Question, answer: str, options: MarkingOptions, compare: Comparer, cut_off: bool
) -> Mark | Referral:
    boxes, printed = locate_boxes(answer), read_options(question.text)
    printed = replace(printed, last=max(printed.last, *choice_key(question) or "H"))
    chosen = _read_chosen(answer, boxes, printed, cut_off)
    if chosen is None and boxes:
        chosen = _by_value(question, answer, boxes[-1], printed, compare, cut_off)
    chosen = chosen or _Chosen(why_unsure="no box or plain statement names the options", unboxed=not boxes)
    if _asks_another_question(answer[boxes[0].end if boxes else 0 :], question.text):
        chosen = replace(chosen, why_unsure="the reply runs on into another question")
    letters = "" if chosen.why_unsure else "".join(sorted(chosen.letters))
    if options.strict_box and chosen.unboxed:
        return Mark(0.0, False, letters, NO_BOX, unboxed=True)
    if chosen.why_unsure:
        return Referral("", chosen.why_unsure, key_parts(question), chosen.unboxed, to_reader=True)
    return replace(_mark_letters(question, letters, options), unboxed=chosen.unboxed)


def _by_value(
    question: Question, answer: str, box: Box, printed: PrintedOptions, compare: Comparer, cut_off: bool
) -> _Chosen | None:
    """The one option whose value is boxed."""
    finals = read_finals(answer, 1, question.text)
    if finals.why_unsure or finals.rivals or len(finals.values) != 1 or not printed.texts:
        return None
    context = Requirements(question).context
    same = {letter: compare(text, finals.values[0], context).right for letter, text in printed.texts.items()}
    letters = frozenset(letter for letter, right in same.items() if right)
    if len(letters) != 1 or (None in same.values() and printed.spelled_as(box.content) != letters):
        return None
    return _Chosen(
        letters, _hedge_around(answer, _Claim(letters, box.start, box.end), printed, cut_off, is_boxed=False)
    )


# The mark for the letters that a rule or a reader found


def reader_mark(question: Question, referral: Referral, reading: Reading, options: MarkingOptions) -> Mark:
    mark = _mark_letters(question, reading.letters, options)
    reason = f"{referral.reason}; as {reading.reader} read it: {mark.reason}"
    return replace(mark, reason=reason, marked_by=READER, unboxed=referral.unboxed, reading=reading)


def _mark_letters(question: Question, letters: str, options: MarkingOptions) -> Mark:
    key = choice_key(question) or frozenset()
    if not letters:
        return Mark(0.0, False, "", "no option is chosen")
    if set(letters) == key:
        return Mark(float(question.points), True, letters, f"chose {letters}, as the key does")
    points, reason = 0.0, f"chose {letters}; the key is {''.join(sorted(key))}"
    if options.partial_credit == "stated" and (stated := stated_credit(question, frozenset(letters), key)) is not None:
        points, reason = stated, f"{reason}; the paper's partial credit"
    elif set(letters) < key and options.partial_credit == "stated":
        reason += "; the question states no usable partial_points"
    elif set(letters) < key and options.partial_credit != "none":
        share = 0.5 if options.partial_credit == "half" else len(letters) / len(key)
        points, reason = round(question.points * share, 2), f"{reason}; {options.partial_credit} credit"
    return Mark(points, False, letters, reason)


# Which options the whole reply settles on

_LIST_GAP = re.compile(r"(?:[\s,;、&*+-]|\\\\|and|[Oo]ptions?|[和与及]|选项)*")


def _read_chosen(reply: str, boxes: list[Box], options: PrintedOptions, cut_off: bool = False) -> _Chosen | None:
    """None if the reply names no letters outright."""
    in_boxes = _boxed_claims(boxes, options)
    if lettered := [claim for claim in in_boxes if claim.letters]:
        claim, why_unsure = _last_boxes(reply, lettered, cut_off)
        if not boxes[-1].closed and boxes[-1].end == len(reply):
            why_unsure = "the last box is not closed"
    elif stated := [claim for claim in _stated_claims(reply, options) if claim.letters]:
        claim = next((one for one in reversed(stated) if one.is_asserted), stated[-1])
        why_unsure = "" if claim.is_asserted else "no plain statement names the options"
        if any(one.letters != claim.letters for one in stated):
            why_unsure = "the reply states several answers"
        elif _SUPPOSES.search(_sentence_before(reply, claim.start)):
            why_unsure = "the answer is only supposed"
    elif bare := _bare_claim(reply, options):
        claim = bare
        why_unsure = "the reply names other options too" if _lone_letters(reply, options) - claim.letters else ""
    else:
        return None
    if not lettered and cut_off:
        why_unsure = "the reply was cut off"
    if not lettered and options.texts and not claim.letters <= options.texts.keys():
        why_unsure = "the question has no such option"
    unread = [box for box in in_boxes if not box.letters and (not lettered or box.start > claim.start)]
    if any((options.spelled_as(box.remark) or claim.letters).isdisjoint(claim.letters) for box in unread[-1:]):
        why_unsure = "a box holds another option's value"
    why_unsure = why_unsure or _hedge_around(reply, claim, options, cut_off, is_boxed=bool(lettered))
    return _Chosen(claim.letters, why_unsure, unboxed=not lettered)


def _last_boxes(reply: str, claims: list[_Claim], cut_off: bool) -> tuple[_Claim, str]:
    """The last box or list of boxes, and why the boxes before it leave it unclear."""
    *earlier, last = [one for one in claims if not _DENIES.search(_sentence_before(reply, one.start))] or claims
    while earlier and _is_listed(reply[earlier[-1].end : last.start], earlier[-1], last):
        first = earlier.pop()
        last = replace(last, letters=first.letters | last.letters, start=first.start, remark=first.remark + last.remark)
    rivals = [claim for claim in earlier if claim.letters != last.letters]
    if not rivals:
        return last, ""
    gap = reply[max(rivals[-1].end, last.start - LONGEST) : last.start]
    is_summed_up = all(rival.letters < last.letters for rival in rivals)
    is_final = _FINAL.search(gap[-_NEARBY:]) and not _ADDS_OR_OFFERS.search(gap[-80:])
    is_dropped = _REVISES.search(gap) or _SUPPOSES.search(_sentence_before(reply, rivals[0].start))
    is_revised = len(rivals) == 1 and is_dropped and not _ADDS_OR_OFFERS.search(gap)
    return last, "" if (is_summed_up or is_final or is_revised) and not cut_off else "the boxes disagree"


def _is_listed(gap: str, first: _Claim, rest: _Claim) -> bool:
    is_joined = len(gap) < 40 and _LIST_GAP.fullmatch(plain(gap)) and not _END_OF_SENTENCE.search(gap.replace("\n", ""))
    is_next = first.letters.isdisjoint(rest.letters) if plain(gap) else max(first.letters) < min(rest.letters)
    return bool(is_joined) and len(first.letters) == 1 and is_next


# Where a reply names options outright: in boxes, in a statement, or on a line of bare letters

_HEAD = re.compile(
    rf"[(\[【] ?[A-Z]{{1,8}} ?[)\]】](?:{JOIN}{{0,6}}\([A-Z]\))*"
    rf"|\(?[A-Z]{{1,8}}(?![A-Za-z])(?:{JOIN}{{1,6}}[A-Z]{{1,8}}(?![A-Za-z]))*"
)
_LABEL = re.compile(r"\(?([A-Z])(?![A-Za-z])[ ).:、,*]*")
# What may follow letters that are labels, and not an article, a point or a formula.
_AFTER_LABELS = re.compile(
    r" ?(?:选?项)?(?:正确|是(?:正确|对)的| ?(?:is|are) correct)?\**(?:$|[.:,;!)(\"”]|-? (?:-|because|since|as\b))"
)
_BEFORE_A_VALUE = re.compile(r" (?:\d|\\frac|\\sqrt)")
_CUE = re.compile(
    r"[【\[] ?(?:最终|正确)?答案 ?[】\]]|<answer>|答案?(?=\**\s?[:：])|(?<=正确)的?选项(?:[是为]|(?=\**[:：]))"
    r"|答案(?:应该|应当|应|就)?(?:[是为选]|(?=\** ?(?:\n|(?-i:[A-Z]))))(?:选项)?"
    r"|(?:(?<=[故应题以此，,])|(?<=应[该当]))选(?:择|(?!项))|^选择(?= ?(?-i:[A-Z]))"
    r"|只有(?=(?:选项)? ?(?-i:[A-Z]) ?(?:选?项)?(?:正确|是(?:正确|对)的)[。.]?\s*\Z)|\bSolution:(?= ?Choice_)"
    r"|\b(?:answers?|(?:correct|right|best) (?:option|choice)s?)\**(?: (?:to|for) (?:this|the) (?:question|problem))?"
    r"(?: (?:is|are)\b(?: therefore\b)?|\"?(?= ?[:：\n]))",
    re.IGNORECASE | re.MULTILINE,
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


def _read_claim(text: str, start: int, end: int, options: PrintedOptions, is_boxed: bool = False) -> _Claim:
    """`text` is a box's content, or the line after a cue."""
    bare = without_prefix(text).rstrip("* ")
    nothing = _Claim(frozenset(), start, end, plain(text))
    if len(text) > LONGEST or (options.spelled_as(text) and not re.fullmatch(r"\(?[A-Z]\)?", bare)):
        return nothing  # "AB" or "a" may be an option's value
    if re.fullmatch(r"\(?[a-d]\)?" + "|a?b?c?d?" * is_boxed, bare):
        bare = bare.upper()
    elif (small := re.fullmatch(r"\(?([a-z])[.)] ?(.+)", bare)) and small[1].upper() in options.spelled_as(small[2]):
        return _Claim(frozenset(small[1].upper()), start, end)
    if (label := _LABEL.match(bare)) and not _HEAD.fullmatch(bare):
        text = bare[label.end() :]
        if quoted := options.spelled_as(text) or options.spelled_as(re.sub(r"^(?:- |\()|\)\.?$", "", text)):
            return _Claim(frozenset(label[1]), start, end) if label[1] in quoted else nothing
    head = _HEAD.match(bare)
    if head is None:
        return nothing
    letters, rest = re.findall("[A-Z]", head[0]), bare[head.end() :]
    is_label = head[0][-1] in ")]】" or _AFTER_LABELS.match(rest) or (is_boxed and _BEFORE_A_VALUE.match(rest))
    is_unclear_list = len(letters) > 1 and (len(set(letters)) < len(letters) or rest.startswith((":", ",", " -")))
    is_plain = is_label and not is_unclear_list and max(letters) <= options.last
    return _Claim(frozenset(letters), start, end, rest) if is_plain else nothing


def _boxed_claims(boxes: list[Box], options: PrintedOptions) -> list[_Claim]:
    return [_read_claim(box.content, box.start, box.end, options, is_boxed=True) for box in boxes[-_MOST_KEPT:]]


def _stated_claims(reply: str, options: PrintedOptions, start: int = 0) -> list[_Claim]:
    claims = []
    for cue in deque(_CUE.finditer(reply, start), maxlen=_MOST_KEPT):
        line, end = _next_line(reply, cue.end())
        clause = _END_OF_CLAUSE.split(reply[max(0, cue.start() - 80) : cue.start()])[-1]
        is_asserted = cue[0][0] in "【[<" or bool(_ASSERTS.fullmatch(clause))
        claims.append(replace(_read_claim(_END_TAG.sub(".", line), cue.start(), end, options), is_asserted=is_asserted))
    return claims


def _bare_claim(reply: str, options: PrintedOptions) -> _Claim | None:
    """A first or last line that is only letters, or one option as it is printed."""
    first, end = _next_line(reply, 0)
    last = reply.rpartition("\n")[2]
    claims = _read_claim(first, 0, end, options), _read_claim(last, len(reply) - len(last), len(reply), options)
    return next((claim for claim in claims if claim.letters and not claim.remark.strip(".)* ")), None)


def _next_line(reply: str, position: int) -> tuple[str, int]:
    """The first line from here on that has more than markup, and where it ends."""
    for line in re.finditer(r"[^\n]+", reply[position : position + 2 * LONGEST]):
        if re.search(r"\w", plain(line[0])):
            return line[0], position + line.end()
    return "", position


# Hedges: words around a claim that may take it back. A false alarm only costs a reader's call


_FINAL = any_word("final (?:answer|choice|option)s?|in summary|in conclusion", "最终|综上|故选")
_REVISES = any_word("wait|actually|instead|correction|oops|sorry|re-?check[a-z]*", "等等|更正|改为|改选|重新|不对")
_ADDS_OR_OFFERS = any_word("also|as well|another|too(?! [a-z])|or|alternatively|maybe|perhaps|possibly", "也|还|或")
_SUPPOSES = any_word(
    "if|unless|whether|suppose|assum[a-z]+|try|maybe|perhaps|possibly|might|could|guess|such as|e\\.g"
    "|example|format|some|many",
    "如果|假如|假设|若|也许|可能|或许|猜|例如|比如|格式|有人|有些",
)
_HEDGES = any_word(
    _REVISES.pattern + r"|but|however|hmm+|let me(?! know)|let's|reconsider|reflection|mistaken?|misread"
    r"|retract|scratch|ignore|unsure|not sure|(?:also|equally) (?:correct|right|true|valid)"
    r"|none|neither|cannot (?:be )?(?:tell|de[a-z]+)|no(?=[,.:!]| (?:option|correct|answer))"
    r"|(?:that|this|it|which)(?: answer| choice)?(?: is| was|'s|) (?:wrong|incorrect|false|not|isn't|cannot|can't)",
    r"[?？]|但|然而|不过|其实|实际上|无法[确判]|不确定|有误|撤回|作废|算错|都不|均不|[无有]正确|没有.{0,6}(?:答案|选项)"
    r"|(?:这|答案|选项|说法)(?:显然)?是?(?:错|不正确)|(?:也|同样)是?(?:正确|对|成立)",
)
_CALLS_IT_A_TRAP = any_word("tempt[a-z]*|distractors?|traps?|mislead[a-z]*|confus[a-z]+", "干扰|迷惑|易错|误选|混淆")
_ENDORSES = any_word(
    _ADDS_OR_OFFERS.pattern + "|correct|right|true|holds?|valid|answers?|choose|pick|so|thus|therefore|hence|should",
    "正确|对|成立|符合|答案|选(?!项)|故|所以|因此|应",
)
_CONCLUDES = any_word("answers?|choices?|options?|correct|so|thus|therefore|hence", "答|选|正确|故|所以|因此|综上")
_NUMBERED_QUESTION = re.compile(r"\n\d+[.、．].*\nA[.、．] ?([^\n,，。:：]{1,20})\nB[.、．]")
_NAMES_THE_WRONG = re.compile(
    r"(?:(?:incorrect|wrong) (?:option|choice|answer)s? (?:is|are)|错误的?(?:选项|答案)[是为]?)\W*$"
)
_COURTESY = re.compile(r"\n[^\n]{0,12}(?:Would you like|Do you want|需要我|要我)[^\n]*\Z")
_CALLED_WRONG = re.compile(
    r"\W*(?:(?:is )?(?:wrong|incorrect|false|not right|no\b)|是?(?:错|不正确|不符))", re.IGNORECASE
)
_RUN_OF_LETTERS = re.compile(r"(?<![A-Za-z])(?=[A-D]{2})A?B?C?D?(?![A-Za-z_^])")
_LIST = r"\(?[A-Z]\)?(?:(?:[ ,、和]|and |or )*\(?[A-Z](?![a-z])\)?){0,7}"
_DISMISSED = re.compile(
    rf"(?:\bnot |排除 ?|不选 ?)(?:options? |选项 ?)?({_LIST})(?![A-Za-z])|(?<![A-Za-z])({_LIST}) ?"
    r"(?:(?:is|are) (?:all |both )?(?:wrong|incorrect|false)|fails?\b|[两三]?选?项?[均都]?(?:错|不正确|不符合))"
)
_DENIES = re.compile(
    r"(?:\bnot|n't|\bcannot|\bnever|不可?能是|\bthan|\binstead of|\bexcept|\bout|\beliminate|\bexclude|\breject"
    r"|不是|而非|不[应能]?选|排除|≠)"
    r"(?: be| choose)?(?: option|选项)?[ (*]*$"
)
_LISTED_NEXT = re.compile(rf"(?:{JOIN}|or\b|[或/.]){{1,6}}\(?({LONE_LETTER.pattern})")
_ANOTHER_BEFORE = re.compile(
    r"(?<![A-Za-z])(?:[A-H]|(?<![\d/·])(?<!\d )[I-Z])\)? ?(?:[,、/&和与或] ?|and|or|或者|就是|还是){1,2}[ (*]*$"
)
_END_OF_SENTENCE = re.compile(r"\.(?!\d)|[\n!。！．]")
_UNFINISHED = re.compile(r"[\w,，、:：]\s*\Z")
_NEARBY = 300


def _hedge_around(reply: str, claim: _Claim, options: PrintedOptions, cut_off: bool, is_boxed: bool) -> str:
    """Why the words beside and after a claim may not leave it standing. Empty if they do."""
    lead, tail = _sentence_before(reply, claim.start), reply[claim.end :]
    if _DENIES.search(lead) or _ANOTHER_BEFORE.search(lead):
        return "the words before the choice may change it"
    if options.may_want_the_false:
        if reply.startswith("只有", claim.start):
            return "the option that it calls correct may be one that is not chosen"
        if len(claim.letters) > 1 and re.match("的?选项|correct option", reply[claim.start : claim.end], re.IGNORECASE):
            return "the options that it calls correct may be the ones not chosen"
    elif options.texts and _NAMES_THE_WRONG.search(lead):
        return "the reply calls its own choice wrong"
    if len(tail) > LONGEST:
        return "the reply goes on long after its choice"
    tail = _COURTESY.sub("", tail)
    first, *later = [plain(sentence) for sentence in _END_OF_SENTENCE.split(tail)]
    sentences = [f"{claim.remark} {first}", *(sentence for sentence in later if re.search(r"\w", sentence))]
    after = "\n".join(sentences)
    is_in_passing = _SUPPOSES.search(lead) or (re.search(r"\w", lead) and not _CONCLUDES.search(lead))
    if _HEDGES.search(after) or (is_in_passing and len(sentences) > 1 and not _CONCLUDES.search(first)):
        return "the reply goes on with a hedge"
    if re.search(r"\w", plain(tail)) and (cut_off or (len(tail) > 12 and _UNFINISHED.search(tail))):
        return "the reply breaks off after its choice"
    for other in _stated_claims(reply, options, claim.end):
        if other.is_asserted and claim.letters not in (other.letters, options.spelled_as(other.remark)):
            return "the reply states several answers"
    if options.ending(sentences[-1]) - claim.letters:
        return "the reply ends with another option's text"
    return _hedge_of_letters(sentences, claim, options, is_boxed)


def _asks_another_question(reply: str, question_text: str) -> bool:
    """A model that does not stop may invent a question and answer that."""
    first_options = (found[1].strip("* ") for found in deque(_NUMBERED_QUESTION.finditer(reply), maxlen=20))
    return may_run_on(reply, question_text) or any(option not in question_text for option in first_options)


def _sentence_before(reply: str, position: int) -> str:
    """A sentence may lead into a box on the next line. The bar keeps `plain` from dropping a closing comma."""
    before = reply[max(0, position - _NEARBY) : position]
    before = before.rstrip(" \n$[\\") if reply.startswith("\\", position) else before
    return plain(_END_OF_SENTENCE.split(before)[-1] + "|")[:-1]


def _lone_letters(text: str, options: PrintedOptions) -> set[str]:
    """A letter past the last option counts only where it is listed like one, as in "A and J"."""
    listed = _LISTED_NEXT.match(text)
    return {letter for letter in LONE_LETTER.findall(text) if letter <= options.last} | set(listed[1] if listed else "")


def _hedge_of_letters(sentences: list[str], claim: _Claim, options: PrintedOptions, is_boxed: bool) -> str:
    after = "\n".join(sentences)
    dismissed: set[str] = set()
    if not options.may_want_the_false:
        dismissed.update(re.findall("[A-Z]", " ".join(map("".join, _DISMISSED.findall(after)))))
        if dismissed & claim.letters or _CALLED_WRONG.match(after):
            return "the reply calls its own choice wrong"
    for place, sentence in enumerate(sentences):
        others = _lone_letters(sentence, options).union(*_RUN_OF_LETTERS.findall(sentence))
        # Later sentences may explain a box, as long as they put forward no other option.
        is_aside = (place or not is_boxed) and re.search(r"[^\W\dA-H]", sentence) and not _ENDORSES.search(sentence)
        if others - claim.letters - dismissed and not (
            is_aside and not options.may_want_the_false and (is_boxed or _CALLS_IT_A_TRAP.search(sentence))
        ):
            return "the reply names other options after its choice"
    return ""
