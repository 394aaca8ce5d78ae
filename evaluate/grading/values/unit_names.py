"""Reads a unit, in symbols or in English or Chinese words, into Pint's names and their powers."""

import re
from collections import Counter

from ..verdict import Context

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


def read_unit(text: str, context: Context) -> frozenset[tuple[str, int]] | None:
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
