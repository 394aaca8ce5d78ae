"""Marks for steps: which replies need a panel, what the others earn by the paper's rules, and the panel's median."""

import functools
import itertools
import json
import math
import re
import statistics
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from ..questions.schemes import read_scheme, scheme_as_dicts, total_points
from ..records import (
    BLANK,
    CHOICE,
    PANEL,
    RULE,
    UNKNOWN,
    Mark,
    Question,
    Scheme,
    Step,
    StepMarks,
    StepVote,
    finite_number,
)
from .keys import choice_key, has_key, key_parts
from .markup import Box, locate_boxes, plain
from .replies import split_thinking
from .votes import judges_answer, labelled_boxes, nonce_of

NO_BOX = "no box, and --strict-box is set"
_A_BLANK = re.compile(r"_{3}|(?:\\_){3}|\\underline\{(?:\s|\\q?quad|\\ |~|\\hspace\{[^{}]*\})*\}|▲")


@functools.lru_cache(maxsize=8192)
def _is_worked(kind: str, text: str, answer: tuple[str, ...], solution: str) -> bool:
    question = Question("", text, answer, kind, solution=solution)
    is_short = kind in (CHOICE, BLANK) or (kind == UNKNOWN and (choice_key(question) or _A_BLANK.search(text)))
    return not is_short and has_key(question)


def earns_by_working(question: Question) -> bool:
    """Whether its points are for steps, as opposed to a choice's or a blank's, which are for the final answer."""
    if question.marking_scheme and question.kind == UNKNOWN and not choice_key(question):
        return True
    return question.points > 0 and _is_worked(question.kind, question.text, tuple(question.answer), question.solution)


def steps_from_mark(question: Question, mark: Mark) -> StepMarks | None:
    """What a choice or a blank earns, given the mark of its final answer. None if a panel has to award steps."""
    if earns_by_working(question):
        return None
    steps = question.marking_scheme or _parts_as_steps(question)
    if mark.correct:
        return StepMarks(mark.points, mark.marked_by, mark.reason, Scheme(steps), tuple(one.points for one in steps))
    if key := choice_key(question):
        stated = None if mark.reason == NO_BOX else stated_credit(question, frozenset(mark.extracted), key)
        if stated is None:
            is_part = not mark.points and mark.extracted and set(mark.extracted) < key and mark.reason != NO_BOX
            return StepMarks(mark.points, mark.marked_by, mark.reason + "; no part credit is stated" * bool(is_part))
        return StepMarks(stated, mark.marked_by, f"chose {mark.extracted}, for which the paper gives {stated:g}")
    if steps and mark.reason != NO_BOX:
        return _by_blank(question, steps, mark)
    points = statistics.median(vote.points for vote in mark.votes) if mark.votes else mark.points
    return StepMarks(round(points, 2), mark.marked_by, mark.reason)


def _parts_as_steps(question: Question) -> tuple[Step, ...]:
    steps = tuple(Step(points, "The answer is the key's.", part) for part, points in part_points(question))
    return steps if math.isclose(total_points(steps), question.points) else ()


def _by_blank(question: Question, steps: tuple[Step, ...], mark: Mark) -> StepMarks | None:
    """The paper prints each blank's points. A count of the right ones is enough only where they are all equal."""
    if len(steps) == len(mark.right_parts):
        awards = tuple(step.points * right for step, right in zip(steps, mark.right_parts, strict=True))
        return StepMarks(sum(awards), mark.marked_by, mark.reason, Scheme(steps), awards)
    if len(steps) != len(key_parts(question)):
        return None
    counts = [vote.right for vote in mark.votes]
    if counts and (len({step.points for step in steps}) == 1 or statistics.median(counts) in (0, len(steps))):
        return StepMarks(round(question.points * statistics.median(counts) / len(steps), 2), PANEL, mark.reason)
    return None if mark.points else StepMarks(0.0, mark.marked_by, mark.reason)


def stated_credit(question: Question, chosen: frozenset[str], key: frozenset[str]) -> float | None:
    """What the paper gives for options that are not quite the key's. None if it states nothing usable."""
    right, wrong, extra = len(chosen & key), len(chosen - key), question.extra
    by_count = [finite_number(one) for one in _listed(extra.get("points_by_count"))]
    penalty = finite_number(extra.get("wrong_option_penalty"))
    if not right or len(key) < 2:
        return None
    if right <= len(by_count) and (earned := by_count[right - 1]) is not None:
        points = 0.0 if wrong and penalty is None else max(0.0, earned - wrong * (penalty or 0))
    elif wrong:
        return None
    elif (rule := str(extra.get("partial_credit") or "").strip().lower()) in ("proportional", "none"):
        points = round(question.points * right / len(key), 2) if rule == "proportional" else 0.0
    else:
        points = -1 if (stated := finite_number(extra.get("partial_points"))) is None else stated
    return points if 0 <= points < question.points else None


def part_points(question: Question) -> list[tuple[str, float]]:
    """The points that the paper prints for each part, if they can be the question's."""
    parts = [one if isinstance(one, dict) else {} for one in _listed(question.extra.get("part_points"))]
    found = [(str(one.get("part") or "").strip(), finite_number(one.get("points")) or 0.0) for one in parts]
    is_sound = all(part and points > 0 for part, points in found) and len(dict(found)) == len(found)
    return found if is_sound and math.fsum(points for _, points in found) <= question.points + 1e-9 else []


def _listed(value: Any) -> list[Any]:
    """A spreadsheet's cell holds a list as text."""
    try:
        value = json.loads(value.replace("'", '"')) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return []
    return list(value) if isinstance(value, list | tuple) else []


def panel_steps(scheme: Scheme, votes: Sequence[StepVote]) -> StepMarks:
    """The median of the verifiers' totals. The steps are the median verifier's, so that they add up to it."""
    if not votes:
        return StepMarks(0.0, RULE, "there is no answer to mark")
    usual = [statistics.median(awards) for awards in zip(*(vote.awards for vote in votes), strict=True)]

    def typical(total: float) -> StepVote:
        """Of the verifiers with this total, the one nearest to the others on each step."""
        tied = (vote for vote in votes if vote.points == total)
        return min(tied, key=lambda vote: math.dist(vote.awards, usual))

    totals = [vote.points for vote in votes]
    low, high = typical(statistics.median_low(totals)), typical(statistics.median_high(totals))
    awards = tuple((one + other) / 2 for one, other in zip(low.awards, high.awards, strict=True))
    whose = f"{low.verifier}'s" if low is high else f"the mean of {low.verifier}'s and {high.verifier}'s"
    others = ", ".join(f"{vote.verifier} gave {vote.points:g}" for vote in votes)
    reason = f"the marks are {whose}" + f", the panel's median ({others})" * (len(votes) > 1)
    return StepMarks(statistics.median(totals), PANEL, reason, scheme, awards, tuple(votes))


# Reading a verifier's awards. Anything but a plain row of possible points is unsure

_AWARD = re.compile(r"(\d{1,3}(?:\.\d{1,2})?)(?: ?/ ?(\d{1,3}(?:\.\d{1,2})?))? ?(?:分|points?|pts?|marks?)?", re.I)
_OPENS_A_VERDICT = re.compile(
    r"(?:\W|\b(?:so|thus|therefore|hence|the|my|final|verdict|line|answer|marks|points|awards?|scores?|is|are)\b"
    r"|综上所述|综上|所以|因此|最终|各步|[得评]分|结[论果]|如下|为)*",
    re.IGNORECASE,
)
_JOINS_BOXES = re.compile(r"(?:[\s$*`,;，；、+&|~-]|\\(?:q?quad|[\\()\[\],;: ]))*")
_TOTAL = re.compile(
    r"\W*(?:=|(?:the )?total(?: score| marks?| points| is)*|总分|合计|共计?)\W*(?:boxed\{)?(\d+(?:\.\d+)?)\}?"
    r"(?: ?(?:/|out of) ?\d+)? ?(?:分|points?|marks?)?\W*",
    re.IGNORECASE,
)
_COURTESY = re.compile(r"(?:(?:please )?let me know|(?:I )?hope th|希望|如有)\D*", re.IGNORECASE)
_END_OF_SENTENCE = re.compile(r"[.!;\n。！；]")
_LABEL = re.compile("VERDICT-[0-9a-f]{6}", re.IGNORECASE)
_VERDICT = re.compile(r"[*#`$> ]{0,9}VERDICT-[0-9a-f]{6}(?:\W*(?:boxed\{(?:[^{}]|\{[^{}]*\})*\}|q?quad))*[^\w\n]*")
_MARKUP = re.compile(r"</?answer>|\\text(?:bf)?\{")
_SUPPOSES = re.compile(
    r"^\W*(?:(?:if|unless|assuming|otherwise|or|alternatively|for example)\b|如果|假如|若|或|例如)", re.I
)
_NEARBY = 400
_STEP_HEADINGS = [
    re.compile(rf"^[ \t*#>|_•-]*{heading}[ \t*_]*[:：.．、)）|—–-]?[ \t*_]*", re.MULTILINE | re.IGNORECASE)
    for heading in (r"(?:step|步骤|第) ?(\d+)(?!\d)(?: ?步)?", r"(\d+)(?=[ *]*(?:[)）、:：|]|[.．]\D))")
]
_MOST_ALLOWED = 500


def read_step_vote(
    verifier: str, text: str, steps: Sequence[Step], reply: str, reference: Sequence[str] = ()
) -> StepVote | None:
    said = judges_answer(text, reply)
    has_label = nonce_of(reply).lower() in said.lower()
    boxes = labelled_boxes(said, reply) if has_label else _closing_row(said, (reply, *reference))
    if not (boxes and boxes[-1].closed):
        return None
    cells = [cell for box in boxes for cell in (box.content.split(",") if len(boxes) == 1 else [box.content])]
    if len(cells) != len(steps):
        return None
    found = (_as_award(cell, number, step) for number, (cell, step) in enumerate(zip(cells, steps, strict=True), 1))
    vote = StepVote(verifier, tuple(award for award in found if award is not None), text)
    return vote if len(vote.awards) == len(steps) and _stands_alone(said, boxes, vote.points) else None


def _as_award(cell: str, number: int, step: Step) -> float | None:
    """A box with 3/4 gives 3 of a step's 4 points, but 1/2 may be half a point."""
    written = re.sub(rf"^p_?\{{?{number}\}}? ?= ?", "", plain(cell).strip("{}"))  # as the prompt names it
    match = None if "frac" in cell else _AWARD.fullmatch(written)
    if not match or (match[2] and (float(match[2]) != step.points or (match[1], match[2]) == ("1", "2"))):
        return None
    return award if (award := float(match[1])) in possible_awards(step) else None


def _stands_alone(said: str, boxes: Sequence[Box], total: float) -> bool:
    """Other words around a row may hedge it or take it back, so only those that are known to be harmless pass."""
    gaps = [said[box.end : after.start] for box, after in itertools.pairwise(boxes)]
    is_one_row = all(map(_JOINS_BOXES.fullmatch, gaps)) and len({gap.count("\n") for gap in gaps}) < 2
    before, after = (_MARKUP.sub("", text) for text in (said[: boxes[0].start], said[boxes[-1].end :]))
    *earlier, _ = passages = _LABEL.split(before)
    before = earlier[-1] if earlier else before
    row = [plain(box.content) for box in boxes]
    rivals = ([plain(box.content) for box in locate_boxes(one.partition("\n")[0])] for one in passages[1:-1])
    if not is_one_row or after.startswith(("?", "？")) or any(one != row and "".join(one).isdigit() for one in rivals):
        return False
    # A line of its own with the nonce needs no lead. Without the nonce, the line above may be a heading.
    lead = _END_OF_SENTENCE.split(before.rstrip(" \t\n*$\\[("))[-1]
    is_on_own_line = earlier and not re.search(r"\w", before.rpartition("\n")[2]) and not _SUPPOSES.search(lead)
    if not (is_on_own_line or _OPENS_A_VERDICT.fullmatch(plain(lead))):
        return False
    if earlier and not re.search(r"\w", before) and _STEP_HEADINGS[0].match(after.lstrip("*$` \n")):
        return not locate_boxes(after)  # the verdict comes first, and then its reasons
    lines = [line for line in map(plain, after.split("\n")) if re.search(r"\w", line) and not _COURTESY.fullmatch(line)]
    return all((found := _TOTAL.fullmatch(line[:_NEARBY])) and float(found[1]) == total for line in lines)


def possible_awards(step: Step) -> list[float]:
    """Whole points, or the step's own."""
    return [*map(float, range(min(math.ceil(step.points), 1000))), step.points]


def _closing_row(said: str, quotable: Sequence[str]) -> list[Box]:
    """Without the nonce, only a last line of nothing but boxes, whose numbers are no answer that it was shown."""
    start = said.rstrip(" \t\n`$*").removesuffix("\\]").rstrip().rfind("\n") + 1
    boxes = [box for box in locate_boxes(said) if box.start >= start]
    row = [cell.strip() for box in boxes for cell in plain(box.content).split(",")]
    for text in quotable:
        answers = " ".join(plain(box.content) for box in locate_boxes(text)) or text[-_NEARBY:]
        shown = re.findall(r"\d+(?:\.\d+)?", answers)
        if any(shown[start : start + len(row)] == row for start in range(len(shown))):
            return []
    return boxes


def evidence(vote: StepVote) -> list[str]:
    """What the verifier wrote of each step. Empty if its text cannot be divided so."""
    said = _VERDICT.sub("", split_thinking(vote.text)[1])
    for pattern in _STEP_HEADINGS:
        found = [next(own) for _, own in itertools.groupby(pattern.finditer(said), lambda heading: heading[1])]
        if [int(heading[1]) for heading in found] == list(range(1, len(vote.awards) + 1)):
            ends = [*(heading.start() for heading in found[1:]), len(said)]
            passages = (said[heading.end() : end].strip(" \t\n-") for heading, end in zip(found, ends, strict=True))
            # The heading's own bold may run on past its number.
            return [text.replace("**", "", text.count("**") % 2).strip() for text in passages]
    return []


def possible_verdicts(steps: Sequence[Step], reply: str) -> tuple[str, ...]:
    """For an embedded model. Where there are too many, it says how far the reply gets."""
    each = [possible_awards(step) for step in steps]
    rows: Iterable[Sequence[float]] = itertools.product(*each)
    if math.prod(map(len, each)) > _MOST_ALLOWED:
        full = [step.points for step in steps]
        rows = ([*full[:at], last, *[0] * (len(full) - at - 1)] for at in range(len(full)) for last in each[at])
    verdicts = (" ".join([f"{nonce_of(reply)}:", *(f"\\boxed{{{award:g}}}" for award in row)]) for row in rows)
    return tuple(dict.fromkeys(verdicts))


# Reading a drafted scheme

_LIST_OF_STEPS = re.compile(r"""\[\s*\{\s*["']""")
_IN_A_LIST = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\[\]]|,(?=\s*[\]}])""", re.DOTALL)
_PART_NUMBERS = {
    mark: str(number)
    for marks in (["i", "ii", "iii", "iv", "v", "vi"], "一二三四五六", "abcdef")
    for number, mark in enumerate(marks, 1)
}
_PLAIN_CRITERION = "Reaches the key by sound working."
_MOST_STEPS = 40
_MOST_LISTS = 50


def read_draft(text: str, question: Question) -> tuple[Step, ...] | None:
    """The last JSON list of steps, if its points are possible and agree with all that the paper prints."""
    try:
        steps = read_scheme(_last_list(split_thinking(text)[1]), question.points)
    except (ValueError, RecursionError):
        return None
    printed = part_points(question)
    are_whole = all(float(points).is_integer() for points in (question.points, *dict(printed).values()))
    if not 0 < len(steps) <= _MOST_STEPS or (are_whole and not all(step.points.is_integer() for step in steps)):
        return None
    for part, points in printed:
        own = [step for step in steps if _part_path(step.part)[: len(_part_path(part))] == _part_path(part)]
        if not math.isclose(total_points(own), points):
            return None
    return steps if all(re.search(r"\w", step.criterion) for step in steps) else None


def _last_list(text: str) -> str:
    """Without a comma before a closing bracket. Empty if the last one is never closed."""
    found, position = "", 0
    for _ in range(_MOST_LISTS):
        if not (opening := _LIST_OF_STEPS.search(text, position)):
            return found
        depth = 0
        for token in _IN_A_LIST.finditer(text, opening.start()):
            if not (depth := depth + (token[0] == "[") - (token[0] == "]")):
                break
        if depth:
            return ""
        position = token.end()
        found = _IN_A_LIST.sub(
            lambda token: token[0].replace(",", "", token[0] == ","), text[opening.start() : position]
        )
    return ""


def _part_path(label: str) -> list[str]:
    """The labels (2)(i), 2.i and (Ⅱ)① all name the first part of the second."""
    marks = re.findall(
        r"\d+|[a-z]+|[一二三四五六]", unicodedata.normalize("NFKC", re.sub("(?=[①-⑳])", " ", label)).lower()
    )
    return [_PART_NUMBERS.get(mark, mark) for mark in marks if mark not in ("part", "question")]


def plain_draft(question: Question) -> str:
    """All that an embedded model may write: a step for each part."""
    parts = part_points(question)
    rest = round(question.points - sum(dict(parts).values()), 9)
    steps = [Step(points, _PLAIN_CRITERION, part) for part, points in [*parts, ("", rest)] if points]
    return json.dumps(scheme_as_dicts(steps), ensure_ascii=False)


def is_plain_draft(scheme: Scheme) -> bool:
    """Such a draft only shows that the pipeline works, so it must not be kept for real judges."""
    return all(step.criterion == _PLAIN_CRITERION for step in scheme.steps)
