"""The answers that one key allows, once its notes to the marker are taken off."""

import re
from dataclasses import dataclass

from .markup import plain, split_outside_brackets, squeeze
from .numbers import read_number

_MOST_SPELLINGS = 4
_CHINESE = r"[\u4e00-\u9fff]"
_ONE_EXAMPLE = re.compile(
    r"[ ,;(]*(?:答案不[唯惟]一|(?:the )?answers? (?:is not unique|may vary)|not unique)[^()]*\)?", re.I
)
# "The greatest speed is" before a key's value, unless it says more than what the value is.
_LEAD_IN = re.compile(rf"(?=.{{0,20}}{_CHINESE}{{2}})[^,;=<>≤≥为是]{{2,60}}[为是]:?|The [A-Za-z ]{{2,60}}? is ")
_SAYS_MORE = re.compile(r"[不无至约且并向或和]|存在|分别|\b(?:not|and|or|when|if|no)\b")
_OR_ELSE = re.compile(r"(?P<main>.*[^ ]) ?\((?:或者?|or\b) ?(?P<other>[^()]+?)(?:也可|均可)?\)")
_ANY_ONE = re.compile(r"(.*)\((?:[写答填]出?(?:其中)?一[个种]即可|任[写选填](?:其一|一[个种])(?:即可)?|均可)\)")
_OR = re.compile("或者?")
_HAS_MEMBERS = re.compile(r"[,;、和或且=<>≤≥]|\b(?:and|or)\b")
_OPTIONAL_WORD = re.compile(rf"{_CHINESE}*\((?![或不填答写选每]){_CHINESE}{{1,3}}\){_CHINESE}*")
_SPAN = r"(?P<low>\d+\.\d+)[～-](?P<high>\d+\.\d+)"
_WILL_DO = "(?:之间|范围内)?[均都皆](?:可以?|对|正确|给分|得分)"
_READINGS = (re.compile(rf"(?P<main>[\d.]+)\({_SPAN}(?:{_WILL_DO})?\)"), re.compile(rf"{_SPAN}\(?{_WILL_DO}\)?"))


@dataclass(frozen=True)
class Spellings:
    texts: tuple[str, ...]
    are_all: bool  # so an answer that matches none is wrong


def read_spellings(key: str) -> Spellings:
    """`key` is plain text."""
    key = key.removeprefix("【答案】")
    example = _ONE_EXAMPLE.sub("", key)
    written = [_without_lead_in(plain(text)) for text in re.split("# ?#", example)[:_MOST_SPELLINGS]]
    variants = [variant for text in written for variant in _variants(text)]
    return Spellings((*written, *variants), are_all=example == key and not variants)


def is_allowed_reading(key: str, answer: str) -> bool:
    """As 6.124 is for "6.125 (6.123～6.127)". A bare "2.0～8.0" may itself be the answer, so it allows nothing."""
    given = read_number(answer)
    for reading in (pattern.fullmatch(squeeze(key)) for pattern in _READINGS):
        if given and reading and (low := read_number(reading["low"])) and (high := read_number(reading["high"])):
            return low.step == given.step == high.step and low.value <= given.value <= high.value
    return False


def _without_lead_in(key: str) -> str:
    lead_in = _LEAD_IN.match(key)
    value = key[lead_in.end() :].strip() if lead_in and not _SAYS_MORE.search(lead_in[0]) else ""
    return value if value and not re.search(f"{_CHINESE}|[,;]", re.sub(r"[(\[].*[)\]]", "", value)) else key


def _variants(key: str) -> list[str]:
    """What brackets offer: "1 或 3 (写出一个即可)", "π/6 (或 30°)", "(负)反馈调节"."""
    if found := _ANY_ONE.fullmatch(key):
        members = split_outside_brackets(found[1], _OR)[0][:_MOST_SPELLINGS]
        return [] if any(re.search(f"{_CHINESE}|[,;、]", member) for member in members) else members
    if found := _OR_ELSE.fullmatch(key):
        main, other = found["main"], found["other"].strip()
        # In "促进细胞伸长(或生长)" the bracket replaces only the last word.
        is_wording = re.search(f"{_CHINESE}|[a-z]{{3}} [a-z]{{3}}", main) and len(other) < len(main)
        return [main] if is_wording or _HAS_MEMBERS.search(main + other) else [main, other]
    return [re.sub("[()]", "", key)] if _OPTIONAL_WORD.fullmatch(key) else []
