"""Compares values whose members have an order: points, vectors, matrices and ratios."""

import re

from ..markup import is_enclosed, split_outside_brackets
from ..verdict import Comparer, Context, Verdict, all_of, never_wrong
from .expressions import is_constant

_COMMA, _COLON = re.compile(","), re.compile(":")
_MATRIX = re.compile(r"[(\[]? ?\\begin\{([pb]?matrix|array)\}(?:\{[lcr]+\})?(.*)\\end\{\1\} ?[)\]]?")
MOST_MEMBERS = 40


def compare_tuples(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    """Points, vectors and matrices."""
    if key[:1] == "(":
        answer = re.sub(r"^[A-Z](?:_\{\d\})? ?(?=\()", "", answer)  # P(1, 2)
    elif answer[:1] == "(":
        key = re.sub(r"^[A-Z](?:_\{\d\})? ?(?=\()", "", key)
    wanted, given = read_rows(key), read_rows(answer)
    if wanted is None or given is None:
        return None
    shapes = [[len(row) for row in rows] for rows in (wanted, given)]
    are_matrices = ["\\begin" in text for text in (key, answer)]
    first, second = ([cell for row in rows for cell in row] for rows in (wanted, given))
    is_column = any(set(shape) == {1} for shape in shapes) and not all(are_matrices) and len(first) == len(second)
    if (shapes[0] != shapes[1] and not is_column) or (not any(are_matrices) and key[0] != answer[0]):
        return Verdict(None, "another shape or other brackets than the key's")
    return all_of((compare(*pair, context) for pair in zip(first, second, strict=True)), "tuple")


def compare_ratios(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    wanted, given = split_outside_brackets(key, _COLON)[0], split_outside_brackets(answer, _COLON)[0]
    if len(wanted) == 2 and len(given) == 1 and context.subject in ("math", "physics") and re.search("/|frac", answer):
        return never_wrong(compare(rf"\frac{{{wanted[0]}}}{{{wanted[1]}}}", answer, context), "a fraction for a ratio")
    if not 1 < len(wanted) == len(given) <= MOST_MEMBERS:
        return None
    if all(compare(*pair, context).right for pair in zip(wanted, given, strict=True)):
        return Verdict(True, "the same ratio")
    is_a_time = any(re.fullmatch(r"\d\d?:[0-5]\d", text) for text in (key, answer))
    if is_a_time or not all(is_constant(term, context) for term in wanted + given):
        return Verdict(None, "not a ratio of numbers")
    shares = (
        compare(rf"\frac{{{one}}}{{{wanted[0]}}}", rf"\frac{{{other}}}{{{given[0]}}}", context)
        for one, other in zip(wanted[1:], given[1:], strict=True)
    )
    return all_of(shares, "ratio")


def read_rows(text: str) -> list[list[str]] | None:
    if (matrix := _MATRIX.fullmatch(text)) and "\\begin" not in matrix[2]:
        return [[cell.strip() for cell in row.split("&")] for row in matrix[2].split("\\\\") if row.strip()]
    if text[:1] + text[-1:] in ("()", "[]", "⟨⟩") and is_enclosed(text):
        cells = split_outside_brackets(text[1:-1], _COMMA)[0]
        return [cells] if len(cells) > 1 else None
    return None
