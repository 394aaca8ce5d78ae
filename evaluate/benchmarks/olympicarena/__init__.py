"""OlympicArena (Huang et al., 2024): olympiad problems in seven subjects, with typed answers and programs."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.documents import read_json
from ...files.storage import locked
from ...grading import answer_text, find_boxes, warm_up
from ...questions.values import read_string
from ...records import Mark, Paper, Prompt, Question, Referral, Reply, Script, Source, Task
from ...settings import Settings
from ...store.paths import model_folder
from ...workers.sandbox import START_SECONDS
from ..files import chosen, interleave, keep_copy, write_json
from ..protocol import LANGUAGE, VERIFY_UNDECIDED, Benchmark, Check, Flag, Grid, Sampling, Sitting, Summary
from ..scores import accuracy, all_marked, by_question, count_undecided, grouped, percent, verdicts, verifies_undecided
from . import marks
from .marks import fenced, final_answers, find_program, leaderboard_form
from .problems import LANGUAGES, MODALITIES, SUBJECTS, fetch_figures, is_program, read_problems, split_of

_SYSTEM = {
    "EN": "You are a science student who is sitting an olympiad. Work through the problem, then answer as it asks.",
    "ZH": "你是一名正在参加学科竞赛的理科学生。请逐步解答题目，并按题目要求的格式给出答案。",
}
_PLACEHOLDER = re.compile(r"\[\s*(?:figure|图)\s*(\d{1,3})\s*\]", re.IGNORECASE)
_SWITCH = {"action": "store_true"}


class OlympicArena(Benchmark):
    name = "olympicarena"
    flags = (
        LANGUAGE,
        VERIFY_UNDECIDED,
        Flag(("--modality",), "olympicarena: only text-only or multi-modal problems"),
        Flag(("--text-only",), "olympicarena: send no figures, for a model that cannot see", _SWITCH),
        Flag(("--allow-unsandboxed",), "olympicarena: with no sandbox, run programs with your own rights", _SWITCH),
    )

    def run_id(self, source: Source) -> str:
        return "__".join(filter(None, [self.name, source.json_path and Path(source.json_path).stem, split_of(source)]))

    def load(self, source: Source, settings: Settings) -> Paper:
        return read_problems(source)

    def selects(self, question: Question, source: Source) -> bool:
        filters = {"language": LANGUAGES, "modality": MODALITIES}
        return all(question.extra[name] in chosen(source, name, allowed) for name, allowed in filters.items())

    def sampling(self, question: Question) -> Sampling:
        if is_program(question):
            return Sampling(params={"temperature": 0.2, "seed": 123}, repeats=5, former_max_tokens=2048)
        return Sampling(params={"temperature": 0, "seed": 123}, former_max_tokens=2048)

    def prepare(self, questions: Sequence[Question], sitting: Sitting) -> None:
        if not sitting.source.options.get("text_only"):
            fetch_figures(questions)

    def prompt(self, question: Question, sitting: Sitting) -> Prompt:
        self.prepare([question], sitting)
        shown = () if sitting.source.options.get("text_only") else question.images
        return Prompt(_SYSTEM[question.extra["language"]], interleave(question.text, shown, _PLACEHOLDER))

    def describe(self, sitting: Sitting) -> dict[str, str]:
        return {"prompts": "the dataset's" + (", without figures" if sitting.source.options.get("text_only") else "")}

    def has_key(self, question: Question) -> bool:
        return bool(question.extra["split"] != "test")

    def needs_panel(self, question: Question) -> bool:
        return "OT" in (question.extra["answer_type"], *question.extra["type_sequence"])

    def mark(self, question: Question, reply: Reply, sitting: Sitting) -> Mark | Referral | Check:
        if is_program(question):
            return _check_program(question, reply, sitting)
        answers, unboxed = final_answers(reply.text)
        if not (answer := answers[0]):
            return Mark(0.0, False, "", "the reply is empty")
        if unboxed and sitting.settings.marking.strict_box:
            return Mark(0.0, False, "", "the reply has no box", unboxed=True)
        if sitting.settings.marking.always_verify:
            return marks.referral(question, answer, unboxed, "--always-verify")
        verify = self.needs_panel(question) or verifies_undecided(sitting.source)
        return Check(
            Task(marks.mark_answer, (question, answers, unboxed, verify), warm_up=warm_up),
            fallback=marks.referral(question, answer, unboxed, "the rules did not finish") if verify else None,
        )

    def summarise(self, scripts: Sequence[Script]) -> Summary:
        return summary(scripts)

    def native_models(self, path: Path) -> Sequence[str]:
        files = [file for file in path.rglob("*.json") if file.stem == f"{file.parents[1].name}_{file.parent.name}"]
        return sorted({file.parents[1].relative_to(path).as_posix() for file in files if file.parent != path})

    def read_native(self, path: Path, model: str, sitting: Sitting) -> Mapping[str, Sequence[Reply]]:
        file = path if path.is_file() else submission_path(path, model, split_of(sitting.source))
        return read_submission(file, sitting.paper)

    def write_native(self, path: Path, model: str, scripts: Sequence[Script], sitting: Sitting) -> Sequence[Path]:
        file = path if path.is_file() else submission_path(path, model, split_of(sitting.source))
        return [write_submission(file, scripts, sitting.paper)]


def _check_program(question: Question, reply: Reply, sitting: Sitting) -> Mark | Check:
    program = find_program(reply.text)
    if not program:
        return Mark(0.0, False, "", "the reply has no fenced Python program")
    allow_unsandboxed = bool(sitting.source.options.get("allow_unsandboxed"))
    tests = question.extra["test_cases"]
    seconds = START_SECONDS + len(tests) * (marks.LIMITS.clock_seconds + 2)
    # No fallback: a sandbox that fails must not become a score.
    return Check(Task(marks.mark_program, (program, tests, question.points, allow_unsandboxed), seconds))


# Accuracy per problem, and pass@k for programs

_COLUMNS = ("problems", "accuracy", "accuracy_any_sample")


def pass_at(k: int, samples: int, passed: int) -> float:
    """The chance that at least one of k samples, drawn without replacement, passes."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k)


def summary(scripts: Sequence[Script]) -> Summary:
    if not scripts:
        return Summary()
    figures = {"accuracy_any_sample": _row(scripts)[2]}
    programs = [script for script in scripts if is_program(script.question)]
    passes = verdicts(programs)
    most = min(map(len, passes), default=0)
    for k in sorted({k for k in (1, 5, most) if 0 < k <= most}):
        chances = [pass_at(k, len(samples), sum(samples)) for samples in passes]
        figures[f"CS_pass@{k}"] = percent(chances) if all_marked(programs) else None
    figures["undecided"] = count_undecided(scripts)
    groups = {
        **grouped(scripts, lambda script: script.question.subject),
        **grouped(scripts, lambda script: script.question.extra["language"]),
        **grouped(scripts, lambda script: script.question.extra["modality"]),
    }
    rows = {name: _row(groups[name]) for name in (*SUBJECTS, *LANGUAGES, *MODALITIES) if name in groups}
    title = "Accuracy per problem, by subject, language and modality"
    return Summary(figures, (Grid(title, _COLUMNS, {"overall": _row(scripts), **rows}),))


def _row(scripts: Sequence[Script]) -> tuple[float | None, ...]:
    """The last figure is the original's: a program counts if any of its samples passes."""
    programs = verdicts(script for script in scripts if is_program(script.question))
    others = verdicts(script for script in scripts if not is_program(script.question))
    shares = [*map(any, programs), *(sum(samples) / len(samples) for samples in others)]
    return len(shares), accuracy(scripts), percent(shares) if all_marked(scripts) else None


# The leaderboard's file: `{id: answer}`, unboxed, with a list of programs for CS and null for a failed call


def submission_path(folder: Path, model: str, split: str) -> Path:
    own = model_folder(model)
    return folder / own / split / f"{own.name}_{split}.json"


def read_submission(path: Path, paper: Paper) -> dict[str, list[Reply]]:
    answers = _answers(path)
    replies = {}
    for question in paper.questions:
        try:
            samples = _replies(question, answers.get(question.id))
        except ValueError as error:
            raise InputError(f'{path}: the answer to "{question.id}" {error}.') from None
        if samples:
            replies[question.id] = samples
    return replies


def write_submission(path: Path, scripts: Sequence[Script], paper: Paper) -> Path:
    """Answers that the file has already stay, so that subjects can be solved one at a time."""
    with locked(path, wait_seconds=120):
        earlier = _answers(path) if path.exists() else {}
        answers = dict.fromkeys(question.id for question in paper.questions) | earlier
        for name, samples in by_question(scripts).items():
            question = samples[0].question
            if (entry := _entry(question, [script.reply for script in samples if script.reply])) is None:
                continue
            try:
                is_there = _entry(question, _replies(question, earlier.get(name))) == entry
            except ValueError:
                is_there = False
            answers[name] = earlier[name] if is_there else entry
        if any(_loses(before, answers[name]) for name, before in earlier.items()):
            keep_copy(path)
        return write_json(path, answers)


def _answers(path: Path) -> dict[str, Any]:
    answers = read_json(path, latex=False)
    if not isinstance(answers, dict):
        raise InputError(f'{path} is not a submission. It must hold one object, {{"<id>": "<answer>", ...}}.')
    return answers


def _entry(question: Question, replies: Sequence[Reply]) -> str | list[str] | None:
    if not replies:
        return None
    texts = [answer_text(reply.text, question.text) for reply in replies]
    if is_program(question):
        return [find_program(text) or "" for text in texts]
    answers, _ = final_answers(texts[0])
    return leaderboard_form(question.extra["answer_type"], answers[0])


def _replies(question: Question, entry: Any) -> list[Reply]:
    """Replies that hold this entry, in the form that a model would give it."""
    if entry is None:
        return []
    items = entry if isinstance(entry, list) else [entry]
    if is_program(question):
        # In a list of programs, null is a sample that had none.
        programs = [item if isinstance(item, str) else read_string(item) for item in items]
        return [Reply(text if find_program(text) or not text else fenced(text)) for text in programs]
    text = ", ".join(map(read_string, items))
    boxed = rf"\boxed{{{text}}}"
    return [Reply(boxed if text and not find_boxes(text) and find_boxes(boxed) == [text] else text)]


def _loses(before: Any, after: Any) -> bool:
    if isinstance(before, list) and isinstance(after, list):
        return any(program not in after for program in before)
    return before is not None and before != after
