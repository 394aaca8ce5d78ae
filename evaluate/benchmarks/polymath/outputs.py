"""PolyMath's own files: `<model>/<level>/<lang>.jsonl` and `<model>/score.json`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.documents import Row, read_json, read_rows
from ...files.storage import locked
from ...questions.values import read_string
from ...records import Paper, Question, Reply, Script
from ...terminal import some, warn
from ..columns import optional, required
from ..native import imported_reply, keep_copy, write_json, write_lines
from ..shares import by_question, grouped
from .problems import LEVEL_ALIASES, Cell, cell_of, question_id, read_problem, spellings
from .scores import language_scores, level_scores

_COLUMNS = ("idx", "question", "answer", "thinking_pred", "answer_pred")


def problems_in(folders: Sequence[Path], cells: Sequence[Cell]) -> Iterator[tuple[Row, Question]]:
    """Every problem that any of these models' files holds."""
    for cell in cells:
        rows: dict[int, Row] = {}
        for folder in folders:
            rows = _lines(folder, cell) | rows
        yield from ((rows[index], read_problem(rows[index], cell, index)) for index in sorted(rows))


def read_replies(folder: Path, paper: Paper) -> dict[str, list[Reply]]:
    questions = {question.id: question for question in paper.questions}
    replies = {}
    for cell in dict.fromkeys(map(cell_of, paper.questions)):
        for index, row in _lines(folder, cell).items():
            question = questions.get(question_id(cell, index))
            if not question or not _is_about(row, question):
                raise InputError(
                    f"{row.place}: this is not problem {index} of {'/'.join(cell)}. "
                    '"idx" must be the position in the dataset, from 0.'
                )
            if reply := _reply(row):
                replies[question.id] = [reply]
    return replies


def write_outputs(folder: Path, scripts: Sequence[Script], paper: Paper) -> list[Path]:
    cells = grouped(scripts, lambda script: cell_of(script.question))
    sizes = Counter(map(cell_of, paper.questions))
    whole = {
        cell: level_scores(group)
        for cell, group in cells.items()
        if all(script.mark for script in group) and len(by_question(group)) == sizes[cell]
    }
    partial = ["/".join(cell) for cell, group in cells.items() if cell not in whole and any(s.mark for s in group)]
    if partial:
        warn(f"score.json leaves out {some(partial)}: a level is scored when all of its problems are marked.")
    with locked(folder / "score.json", wait_seconds=120):
        written = [path for cell, group in cells.items() if (path := _write_replies(folder, cell, group))]
        return [*written, _merge_scores(folder / "score.json", whole)] if whole else written


def _files(folder: Path, cell: Cell) -> list[Path]:
    paths = [folder / name / f"{cell[0]}.jsonl" for name in spellings(cell[1])]
    return [path for path in paths if path.is_file() and path.stat().st_size]


def _lines(folder: Path, cell: Cell) -> dict[int, Row]:
    """By `idx`. Where `medium` and `middle` both have a line, `medium` counts."""
    lines: dict[int, Row] = {}
    for path in _files(folder, cell):
        found: dict[int, Row] = {}
        for row in read_rows(path, latex=False, columns=_COLUMNS, noun="line"):
            given = required(row, "idx", read_string)
            if not (given.isdecimal() and len(given) < 10):
                raise InputError(f'{row.place}: "idx" is {given[:40]}. Write the position of the problem, from 0.')
            if (first := found.setdefault(int(given), row)) is not row:
                raise InputError(f"{row.place}: duplicate idx {given}, which {first.place} has too. Keep one of them.")
        lines = found | lines
    return lines


def _reply(row: Row) -> Reply | None:
    """None where the other tool's call failed."""
    if "answer_pred" not in row.fields:
        required(row, "answer_pred", read_string)
    thinking = optional(row, "thinking_pred", read_string)
    if row.fields["answer_pred"] is None and not thinking:
        return None
    return imported_reply(optional(row, "answer_pred", read_string), thinking)


def _is_about(row: Row, question: Question) -> bool:
    """Tools differ in whether `question` includes the request to box, so either field may show it."""
    theirs = read_problem(row, cell_of(question), question.extra["idx"])
    return theirs.answer == question.answer or "".join(question.text.split()) in "".join(theirs.text.split())


def _write_replies(folder: Path, cell: Cell, scripts: Sequence[Script]) -> Path | None:
    """Add this run's replies to the file. One that has them already is left untouched."""
    lines = _lines(folder, cell)
    changed, replaced = {}, False
    for samples in by_question(scripts).values():
        question, reply = samples[0].question, next((script.reply for script in samples if script.reply), None)
        if not reply:
            continue
        index = question.extra["idx"]
        earlier = _reply(lines[index]) if index in lines else None
        if earlier and _words(earlier) == _words(reply) and _is_about(lines[index], question):
            continue
        replaced |= earlier is not None
        values = (index, question.text, question.answer[0], reply.reasoning, reply.text)
        changed[index] = dict(zip(_COLUMNS, values, strict=True))
    if not changed:
        return None
    path = folder / cell[1] / f"{cell[0]}.jsonl"
    if replaced and path.exists():
        keep_copy(path)
    merged = {index: row.fields for index, row in lines.items()} | changed
    return write_lines(path, (merged[index] for index in sorted(merged)))


def _words(reply: Reply) -> tuple[list[str], list[str]]:
    return reply.text.split(), reply.reasoning.split()


def _merge_scores(path: Path, cells: Mapping[Cell, Mapping[str, Any]]) -> Path:
    scores = read_json(path, latex=False) if path.exists() else {}
    if not isinstance(scores, dict) or not all(isinstance(entry, dict) for entry in scores.values()):
        raise InputError(f"{path} does not hold scores by language. Move it away, and run this again.")
    for (language, level), figures in cells.items():
        entry = scores.get(language, {})
        levels = {name: entry[name] for name in entry if isinstance(entry[name], dict)}
        levels = {meant: levels.get(alias, {}) for alias, meant in LEVEL_ALIASES.items()} | {
            name: found for name, found in levels.items() if any(value is not None for value in found.values())
        }
        scores[language] = language_scores({**levels, level: figures})
    return write_json(path, scores)
