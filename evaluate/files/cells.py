"""What a workbook's cell shows, which is not always the value that Excel stores."""

import datetime
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .text import unix_lines

_SCRIPTS = {"superscript": "^", "subscript": "_"}


class Altered(str):
    """A cell that no longer holds what was typed. `fault` says what became of it."""

    fault: str

    def __new__(cls, text: str, fault: str) -> "Altered":
        cell = super().__new__(cls, text)
        cell.fault = fault
        return cell


def shown_value(cell: Any) -> Any:
    """Text, a number, a truth value, or None for an empty cell."""
    value = cell.value
    if value is None or isinstance(value, bool):
        return value
    if cell.data_type == "e":
        return Altered(value, f"the error {value}, as it does when text begins with =, + or -")
    if isinstance(value, datetime.date):
        text = value.isoformat().removesuffix("T00:00:00")
        return Altered(text, f"the date {text}, as it does with 1/2 or 1-2")
    if isinstance(value, datetime.time | datetime.timedelta):
        return Altered(str(value), f"the time {value}, as it does with 3:1")
    if isinstance(value, int | float):
        return _shown_number(value, cell.number_format or "")
    return shown_text(value)


def shown_text(value: Any) -> str | None:
    """A string, or the runs of one that has several fonts."""
    text = value if isinstance(value, str) else "".join(map(_run_text, value))
    text = unix_lines(re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), text))
    return text if text.strip() else None


def _run_text(run: Any) -> str:
    """Raised and lowered text becomes LaTeX, or 10 with a raised 3 would be read as 103."""
    sign = _SCRIPTS.get(getattr(getattr(run, "font", None), "vertAlign", None) or "")
    return f"{sign}{{{run}}}" if sign and str(run).strip() else str(run)


def _shown_number(value: float, number_format: str) -> float | str:
    """The number as it was typed, where its format tells: 50%, 1/2, 2.50, 007. No digit is rounded away."""
    pattern = re.sub(r'"[^"]*"|\\.|_.|\[[^\]]*\]', "", number_format).split(";")[0].strip()
    exact = Decimal(f"{value:.15g}")  # Excel's precision; the digits after that are noise from binary fractions
    if not exact.is_finite():
        return value
    if "%" in pattern:
        return f"{(exact * 100).normalize():f}%"
    if re.search(r"[?#0]/[?#\d]", pattern):
        fraction = Fraction(value).limit_denominator(9999)
        if abs(fraction - Fraction(value)) < 1e-12:
            return str(fraction)
    if re.fullmatch(r"00+", pattern) and value == int(value) >= 0:
        return f"{int(value):0{len(pattern)}d}"
    if re.fullmatch(r"0\.0+", pattern) and Decimal(padded := f"{exact:.{len(pattern) - 2}f}") == exact:
        return padded
    return value if isinstance(value, int) else float(exact)
