"""What each model has solved, marked and cost. It takes no lock, so it can watch a run in progress."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..errors import InputError
from ..records import Spend
from ..settings import Settings
from ..store import fingerprints
from ..store.conversion import is_failed_call
from ..store.paths import RunFiles, find_runs
from ..store.predictions import read_contents
from ..store.sample import Sample, read_spend
from .opening import model_name, open_run, stored_models
from .selection import Selection, selections


@dataclass(frozen=True)
class RunStatus:
    """Counts alone, so that one run's replies at a time are in memory."""

    model: str
    run_id: str
    solved: int
    marked: int
    critiqued: int
    missing: int | None  # known only when the questions are named
    spend: dict[str, Spend]  # by role
    calls: dict[str, Spend]  # by a digest, which is the same for a call that two runs share


def run_statuses(settings: Settings) -> Iterator[RunStatus | InputError]:
    """With no questions named, of every stored run. One that cannot be read stops no other."""
    if settings.split or settings.json_paths or settings.benchmark:
        for selection in selections(settings):
            yield from (_of_selection(selection, model) for model in settings.models or stored_models(selection))
        return
    for folder, files in find_runs(settings.prediction_dir, settings.run_id):
        try:
            model = model_name(folder, files, settings.prediction_dir)
            if not settings.models or model in settings.models:
                yield _of_files(files, model)
        except InputError as error:
            yield error


def _of_selection(selection: Selection, model: str) -> RunStatus:
    with open_run(selection, model) as run:
        scripts = run.scripts(selection.questions)
        samples = [sample for question in selection.questions for sample in run.samples(question)]
    solved, marked, critiqued = (
        sum(bool(getattr(script, part)) for script in scripts) for part in ("reply", "mark", "critique")
    )
    missing = sum(not (one.mark if selection.benchmark.has_key(one.question) else one.reply) for one in scripts)
    return RunStatus(model, selection.run_id, solved, marked, critiqued, missing, *_costs(model, samples))


def _of_files(files: RunFiles, model: str) -> RunStatus:
    contents = read_contents(files)
    samples = list(contents.every_sample())
    samples += [Sample(entry) for entry in contents.unplaced.values() if not is_failed_call(entry)]
    solved = sum(bool(sample.reply) for sample in samples)
    marked, critiqued = (sum(key in sample.metrics for sample in samples) for key in ("outcome_score", "error_num"))
    return RunStatus(model, files.predictions.stem, solved, marked, critiqued, None, *_costs(model, samples))


def _costs(model: str, samples: Iterable[Sample]) -> tuple[dict[str, Spend], dict[str, Spend]]:
    """A shared call is an exact copy. Within one run, calls that look alike are counted each."""
    by_role: defaultdict[str, Spend] = defaultdict(Spend)
    calls, seen = {}, Counter[str]()
    for call in (call for sample in samples for call in sample.paid()):
        digest = fingerprints.digest(model, call["fingerprint"], call["prediction"], call.get("metadata"))
        seen[digest] += 1
        calls[f"{digest}-{seen[digest]}"] = spend = read_spend(call)
        by_role[call["role"]] += spend
    return dict(by_role), calls
