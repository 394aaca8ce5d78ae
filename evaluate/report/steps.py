"""Step marks in words, as rows of an export, and as the report's data."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from ..grading.steps import evidence
from ..records import OVERRIDE, Scheme, Script, StepMarks
from ..store.paths import SCHEMES_FOLDER
from .methods import NOT_FOR_PUBLICATION, counted, listed
from .pool import COUNTED_WRONG
from .results import Attempt, Notice, Row, Table

COLUMNS = (
    *("model", "id", "step", "points", "note", "sample", "run", "out_of", "part", "criterion", "scheme"),
    *("votes", "points_before_override", "evidence", "reply_id", "step_id"),
)


def origin(scheme: Scheme) -> str:
    if not scheme.drafted_by:
        return "the paper's"
    return f"model-written ({scheme.drafted_by}){', corrected by a person' * scheme.is_edited}"


def _marked(rows: Sequence[Row]) -> list[tuple[Attempt, StepMarks]]:
    return [(one, one.script.steps) for row in rows for one in row.attempts if one.script.steps]


def notices(rows: Sequence[Row]) -> Iterator[Notice]:
    """For the table's warnings and its methods paragraph."""
    schemes = {(attempt.key, steps.scheme) for attempt, steps in _marked(rows) if steps.scheme.drafted_by}
    if keys := {key for key, _ in schemes}:
        drafters = listed(sorted(scheme.drafted_by for _, scheme in schemes))
        edited = len({key for key, scheme in schemes if scheme.is_edited})
        yield Notice(
            f"The marking schemes of {counted(len(keys), 'question')} are model-written: {drafters} drafted them from "
            f"the solutions, and saw no reply{f'; a person corrected {edited}' if edited else ''}",
            cure=f"They are in {SCHEMES_FOLDER}/ in the predictions folder, where you can correct them.",
        )
    whole = [
        one.key for one, steps in _marked(rows) if steps.votes and steps.marked_by == OVERRIDE and not steps.corrected
    ]
    if whole:
        text = f"A person's mark of the whole reply stands in place of the panel's marks for steps ({len(whole)})"
        yield Notice(text, list(dict.fromkeys(whole)), "Correct a single step of it to have the steps count.")
    if len({(key, scheme.steps) for key, scheme in schemes}) > len(keys):
        yield Notice(
            "The models' steps were not all marked by the same drafts", cure="Run evaluate --steps on them all."
        )


def method(table: Table) -> str:
    """Sentences for the methods paragraph."""
    marked, sentences = _marked(table.rows), []
    if panel := listed(name for row in table.rows for name in row.method.step_verifiers):
        printed = {attempt.key for attempt, steps in marked if steps.votes and not steps.scheme.drafted_by}
        sentences.append(
            f"For marks for steps, each verifier ({panel}) awarded every step of the question's marking scheme, and "
            f"the reply earned the median of their totals; {len(printed):,} of the schemes came with the questions."
        )
    if marked:
        sentences.append(table.meanings["step_score"])
    if unmarked := sum(steps.marked_by == COUNTED_WRONG for _, steps in marked):
        sentences.append(f"Where step marks were missing ({counted(unmarked, 'reply', 'replies')}), they counted as 0.")
    if corrected := sum(len(steps.corrected) for _, steps in marked):
        sentences.append(f"A person corrected the points of {counted(corrected, 'step')}.")
    if any(paper.has_a_grade for paper in table.papers):
        sentences.append(
            "An exam grade adds up a whole paper by its own rules: with its stated credit for part of a multi-select "
            "question and, of each elective group, only the first choice that was answered."
        )
    return " ".join(sentences)


def _notes(script: Script, steps: StepMarks) -> dict[int, str]:
    notes = script.correction.step_notes if steps.corrected and script.correction else {}
    return {place: notes.get(steps.scheme.step_ids[place], "") for place in steps.corrected}


def export_rows(table: Table) -> Iterator[tuple[str | float | None, ...]]:
    """A row for each step of each reply. With other points in it, the file can be given to `--overrides`."""
    for attempt, steps in _marked(table.rows):
        script, judged = attempt.script, attempt.uncorrected and attempt.uncorrected.steps
        ids, notes, cited = steps.scheme.step_ids, _notes(script, steps), list(map(evidence, steps.votes))
        for place, step in enumerate(steps.scheme.steps):
            yield (
                *(script.model, attempt.key, place + 1, steps.awards[place], notes.get(place), script.sample),
                *(attempt.run, step.points, step.part, step.criterion, origin(steps.scheme)),
                "; ".join(f"{vote.verifier} {vote.awards[place]:g}" for vote in steps.votes),
                judged.awards[place] if judged and place in notes else None,
                "\n".join(
                    f"{vote.verifier}: {own[place]}" for vote, own in zip(steps.votes, cited, strict=True) if own
                ),
                *(script.reply.id if script.reply else None, ids[place]),
            )


def page_index(table: Table, attempts: dict[str, list[Attempt]]) -> dict[str, Any]:
    """What `steps.js` needs at once: the papers, each distinct scheme, and by item the marks of its attempts."""
    schemes: dict[Scheme, int] = {Scheme(): 0}

    def brief(script: Script) -> list[Any] | None:
        if not (steps := script.steps):
            return None if script.step_points is None else [script.step_points, 0, [], []]
        notes = list(_notes(script, steps).items())
        return [steps.points, schemes.setdefault(steps.scheme, len(schemes)), steps.awards, notes]

    def described(scheme: Scheme) -> dict[str, Any]:
        steps = [vars(step) | {"id": name} for step, name in zip(scheme.steps, scheme.step_ids, strict=True)]
        return {"origin": origin(scheme), "steps": steps}

    has_steps = "step_score" in table.rows[0].figures
    marks = [[brief(one.script) for one in attempts[item.key]] for item in table.items] if has_steps else []
    return {
        "stepMarks": marks,
        "schemes": list(map(described, schemes)),
        "papers": list(map(asdict, table.papers)) if has_steps else [],
        "paperNotes": list(map(_printed_note, table.rows)),
    }


def _printed_note(row: Row) -> str:
    """A marked paper is passed on without the rest of the report."""
    panel = listed(row.method.step_verifiers)
    judges = f"The steps were marked by language models ({panel}), and not by a teacher. " * bool(panel)
    return judges + f"An embedded model took part: {NOT_FOR_PUBLICATION}." * bool(row.method.embedded)


def page_texts(steps: StepMarks | None) -> dict[str, Any] | None:
    """Of the marks as the judges left them. A text that is not divided by step is shown whole."""
    if not steps:
        return None
    votes = [
        {"verifier": vote.verifier, "awards": vote.awards, "cited": cited, "text": "" if cited else vote.text}
        for vote in steps.votes
        for cited in [evidence(vote)]
    ]
    return {"points": steps.points, "awards": steps.awards, "reason": steps.reason, "votes": votes}
