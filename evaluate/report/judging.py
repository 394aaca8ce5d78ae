"""How far the marks can be trusted: the panel's agreement, and keys that look wrong."""

import functools
import re
import unicodedata
from collections import defaultdict
from statistics import fmean

from ..grading import choice_key, find_boxes
from ..grading.keys import read_letters
from ..records import Script
from .pool import Pool
from .results import PanelAgreement, SuspectKey, Verifier
from .statistics import krippendorff_alpha


def panel_agreement(pool: Pool) -> PanelAgreement | None:
    panels = [
        {vote.verifier: vote.right / vote.parts for vote in attempt.script.mark.votes}
        for questions in pool.attempts.values()
        for samples in questions
        for attempt in samples
        if attempt.script.mark and attempt.script.mark.votes
    ]
    if not panels:
        return None
    awards, leniency, agreement = defaultdict(list), defaultdict(list), defaultdict(list)
    for votes in panels:
        for name, award in votes.items():
            awards[name].append(award)
            if others := [vote for other, vote in votes.items() if other != name]:
                leniency[name].append(award - sum(others) / len(others))
                agreement[name].append(others.count(award) / len(others))
    verifiers = tuple(
        Verifier(name, len(given), 100 * fmean(given), _percent(leniency[name]), _percent(agreement[name]))
        for name, given in sorted(awards.items())
    )
    shared = [list(votes.values()) for votes in panels if len(votes) > 1]
    unanimous = _percent([float(len(set(votes)) == 1) for votes in shared])
    return PanelAgreement(len(shared), unanimous, krippendorff_alpha(shared), verifiers)


def suspect_keys(pool: Pool) -> tuple[SuspectKey, ...]:
    """Questions where more than half of the models, and at least two, first gave one answer that was marked wrong."""
    suspects = []
    for index, item in enumerate(pool.items):
        scripts = [questions[index][0].script for questions in pool.attempts.values()]
        marked = [script for script in scripts if script.mark]
        wrong = [script for script in marked if script.mark and not script.mark.correct]
        needed = max(2, len(marked) // 2 + 1)
        if len(wrong) < needed:
            continue
        alike, is_choice = defaultdict(list), bool(choice_key(item.question))
        for script in wrong:
            if answer := _answer(script):
                alike[_plain(answer, is_choice)].append((script.model, answer))
        most = max(alike.values(), key=len, default=[])
        if len(most) >= needed:
            suspects.append(SuspectKey(item, most[0][1], tuple(model for model, _ in most), len(marked)))
    return tuple(sorted(suspects, key=lambda suspect: -len(suspect.models) / suspect.answered))


def _answer(script: Script) -> str:
    """The original release does not store what it read, so its replies are read here."""
    if script.mark and script.mark.extracted:
        return script.mark.extracted
    return "; ".join(find_boxes(script.reply.text)) if script.reply else ""


@functools.lru_cache(maxsize=4096)
def _plain(answer: str, is_choice: bool) -> str:
    if is_choice and (letters := read_letters(answer)):
        return "".join(sorted(letters))
    answer = re.sub(r"\\[dt]frac", r"\\frac", unicodedata.normalize("NFKC", answer))
    return re.sub(r"[\s$]|\\[,;! ]|\\(?:left|right)(?![a-z])", "", answer)


def _percent(shares: list[float]) -> float | None:
    return 100 * fmean(shares) if shares else None
