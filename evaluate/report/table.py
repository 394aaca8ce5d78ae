"""Runs become a finished table."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..benchmarks.protocol import Summary
from ..grading import choice_key
from ..records import CHOICE, Script
from . import figures
from .bounds import at_the_extremes, bound_figures
from .breakdowns import break_down
from .caveats import table_warnings
from .columns import ERROR_KINDS, HEADLINES, STANDARD, columns_for, rounded
from .comparisons import compare_models, standing
from .contrasts import language_contrasts, mode_contrasts, release_contrasts
from .divisions import Sitting, divide
from .filtering import Filter, filter_pool
from .judging import panel_agreement, suspect_keys
from .methods import meanings, methods_paragraph
from .overrides import apply_corrections
from .pool import FILTERED, MarkedRun, Pool, pool_runs
from .results import MARKED, MISSING, RUN, Correction, Method, ModelRow, Provenance, Table
from .scores import Scores
from .scoring import ReferenceScoring, Scoring


@dataclass(frozen=True)
class TableOptions:
    kind: str = RUN
    scoring: Scoring = field(default_factory=ReferenceScoring)
    leave_out_refused: bool = False
    filter: Filter | None = None
    corrections: Sequence[Correction] = ()
    other_models: Collection[str] = ()  # they have these runs but no row, so a correction may name them
    summarise: Callable[[Sequence[Script]], Summary] = lambda scripts: Summary()
    provenance: Provenance = field(default_factory=Provenance)  # what the runs themselves do not say


def build_table(name: str, runs: Sequence[MarkedRun], options: TableOptions | None = None) -> Table:
    options = options or TableOptions()
    runs, unused = apply_corrections(runs, options.corrections, options.other_models)
    pool = pool_runs(runs, leave_out_refused=options.leave_out_refused)
    if options.filter:
        pool = filter_pool(pool, options.filter)
    scores = _scores(pool, options)
    methods = {model: _method(model, runs, pool) for model in scores}
    rows = _rows(pool, scores, methods, options)

    ranked_by = _fullest_figure(rows)
    order = ("outcome_score_min", "accuracy_min", *_from(ranked_by))
    rows.sort(key=lambda row: [-value if (value := row.figures.get(name)) is not None else 1 for name in order])
    scores = {row.model: scores[row.model] for row in rows}
    comparisons = {figure: compare_models(scores, methods, figure) for figure in HEADLINES}
    for index, row in enumerate(rows):
        if row.figures[ranked_by] is not None and "unjudged" not in row.figures:  # bounds give no order
            rank, tied = standing(row.model, comparisons[ranked_by])
            rows[index] = replace(row, rank=rank, tied_with=tied, figures={**row.figures, "rank": rank})

    modes = _modes(runs, options)
    contrasts = (
        *language_contrasts(pool, scores),
        *mode_contrasts(modes, list(scores)),
        *release_contrasts(pool, scores),
    )
    infos = tuple(run.info for run in runs)
    warnings = [*table_warnings(rows, scores, pool.items, infos, contrasts), *_filter_warnings(pool, rows, options)]
    if options.provenance.text_only:
        warnings.append("Text only: the questions that have figures are left out, so this is not the whole paper.")
    if unused:
        warnings.append(f"Overrides for other runs, models or questions ({len(unused)}) were not used.")
    table = Table(
        name=name,
        sheet=name,
        kind=options.kind,
        ranked_by=ranked_by,
        columns=columns_for(figure for row in rows for figure in row.figures),
        rows=tuple(rows),
        items=pool.items,
        comparisons=tuple(pair for figure in _from(ranked_by, every=True) for pair in comparisons[figure]),
        breakdowns=break_down(pool.items, scores),
        divisions=divide((pool, scores), modes, infos, ranked_by),
        contrasts=contrasts,
        panel=panel_agreement(pool),
        suspect_keys=suspect_keys(pool),
        warnings=tuple(warnings),
        provenance=replace(
            options.provenance,
            runs=infos,
            scoring=str(options.scoring),
            prompts=", ".join(_distinct(method.prompts for method in methods.values())),
            protocol=", ".join(_distinct(method.protocol for method in methods.values())),
        ),
        meanings=meanings(options.scoring),
        unused_corrections=unused,
    )
    return replace(table, methods=methods_paragraph(table, leave_out_refused=options.leave_out_refused))


def _scores(pool: Pool, options: TableOptions) -> dict[str, Scores]:
    return {model: Scores(pool, model, options.scoring) for model in pool.attempts}


def _rows(
    pool: Pool, models: Mapping[str, Scores], methods: Mapping[str, Method], options: TableOptions
) -> list[ModelRow]:
    lengths, sizes = figures.mean_lengths(list(models.values())), figures.pass_sizes(list(models.values()))
    choices = [item.question.kind == CHOICE or bool(choice_key(item.question)) for item in pool.items]
    bounded = any(scores.undecided for scores in models.values())
    rows = []
    for model, scores in models.items():
        questions = pool.attempts[model]
        attempts = tuple(attempt for samples in questions for attempt in samples)
        spend = figures.spend_by_role(attempts)
        scripts = [
            attempt.script if attempt.state == MARKED else replace(attempt.script, mark=None)
            for attempt in attempts
            if attempt.state in (MARKED, MISSING)
        ]
        summary = Summary() if scores.undecided else options.summarise(scripts)
        exact = {
            **dict.fromkeys(column.name for column in STANDARD),
            **figures.score_figures(scores, options.scoring, lengths, choices),
            **figures.size_figures(scores),
            **figures.count_figures(questions),
            **figures.cost_figures(spend, scores),
            **figures.repeat_figures(scores, sizes),
        }
        if bounded:
            least, most = at_the_extremes(pool, model, options.scoring)
            exact |= {"unjudged": scores.undecided, **bound_figures(least, most)}
            if scores.undecided:
                exact |= figures.size_figures(least) | figures.cost_figures(spend, least)
        exact |= {name: value for name, value in summary.figures.items() if name not in exact}
        rows.append(
            ModelRow(
                model,
                {name: rounded(name, value) for name, value in exact.items()},
                attempts,
                missing=tuple(samples[0].key for samples in questions if samples[0].state == MISSING),
                budget_curve=figures.budget_curve(scores),
                error_rates={kind: 100 - free for kind in ERROR_KINDS if (free := exact[kind]) is not None},
                spend=spend,
                grids=summary.grids,
                method=methods[model],
            )
        )
    return rows


def _method(model: str, runs: Sequence[MarkedRun], pool: Pool) -> Method:
    """The judges are read from the marks themselves."""
    stated = [run.methods[model] for run in runs if model in run.methods]
    scripts = [attempt.script for samples in pool.attempts[model] for attempt in samples if attempt.state == MARKED]
    verifiers = {vote.verifier for script in scripts if script.mark for vote in script.mark.votes}
    readers = {script.mark.reading.reader for script in scripts if script.mark and script.mark.reading}
    critics = {script.critique.critic for script in scripts if script.critique}
    names = _distinct(method.settings for method in stated)
    return Method(
        prompts=_distinct(method.prompts for method in stated),
        protocol=_distinct(method.protocol for method in stated),
        verifiers=tuple(sorted(verifiers)),
        critics=tuple(sorted(filter(None, critics))),
        readers=tuple(sorted(readers)),
        sampling=_distinct(method.sampling for method in stated),
        without_figures=any(method.without_figures for method in stated),
        merged=any(method.merged for method in stated),
        settings={name: "; ".join(_distinct([method.settings.get(name, "")] for method in stated)) for name in names},
        mixed=_distinct(method.mixed for method in stated),
        embedded=_distinct(method.embedded for method in stated),
    )


def _distinct(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value for group in groups for value in group if value))


def _fullest_figure(rows: Sequence[ModelRow]) -> str:
    marked = [row.figures for row in rows if row.figures["accuracy"] is not None]
    if not marked or any(row["outcome_score"] is None for row in marked):
        return "accuracy"
    return "total_score" if all(row["critiqued"] == row["sample_count"] for row in marked) else "outcome_score"


def _from(figure: str, every: bool = False) -> tuple[str, ...]:
    """The headline figures, starting at this one."""
    start = HEADLINES.index(figure)
    return HEADLINES[start:] + (HEADLINES[:start] if every else ())


def _modes(runs: Sequence[MarkedRun], options: TableOptions) -> dict[str, Sitting]:
    """All that was sat in each mode, if there are several."""
    modes = _distinct([run.info.mode] for run in runs)
    sittings: dict[str, Sitting] = {}
    for mode in modes if len(modes) > 1 else ():
        sat = pool_runs([run for run in runs if run.info.mode == mode], leave_out_refused=options.leave_out_refused)
        sittings[mode] = sat, _scores(sat, options)
    return sittings


def _filter_warnings(pool: Pool, rows: Sequence[ModelRow], options: TableOptions) -> Iterable[str]:
    attempts = [attempt for row in rows for attempt in row.attempts]
    if options.filter and (keys := {attempt.key for attempt in attempts if attempt.why_left_out == FILTERED}):
        yield f"The filter left out {len(keys)} of {len(pool.items)} questions, on which every model scored 0."
    elif not options.filter and (keys := {attempt.key for attempt in attempts if attempt.script.excluded}):
        yield f"Questions stored as excluded ({len(keys)}) are counted here. --enable-filtering leaves them out."
