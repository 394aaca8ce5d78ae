"""A table in words: what a reader of its numbers must be told, and a paragraph for a paper on how it was made."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ..records import OVERRIDE, PANEL, READER, RULE
from ..terminal import some
from .columns import CRITIQUES, SCORES, STEPS
from .pool import BLENDED, COUNTED_WRONG, FILTERED, UNFINISHED, WITHHELD
from .results import IMPORTED, MARKED, MISSING, ORIGINAL, UNDECIDED, Method, Notice, Row, Table
from .scores import Scoring

NOT_FOR_PUBLICATION = "not for publication"
CONTAMINATION = (
    "A model's contamination gap is its drop in accuracy from the questions before its cutoff to those after, less the "
    "drop of its controls, the other models, on the same questions. It is called contaminated if the gap is above 0 "
    "and significant at the 5% level, after Holm's correction, both in points and in log-odds. That is evidence of "
    "contamination, not proof."
)
AUDIT = (
    "A corrected score estimates what the model would get if the auditor had marked every reply that judges marked. "
    "It adds to the judges' score their mean error on that model's own audited replies (prediction-powered inference, "
    "Angelopoulos et al., 2023). Marks by rule count as exact, and overrides are not used. Its 95% interval allows "
    "for the choice of questions and of audited replies, but not for the auditor's own errors. Ranks and comparisons "
    "use the uncorrected scores."
)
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
_DIFFERENCES = {
    "verifiers": "were marked by different panels",
    "prompts": "were given different prompts",
    "protocol": "were marked under different protocols",
    "critics": "had different critics",
    "step_verifiers": "had their steps marked by different panels",
}
_ONLY_FOR = {"critics": CRITIQUES, "step_verifiers": STEPS}  # the differences that matter to some scores alone


def title_of(benchmark: str) -> str:
    return _BENCHMARKS.get(benchmark, benchmark)


def meanings(scoring: Scoring) -> dict[str, str]:
    """A sentence that defines each headline figure."""
    return {
        **MEANINGS,
        "total_score": f"The exam score (OES) also weighs the reasoning: {scoring.in_words}.",
        "step_score": (
            "The step score is the percentage of the points earned with marks for steps; a choice or a blank earns "
            "them for its final answer, with any part credit that its paper states."
        ),
    }


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str]) -> str:
    *others, last = [*dict.fromkeys(names)] or [""]
    return f"{', '.join(others)} and {last}" if others else last


# Notes and warnings


def row_notes(row: Row, ranked_by: str) -> Iterator[Notice]:
    """Short enough for a cell beside the model's figures."""
    if row.blend:
        yield Notice(BLENDED, (), f"They are {row.blend}. Ask again with --fresh, and give each model a --label.")
    elif row.missing and not any(attempt.script.reply for attempt in row.attempts):
        yield Notice("no predictions")
    elif row.missing:
        yield Notice(
            f"bounds in place of scores, with {len(row.missing)} missing", row.missing, "", {"verdict": MISSING}
        )
    if undecided := row.figures.get("unjudged"):
        text = f"bounds in place of scores, since rules left {undecided:g} undecided"
        yield Notice(text, (), "Run evaluate without --rules-only to mark them.", {"verdict": UNDECIDED})
    if row.bounds("total_score") and not row.bounds("accuracy"):
        lacking = counted((row.figures["sample_count"] or 0) - (row.figures["critiqued"] or 0), "question")
        is_unranked = ranked_by == "total_score"
        cure = f"Run evaluate-process{', or rank by --figure outcome_score' * is_unranked}."
        yield Notice(f"no exam score (OES){' or rank' * is_unranked}, for want of a critique on {lacking}", (), cure)
    if row.bounds("step_score") and not row.bounds("accuracy"):
        keys = dict.fromkeys(one.key for one in row.attempts if one.state == MARKED and one.script.step_points is None)
        text = f"no step score, for want of step marks on {counted(len(keys), 'question')}"
        yield Notice(text, (), "Run evaluate --steps.")
    if IMPORTED in row.method.prompts:
        yield Notice("its replies were imported, so their prompts and sampling are not known")
    if row.method.merged:
        yield Notice("replies were imported from another predictions folder")
    if row.method.without_figures:
        yield Notice("it answered the questions without their figures")
    if row.method.mixed:
        mixed = " and ".join(row.method.mixed)
        yield Notice(f"its replies were not all asked with the same {mixed}; only the last is shown")
    if "; " in (served := row.method.settings.get("served as", "")) and not row.blend:
        yield Notice(f"the server gave its replies under several names ({served})")
    if len(row.method.protocol) > 1:
        yield Notice("its replies were not all marked under the same protocol")
    if row.method.embedded:
        yield Notice(f"{NOT_FOR_PUBLICATION}: an embedded model solved or judged ({some(row.method.embedded)})")


def warnings(table: Table, *, is_filtered: bool) -> Iterator[Notice]:
    for row in table.rows:
        for note in row_notes(row, table.ranked_by):
            filters = {"model": row.model, **note.filters} if note.filters else {}
            yield replace(note, text=f"{row.model}: {note.text}", filters=filters)
    scored = [row for row in table.rows if row.figures["accuracy"] is not None]
    if any(pair.questions != table.questions for pair in table.comparisons):
        yield Notice("Refusals are left out, so the models' questions differ. Comparisons use those that both have")
    for aspect, what in _DIFFERENCES.items():
        if _differ(aspect, [row.method for row in scored]):
            yield Notice(f"The models {what}: {_who_had_what(scored, aspect)}")

    modes, runs = list(dict.fromkeys(item.run.mode for item in table.items)), table.provenance.runs
    if len(modes) > 1:
        yield Notice(f"This table mixes questions that were asked in different modes: {some(modes)}")
    elif others := list(dict.fromkeys(run.mode for run in runs if run.mode not in modes)):
        yield Notice(f"Each question counts once, in {some(modes)} mode. The {some(others)} runs are only contrasted")
    if any(run.typeset for run in runs):
        yield Notice("The pictures were typeset, not photographed: do not compare with published figures")
    if table.provenance.text_only:
        yield Notice("Text only: the questions that have figures are left out, so this is not the whole paper")

    for why, text in (
        (WITHHELD, "Questions with no key to mark against ({}) are not counted"),
        (UNFINISHED, "Questions that some model did not finish ({}) are left out for every model"),
        (FILTERED, "Questions on which every model scored 0 ({}) are left out"),
    ):
        if keys := _left_out(table, why):
            yield Notice(text.format(len(keys)), keys, "", {"verdict": "left out"})
    if not is_filtered and (stored := {attempt.key for attempt in table.attempts if attempt.script.excluded}):
        cure = "--enable-filtering leaves them out."
        yield Notice(f"Questions that an earlier table filtered out ({len(stored)}) are counted here", (), cure)


def differences(first: Method, second: Method, figure: str) -> list[str]:
    """What sets two models apart besides themselves, on this score."""
    aspects = (aspect for aspect in _DIFFERENCES if _ONLY_FOR.get(aspect) in (None, *SCORES[figure].needs))
    return [f"They {_DIFFERENCES[aspect]}." for aspect in aspects if _differ(aspect, [first, second])]


def _differ(aspect: str, methods: Sequence[Method]) -> bool:
    """A model that needed no judge differs from none."""
    values = [getattr(method, aspect) for method in methods]
    roles = ("", "verifiers", "critics", "steps") if aspect == "prompts" else (None,)
    return any(
        len(
            {frozenset(one for one in own if role in (None, one.rpartition(": ")[0])) for own in values} - {frozenset()}
        )
        > 1
        for role in roles
    )


def _who_had_what(rows: Sequence[Row], aspect: str) -> str:
    groups = defaultdict(list)
    for row in rows:
        if values := getattr(row.method, aspect):
            groups[", ".join(sorted(values))].append(row.model)
    return "; ".join(f"{some(models)} ({values})" for values, models in groups.items())


def _left_out(table: Table, why: str) -> list[str]:
    """For a reason that holds for every model."""
    return list(dict.fromkeys(attempt.key for attempt in table.rows[0].attempts if attempt.why_left_out == why))


# The methods paragraph


def paragraph(table: Table, notices: Sequence[Notice], has_translations: bool, on_steps: str = "") -> str:
    rows = [row for row in table.rows if any(attempt.script.reply for attempt in row.attempts)]
    if not rows:
        return ""
    parts = (
        _solving(table, rows),
        _marking(rows),
        _scoring(table, rows),
        filter(None, [on_steps]),
        (f"{notice.text}." for notice in notices),
        _testing(table, rows, has_translations),
        _auditing(table),
    )
    return " ".join(sentence for part in parts for sentence in part)


def _by_model(rows: Sequence[Row], said: Callable[[Row], str]) -> str:
    """The phrase that holds for most of the models, then each exception with its models."""
    groups = defaultdict(list)
    for row in rows:
        groups[said(row)].append(row.model)
    usual, *others = sorted(groups, key=lambda phrase: (not phrase, -len(groups[phrase])))
    exceptions = "; ".join(f"for {listed(groups[phrase])}, {phrase or 'none of this'}" for phrase in others)
    return f"{usual} ({exceptions})" if others else usual


def _total(rows: Sequence[Row], figure: str) -> float:
    return sum(row.figures.get(figure) or 0 for row in rows)


def _solving(table: Table, rows: Sequence[Row]) -> Iterator[str]:
    made = table.provenance
    parts: dict[str, list[str]] = defaultdict(list)
    for run in made.runs:
        place, *within = run.source.split(", ")
        place += f" at revision {run.revision[:12]}" if run.revision else ""
        parts[place] += [" ".join(within)] if within else []
    sources = listed(f"{place} ({listed(within)})" if within else place for place, within in parts.items())
    subset = f", in the subset {made.settings['subset']}" if "subset" in made.settings else ""
    subset += f", dated after {made.settings['since']}" if "since" in made.settings else ""
    harness = f"livek12bench {made.versions.get('livek12bench', '')}".strip()
    yield (
        f"We evaluated {counted(len(rows), 'model')} on {counted(table.questions, 'question')} from {sources}{subset}"
        f", with the {title_of(made.benchmark)} protocol of the {harness} harness."
    )
    if (modes := {item.run.mode for item in table.items}) != {"e2e"}:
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
    for row in (row for row in rows if row.method.mixed):
        yield f"The replies of {row.model} were not all asked with the same {listed(row.method.mixed)}."
    if any((row.figures.get("repeats") or 1) > 1 for row in rows):
        repeats = _by_model(rows, lambda row: counted(row.figures.get("repeats") or 1, "time"))
        yield f"Each question was asked {repeats}, and its score is the mean over its samples."
    else:
        yield "Each question was asked once."


def _prompts(row: Row) -> str:
    """The solver's. A judge's are named after its role and a colon."""
    return listed(_prompt(label) for label in row.method.prompts if label != IMPORTED and ": " not in label)


def _prompt(label: str) -> str:
    known = {
        ORIGINAL: "the prompts of the benchmark's original code",
        "not recorded": "prompts that were not recorded",
    }
    if default := re.fullmatch(r"default \((en|zh)(?:, v(\d+))?\)", label):
        version = f" (version {default[2]})" if default[2] else ""
        return f"the harness's default {'English' if default[1] == 'en' else 'Chinese'} prompts{version}"
    if label.startswith("custom ("):
        return label.replace("custom (", "custom prompts (digest ")
    if label.endswith(" default"):
        return f"the harness's default prompts for {title_of(label.removesuffix(' default'))}"
    return known.get(label, f"prompts described as '{label}'")


def _marking(rows: Sequence[Row]) -> Iterator[str]:
    marks = [one.script.mark for row in rows for one in row.attempts if one.script.mark and one.state == MARKED]
    deciders = Counter(mark.marked_by for mark in marks if mark.marked_by != COUNTED_WRONG)
    readers = listed(name for row in rows for name in row.method.readers)
    shares = [
        f"{count:,} {'was' if count == 1 else 'were'} "
        + _DECIDED.get(decider, "marked by " + decider.replace("{", "{{")).format(readers=readers and f" ({readers})")
        for decider, count in deciders.most_common()
    ]
    if shares:
        yield f"Of {counted(deciders.total(), 'marked reply', 'marked replies')}, {listed(shares)}."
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


def _options(row: Row) -> str:
    names = (name for protocol in row.method.protocol for name in protocol.split(" + "))
    return listed(filter(None, (_OPTIONS.get(name, f"the option '{name}' was on") for name in names)))


def _scoring(table: Table, rows: Sequence[Row]) -> Iterator[str]:
    yield from (table.meanings[name] for name in MEANINGS)
    if critiqued := [row for row in rows if row.figures["critiqued"]]:
        yield table.meanings["total_score"]
        if critics := _by_model(critiqued, lambda row: " or ".join(row.method.critics)):
            yield f"One critic read each reply beside the reference solution and counted its root errors: {critics}."
    if bounded := [row.model for row in rows if row.bounds("accuracy")]:
        yield (
            f"Some marks of {listed(bounded)} are unknown, so in place of scores and a rank there are bounds over all "
            "the questions, with those answers all wrong and all right."
        )
    settings = table.provenance.settings
    fate = "left out" if settings.get("refused") == "exclude" else "given 0"
    for figure, noun, sentence in (
        ("undecided", ("answer", "answers"), "neither accepted nor rejected by rule, and counted as wrong"),
        ("truncated", ("reply", "replies"), "cut off by the token limit and marked as written"),
        ("refused", ("reply", "replies"), f"refused, as too long or by a content filter, and {fate}"),
    ):
        if count := _total(rows, figure):
            yield f"{counted(count, *noun)} {'was' if count == 1 else 'were'} {sentence}."
    yield from _settled(table, rows)
    if excluded := len(_left_out(table, FILTERED)):
        yield f"We left out {counted(excluded, 'question')} on which every model scored 0."
    corrections = [one.script.correction for row in rows for one in row.attempts if one.uncorrected]
    if recounted := sum(correction.errors is not None for correction in corrections if correction):
        yield f"A person corrected the number of errors in {counted(recounted, 'reply', 'replies')}."
    if not corrections:
        yield "No mark was overridden."


def _settled(table: Table, rows: Sequence[Row]) -> Iterator[str]:
    """What `--missing` did."""
    if unfinished := _left_out(table, UNFINISHED):
        questions = counted(len(unfinished), "question")
        yield f"We left out, for every model, {questions} on which some model's answer or mark was missing."
    elif wrong := [f"{row.figures['unfinished']:g} for {row.model}" for row in rows if row.figures.get("unfinished")]:
        yield f"Questions whose answer or mark was missing were counted as wrong: {listed(wrong)}."
    attempts = [attempt for row in rows for attempt in row.attempts]
    if count := sum(attempt.lacks_critique for attempt in attempts):
        yield f"For want of a critique, {counted(count, 'reply', 'replies')} earned 0 in the exam score."
    marks = [(one.script.mark, one.script.steps) for one in attempts if one.script.steps]
    if count := sum(mark.marked_by != COUNTED_WRONG == steps.marked_by for mark, steps in marks if mark and steps):
        yield f"For want of step marks, {counted(count, 'reply', 'replies')} earned 0 in the step score."


def _testing(table: Table, rows: Sequence[Row], has_translations: bool) -> Iterator[str]:
    if any(row.estimate("accuracy") for row in rows):
        yield "Intervals are 95%: Wilson's for accuracy, and a BCa bootstrap over questions for points."
        if has_translations:
            yield "In intervals and tests, a question and its translations are one cluster."
    if pairs := sum(pair.figure == table.ranked_by and pair.p_value is not None for pair in table.comparisons):
        correction = f", with Holm's correction over the {pairs:,} pairs" if pairs > 1 else ""
        yield (
            "Models were compared in pairs on the questions that both have, by a two-sided sign-flip test (on "
            f"accuracy, McNemar's exact test) at the 5% level{correction}; a model's rank is one more than the number "
            f"of models that are significantly better on {SCORES[table.ranked_by].paper_name}."
        )
    if tested := [f"{row.cutoff} for {row.model}" for row in rows if row.controls]:
        yield f"Training cutoffs were taken as {listed(tested)}. {CONTAMINATION}"
    if any(row.figures["cost_usd"] is not None for row in rows):
        yield COST


def _auditing(table: Table) -> Iterator[str]:
    for audit in table.audits:
        yield (
            f"A person marked the {audit.of} of {counted(audit.marks, 'reply', 'replies')}, drawn at random from those "
            "that judges marked, without seeing the judges' marks or the models' names."
        )
        for check in (check for check in audit.judges if not (check.judge or check.model)):
            yield (
                f"The judges gave the same points to {check.agreement:.1f}% of them, and in all gave "
                f"{abs(check.bias.value):.1f}% of the available points {'less' if check.bias.value < 0 else 'more'}."
            )
    if any(audit.scores for audit in table.audits):
        yield AUDIT
