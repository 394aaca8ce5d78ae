"""What a translation must carry over unchanged. Each fault is a sentence, for the model and then for a person."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from livek12bench.evaluate.terminal import some

from ..collection import CHINESE
from ..rules.wording import IMAGE, links

_FORMULA = re.compile(r"\$\$.+?\$\$|(?<!\\)\$(?:\\.|[^$\\])+\$|\\\(.+?\\\)|\\\[.+?\\\]", re.DOTALL)
_SCRIPT = re.compile(r"<su[bp]>.*?</su[bp]>")
_TYPED = re.compile(r"[A-Za-z\d.]{0,20}[A-Za-z\d)](?: ?[=<>≤≥+×*/^] ?[-(]*[A-Za-z\d]+)+")
_WORDS_IN_FORMULA = re.compile(rf"\\[a-z]+\{{[^{{}}]*{CHINESE.pattern}[^{{}}]*\}}|{CHINESE.pattern}+")
_TAG = re.compile(r"</?(?:su[bp]|table|t[rdh]|tbody|thead|br|mark|u|b|i)\b[^<>]*>")
_OPTION = re.compile(r"(?<![A-Za-z0-9.$])(?:\(([A-G])\)|([A-G])[.、])")
_BLANK = re.compile(r"(?:\\?_){3,}")
_NUMBER = re.compile(
    r"((?<![\w)\]-])-|(?<=[\u3400-\u9fff])-)?"
    r"(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(\.\d+)?(?: ?(万|亿|月|thousand|million|billion))?"
)
_QUANTITY = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)[ -]?([A-Za-zΩ][A-Za-z/]*)", re.ASCII)
_NUMBER_CELL = re.compile(r"<td[^<>]*>\s*(-?[\d.]+)\s*</td>")
_SCALES = {"万": 10**4, "亿": 10**8, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_NUMERALS = re.compile("[零一二两双三四五六七八九十百千半倍单]+")
_WORDS = "zero one,a,an,first,once two,second,twice three,third four,fourth five,fifth six seven eight nine ten"
_SPELT = {word: Decimal(number) for number, words in enumerate(_WORDS.split()) for word in words.split(",")}
_SIGNS = re.compile(r"[=<>≤≥≠≈+±×÷√→⇌↑↓∈∩∪⊥∥∠%①-⑳α-ωΑ-Ω²³¹⁰⁴-⁹⁺⁻₀-₉]")
_CHOSEN = re.compile(r"(?:故选|应选|答案选|答案为|答案是)\s*:?\s*([A-G]+)(?![A-Za-z\d])")
_GIVEN_AWAY = re.compile(r"\\boxed|\b(?:the (?:correct )?answer is|answer:) *\(?[A-G]\b", re.IGNORECASE)


def faults(source: str, english: str, is_question: bool = False) -> list[str]:
    if not english.strip():
        return ["it is empty"]
    found = []
    if left := re.findall(f"{CHINESE.pattern}+", IMAGE.sub("", english)):
        found.append(f"Chinese is left: {some(left, 3):.60}")
    if links(source) != links(english):
        found.append("its figure links differ")
    source, english = (_narrow(IMAGE.sub(" ", text)) for text in (source, english))
    if len(_BLANK.findall(source)) > len(_BLANK.findall(english)):
        found.append("a blank is missing")
    if is_question and _GIVEN_AWAY.search(english) and not _GIVEN_AWAY.search(source):
        found.append("it gives an answer")
    chosen, named = _CHOSEN.findall(source), re.findall(r"\b[A-G]+\b", english)
    if len(chosen) == 1 and source.rstrip(" \n。.").endswith(chosen[0]) and not "".join(named).endswith(chosen[0]):
        found.append(f"it does not end by choosing {chosen[0]}")
    theirs, ours = (_by_option(text) if is_question else {"": text} for text in (source, english))
    if len(theirs) > 2 and list(theirs) != list(ours)[: len(theirs)]:
        found.append(f"it must have the options {', '.join(filter(None, theirs))}, each after its letter")
    if len(theirs) <= 2 or list(theirs) != list(ours):
        found += _changes(source, english)
    else:
        changes = [
            f"in option {letter}, " * bool(letter) + change
            for letter in theirs
            for change in _changes(theirs[letter], ours[letter])
        ]
        found += changes
    return found


def _narrow(text: str) -> str:
    """Full-width forms and the many dashes as ASCII, with powers and indices left as they are."""
    text = "".join(
        unicodedata.normalize("NFKC", char) if char > "\uff00" or char in "℃ⅠⅡⅢⅣⅤⅥⅦⅧµΩ" else char for char in text
    )
    return re.sub("[−–]", "-", re.sub(r"(?<= )\.(?=\d)", "0.", text))


def _by_option(text: str) -> dict[str, str]:
    """The stem under "", and each option under its letter. "At point A. Then" opens none, as the last A counts."""
    hidden = _FORMULA.sub(lambda formula: "$" * len(formula[0]), text)
    marks = [
        (mark[1] or mark[2], mark.start())
        for mark in _OPTION.finditer(hidden)
        if mark[0][-1] != "、" or not re.match(r" ?[A-Z$]", hidden[mark.end() :])
    ]
    starts: dict[str, int] = {}
    for first in [at for letter, at in marks if letter == "A"]:
        chain = {"A": first}
        for letter, at in marks:
            if at > first and ord(letter) == ord("A") + len(chain):
                chain[letter] = at
        starts = chain if len(chain) >= len(starts) else starts
    edges = [0, *starts.values(), len(text)]
    return {letter: text[start:end] for letter, start, end in zip(["", *starts], edges, edges[1:], strict=False)}


def _changes(source: str, english: str) -> list[str]:
    formulas = _FORMULA.findall(source)
    worded = [formula for formula in formulas if CHINESE.search(formula)]
    theirs = [_shape(formula) for formula in formulas if formula not in worded]
    ours = [_shape(formula) for formula in _FORMULA.findall(english)]
    # A formula that holds words cannot stay as it is, but what stands between the words can.
    pieces = [piece for formula in worded for piece in _WORDS_IN_FORMULA.split(_shape(formula).strip("$"))]
    tight = re.sub(r"\s", "", english)
    if lost := _lacking(theirs, ours) + [piece for piece in pieces if piece.strip("{}(),.;:") not in tight]:
        return [f"a formula is missing or changed: {some(lost, 3):.200}"]
    new = [
        formula for formula in _lacking(ours, theirs) if len(_bare(formula)) > 1 and _bare(formula) not in _bare(source)
    ]
    if len(new) > len(worded):
        return [f"a formula is new: {some(new, 3):.200}"]
    source = _FORMULA.sub(lambda formula: formula[0] if formula[0] in worded else " ", source)
    english = _FORMULA.sub(lambda formula: " " if _shape(formula[0]) in theirs else formula[0], english)
    # After a power, a minus is no sign of the next number.
    words = [_TAG.sub(" ", re.sub(r"(</su[bp]>) ?-", r"\1 - ", text)) for text in (source, english)]
    return _changed_symbols(source, english) + _changed_numbers(*words) or _moved_numbers(source, english)


def _changed_symbols(source: str, english: str) -> list[str]:
    """Of the formulas that are typed as text, such as CO<sub>2</sub> and x+y=3."""
    scripts = [script for script in _SCRIPT.findall(source) if not CHINESE.search(script)]
    if lost := _lacking(scripts, _SCRIPT.findall(english)):
        return [f"a power or an index is missing or changed: {some(lost, 3):.200}"]
    source, english = (re.sub(r"\\(?:text|math)\w*", " ", _TAG.sub(" ", text)) for text in (source, english))
    lost = _lacking(_SIGNS.findall(source), _SIGNS.findall(english))
    words = set(re.findall("[A-Za-z]+", source)) - set(re.findall("[A-Za-z]+", english))
    lost += sorted(word for word in words if not _is_spaced_out(word, english))
    tight = re.sub(r"[\s$]", "", english)
    lost += [terms for terms in _TYPED.findall(source) if re.sub(r"\s", "", terms) not in tight]
    return [f"a symbol or a unit is missing or changed: {some(lost, 5):.200}"] if lost else []


def _shape(formula: str) -> str:
    """Without spaces, and without the punctuation of the sentence that OCR took in."""
    inner = re.sub(r"^\\[(\[]|\\[)\]]$", "", formula).strip("$")
    return "$" + re.sub(r"\s", "", inner).replace("、", ",").rstrip(",.;:?。") + "$"


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", re.sub(r"\\[A-Za-z]+", "", _TAG.sub("", text)))))


def _is_spaced_out(symbol: str, english: str) -> bool:
    """Chinese runs "molNaOH" together, and English adds an s to "DNA"."""
    return len(symbol) > 1 and symbol in english.replace(" of ", "").replace(" ", "")


def _changed_numbers(source: str, english: str) -> list[str]:
    theirs, ours = _numbers(source), _numbers(english)
    spelt = [_SPELT[word] for word in re.findall("[a-z]+", english.lower()) if word in _SPELT]
    if lost := _lacking(theirs, [*ours, *spelt]):
        return [f"a number is missing or changed: {some([f'{number:f}' for number in lost], 5)}"]
    # What Chinese writes in characters, English may write in figures.
    if len(new := _lacking(ours, theirs)) > len(_NUMERALS.findall(source)) + source.count("月"):
        return [f"a number is new: {some([f'{number:f}' for number in new], 5)}"]
    return []


def _moved_numbers(source: str, english: str) -> list[str]:
    """All are there, but in another cell of a table, or with another's unit."""
    cells = iter(_NUMBER_CELL.findall(english))
    if not all(cell in cells for cell in _NUMBER_CELL.findall(source)):
        return ["the numbers of a table are not in their cells"]
    theirs, ours = (set(_QUANTITY.findall(text)) for text in (source, english))
    numbers, units = {number for number, _ in theirs - ours}, {unit for _, unit in theirs - ours}
    moved = sorted(f"{number} {unit}" for number, unit in ours - theirs if number in numbers and unit in units)
    return [f"a number has another's unit: {some(moved, 3)}"] if moved else []


def _numbers(text: str) -> list[Decimal]:
    return [
        Decimal(sign + whole.replace(",", "") + fraction) * _SCALES.get(scale, 1)
        for sign, whole, fraction, scale in _NUMBER.findall(text)
        if scale != "月"
    ]


def _lacking(wanted: Iterable, given: Iterable) -> list:
    return list((Counter(wanted) - Counter(given)).elements())
