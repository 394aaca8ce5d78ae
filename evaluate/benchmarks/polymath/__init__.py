"""PolyMath (Wang et al., 2025): the same mathematics problems in 18 languages, at four levels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...errors import InputError
from ...grading.verdict import Verdict
from ...records import Mark, Paper, Prompt, Question, Referral, Reply, Script, Source, Task
from ...settings import Settings
from ...store.manifest import read_manifest
from ...store.paths import find_runs, model_folder
from ...terminal import some, warn
from ..columns import chosen, distinct, listed
from ..flags import LANGUAGE, LEVEL, VERIFY_UNDECIDED
from ..protocol import Benchmark, Check, Flag, Sitting, Summary
from . import marks, outputs, scores
from .problems import HUB_ID, LANGUAGES, LEVEL_ALIASES, LEVELS, cell_of, dataset_folder, dataset_problems
from .requests import THINK_IN, request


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
            questions = distinct(outputs.problems_in(folders, cells))
        else:
            folder, revision = dataset_folder(dataset, cells)
            place = f"{dataset} has no <lang>/<level>.parquet"
            questions = distinct(dataset_problems(folder, cells))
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
        verify = (sitting.settings.marking.always_verify, bool(sitting.source.options.get("verify_undecided")))
        return Check(
            Task(marks.mark_reply, (question, reply, *verify), warm_up=marks.WarmUp(question.extra["language"])),
            marks.conclusion(question, reply, Verdict(None, "the rules did not finish"), any(verify)),
        )

    def summarise(self, scripts: Sequence[Script]) -> Summary:
        return scores.summary(scripts)

    def native_models(self, path: Path) -> Sequence[str]:
        files = [file for level in (*LEVELS, *LEVEL_ALIASES) for file in path.glob(f"*/**/{level}/*.jsonl")]
        return sorted({file.parents[1].relative_to(path).as_posix() for file in files})

    def read_native(self, path: Path, model: str, sitting: Sitting) -> Mapping[str, Sequence[Reply]]:
        return outputs.read_replies(path / model_folder(model), sitting.paper)

    def write_native(self, path: Path, model: str, scripts: Sequence[Script], sitting: Sitting) -> Sequence[Path]:
        return outputs.write_outputs(path / model_folder(model), scripts, sitting.paper)


def _solved_from(source: Source, settings: Settings) -> str | None:
    """The dataset of replies that we bought ourselves. The files under --native may hold only a part of them."""
    for _, files in find_runs(settings.prediction_dir, PolyMath.name):
        manifest = read_manifest(files.manifest)
        if manifest and "solve" in manifest.stages and manifest.model in (source.native_models or [manifest.model]):
            return manifest.source.dataset or HUB_ID
    return None
