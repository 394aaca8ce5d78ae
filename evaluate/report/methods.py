"""How a table was made, as a paragraph that can go into a paper."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..records import PANEL, READER, RULE
from .columns import column_named
from .pool import OVERRIDE
from .results import IMPORTED, MARKED, ORIGINAL, ModelRow, Table
from .scoring import Scoring

COST = (
    "Cost is what was paid for a model's own replies, replaced ones included; "
    "it leaves out verifiers, readers and critics, calls that failed or timed out, and one's own hardware."
)
MEANINGS = {
    "accuracy": "Accuracy (ACC) is the percentage of questions answered fully right.",
    "outcome_score": "The outcome score (OCS) is the percentage of the points earned for final answers alone.",
}
_BENCHMARKS = {
    "livek12bench": "LiveK12Bench",
    "olympicarena": "OlympicArena",
    "polymath": "PolyMath",
    "symbolbench": "SymbolBench",
}
_MODES = {
    "photo": "as a picture of each question (photo mode)",
    "exam": "as pictures of the whole paper (exam mode)",
    "e2e": "as text (e2e mode)",
}
_OPTIONS = {
    "rules first": "",
    ORIGINAL: "the benchmark's original code was used",
    "always verify": "the panel was asked even where a rule could decide",
    "strict box": "an answer outside a box earned 0",
    "partial credit half": "some right options and no wrong one earned half the points",
    "partial credit proportional": "some right options and no wrong one earned their share of the points",
    "partial credit stated": "some right options and no wrong one earned what the paper states",
    "judges see figures": "judges saw the figures",
}
_DECIDED = {
    RULE: "marked by rule",
    READER: "read by a model{readers}, which saw no key, before a rule marked the options chosen",
    PANEL: "marked by a panel of models",
    OVERRIDE: "overridden by a person",
}


def title_of(benchmark: str) -> str:
    return _BENCHMARKS.get(benchmark, benchmark)


def meanings(scoring: Scoring) -> dict[str, str]:
    """A sentence that defines each headline figure."""
    return {**MEANINGS, "total_score": f"The exam score (OES) also weighs the reasoning: {scoring.in_words}."}


def methods_paragraph(table: Table, *, leave_out_refused: bool) -> str:
    rows = [row for row in table.rows if any(attempt.script.reply for attempt in row.attempts)]
    if not rows:
        return ""
    parts = _sitting(table, rows), _marking(rows), _scoring(table, rows, leave_out_refused), _testing(table, rows)
    return " ".join(sentence for part in parts for sentence in part)


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str]) -> str:
    *others, last = [*dict.fromkeys(names)] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _by_model(rows: Sequence[ModelRow], said: Callable[[ModelRow], str]) -> str:
    """The phrase that holds for most of the models, then each exception with its models."""
    groups = defaultdict(list)
    for row in rows:
        groups[said(row)].append(row.model)
    usual, *others = sorted(groups, key=lambda phrase: (not phrase, -len(groups[phrase])))
    exceptions = "; ".join(f"for {listed(groups[phrase])}, {phrase or 'none of this'}" for phrase in others)
    return f"{usual} ({exceptions})" if others else usual


def _total(rows: Sequence[ModelRow], figure: str) -> float:
    return sum(row.figures.get(figure) or 0 for row in rows)


def _sitting(table: Table, rows: Sequence[ModelRow]) -> Iterator[str]:
    made = table.provenance
    parts: dict[str, list[str]] = defaultdict(list)
    for run in made.runs:
        place, *within = run.source.split(", ")
        place += f" at revision {run.revision[:12]}" if run.revision else ""
        parts[place] += [" ".join(within)] if within else []
    sources = listed(f"{place} ({listed(within)})" if within else place for place, within in parts.items())
    subset = f", in the subset {made.settings['subset']}" if "subset" in made.settings else ""
    harness = f"livek12bench {made.versions.get('livek12bench', '')}".strip()
    yield (
        f"We evaluated {counted(len(rows), 'model')} on {counted(len(table.items), 'question')} from {sources}{subset}"
        f", with the {title_of(made.benchmark)} protocol of the {harness} harness."
    )
    if (modes := {item.mode for item in table.items}) != {"e2e"}:
        yield f"Questions were shown {listed(words for mode, words in _MODES.items() if mode in modes)}."
    if any(run.typeset for run in made.runs):
        yield "The pictures were typeset, not photographed."
    if made.text_only:
        yield "Only the questions without figures were used."
    if blind := [row.model for row in rows if row.method.without_figures]:
        yield f"The figures were withheld from {'the models' if len(blind) == len(rows) else listed(blind)}."
    if imported := [row.model for row in rows if IMPORTED in row.method.prompts]:
        whose = "The replies" if len(imported) == len(rows) else f"Replies of {listed(imported)}"
        yield f"{whose} were made elsewhere and imported, so the harness does not know their prompts or sampling."
    if merged := [row.model for row in rows if row.method.merged]:
        yield f"Replies of {listed(merged)} were imported from another run of the harness."
    if asked := [row for row in rows if _prompts(row)]:
        yield f"The models were given {_by_model(asked, _prompts)}."
    if any(row.method.sampling for row in asked):
        yield f"Sampling used {_by_model(asked, lambda row: listed(row.method.sampling) or 'unrecorded settings')}."
        yield "Other settings were the providers' defaults."
    elif asked:
        yield "Their sampling settings were not recorded."
    if any((row.figures.get("repeats") or 1) > 1 for row in rows):
        repeats = _by_model(rows, lambda row: counted(row.figures.get("repeats") or 1, "time"))
        yield f"Each question was asked {repeats}, and its score is the mean over its samples."
    else:
        yield "Each question was asked once."


def _prompts(row: ModelRow) -> str:
    """The solver's. A judge's are named after its role and a colon."""
    return listed(_prompt(label) for label in row.method.prompts if label != IMPORTED and ": " not in label)


def _prompt(label: str) -> str:
    known = {
        "default (en)": "the harness's default English prompts",
        "default (zh)": "the harness's default Chinese prompts",
        ORIGINAL: "the prompts of the benchmark's original code",
        "not recorded": "prompts that were not recorded",
    }
    if label.startswith("custom ("):
        return label.replace("custom (", "custom prompts (digest ")
    if label.endswith(" default"):
        return f"the harness's default prompts for {title_of(label.removesuffix(' default'))}"
    return known.get(label, f"prompts described as '{label}'")


def _marking(rows: Sequence[ModelRow]) -> Iterator[str]:
    marks = [one.script.mark for row in rows for one in row.attempts if one.script.mark and one.state == MARKED]
    deciders = Counter(mark.marked_by for mark in marks)
    readers = listed(name for row in rows for name in row.method.readers)
    shares = [
        f"{count:,} {'was' if count == 1 else 'were'} "
        + _DECIDED.get(decider, "marked by " + decider.replace("{", "{{")).format(readers=readers and f" ({readers})")
        for decider, count in deciders.most_common()
    ]
    if shares:
        yield f"Of {counted(len(marks), 'marked reply', 'marked replies')}, {listed(shares)}."
    if judged := [row for row in rows if row.method.verifiers]:
        yield (
            f"The panel was {_by_model(judged, lambda row: listed(row.method.verifiers))}. "
            "Each verifier compares the reply with the key and counts the parts that are right; the reply earns the "
            "mean of their awards, and is fully right only if every verifier accepts every part."
        )
    if options := _by_model(rows, _options):
        yield f"In marking, {options}."
    if own := listed(label for row in rows for label in row.method.prompts if ": custom" in label):
        yield f"Judges had their own prompts ({own})."


def _options(row: ModelRow) -> str:
    names = (name for protocol in row.method.protocol for name in protocol.split(" + "))
    return listed(filter(None, (_OPTIONS.get(name, f"the option '{name}' was on") for name in names)))


def _scoring(table: Table, rows: Sequence[ModelRow], leave_out_refused: bool) -> Iterator[str]:
    yield from (table.meanings[name] for name in MEANINGS)
    if critiqued := [row for row in rows if row.figures.get("total_score") is not None]:
        yield table.meanings["total_score"]
        if critics := _by_model(critiqued, lambda row: " or ".join(row.method.critics)):
            yield f"One critic read each reply beside the reference solution and counted its root errors: {critics}."
    if undecided := _total(rows, "unjudged"):
        yield (
            f"No judge was asked about {counted(undecided, 'reply', 'replies')} that rules could not decide, so scores "
            "are given as bounds over all the questions, with those replies all wrong and all right."
        )
    fate = "left out" if leave_out_refused else "given 0"
    for figure, noun, sentence in (
        ("undecided", ("answer", "answers"), "neither accepted nor rejected by rule, and counted as wrong"),
        ("truncated", ("reply", "replies"), "cut off by the token limit and marked as written"),
        ("refused", ("reply", "replies"), f"refused, as too long or by a content filter, and {fate}"),
        ("missing", ("answer", "answers"), "not obtained or not marked, and left out of that model's scores"),
    ):
        if count := _total(rows, figure):
            yield f"{counted(count, *noun)} {'was' if count == 1 else 'were'} {sentence}."
    if excluded := max(row.figures.get("excluded") or 0 for row in rows):
        yield f"We left out {counted(excluded, 'question')} on which every model scored 0."
    if not _total(rows, "overridden"):
        yield "No mark was overridden."


def _testing(table: Table, rows: Sequence[ModelRow]) -> Iterator[str]:
    if any(row.estimate("accuracy") for row in rows):
        yield "Intervals are 95%: Wilson's for accuracy, and a BCa bootstrap over questions for points."
    if pairs := sum(pair.figure == table.ranked_by and pair.p_value is not None for pair in table.comparisons):
        figure = column_named(table.ranked_by).paper_name
        correction = f", with Holm's correction over the {pairs:,} pairs" if pairs > 1 else ""
        yield (
            "Models were compared in pairs on the questions that both have, by a two-sided sign-flip test (on "
            f"accuracy, McNemar's exact test) at the 5% level{correction}; a model's rank is one more than the number "
            f"of models that are significantly better on {figure}."
        )
    if any(row.figures.get("cost_usd") is not None for row in rows):
        yield COST
