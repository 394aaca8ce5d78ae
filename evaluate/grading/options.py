"""The options that a choice question prints."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from .markup import plain, squeeze

_LABEL = re.compile(r"(?<![A-Za-z\\_^])[(（]?([A-H])[.．、:：)）]")
_NEGATION = re.compile(r"[不无错误]|\b(?:not|except|least|cannot|incorrect|false|wrong)\b", re.IGNORECASE)


@dataclass(frozen=True)
class PrintedOptions:
    texts: Mapping[str, str]  # by letter; empty if the question shows none
    may_want_the_false: bool  # as in "下列叙述错误的是", where calling an option wrong chooses it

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
    return PrintedOptions(by_letter, bool(_NEGATION.search(question_text, 0, labels[0].start())))


def _find_labels(question_text: str) -> list[re.Match[str]]:
    """The last run of two or more labels from A on, all with an opening bracket or all without."""
    run: list[re.Match[str]] = []
    labels: list[re.Match[str]] = []
    for label in _LABEL.finditer(question_text):
        if label[1] == "A":
            run = [label]
        elif run and ord(label[1]) == ord(run[-1][1]) + 1 and label[0][0].isalpha() == run[0][0][0].isalpha():
            run.append(label)
            labels = run
    return labels


def _spelled(text: str) -> str:
    return squeeze(re.sub(r"\\?[{}]", "", plain(text))).lower().strip(".:*")
