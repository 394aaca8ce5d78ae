"""Grading a PolyMath reply, with numbers as each language writes them."""

import re
import unicodedata
from dataclasses import dataclass, replace

from ...grading import find_boxes, warm_up
from ...grading.compare import compare_values
from ...grading.markup import plain
from ...grading.verdict import Verdict
from ...records import Mark, Question, Referral, Reply
from ..scores import counted_as_wrong

THINKING, ANSWER = "thinking_lang_cons", "answer_lang_cons"
TOLERANCE = 1e-4


@dataclass(frozen=True)
class WarmUp:
    language: str

    def __call__(self) -> None:
        from .languages import load_detector

        warm_up()
        load_detector(self.language)


def consistency(question: Question, reply: Reply) -> dict[str, bool]:
    from .languages import is_consistent

    language = question.extra["language"]
    return {THINKING: is_consistent(reply.reasoning, language), ANSWER: is_consistent(reply.text, language)}


def mark_reply(question: Question, reply: Reply, always_verify: bool, verify: bool) -> Mark | Referral:
    boxes = find_boxes(reply.text)
    verdict = Verdict(None, "--always-verify")
    if boxes and not always_verify:
        verdict = compare_answer(question.answer[0], boxes[0], question.extra["language"], question.text)
    result = replace(with_verdict(question, reply, verdict), figures=consistency(question, reply))
    return result if verify or isinstance(result, Mark) else counted_as_wrong(result)


def with_verdict(question: Question, reply: Reply, verdict: Verdict) -> Mark | Referral:
    boxes = find_boxes(reply.text)
    if not boxes:
        return Mark(0.0, False, "", "the answer has no box" if reply.text.strip() else "the answer is empty")
    if verdict.right is None:
        return Referral(boxes[0][:300], verdict.reason, question.answer)
    return Mark(question.points * verdict.right, verdict.right, boxes[0][:300], verdict.reason)


def compare_answer(key: str, answer: str, language: str, question: str = "") -> Verdict:
    """In German, 1.500 is 1500 by local custom and 1.5 by the custom of most models, so either reading counts."""

    answer = without_words(answer, key)
    is_list = "," in key and not number_readings(key, language)
    keys = number_readings(key, language)[:1] if "," in key else []
    readings = [] if is_list else number_readings(answer, language)
    verdicts = [
        compare_values(wanted, given, relative_tolerance=TOLERANCE, question=question)
        for wanted in keys or [key]
        for given in readings or [western_digits(answer)]
    ]
    if keys and not any(verdict.right for verdict in verdicts) and "," in answer and not readings:
        verdicts.append(
            compare_values(key, western_digits(answer), relative_tolerance=TOLERANCE)
        )  # the key 1,5 as a list
    return next((verdict for verdict in verdicts if verdict.right), verdicts[0])


# Numbers as the world's languages write them: other digits, decimal commas, and a noun after them

_DECIMAL_COMMA_LANGUAGES = frozenset(["de", "es", "fr", "id", "it", "pt", "ru", "vi"])
_SIGNS = str.maketrans("٫٬،٪", ".,,%")
_PLAIN_COMMA = re.compile(r"-?(?:\d+,(?:\d{1,2}|\d{4,})|(?:0|\d{4,}),\d{3})%?")  # cannot be a group of thousands
_COMMA_STYLE = re.compile(r"-?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?%?")
_POINT_STYLE = re.compile(r"-?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?%?")  # Bengali and Telugu group in twos
_CURRENCY = r"(?:US|R|Rp|RM|Rs\.?)? ?[€£¥₹৳฿₩₫₽]?"
_COUNTED = re.compile(rf"{_CURRENCY} ?(-?\d[\d.,]*)([^\d\\^_=<>≤≥+*/×·()\[\]{{}}|!%°±√∞πα-ω-]*)")
_NOUN_AFTER = re.compile(r"(?<=[\d}])(?:\\[ ,;]|[ ~])*\\(?:text|mathrm)\{([^\d{}\\]+)\}(?:\^\{?[23]\}?)? *$")
_ALL_BEFORE = re.compile(
    r"^\\text\{ ?(?:[Ff]or )?[Aa]ll (?:positive |real )?(?:integers |numbers )?\}(?= ?[a-z] ?\\[gl]e)"
)
# Words that change the number before them, or hedge it.
_NOT_A_NOUN = re.compile(
    r"[mb]il+i?[oóõaj]|tril|tsd|thousand|hundred|dozen|tausend|hundert|\bmil\b|mil[lh]?[ae]|\bcent[oi]?\b|ribu|juta|ratus"
    r"|elfu|nghìn|ngàn|triệu|tỷ|тыс|млн|милли|[十百千万萬亿億백천만억]|ألف|آلاف|مليون|হাজার|লাখ|লক্ষ|কোটি|వేల|లక్ష|కోట్ల"
    r"|พัน|หมื่น|แสน|ล้าน|squared|cubed|factorial|half|半|以上|以下|이상|이하|或|\b(?:or|oder|ou|o|atau|au|или|hoặc|more|less|pi)\b",
    re.IGNORECASE,
)


def number_readings(text: str, language: str) -> list[str]:
    """The plain numbers that a text such as `1.200,5 Euro` may mean. Empty if it is anything but one number."""
    text = plain(western_digits(text).replace("{,}", ","))
    counted = _COUNTED.fullmatch(text)
    if counted and _is_noun(counted[2]):
        text = counted[1].rstrip(".,")
    readings = []
    if re.fullmatch(r"-?\d+(?:\.\d+)?%?", text) or _POINT_STYLE.fullmatch(text):
        readings.append(text.replace(",", ""))
    if _PLAIN_COMMA.fullmatch(text) or (language in _DECIMAL_COMMA_LANGUAGES and _COMMA_STYLE.fullmatch(text)):
        readings.append(text.replace(".", "").replace(",", "."))
    return list(dict.fromkeys(readings))


def without_words(answer: str, key: str) -> str:
    """PolyMath's keys have no units, and do not say "all integers" before a condition."""
    if "\\text" in key:
        return answer
    noun = _NOUN_AFTER.search(answer[-80:])
    if noun and _is_noun(f" {noun[1].strip()}") and not re.search(r"\b(?:degrees?|percent|and|not|than)\b", noun[1]):
        answer = answer.removesuffix(noun[0])
    return _ALL_BEFORE.sub("", answer)


def western_digits(text: str) -> str:
    return re.sub(r"(?![0-9])\d", lambda digit: str(unicodedata.decimal(digit[0])), text).translate(_SIGNS)


def _is_noun(words: str) -> bool:
    """One or two Latin letters may be variables, as in 2x or 3ab."""
    is_variable = re.fullmatch(r" ?[A-Za-z]{1,2}|[A-Za-z]{3}", words) and words.strip() not in ("km", "kg", "cm", "mm")
    return not is_variable and not _NOT_A_NOUN.search(words)
