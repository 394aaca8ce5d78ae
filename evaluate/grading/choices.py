"""Reads option letters from a key, or from a box that is meant to hold them."""

import re
from collections.abc import Sequence

from .markup import plain

LONE_LETTER = re.compile(r"(?<![A-Za-z\\])[A-H](?![A-Za-z_^])")
_PREFIX = re.compile(
    r"(?:(?:the )?(?:final |correct )?(?:answers?|options?|choices?)(?: is| are)?"
    r"|【答案】|正确|答案[是为]?|故|选(?:项[是为]?)?|both |[ :*\"“])*",
    re.IGNORECASE,
)
_GROUP = r"[(\[【]? ?[A-H]+(?![A-Za-z]) ?[)\]】]?"
JOIN = r"(?:[ ,;、&+*]|\\\\|and\b|[Oo]ptions?|选?项|[和与及])"
_LETTERS = re.compile(rf"{_GROUP}(?:{JOIN}{{0,6}}{_GROUP}){{0,7}}")
_OR = r"(?:\b(?i:or|maybe|perhaps|possibly)\b|或者?是?|也可能是|还是|/)"
_HEDGE = re.compile(rf"[ ,(*]*(?:{_OR} ?)+(?:[Oo]ption |选项?)?[(*]*[A-H]+(?![A-Za-z])")
_LATER_HEDGE = re.compile(r"(?<![A-H] )(?<![A-H])(?:\bor\b|或者?) ?\(?[A-H](?:[.:)]|$)")
_LATER_OPTION = re.compile(r"(?:[ ,;、]|\band |和)\(?([A-H])([.:)]) ?(?=\S)")
_ONLY_SIGNS_AND_LETTERS = re.compile(r"(?![.:])(?:(?:\\[a-z]+\b|[^\w(\\])+[A-Ha-h]\b)+")
_NAMED_LAST = re.compile(r"(?:(?!\bnot\b|\bor\b|[不或])[^A-H])*?(?: \(([A-H])\)|(?:[Oo]ption |选项? ?)\(?([A-H])\)?)")
_CONTINUES_A_FORMULA = re.compile(r" ?(?:[_^=<>≤≥∪∩∈'+/×·]|-\w)")
_AFTER_AN_ARTICLE = re.compile(r" (?!(?:because|since|as|is|which|only|and|with|for|based|given)\b)[a-z]{2}")
_DISMISSED = re.compile(r" ?(?:(?:is|are) (?:wrong|incorrect|false|not)\b|选?项?[均都]?是?(?:错|不))")


def read_key(answer: Sequence[str]) -> frozenset[str] | None:
    """The key's letters, or None if it is something else. A letter that comes twice answers two questions."""
    groups = [read_letters(part) for part in answer if part.strip()]
    letters = [letter for group in groups for letter in group or ()]
    return frozenset(letters) if groups and all(groups) and len(set(letters)) == len(letters) else None


def read_letters(text: str) -> frozenset[str] | None:
    """The letters that one box chooses, or None: "A or B" chooses nothing."""
    text = without_prefix(text)
    small = re.sub(r"[ ,、()]|\band\b", "", text)
    if re.fullmatch("a?b?c?d?e?f?", small):
        return frozenset(small.upper()) or None
    if re.fullmatch(r"[A-H](?:\.[A-H])+", text):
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
    if re.match(r"\([A-H]\) [A-H]", chosen):  # "(B) A and C" quotes option B
        return frozenset(chosen[1])
    if _HEDGE.match(rest) or rest.startswith("?") or (chosen == "A" and _AFTER_AN_ARTICLE.match(rest)):
        return None
    if chosen[-1].isalpha() and (rest[:1].isdigit() or (_CONTINUES_A_FORMULA.match(rest) and rest[:2] != " -")):
        return None
    if _DISMISSED.match(rest) or (chosen.endswith(" A") and _AFTER_AN_ARTICLE.match(rest)):  # "B, A is wrong"
        chosen = re.split("[,;]", chosen)[0]
    letters = re.findall("[A-H]", chosen)
    if len(set(letters)) < len(letters):  # "B、B 点": the option's own text begins with a letter
        return frozenset(letters[0]) if len(letters) == 2 and rest and not chosen.isalpha() else None
    return frozenset(letters)


def without_prefix(text: str) -> str:
    text = re.sub(r"\\?[{}]", "", plain(text))
    prefix = _PREFIX.match(text)
    return text[prefix.end() if prefix else 0 :]
