"""Replies that were made elsewhere: results in OpenAI's batch format, or rows with an id and a reply."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.documents import Row, read_rows
from ..files.storage import parse_json
from ..files.tables import plain_name
from ..files.text import check_file
from ..grading import split_thinking
from ..llm.batches.rows import is_result, offline_route, read_result
from ..llm.faults import Fault
from ..llm.responses import Ending, ServerStatement, read_message
from ..records import Reply
from ..settings import Settings
from ..terminal import some, warn

_ID = ("custom_id", "id", "question_id", "qid", "题目id", "编号")
_REPLY = (
    *("reply", "response", "prediction", "completion", "output", "model_output", "generation", "generated_text"),
    *("replies", "responses", "predictions", "completions", "outputs", "回答", "回复"),
)
_LAST_RESORT = ("answer", "text", "content")  # these may as well hold the key or the question
_REASONING = ("reasoning", "reasoning_content", "thinking")
_TOKENS = ("tokens", "completion_tokens", "output_tokens")
_COLUMNS = (*_ID, *_REPLY, *_LAST_RESORT)
_NOTHING = ("", "none", "null", "nan", "false", "0", "0.0")  # in the columns beside the reply


@dataclass(frozen=True)
class ForeignReply:
    name: str  # a question's id, or the `custom_id` that `export-prompts` wrote
    reply: Reply | None
    failure: str = ""


def read_replies(path: Path, model: str, settings: Settings) -> list[ForeignReply]:
    """A row that failed is returned too, since it holds its sample's place."""
    found, route = [], None
    for row in _rows(path):
        if is_result(row.fields):
            route = route or offline_route(model, settings)
            name, result = read_result(row.fields, route)
            found.append(_final(name, result) if isinstance(result, Reply) else ForeignReply(name, None, str(result)))
        else:
            found += _plain(row)
    if not found:
        raise InputError(f"{path} has no rows. Check that it is the right file.")
    return found


def _rows(path: Path) -> list[Row]:
    """JSON Lines that a program wrote are read a line at a time, and so have no limit of size."""
    check_file(path, limit=None)
    rows: list[Row] = []
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                rows += [Row(f"{path}, line {number}", {**parse_json(line)})] if line.strip() else []
            except (ValueError, TypeError):
                if not rows or line.endswith(b"\n") or line.rstrip().endswith(b"}"):
                    break
                warn(f"{path}, line {number} is cut short, and is left out.")
                return rows
        else:
            if rows[1:]:
                return rows
    return read_rows(path, columns=_COLUMNS, noun="row")


def _plain(row: Row) -> Iterator[ForeignReply]:
    fields = {plain_name(str(name)): None if _is_nan(value) else value for name, value in row.fields.items()}
    if "body" in fields and "method" in fields:
        raise InputError(f"{row.place} is a request, not its result. Give the file that the batch wrote.")
    name = _first(fields, _ID)
    if name is None or not str(name).strip():
        raise InputError(f"{row.place} has no id. Give every row the question's `id`, and the model's `reply`.")
    name = str(int(name) if isinstance(name, float) and name.is_integer() else name).strip()
    replies = fields[_reply_column(row, fields)]
    is_chunks = isinstance(replies, list) and all(isinstance(one, Mapping) and "type" in one for one in replies)
    values = (replies or [None]) if isinstance(replies, list) and not (is_chunks and replies) else [replies]
    for value in values:
        is_message = isinstance(value, Mapping) and "content" in value and value.get("role", "assistant") == "assistant"
        if _is_nested(value) and not (is_message or is_chunks):
            raise InputError(f"{row.place}: the reply is not text. Give each reply as text, or a list of texts.")
        content = value if _is_nested(value) else "" if value is None or _is_nan(value) else str(value)
        message: Any = value if is_message else {"content": content}
        yield _read(name, message, fields, is_alone=len(values) == 1)


def _read(name: str, message: Mapping[str, Any], fields: Mapping[str, Any], is_alone: bool) -> ForeignReply:
    """As for a call of our own, a reply is final only if it was finished, cut off at the limit, or filtered."""
    error, reason = (_said(_first(fields, (column,))) for column in ("error", "finish_reason"))
    ending = ServerStatement(reason).ending if reason else None
    if error or ending in (Ending.BROKEN, Ending.UNEXPLAINED):
        return ForeignReply(name, None, error or f"it ended with {reason}")
    separate = {"reasoning": _said(_first(fields, _REASONING))} if is_alone else {}
    thinking, text = read_message({**separate, **message})
    reply = Reply(
        text,
        thinking,
        ending and ending.finish_reason,
        _usage(fields) if is_alone else {},
        refusal=Fault.FILTERED.value if ending is Ending.FILTERED else None,
    )
    content = message.get("content")
    if reply.reasoning and not ending and isinstance(content, str) and not split_thinking(f"{content}\n.")[1]:
        return ForeignReply(name, reply)  # its thinking is never closed, so it was cut off
    is_final = text.strip() or reply.reasoning or ending in (Ending.CUT, Ending.FILTERED)
    return _final(name, reply) if is_final else ForeignReply(name, None, "the reply is empty")


def _final(name: str, reply: Reply) -> ForeignReply:
    return ForeignReply(name, None, Fault.ONLY_THINKING.value) if reply.is_only_thinking else ForeignReply(name, reply)


def _said(value: Any) -> str:
    return str(value) if value and str(value).strip().lower() not in _NOTHING else ""


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _reply_column(row: Row, fields: Mapping[str, Any]) -> str:
    named = [name for name in map(plain_name, _REPLY) if name in fields]
    if not named and "error" in fields:
        return "error"
    if not named and not {"question", "prompt"} & fields.keys():
        named = [name for name in _LAST_RESORT if name in fields]
    if len(named) == 1 or "reply" in named:
        return named[0]
    problem = f"has several columns that may be the reply: {some(named)}" if named else "has no reply"
    raise InputError(f"{row.place} {problem}. Name the column of the model's text `reply`.")


def _usage(fields: Mapping[str, Any]) -> dict[str, int]:
    usage = fields.get("usage")
    tokens: Any = usage.get("completion_tokens") if isinstance(usage, Mapping) else _first(fields, _TOKENS)
    count = re.fullmatch(r"(\d{1,9})(?:[.,]0)?|\d{1,3}(?:[.,' \xa0\u202f]\d{3})+", str(tokens).strip())
    return {"completion_tokens": int(count[1] or re.sub(r"\D", "", count[0]))} if count else {}


def _is_nested(value: Any) -> bool:
    return isinstance(value, Mapping | list)


def _first(fields: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in map(plain_name, names) if fields.get(name) is not None), None)
