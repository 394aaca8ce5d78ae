"""OlympicArena's rule for numbers, which are given in a known unit."""

import re
from fractions import Fraction

from ...grading.compare import compare_values
from ...grading.markup import plain, squeeze
from ...grading.numbers import read_number
from ...grading.verdict import Verdict

_TOLERANCE = Fraction(1, 10**5)
_SMALL_BESIDE_THE_KEY = Fraction(1, 1000)
_MANTISSA_TOLERANCE = Fraction(1, 10)
_NAME = re.compile(r"(?:\\?[^\W\d][\w']*(?:_\{[^{}]*\})?(?:\([\w, ]*\))?|\([^\W\d][\w{}, ]*\)) ?[=≈∈] ?")
_E_NOTATION = re.compile(r"^([+-]?\d*\.?\d+)[eE]\+?(-?)0*(\d{1,3})(?![\d.^])")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")


def without_name(text: str) -> str:
    """`v = 3` and `x ∈ (1, 2)` answer with what is on the right."""
    name = _NAME.match(text)
    return text[name.end() :] if name else text


def without_unit(text: str, unit: str) -> str:
    """Plain text without the expected unit at its end. The m of `2 cm` or `gm` is not one."""
    unit = squeeze(plain(unit))
    ending = re.search(r" ?".join(map(re.escape, unit)) + "$", text) if unit else None
    rest = text[: ending.start()] if ending else ""
    if rest and (read_number(_standard(without_name(rest))) or rest.endswith(" ") or not unit[0].isalpha()):
        return rest.strip() if re.search(r"[^+\-×·*/=( ] *$", rest) else text
    return text


def compare_number(key: str, answer: str, unit: str, subject: str) -> Verdict:
    key, answer = (_standard(without_name(text).removeprefix("≈").strip()) for text in (key, answer))
    wanted, given = read_number(key), read_number(answer)
    is_scientific = bool(wanted and wanted.value and "10^" in key)
    size = abs(number.value) if (number := wanted or given) else Fraction(0)
    allowed = _MANTISSA_TOLERANCE * _magnitude(size) if is_scientific else min(_TOLERANCE, size * _SMALL_BESIDE_THE_KEY)
    if wanted and given:
        if wanted.value == given.value:
            return Verdict(True, "the same number")
        if is_scientific and (not given.value or _magnitude(abs(given.value)) != _magnitude(size)):
            return Verdict(False, "a different power of ten")
        if abs(wanted.value - given.value) <= allowed:
            return Verdict(True, "the mantissa is within 0.1" if is_scientific else "within 1e-5")
        return Verdict(False, "a different number")
    if unit and re.search(r"[^\W\dπe_]|°", re.sub(r"\\[a-z]+", "", answer)):
        key = f"{key} {plain(unit)}"  # the answer has a unit of its own, which may convert
    return compare_values(key, answer, subject=subject, relative_tolerance=float(allowed / size) if size else 1e-9)


def _standard(text: str) -> str:
    """Where a number is asked for, 1,000 is a thousand, and the e of 2e-6 is not Euler's."""
    return text.replace(",", "") if _GROUPED.fullmatch(text) else _E_NOTATION.sub(r"\1×10^{\2\3}", text)


def _magnitude(size: Fraction) -> Fraction:
    """The power of ten in the scientific notation of a positive number."""
    power = Fraction(10) ** (len(str(size.numerator)) - len(str(size.denominator)))
    return power if power <= size else power / 10
