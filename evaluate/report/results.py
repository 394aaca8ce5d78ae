"""A finished table: everything that the workbook, the page, the exports and the terminal show.

Scores are percentages. `None` is a figure whose input does not exist: it is shown as empty, never as 0.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..benchmarks.protocol import Grid
from ..records import Mark, Question, Script, Spend

RUN, POOLED, SUBSET = "run", "pooled", "subset"
MARKED, MISSING, UNDECIDED, LEFT_OUT = "marked", "missing", "undecided", "left out"
ORIGINAL, IMPORTED = "original release", "imported"  # in place of the name of prompts that were not ours


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Item:
    """One distinct question of a table."""

    key: str  # unique in the table, and what an overrides file calls it: the id, or `<run>/<id>` where ids clash
    question: Question
    run: str
    mode: str = "e2e"


@dataclass(frozen=True)
class Correction:
    """A row of an overrides file."""

    place: str
    model: str
    id: str
    points: float
    note: str = ""
    sample: int = 0
    run: str = ""


@dataclass(frozen=True)
class Override:
    points: float
    note: str
    replaced: Mark | None  # what the rules or the judges gave
    run: str = ""  # if its correction named one


@dataclass(frozen=True, slots=True)
class Attempt:
    """One sample of one model on one item. `script.mark` is the mark that counts, after any override."""

    key: str  # the item's
    run: str
    script: Script
    state: str = MARKED  # only MARKED is in a denominator; UNDECIDED is a reply that `--rules-only` left unmarked
    why_left_out: str = ""  # the filter, `--refused exclude`, or a withheld key
    override: Override | None = None


@dataclass(frozen=True)
class Method:
    """How one model's marks were made. A tuple holds several values where runs or questions differ."""

    prompts: tuple[str, ...] = ()
    protocol: tuple[str, ...] = ()
    verifiers: tuple[str, ...] = ()
    critics: tuple[str, ...] = ()
    readers: tuple[str, ...] = ()
    sampling: tuple[str, ...] = ()  # such as "temperature 0.6"
    without_figures: bool = False  # it sat questions that have figures, and was not shown them
    merged: bool = False  # replies came from someone else's predictions folder
    settings: Mapping[str, str] = field(default_factory=dict)  # name -> value, ready to show
    embedded: tuple[str, ...] = ()  # embedded models that solved or judged: these marks are not for publication
    mixed: tuple[str, ...] = ()  # "settings", "prompt": what was not the same for all of a run's replies


@dataclass(frozen=True)
class ModelRow:
    model: str
    figures: Mapping[str, float | None]  # by `Column.name`, rounded as the workbook has them
    attempts: tuple[Attempt, ...] = ()  # in the order of the items, then of the samples
    missing: tuple[str, ...] = ()  # keys of the items that are not yet answered or marked
    rank: int | None = None  # 1 + the number of models that are significantly better; None without marks
    tied_with: tuple[str, ...] = ()
    budget_curve: tuple[tuple[int, float], ...] = ()  # (tokens, accuracy with longer replies wrong), rising
    error_rates: Mapping[str, float] = field(default_factory=dict)  # CIE, LAE, DRE -> share WITH that error
    spend: Mapping[str, Spend] = field(default_factory=dict)  # by role: solver, verifier, critic
    grids: tuple[Grid, ...] = ()
    method: Method = field(default_factory=Method)

    def estimate(self, name: str) -> Estimate | None:
        """`accuracy`, `outcome_score` or `total_score`, with its interval."""
        value, low, high = (self.figures.get(name + suffix) for suffix in ("", "_low", "_high"))
        return None if value is None or low is None or high is None else Estimate(value, low, high)


@dataclass(frozen=True)
class Column:
    name: str
    meaning: str
    paper_name: str = ""
    decimals: int = 1


@dataclass(frozen=True)
class Comparison:
    """Two models on the questions that both have. `first` is the higher in the table."""

    first: str
    second: str
    figure: str
    questions: int
    difference: Estimate | None  # first minus second; None when they share no question
    p_value: float | None
    corrected_p: float | None  # Holm's correction over the pairs, for this figure
    tied: bool
    caveats: tuple[str, ...] = ()  # sentences: different questions, panels or prompts


@dataclass(frozen=True)
class Slice:
    """One model on one group of questions."""

    questions: int
    accuracy: Estimate
    outcome_score: float | None
    total_score: float | None


@dataclass(frozen=True)
class Breakdown:
    by: str  # subject, question type, knowledge point, figures, subset, run
    groups: Mapping[str, Mapping[str, Slice]]  # group -> model -> slice; the largest group first


@dataclass(frozen=True)
class Share:
    """One model on one subject, split or mode."""

    questions: int
    estimates: Mapping[str, Estimate]  # by figure


@dataclass(frozen=True)
class Division:
    by: str  # subject, split or mode
    figures: tuple[str, ...]  # the one that ranks, then accuracy
    groups: Mapping[str, Mapping[str, Share]]  # group -> model -> share


@dataclass(frozen=True)
class Contrast:
    """One model's accuracy under two conditions."""

    kind: str  # language, mode or release
    model: str
    first: str  # zh, e2e, 2603
    second: str  # en, photo, 2605
    first_accuracy: float
    second_accuracy: float
    questions: tuple[int, int]
    paired: bool
    difference: Estimate  # second minus first
    p_value: float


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
class SuspectKey:
    """Most models gave the same answer, and it was marked wrong."""

    item: Item
    answer: str
    models: tuple[str, ...]  # those that gave it
    answered: int  # models with a mark on this question


@dataclass(frozen=True)
class RunInfo:
    id: str
    source: str  # the dataset and split, or the file's name
    mode: str = "e2e"
    revision: str | None = None
    typeset: bool = False  # its pictures were typeset by us, and are not photographs of the printed paper
    split: str = ""  # or the paper's name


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
    settings: Mapping[str, str] = field(default_factory=dict)  # the table's own: selection, filter, overrides

    @property
    def in_words(self) -> dict[str, str]:
        """The settings, worded so that none reads as a count."""
        refusals = {"zero": "earn 0", "exclude": "are left out"}
        renamed = {"refused": "refusals", "overrides": "overrides from", "limit": "limited to the first"}
        return {
            renamed.get(name, name): refusals.get(value, value) if name == "refused" else value
            for name, value in self.settings.items()
        }


@dataclass(frozen=True)
class Table:
    name: str  # a run id, a subset or a pool
    sheet: str  # that name as Excel allows it
    kind: str = RUN
    ranked_by: str = "accuracy"  # the best of total_score, outcome_score and accuracy that every model has
    columns: tuple[Column, ...] = ()
    rows: tuple[ModelRow, ...] = ()  # best first
    items: tuple[Item, ...] = ()
    comparisons: tuple[Comparison, ...] = ()  # every pair, on each of those three figures that exists
    breakdowns: tuple[Breakdown, ...] = ()
    divisions: tuple[Division, ...] = ()
    contrasts: tuple[Contrast, ...] = ()
    panel: PanelAgreement | None = None
    suspect_keys: tuple[SuspectKey, ...] = ()
    warnings: tuple[str, ...] = ()  # sentences that a reader of the numbers must see
    provenance: Provenance = field(default_factory=Provenance)
    meanings: Mapping[str, str] = field(default_factory=dict)  # a sentence that defines each headline figure
    methods: str = ""  # a paragraph for a paper
    unused_corrections: tuple[Correction, ...] = ()  # rows of the overrides file that are for other tables

    @property
    def is_bounded(self) -> bool:
        """Whether some scores are known only to lie between two bounds."""
        return any(row.figures.get("unjudged") for row in self.rows)
