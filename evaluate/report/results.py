"""A finished table: everything that the workbook, the pages, the exports and the terminal show.

Scores are percentages. `None` is a figure that is unknown or has no input: it is shown as empty, never as 0.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..benchmarks.protocol import Grid
from ..dates import Period
from ..records import Question, Script, Spend
from ..terminal import some
from .columns import Column, rounded

RUN, POOLED, SUBSET = "run", "pooled", "subset"
# UNDECIDED is missing by the user's choice: `--rules-only` asked no judge.
MARKED, MISSING, UNDECIDED, LEFT_OUT = "marked", "missing", "undecided", "left out"
ORIGINAL, IMPORTED = "original release", "imported"  # in place of the name of prompts that were not ours


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class RunInfo:
    id: str
    source: str  # the dataset and split, or the file's name
    mode: str = "e2e"
    revision: str | None = None
    typeset: bool = False  # its pictures were typeset by us, and are not photographs of the printed paper
    split: str = ""  # or the paper's name


@dataclass(frozen=True, slots=True)
class Item:
    """One distinct question of a table."""

    key: str  # unique in the table, and what an overrides file calls it: the id, or `<run>/<id>` where ids clash
    question: Question
    run: RunInfo


@dataclass(frozen=True, slots=True)
class Attempt:
    """One sample of one model on one item."""

    key: str  # the item's
    run: str
    script: Script  # with the mark and the critique that count
    state: str = MARKED
    why_left_out: str = ""
    uncorrected: Script | None = None  # as the rules and judges left it, if a person has corrected it
    lacks_critique: bool = False  # and `--missing zero` gives it 0 in the scores that need one

    @property
    def is_unknown(self) -> bool:
        return self.state in (MISSING, UNDECIDED)


@dataclass(frozen=True)
class Method:
    """How one model's marks were made. A tuple holds several values where runs or questions differ."""

    prompts: tuple[str, ...] = ()
    protocol: tuple[str, ...] = ()
    verifiers: tuple[str, ...] = ()
    critics: tuple[str, ...] = ()
    readers: tuple[str, ...] = ()
    step_verifiers: tuple[str, ...] = ()
    drafters: tuple[str, ...] = ()  # of marking schemes
    sampling: tuple[str, ...] = ()  # such as "temperature 0.6"
    without_figures: bool = False  # it answered questions that have figures, and was not shown them
    merged: bool = False  # replies came from someone else's predictions folder
    settings: Mapping[str, str] = field(default_factory=dict)  # name -> value, ready to show
    embedded: tuple[str, ...] = ()  # embedded models that solved or judged: these marks are not for publication
    mixed: tuple[str, ...] = ()  # "settings", "prompt": what was not the same for all of a run's replies
    series: str = ""  # of a checkpoint: the name of its training run
    step: int | None = None


@dataclass(frozen=True)
class Row:
    """One model on a set of questions: all those of the table, or those of one group."""

    model: str
    figures: Mapping[str, float | None]  # by `Column.name`, not rounded
    tied_with: tuple[str, ...] = ()

    # A group's rows leave these out.
    attempts: tuple[Attempt, ...] = ()  # in the order of the items, then of the samples
    missing: tuple[str, ...] = ()  # keys of the items that are still to be answered or marked
    budget_curve: tuple[tuple[int, float], ...] = ()  # (tokens, accuracy with longer replies wrong), rising
    spend: Mapping[str, Spend] = field(default_factory=dict)  # by role: solver, verifier, critic
    grids: tuple[Grid, ...] = ()
    method: Method = Method()
    blend: str = ""  # the different models that gave its replies, if several did
    cutoff: Period | None = None
    controls: tuple[str, ...] = ()  # the models that its contamination gap was measured against

    @property
    def rank(self) -> int | None:
        return None if (rank := self.figures.get("rank")) is None else int(rank)

    @property
    def rounded(self) -> dict[str, float | None]:
        """The figures as the workbook has them."""
        return {name: rounded(name, value) for name, value in self.figures.items()}

    def estimate(self, name: str) -> Estimate | None:
        value, low, high = (self.figures.get(name + suffix) for suffix in ("", "_low", "_high"))
        return None if value is None or low is None or high is None else Estimate(value, low, high)

    def bounds(self, name: str) -> tuple[float, float] | None:
        """The least and the most that a score can be, if it is unknown."""
        value, least, most = (self.figures.get(name + suffix) for suffix in ("", "_min", "_max"))
        return None if value is not None or least is None or most is None else (least, most)


@dataclass(frozen=True)
class Group:
    questions: int
    rows: Mapping[str, Row]  # by model, the best first


@dataclass(frozen=True)
class Breakdown:
    by: str  # such as subject, date, or a field that `--group-by` names
    groups: Mapping[str, Group]
    ranked: bool = False  # its rows have ranks, and the interval of the figure that ranks
    requested: bool = False  # by `--group-by`


@dataclass(frozen=True)
class Comparison:
    """Two models on the questions that both have. `first` is the higher in the table."""

    first: str
    second: str
    figure: str
    questions: int
    difference: Estimate | None  # first minus second; None when they share no question
    p_value: float | None
    corrected_p: float | None = None  # Holm's correction over the pairs, for this figure
    tied: bool = False
    caveats: tuple[str, ...] = ()  # sentences: different questions, panels or prompts


@dataclass(frozen=True)
class Contrast:
    """One model's accuracy on the same questions under two conditions."""

    kind: str  # language or mode
    model: str
    first: str  # zh, e2e
    second: str  # en, photo
    first_accuracy: float
    second_accuracy: float
    questions: int
    difference: Estimate  # second minus first
    p_value: float


@dataclass(frozen=True)
class Checkpoint:
    step: int
    model: str
    above: tuple[int, ...]  # the steps of its training run that are significantly worse
    below: tuple[int, ...]  # and those that are significantly better


@dataclass(frozen=True)
class Verifier:
    name: str
    votes: int
    mean_award: float  # percent of the parts that it found right
    leniency: float | None  # its award minus the other verifiers' on the same replies, in percentage points
    agreement: float | None  # how often it gave the same vote as another verifier of the reply


@dataclass(frozen=True)
class PanelAgreement:
    replies: int  # with two votes or more
    unanimous: float | None  # percent of those
    alpha: float | None  # Krippendorff's, on the share of parts right: 1 is full agreement, 0 is chance
    verifiers: tuple[Verifier, ...]


@dataclass(frozen=True)
class AuditedScore:
    """One model's score as a person would have marked it."""

    model: str
    figure: str  # the score that it corrects
    corrected: Estimate
    marks: int
    judged: int  # the replies that those marks are a sample of
    marks_to_halve: int | None  # None if no number of marks would halve the interval
    narrowing: float  # percent of the interval's width that auditing all the rest is expected to take off


@dataclass(frozen=True)
class JudgeCheck:
    """A judge against the person, on the audited replies."""

    judge: str  # "" for the mark that the judges gave together
    model: str  # "" for all the models
    marks: int
    agreement: float  # percent of the replies with the same points
    bias: Estimate  # its points less the person's, in percent of those replies' points


@dataclass(frozen=True)
class Audit:
    of: str  # "final answers" or "steps"
    marks: int
    scores: tuple[AuditedScore, ...]
    judges: tuple[JudgeCheck, ...]


@dataclass(frozen=True)
class SuspectKey:
    """Most models gave the same answer, and it was marked wrong."""

    item: Item
    answer: str
    models: tuple[str, ...]  # those that gave it
    answered: int  # models with a mark on this question


@dataclass(frozen=True)
class Sitting:
    """One sample of each of a paper's questions."""

    points: float
    passed_over: tuple[str, ...] = ()  # keys of the electives that do not count


@dataclass(frozen=True)
class Grade:
    points: float | None = None  # the mean over its sittings
    sittings: tuple[Sitting, ...] = ()
    why_none: str = ""


@dataclass(frozen=True)
class ExamPaper:
    name: str
    keys: tuple[str, ...]  # of its items, in the printed order
    numbers: tuple[str, ...]  # as printed; empty for a question that states none
    total: float | None = None  # None if no model can have a grade
    grades: Mapping[str, Grade] = field(default_factory=dict)  # by model
    why_none: str = ""

    @property
    def has_a_grade(self) -> bool:
        return any(grade.points is not None for grade in self.grades.values())


@dataclass(frozen=True)
class Notice:
    """What a reader of the numbers must be told. A page links to the questions where other outputs list them."""

    text: str  # without its full stop
    ids: Sequence[str] = ()
    cure: str = ""  # a sentence for whoever runs the commands, so not for a published page or table
    filters: Mapping[str, str] = field(default_factory=dict)  # those of the report that show these questions

    def __str__(self) -> str:
        return f"{self.text}{': ' + some(self.ids) if self.ids else ''}. {self.cure}".strip()


@dataclass(frozen=True)
class Provenance:
    benchmark: str = "livek12bench"
    written: str = ""
    versions: Mapping[str, str] = field(default_factory=dict)
    runs: tuple[RunInfo, ...] = ()
    scoring: str = "reference"
    prompts: str = ""  # over all the rows; each row's `method` has its own
    protocol: str = ""
    text_only: bool = False  # the questions that have figures were not selected
    settings: Mapping[str, str] = field(default_factory=dict)  # the table's own, such as its selection and filter

    @property
    def in_words(self) -> dict[str, str]:
        """The settings, worded so that none reads as a count."""
        renamed = {"refused": "refusals", "missing": "unfinished questions", "limit": "limited to the first"}
        fates = {"zero": "earn 0", "exclude": "are left out"}
        return {
            renamed.get(name, name): fates[value] if name in ("refused", "missing") else value
            for name, value in self.settings.items()
        }


@dataclass(frozen=True)
class Table:
    name: str  # a run id, a subset, a pool, or what `--name` says
    sheet: str  # that name as Excel allows it
    kind: str = RUN
    ranked_by: str = "accuracy"
    columns: tuple[Column, ...] = ()
    rows: tuple[Row, ...] = ()  # the best first, and those without a score last
    items: tuple[Item, ...] = ()
    questions: int = 0  # the items that are not left out
    comparisons: tuple[Comparison, ...] = ()  # every pair of models, on each headline score that both have
    breakdowns: tuple[Breakdown, ...] = ()
    views: Mapping[tuple[str, ...], Group] = field(default_factory=dict)  # by the public page's `FILTERS`
    contrasts: tuple[Contrast, ...] = ()
    curves: Mapping[str, tuple[Checkpoint, ...]] = field(default_factory=dict)  # by training run, in order of steps
    panel: PanelAgreement | None = None
    audits: tuple[Audit, ...] = ()
    suspect_keys: tuple[SuspectKey, ...] = ()
    papers: tuple[ExamPaper, ...] = ()  # with their exam grades
    warnings: tuple[Notice, ...] = ()
    provenance: Provenance = Provenance()
    meanings: Mapping[str, str] = field(default_factory=dict)  # a sentence that defines each headline score
    methods: str = ""  # a paragraph for a paper

    @property
    def attempts(self) -> Iterator[Attempt]:
        return (attempt for row in self.rows for attempt in row.attempts)

    @property
    def divided(self) -> list[Breakdown]:
        """The breakdowns that say more than the leaderboard. Splits and modes are shown as runs and contrasts."""
        return [
            one
            for one in self.breakdowns
            if (one.requested or one.by not in ("split", "mode"))
            and any(group.questions < self.questions for group in one.groups.values())
        ]

    def groups(self, by: str) -> Mapping[str, Group]:
        return next((breakdown.groups for breakdown in self.breakdowns if breakdown.by == by), {})

    def row(self, model: str) -> Row:
        return next(row for row in self.rows if row.model == model)
