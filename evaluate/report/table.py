"""Runs become a finished table."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..benchmarks.protocol import Summary
from ..dates import Period
from ..errors import InputError
from ..records import Script
from . import findings, methods, steps
from .audit import with_audits
from .columns import HEADLINES, SCORES, columns_for, is_ours
from .contamination import with_contamination
from .grades import with_grades
from .pool import MODES, Filter, MarkedRun, Pool, filtered, pool_runs, with_missing_settled
from .results import RUN, Comparison, Method, Notice, Provenance, Row, Table
from .scores import ReferenceScoring, Scoreboard, Scoring


@dataclass(frozen=True)
class TableOptions:
    kind: str = RUN
    scoring: Scoring = field(default_factory=ReferenceScoring)
    ranked_by: str | None = None  # by default, the fullest score that some model has
    leave_out_refused: bool = False
    missing: str | None = None  # "zero" or "exclude"
    filter: Filter | None = None
    cutoffs: Mapping[str, Period] = field(default_factory=dict)  # by model, or by the name of a training run
    group_by: Sequence[str] = ()
    only: Collection[str] | None = None  # the models to show; the others still decide which questions count
    with_views: bool = False  # for the filters of the public page
    summarise: Callable[[Sequence[Script]], Summary] = lambda scripts: Summary()
    provenance: Provenance = field(default_factory=Provenance)  # what the runs themselves do not say
    notices: Sequence[Notice] = ()  # about the choice of questions, for the warnings and the methods paragraph


def build_table(name: str, runs: Sequence[MarkedRun], options: TableOptions | None = None) -> Table:
    options = options or TableOptions()
    board = Scoreboard(_pool(runs, options, options.filter), options.scoring)
    if options.missing == "exclude" and not len(board.everything):
        raise InputError("No question has a mark for every model, so --missing exclude leaves none. Finish the runs.")
    modes = _modes(runs, board, options)
    ranked_by = options.ranked_by or board.default_ranking()
    if not any(board.earned(ranked_by).has_input):
        raise InputError(
            f"No model has {ranked_by}, which needs {' and '.join(SCORES[ranked_by].needs)}. Change --figure."
        )

    rows = [_described(row, runs, board, options) for row in board.leaderboard(ranked_by)]
    rows, untold = with_contamination(rows, board)
    rows, audits, unaudited = with_audits(rows, board.pool)
    rows, papers = with_grades(rows, runs, board.pool)
    columns = columns_for(figure for row in rows for figure in row.figures)
    rows = [replace(row, figures={column.name: row.figures.get(column.name) for column in columns}) for row in rows]
    comparisons = {figure: _comparisons(board, rows, figure) for figure in dict.fromkeys([ranked_by, *HEADLINES])}
    table = Table(
        name=name,
        sheet=name,
        kind=options.kind,
        ranked_by=ranked_by,
        columns=columns,
        rows=tuple(rows),
        items=board.pool.items,
        questions=len(board.everything),
        comparisons=tuple(pair for pairs in comparisons.values() for pair in pairs),
        breakdowns=findings.break_down(board, modes, ranked_by, options.group_by),
        views=findings.filtered_views(board, modes, ranked_by) if options.with_views else {},
        contrasts=tuple(findings.contrasts(board, modes, [row.model for row in rows])),
        curves=findings.training_curves(rows, comparisons[ranked_by]),
        panel=findings.panel_agreement(board.pool),
        audits=tuple(audits),
        suspect_keys=findings.suspect_keys(board.pool),
        papers=papers,
        provenance=replace(
            options.provenance,
            runs=tuple(run.info for run in runs),
            scoring=str(options.scoring),
            prompts=", ".join(_distinct(row.method.prompts for row in rows)),
            protocol=", ".join(_distinct(row.method.protocol for row in rows)),
        ),
        meanings=methods.meanings(options.scoring),
    )
    drafts = list(steps.notices(rows))
    has_translations = len(set(board.pool.clusters)) < len(board.pool.items)
    return replace(
        table,
        warnings=(
            *methods.warnings(table, is_filtered=bool(options.filter)),
            *options.notices,
            *drafts,
            *untold,
            *unaudited,
        ),
        methods=methods.paragraph(table, [*options.notices, *drafts], has_translations, steps.method(table)),
    )


def _pool(runs: Sequence[MarkedRun], options: TableOptions, rule: Filter | None) -> Pool:
    pool = pool_runs(runs, leave_out_refused=options.leave_out_refused)
    pool = with_missing_settled(filtered(pool, rule) if rule else pool, options.missing)
    return pool if options.only is None else pool.of_models(options.only)


def _modes(runs: Sequence[MarkedRun], board: Scoreboard, options: TableOptions) -> dict[str, Scoreboard]:
    """Each mode on all the questions that were asked in it."""
    by_mode = {mode: own for mode in MODES if (own := [run for run in runs if run.info.mode == mode])}
    if len(by_mode) == 1:
        return dict.fromkeys(by_mode, board)
    incomplete = set(board.models) - set(board.complete)
    return {mode: Scoreboard(_pool(own, options, None), options.scoring, incomplete) for mode, own in by_mode.items()}


def _described(row: Row, runs: Sequence[MarkedRun], board: Scoreboard, options: TableOptions) -> Row:
    """With how it was made, and the benchmark's own figures. Those have no bounds, so they wait for every mark."""
    scripts = board.marks[row.model].scripts
    method = _method([run.methods[row.model] for run in runs if row.model in run.methods], scripts)
    summary = options.summarise(scripts) if row.model in board.complete else Summary()
    figures = {**row.figures, **{name: value for name, value in summary.figures.items() if not is_ours(name)}}
    if method.step is not None:
        figures["step"] = method.step
    cutoff = options.cutoffs.get(row.model) or options.cutoffs.get(method.series)
    blend = next((run.blends[row.model] for run in runs if row.model in run.blends), "")
    return replace(row, figures=figures, grids=summary.grids, method=method, blend=blend, cutoff=cutoff)


def _method(stated: Sequence[Method], scripts: Sequence[Script]) -> Method:
    """One for all of a model's runs. The judges are read from the marks themselves."""
    verifiers = {vote.verifier for script in scripts if script.mark for vote in script.mark.votes}
    readers = {script.mark.reading.reader for script in scripts if script.mark and script.mark.reading}
    critics = {script.critique.critic for script in scripts if script.critique}
    marked = [script.steps for script in scripts if script.steps]
    names = _distinct(method.settings for method in stated)
    return replace(
        next((method for method in stated if method.series), Method()),
        prompts=_distinct(method.prompts for method in stated),
        protocol=_distinct(method.protocol for method in stated),
        verifiers=tuple(sorted(verifiers)),
        critics=tuple(sorted(filter(None, critics))),
        readers=tuple(sorted(readers)),
        step_verifiers=tuple(sorted({vote.verifier for own in marked for vote in own.votes})),
        drafters=tuple(sorted({own.scheme.drafted_by for own in marked} - {""})),
        sampling=_distinct(method.sampling for method in stated),
        without_figures=any(method.without_figures for method in stated),
        merged=any(method.merged for method in stated),
        settings={name: "; ".join(_distinct([method.settings.get(name, "")] for method in stated)) for name in names},
        mixed=_distinct(method.mixed for method in stated),
        embedded=_distinct(method.embedded for method in stated),
    )


def _comparisons(board: Scoreboard, rows: Sequence[Row], figure: str) -> list[Comparison]:
    made = {row.model: row.method for row in rows}
    return [
        replace(pair, caveats=(*pair.caveats, *methods.differences(made[pair.first], made[pair.second], figure)))
        for pair in board.compare(list(made), figure, board.everything)
    ]


def _distinct(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value for group in groups for value in group if value))
