"""What a person should check. Each finding is a flag, "code: sentence", on its question or on the paper."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from . import cues
from .blocks import Block
from .headings import Heading
from .points import said
from .records import CHOICE, OPEN, PROOF, Draft, Parsed, named, spans
from .starts import MENTIONS_FIGURE
from .wording import essence, plain, tight

_ANSWER_WORDS = re.compile(
    r"故选|故答案|参考答案|[【\[](?:答案|解析|详解|解答)|(?:答案|(?i:answer) is)[为是: ]+\(?[A-G]+\)?[.。]?$"
)


def check_numbering(drafts: Sequence[Draft], blocks: Sequence[Block]) -> None:
    for before, draft, block in zip([None, *drafts], drafts, blocks, strict=False):
        place, start = block.place, block.pieces[0]
        if before and draft.number > before.number + 1:
            draft.flag("gap", f"the numbering skips {spans(range(before.printed + 1, draft.printed))}")
        if start.pinned:
            draft.flag("numbering", f"a model found its start, at line {start.first}")
        elif start.echoes and not start.marker:
            draft.flag("numbering", f"its number was lost at line {start.first}, and is that of its repeat")
        elif not place.sure:
            draft.flag("numbering", "its number is lost and could be a later one, so no key is attached by number")
        elif place.printed != place.number:
            read = "lost" if place.printed is None else f"read as {place.printed}"
            draft.flag("numbering", f"its number was {read} at line {start.first}, and follows from its neighbours")


def check_runs_on(drafts: Sequence[Draft]) -> None:
    """An answer whose number is lost is read as the end of the one before."""
    for draft, following in itertools.pairwise(drafts):
        first, last = draft.answer_lines[-1] if draft.answer_lines else (0, 0)
        if not following.answer_lines and last > first > following.start_line and draft.solution:
            draft.flag("merged_questions", "the next question has no answer, which may be at the end of this one's")


def check_question(draft: Draft, block: Block, headings_among_answers: Sequence[Heading]) -> None:
    lines = [plain(line) for line in draft.text.split("\n")]
    if draft.kind == CHOICE:
        _check_options(draft, lines)
        one_letter = said([*block.headings, *headings_among_answers], draft.printed, "one_letter")
        if draft.answer and len(draft.answer[0]) > 1 and one_letter:
            draft.flag(
                "key_breaks_rule", f"the key is {draft.answer[0]}, but its section says that one option is right"
            )
    first = next((line for line in lines if line), "")
    if cues.option_letter(first) or len(essence(draft.text)) < 4 or re.match(r"\(\w\) ?求", first):
        draft.flag("missing_text", "the question's stem is missing")
    elif (parts := cues.subparts(draft.text)) and parts[0] > 1 and not re.search(r"\([1IⅠai]\)", tight(draft.text)):
        draft.flag("missing_text", "its first sub-question is missing")
    if any(_ANSWER_WORDS.search(line) or re.match(rf"{draft.printed} ?[.、] ?(?:\(1\)|解)", line) for line in lines):
        draft.shows_key = True
        draft.flag("key_in_question", "it seems to hold a key or a solution")
    if (
        not draft.images
        and MENTIONS_FIGURE.search(tight(draft.text))
        and not re.search(r"<table|\|.*\||tabular", draft.text)
    ):
        draft.flag("missing_figure", "it speaks of a figure, but has none")


def _check_options(draft: Draft, lines: Sequence[str]) -> None:
    letters = cues.options(draft.text)
    missing = [letter for letter in "ABCD" if letter not in letters]
    if missing and not (len(missing) > 2 and draft.images):  # the options may be pictures
        draft.flag("missing_options", f"it has no option {', '.join(missing)}")
    elif (
        draft.answer
        and letters
        and (beyond := [letter for letter in draft.answer[0] if letter > "D" and letter not in letters])
    ):
        draft.flag("key_conflict", f"the key names {', '.join(beyond)}, which is not among the options")
    if (
        sum(times > 1 for times in Counter(filter(None, map(cues.option_letter, lines))).values()) > 1
        or sum(map(cues.starts_options, lines)) > 1
    ):
        draft.flag("merged_questions", "it has two sets of options, so it may hold another question")


def check_keys(parsed: Parsed) -> None:
    """Run last, after a model has had its turn. A worked solution is enough to mark an open question by."""
    worked = []
    for draft in parsed.questions:
        if draft.answer:
            continue
        if draft.solution and draft.kind in (OPEN, PROOF):
            worked.append(draft)
        else:
            draft.flag("missing_key", "no key could be read from the paper")
    if worked:
        parsed.flag("no_final_answer", f"a worked solution, but no separate final answer, for {named(worked)}")
