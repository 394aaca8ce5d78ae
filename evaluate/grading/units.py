"""Compares physical quantities. Pint converts between units, and sees only the names in our own table."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any

from .numbers import compare_constants, is_constant, real_value
from .verdict import Context, Verdict, never_wrong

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
_KINDS = {
    "length": "meter|inch|foot|yard|mile|angstrom",
    "time": "second|minute|hour|day|week|month|year",
    "mass": "gram|tonne|pound|ounce|dalton",
    "volume": "liter|gallon",
    "energy": "joule|electron_volt|calorie|erg|watt_hour",
    "pressure": "pascal|atmosphere|_Hg|bar|torr",
    "temperature": "kelvin|Celsius",
    "angle": "radian|turn",
}
_OTHER_UNITS = {name: name for name in ("week", "month", "pound", "ounce", "gallon")}
_UNIT_WORD = re.compile(
    r"(?:(?<=[\d}/·▲])|(?<=[\d}/·▲] ))°?[A-Za-zμΩÅ]+|[A-Za-z]{2,}|[千厘毫分]?[米克秒升]|小时|分钟|公里|[天年吨]"
)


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


def is_the_only_unit(written: str, context: Context) -> bool:
    """Whether the question measures in this unit and in no other of its kind, so that it goes without saying."""
    unit = _read_unit(written, context)
    words = _UNIT_WORD.findall(context.wording)
    printed = {name for word in words if (name := _unit_named(word) or _OTHER_UNITS.get(word.removesuffix("s")))}
    return bool(unit) and all(
        {other for other in printed if _kind_of(other) == _kind_of(name)} == {name} for name, _ in unit or ()
    )


def _kind_of(name: str) -> str:
    return next((kind for kind, names in _KINDS.items() if re.search(f"(?:{names})$", name)), name[-4:])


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
        if amount and (unit := _read_unit(written, context)) and is_constant(amount, context):
            return _Quantity(amount, unit, _may_be_symbols(amount, written, context))
    return None


def _may_be_symbols(amount: str, written: str, context: Context) -> bool:
    if _SYMBOL_THEN_UNIT.fullmatch(written) or (written in ("g", "mg") and context.subject in ("physics", "")):
        return True
    return bool(_ALSO_A_SYMBOL.fullmatch(written)) and not _is_measured(amount)


def _is_measured(amount: str) -> bool:
    """A symbol's coefficient is small and simple, as in 2mg or 1.5L."""
    return bool(re.search(r"\d\d|\.\d\d|10\^", amount))


# Reading a unit, in symbols or in English or Chinese words, into Pint's names and their powers

_PREFIXES = {"G": "giga", "M": "mega", "k": "kilo", "h": "hecto", "d": "deci", "c": "centi", "m": "milli"}
_PREFIXES |= {"μ": "micro", "n": "nano", "p": "pico", "f": "femto", "T": "tera"}
# Pint's name: the symbol, the prefixes that it takes, and other spellings.
_SPELLINGS = {
    "meter": ("m", "kdcmμnpf", "米 metre"),
    "gram": ("g", "kmμn", "克"),
    "second": ("s", "mμnp", "秒 sec"),
    "liter": ("L", "dmμ", "升 litre"),
    "mole": ("mol", "kmμn", "摩尔"),
    "newton": ("N", "km", "牛 牛顿"),
    "joule": ("J", "GMkmμn", "焦 焦耳"),
    "watt": ("W", "GMkmμ", "瓦 瓦特"),
    "pascal": ("Pa", "GMkh", "帕 帕斯卡"),
    "ampere": ("A", "kmμn", "安 安培 amp"),
    "volt": ("V", "Mkmμ", "伏 伏特"),
    "ohm": ("Ω", "Mkm", "欧 欧姆"),
    "coulomb": ("C", "mμnp", "库仑"),
    "farad": ("F", "mμnp", ""),
    "henry": ("H", "mμn", ""),
    "tesla": ("T", "mμn", "特斯拉"),
    "weber": ("Wb", "mμ", ""),
    "hertz": ("Hz", "TGMk", "赫兹"),
    "electron_volt": ("eV", "TGMkm", ""),
    "kelvin": ("K", "", ""),
    "degree_Celsius": ("°C", "", "摄氏度"),
    "minute": ("min", "", "分钟"),
    "hour": ("h", "", "小时 hr"),
    "standard_atmosphere": ("atm", "", ""),
    "centimeter_Hg": ("cmHg", "", ""),
    "millimeter_Hg": ("mmHg", "", ""),
    "radian": ("rad", "", ""),
    "turn": ("r", "", ""),
    "kilowatt_hour": ("kWh", "", "kWhr 千瓦时"),
    "watt_hour": ("Wh", "", ""),
    "milliampere_hour": ("mAh", "", ""),
    "calorie": ("cal", "k", ""),
    "erg": ("erg", "", ""),
    "dyne": ("dyn", "", ""),
    "bar": ("bar", "m", ""),
    "torr": ("Torr", "", ""),
    "angstrom": ("Å", "", ""),
    "dalton": ("Da", "k", "amu"),
    "becquerel": ("Bq", "Mk", ""),
    "day": ("天", "", ""),
    "year": ("yr", "", "年"),
    "tonne": ("吨", "", ""),
    "inch": ("inches", "", ""),
    "foot": ("ft", "", "feet"),
    "yard": ("yd", "", ""),
    "mile": ("mi", "", ""),
    "decimeter": ("分米", "", ""),
    "milligram": ("毫克", "", ""),
    "kilojoule": ("千焦", "", ""),
    "kilowatt": ("千瓦", "", ""),
    "kilometer": ("千米", "", "公里"),
    "centimeter": ("厘米", "", ""),
    "millimeter": ("毫米", "", ""),
    "kilogram": ("千克", "", ""),
    "milliliter": ("毫升", "", "ml"),
}
_UNITS = {
    spelling: prefix + name
    for name, (symbol, prefixes, others) in _SPELLINGS.items()
    for spelling, prefix in [
        *((word, "") for word in (symbol, *others.split())),
        *(
            (_PREFIXES.get(letter, "") + word, _PREFIXES.get(letter, ""))
            for word in (name, *re.findall("[a-z]{3,}", others))
            for letter in ("", *prefixes)
        ),
        *((letter + symbol, _PREFIXES[letter]) for letter in prefixes),
    ]
}
_FACTOR = re.compile(r"([ ·*×]*/? ?\(?)(°C|[A-Za-zμΩÅ\u4e00-\u9fff]+)(?:\^\{(-?[1-4])\})?\)?")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^(N|A|kg)(m|s)(?![a-z])", r"\1·\2"),
        (r"^ms(?=\^\{-)", "m·s"),
        (r"° C|degrees? Celsius", "°C"),
        (r"(μ) (?=[A-Za-z])|([kM]) (?=Ω)", r"\1\2"),
        (r"每| per ", "/"),
        (r"square (\w+)|平方(\w?米)|(\w+) squared", r"\1\2\3^{2}"),
        (r"cubic (\w+)|立方(\w?米)|(\w+) cubed", r"\1\2\3^{3}"),
    ]
]


def _read_unit(text: str, context: Context) -> frozenset[tuple[str, int]] | None:
    if context.is_math and not re.search(r"[cdkm]m|kg|min|m ?/ ?s|[a-z]{4}|ft|[\u4e00-\u9fff]", text):
        return None
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    if context.subject == "chemistry" and re.fullmatch("[mμn]?M", text):
        text = text[:-1] + "mol/L"
    powers: Counter[str] = Counter()
    position, sign = 0, 1
    while position < len(text):
        factor = _FACTOR.match(text, position)
        name = factor and _unit_named(factor[2])
        if not factor or not name or len(powers) > 5 or position > 60:
            return None
        sign = -1 if "/" in factor[1] else sign  # J/mol·K is per mole and per kelvin
        powers[name] += sign * int(factor[3] or 1)
        position = factor.end()
    return frozenset((name, power) for name, power in powers.items() if power)


def _unit_named(word: str) -> str | None:
    """A word, unlike a symbol, may have a capital or a plural."""
    spelled = word.lower() if len(word) > 4 or word.lower() in _SPELLINGS else word  # Mbar is not mbar
    return _UNITS.get(word) or (_UNITS.get(spelled.removesuffix("s")) if len(word) > 3 else None)
