"""Marking the domains that SymbolBench does not share with an ordinary exam: language, chemistry and culture."""

import re

from ...grading import find_boxes
from ...records import Mark, MarkingOptions, Question, Referral
from .atom_counts import read_atom_counts
from .characters import edit_distance, is_a_copy, plain, read_pairs, tally_marks, tally_pairs
from .items import MARKING, PAIRS, SENTENCE, TASKS

_LABEL = re.compile(
    r"(?:answer|sentence|idiom|word|答案|句子|成语|结果)[*\"\s]{0,4}(?:(?:is|是|为)\s?[:：]?|[:：])[*\s]*",
    re.IGNORECASE,
)
_FENCE = re.compile(r"```[a-z]*")
_TEXT_COMMAND = re.compile(r"\\(?:text[a-z]*|mathrm|mbox)\s*\{([^{}]*)\}")
_WRAPPERS = ("**", "`", '""', "“”", "「」", "''")
_LONGEST = 5000  # an answer is a sentence; aligning a runaway reply would stall the run


def stated_answer(reply: str) -> tuple[str, bool]:
    """The last box, or what follows the last "Answer:", or the whole reply; and whether it was unboxed."""
    if boxes := find_boxes(reply):
        return _TEXT_COMMAND.sub(r"\1", boxes[-1]).strip(), False
    text = _FENCE.sub("", reply)
    return (_LABEL.split(text)[-1].strip() or text.strip()), True


def mark_reply(question: Question, reply: str, options: MarkingOptions) -> Mark | Referral:
    task, key = question.extra["task"], question.answer[0]
    answer, unboxed = stated_answer(reply)
    figures: dict[str, object] = {}
    right: bool | None
    if task in TASKS:
        unboxed = False  # none is asked for
        answer, right, reason, figures = _language(task, key, answer, reply)
    elif unboxed and options.strict_box:
        return Mark(0.0, False, "", "the reply has no box", unboxed=True)
    elif task == "chemistry":
        right, reason = _chemistry(key, answer)
    else:
        right = _letters(key) == _letters(answer) != "" or None
        reason = "matches the key" if right else "does not match the key letter for letter"
    if not reply.strip():
        return Mark(0.0, False, "", "the reply is empty", figures=figures)
    if right is None or options.always_verify:
        return Referral(answer[:300], reason, (key,), unboxed, figures)
    return Mark(question.points * right, right, answer[:300], reason, unboxed=unboxed, figures=figures)


def _language(task: str, key: str, answer: str, reply: str) -> tuple[str, bool, str, dict[str, object]]:
    if task == PAIRS:
        pairs = read_pairs(reply.replace(r"\{", "{").replace(r"\}", "}")[-4 * _LONGEST :])
        tally = tally_pairs(read_pairs(key) or (), pairs or ())
        shown = ", ".join("→".join(pair) for pair in pairs or ())
        reason = "the reply holds no list of pairs" if pairs is None else f"pairs: {tally}"
        return shown, pairs is not None and tally.perfect, reason, {"tally": list(tally)}
    # A sentence may itself hold words like "the answer is".
    answer = _unwrapped(_FENCE.sub("", reply) if _LABEL.search(key) and not find_boxes(reply) else answer, key)
    if task == MARKING:
        tally, copied = tally_marks(key, answer), is_a_copy(key, answer)
        reason = f"marks: {tally}" + ("" if copied else "; the reply is not a copy of the sentence")
        return answer, tally.perfect and copied, reason, {"tally": list(tally)}
    assert task == SENTENCE
    distance, share = edit_distance(key, answer)
    figures = {"edit_distance": distance, "normalized_edit_distance": share}
    return answer, not distance, f"edit distance {distance}" if distance else "matches the key", dict(figures)


def _unwrapped(answer: str, key: str) -> str:
    answer = answer.strip()[:_LONGEST]
    for marks in _WRAPPERS * 2:
        if answer.startswith(marks[0]) and answer.endswith(marks[-1]) and not key.startswith(marks[0]):
            answer = answer[1:-1].strip()
    return answer


def _chemistry(key: str, answer: str) -> tuple[bool | None, str]:
    wanted, given = read_atom_counts(key), read_atom_counts(answer[:_LONGEST])
    if wanted is None or given is None:
        return plain(key) == plain(answer) or None, "compared as text, since the counts could not be read"
    if "H" not in wanted and {atom: count for atom, count in given.items() if atom != "H"} == wanted != given:
        return None, "the same counts, with hydrogens that the key does not list"
    differences = [
        f"{atom} {given.get(atom, 0)}, not {wanted.get(atom, 0)}"
        for atom in wanted | given
        if wanted.get(atom) != given.get(atom)
    ]
    return not differences, "; ".join(differences) or "the same counts"


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, plain(text).casefold()))
