"""Compares physical quantities. Pint converts between units, and sees only the names in our own table."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any

from ..verdict import Context, Verdict, never_wrong
from .expressions import compare_constants, is_constant, real_value
from .unit_names import read_unit

# Pint would take these as plain numbers, a temperature for a difference of temperatures, or a year as 365.25 days.
_NOT_CONVERTED = ("radian", "turn", "degree_Celsius", "year")
_TORQUE = frozenset({("newton", 1), ("meter", 1)})
_START = re.compile(r"(?<![\\A-Za-z°])[A-Za-zμΩÅ°\u4e00-\u9fff]")
_ALSO_A_SYMBOL = re.compile(r"(?:mg|[mghLTrsCFHVAKWN])(?:\^\{\d\})?")  # 2mg is a weight more often than a mass
_SYMBOL_THEN_UNIT = re.compile(r"(?:mg|[mghLTr])[ ·]+[A-Za-zΩ]+(?:[ ·/].*)?")  # 50g N
_COUNTED = re.compile(r"(.*\d) ?(?:[种个条次人名项价]|ways|th|\^\{(?:st|nd|rd|th)\}|(?:square |cubic )?units)")
# Besides powers of ten, what a number without its unit may differ by.
_USUAL_FACTORS = {
    **dict.fromkeys(["second", "minute", "hour"], (3.6, 6.0)),
    **dict.fromkeys(["joule", "electron_volt", "kilowatt_hour"], (1.6, 3.6)),
    **dict.fromkeys(["pascal", "_Hg", "atmosphere"], (1.33, 7.6, 1.013)),
}


@dataclass(frozen=True)
class _Quantity:
    number: str
    unit: frozenset[tuple[str, int]]
    may_be_symbols: bool


def compare_quantities(key: str, answer: str, context: Context) -> Verdict | None:
    if (counted := _COUNTED.fullmatch(answer)) and is_constant(key, context):
        return compare_constants(key, counted[1], context)
    if (counted := _COUNTED.fullmatch(key)) and is_constant(counted[1], context) and is_constant(answer, context):
        return compare_constants(counted[1], answer, context)
    wanted, given = _read_quantity(key, context), _read_quantity(answer, context)
    if wanted and given:
        return _compare_both(wanted, given, context)
    quantity, bare = (wanted, answer) if wanted else (given, key)
    if quantity is None or not is_constant(bare, context):
        return None
    lacking = Verdict(None, "only one of the two has a unit")
    if quantity.may_be_symbols or dict(quantity.unit).keys() & {"kelvin", *_NOT_CONVERTED}:
        return lacking
    first, second = real_value(quantity.number, context), real_value(bare, context)
    if first and second and _may_be_a_conversion(abs(first / second), quantity):
        return lacking
    verdict = compare_constants(*((quantity.number, bare) if wanted else (bare, quantity.number)), context, True)
    return verdict if verdict.right is False else lacking


def is_quantity(text: str, context: Context) -> bool:
    return _read_quantity(text, context) is not None


@lru_cache(maxsize=1)
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)


def _compare_both(wanted: _Quantity, given: _Quantity, context: Context) -> Verdict:
    factor = Fraction(1)
    if wanted.unit != given.unit:
        if any(dict(wanted.unit).get(name) != dict(given.unit).get(name) for name in _NOT_CONVERTED):
            return Verdict(None, "units that no rule converts")
        if _TORQUE in (wanted.unit, given.unit):
            return Verdict(None, "a newton metre may be a torque or an energy")
        quantity = _registry().Quantity  # threads that start together may each build a registry
        ratio = quantity(Fraction(1))
        for name, power in (*given.unit, *((name, -power) for name, power in wanted.unit)):
            ratio *= 1 if name in _NOT_CONVERTED else quantity(Fraction(1), name) ** power
        if not ratio.dimensionless:
            verdict = Verdict(False, "a unit of another dimension")
            unsure = wanted.may_be_symbols or given.may_be_symbols
            return never_wrong(verdict, "the letters may be units or symbols") if unsure else verdict
        factor = Fraction(ratio.to_base_units().magnitude)
    verdict = compare_constants(wanted.number, given.number, context, measured=True, factor=factor)
    if verdict.right is None:
        return verdict
    return Verdict(verdict.right, "the same quantity" if verdict.right else "a different quantity")


def _may_be_a_conversion(ratio: Fraction, quantity: _Quantity) -> bool:
    usual = [factors for base, factors in _USUAL_FACTORS.items() for name, _ in quantity.unit if name.endswith(base)]
    decades = math.log10(ratio.numerator) - math.log10(ratio.denominator)
    shifts = (decades + sign * math.log10(factor) for factor in chain([1.0], *usual) for sign in (1, -1))
    return any(abs(shift - round(shift)) < 0.01 for shift in shifts)


def _read_quantity(text: str, context: Context) -> _Quantity | None:
    text = re.sub(r"\\min\b", " min", text)
    for start in list(_START.finditer(text))[:4]:
        amount, written = text[: start.start()].strip(" ·"), text[start.start() :]
        if amount and (unit := read_unit(written, context)) and is_constant(amount, context):
            return _Quantity(amount, unit, _may_be_symbols(amount, written, context))
    return None


def _may_be_symbols(amount: str, written: str, context: Context) -> bool:
    if _SYMBOL_THEN_UNIT.fullmatch(written) or (written in ("g", "mg") and context.subject in ("physics", "")):
        return True
    return bool(_ALSO_A_SYMBOL.fullmatch(written)) and not _is_measured(amount)


def _is_measured(amount: str) -> bool:
    """A symbol's coefficient is small and simple, as in 2mg or 1.5L."""
    return bool(re.search(r"\d\d|\.\d\d|10\^", amount))
