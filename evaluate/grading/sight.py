"""The comparisons that need no library: identical text, and two plain numbers."""

import re

from .markup import LONGEST, plain, squeeze
from .numbers import compare_numbers, read_number
from .verdict import Context, Verdict

# A key that points elsewhere, so that copying it proves nothing.
POINTER = re.compile(
    r"见(?:解析|解答|详解|答案|[上下右左]?图)|详见|如[上下右左]?图|^略$|^\(?(?:答案不唯一|合理即可)\)?$|[(图明]略|证明|得证|证毕|\\includegraphics|!\[|<img"
    r"|\b(?:see|refer to|as shown|as in|omitted|proofs?|proved|proven|QED)\b",
    re.IGNORECASE,
)
_METRE_TIMES_UNIT = re.compile(r"\d ?m [sNJWAVCFHTΩ]$")


def compare_at_sight(key: str, answer: str, context: Context) -> Verdict | None:
    """None if it takes more than a look."""
    if max(len(key), len(answer)) > LONGEST:
        return Verdict(None, "too long for a rule")
    key, answer = plain(key), plain(answer)
    if not key or POINTER.search(key):
        return Verdict(None, "the key gives no final value")
    return compare_plainly(key, answer, context)


def compare_plainly(key: str, answer: str, context: Context) -> Verdict | None:
    if key and squeeze(key) == squeeze(answer):
        if bool(_METRE_TIMES_UNIT.search(key)) != bool(_METRE_TIMES_UNIT.search(answer)):
            return Verdict(None, "the m may be a metre, or the prefix milli")
        return Verdict(True, "the same as the key")
    wanted, given = read_number(key), read_number(answer)
    return compare_numbers(wanted, given, context) if wanted and given else None
