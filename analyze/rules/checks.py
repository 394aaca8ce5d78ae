"""Checks the result by what it holds, whatever made the search choose it. Each finding is a flag, "code: sentence"."""

import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from . import cues
from .blocks import Block, Layout, Matched, split_block
from .headings import SECTION, Heading
from .keys import is_worked, unanswered_parts
from .points import heading_value
from .records import (
    CHOICE,
    NUMBERS_AGREE,
    OPEN,
    PROOF,
    SECTION_SPAN,
    Draft,
    Parsed,
    Piece,
    lines_in,
    lines_named,
    spans,
)
from .wording import BLANK_MARK, CJK, IMAGE, MENTIONS_FIGURE, broken_formula, essence, links, plain, tight

_ANSWER_WORDS = re.compile(
    r"故选|故答案|参考答案|[【\[](?:答案|解析|详解|解答)|(?:答案|(?i:answer) is)[为是: ]+\(?[A-G]+\)?[.。]?$"
    r"|(?i:[(\[](?:correct|right)(?: answer)?[)\]]|\b(?:ans|soln?|solution|explanation)\.? ?[:=-] ?[^\s_.]"
    r"|\b(?:answer|key) ?[:=-] ?\(?[a-e]\)?(?:$|[.,]))"
)
_POINTS_TO_SOLUTION = re.compile("见解[析答]|见详解|(?i:see (the )?solution)")
_MAY_MEAN_A_FIGURE = re.compile(
    "图|装置|如下|所示|结构|流程|曲线|(?i:fig|diagram|graph|shown|below|picture|photo|sketch|circuit)"
)
_MAY_STRESS = re.compile(f"[划画]横?线|(?i:underline)|{BLANK_MARK.pattern}|<u>(?:[不错]|(?i:not|incorrect))")
_LONGEST_WRAP = 80  # letters that an option may run on for, after its own line
_MISREAD = (
    "gap",
    "numbering",
    "merged_questions",
    "unplaced_text",
    "key_conflict",
    "missing_key",
    "missing_options",
    "missing_text",
)
# VABC is what △ABC becomes where a paper has lost MathType's font.
_UNREAD_SIGN = re.compile("[\ue000-\uf8ff\ufffd]|错误!未|(?<![A-Za-z\\\\])V[A-HM-R]{3}(?![A-Za-z])")


def check_question(draft: Draft, headings: Sequence[Heading]) -> None:
    lines = [plain(line) for line in draft.text.split("\n")]
    if draft.kind == CHOICE:
        _check_options(draft, lines)
        if draft.answer and len(draft.answer[0]) > 1 and heading_value(headings, draft.printed, "one_letter"):
            draft.flag(
                "key_breaks_rule", f"the key is {draft.answer[0]}, but its section says that one option is right"
            )
    first = next((line for line in lines if line), "")
    if (
        cues.option_letter(first)
        or (len(essence(draft.text)) < 4 and not re.match("计算|化简", first))
        or re.match(r"\(\w\) ?求[^=]*$", first)
    ):
        draft.flag("missing_text", "the question's stem is missing")
    elif (parts := cues.subparts(draft.text)) and parts[0] > 1 and not re.search(r"\([1IⅠaiA]\)", tight(draft.text)):
        draft.flag("missing_text", "its first sub-question is missing")
    if any(_ANSWER_WORDS.search(line) or re.match(rf"{draft.printed} ?[.、] ?(?:\(1\)|解)", line) for line in lines):
        draft.shows_key = True
        draft.flag("key_in_question", "it seems to hold a key or a solution")
    elif draft.kind != CHOICE and "<u>" in draft.text and not _MAY_STRESS.search(draft.text):
        draft.shows_key = True
        draft.flag("key_in_question", "it has underlined words and no blank, so its blanks may be filled in")
    if (
        not draft.has_figure
        and MENTIONS_FIGURE.search(tight(draft.text))
        and not re.search(r"<table|\|.*\||tabular", draft.text)
    ):
        draft.flag("missing_figure", "it speaks of a figure, but has none")


def check_figures(drafts: Sequence[Draft]) -> None:
    """A figure is often printed beside or under another question than its own."""
    has_lost_one = False  # the question before, if its only figure is that of the one before it
    for at, draft in enumerate(drafts):
        is_mentioned = _MAY_MEAN_A_FIGURE.search(tight(draft.text))
        is_closing = draft.images and (not links(draft.text) or re.search(r"\n(!\[\]\(#\d+\) ?)+$", draft.text))
        lacking = [other for other in drafts[max(at - 1, 0) : at + 2] if other.has_flag("missing_figure")]
        if draft.floating_figures and not is_mentioned:
            draft.flag("stray_figure", "a figure floats beside it, but it speaks of none")
        elif lacking and (is_closing or draft.floating_figures):
            draft.flag("stray_figure", f"its figure may be, or include, that of {lacking[0].name}, which lacks one")
        elif has_lost_one and draft.floating_figures:
            draft.flag("stray_figure", f"its figure may be that of {drafts[at - 1].name}, whose own is in doubt")
        elif draft.kind == CHOICE and draft.floating_figures > 1 and not all(cues.options(draft.text).values()):
            draft.flag("stray_figure", "its options are floating pictures, whose order is not sure")
        is_shifted = draft.has_flag("stray_figure") and is_mentioned and len(draft.images) == 1
        has_lost_one = draft.has_flag("missing_figure") or bool(has_lost_one and is_shifted)


def _check_options(draft: Draft, lines: Sequence[str]) -> None:
    letters = cues.options(draft.text)
    missing = [letter for letter in "ABCD" if letter not in letters]
    empty = [letter for letter, text in letters.items() if not text] if "<td" not in draft.text else []
    if missing and not (len(missing) > 2 and draft.images):  # the options may be pictures
        draft.flag("missing_options", f"it has no option {', '.join(missing)}")
    elif len(empty) > 3 and not draft.images and not "".join(lines).rpartition("D")[2].strip(".、)"):
        draft.flag("missing_options", "its options are empty")
    elif (
        draft.answer
        and letters
        and (beyond := [letter for letter in draft.answer[0] if letter > "D" and letter not in letters])
    ):
        draft.flag("key_conflict", f"the key names {', '.join(beyond)}, which is not among the options")
    last = max((at for at, line in enumerate(lines) if cues.option_letter(line)), default=len(lines))
    if len(essence("".join(lines[last + 1 :]))) > _LONGEST_WRAP and "<td" not in draft.text:
        draft.flag("unplaced_text", "the text after its options may belong to the next question")
    lines = [line for line in lines if not re.match(r"A\W+A\W+B\W+B\b", line)]  # which name the rows of a table
    if (
        sum(times > 1 for times in Counter(filter(None, map(cues.option_letter, lines))).values()) > 1
        or sum(map(cues.starts_options, lines)) > 1
    ):
        draft.flag("merged_questions", "it has two sets of options, so it may hold another question")


def lines_that_count(draft: Draft) -> dict[str, list[int]]:
    """The lines that must be read right, by the flag for one that may not be. A solution counts where it is the key."""
    is_by_solution = not draft.answer or _POINTS_TO_SOLUTION.search(" ".join(draft.answer))
    key_lines = [] if draft.kind == CHOICE else draft.answer_lines if is_by_solution else draft.key_lines
    return {"damaged_formula": lines_in(draft.question_lines), "damaged_key": lines_in(key_lines)}


def check_damage(draft: Draft, warnings: Mapping[int, str]) -> None:
    """`warnings` says why a converter does not trust a line."""
    key = "" if draft.kind == CHOICE else " ".join(draft.answer) or draft.solution
    for (code, lines), text in zip(lines_that_count(draft).items(), (draft.text, key), strict=True):
        if line := next((line for line in lines if line in warnings), None):
            draft.flag(code, f"line {line}: {warnings[line]}")
        elif _UNREAD_SIGN.search(text):
            draft.flag(code, "it has a sign that could not be read")
    draft.solution_is_unsure = any(line in warnings for line in lines_in(draft.answer_lines))


def check_keys(parsed: Parsed) -> None:
    """Run last, after a model has had its turn. A worked solution is enough to mark an open question by."""
    for draft in parsed.questions:
        if not draft.subject:
            draft.flag("missing_subject", "neither the title nor its words show its subject; give --subject or --model")
        if not draft.answer and not (draft.kind in (OPEN, PROOF) and is_worked(draft.solution)):
            draft.flag("missing_key", "no key could be read from the paper")
        elif lacking := unanswered_parts(draft):
            draft.flag("incomplete_key", f"neither its key nor its solution answers part {spans(lacking)}")
        for code, text in (
            ("damaged_formula", draft.text),
            ("damaged_key", "\n".join([*draft.answer, draft.solution])),
        ):
            if fault := broken_formula(text):
                draft.flag(code, fault)
    # The letters of a choice show themselves to be a key. Any text may be taken for an open question's.
    misread = [draft for draft in parsed.questions if draft.has_flag(*_MISREAD)]
    if len(misread) > max(3, len(parsed.questions) / 3):
        for draft in parsed.questions:
            if draft.kind != CHOICE and not draft.flags:
                draft.flag("unreadable_key", "the rules could not read much of this paper, so check this one too")


# The numbering, and blocks that may hold more or less than one question.


_GAP_IN_SENTENCE = re.compile(f"[{CJK}]{{2}} ?_{{3,}} ?[。.;,(]")
_NEXT_IS_MISSING = "the next question is missing, and its text may be at the end of this one"
_FURTHEST_SHIFT = 12


def check_numbering(parsed: Parsed, matched: Matched) -> None:
    """Run after `check_spans`, which finds the questions that hold two."""
    drafts, blocks = parsed.questions, matched.questions
    _check_lost(parsed, matched)
    left_out = [] if parsed.lost else list(range(1, drafts[0].number))
    missing = set(parsed.lost)
    if left_out == [1]:
        missing.add(1)
        drafts[0].flag("gap", f"the numbering skips {left_out.pop()}")
    for at, (draft, block) in enumerate(zip(drafts, blocks, strict=True)):
        _check_number(draft, block)
        if matched.by_order:
            draft.flag("numbering", "the answers count from another number, and were matched by their order")
        if block.number in matched.from_repeats:
            draft.flag("missing_text", "it was taken from its repeat among the answers; check that no key is filled in")
        follows = at and block.offset == blocks[at - 1].offset
        skipped = range(drafts[at - 1].printed + 1, draft.printed) if follows else range(0)
        opens_part = block.headings is not blocks[at - 1].headings or "选修" in draft.text[:30]
        if (opens_part or parsed.answers_start) and len(skipped) > 1 and not set(skipped) & set(parsed.lost):
            left_out += skipped
            continue
        if skipped and _is_misnumbered(block, blocks, drafts) and not parsed.lost:
            skipped = range(0)
        if skipped:
            missing.update(block.offset + number for number in skipped)
            draft.flag("gap", f"the numbering skips {spans(skipped)}")
        if at and draft.has_flag("missing_text") and not cues.options(drafts[at - 1].text) and cues.options(draft.text):
            drafts[at - 1].flag("missing_options", "its options may have been taken for the next question")
        if skipped or (at and block.number in matched.from_repeats):
            _flag_missing_after(drafts[:at])
        elif block.place.start.printed is None and not block.place.start.signs_as_next:
            _flag_shifted(drafts[:at])
            if at and drafts[at - 1].kind == OPEN and re.search(f"[{CJK},:]$", tight(drafts[at - 1].text)):
                drafts[at - 1].flag("missing_text", f"it may go on in {draft.name}, whose start is not certain")
    parsed.is_extract, parsed.question_count = bool(left_out), len(drafts) + len(missing)
    if left_out:
        parsed.flag("gap", f"there is no {spans(left_out)}, as in one subject's extract of a paper")


def _is_misnumbered(block: Block, blocks: Sequence[Block], drafts: Sequence[Draft]) -> bool:
    """Whether a number that is skipped is a misprint: the section has all that it announces, each with an answer."""
    section = _section(block)
    own = [draft for draft, other in zip(drafts, blocks, strict=True) if _section(other) is section]
    follows = _section(blocks[blocks.index(block) - 1]) is section
    return bool(section and follows and section.count == len(own) and all(draft.answer_lines for draft in own))


def _check_lost(parsed: Parsed, matched: Matched) -> None:
    drafts, blocks = parsed.questions, matched.questions
    asked = {draft.number for draft in drafts}
    parsed.lost = sorted(
        number for number, entries in matched.entries.items() if entries.pieces and number not in asked
    )
    if not parsed.lost:
        return
    printed = spans([number % SECTION_SPAN for number in parsed.lost])
    pieces = [piece for number in parsed.lost for piece in matched.entries[number].pieces]
    # A question that is missing between two printed numbers shifts no key. At the end of a numbering, any may be lost.
    last = {draft.number // SECTION_SPAN: draft.number for draft in drafts}
    agree = NUMBERS_AGREE * all(number < last.get(number // SECTION_SPAN, 0) for number in parsed.lost)
    parsed.flag("lost_question", f"{printed}: an answer ({lines_named(pieces)}), but no question{agree}")
    beyond = parsed.lost[-1] - drafts[-1].number
    for count, draft in enumerate(drafts, 1):
        if draft.number + 1 in parsed.lost or (beyond > 0 and draft is drafts[-1]):
            _flag_missing_after(drafts[:count])
    for draft, block in zip(drafts, blocks, strict=True):
        if beyond > 1 and _section(block) is _section(blocks[-1]) and draft.kind == drafts[-1].kind:
            draft.flag("numbering", "the answers count further than the questions, so they may count differently")


def _flag_missing_after(drafts: Sequence[Draft]) -> None:
    _flag_shifted(drafts)
    drafts[-1].flag("merged_questions", _NEXT_IS_MISSING)


def _flag_shifted(drafts: Sequence[Draft]) -> None:
    """A number is missing after these. If its question is inside one of them, the later ones count one too low."""
    merged = None
    for draft in drafts[-_FURTHEST_SHIFT:]:
        if draft.has_flag("gap") or any(flag.startswith("numbering: its number") for flag in draft.flags):
            merged = None  # the count was put right here
        if merged:
            draft.flag("numbering", f"it may be numbered too low, as {merged.name} seems to hold two questions")
        if any(flag.startswith("merged_questions") and _NEXT_IS_MISSING not in flag for flag in draft.flags):
            merged = draft


def _section(block: Block) -> Heading | None:
    return next((heading for heading in block.headings if heading.level == SECTION), None)


def _check_number(draft: Draft, block: Block) -> None:
    start, piece = block.place.start, block.pieces[0]
    if piece.pinned:
        draft.flag("numbering", f"a model found its start, at line {piece.first}")
    elif start.printed and not piece.marker:
        draft.flag("numbering", f"its number was lost at line {piece.first}, and is that of its repeat")
    elif not block.place.sure:
        draft.flag("numbering", "its number is lost and could be a later one, so no key is attached by number")
    elif start.printed != draft.printed:
        read = "lost" if start.printed is None else f"read as {start.printed}"
        draft.flag("numbering", f"its number was {read} at line {piece.first}, and follows from its neighbours")
    elif not start.signs and piece.marker and piece.marker.weak:
        draft.flag("numbering", f"its number, at line {piece.first}, could as well be part of a sentence")


def check_spans(parsed: Parsed, blocks: Sequence[Block], layout: Layout) -> None:
    by_number = {draft.number: draft for draft in parsed.questions}
    questions = set(layout.questions)
    in_order = sorted([*layout.questions, *layout.answers], key=lambda block: block.place.start.index)
    for before, block in zip([in_order[-1], *in_order], in_order, strict=False):
        draft = by_number.get(block.number)
        if not draft:
            continue
        if hidden := _hidden_starts(block, block in questions, block.number + 1 in by_number):
            draft.flag("merged_questions", f"{lines_named(hidden)} may start another question or its answer")
        if block in blocks and (resumed := _resumptions(block)):
            draft.flag("merged_questions", f"more may be asked among its answers, at {lines_named(resumed)}")
        if before in questions and block not in questions and _interrupts(block, before, layout.questions[-1]):
            for one in filter(None, (draft, by_number.get(before.number))):
                one.flag("merged_questions", f"an answer to {draft.name} stands inside {before.place.number}")
    for draft, following in itertools.pairwise(parsed.questions):
        first, last = draft.answer_lines[-1] if draft.answer_lines else (0, 0)
        open_ended = draft.solution or draft.kind != CHOICE
        if not following.answer_lines and last >= first > following.start_line and open_ended:
            draft.flag("merged_questions", "the next question has no answer, which may be at the end of this one's")
    answered = [draft for draft in parsed.questions if draft.answer_lines]
    if answered == parsed.questions[-1:] and len(parsed.questions) > 2 and not parsed.answers_start:
        answered[0].flag("merged_questions", "only the last question has an answer, which may be that of the others")
    _check_unplaced(parsed, blocks, layout.unplaced)


def _resumptions(block: Block) -> list[Piece]:
    """After the answer to one part, the next part may be asked: with points or blanks, or an answer of its own."""
    found, labels = [], set()
    for piece in split_block(block)[2]:
        label = tight(piece.body.removesuffix(piece.tagged)) if piece.tag in ("key", "solution") else ""
        text = re.sub(r"^\(\w+\)", "", piece.plain)
        asks = (cues.head_points(text)[0] and len(text) > 40) or (_GAP_IN_SENTENCE.search(text) and not piece.tag)
        if asks or (label in labels and len(label) > 2 and "解法" not in label):
            found.append(piece)
        labels.add(label)
    return found[:1]


def _interrupts(answer: Block, question: Block, last: Block) -> bool:
    """Whether an answer stands among the questions, with no title or label of its own, under one that is not its."""
    start = answer.pieces[0]
    directly = question.headings is answer.headings and 0 <= start.first - question.pieces[-1].last < 3
    states = start.tag or cues.letters_of(start.body)
    labelled = start.text.lstrip().startswith("【") or (answer.number == question.number and states)
    return directly and not labelled and question is not last


def _hidden_starts(block: Block, is_question: bool, next_exists: bool) -> list[Piece]:
    """Numbers inside a block that are no items of a list of its own."""
    hidden, item, own = [], 0, block.place.number
    for piece in block.pieces:
        marker = piece.marker
        item = 1 if cues.opens_list(piece) else item
        if not marker or marker.weak or piece is block.pieces[0]:
            continue
        listed, item = marker.number in (1, item + 1), marker.number
        if marker.number == own + 1 and not next_exists:
            hidden += [piece] if (is_question or not marker.inline) and len(essence(marker.rest)) > 8 else []
        elif not marker.inline:
            states_points = is_question and cues.head_points(marker.rest)[0]
            could_follow = not listed and own < marker.number <= own + 2 and essence(marker.rest)
            hidden += [piece] if states_points or could_follow else []
    return hidden


def _check_unplaced(parsed: Parsed, blocks: Sequence[Block], unplaced: Sequence[Piece]) -> None:
    unplaced = [
        piece
        for piece in unplaced
        if (essence(piece.text) and not (piece.tag and not piece.tagged)) or IMAGE.search(piece.text)
    ]
    if unplaced:
        parsed.flag("unplaced_text", f"{lines_named(unplaced)}: text that belongs to no question or answer")
    for before, block, draft in zip([None, *blocks], blocks, parsed.questions, strict=False):
        end = before.pieces[-1].last if before else 0
        above = [piece for piece in unplaced[:400] if end < piece.first < draft.start_line]
        if sum(len(essence(piece.text)) for piece in above) > 40:
            draft.flag("unplaced_text", f"{lines_named(above)}, above it, may belong to it")
        if block.may_need and not block.passage:
            draft.flag("unplaced_text", f"it may need the passage at {lines_named(block.may_need)}")


# A layout that the rules do not know gets one sentence, not fragments with a flag on each.


NO_QUESTION = "no question was found. Check that it is an exam paper with numbered questions"
_UNKNOWN = "the rules do not know its layout, as {}. Number its questions as 1., 2., and so on"


def unknown_layout(pieces: Sequence[Piece], blocks: Sequence[Block]) -> str:
    """Why what was found is not to be believed, or ""."""
    shown = sum(map(_shows_itself, blocks))
    bare = 0
    for piece in pieces:
        if piece.marker and not piece.marker.dot and piece.marker.weak and piece.marker.number == bare + 1:
            bare += bool(re.match(r"\([ai]\)|[A-Z][a-z ]", piece.body))
    if shown * 2 < max(len(blocks), bare):
        return _UNKNOWN.format("its numbers have no full stop after them")
    gaps = sum(after.place.number > before.place.number + 1 for before, after in itertools.pairwise(blocks))
    if gaps > max(4, len(blocks) / 3):
        return _UNKNOWN.format(f"the numbering that they find has {gaps} gaps")
    return "" if blocks else NO_QUESTION


def in_fragments(parsed: Parsed) -> str:
    """A paper most of whose questions run together, or have lost their numbers, is not worth a flag on each."""
    broken = sum(
        draft.has_flag("merged_questions", "gap") or any("its number" in flag for flag in draft.flags)
        for draft in parsed.questions
    )
    if broken > max(4, len(parsed.questions) * 2 / 3):
        return _UNKNOWN.format(f"{broken} of the {len(parsed.questions)} questions that they find are in doubt")
    return ""


def _shows_itself(block: Block) -> bool:
    marker = block.pieces[0].marker
    text, _, tagged = split_block(block)
    in_section = any(heading.kind and not heading.title.isascii() for heading in block.headings)
    numbered = marker and not marker.weak and not cues.letters_of(text)
    if cues.BEFORE_CODES in block.pieces[0].printed:  # a row of the mark scheme
        return False
    return bool(numbered or tagged or in_section or len(cues.options(text)) > 2)
