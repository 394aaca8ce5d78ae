"""Finds the questions that repeat another, also in other words, in time that grows with their number."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.fuzz import ratio

from .rules.wording import IMAGE

_COMMON, _CANDIDATES = 24, 6  # a term that more questions have tells nothing; and how many are then compared in full
_SHORTEST = 8  # terms; fewer, and the question is in its figure
# The question's number, its points, where it was set, and the numbers of its parts.
_LABELS = re.compile(
    r"^\s*\d+\s*[.、](?!\d)|[(\[][^()\[\]\n]{0,10}?\d+\s*(?:分|points?|marks?)\s*[)\]]|[(\[]\s*(?:19|20)\d\d\s*[·•年][^()\[\]\n]{0,20}[)\]]"
    r"|(?<![\w)])\(\s*\d\s*\)|(?<=[一-鿿])\(\s*\d\s*\)"
)
_MARKUP = re.compile(
    r"</?[a-z]+\b[^<>]{0,60}>|\\(?:math\w+|text\w*|left|right|q?quad|displaystyle|operatorname|[dt]?frac|begin|end)\b"
)
_OPTION = re.compile(r"(?<![A-Za-z\d.])\(?([A-G])[.、)]")
_TERM = re.compile(r"(?=([一-鿿]{2}))|([a-z]+|\d+(?:\.\d+)?)")
_INDEX = re.compile(r"_\{?\d\}?(?!\d)|<sub>\d</sub>|(?<=[a-z])\d(?![\d.])")  # a name's part, and no given
_VALUE = re.compile(r"(?:[a-z]=)?-?\d+(?!sqrt)[^\d+=]{0,8}\d?")
_COMMON_NUMBERS = frozenset("012")
_STOP_WORDS = re.compile(
    "下列|以下|下面|关于|有关|说法|叙述|描述|选项|如图所示|已知|正确|多少|等于|那么|[的是了则在中为若设求有其该一个与和]"
    r"|\b(?:the|an?|of|is|are|which|what|following|in|to|and|that|if|its|it|find|given|statements?|correct)\b"
)


@dataclass(frozen=True)
class _Terms:
    letters: str
    terms: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "_Terms":
        text = re.sub(r"(?<=[一-鿿])\s+", "", text).lower()
        words = _STOP_WORDS.sub(" ", _MARKUP.sub(" ", _INDEX.sub(" ", text)))
        terms, text = frozenset(pair or word for pair, word in _TERM.findall(words)), _MARKUP.sub(" ", text)
        return cls(re.sub(r"[^\w+<>=-]|_", "", text), terms)

    def share(self, other: "_Terms") -> float:
        return 2 * len(self.terms & other.terms) / (len(self.terms) + len(other.terms) or 1)

    @property
    def numbers(self) -> frozenset[str]:
        return frozenset(term for term in self.terms if term[0].isdigit())

    @property
    def is_worded(self) -> bool:
        return bool(re.search("[一-鿿]{2}|[a-z]{6}", self.letters))

    def is_like(self, other: "_Terms") -> bool:
        """For keys and options. A value is the same whatever its unit is called."""
        if self.letters == other.letters or self.numbers != other.numbers:
            return self.letters == other.letters
        if self.numbers and all(_VALUE.fullmatch(one.letters) for one in (self, other)):
            return len({re.sub(r"[^-\d]", "", one.letters)[:2] for one in (self, other)}) == 1
        return (
            self.is_worded
            and other.is_worded
            and (self.share(other) >= 0.5 or ratio(self.letters, other.letters) >= 60)
        )


class Signature:
    """A question, reduced to what stays when it is reworded, renumbered or has its options shuffled."""

    def __init__(self, name: str, text: str, answer: Sequence[str]) -> None:
        self.name = name
        text = _LABELS.sub(" ", _narrow(IMAGE.sub(" ", text)))
        stem, options = _split(text)
        self.whole, self.stem = _Terms.of(_OPTION.sub(" ", text)), _Terms.of(stem)
        self.options = [_Terms.of(option) for option in options.values()]
        self.numbers = self.stem.numbers
        key = _LABELS.sub(" ", "_ " + _narrow(" ".join(answer)))[2:]
        if options and re.fullmatch(r"[A-G\s,、]+", key):
            self.key = [_Terms.of(option) for letter, option in options.items() if letter in key]
        else:
            self.key = [_Terms.of(key)] if key.strip() else []

    def has_another_key(self, other: "Signature") -> bool:
        return bool(self.key and other.key) and not _all_alike(self.key, other.key)

    def repeats(self, other: "Signature") -> bool:
        """The same wording with other numbers is another question. Other wording needs the same key as well."""
        if self.whole.letters == other.whole.letters:
            return len(self.whole.terms) >= _SHORTEST or _all_alike(self.key, other.key)
        same_key, share = _all_alike(self.key, other.key), self.stem.share(other.stem)
        telling = len(self.numbers & other.numbers - _COMMON_NUMBERS)
        if self.numbers != other.numbers:
            # A rewording may spell out one number.
            return same_key and len(self.numbers ^ other.numbers) == 1 and telling >= 2 and 0.3 <= share < 0.7
        if not same_key:
            # Two printings may differ in their key, or in how they write a long one.
            are_values = (
                self.key
                and other.key
                and not self.options
                and all(_VALUE.fullmatch(one.letters) for one in self.key + other.key)
            )
            likeness = min(ratio(self.whole.letters, other.whole.letters), ratio(self.stem.letters, other.stem.letters))
            return not are_values and len(self.whole.terms) >= _SHORTEST and likeness >= 92
        if self.options and other.options:
            shared = [option for option in self.options if any(map(option.is_like, other.options))]
            if 4 * len(shared) < 3 * len(self.options):
                return (
                    share >= 0.7
                    and len(self.stem.terms) >= _SHORTEST
                    and ratio(self.stem.letters, other.stem.letters) >= 80
                )
            if 2 * sum(option.is_worded for option in shared) > len(shared):
                return share >= 0.2 or len(self.whole.terms - self.stem.terms) >= 12
        telling += sum(
            one.is_worded or len(one.letters) > 10 or any(len(number) > 1 for number in one.numbers) for one in self.key
        )
        if not telling:  # as in most short questions of algebra
            return share >= 0.75 and ratio(self.stem.letters, other.stem.letters) >= 70
        return share >= (0.4, 0.25, 0.15)[min(telling, 3) - 1]


class DuplicateIndex:
    def __init__(self) -> None:
        self._postings: dict[object, list[Signature]] = defaultdict(list)

    def add(self, signature: Signature) -> None:
        for term in _index_keys(signature):
            self._postings[term].append(signature)

    def originals(self, signature: Signature) -> list[Signature]:
        """Those that it repeats, the likest first."""
        *postings, same_facts, same_words = (self._postings.get(term, []) for term in _index_keys(signature))
        met = Counter(other for posting in postings if len(posting) <= _COMMON for other in posting)
        candidates = [
            *same_words[:_CANDIDATES],
            *(other for other, _ in met.most_common(_CANDIDATES)),
            *same_facts[-_COMMON:],
        ]
        return [other for other in dict.fromkeys(candidates) if signature.repeats(other)]


def _index_keys(signature: Signature) -> list[object]:
    return [*sorted(signature.whole.terms), signature.numbers, (signature.whole.letters,)]


def _narrow(text: str) -> str:
    return re.sub("[−–﹣]", "-", unicodedata.normalize("NFKC", re.sub("[⁰¹²³⁴-⁹]+", r" \g<0> ", text))).replace(
        "π", r"\pi "
    )


def _split(text: str) -> tuple[str, dict[str, str]]:
    marks: list[re.Match[str]] = []
    for mark in _OPTION.finditer(text):
        if mark[1] == "A" and len(marks) < 3:
            marks = [mark]
        elif marks and mark[1] == chr(ord("A") + len(marks)):
            marks.append(mark)
    if len(marks) < 3:
        return text, {}
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    return text[: marks[0].start()], {mark[1]: text[mark.end() : end] for mark, end in zip(marks, ends, strict=True)}


def _all_alike(ours: Sequence[_Terms], theirs: Sequence[_Terms]) -> bool:
    return len(ours) == len(theirs) > 0 and all(any(map(one.is_like, theirs)) for one in ours)
