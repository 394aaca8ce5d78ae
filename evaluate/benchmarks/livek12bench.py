"""LiveK12Bench: questions from recent Chinese high-school papers (Wang et al., 2026)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..prompts import load_prompts
from ..questions.figures import text_and_figures, with_figures_named
from ..questions.hub import read_split
from ..questions.local import read_paper
from ..questions.scans import Scans
from ..records import SUBJECTS, Paper, Picture, Prompt, Question, Source
from ..settings import Settings
from .protocol import Benchmark, Flag, Sitting

_PROMPT_OF_MODE = {"e2e": (), "photo": ("photo_prompt",), "exam": ("exam_prompt_template",)}


class LiveK12Bench(Benchmark):
    name = "livek12bench"
    flags = (
        Flag(("--text-only",), "only the questions that have no figures", {"action": "store_true"}),
        Flag(("--no-figures",), "every question, with its figures left out", {"action": "store_true"}),
    )
    modes = tuple(_PROMPT_OF_MODE)
    scores_process = True

    def __init__(self) -> None:
        self._last_scans: tuple[Sitting, Scans] | None = None

    def locate(self, source: Source, settings: Settings) -> Source:
        if source.options.get("no_figures") and settings.mode != "e2e":
            raise InputError(f"In {settings.mode} mode the question is a picture. Leave out --no-figures or --mode.")
        return source if source.json_path else replace(source, dataset=source.dataset or settings.dataset)

    def run_id(self, source: Source) -> str:
        if source.json_path:
            return Path(source.json_path).stem
        return "__".join(filter(None, [source.split, source.subject]))

    def overlapping(self, source: Source, paper: Paper) -> Sequence[Source]:
        if source.json_path:
            return ()
        if source.subject:
            return [replace(source, subject=None)]
        subjects = {*SUBJECTS, *(question.subject for question in paper.questions if question.subject.isalnum())}
        return [replace(source, subject=subject) for subject in sorted(subjects)]

    def load(self, source: Source, settings: Settings) -> Paper:
        fields = source.options.get("field", ())
        if source.json_path:
            return read_paper(Path(source.json_path), settings.paper_dir, source.subject, fields)
        if not source.split:
            raise InputError("Say which questions: --split en_2603 for the dataset, or --json FILE for your own.")
        return read_split(source.dataset or settings.dataset, source.split, source.subject, fields=fields)

    def selects(self, question: Question, source: Source) -> bool:
        return not (source.options.get("text_only") and question.images)

    def prompt(self, question: Question, sitting: Sitting) -> Prompt:
        settings = sitting.settings
        prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
        parts: tuple[str | Picture, ...]
        if settings.mode == "photo":
            parts = (prompts.texts["photo_prompt"], self._scans(sitting).photo(question))
        elif settings.mode == "exam":
            scans = self._scans(sitting)
            request = prompts.fill("exam_prompt_template", number=scans.printed_number(question))
            pages = scans.pages(question)  # first, so that providers can cache what every question sends
            return Prompt(prompts.texts["system_prompt"], (*pages, request), shared=len(pages))
        elif sitting.source.options.get("no_figures"):
            parts = (with_figures_named(question.text),)
        else:
            parts = text_and_figures(question)
        return Prompt(prompts.texts["system_prompt"], parts)

    def wording(self, question: Question, sitting: Sitting) -> str:
        settings = sitting.settings
        prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
        number = f" {self._scans(sitting).printed_number(question)}" if settings.mode == "exam" else ""
        return prompts.identity("system_prompt", *_PROMPT_OF_MODE[settings.mode]) + number

    def describe(self, sitting: Sitting) -> dict[str, str]:
        settings = sitting.settings
        prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
        facts = {"prompts": prompts.label("system_prompt", *_PROMPT_OF_MODE[settings.mode])}
        if settings.mode != "e2e":
            facts["pages"] = "typeset" if self._scans(sitting).typeset else "scanned"
        if sitting.source.options.get("no_figures"):
            facts["figures"] = "left out"
        return facts

    def _scans(self, sitting: Sitting) -> Scans:
        if not self._last_scans or self._last_scans[0] is not sitting:
            file = Path(sitting.source.json_path) if sitting.source.json_path else None
            self._last_scans = sitting, Scans(sitting.paper, file, sitting.settings.paper_dir, sitting.settings.modes)
        return self._last_scans[1]
