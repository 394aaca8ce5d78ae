"""What a choice question says about its options, which helps to read a reply."""

import re
from dataclasses import dataclass

from .choices import LONE_LETTER
from .markup import plain, squeeze

_LABEL = re.compile(r"(?<![A-Za-z\\_^])[(（]?([A-H])[.．、:：)）]")
_LETTER_AND_WORDS = re.compile(r"([A-H]) ?((?:(?<= )[a-z]{2}|[\u4e00-\u9fff]{2}).*)")
_CALLED_FALSE = re.compile(r"[A-H] ?(?:is (?:wrong|incorrect|false)|选?项?(?:错误|不正确))")
_SENTENCE = re.compile(r"(?:or|is|was|seems|may|might|could)\b")
_ASKS_FOR_THE_FALSE = re.compile(r"错误|有误|不正确|\b(?:incorrect|false|wrong|not (?:true|correct))\b", re.IGNORECASE)
_NEGATION = re.compile(r"[不无]|\b(?:not|except|least|cannot)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Options:
    texts: dict[str, str]  # by letter, in small letters and without spaces
    wants_the_false: bool | None  # as in "下列叙述错误的是"; None if the wording does not show it


def read_options(question_text: str) -> Options:
    labels = _find_labels(question_text)
    ends = [label.start() for label in labels[1:]] + [len(question_text)]
    texts = {
        label[1]: _spelled(question_text[label.end() : end].strip().partition("\n")[0])
        for label, end in zip(labels, ends, strict=False)
    }
    stem = question_text[: labels[0].start()] if labels else question_text
    if _ASKS_FOR_THE_FALSE.search(stem):
        return Options(texts, True)
    return Options(texts, None if not stem.strip() or _NEGATION.search(stem) else False)


def clarify(answer: str, options: Options, is_boxed: bool = True) -> str:
    """An answer as it is meant: "A mitochondria" is option A, but "B cells" names no letter if an option reads so."""
    if options.wants_the_false is False and _CALLED_FALSE.fullmatch(plain(answer)):
        return ""
    found = _LETTER_AND_WORDS.fullmatch(plain(answer))
    if found is None or LONE_LETTER.search(found[2]) or _SENTENCE.match(found[2]):
        return answer
    if options.texts.get(found[1]) == _spelled(found[2]):
        return found[1]
    if quoted := [letter for letter, text in options.texts.items() if text == _spelled(answer)]:
        return found[1] if quoted == [found[1]] else found[2]
    # A box is meant for a letter, so with no options to show otherwise its A is not the article.
    is_a_name = found[1] == "A" and re.fullmatch("[a-z]+(?: [a-z]+)?", found[2])
    return "A" if is_boxed and is_a_name and not options.texts else answer


def _find_labels(question_text: str) -> list[re.Match[str]]:
    """The last run of two or more labels from A on."""
    run: list[re.Match[str]] = []
    labels: list[re.Match[str]] = []
    for label in _LABEL.finditer(question_text):
        if label[1] == "A":
            run = [label]
        elif run and ord(label[1]) == ord(run[-1][1]) + 1:
            run.append(label)
            labels = run
    return labels


def _spelled(text: str) -> str:
    return squeeze(plain(text)).lower()
