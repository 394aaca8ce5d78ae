"""Dates in any usual spelling, each with its precision: of questions, of `--since`, and of a model's cutoff."""

import calendar
import contextlib
import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_CHINESE_DIGITS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_TIME = re.compile(r"[t\s,]+(?:[上下]午\s*)?\d\d?:\d\d.*")
_FILLER = re.compile(
    r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|of)\b|(?<=\d)(?:st|nd|rd|th)\b|(?:星期|周).|月份?|[年日号]"
)
_YEARS = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-/–](\d\d))?(?!\d)")
_EXCEL_DAY_ZERO, _UNIX_DAY_ZERO = date(1899, 12, 30), date(1970, 1, 1)


@dataclass(frozen=True, order=True)
class Period:
    """The first and the last day that a date may mean: `2026-03` runs from 1 to 31 March."""

    first: date
    last: date

    @classmethod
    def of(cls, year: int, month: int | None = None, day: int | None = None) -> "Period":
        if month is None:
            return cls(date(year, 1, 1), date(year, 12, 31))
        if day is None:
            return cls(date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]))
        return cls(date(year, month, day), date(year, month, day))

    def is_before(self, other: "Period") -> bool:
        """Surely before. Of two periods that overlap, neither is before the other."""
        return self.last < other.first

    def __str__(self) -> str:
        if self == Period.of(self.first.year):
            return f"{self.first:%Y}"
        if self == Period.of(self.first.year, self.first.month):
            return f"{self.first:%Y-%m}"
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def parse_date(value: object) -> Period:
    """A day, a month or a year. Raises `ValueError`, with the cure, for what is no date or could be either of two."""
    readings = sorted(set(_readings(str(value)).values()))
    if len(readings) == 1:
        return readings[0]
    fault = f"may be {' or '.join(map(str, readings))}" if readings else "is not a date"
    raise ValueError(f'"{value!s:.60}" {fault}; write it as 2025-06-30, 2025-06 or 2025')


def parse_column(values: Sequence[object]) -> list[Period | None]:
    """The dates of one file. Nothing is guessed: a period holds every day that its value may mean.

    01/02/2024 is settled if another value, such as 13/02/2024, shows the file's order of day and month.
    """
    readings = [{} if value is None else _readings(str(value)) for value in values]
    orders = {"ymd", "dmy", "mdy"}.intersection(*(one for one in readings if one.keys() & {"dmy", "mdy"}))
    return [
        _spanning([one[order] for order in one.keys() & orders] or one.values()) if one else parse_years(value)
        for one, value in zip(readings, values, strict=True)
    ]


def parse_years(value: object) -> Period | None:
    """The years that a text names, as in `2024 (mock)`, `2023-2024学年` or `2023/24`."""
    return _years(str(value)[:200]) if value else None


@functools.lru_cache(maxsize=4096)
def _years(text: str) -> Period | None:
    years = []
    for year, following in _YEARS.findall(unicodedata.normalize("NFKC", text)):
        years += [int(year), int(year) + (following == f"{(int(year) + 1) % 100:02d}")]
    return _spanning(map(Period.of, years))


def _spanning(periods: Iterable[Period]) -> Period | None:
    days = [day for period in periods for day in (period.first, period.last)]
    return Period(min(days), max(days)) if days else None


@functools.lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str, Period]:
    """What the text means under each order of year, month and day that makes it a date."""
    text = unicodedata.normalize("NFKC", text[:100]).strip().lower()
    year_is_first = "年" in text
    text = _FILLER.sub(" ", _TIME.sub("", text)).translate(_CHINESE_DIGITS)
    text = re.sub(r"(\d?)十(\d?)", lambda tens: (tens[1] or "1") + (tens[2] or "0"), text)
    if number := re.fullmatch(r"(\d{5}|\d{6}|\d{8}|\d{9,13})(?:\.0+)?", text):
        return _from_number(number[1])
    if re.fullmatch(r"\d{4}\.1", text):  # a spreadsheet drops the last zero of 2024.10
        return _valid(["ym"], [text[:4], "1"]) | _valid(["my"], ["10", text[:4]])
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(r"^(\d{4})\.0$", r"\1", text))
    orders = {1: ["y"], 2: ["ym", "my"], 3: ["ymd", "dmy", "mdy"]}.get(len(words), [])
    if not year_is_first and len(words) < 3 and not re.search(r"\d{4}|^[a-z]{3}-\d\d$", text):
        return {}  # 3/15 and "March 15" have no year, but Excel writes March 2026 as Mar-26
    return _valid(orders[:1] if year_is_first else orders, words)


def _from_number(digits: str) -> dict[str, Period]:
    """202603 and 20260301, Excel's count of days, and pandas' seconds or milliseconds since 1970."""
    if len(digits) in (6, 8):
        return _valid(["ymd"[: len(digits) // 2 - 1]], re.findall(r"^\d{4}|\d\d", digits))
    if len(digits) == 5:
        day = _EXCEL_DAY_ZERO + timedelta(days=int(digits))
    else:
        day = _UNIX_DAY_ZERO + timedelta(seconds=int(digits) // (1000 if len(digits) > 10 else 1))
    return _valid(["ymd"], str(day).split("-"))


def _valid(orders: Sequence[str], words: Sequence[str]) -> dict[str, Period]:
    readings = {}
    for order in orders:
        parts = dict(zip(order, words, strict=True))
        with contextlib.suppress(ValueError):
            month, day = parts.get("m"), parts.get("d")
            readings[order] = Period.of(_year(parts["y"]), _month(month) if month else None, int(day) if day else None)
    if readings and any(word.isalpha() for word in words):  # as in 15-Mar-24, where the year is last
        return {"named": readings.get("dmy") or next(iter(readings.values()))}
    return readings


def _year(word: str) -> int:
    year = int(word) + (0 if len(word) != 2 else 2000 if int(word) < 70 else 1900)
    if not 1900 <= year < 2100:
        raise ValueError(word)
    return year


def _month(word: str) -> int:
    return next((n for n, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word)), 0) or int(word)
