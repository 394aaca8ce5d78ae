"""Words beside a value that only repeat the question: "Power: 24 W", "最大值为 9", "f(x) = 3 for all x"."""

import re
from collections.abc import Sequence
from itertools import pairwise

from .markup import split_outside_brackets

_MOST_WORDS_BEFORE = 5
_CHINESE = r"[\u4e00-\u9fff]"
_LABELLED = re.compile(
    rf"(?:(?P<english>[A-Za-z]{{3,}}(?:[ '-][A-Za-z]+){{0,9}}?)(?: ?[:=≈]| (?:is|are|equals)\b:?)"
    rf"|(?P<chinese>{_CHINESE}{{2,24}}?) ?(?:[:=为是]|等于):?) ?(?P<value>.+)"
)
_SAYS_MORE = re.compile(r"[不无非至约且并或和]|\b(?:not|no|and|or|if|when|least|most|than|about|approximately)\b")
_FILLER = re.compile(
    r"\b(?:the|an?|of|its|this|value|answer|result|final|required)\b|这个|所求|[该此其的]|值$|答案|结果"
)
_ASKS = re.compile(r"[则求问]|那么|\b(?:find|what|how|determine|compute|calculate|give|state|evaluate)\b")
_SENTENCE_END = re.compile(r"(?<=[.?!])(?!\d) ?")
_BETWEEN_VALUES = re.compile(r"[,;](?: ?and\b)?|\band\b")
_KINDS = r"(?:(?:real|positive|non-?negative|rational|natural|integer|number|constant)s? )*"
_FOR_EVERY = re.compile(
    rf",? ?\(?(?:\bfor (?:all|every|each|any) {_KINDS}|\\forall ?)(?P<letter>[a-z])"
    r"(?: ?∈ ?[RZQN](?:[_^]\{[>*+0 ]+\})?)?\)?(?=$|[,;]| and| or)"
)


_ANY_CONSTANT = re.compile(
    r",? (?:for (?:any|some|an arbitrary) (?:real )?constant [a-d]"
    r"|where [a-d] is an? (?:arbitrary |real )?constant)$|, ?[cC] ?∈ ?R$"
)


def split_label(text: str) -> tuple[str, str]:
    """("power", "24 W") for "Power: 24 W". The label is empty if there is none."""
    found = _LABELLED.fullmatch(text)
    return ((found["english"] or found["chinese"]).lower(), found["value"]) if found else ("", text)


def are_asked_for(labels: Sequence[str], wording: str) -> bool:
    """Whether the question's request has each label's words, and has the labels in this order."""
    request = _request(wording.lower())
    places = []
    for label in labels:
        words = _FILLER.sub(" ", label).split()
        found = [re.search(rf"(?<![a-z]){re.escape(word)}", request) for word in words]
        if _SAYS_MORE.search(label) or not all(found):
            return False
        places.append([one.start() for one in found if one])
    # What is asked for comes first: not the radius of "find the area of a circle of radius 2".
    comes_first = not places[0] or request.count(" ", 0, min(places[0])) <= _MOST_WORDS_BEFORE
    return comes_first and all(first < second for first, second in pairwise(places))


def without_labels(answer: str, key: str, wording: str) -> str:
    """A key with labels of its own may give the same value to something else, so the answer keeps its own."""
    labelled = [split_label(member) for member in split_outside_brackets(answer, _BETWEEN_VALUES)[0]]
    labels = [label for label, _ in labelled]
    if not all(labels) or split_label(key)[0] or not are_asked_for(labels, wording):
        return answer
    return ", ".join(value for _, value in labelled)


def without_for_every(text: str) -> str:
    """It goes without saying of a function's own variable, and of a free constant."""
    variables = re.findall(r"(?:\(|_\{)([a-z])[)}]+ ?=", text)
    text = _ANY_CONSTANT.sub("", text) if variables else text
    return _FOR_EVERY.sub(lambda found: "" if found["letter"] in variables else found[0], text)


def _request(wording: str) -> str:
    sentences = [sentence for sentence in _SENTENCE_END.split(wording) if sentence]
    for sentence in reversed(sentences):
        if cue := _ASKS.search(sentence):
            return sentence[cue.start() :]
    return sentences[-1] if sentences else ""
