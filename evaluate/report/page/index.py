"""What the pages' scripts need at once: the comparisons and, in the report, enough for lists, filters and export."""

from pathlib import PurePath
from typing import Any

from ...files.pictures import is_link
from ...questions.damage import why_damaged
from ..results import MARKED, Attempt, Item, Table
from . import wording
from .archive import Archive


def results_index(table: Table) -> dict[str, Any]:
    """Pairs grow with the square of the models, so each is a short list that names things by their place."""
    models = {row.model: place for place, row in enumerate(table.rows)}
    figures = sorted(wording.FIGURES, key=lambda name: name != table.ranked_by)
    caveats = list(dict.fromkeys(caveat for pair in table.comparisons for caveat in pair.caveats))
    return {
        "models": list(models),
        "figures": [[name, wording.FIGURES[name]] for name in figures],
        "caveats": caveats,
        "comparisons": [
            [
                *(models[pair.first], models[pair.second], figures.index(pair.figure), pair.questions),
                pair.difference and [round(end, 1) for end in vars(pair.difference).values()],
                pair.corrected_p and round(pair.corrected_p, 4),
                int(pair.tied),
                [caveats.index(caveat) for caveat in pair.caveats],
            ]
            for pair in table.comparisons
        ],
    }


def report_index(table: Table, archive: Archive) -> dict[str, Any]:
    models = {row.model: place for place, row in enumerate(table.rows)}
    suspects = {
        one.item.key: {"answer": one.answer, "models": one.models, "answered": one.answered}
        for one in table.suspect_keys
    }
    items = [
        {
            **_question(item, archive),
            "suspect": suspects.get(item.key),
            "attempts": [[models[attempt.script.model], *_brief(attempt)] for attempt in archive.attempts[item.key]],
        }
        for item in table.items
    ]
    unused = [{**vars(correction), "place": None} for correction in table.unused_corrections]  # a place names a file
    return {**results_index(table), "name": table.name, "items": items, "unusedOverrides": unused}


def _question(item: Item, archive: Archive) -> dict[str, Any]:
    question = item.question
    return {
        "key": item.key,
        "text": question.text,
        "answer": question.answer,
        "points": question.points,
        "subject": question.subject,
        "kind": wording.kind(question),
        "topics": question.knowledge_points,
        "mode": item.mode,
        "damage": why_damaged(question),
        "block": archive.blocks[item.key],
        # Names alone: a report is passed around, and its author's folders are no part of it.
        "figures": [
            [path if is_link(path) else PurePath(path).name, archive.figures[path]] for path in question.images
        ],
    }


def _brief(attempt: Attempt) -> list[Any]:
    script, override = attempt.script, attempt.override
    points, errors = script.mark.points if script.mark else None, script.critique.errors if script.critique else 0
    overridden = [{"points": override.points, "note": override.note, "run": override.run}] if override else []
    return [script.sample, points, errors, _verdict(attempt), _tags(attempt), *overridden]


def _verdict(attempt: Attempt) -> str:
    mark = attempt.script.mark
    if attempt.state != MARKED or mark is None:
        return attempt.state
    return "right" if mark.correct else "part" if mark.points > 0 else "wrong"


def _tags(attempt: Attempt) -> list[str]:
    reply, critique = attempt.script.reply, attempt.script.critique
    mark = attempt.override.replaced if attempt.override else attempt.script.mark
    holds = {
        "split": mark and mark.split,
        "panel": mark and mark.votes,
        "reader": mark and mark.reading,
        "unread": False,
        "unboxed": mark and mark.unboxed,
        "overridden": attempt.override,
        "truncated": reply and reply.truncated,
        "refused": reply and reply.refusal,
        "errors": critique and critique.errors,
        "CIE": critique and critique.cie,
        "LAE": critique and critique.lae,
        "DRE": critique and critique.dre,
    }
    return [tag for tag, value in holds.items() if value]
