"""SymbolBench (Li et al., 2026): pictures of symbols in language, chemistry, physics, mathematics and culture."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from ...errors import InputError
from ...files.documents import Row, read_rows
from ...files.pictures import check_picture
from ...files.storage import json_bytes, locked
from ...files.tables import plain_name
from ...grading import answer_text, find_boxes, mark_quickly, refer, warm_up
from ...questions.values import read_string
from ...records import Mark, MarkingOptions, Paper, Prompt, Question, Referral, Reply, Script, Source, Task
from ...settings import Settings
from ...store.paths import model_folder
from ..files import imported_reply, keep_copy, listed, optional, required, spelled, write_json, write_lines
from ..protocol import LEVEL, Benchmark, Check, Flag, Grid, Sitting, Summary
from ..scores import all_marked, grouped
from . import marks
from .marks import DIAGNOSIS, MARKING, PAIRS, SENTENCE, Matches, mark_reply
from .problems import (
    DOMAINS,
    PREDICTIONS,
    build_prompt,
    data_path,
    domain_of,
    examples_for,
    question_text,
    read_items,
    signature,
)


class SymbolBench(Benchmark):
    name = "symbolbench"
    flags = (
        Flag(("--domain",), f"symbolbench: {', '.join(DOMAINS)}; labels the rows that have none, then filters"),
        LEVEL,
        Flag(("--images-dir", "--images_dir"), "symbolbench: the folder of the pictures", {"metavar": "FOLDER"}),
        Flag(
            ("--xlsx",), "symbolbench: the workbook of emoji, with a sheet or a column for subsets", {"metavar": "FILE"}
        ),
        Flag(
            ("--culture-subset", "--culture_subset"),
            "symbolbench: one subset, such as Chinese_idiom_4",
            {"metavar": "NAME"},
        ),
        Flag(
            ("--shot",), "symbolbench: show N solved examples before each emoji question", {"type": int, "metavar": "N"}
        ),
    )

    def run_id(self, source: Source) -> str:
        return "__".join(
            filter(None, [self.name, Path(data_path(source) or source.native or "").stem, domain_of(source)])
        )

    def load(self, source: Source, settings: Settings) -> Paper:
        if source.options.get("shot", 0) < 0:
            raise InputError("--shot must be 0 or more.")
        if given := data_path(source):
            path = Path(given)
        elif source.native:
            path = _folder(Path(source.native), next(iter(source.native_models), ""), source) / PREDICTIONS
        else:
            raise InputError("SymbolBench needs its questions: give --json FILE, or --xlsx FILE for the emoji.")
        paper = read_items(path, source, settings.paper_dir)
        subsets = sorted({question.extra["culture_subset"] for question in paper.questions} - {""})
        if subsets and (subset := source.options.get("culture_subset")):
            spelled(subset, subsets, "--culture-subset")
        return paper

    def selects(self, question: Question, source: Source) -> bool:
        subset, own = source.options.get("culture_subset"), question.extra["culture_subset"]
        levels = [_level(word) for word in listed(source, "level")]
        return (
            domain_of(source) in ("", question.subject)
            and (not levels or _level(question.extra["level"]) in levels)
            and (not subset or not own or plain_name(subset) == plain_name(own))
        )

    def prepare(self, questions: Sequence[Question], sitting: Sitting) -> None:
        for question in questions:
            for shown in (question, *self._examples(question, sitting)):
                try:
                    for path in shown.images:
                        check_picture(path)
                except InputError as error:
                    place = f"{data_path(sitting.source)}, {shown.extra['row']} (id {shown.id})"
                    raise InputError(f"{place}: {error} --images-dir names the folder of the pictures.") from None

    def prompt(self, question: Question, sitting: Sitting) -> Prompt:
        subset = question.extra["culture_subset"] or sitting.source.options.get("culture_subset") or ""
        return build_prompt(question, self._examples(question, sitting), subset, sitting.settings.prompt_lang)

    def wording(self, question: Question, sitting: Sitting) -> str:
        examples = [example.answer[0] for example in self._examples(question, sitting)]
        language = sitting.settings.prompt_lang
        translation = {question_text(question, language)} - {question.text}
        return ":".join([self.name, language, question.extra["task"], *examples, *translation])

    def describe(self, sitting: Sitting) -> dict[str, str]:
        shots = sitting.source.options.get("shot")
        return {"prompts": f"{self.name} {sitting.settings.prompt_lang}" + (f", {shots}-shot" if shots else "")}

    def has_key(self, question: Question) -> bool:
        return bool(question.answer)

    def needs_panel(self, question: Question) -> bool:
        return question.extra["task"] in ("culture", DIAGNOSIS)

    def mark(self, question: Question, reply: Reply, sitting: Sitting) -> Mark | Referral | Check:
        options, text = replace(sitting.settings.marking, partial_credit="none"), reply.text
        if question.subject not in ("physics", "math") or question.extra["task"] == DIAGNOSIS:
            return marks.mark_reply(question, text, options)
        arguments = (question, text, options, reply.truncated)
        mark = None if question.extra.keys() & {"tolerance", "listed"} else mark_quickly(*arguments)
        if mark and options.always_verify and text.strip():  # the standard grader keeps choices from the verifiers
            return Referral(mark.extracted, "--always-verify", question.answer, mark.unboxed)
        return mark or Check(
            Task(marks.mark_value, arguments, warm_up=warm_up), refer(question, text, "the rules did not finish")
        )

    def summarise(self, scripts: Sequence[Script]) -> Summary:
        return summary(scripts)

    def native_models(self, path: Path) -> Sequence[str]:
        """A file that lies straight in the folder does not name its model."""
        return sorted(file.parent.relative_to(path).as_posix() for file in path.glob(f"*/**/{PREDICTIONS}"))

    def read_native(self, path: Path, model: str, sitting: Sitting) -> Mapping[str, Sequence[Reply]]:
        return read_replies(_folder(path, model, sitting.source) / PREDICTIONS, sitting.paper)

    def write_native(self, path: Path, model: str, scripts: Sequence[Script], sitting: Sitting) -> Sequence[Path]:
        return write_outputs(_folder(path, model, sitting.source), scripts, sitting.paper)

    def _examples(self, question: Question, sitting: Sitting) -> list[Question]:
        return examples_for(question, sitting.paper, sitting.source.options.get("shot") or 0)


def _folder(path: Path, model: str, source: Source) -> Path:
    """One model's files lie straight in the folder. Several models get a folder each."""
    if len(source.native_models) > 1 or (model and (path / model_folder(model) / PREDICTIONS).exists()):
        return path / model_folder(model)
    return path


def _level(word: str) -> str:
    return plain_name(word).removeprefix("level").removeprefix("l")


# The metrics, in the shape of `metrics.json`

_F1_NAMES = {MARKING: "character", PAIRS: "pair"}
_GROUPS: dict[str, Callable[[Script], str]] = {
    "level": lambda script: script.question.extra["level"],
    "task_type": lambda script: script.question.kind_raw or script.question.extra["culture_subset"],
    "domain": lambda script: script.question.subject,
}
_COLUMNS = ("character_f1", "pair_f1", "exact_match", "edit_distance", "normalized_edit_distance")


def metrics(scripts: Sequence[Script]) -> dict[str, Any]:
    found = {"total": len(scripts), **_figures(scripts)}
    for name, key in _GROUPS.items():
        groups = grouped(scripts, key)
        found[f"by_{name}"] = {value or "unknown": _figures(groups[value]) for value in sorted(groups)}
    return found


def summary(scripts: Sequence[Script]) -> Summary:
    """The workbook has percentages where `metrics.json` has shares."""
    found = metrics(scripts)
    figures = {
        name: round(found[name], 3) if name.endswith("distance") else _percent(found[name])
        for name in _COLUMNS
        if name in found
    }
    rows = {
        f"{name.replace('_', ' ')} {value}": (group["evaluated"], group["correct"], _percent(group["accuracy"]))
        for name in _GROUPS
        for value, group in found[f"by_{name}"].items()
        if value != "unknown"
    }
    return Summary(figures, (Grid("Accuracy by level, task and domain", ("evaluated", "correct", "accuracy"), rows),))


def _figures(scripts: Sequence[Script]) -> dict[str, Any]:
    """With any mark missing, there are only counts and bounds."""
    marked = [script for script in scripts if script.mark]
    correct = sum(script.mark.correct for script in marked if script.mark)
    found: dict[str, Any] = {"evaluated": len(marked), "correct": correct, "accuracy": None}
    if not all_marked(scripts):
        wrong = len(marked) - correct
        return found | {"accuracy_min": correct / len(scripts), "accuracy_max": 1 - wrong / len(scripts)}
    found["accuracy"] = correct / len(marked) if marked else None
    tasks = grouped(marked, lambda script: script.question.extra["task"])
    for task, name in _F1_NAMES.items():
        if task in tasks:
            total = Matches.total(_measured(script, "tally") for script in tasks[task])
            found |= {
                f"{name}_precision": total.precision,
                f"{name}_recall": total.recall,
                f"{name}_f1": total.f1,
            }
    if SENTENCE in tasks:
        found["exact_match"] = fmean(not _measured(script, "edit_distance") for script in tasks[SENTENCE])
        for name in ("edit_distance", "normalized_edit_distance"):
            found[name] = fmean(_measured(script, name) for script in tasks[SENTENCE])
    return found


def _measured(script: Script, name: str) -> Any:
    """A refusal's mark has no measurements, and counts as an empty reply."""
    if script.mark and name in script.mark.figures:
        return script.mark.figures[name]
    return mark_reply(script.question, script.reply.text if script.reply else "", MarkingOptions()).figures[name]


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 1)


# SymbolBench's own files: `predictions.jsonl`, `score.jsonl` and `metrics.json`


def read_replies(path: Path, paper: Paper) -> dict[str, list[Reply]]:
    """A line belongs to the question whose fields it repeats. A question with several lines has several samples."""
    replies: dict[str, list[Reply]] = {}
    seen = set()
    for row, question in _matched(path, paper):
        if not question:
            raise InputError(f"{row.place} repeats no question of {paper.name}. Check --json, or leave it out.")
        if reply := _reply(row):
            if (key := (question.id, str(row.fields.get("sample") or 0))) in seen:
                raise InputError(f'{row.place}: duplicate id "{question.id}". Keep one of its lines.')
            seen.add(key)
            replies.setdefault(question.id, []).append(reply)
    return replies


def write_outputs(folder: Path, scripts: Sequence[Script], paper: Paper) -> list[Path]:
    """Lines of `predictions.jsonl` for other questions stay. The scores are those of these scripts."""
    path = folder / PREDICTIONS
    with locked(path, wait_seconds=120):
        earlier = _matched(path, paper) if path.exists() and path.stat().st_size else []
        lines = {(question.id, row.fields.get("sample", 0)): row for row, question in earlier if question}
        replaced, answered = len(lines) < len(earlier), []
        for script in scripts:
            key = (script.question.id, script.sample)
            if not script.reply:  # a line with null, so that a reader of this file alone counts it as missing
                lines.setdefault(key, Row("", _line(script, None)))
                continue
            before = _reply(lines[key]) if key in lines else None
            if not before or before.text.split() != script.reply.text.split():
                replaced |= before is not None
                lines[key] = Row("", _line(script, script.reply))
            answered.append((lines[key].fields, script.mark))
        if replaced:
            keep_copy(path)
        order = {question.id: position for position, question in enumerate(paper.questions)}
        written = [write_lines(path, (lines[key].fields for key in sorted(lines, key=lambda key: order[key[0]])))]
        scored = [
            {**line, "correct": {"correct": int(mark.correct), "reason": mark.reason}}
            for line, mark in answered
            if mark
        ]
        if scored or (folder / "metrics.json").exists():  # an earlier score must not outlive its marks
            written.append(write_lines(folder / "score.jsonl", scored))
            written.append(write_json(folder / "metrics.json", metrics(scripts)))
        return written


def _matched(path: Path, paper: Paper) -> list[tuple[Row, Question | None]]:
    by_id = {question.id: question for question in paper.questions if not question.id_is_generated}
    by_fields: dict[bytes, list[Question | None]] = {}
    for question in paper.questions:
        by_fields.setdefault(signature(question.extra["source"]), []).append(question)
    matched = []
    for row in read_rows(path, latex=False, columns=("prediction", "answer"), noun="line"):
        twins = by_fields.get(signature(row.fields)) or [by_id.get(str(row.fields.get("id")))]
        if not row.fields.get("sample"):
            twins.append(twins.pop(0))  # questions that are alike take their lines in turn
        matched.append((row, twins[-1]))
    return matched


def _line(script: Script, reply: Reply | None) -> dict[str, Any]:
    line = {**script.question.extra["source"], "prediction": reply.text if reply else None}
    if reply and script.question.subject == "math":
        thinking = f"<think>{reply.reasoning}</think>\n" if reply.reasoning else ""
        boxes = find_boxes(answer_text(reply.text, script.question.text))
        line |= {"prediction": boxes[-1] if boxes else reply.text, "model_output": thinking + reply.text}
    return line | {"sample": script.sample} if script.sample else line


def _reply(row: Row) -> Reply | None:
    """None where the other tool's call failed."""
    if not row.fields.keys() & {"prediction", "model_output"}:
        required(row, "prediction", read_string)
    name = "model_output" if row.fields.get("model_output") else "prediction"
    value = row.fields.get(name)
    if isinstance(value, list | dict):
        return Reply(json_bytes(value).decode())
    return None if value is None else imported_reply(optional(row, name, read_string))
