"""Plain numbers, read exactly, and when a difference between two numbers is more than rounding."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from .markup import squeeze
from .verdict import Context, Verdict

ROUNDED = Verdict(None, "close to the key, so rounding or a tolerance decides")
DIFFERENT = Verdict(False, "a different number")
_ROUNDING_ERROR = Fraction(1, 200)
_MEASURING_ERROR = Fraction(1, 20)  # covers g = 9.8 against 10, and a scale read by eye

_DECIMAL = re.compile(
    r"(?P<sign>[+-]?)(?P<mantissa>(?:0|[1-9][0-9]{0,299})(?:\.[0-9]{1,300})?|\.[0-9]{1,300})"
    r"(?:[×·*]10\^\{(?P<power>[+-]?[0-9]{1,3})\})?(?P<percent>%?)"
)
_WANTS_DECIMALS = re.compile(r"decimal|percent|calculator|evaluate|convert|小数|百分|计算器|化[成为]", re.IGNORECASE)
_WHOLE = r"([0-9]{1,300})"
_FRACTION = re.compile(rf"([+-]?)(?:{_WHOLE}/{_WHOLE}|\\frac\{{{_WHOLE}\}}\{{{_WHOLE}\}}|\\frac([0-9])([0-9]))")


@dataclass(frozen=True)
class Number:
    value: Fraction
    step: Fraction | None = None  # what the last written digit is worth; None for a fraction or an expression
    digits: str = ""  # the significant ones
    is_decimal: bool = False
    face: Fraction | None = None  # the number as written, before a percent sign, a degree sign or a power of ten

    @property
    def as_written(self) -> "Number":
        """23.6 for 23.6%."""
        return self.times(self.face / self.value) if self.face and self.value else self

    def times(self, factor: Fraction) -> "Number":
        return replace(self, value=self.value * factor, step=self.step and self.step * factor, face=None)


@lru_cache(maxsize=512)
def read_number(text: str) -> Number | None:
    text = squeeze(text)
    if found := _FRACTION.fullmatch(text):
        top, bottom = (int(group) for group in found.groups()[1:] if group)
        return Number(Fraction(-top if found[1] == "-" else top, bottom)) if bottom else None
    if not (found := _DECIMAL.fullmatch(text)):
        return None
    face = Fraction(found["sign"] + found["mantissa"])
    scale = Fraction(10) ** int(found["power"] or 0) / (100 if found["percent"] else 1)
    places = len(found["mantissa"].partition(".")[2])
    digits = found["mantissa"].replace(".", "").lstrip("0")
    return Number(face * scale, scale / 10**places, digits, places > 0 or scale != 1, face if scale != 1 else None)


def compare_numbers(key: Number, answer: Number, context: Context, measured: bool = False) -> Verdict:
    """`measured` says that the numbers have units."""
    if key.value != answer.value:
        return compare_unequal(key, answer, context, measured)
    if context.tolerance is None and key.step and key.digits != answer.digits:
        # Nobody writes 2.50 for 2.5 unless the last digit counts.
        is_reading = not context.is_math and key.is_decimal and len(key.digits) > 2 and key.digits.endswith("0")
        if context.wants_precision or is_reading:
            return Verdict(None, "the same value, to a different number of significant figures")
    return Verdict(True, "the same number")


def compare_unequal(key: Number, answer: Number, context: Context, measured: bool = False) -> Verdict:
    gap = abs(key.value - answer.value)
    if context.tolerance is None:
        if _has_more_digits(key, answer, context):
            return Verdict(True, "it rounds to the key")
        if _may_be_rounding(key, answer, context, measured):
            return ROUNDED
    elif any(map(_is_rounded, (key, answer))) and gap <= abs(key.value) * Fraction(context.tolerance):
        return Verdict(True, "the same number, within the tolerance")
    if (key.face is None) != (answer.face is None):
        wanted, given = key.as_written, answer.as_written
        if abs(wanted.value - given.value) <= abs(wanted.value) / 1000 or _may_be_rounding(
            wanted, given, context, True
        ):
            return Verdict(None, "the same digits, but only one has a percent sign, a degree sign or a power of ten")
    if context.subject not in ("math", "chemistry", "biology") and key.value == -answer.value:
        return Verdict(None, "the opposite sign, which may be a choice of direction")
    return DIFFERENT


def _has_more_digits(key: Number, answer: Number, context: Context) -> bool:
    """In the sciences a decimal key is rounded, so 11.025 is 11.0. Yet 2.54 for 2.5 may come from a wrong method.

    In mathematics it may be exact. There only a value that no decimal can write, such as 84/13 for 6.46, will do.
    """
    if context.wants_precision or not (key.step and key.is_decimal and len(key.digits) > 1):
        return False
    never_ends = 10**40 % answer.value.denominator > 0 and not answer.is_decimal
    is_free_form = context.question and not _WANTS_DECIMALS.search(context.question)
    if context.may_be_math and not (is_free_form and never_ends and len(key.digits) > 2 and key.step < 1):
        return False
    gap = abs(key.value - answer.value)
    return (answer.step or 0) < key.step and gap < key.step / 2 and gap <= abs(key.value) * _ROUNDING_ERROR


def _is_rounded(number: Number) -> bool:
    """100001.0 is a whole number; 6.02e23 is not known to the unit."""
    return number.is_decimal and (number.value.denominator > 1 or number.face is not None or number.step is None)


def _may_be_rounding(key: Number, answer: Number, context: Context, measured: bool) -> bool:
    gap = abs(key.value - answer.value)
    if any(number.is_decimal and number.step and gap < number.step for number in (key, answer)):
        return True
    if key.is_decimal and len(key.digits) > 2 and gap == key.step:  # tables differ in the last digit
        return True
    is_close = gap <= abs(key.value) * _MEASURING_ERROR
    rounds_to_key = key.step is not None and len(key.digits) > 1 and gap <= key.step / 2  # as 16.67 does to 17
    if rounds_to_key and (answer.is_decimal or not context.is_math):
        return True
    if any(number.is_decimal and number.step is None for number in (key, answer)) and is_close:
        return True
    if context.wants_precision:
        return is_close or any(number.step and gap <= number.step / 2 for number in (key, answer))
    if measured and answer.is_decimal and not context.is_math and key.step and gap < key.step / 2:
        return gap <= abs(key.value) * 2 * _MEASURING_ERROR
    is_count = not (measured or key.is_decimal or answer.is_decimal or context.subject == "physics")
    return is_close and not context.is_math and not is_count
