"""OlympicArena (Huang et al., 2024): olympiad problems in seven subjects, with typed answers and programs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...grading import warm_up
from ...records import Mark, Paper, Prompt, Question, Referral, Reply, Script, Source, Task
from ...settings import Settings
from ...workers.sandbox import START_SECONDS
from ..columns import chosen
from ..flags import LANGUAGE, VERIFY_UNDECIDED
from ..protocol import Benchmark, Check, Flag, Sampling, Sitting, Summary
from ..undecided import settled
from . import figures, marks, scores
from .problems import LANGUAGES, MODALITIES, is_program, read_problems, split_of
from .programs import find_program
from .submission import read_submission, submission_path, write_submission

_SYSTEM = {
    "EN": "You are a science student who is sitting an olympiad. Work through the problem, then answer as it asks.",
    "ZH": "你是一名正在参加学科竞赛的理科学生。请逐步解答题目，并按题目要求的格式给出答案。",
}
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
            return Sampling(2048, {"temperature": 0.2, "seed": 123}, repeats=5)
        return Sampling(2048, {"temperature": 0, "seed": 123})

    def prepare(self, questions: Sequence[Question], sitting: Sitting) -> None:
        if not sitting.source.options.get("text_only"):
            figures.fetch(questions)

    def prompt(self, question: Question, sitting: Sitting) -> Prompt:
        self.prepare([question], sitting)
        shown = () if sitting.source.options.get("text_only") else question.images
        return Prompt(_SYSTEM[question.extra["language"]], figures.interleave(question.text, shown))

    def describe(self, sitting: Sitting) -> dict[str, str]:
        return {"prompts": "the dataset's" + (", without figures" if sitting.source.options.get("text_only") else "")}

    def has_key(self, question: Question) -> bool:
        return bool(question.extra["split"] != "test")

    def needs_panel(self, question: Question) -> bool:
        return "OT" in (question.extra["answer_type"], *question.extra["type_sequence"])

    def mark(self, question: Question, reply: Reply, sitting: Sitting) -> Mark | Referral | Check:
        if is_program(question):
            return _check_program(question, reply, sitting)
        answer, unboxed = marks.final_answer(reply.text)
        if not answer:
            return Mark(0.0, False, "", "the reply is empty")
        if unboxed and sitting.settings.marking.strict_box:
            return Mark(0.0, False, "", "the reply has no box", unboxed=True)
        if sitting.settings.marking.always_verify:
            return marks.referral(question, answer, unboxed, "--always-verify")
        verify = self.needs_panel(question) or bool(sitting.source.options.get("verify_undecided"))
        return Check(
            Task(marks.mark_answer, (question, answer, unboxed, verify), warm_up=warm_up),
            settled(marks.referral(question, answer, unboxed, "the rules did not finish"), verify),
        )

    def summarise(self, scripts: Sequence[Script]) -> Summary:
        return scores.summary(scripts)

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
