"""A table as small tables of plain cells, for the workbook, the exports and the terminal."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..records import SOLVER
from ..terminal import print_table, printable, some, warn
from .columns import HEADLINES, SCORES, column_named, is_ours
from .methods import CONTAMINATION, row_notes
from .results import AuditedScore, Breakdown, Estimate, Row, Table

MOST_GROUPS = 100
_MOST_REASONS = 5
BRIEF = ("accuracy", "outcome_score", "total_score", "latency_weighted_accuracy", "PES", "step_score")
BRIEF_BOUNDS = tuple(f"{name}_{end}" for name in reversed(HEADLINES) for end in ("min", "max"))
_IF_ANY = ("missing", "unjudged", "unfinished", "truncated", "refused", "excluded", "overridden")
_JUDGES = ("verifiers", "readers", "critics", "step_verifiers")

Cell = str | float | None


@dataclass(frozen=True)
class Listing:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


# The leaderboard


def full(table: Table) -> Listing:
    """Every column, for the workbook and the CSV."""
    selection = ["text only: no question that has a figure is counted"] if table.provenance.text_only else []
    has_cutoffs = any(row.cutoff for row in table.rows)
    rows: list[dict[str, Cell]] = [
        {
            "model": row.model,
            **row.rounded,
            **(
                {"cutoff": str(row.cutoff or ""), "contamination_controls": ", ".join(row.controls)}
                if has_cutoffs
                else {}
            ),
            "tied_with": ", ".join(row.tied_with),
            "scoring": table.provenance.scoring,
            "prompts": ", ".join(row.method.prompts),
            "protocol": ", ".join(row.method.protocol),
            "note": "; ".join([*selection, *(str(note).rstrip(".") for note in row_notes(row, table.ranked_by))]),
        }
        for row in table.rows
    ]
    return Listing(table.name, list(rows[0]), [list(row.values()) for row in rows])


def brief(table: Table) -> Listing:
    """For people, so every cell is text. A column that no model has is left out."""
    names = [*BRIEF, "sample_count"]
    if repeats := max(row.figures.get("repeats") or 0 for row in table.rows):
        names += [f"pass@{repeats}", "accuracy_std"]
    names = [name for name in names if any(row.figures.get(name) is not None for row in table.rows)]
    names += [name for name in _IF_ANY if any(row.figures.get(name) for row in table.rows)]
    return _as_text(table.name, table.rows, ["rank", *names])


def bounds(table: Table) -> Listing:
    rows = [row for row in table.rows if any(map(row.bounds, HEADLINES))]
    names = [name for name in BRIEF_BOUNDS if any(row.bounds(name.rpartition("_")[0]) for row in rows)]
    return _as_text(
        "Bounds of the unknown scores, if all that is missing turns out for the worst and the best", rows, names
    )


def grades(table: Table) -> Listing:
    """A row for each model, and a column for each paper on which one has a grade. Many papers are the rows."""
    papers = [paper for paper in table.papers if paper.has_a_grade]

    def cells(row: Row) -> list[Cell]:
        own = [grade_text(paper.grades[row.model].points, paper.total) for paper in papers]
        return [*own, *[grade_text(row.figures["exam_grade"], row.figures["exam_total"])] * has_sum]

    has_sum = len(papers) > 1 and bool(table.rows[0].figures["exam_total"])
    repeats = any(len(grade.sittings) > 1 for paper in papers for grade in paper.grades.values())
    header = ["model", *(paper.name for paper in papers), *["in all"] * has_sum]
    rows: list[list[Cell]] = [[row.model, *cells(row)] for row in table.rows if papers]
    if len(papers) > len(rows):
        rows = [[name, *own] for name, *own in zip(header, *rows, strict=True)][1:]
        header = ["paper", *(row.model for row in table.rows)]
    return Listing("Exam grades" + ", as the mean over the repeats" * repeats, header, rows)


def grade_text(points: float | None, total: float | None) -> str:
    return "" if points is None else f"{round(points, 2):g} of {total:g}"


def why_no_grade(table: Table) -> list[str]:
    """A sentence for each reason, with the papers and models that share it."""
    shared: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for paper in table.papers:
        models = defaultdict(list)
        for model, grade in paper.grades.items():
            models[grade.why_none].append(model)
        for why, names in (models or {paper.why_none: []}).items():
            shared[why, some(names, 5) if len(names) < len(paper.grades) else ""].append(paper.name)
    return [
        f"No exam grade for {who and who + ' on '}{some(papers, 5)}: {why}."
        for (why, who), papers in shared.items()
        if why
    ]


def caption(table: Table) -> str:
    made = table.provenance
    ranking = SCORES[table.ranked_by].paper_name
    judges = {
        role.capitalize().replace("_", " "): ", ".join(
            dict.fromkeys(name for row in table.rows for name in getattr(row.method, role))
        )
        for role in _JUDGES
    }
    sentences = [
        any(row.rank for row in table.rows)
        and f"Percent, with 95% intervals. Rank is 1 + the number of models significantly better on {ranking}.",
        f"Prompts: {made.prompts or 'none'}. Protocol: {made.protocol or 'none'}. Scoring: {made.scoring}.",
        *(f"{role}: {names}." for role, names in judges.items() if names),
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def as_text(row: Row, name: str) -> str:
    """With its interval, if it has one."""
    if estimate := row.estimate(name):
        return f"{estimate.value:.1f} ({estimate.low:.1f}-{estimate.high:.1f})"
    return "" if (value := row.figures.get(name)) is None else f"{value:.{column_named(name).decimals}f}"


def _as_text(title: str, rows: Sequence[Row], names: Sequence[str]) -> Listing:
    titles = ["questions" if name == "sample_count" else column_named(name).paper_name or name for name in names]
    return Listing(title, ["model", *titles], [[row.model, *(as_text(row, name) for name in names)] for row in rows])


# The findings


def over_time(table: Table) -> list[Listing]:
    return [listing for listing in (contamination(table), *curves(table)) if listing.rows]


def findings(table: Table) -> list[Listing]:
    listings = [
        Listing("Read first", (), [[str(warning)] for warning in table.warnings]),
        *audits(table),
        grades(table),
        Listing("Papers without a grade", (), [[why] for why in why_no_grade(table)]),
        _comparisons(table),
        *over_time(table),
        _contrasts(table),
        *_grids(table),
        *_panel(table),
        _suspect_keys(table),
        _spend(table),
        *requested_groups(table),
        *(_accuracy_by(table, breakdown) for breakdown in table.divided),
        _making(table),
    ]
    return [listing for listing in listings if listing.rows]


def audits(table: Table, *, in_brief: bool = False) -> Iterator[Listing]:
    """`in_brief` leaves out each single judge's bias on each single model."""
    for audit in table.audits:
        yield Listing(
            f"Scores corrected by an audit of {audit.of}, with 95% intervals",
            ("model", "score", "uncorrected", "corrected", "audited", "more marks to halve the interval"),
            [
                [
                    *(one.model, SCORES[one.figure].paper_name or one.figure),
                    f"{table.row(one.model).figures[one.figure]:.1f}",
                    as_text(table.row(one.model), f"{one.figure}_corrected"),
                    *(f"{one.marks} of {one.judged}", _to_halve(one)),
                ]
                for one in audit.scores
            ],
        )
        yield Listing(
            f"Judges against the auditor, on {audit.of}. A bias above 0 is lenient, in percent of the points",
            ("judge", "replies of", "marks", "same points, %", "bias (95% interval)"),
            [
                [
                    one.judge or "all together",
                    one.model or "all",
                    str(one.marks),
                    f"{one.agreement:.1f}",
                    _signed(one.bias),
                ]
                for one in audit.judges
                if not (in_brief and one.judge and one.model)
            ],
        )


def _to_halve(score: AuditedScore) -> str:
    if not (left := score.judged - score.marks):
        return "nothing is left to audit"
    return str(score.marks_to_halve or f"none would: all {left} left narrow it by {max(score.narrowing, 0):.0f}%")


def _signed(estimate: Estimate) -> str:
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*map(_rounded, vars(estimate).values()))


def contamination(table: Table) -> Listing:
    def side(row: Row, name: str) -> str:
        accuracy = as_text(row, f"accuracy_{name}_cutoff")
        return accuracy and f"{accuracy} (n = {row.figures[f'questions_{name}_cutoff']})"

    def gap(row: Row) -> list[Cell]:
        if not (found := row.estimate("contamination_gap")):
            return ["", "", "cannot be told", ""]
        verdict = "yes" if row.figures["contaminated"] else "no"
        controls = "all the others" if 3 < len(row.controls) == len(table.rows) - 1 else ", ".join(row.controls)
        return [_signed(found), p_text(row.figures["contamination_p"] or 0), verdict, controls]

    return Listing(
        "Contamination: accuracy before and after each model's cutoff, and its drop beyond its controls', in points",
        ("model", "cutoff", "before", "after", "gap (95% interval)", "p", "contaminated", "controls"),
        [
            [row.model, str(row.cutoff), side(row, "before"), side(row, "after"), *gap(row)]
            for row in table.rows
            if row.cutoff
        ],
    )


def curves(table: Table) -> Iterator[Listing]:
    for series, checkpoints in table.curves.items():
        yield Listing(
            f"Training curve of {series}, and the steps that differ significantly",
            ("step", SCORES[table.ranked_by].paper_name, "better than", "worse than"),
            [
                [
                    *(str(one.step), as_text(table.row(one.model), table.ranked_by) or "unknown"),
                    *(", ".join(map(str, steps)) for steps in (one.above, one.below)),
                ]
                for one in checkpoints
            ],
        )


def requested_groups(table: Table) -> Iterator[Listing]:
    """Those of `--group-by`, with their intervals."""
    models = [row.model for row in table.rows]
    for breakdown in (one for one in table.breakdowns if one.requested):
        for name in dict.fromkeys([table.ranked_by, "accuracy"]):
            rows: list[list[Cell]] = [
                [label, str(group.questions), *(as_text(group.rows[model], name) for model in models)]
                for label, group in list(breakdown.groups.items())[:MOST_GROUPS]
            ]
            title = f"{SCORES[name].paper_name} by {breakdown.by}{_cut(breakdown)}"
            yield Listing(title, (breakdown.by, "questions", *models), rows)


def p_text(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def _comparisons(table: Table) -> Listing:
    return Listing(
        "Paired comparisons: the first model minus the second, with a 95% interval and Holm's correction",
        ("first", "second", "figure", "questions", "difference", "low", "high", "p", "corrected p", "verdict", "note"),
        [
            [
                *(pair.first, pair.second, pair.figure, pair.questions, *_estimate(pair.difference)),
                *(_p_value(pair.p_value), _p_value(pair.corrected_p)),
                "not compared" if pair.difference is None else "tied" if pair.tied else "different",
                " ".join(pair.caveats),
            ]
            for pair in table.comparisons
        ],
    )


def _contrasts(table: Table) -> Listing:
    return Listing(
        "Accuracy on the same questions in two languages or modes: the second minus the first, with a 95% interval",
        ("model", "contrast", "first", "second", "questions", "change", "low", "high", "p"),
        [
            [
                *(contrast.model, f"{contrast.kind}: {contrast.first} to {contrast.second}"),
                *(round(contrast.first_accuracy, 1), round(contrast.second_accuracy, 1)),
                contrast.questions,
                *(*_estimate(contrast.difference), _p_value(contrast.p_value)),
            ]
            for contrast in table.contrasts
        ],
    )


def _grids(table: Table) -> Iterator[Listing]:
    for row in table.rows:
        for grid in row.grids:
            cells: list[list[Cell]] = [
                [name, *(_rounded(value, 4) for value in values)] for name, values in grid.rows.items()
            ]
            yield Listing(f"{row.model}: {grid.title}", ("", *grid.columns), cells)


def _panel(table: Table) -> Iterator[Listing]:
    if panel := table.panel:
        agreement = [panel.replies, _rounded(panel.unanimous), _rounded(panel.alpha, 3)]
        yield Listing("The panel's agreement", ("replies", "unanimous %", "Krippendorff's alpha"), [agreement])
        yield Listing(
            "Verifiers. Leniency is a verifier's award minus the others' on the same replies",
            ("verifier", "votes", "mean award %", "leniency", "agreement %"),
            [
                [judge.name, judge.votes, *map(_rounded, (judge.mean_award, judge.leniency, judge.agreement))]
                for judge in panel.verifiers
            ],
        )


def _suspect_keys(table: Table) -> Listing:
    return Listing(
        "Suspect keys: most models gave one answer, and it was marked wrong",
        ("id", "key", "their answer", "models", "of"),
        [
            [found.item.key, "; ".join(found.item.question.answer), found.answer, len(found.models), found.answered]
            for found in table.suspect_keys
        ],
    )


def _spend(table: Table) -> Listing:
    return Listing(
        "Cost of every call paid for, replaced ones too",
        ("model", "role", "calls", "reply tokens", "US dollars", "calls of unknown price"),
        [
            [row.model, role, spend.calls, spend.tokens, _rounded(spend.cost, 6, "unknown"), spend.unpriced]
            for row in table.rows
            for role, spend in row.spend.items()
        ],
    )


def _accuracy_by(table: Table, breakdown: Breakdown) -> Listing:
    models = [row.model for row in table.rows]
    return Listing(
        f"Accuracy by {breakdown.by}{_cut(breakdown)}",
        (breakdown.by, "questions", *models),
        [
            [name, group.questions, *(_rounded(group.rows[model].figures["accuracy"]) for model in models)]
            for name, group in list(breakdown.groups.items())[:MOST_GROUPS]
        ],
    )


def _cut(breakdown: Breakdown) -> str:
    return f": the first {MOST_GROUPS} of {len(breakdown.groups)}" if len(breakdown.groups) > MOST_GROUPS else ""


def _making(table: Table) -> Listing:
    made = table.provenance
    facts = {
        "table": table.name,
        "method": table.methods,
        "benchmark": made.benchmark,
        "written": made.written,
        "ranked by": table.ranked_by,
        "scoring": made.scoring,
        "prompts": made.prompts,
        "protocol": made.protocol,
        **made.in_words,
        "versions": ", ".join(f"{name} {version}" for name, version in made.versions.items()),
    }
    rows = [[name, value] for name, value in facts.items()]
    for run in made.runs:
        revision = f", revision {run.revision}" if run.revision else ""
        rows.append([f"run {run.id}", f"{run.source}{revision}, {run.mode} mode"])
    for row in table.rows:
        judges = {role.replace("_", " "): ", ".join(getattr(row.method, role)) for role in _JUDGES}
        used = {**row.method.settings, **judges}
        rows.append([f"model {row.model}", "; ".join(f"{name}: {value}" for name, value in used.items() if value)])
    return Listing("How it was made", (), [row for row in rows if row[1]])


def _estimate(estimate: Estimate | None) -> list[Cell]:
    return [None] * 3 if estimate is None else [_rounded(end) for end in (estimate.value, estimate.low, estimate.high)]


def _rounded(value: float | None, decimals: int = 1, absent: str | None = None) -> Cell:
    return absent if value is None else round(value, decimals) + 0.0  # adding 0.0 turns -0.0 into 0.0


def _p_value(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.3g}")


# The terminal


def print_results(table: Table) -> None:
    board = brief(table)
    costs = [str(row.spend[SOLVER]) if SOLVER in row.spend else None for row in table.rows]
    if any(costs):
        rows = [[*cells, cost] for cells, cost in zip(board.rows, costs, strict=True)]
        board = Listing(board.title, [*board.header, "cost"], rows)
    _print(board)
    _print_text(caption(table))
    own = grades(table), bounds(table), _own_figures(table), *_grids(table), *requested_groups(table), _contrasts(table)
    for listing in (*audits(table, in_brief=True), *own, *curves(table), contamination(table)):
        if listing.rows:
            print()
            _print(listing)
    if any(row.controls for row in table.rows):
        _print_text(CONTAMINATION)
    if reasons := why_no_grade(table):
        rest = [f"The workbook's findings have {len(reasons) - _MOST_REASONS} more."] * (len(reasons) > _MOST_REASONS)
        print(printable("\n".join(["", *reasons[:_MOST_REASONS], *rest])))
    if table.suspect_keys:
        keys = some([suspect.item.key for suspect in table.suspect_keys])
        print(printable(f"\nSuspect keys, where most models gave the same other answer: {keys}"))
    for warning in table.warnings:
        warn(str(warning))


def print_averages(summary: Listing, sheets: Sequence[str], warnings: Sequence[str]) -> None:
    rows = [dict(zip(summary.header, row, strict=True)) for row in summary.rows]
    names = [name for name in (*BRIEF, *BRIEF_BOUNDS) if any(row.get(name) is not None for row in rows)]
    names = ["model", *names, *["missing"] * any(row.get("missing") for row in rows)]
    title = f"{summary.title}: the mean over {some(sheets, len(sheets))}"
    header = [column_named(name).paper_name or name for name in names]
    _print(Listing(title, header, [[row[name] for name in names] for row in rows]))
    for name in ("mode", "prompts", "protocol", "scoring"):
        _print_text(f"{name.capitalize()}: {', '.join(dict.fromkeys(str(row[name]) for row in rows if row[name]))}.")
    print()
    for warning in warnings:
        warn(warning)


def _print(listing: Listing) -> None:
    print(printable(listing.title))
    print_table(listing.header, [[None if cell == "" else cell for cell in row] for row in listing.rows])


def _print_text(text: str) -> None:
    print(textwrap.fill(printable(text), 110))


def _own_figures(table: Table) -> Listing:
    names = [column.name for column in table.columns if not is_ours(column.name)]
    return Listing(
        f"Figures of {table.provenance.benchmark}",
        ["", *(row.model for row in table.rows)],
        [[name, *(row.rounded[name] for row in table.rows)] for name in names],
    )
