"""The words around a claim that may take it back. A false alarm only costs a reader's call."""

import re
from collections import deque

from .choices import LONE_LETTER
from .claims import Claim, stated_claims
from .markup import LONGEST, plain
from .options import PrintedOptions


def _words(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z])(?:{english})(?![A-Za-z])|{chinese}", re.IGNORECASE)


FINAL = _words("final (?:answer|choice|option)s?|in summary|in conclusion", "最终|综上|故选")
REVISES = _words("wait|actually|instead|correction|oops|sorry|re-?check[a-z]*", "等等|更正|改为|改选|重新|不对")
ADDS_OR_OFFERS = _words("also|as well|another|too(?! [a-z])|or|alternatively|maybe|perhaps|possibly", "也|还|或")
SUPPOSES = _words(
    "if|unless|whether|suppose|assum[a-z]+|try|maybe|perhaps|possibly|might|could|guess|such as|e\\.g"
    "|example|format|some|many",
    "如果|假如|假设|若|也许|可能|或许|猜|例如|比如|格式|有人|有些",
)
_DOUBTS = _words(
    REVISES.pattern + r"|but|however|hmm+|let me(?! know)|let's|reconsider|reflection|mistaken?|misread"
    r"|retract|scratch|ignore|unsure|not sure|(?:also|equally) (?:correct|right|true|valid)"
    r"|none|neither|cannot (?:be )?(?:tell|de[a-z]+)|no(?=[,.:!]| (?:option|correct|answer))"
    r"|(?:that|this|it|which)(?: answer| choice)?(?: is| was|'s|) (?:wrong|incorrect|false|not|isn't|cannot|can't)",
    r"[?？]|但|然而|不过|其实|实际上|无法[确判]|不确定|有误|撤回|作废|算错|都不|均不|[无有]正确|没有.{0,6}(?:答案|选项)"
    r"|(?:这|答案|选项|说法)(?:显然)?是?(?:错|不正确)|(?:也|同样)是?(?:正确|对|成立)",
)
_ENDORSES = _words(
    ADDS_OR_OFFERS.pattern + "|correct|right|true|holds?|valid|answers?|choose|pick|so|thus|therefore|hence|should",
    "正确|对|成立|符合|答案|选(?!项)|故|所以|因此|应",
)
_CONCLUDES = _words("answers?|choices?|options?|correct|so|thus|therefore|hence", "答|选|正确|故|所以|因此|综上")
_QUESTION_HEADING = re.compile(
    r"\n(?:(?:Next q|Q)uestion|Problem|Q|Human|User|问题|题目|下一题) ?\d*[:：]\s{0,4}(.+)"
    r"|\n\d+[.、．].*\nA[.、．] ?([^\n,，。:：]{1,20})\nB[.、．]"
)
_NAMES_THE_WRONG = re.compile(
    r"(?:(?:incorrect|wrong) (?:option|choice|answer)s? (?:is|are)|错误的?(?:选项|答案)[是为]?)\W*$"
)
_COURTESY = re.compile(r"\n[^\n]{0,12}(?:Would you like|Do you want|需要我|要我)[^\n]*\Z")
_CALLED_WRONG = re.compile(
    r"\W*(?:(?:is )?(?:wrong|incorrect|false|not right|no\b)|是?(?:错|不正确|不符))", re.IGNORECASE
)
_RUN_OF_LETTERS = re.compile(r"(?<![A-Za-z])(?=[A-D]{2})A?B?C?D?(?![A-Za-z_^])")
_LIST = r"\(?[A-H]\)?(?:(?:[ ,、和]|and |or )*\(?[A-H](?![a-z])\)?){0,7}"
_DISMISSED = re.compile(
    rf"(?:\bnot |排除 ?|不选 ?)(?:options? |选项 ?)?({_LIST})(?![A-Za-z])|(?<![A-Za-z])({_LIST}) ?"
    r"(?:(?:is|are) (?:all |both )?(?:wrong|incorrect|false)|fails?\b|[两三]?选?项?[均都]?(?:错|不正确|不符合))"
)
DENIES = re.compile(
    r"(?:\bnot|n't|\bcannot|\bnever|不可?能是|\bthan|\binstead of|\bexcept|\bout|\beliminate|\bexclude|\breject"
    r"|不是|而非|不[应能]?选|排除|≠)"
    r"(?: be| choose)?(?: option|选项)?[ (*]*$"
)
_ANOTHER_BEFORE = re.compile(r"(?<![A-Za-z])[A-H]\)? ?(?:[,、/&和与或] ?|and|or|或者|就是|还是){1,2}[ (*]*$")
END_OF_SENTENCE = re.compile(r"\.(?!\d)|[\n!。！．]")
_UNFINISHED = re.compile(r"[\w,，、:：]\s*\Z")
NEARBY = 300


def doubt_around(reply: str, claim: Claim, options: PrintedOptions, cut_off: bool, is_boxed: bool) -> str:
    """Why the words beside and after a claim may not leave it standing. Empty if they do."""
    lead, tail = sentence_before(reply, claim.start), reply[claim.end :]
    if DENIES.search(lead) or _ANOTHER_BEFORE.search(lead):
        return "the words before the choice may change it"
    if options.may_want_the_false:
        if len(claim.letters) > 1 and re.match("的?选项|correct option", reply[claim.start : claim.end], re.IGNORECASE):
            return "the options that it calls correct may be the ones not chosen"
    elif options.texts and _NAMES_THE_WRONG.search(lead):
        return "the reply calls its own choice wrong"
    if len(tail) > LONGEST:
        return "the reply goes on long after its choice"
    tail = _COURTESY.sub("", tail)
    first, *later = [plain(sentence) for sentence in END_OF_SENTENCE.split(tail)]
    sentences = [f"{claim.remark} {first}", *(sentence for sentence in later if re.search(r"\w", sentence))]
    after = "\n".join(sentences)
    is_in_passing = SUPPOSES.search(lead) or (re.search(r"\w", lead) and not _CONCLUDES.search(lead))
    if _DOUBTS.search(after) or (is_in_passing and len(sentences) > 1 and not _CONCLUDES.search(first)):
        return "the reply goes on with a doubt"
    if re.search(r"\w", plain(tail)) and (cut_off or (len(tail) > 12 and _UNFINISHED.search(tail))):
        return "the reply breaks off after its choice"
    for other in stated_claims(reply, options, claim.end):
        if other.is_asserted and claim.letters not in (other.letters, options.spelled_as(other.remark)):
            return "the reply states several answers"
    if options.ending(sentences[-1]) - claim.letters:
        return "the reply ends with another option's text"
    return _doubt_of_letters(sentences, claim, options, is_boxed)


def asks_another_question(reply: str, question_text: str) -> bool:
    """A model that does not stop may invent a question and answer that."""
    headings = deque(_QUESTION_HEADING.finditer(reply), maxlen=20)
    return any((heading[1] or heading[2]).strip("* ")[:40] not in question_text for heading in headings)


def sentence_before(reply: str, position: int) -> str:
    """A sentence may lead into a box on the next line. The bar keeps `plain` from dropping a closing comma."""
    before = reply[max(0, position - NEARBY) : position]
    before = before.rstrip(" \n$[\\") if reply.startswith("\\", position) else before
    return plain(END_OF_SENTENCE.split(before)[-1] + "|")[:-1]


def _doubt_of_letters(sentences: list[str], claim: Claim, options: PrintedOptions, is_boxed: bool) -> str:
    after = "\n".join(sentences)
    dismissed: set[str] = set()
    if not options.may_want_the_false:
        dismissed.update(re.findall("[A-H]", " ".join(map("".join, _DISMISSED.findall(after)))))
        if dismissed & claim.letters or _CALLED_WRONG.match(after):
            return "the reply calls its own choice wrong"
    for place, sentence in enumerate(sentences):
        others = set(LONE_LETTER.findall(sentence)).union(*_RUN_OF_LETTERS.findall(sentence))
        # Later sentences may explain a box, as long as they put forward no other option.
        is_aside = place and re.search(r"[^\W\dA-H]", sentence) and not _ENDORSES.search(sentence)
        if others - claim.letters - dismissed and not (is_boxed and is_aside and not options.may_want_the_false):
            return "the reply names other options after its choice"
    return ""
