"""Compares two sums or two products term by term. Nothing is added up."""

import re

from ..markup import split_outside_brackets
from ..verdict import Comparer, Context, Verdict
from .names import renamed

_SERIES = re.compile(
    r"(?P<factor>[^=]*?)\\(?P<kind>sum|prod)_\{(?P<index>[a-z]) ?= ?(?P<first>\d+)\}"
    r"\^\{(?P<last>[^{}]+)\}(?P<term>[^=]+)"
)
_SIGN = re.compile("[+-]")


def compare_series(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    wanted, given = _SERIES.fullmatch(key), _SERIES.fullmatch(answer)
    if not wanted or not given or any(wanted[name] != given[name] for name in ("kind", "first")):
        return None
    texts = [side[name] for side in (wanted, given) for name in ("factor", "term")]
    term = renamed(given["term"], given["index"], wanted["index"])
    if not term or any(len(split_outside_brackets(text, _SIGN)[0]) > 1 for text in texts):  # its extent is unclear
        return None
    pairs = [(wanted["factor"] or "1", given["factor"] or "1"), (wanted["last"], given["last"]), (wanted["term"], term)]
    is_same = all(compare(one.strip(), other.strip(), context).right for one, other in pairs)
    return Verdict(True, "the same terms") if is_same else None
