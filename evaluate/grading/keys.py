"""Reads a question's key: whether there is one, its parts, its option letters, and the options that they name."""

import functools
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..records import CHOICE, UNKNOWN, Question
from .markup import find_boxes, plain, squeeze

_SEE_THE_SOLUTION = "See the reference solution"
_ONLY_A_POINTER = re.compile(
    r"(?:答案|证明|解答?|过程|解析|理由|详解|图)*"
    r"(?:(?:[详请参]?见|参考)(?:试题|本题|下[面方文]的?)?(?:解析|解答|详解|答案|分析|[上下右]?图)+(?:过程|部分)?"
    r"|[从省]?略|如[上下右]?图(?:所示)?|暂无(?:答案|解析)?)"
    r"|(?:please)?(?:see|referto|asin)(?:the)?(?:reference|worked|detailed|full)?"
    r"(?:solutions?|explanation|analysis|answers?|proof|working|markscheme|figure|diagram|above|below)+(?:fordetails)?"
    r"|(?:the)?(?:proof|answer|solution)?(?:is)?omitted"
)


def has_key(question: Question) -> bool:
    """Without a solution, a judge could only guess at a part whose key is empty, or is only "见解析" or the like."""
    return not _says_nothing(question.solution) or not any(map(_says_nothing, written_parts(question)))


def _says_nothing(text: str) -> bool:
    if len(text) > 200 and text.strip():
        return False
    words = re.sub(r"^\(\w{1,3}\)(?=.)|[\s.,:;、()【】\[\]]", "", plain(text)).lower()
    return not text.strip() or _ONLY_A_POINTER.fullmatch(words) is not None


# The parts of a key, which share its points

_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_NOT_AN_ARGUMENT = r"(?<![A-Za-z0-9_^'′])"  # as in f(1)
_IN_BRACKETS = [
    re.compile(rf"{_NOT_AN_ARGUMENT}[(（] ?({number}) ?[)）](?:\.(?!\d))?")
    for number in ("[0-9０-９]{1,2}", "[IVX]{1,4}|[Ⅰ-Ⅹ]", "[ivx]{1,4}|[ⅰ-ⅹ]", "[a-h]")
] + [re.compile("([⑴-⒇])")]
_MARKERS = [*_IN_BRACKETS, re.compile(r"([①-⑳])[.．]?"), re.compile(r"(?<!\S)([0-9]{1,2})[.．)、](?=\s)")]
_PREAMBLE = re.compile(r"(?:[\s$:：*]|\\text\w{0,2}\{|【?答案】?|解|Answers?)*")
_OWN_NUMBER = re.compile(r"^[(（] ?([0-9]{1,2}|[a-h]|[ivx]{1,4}|[IVX]{1,4}|[Ⅰ-Ⅹ]) ?[)）]\s*(?=[^\s(（、,，和])")
_MIXED_NUMERALS = re.compile(r"^[(（] ?([0-9]|[IVX]{1,4}|[Ⅰ-Ⅹ]) ?\$?[)）]", re.MULTILINE)  # OCR's "(1)", then "(II)"
_ONLY_MARKERS = re.compile(r"(?:\(\w{1,3}\)|[①-⑳]|[ ,、和]|and)+")
_ASKS = re.compile(
    r"(?<![要需])求|证明|[试请]|计算|解[不方关答]|化简|化为|为何|完成|判断|讨论|写出|[画作]出|说明|回答|是否|多少|问"
    r"|[?？▲]|_{2}|\\_|\\underline|\u3000 "
    r"|\b(?:find|what|how|why|determine|compute|calculate|evaluate|solve|simplify|show|prove|derive|explain|give|state"
    r"|write|sketch|draw|estimate|describe|discuss|express|obtain|answer|name|identify)\b",
    re.IGNORECASE,
)
_LISTS_CONDITIONS = re.compile(
    r"满足|(?<!什么)(?<!的)条件|性质|使得|正确的|命题|\b(?:such that|satisf|conditions?|propert|for which|which of)",
    re.IGNORECASE,
)
_NO_TEXT = re.compile(r"(?:[ ,;、.→]|and|or|[和与及或])*")


def choice_key(question: Question) -> frozenset[str] | None:
    """The right options, if this is a choice question."""
    if question.kind == CHOICE:
        return read_key(question.answer, "J") or read_key(question.answer, read_options(question.text).last)
    # Without a type, "C. 4" may be an option but "CH" and "B 点" are not, and CAB may be a sequence or a triangle.
    written = re.sub(r"[ ,、()]", "", "".join(plain(part) for part in question.answer))
    if question.kind != UNKNOWN or not (found := re.fullmatch(r"([A-Z]+)|([A-Z])\..+", written)):
        return None
    letters = found[1] or found[2]
    is_printed = read_options(question.text).texts.keys() >= set(letters)
    return read_key(question.answer, "Z") if is_printed or re.fullmatch("A?B?C?D?E?F?G?", letters) else None


def key_parts(question: Question) -> tuple[str, ...]:
    """The key as judges see it: one string for each part, never none.

    Where the key is not split, the question's sub-questions are the parts. Stored votes are found by these strings.
    """
    key, *others = parts = written_parts(question)
    markers = (
        [] if others or choice_key(question) or _ONLY_MARKERS.fullmatch(plain(key)) else sub_questions(question.text)
    )
    if not markers:
        return parts
    if _says_nothing(key):
        return tuple(f"{_SEE_THE_SOLUTION} {marker}" for marker in markers)
    return (
        f"What the key says of sub-question {markers[0]}. This is the key to all {len(markers)} sub-questions: {key}",
        *(f"What the same key says of sub-question {marker}" for marker in markers[1:]),
    )


def written_parts(question: Question) -> tuple[str, ...]:
    """The parts that the key itself has."""
    if letters := choice_key(question):
        return ("".join(sorted(letters)),)
    if not any(part.strip() for part in question.answer):
        return (_SEE_THE_SOLUTION,)
    parts = [part for text in question.answer for part in split_numbered(text) or [text.strip()]]
    numbered = [_OWN_NUMBER.match(part) for part in parts]
    if len(parts) > 1 and all(marker and _number(marker) == place for place, marker in enumerate(numbered, 1)):
        parts = [_OWN_NUMBER.sub("", part) for part in parts]
    return tuple(part or _SEE_THE_SOLUTION for part in parts)


def without_working(key: str) -> str:
    """Some datasets give a whole solution as the answer. Its one box counts, or a last line such as "#### 72"."""
    if last_line := re.search(r"\n#### *(\S.*)$", key):
        return last_line[1]
    boxes = find_boxes(key)
    is_prose = re.search(r"[a-z]{2} [a-z]{2}|[\u4e00-\u9fff]{4}", key.partition("box")[0])
    return boxes[0] if len(boxes) == 1 and is_prose else key


def split_numbered(text: str) -> list[str] | None:
    """The texts after "(1)", "(2)" and so on. None for "(1)(3)", which names statements."""
    for pattern in _MARKERS:
        first = pattern.search(text)
        if first is None or not _PREAMBLE.fullmatch(text[: first.start()]):
            continue
        later = list(pattern.finditer(text, first.end()))
        on_new_lines = [marker for marker in later if _begins_a_line(text, marker.start())]
        markers = max((list(_in_sequence(first, found)) for found in (on_new_lines, later)), key=len)
        ends = [marker.start() for marker in markers[1:]] + [len(text)]
        parts = [_cut(text, marker.end(), end) for marker, end in zip(markers, ends, strict=True)]
        if len(parts) > 1 and not any(_NO_TEXT.fullmatch(plain(part)) for part in (parts[0], parts[-1])):
            return parts
    return None


def sub_questions(text: str) -> list[str]:
    """The markers of a question's numbered sub-questions, of the outermost kind."""
    sequences = []
    for pattern in (*_IN_BRACKETS, _MIXED_NUMERALS):
        found = list(pattern.finditer(text))
        start = next((place for place, marker in enumerate(found) if _number(marker) == 1), None)
        if start is not None and len(markers := list(_in_sequence(found[start], found[start + 1 :]))) > 1:
            sequences.append(markers)
    asking = [markers for markers in sequences if _ask_something(text, markers)]
    return [marker[0] for marker in min(asking, key=lambda markers: markers[0].start(), default=[])]


def _ask_something(text: str, markers: list[re.Match[str]]) -> bool:
    """Conditions, statements to choose from, options and equations are numbered too."""
    lead = re.split(r"[。．?？]|\.\s", text[: markers[0].start()].rstrip(" \n.。"))[-1]
    if _ASKS.search(text, markers[0].end(), markers[-1].start()):
        return True
    last = text[markers[-1].end() :].partition("\n")[0] if _begins_a_line(text, markers[-1].start()) else ""
    return not _LISTS_CONDITIONS.search(lead + last) and bool(_ASKS.search(lead + last))


def last_part_number(text: str) -> int | None:
    """The number of the last part that this text opens, at the start of a line or at its own end."""
    markers = [
        marker
        for pattern in _MARKERS
        for marker in pattern.finditer(text)
        if _begins_a_line(text, marker.start()) or len(text) - marker.end() < 12
    ]
    return _number(max(markers, key=re.Match.start)) if markers else None


def _begins_a_line(text: str, position: int) -> bool:
    before = text[max(0, position - 12) : position]
    return before.rstrip(" \t*#$\u3000").endswith("\n") or (position < 12 and not before.strip(" \t*#$"))


def _in_sequence(first: re.Match[str], later: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    yield first
    expected = _number(first) + 1
    for marker in later:
        if _number(marker) == expected:
            yield marker
            expected += 1


def _number(marker: re.Match[str]) -> int:
    name = unicodedata.normalize("NFKC", marker[1]).strip("()").lower()
    if name.isdigit():
        return int(name)
    return _ROMAN.index(name) + 1 if name in _ROMAN else ord(name[0]) - ord("a") + 1


def _cut(text: str, start: int, end: int) -> str:
    """A marker may stand inside a formula, whose dollar signs the part then needs."""
    part = text[start:end].strip().rstrip(";；,，").strip()
    opening, closing = ("$" * (text.count("$", 0, place) % 2) for place in (start, end))
    return opening + part + closing if part else ""


# Option letters, in a key or in a box

LONE_LETTER = re.compile(r"(?<![A-Za-z\\])(?!I(?:'| (?!is|are|and|or|both|also|too)[a-z]))[A-Z](?![A-Za-z_^])")
_PREFIX = re.compile(
    r"(?:(?:the )?(?:final |correct )?(?:answers?|options?|choices?)(?: is| are)?"
    r"|【答案】|正确|答案[是为]?|故|选(?:项[是为]?)?|both |(?<=choice)_|[ :*\"“])*",
    re.IGNORECASE,
)
_GROUP = r"[(\[【]? ?[A-Z]+(?![A-Za-z]) ?[)\]】]?"
JOIN = r"(?:[ ,;、&+*]|\\\\|and\b|[Oo]ptions?|选?项|[和与及])"
_LETTERS = re.compile(rf"{_GROUP}(?:{JOIN}{{0,6}}{_GROUP}){{0,7}}")
_OR = r"(?:\b(?i:or|maybe|perhaps|possibly)\b|或者?是?|也可能是|还是|/)"
_HEDGE = re.compile(rf"[ ,(*]*(?:{_OR} ?)+(?:[Oo]ption |选项?)?[(*]*[A-Z]+(?![A-Za-z])")
_LATER_HEDGE = re.compile(r"(?<![A-Z] )(?<![A-Z])(?:\bor\b|或者?) ?\(?[A-Z](?:[.:)]|$)")
_LATER_OPTION = re.compile(r"(?:[ ,;、]|\band |和)\(?([A-Z])([.:)]) ?(?=\S)")
_ONLY_SIGNS_AND_LETTERS = re.compile(r"(?![.:])(?:(?:\\[a-z]+\b|[^\w(\\])+[A-Za-h]\b)+")
_NAMED_LAST = re.compile(r"(?:(?!\bnot\b|\bor\b|[不或])[^A-H])*?(?: \(([A-Z])\)|(?:[Oo]ption |选项? ?)\(?([A-Z])\)?)")
_CONTINUES_A_FORMULA = re.compile(r" ?(?:[_^=<>≤≥∪∩∈'+/×·]|-\w)")
_AFTER_AN_ARTICLE = re.compile(r" (?!(?:because|since|as|is|which|only|and|with|for|based|given)\b)[a-z]{2}")
_IS_DISMISSED = re.compile(r" ?(?:(?:is|are) (?:wrong|incorrect|false|not)\b|选?项?[均都]?是?(?:错|不))")


def read_key(answer: Sequence[str], last: str = "H") -> frozenset[str] | None:
    """The key's letters, or None if it is something else. A letter that comes twice answers two questions."""
    groups = [read_letters(part, last) for part in answer if part.strip()]
    letters = [letter for group in groups for letter in group or ()]
    return frozenset(letters) if groups and all(groups) and len(set(letters)) == len(letters) else None


def read_letters(text: str, last: str = "H") -> frozenset[str] | None:
    """The letters that one box chooses, or None: "A or B" chooses nothing, and nor does a letter past `last`."""
    letters = _read_any_letters(text)
    return letters if letters and max(letters) <= last else None


@functools.lru_cache(maxsize=1024)  # a table reads each key again for every model
def _read_any_letters(text: str) -> frozenset[str] | None:
    text = without_prefix(text)
    small = re.sub(r"[ ,、()]|\band\b", "", text)
    if re.fullmatch("a?b?c?d?e?f?", small):
        return frozenset(small.upper()) or None
    if re.fullmatch(r"[A-Z](?:\.[A-Z])+", text):
        text = text.replace(".", "")
    letters = _leading_letters(text)
    head = _LETTERS.match(text)
    if head is None:
        named = _NAMED_LAST.fullmatch(text)
        return frozenset(named[1] or named[2]) if named else None
    if letters is None:
        return None
    option_text = text[head.end() :]
    if _LATER_HEDGE.search(option_text) or _ONLY_SIGNS_AND_LETTERS.fullmatch(option_text):  # "A - D", "A|B"
        return None
    if len(letters) == 1:  # "A. 2 m, C. 4 m"
        others = _LATER_OPTION.findall(option_text)
        letters |= {later for later, sign in others if later > min(letters) and sign in text[:3]}
    return letters


def _leading_letters(text: str) -> frozenset[str] | None:
    """The letters that a sentence begins with, unless they are a hedge, an article or part of a formula."""
    text = without_prefix(text)
    head = _LETTERS.match(text)
    if head is None:
        return None
    chosen, rest = head[0].rstrip(), text[len(head[0].rstrip()) :]
    if re.match(r"\([A-Z]\) [A-Z]", chosen):  # "(B) A and C" quotes option B
        return frozenset(chosen[1])
    if _HEDGE.match(rest) or rest.startswith("?") or (chosen == "A" and _AFTER_AN_ARTICLE.match(rest)):
        return None
    if chosen[-1].isalpha() and (rest[:1].isdigit() or (_CONTINUES_A_FORMULA.match(rest) and rest[:2] != " -")):
        return None
    if _IS_DISMISSED.match(rest) or (chosen.endswith(" A") and _AFTER_AN_ARTICLE.match(rest)):  # "B, A is wrong"
        chosen = re.split("[,;]", chosen)[0]
    letters = re.findall("[A-Z]", chosen)
    if len(set(letters)) < len(letters):  # "B、B 点": the option's own text begins with a letter
        return frozenset(letters[0]) if len(letters) == 2 and rest and not chosen.isalpha() else None
    return frozenset(letters)


def without_prefix(text: str) -> str:
    text = re.sub(r"\\?[{}]", "", plain(text))
    prefix = _PREFIX.match(text)
    return text[prefix.end() if prefix else 0 :]


# The options that a question prints

_OPTION_LABEL = re.compile(r"(?<![A-Za-z\\_^])[(（]?([A-Z])[.．、:：)）]")
_NEGATION = re.compile(r"[不无错误]|\b(?:not|except|least|cannot|incorrect|false|wrong)\b", re.IGNORECASE)


@dataclass(frozen=True)
class PrintedOptions:
    texts: Mapping[str, str]  # by letter; empty if the question shows none
    may_want_the_false: bool  # as in "下列叙述错误的是", where calling an option wrong chooses it
    last: str = "H"  # a later letter is a unit or a symbol

    def spelled_as(self, text: str) -> set[str]:
        """The options that have this very text."""
        spelling = _spelled(text)
        return {letter for letter, own in self.texts.items() if spelling and _spelled(own) == spelling}

    def ending(self, sentence: str) -> set[str]:
        """The options whose text the sentence ends with, after a space or a word such as 是."""
        starts = [0, *(gap.end() for gap in re.finditer("[ =是为]", sentence))]
        return set().union(*(self.spelled_as(sentence[start:]) for start in starts[-12:] if sentence))


def read_options(question_text: str) -> PrintedOptions:
    labels = _find_labels(question_text)
    if not labels:
        return PrintedOptions({}, bool(_NEGATION.search(question_text)))
    texts = [question_text[label.end() : after.start()] for label, after in pairwise(labels)]
    texts.append(question_text[labels[-1].end() :].strip().partition("\n\n")[0])
    by_letter = {label[1]: text.strip() for label, text in zip(labels, texts, strict=True)}
    return PrintedOptions(
        by_letter, bool(_NEGATION.search(question_text, 0, labels[0].start())), max("H", labels[-1][1])
    )


def _find_labels(question_text: str) -> list[re.Match[str]]:
    """The last run of two or more labels from A on, all with an opening bracket or all without."""
    run: list[re.Match[str]] = []
    labels: list[re.Match[str]] = []
    for label in _OPTION_LABEL.finditer(question_text):
        if label[1] == "A":
            run = [label]
        elif run and ord(label[1]) == ord(run[-1][1]) + 1 and label[0][0].isalpha() == run[0][0][0].isalpha():
            run.append(label)
            labels = run
    return labels


def _spelled(text: str) -> str:
    return squeeze(re.sub(r"\\?[{}]", "", plain(text))).lower().strip(".:*")
