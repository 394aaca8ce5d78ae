"""PolyMath (Wang et al., 2025): the same mathematics problems in 18 languages, at four levels."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.documents import Row, read_json, read_rows
from ...files.storage import locked
from ...grading.verdict import Verdict
from ...questions.damage import why_damaged
from ...questions.values import read_string
from ...records import Mark, Paper, Prompt, Question, Referral, Reply, Script, Source, Task
from ...settings import Settings
from ...store.manifest import read_manifest
from ...store.paths import find_runs, model_folder
from ...terminal import some, warn
from ..files import chosen, distinct, imported_reply, keep_copy, listed, optional, required, write_json, write_lines
from ..protocol import LANGUAGE, LEVEL, VERIFY_UNDECIDED, Benchmark, Check, Flag, Grid, Sitting, Summary
from ..scores import accuracy, all_marked, by_question, count_undecided, grouped, percent, verifies_undecided
from . import marks
from .marks import ANSWER, THINKING, consistency
from .problems import (
    HUB_ID,
    LANGUAGES,
    LEVEL_ALIASES,
    LEVEL_SIZE,
    LEVELS,
    THINK_IN,
    Cell,
    cell_of,
    dataset_folder,
    dataset_problems,
    question_id,
    read_problem,
    request,
    spellings,
)


class PolyMath(Benchmark):
    name = "polymath"
    flags = (
        LANGUAGE,
        LEVEL,
        VERIFY_UNDECIDED,
        Flag(("--think-in",), "polymath: ask the model to think in this language", {"choices": THINK_IN}),
    )

    def run_id(self, source: Source) -> str:
        return self.name

    def load(self, source: Source, settings: Settings) -> Paper:
        if source.json_path or source.split:
            raise InputError("PolyMath takes no --json or --split. Use --dataset FOLDER, --language and --level.")
        levels = chosen(source, "level", LEVELS, LEVEL_ALIASES)
        cells = [(language, level) for language in chosen(source, "language", LANGUAGES) for level in levels]
        revision = None
        dataset = source.dataset or (_solved_from(source, settings) if source.native else HUB_ID)
        if not dataset:
            path = Path(source.native or "")
            folders = [path / model_folder(model) for model in source.native_models or self.native_models(path)]
            place = f"{', '.join(map(str, folders)) or path / '<model>'} has no <level>/<lang>.jsonl"
            questions = distinct(problems_in(folders, cells))
        else:
            folder, revision = dataset_folder(dataset, cells)
            place = f"{dataset} has no <lang>/<level>.parquet"
            questions = distinct(dataset_problems(folder, cells, source.options.get("field", ())))
        found = set(map(cell_of, questions))
        absent = [
            word
            for side, option in enumerate(("language", "level"))
            for word in dict.fromkeys(cell[side] for cell in cells)
            if listed(source, option) and all(cell[side] != word for cell in found)
        ]
        if absent or not questions:
            raise InputError(
                f"{place}{f' for {some(absent)}' if absent else ''}. Check the path and the filters, "
                "or name the problems with --dataset."
            )
        if gaps := ["/".join(cell) for cell in cells if cell not in found and any(cell[0] == c[0] for c in found)]:
            warn(f"{place} for {some(gaps)}.")
        return Paper(self.name, questions, revision)

    def prompt(self, question: Question, sitting: Sitting) -> Prompt:
        added = request(question.extra["language"], sitting.source.options.get("think_in"))
        return Prompt("", (f"{question.text}\n\n{added}",))

    def wording(self, question: Question, sitting: Sitting) -> str:
        return f"{self.name}:{sitting.source.options.get('think_in') or 'default'}"

    def describe(self, sitting: Sitting) -> dict[str, str]:
        think_in = sitting.source.options.get("think_in")
        return {"prompts": f"{self.name} default" + (f", --think-in {think_in}" if think_in else "")}

    def mark(self, question: Question, reply: Reply, sitting: Sitting) -> Mark | Referral | Check:
        always_verify = sitting.settings.marking.always_verify
        verify = always_verify or verifies_undecided(sitting.source)
        warm_up = marks.WarmUp(question.extra["language"])
        unfinished = marks.with_verdict(question, reply, Verdict(None, "the rules did not finish"))
        return Check(
            Task(marks.mark_reply, (question, reply, always_verify, verify), warm_up=warm_up),
            fallback=unfinished if verify or isinstance(unfinished, Mark) else None,
        )

    def summarise(self, scripts: Sequence[Script]) -> Summary:
        return summary(scripts)

    def native_models(self, path: Path) -> Sequence[str]:
        files = [file for level in (*LEVELS, *LEVEL_ALIASES) for file in path.glob(f"*/**/{level}/*.jsonl")]
        return sorted({file.parents[1].relative_to(path).as_posix() for file in files})

    def read_native(self, path: Path, model: str, sitting: Sitting) -> Mapping[str, Sequence[Reply]]:
        return read_replies(path / model_folder(model), sitting.paper)

    def write_native(self, path: Path, model: str, scripts: Sequence[Script], sitting: Sitting) -> Sequence[Path]:
        return write_outputs(path / model_folder(model), scripts, sitting.paper)


def _solved_from(source: Source, settings: Settings) -> str | None:
    """The dataset of replies that this harness requested. The files under --native may hold only a part of them."""
    for _, files in find_runs(settings.prediction_dir, PolyMath.name):
        manifest = read_manifest(files.manifest)
        if manifest and "solve" in manifest.stages and manifest.model in (source.native_models or [manifest.model]):
            return manifest.source.dataset or HUB_ID
    return None


# The metrics, in the shape of `score.json`

WEIGHTS = (1, 2, 4, 8)
# Each figure of a level: its title, the name of its figure over all levels, and the levels' weights in that.
FIGURES = {
    "accuracy": ("Accuracy", "benchmark_weighted_acc", WEIGHTS),
    THINKING: ("Thinking in the question's language", f"benchmark_{THINKING}", (1, 1, 1, 1)),
    ANSWER: ("Answer in the question's language", f"benchmark_{ANSWER}", (1, 1, 1, 1)),
}


def level_scores(scripts: Sequence[Script]) -> dict[str, float | None]:
    """Empty until every problem is marked."""
    if not all_marked(scripts):
        return {}
    measured = [
        # A mark made after a time-out has no measurements.
        script.mark.figures if ANSWER in script.mark.figures else consistency(script.question, script.reply)
        for script in scripts
        if script.mark and script.reply
    ]
    shares = {name: percent([figures[name] for figures in measured]) for name in (THINKING, ANSWER)}
    return {"accuracy": accuracy(scripts), **shares}


def language_scores(levels: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The four levels, and the figures over them, which use the rounded ones and need all four."""
    scores: dict[str, Any] = {level: levels.get(level) or {} for level in LEVELS}
    for name, (_, overall, weights) in FIGURES.items():
        values = [scores[level].get(name) for level in LEVELS]
        scores[overall] = None
        if all(isinstance(value, int | float) for value in values):
            total = sum(weight * value for weight, value in zip(weights, values, strict=True))
            scores[overall] = round(total / sum(weights), 1)
    return scores


def summary(scripts: Sequence[Script]) -> Summary:
    cells = {cell: level_scores(group) for cell, group in grouped(scripts, lambda s: cell_of(s.question)).items()}
    languages = {
        language: language_scores({level: cells.get((language, level), {}) for level in LEVELS})
        for language in LANGUAGES
        if any((language, level) in cells for level in LEVELS)
    }
    figures, grids = {}, []
    for name, (title, overall, weights) in FIGURES.items():
        values = [scores[overall] for scores in languages.values()]
        figures[overall] = round(sum(values) / len(values), 1) if values and None not in values else None
        rows = {
            language: (*(scores[level].get(name) for level in LEVELS), scores[overall])
            for language, scores in languages.items()
        }
        columns = (*LEVELS, "weighted" if weights == WEIGHTS else "mean")
        grids.append(Grid(f"{title}, by language and level", columns, rows, heat_map=True))
    return Summary({**figures, "undecided": count_undecided(scripts)}, tuple(grids))


# PolyMath's own files: `<model>/<level>/<lang>.jsonl` and `<model>/score.json`

_COLUMNS = ("idx", "question", "answer", "thinking_pred", "answer_pred")
_NO_LINE = {"question": "The file of replies has no line for this problem.", "answer": "?"}


def problems_in(folders: Sequence[Path], cells: Sequence[Cell]) -> Iterator[tuple[Row, Question]]:
    """Every problem that any of these models' files holds. One whose line is absent must count as missing."""
    found: dict[Cell, dict[int, Row]] = {}
    for cell, folder in itertools.product(cells, folders):
        if lines := _lines(folder, cell):
            found[cell] = lines | found.get(cell, {})
    is_full_size = any(LEVEL_SIZE - 1 in rows for rows in found.values())
    for cell, rows in found.items():
        is_short = is_full_size and len(rows) < LEVEL_SIZE
        expected = range(LEVEL_SIZE) if is_short else range(min(rows), min(max(rows), LEVEL_SIZE))
        absent = Row("/".join(cell), _NO_LINE)
        for index in sorted({*rows, *expected}):
            yield rows.get(index, absent), read_problem(rows.get(index, absent), cell, index)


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
    sizes = Counter(cell_of(question) for question in paper.questions if not why_damaged(question))
    scores = {
        cell: level_scores(group)
        for cell, group in cells.items()
        if all_marked(group) and len(by_question(group)) >= sizes[cell]
    }
    partial = ["/".join(cell) for cell, group in cells.items() if cell not in scores and any(s.mark for s in group)]
    if partial:
        warn(f"score.json leaves out {some(partial)}: a level is scored when all of its problems are marked.")
    path = folder / "score.json"
    with locked(path, wait_seconds=120):
        written = [file for cell, group in cells.items() if (file := _write_replies(folder, cell, group))]
        if path.exists():  # an earlier score must not stand for replies that now lack a mark
            scores |= {
                cell: {} for cell, group in cells.items() if not all_marked(group) and any(s.reply for s in group)
            }
        return [*written, _merge_scores(path, scores)] if scores else written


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
    """Add this run's replies to the file, with null for a failed call. One that has them already is left untouched."""
    if not any(script.reply for script in scripts):
        return None
    lines = _lines(folder, cell)
    changed, replaced = {}, False
    for samples in by_question(scripts).values():
        question, reply = samples[0].question, next((script.reply for script in samples if script.reply), None)
        index = question.extra["idx"]
        if not reply and (index in lines or question.text == _NO_LINE["question"]):
            continue
        earlier = _reply(lines[index]) if index in lines else None
        if earlier and reply and _words(earlier) == _words(reply) and _is_about(lines[index], question):
            continue
        replaced |= earlier is not None
        written = (reply.reasoning, reply.text) if reply else ("", None)
        changed[index] = dict(zip(_COLUMNS, (index, question.text, question.answer[0], *written), strict=True))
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
