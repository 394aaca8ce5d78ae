"""SymbolBench (Li et al., 2026): pictures of symbols in language, chemistry, physics, mathematics and culture."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...files.pictures import check_picture
from ...files.tables import plain_name
from ...grading import mark_by_rule, mark_quickly, refer, warm_up
from ...records import Mark, Paper, Prompt, Question, Referral, Reply, Script, Source, Task
from ...settings import Settings
from ...store.paths import model_folder
from ..columns import listed, spelled
from ..flags import LEVEL
from ..protocol import Benchmark, Check, Flag, Sitting, Summary
from . import marks, outputs, scores
from .items import DOMAINS, data_path, domain_of, read_items
from .outputs import PREDICTIONS
from .prompts import build_prompt, examples_for


class SymbolBench(Benchmark):
    name = "symbolbench"
    flags = (
        Flag(("--domain",), f"symbolbench: {', '.join(DOMAINS)}; labels the rows that have none, then filters"),
        LEVEL,
        Flag(("--images-dir", "--images_dir"), "symbolbench: the folder of the pictures", {"metavar": "FOLDER"}),
        Flag(
            ("--field",),
            "symbolbench: read a field from another column",
            {"action": "extend", "nargs": "+", "metavar": "NAME=COLUMN"},
        ),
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
        return ":".join([self.name, sitting.settings.prompt_lang, question.extra["task"], *examples])

    def describe(self, sitting: Sitting) -> dict[str, str]:
        shots = sitting.source.options.get("shot")
        return {"prompts": f"{self.name} {sitting.settings.prompt_lang}" + (f", {shots}-shot" if shots else "")}

    def needs_panel(self, question: Question) -> bool:
        return question.subject == "culture"

    def mark(self, question: Question, reply: Reply, sitting: Sitting) -> Mark | Referral | Check:
        options = sitting.settings.marking
        if question.subject not in ("physics", "math"):
            return marks.mark_reply(question, reply.text, options)
        options = replace(options, partial_credit="none")
        mark = mark_quickly(question, reply.text, options, reply.truncated)
        if mark and options.always_verify and reply.text.strip():  # the exam's rules keep choices
            return Referral(mark.extracted, "--always-verify", question.answer, mark.unboxed)
        return mark or Check(
            Task(mark_by_rule, (question, reply.text, options, reply.truncated), warm_up=warm_up),
            refer(question, reply.text, "the rules did not finish"),
        )

    def summarise(self, scripts: Sequence[Script]) -> Summary:
        return scores.summary(scripts)

    def native_models(self, path: Path) -> Sequence[str]:
        """A file that lies straight in the folder does not name its model."""
        return sorted(file.parent.relative_to(path).as_posix() for file in path.glob(f"*/**/{PREDICTIONS}"))

    def read_native(self, path: Path, model: str, sitting: Sitting) -> Mapping[str, Sequence[Reply]]:
        return outputs.read_replies(_folder(path, model, sitting.source) / PREDICTIONS, sitting.paper)

    def write_native(self, path: Path, model: str, scripts: Sequence[Script], sitting: Sitting) -> Sequence[Path]:
        return outputs.write_outputs(_folder(path, model, sitting.source), scripts, sitting.paper)

    def _examples(self, question: Question, sitting: Sitting) -> list[Question]:
        return examples_for(question, sitting.paper, sitting.source.options.get("shot") or 0)


def _folder(path: Path, model: str, source: Source) -> Path:
    """One model's files lie straight in the folder. Several models get a folder each."""
    if len(source.native_models) > 1 or (model and (path / model_folder(model) / PREDICTIONS).exists()):
        return path / model_folder(model)
    return path


def _level(word: str) -> str:
    return plain_name(word).removeprefix("level").removeprefix("l")
