"""SymbolBench's own files: `predictions.jsonl`, `score.jsonl` and `metrics.json`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.documents import Row, read_rows
from ...files.storage import json_bytes, locked
from ...grading import find_boxes
from ...questions.values import read_string
from ...records import Paper, Question, Reply, Script
from ..columns import optional, required
from ..native import imported_reply, keep_copy, write_json, write_lines
from .items import RESULT_FIELDS
from .scores import metrics

PREDICTIONS = "predictions.jsonl"


def read_replies(path: Path, paper: Paper) -> dict[str, list[Reply]]:
    """A line belongs to the question whose fields it repeats. A question with several lines has several samples."""
    replies: dict[str, list[Reply]] = {}
    for row, question in _matched(path, paper):
        if not question:
            raise InputError(f"{row.place} repeats no question of {paper.name}. Check --json, or leave it out.")
        if reply := _reply(row):
            if question.id in replies and row.fields.get("sample") != len(replies[question.id]):
                raise InputError(f'{row.place}: duplicate id "{question.id}". Keep one of its lines.')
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
            if not script.reply:
                continue
            key = (script.question.id, script.sample)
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
        if scored:
            written.append(write_lines(folder / "score.jsonl", scored))
            written.append(write_json(folder / "metrics.json", metrics(scripts)))
        return written


def _matched(path: Path, paper: Paper) -> list[tuple[Row, Question | None]]:
    by_id = {question.id: question for question in paper.questions if not question.id_is_generated}
    by_fields: dict[bytes, list[Question | None]] = {}
    for question in paper.questions:
        by_fields.setdefault(_signature(question.extra["source"]), []).append(question)
    matched = []
    for row in read_rows(path, latex=False, columns=("prediction", "answer"), noun="line"):
        twins = by_fields.get(_signature(row.fields)) or [by_id.get(str(row.fields.get("id")))]
        if not row.fields.get("sample"):
            twins.append(twins.pop(0))  # questions that are alike take their lines in turn
        matched.append((row, twins[-1]))
    return matched


def _signature(fields: dict[str, Any]) -> bytes:
    given = [(name, value) for name, value in fields.items() if name not in RESULT_FIELDS and value is not None]
    return json_bytes(sorted(given, key=lambda pair: pair[0]))


def _line(script: Script, reply: Reply) -> dict[str, Any]:
    line = {**script.question.extra["source"], "prediction": reply.text}
    if script.question.subject == "math":
        thinking = f"<think>{reply.reasoning}</think>\n" if reply.reasoning else ""
        line |= {"prediction": [reply.text, *find_boxes(reply.text)][-1], "model_output": thinking + reply.text}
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
