"""Grading a SymbolBench reply, where the standard grader does not serve alone."""

import ast
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from ...grading import find_boxes, mark_by_rule
from ...grading.markup import plain as plain_maths
from ...grading.markup import squeeze
from ...grading.numbers import read_number
from ...records import Mark, MarkingOptions, Question, Referral

MARKING, PAIRS, SENTENCE = TASKS = ("marking", "pairs", "sentence")  # the language tasks 1, 2 and 3
VALUE, DIAGNOSIS = "value", "diagnosis"  # the physics questions that are not multiple choice

_LABEL = re.compile(
    r"(?:answer|sentence|idiom|word|答案|句子|成语|结果)[*\"\s]{0,4}(?:(?:is|是|为)\s?[:：]?|[:：])[*\s]*",
    re.IGNORECASE,
)
_FENCE = re.compile(r"```[a-z]*")
_TEXT_COMMAND = re.compile(r"\\(?:text[a-z]*|mathrm|mbox)\s*\{([^{}]*)\}")
_WRAPPERS = ("**", "`", '""', "“”", "「」", "''")
_LONGEST = 5000  # an answer is a sentence; aligning a runaway reply would stall the run


def stated_answer(reply: str) -> tuple[str, bool]:
    """The last box, or what follows the last "Answer:", or the whole reply; and whether it was unboxed."""
    if boxes := find_boxes(reply):
        return _TEXT_COMMAND.sub(r"\1", boxes[-1]).strip(), False
    text = _FENCE.sub("", reply)
    return (_LABEL.split(text)[-1].strip() or text.strip()), True


def mark_reply(question: Question, reply: str, options: MarkingOptions) -> Mark | Referral:
    task, key = question.extra["task"], question.answer[0]
    answer, unboxed = stated_answer(reply)
    figures: dict[str, object] = {}
    right: bool | None
    if task in TASKS:
        unboxed = False  # none is asked for
        answer, right, reason, figures = _language(task, key, answer, reply)
    elif task == DIAGNOSIS:
        unboxed, right, reason = False, None, "the key is a description of the error"
    elif unboxed and options.strict_box:
        return Mark(0.0, False, "", "the reply has no box", unboxed=True)
    elif task == "chemistry":
        right, reason = _chemistry(key, answer)
    else:
        right = _letters(key) == _letters(answer) != "" or None
        reason = "matches the key" if right else "does not match the key letter for letter"
    if not reply.strip():
        return Mark(0.0, False, "", "the reply is empty", figures=figures)
    if right is None or options.always_verify:
        return Referral(answer[:300], reason, (key,), unboxed, figures)
    return Mark(question.points * right, right, answer[:300], reason, unboxed=unboxed, figures=figures)


def mark_value(question: Question, reply: str, options: MarkingOptions, cut_off: bool) -> Mark | Referral:
    """The standard grader, and what the authors' files add to a key: a tolerance, or the options that it is one of."""
    verdict = mark_by_rule(question, reply, options, cut_off)
    if options.always_verify or not verdict.extracted:
        return verdict
    boxes = set(find_boxes(reply))
    only_box = boxes.pop() if len(boxes) == 1 else ""
    if "listed" in question.extra:
        return _mark_listed(question, only_box, verdict)
    return _mark_within_tolerance(question, only_box, verdict) if "tolerance" in question.extra else verdict


def _mark_listed(question: Question, box: str, verdict: Mark | Referral) -> Mark | Referral:
    def spelling(text: str) -> str:
        return squeeze(plain_maths(text)).removesuffix("°")

    listed, key = [spelling(option) for option in question.extra["listed"]], spelling(question.answer[0])
    if key in listed and spelling(box) in listed and len(set(listed)) == len(listed):
        right = spelling(box) == key
        return Mark(question.points * right, right, box, "the key's option" if right else "another of the options")
    if isinstance(verdict, Mark) and not verdict.correct:  # it may name an option by its place, as "(D)" does
        return Referral(verdict.extracted, "the answer is none of the listed values", question.answer, verdict.unboxed)
    return verdict


def _mark_within_tolerance(question: Question, box: str, verdict: Mark | Referral) -> Mark | Referral:
    if isinstance(verdict, Mark) and verdict.correct:
        return verdict
    key, tolerance = question.answer[0], question.extra["tolerance"]
    wanted, given = read_number(plain_maths(key)), read_number(plain_maths(box))
    if wanted and given and re.fullmatch(r"\d{1,9}(?:\.\d{1,20})?(?:e-?\d\d?)?", tolerance):
        right = abs(wanted.value - given.value) <= Fraction(tolerance)
        reason = f"{'within' if right else 'outside'} the key's tolerance of {tolerance}"
        return Mark(question.points * right, right, box, reason)
    parts = (f"{key} (absolute tolerance: {tolerance})",)
    return Referral(verdict.extracted, "the key has a tolerance", parts, verdict.unboxed)


def _language(task: str, key: str, answer: str, reply: str) -> tuple[str, bool, str, dict[str, object]]:
    if task == PAIRS:
        pairs = read_pairs(reply.replace(r"\{", "{").replace(r"\}", "}")[-4 * _LONGEST :])
        matches = match_pairs(read_pairs(key) or (), pairs or ())
        shown = ", ".join("→".join(pair) for pair in pairs or ())
        reason = "the reply holds no list of pairs" if pairs is None else f"pairs: {matches}"
        return shown, pairs is not None and matches.perfect, reason, {"tally": list(matches)}
    # A sentence may itself hold words like "the answer is".
    answer = _unwrapped(_FENCE.sub("", reply) if _LABEL.search(key) and not find_boxes(reply) else answer, key)
    if task == MARKING:
        matches, copied = match_marks(key, answer), is_a_copy(key, answer)
        reason = f"marks: {matches}" + ("" if copied else "; the reply is not a copy of the sentence")
        return answer, matches.perfect and copied, reason, {"tally": list(matches)}
    assert task == SENTENCE
    distance, share = edit_distance(key, answer)
    figures = {"edit_distance": distance, "normalized_edit_distance": share}
    return answer, not distance, f"edit distance {distance}" if distance else "matches the key", dict(figures)


def _unwrapped(answer: str, key: str) -> str:
    answer = answer.strip()[:_LONGEST]
    for marks in _WRAPPERS * 2:
        if answer.startswith(marks[0]) and answer.endswith(marks[-1]) and not key.startswith(marks[0]):
            answer = answer[1:-1].strip()
    return answer


def _chemistry(key: str, answer: str) -> tuple[bool | None, str]:
    wanted, given = read_atom_counts(key), read_atom_counts(answer[:_LONGEST])
    if wanted is None or given is None:
        return plain(key) == plain(answer) or None, "compared as text, since the counts could not be read"
    if "H" not in wanted and {atom: count for atom, count in given.items() if atom != "H"} == wanted != given:
        return None, "the same counts, with hydrogens that the key does not list"
    differences = [
        f"{atom} {given.get(atom, 0)}, not {wanted.get(atom, 0)}"
        for atom in wanted | given
        if wanted.get(atom) != given.get(atom)
    ]
    return not differences, "; ".join(differences) or "the same counts"


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, plain(text).casefold()))


# The language tasks: marks on characters, corrected pairs, and edit distance

_MARK = "X"
_OTHER_MARKS = re.compile(r"[×✗✘]|(?<![a-wyzA-WYZ])x(?![a-wyzA-WYZ])")
_WRONG_NAME = re.compile(r"wrong|error|incorrect|original|mis|typo|source|^from$|错|误|原|别字", re.IGNORECASE)
_RIGHT_NAME = re.compile(r"right|(?<!in)correct|fix|target|^to$|正|对|改", re.IGNORECASE)
_ARROW = re.compile(r"(\w{1,8})\s*(?:->|=>|→)\s*(\w+)")
_MOST_JSON_STARTS = 50

Pair = tuple[str, str]


class Matches(NamedTuple):
    hits: int
    false_alarms: int
    misses: int

    @classmethod
    def total(cls, counts: Iterable[Iterable[int]]) -> "Matches":
        return cls(*map(sum, zip((0, 0, 0), *counts, strict=True)))

    @property
    def perfect(self) -> bool:
        return not (self.false_alarms or self.misses)

    @property
    def precision(self) -> float:
        return self._share(self.hits, self.false_alarms)

    @property
    def recall(self) -> float:
        return self._share(self.hits, self.misses)

    @property
    def f1(self) -> float:
        return self._share(2 * self.hits, self.false_alarms + self.misses)

    def _share(self, good: int, bad: int) -> float:
        return good / (good + bad) if good else float(self.perfect)

    def __str__(self) -> str:
        return f"{self.hits} found, {self.misses} missed, {self.false_alarms} wrongly reported"


def plain(sentence: str) -> str:
    """Without spaces, and with full-width and half-width forms alike."""
    return "".join(unicodedata.normalize("NFKC", sentence).split())


def edit_distance(key: str, answer: str) -> tuple[int, float]:
    """The Levenshtein distance in characters, and as a share of the longer sentence."""
    from rapidfuzz.distance import Levenshtein

    key, answer = plain(key), plain(answer)
    distance = Levenshtein.distance(key, answer)
    return distance, distance / max(len(key), len(answer), 1)


def is_a_copy(key: str, answer: str) -> bool:
    """Whether the answer is recognisably the key's sentence."""
    return edit_distance(_characters(key), _characters(answer))[1] <= 0.5


def match_marks(key: str, answer: str) -> Matches:
    """Compare the places marked X. A copy of another length is aligned first, so a dropped character shifts none."""
    from rapidfuzz.distance import Levenshtein

    key, answer = _characters(key), _characters(answer)
    facing: Iterable[Pair] = zip(key, answer, strict=False)
    if len(key) != len(answer) and is_a_copy(key, answer):
        blocks = Levenshtein.opcodes(key, answer)
        facing = [(char, char) for b in blocks if b.tag == "equal" for char in key[b.src_start : b.src_end]]
    hits = sum(pair == (_MARK, _MARK) for pair in facing)
    return Matches(hits, answer.count(_MARK) - hits, key.count(_MARK) - hits)


def match_pairs(key: Iterable[Pair], answer: Iterable[Pair]) -> Matches:
    wanted, given = Counter(key), Counter(answer)
    return Matches((wanted & given).total(), (given - wanted).total(), (wanted - given).total())


def read_pairs(text: str) -> list[Pair] | None:
    """The (wrong, right) pairs of the last JSON value that holds any, or of `a→b` lines. None if there is no list."""
    found, position = None, 0
    for _ in range(_MOST_JSON_STARTS):
        start = re.compile(r"[\[{]").search(text, position)
        if not start:
            break
        try:
            value, position = _read_value(text, start.start())
            pairs = _pairs_in(value)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            position = start.end()
            continue
        found = found if pairs is None else pairs
    return found if found is not None else _ARROW.findall(text) or None


def _read_value(text: str, start: int) -> tuple[Any, int]:
    try:
        return json.JSONDecoder().raw_decode(text, start)
    except ValueError:  # single quotes or a trailing comma
        end = text.rfind("]" if text[start] == "[" else "}") + 1
        return ast.literal_eval(text[start:end]), end


def _pairs_in(value: Any) -> list[Pair] | None:
    if isinstance(value, Mapping):
        texts = {str(name): item for name, item in value.items() if isinstance(item, str)}
        # A name of one character is a miswritten character, not the name of a field.
        right = [name for name in texts if len(name) > 1 and _RIGHT_NAME.search(name)]
        wrong = [name for name in texts if len(name) > 1 and _WRONG_NAME.search(name) and name not in right]
        if wrong and right:
            return [(plain(texts[wrong[0]]), plain(texts[right[0]]))]
        if len(texts) == len(value):
            return [(plain(name), plain(item)) for name, item in texts.items()]
        value = [item for item in value.values() if isinstance(item, list | Mapping)] or None
    if not isinstance(value, list | tuple):
        return None
    if len(value) == 2 and all(isinstance(item, str) and not _ARROW.search(item) for item in value):
        return [(plain(value[0]), plain(value[1]))]
    groups = [_ARROW.findall(item) or None if isinstance(item, str) else _pairs_in(item) for item in value]
    return None if None in groups else [pair for group in groups for pair in group or ()]


def _characters(sentence: str) -> str:
    return "".join(filter(str.isalnum, _OTHER_MARKS.sub(_MARK, plain(sentence))))


# Chemistry: which atoms a structure has, and how many of each

_SYMBOLS = (
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y Zr Nb "
    "Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au "
    "Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U"
)
_NAMES = {
    "H": "hydrogen 氢", "B": "boron 硼", "C": "carbon 碳", "N": "nitrogen 氮", "O": "oxygen 氧", "F": "fluorine 氟",
    "Na": "sodium 钠", "Si": "silicon 硅", "P": "phosphorus 磷", "S": "sulfur sulphur 硫", "Cl": "chlorine 氯",
    "K": "potassium 钾", "Br": "bromine 溴", "I": "iodine 碘",
}  # fmt: skip
_ELEMENTS = {symbol: symbol for symbol in _SYMBOLS.split()}
_ELEMENTS |= {form: symbol for symbol, names in _NAMES.items() for n in names.split() for form in (n, n.title())}
_FILLER = re.compile(r"\\(?:text|mathrm|ce|quad)|\b(?:[Aa]toms?|and|counts?|element|symbol)\b|原子|[个和]")
_TOKEN = re.compile("|".join([*sorted(_ELEMENTS, key=len, reverse=True), r"\d{1,6}"]))
_PUNCTUATION = re.compile(r"""[\s,;:=_{}\[\]"'$*\\、。|]|\.(?!\d)|^- """, re.MULTILINE)


def read_atom_counts(text: str) -> dict[str, int] | None:
    """Read `C: 2, H: 6`, its JSON, `2 carbon atoms, 6 H` or `C2H6`. None if the text says anything else as well."""
    text = _FILLER.sub(" ", unicodedata.normalize("NFKC", text))
    tokens = _TOKEN.findall(text)
    if not tokens or _PUNCTUATION.sub("", _TOKEN.sub(" ", text)):
        return None
    if tokens[0].isdigit():
        if re.search(r"[A-Za-z]\d", text):  # a formula with a coefficient
            return None
        tokens.reverse()
    counts: Counter[str] = Counter()
    for before, token, after in zip(["0", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if not token.isdigit():
            counts[_ELEMENTS[token]] += int(after) if after.isdigit() else 1
        elif before.isdigit():
            return None
    return dict(+counts) or None
