"""Text from users and models, made to stay text in each format that we write."""

import re

CELL_LIMIT = 32_767  # Excel's, in UTF-16 units
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"'*\s*[-=+@＝＋－＠]")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, a bracket or a star would be read as its option
    "]": "{]}",
    "*": "{*}",
    **{char: "\\" + char for char in "&%$#_{}"},
}


def legible(text: str) -> str:
    """Characters that XML or UTF-8 cannot hold are spelt out."""
    return _UNWRITABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def cut(text: str, limit: int) -> str:
    """At most `limit` characters as Excel counts them."""
    return text.encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")


def cell_text(text: str) -> str:
    text = legible(text)
    return text if len(text) <= CELL_LIMIT // 2 or cut(text, CELL_LIMIT) == text else cut(text, CELL_LIMIT - 1) + "…"


def csv_text(text: str) -> str:
    """A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe comes first."""
    return cell_text("'" + text if _FORMULA.match(text) else text)


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def markdown_text(text: str) -> str:
    """An underscore inside a word is not emphasis, so names such as total_score stay readable."""
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(_LATEX.get(char, char) for char in _one_line(text)))


def _one_line(text: str) -> str:
    return " ".join(legible(text).split())
