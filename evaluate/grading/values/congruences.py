"""Compares residue classes, such as "n ≡ 0, 1 (mod 4)"."""

import re

from ..markup import squeeze
from ..verdict import Context, Verdict

_MODULUS = re.compile(r"\(?\\?[pb]?mod(?:ulo)?\{?(\d{1,9})\}?\)?")
_RESIDUE = re.compile(r"(?:[a-z]≡)?([±-]?)(\d{1,9})")


def compare_congruences(key: str, answer: str, context: Context) -> Verdict | None:
    wanted, given = _read_classes(key), _read_classes(answer)
    if not wanted or not given or wanted[:2] != given[:2]:
        return None
    return Verdict(True, "the same residues") if wanted == given else Verdict(False, "other residues")


def _read_classes(text: str) -> tuple[str, int, set[int]] | None:
    """The unknown, the modulus and the residues."""
    text = squeeze(text)
    unknowns, moduli = set(re.findall("([a-z])≡", text)), {int(one) for one in _MODULUS.findall(text)}
    if len(unknowns) != 1 or len(moduli) != 1 or not (modulus := moduli.pop()):
        return None
    residues = set()
    for member in re.split(",?or|[,、或]", _MODULUS.sub("", text)):
        if not (found := _RESIDUE.fullmatch(member)):
            return None
        residues |= {sign * int(found[2]) % modulus for sign in {"±": (1, -1), "-": (-1,), "": (1,)}[found[1]]}
    return unknowns.pop(), modulus, residues
