"""Marking from Python: `mark` for scripts, and `reward` for training."""

import itertools
import re
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from .grading import answer_text, has_key, mark_by_rule
from .grading.keys import without_working
from .questions.values import field_of, normal_kind, normal_subject, read_list, read_points
from .records import Mark, MarkingOptions, Question, Referral

Message = Mapping[str, Any]
Completion = str | Message | Sequence[Message]

_COLUMNS = ("question", "subject", "question_type", "solution")
_NAMES = {"assistant": "reply", "user": "prompt"}
_OPENS_THINKING = re.compile(r"<think>\s{0,9}\Z")
_JUDGE_TOKENS = 8192  # leaves room for the prompt on a server with a 32k context
_ATTEMPTS = 4
_LONGEST_WAIT = 60.0  # seconds
_cache: dict[tuple[str, int], bool | None] = {}  # judges' verdicts, by the request and the options


class _CallFailed(Exception):
    pass


@dataclass(frozen=True)
class MarkResult:
    correct: bool | None  # None where the rules cannot decide
    points: float  # 0 where they cannot
    extracted: str
    reason: str


def mark(question: Mapping[str, Any], reply: Completion) -> MarkResult:
    """Marks a reply by rule, against a dict like those of `load_questions`, of which only `answer` is required."""
    found = mark_by_rule(_read_question(question), _text_of(reply, "assistant"), MarkingOptions())
    if isinstance(found, Mark):
        return MarkResult(found.correct, found.points, found.extracted, found.reason)
    return MarkResult(None, 0.0, found.extracted, found.reason)


def reward(
    completions: Sequence[Completion],
    answer: Sequence[Any],
    *,
    prompts: Sequence[Completion] | None = None,
    undecided: float | None = 0.0,
    judge: str | None = None,
    judge_options: Mapping[str, Any] | None = None,
    concurrency: int = 16,
    log_metric: Callable[[str, float], object] | None = None,
    **columns: Any,
) -> list[float | None]:
    """A reward function for TRL: 1 for a right completion, 0 for a wrong one, and `undecided` for any other.

    `answer` has a key for each completion. The question is the `question` column, or else the user's last message in
    `prompts`. `subject`, `question_type` and `solution` are read too, and other columns are ignored.

    `judge` names a model for what the rules cannot decide, and `judge_options` are keywords for `call_llm`, such as
    `base_url`. If its server stays down, the reward is None, which TRL leaves out. A refused key raises `CallError`.
    """
    if not (_is_a_list(completions) and _is_a_list(answer) and len(answer) == len(completions)):
        raise ValueError(
            "reward() takes a list of completions, and a list with an answer for each. For one, use mark()."
        )
    if prompts is not None and not (_is_a_list(prompts) and len(prompts) == len(completions)):
        raise ValueError("reward() takes a list of prompts, with one for each completion.")
    samples = _read_samples(completions, answer, prompts, columns)
    marks = [mark_by_rule(question, reply, MarkingOptions()) for question, reply in samples]
    verdicts = {place: one.correct if isinstance(one, Mark) else None for place, one in enumerate(marks)}
    referred = {
        place: (*samples[place], one)
        for place, one in enumerate(marks)
        if judge and isinstance(one, Referral) and has_key(samples[place][0])
    }
    if judge and referred:
        verdicts = {place: verdict for place, verdict in verdicts.items() if place not in referred}
        verdicts |= _ask_judge(judge, judge_options or {}, concurrency, referred)
    if log_metric and marks:
        log_metric(
            "livek12bench/undecided", sum(verdicts.get(place) is None for place in range(len(marks))) / len(marks)
        )
        if judge:
            log_metric("livek12bench/judged", len(referred) / len(marks))
    rewards = {True: 1.0, False: 0.0, None: undecided}
    return [rewards[verdicts[place]] if place in verdicts else None for place in range(len(marks))]


def _ask_judge(
    judge: str, options: Mapping[str, Any], concurrency: int, referred: Mapping[int, tuple[Question, str, Referral]]
) -> dict[int, bool | None]:
    """The verdict for each place, or None if the judge gave none. A place whose call failed is left out.

    Imports are late from here on, so that a trainer with no judge loads only the rules.
    """
    from .config import load_settings
    from .llm.client import to_messages
    from .pipeline.judges import vote_call

    settings = load_settings()
    keys, wanted = {}, {}
    for place, (question, reply, referral) in referred.items():
        request = vote_call(judge, question, reply, referral.parts, settings)
        keys[place] = key = (request.fingerprint, hash(repr(options)))
        if key not in _cache:
            wanted[key] = request

    def ask(key: tuple[str, int]) -> None:
        vote, messages = None, to_messages(wanted[key].call.prompt)
        try:
            for _ in range(2):  # a judge that cannot be read is asked once more
                vote = vote or wanted[key].read(_call_with_retries(messages, judge, options))
        except _CallFailed as failure:
            warnings.warn(f"A reward is None, because the call to the judge {judge} failed: {failure}", stacklevel=1)
            return
        if vote is None:
            warnings.warn(f"The judge {judge} gave no verdict on a completion, which stays undecided.", stacklevel=1)
        _cache[key] = vote.right == vote.parts if vote else None

    with ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(ask, wanted))
    return {place: _cache[key] for place, key in keys.items() if key in _cache}


def _call_with_retries(messages: Sequence[Message], judge: str, options: Mapping[str, Any]) -> str:
    """The judge's text. It is empty where the completion may be the cause, so that a policy gains nothing by that."""
    from .llm.faults import Fault
    from .util.llm import CallError, call_llm

    for attempt in itertools.count(1):
        try:
            text, metadata = call_llm(messages, judge, **{"max_tokens": _JUDGE_TOKENS, **options})
            break
        except CallError as error:
            if error.fault in (Fault.TOO_LONG, Fault.FILTERED):
                return ""
            if error.fault in (Fault.BAD_KEY, Fault.UNKNOWN_MODEL, Fault.NO_QUOTA, Fault.BAD_SETTING, Fault.OVER_LIMIT):
                raise
            if attempt == _ATTEMPTS or error.fault not in (Fault.TRANSIENT, Fault.THROTTLED, Fault.EMPTY):
                raise _CallFailed(error) from None
            time.sleep(min(2.0**attempt if error.retry_after is None else error.retry_after, _LONGEST_WAIT))
    return "" if metadata["finish_reason"] == "length" else text


def _read_samples(
    completions: Sequence[Completion],
    keys: Sequence[Any],
    prompts: Sequence[Completion] | None,
    columns: Mapping[str, Any],
) -> list[tuple[Question, str]]:
    """Each completion's question, and its answer."""
    heeded = {
        name: list(column)
        for name, column in columns.items()
        if _field(name) in _COLUMNS and _is_a_list(column) and len(column) == len(keys)
    }
    samples = []
    for place, (key, completion, prompt) in enumerate(
        zip(keys, completions, [""] * len(keys) if prompts is None else prompts, strict=True)
    ):
        question = _read_question({"answer": key, **{name: column[place] for name, column in heeded.items()}})
        question = replace(question, text=question.text or _text_of(prompt, "user"))
        reply = _text_of(completion, "assistant")
        if isinstance(prompt, str) and _OPENS_THINKING.search(prompt):  # the completion has no opening tag of its own
            reply = f"<think>{reply}"
        samples.append((question, answer_text(reply, question.text)))
    return samples


def _read_question(given: Mapping[str, Any]) -> Question:
    if not hasattr(given, "items"):
        raise TypeError(f'The question must be a dict, such as {{"answer": "42"}}, but it is {given!r:.60}.')
    ranked = [(found, value) for name, value in given.items() if (found := field_of(str(name)))]
    fields = {field: value for (field, _), value in sorted(ranked, key=lambda entry: entry[0], reverse=True)}
    if "answer" not in fields:
        raise ValueError(f'The question has no "answer". Its fields: {", ".join(map(str, given.keys())) or "none"}.')
    texts = {field: value for field, value in fields.items() if isinstance(value, str)}
    try:
        key, points = _read_key(fields["answer"]), read_points(_from_numpy(fields.get("point_value")))
    except ValueError as error:
        raise ValueError(f"The question's answer or point_value {error}.") from None
    return Question(
        id="",
        text=texts.get("question", ""),
        answer=key,
        kind=normal_kind(texts.get("question_type", "")),
        point_value=points,
        subject=normal_subject(texts.get("subject", "")),
        solution=texts.get("solution", ""),
    )


def _read_key(answer: Any) -> tuple[str, ...]:
    answer = _from_numpy(answer)
    if not isinstance(answer, str):
        members = map(_from_numpy, answer if isinstance(answer, list | tuple) else [answer])
        answer = [str(one) if isinstance(one, Real) and not isinstance(one, float) else one for one in members]
    return tuple(map(without_working, read_list(answer)))


def _text_of(reply: Completion, role: str) -> str:
    """Of a list of messages, the last one with this role counts. What a tool said is not the model's answer."""
    if isinstance(reply, str):
        return reply
    messages = [reply] if isinstance(reply, Mapping) else reply
    if not _is_a_list(messages) or not all(isinstance(message, Mapping) for message in messages):
        raise TypeError(
            f"A {_NAMES[role]} must be text, a chat message or a list of messages, but it is {reply!r:.60}."
        )
    said = [message.get("content") for message in messages if message.get("role", role) == role]
    content = said[-1] if said else None
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(part["text"] for part in content if part.get("type") == "text")


def _field(name: str) -> str:
    return (field_of(name) or ("", 0))[0]


def _is_a_list(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping)


def _from_numpy(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value
