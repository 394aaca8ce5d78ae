"""The rules from end to end."""

import re
from collections import defaultdict
from collections.abc import Sequence

from . import cues
from .assembly import Listed, assemble, split_block
from .blocks import Block, Dealt, deal_answers, deal_questions
from .checks import check_numbering, check_question, check_runs_on
from .cutting import cut
from .echoes import mark_echoes
from .headings import SECTION
from .key_lists import spread_letters
from .layout import answers_start, join_headings, mark_notices
from .numbering import Numbered
from .points import check_points, give_points, group_optional, stated_total
from .records import Parsed, Piece, Pin, Role, line_ranges, lines_named, spans
from .starts import CAPTION
from .wording import IMAGE, essence, links

_SUBJECTS = {
    "math": "数学|[理文]数|math|algebra|calculus|geometry",
    "physics": "物理|physics",
    "chemistry": "化学|chem",
    "biology": "生物|biology|(?<![a-z])bio(?![a-z])",
}


def parse(lines: Sequence[str], name: str = "", subject: str = "", pins: Sequence[Pin] = ()) -> Parsed:
    pieces = cut(lines, pins)
    mark_notices(pieces)
    pieces = join_headings(pieces)
    boundary = answers_start(pieces)
    front, back = pieces[:boundary], pieces[boundary:]
    questions, answers = _deal(front, back)
    if mark_echoes(front, questions.blocks, answers.blocks) | mark_echoes(back, answers.blocks, questions.blocks):
        questions, answers = _deal(front, back)
    _follow_captions(questions.blocks)
    _move_shared_solutions(questions, answers)
    _list_bare_letters(questions, answers)

    parsed = Parsed([], stated_total=stated_total(questions.frame), frame_lines=line_ranges(questions.frame))
    parsed.answers_start = back[0].first if back else None
    entries: dict[int, list[Block]] = defaultdict(list)
    for entry in answers.blocks:
        entries[entry.number].append(entry)
    listed: dict[int, list[Listed]] = defaultdict(list)
    for offset, piece in questions.key_lists + answers.key_lists:
        for number, key in piece.keys.items():
            listed[offset + number].append((key, piece))
    blocks, borrowed = _with_repeats(questions.blocks, entries)
    subject = subject or _subject(questions.frame, name)
    sections_among_answers = {heading.ordinal: heading for entry in answers.blocks for heading in entry.headings}
    restarts = sorted({block.offset for block in blocks})
    for block in blocks:
        label = f"{restarts.index(block.offset) + 1}.{block.place.number}" if restarts[1:] else f"{block.number:02d}"
        draft = assemble(block, entries.pop(block.number, []), listed.pop(block.number, []), label, subject)
        ordinal = next((heading.ordinal for heading in block.headings if heading.level == SECTION), "")
        draft.name = f"{ordinal or label.partition('.')[0]} {draft.printed}" if restarts[1:] else str(draft.printed)
        twin = [sections_among_answers[ordinal]] if ordinal and ordinal in sections_among_answers else []
        give_points(draft, block.headings, twin)
        check_question(draft, block, twin)
        if block.number in borrowed:
            draft.flag("missing_text", "it was taken from its repeat among the answers; check that no key is filled in")
        parsed.questions.append(draft)

    if parsed.questions:
        check_numbering(parsed.questions, blocks)
        check_runs_on(parsed.questions)
        group_optional(parsed.questions, blocks)
        check_points(parsed, blocks)
        _report_leftovers(parsed, [*questions.unplaced, *answers.unplaced], entries, listed)
    return parsed


def _deal(front: Sequence[Piece], back: Sequence[Piece]) -> tuple[Dealt, Dealt]:
    """Each side tells the other how far the numbering goes."""
    questions = deal_questions(front, _numbers(deal_answers(back, {})))
    highest = max((block.place.number for block in questions.blocks), default=0)
    return questions, deal_answers(back, questions.offsets, highest)


def _numbers(answers: Dealt) -> set[int]:
    return {block.number for block in answers.blocks}.union(*(piece.keys for _, piece in answers.key_lists))


def _list_bare_letters(questions: Dealt, answers: Dealt) -> None:
    """Keys without numbers, "DACB CBAD", count only if they are exactly as many as the choices that lack one."""
    bare = [piece for piece in answers.unplaced if re.fullmatch("[A-G]{2}[A-G ,、;.]*", piece.plain)]
    answered = _numbers(answers) if bare else set()
    choices = [
        block.number
        for block in questions.blocks
        if bare and block.number not in answered and len(cues.options(split_block(block)[0])) > 2
    ]
    keys = spread_letters(choices, " ".join(piece.plain for piece in bare))
    if bare and keys and all(keys.values()):
        answers.key_lists.append((0, Piece("", bare[0].first, bare[-1].last, Role.KEYS, keys=keys)))
        answers.unplaced = [piece for piece in answers.unplaced if piece not in bare]


def _with_repeats(blocks: Sequence[Block], entries: dict[int, list[Block]]) -> tuple[list[Block], set[int]]:
    """A question that OCR lost is taken from its repeat among the answers. A bare number is no question."""
    kept = {block.number: block for block in blocks if _has_content(block)}
    borrowed = set()
    for number in [number for number in entries if number not in kept]:
        text, _, tagged = split_block(entries[number][0])
        if tagged and (
            len(cues.options(text)) > 2
            or (len(essence(text)) > 15 and tagged[0].tag != "solution")
            or len(essence(text)) > 60
        ):
            kept[number] = entries[number].pop(0)
            borrowed.add(number)
    for block in blocks:
        if block.number not in kept and any(piece.tag for piece in block.pieces):
            entries[block.number].append(block)
    return [kept[number] for number in sorted(kept)], borrowed


def _has_content(block: Block) -> bool:
    text = cues.head_points(split_block(block)[0])[1]
    return bool(essence(text) or links(text))


def _follow_captions(blocks: Sequence[Block]) -> None:
    """A figure captioned "第 9 题图" goes to question 9, wherever the typesetter found room for it."""
    by_number = {block.number: block for block in blocks}
    for block in blocks:
        for figure, caption in zip(block.pieces[1:], block.pieces[2:], strict=False):
            named = re.search(r"(\d{1,3})题图", caption.tight) if CAPTION.fullmatch(caption.tight) else None
            owner = by_number.get(block.offset + int(named[1])) if named else None
            if owner and owner is not block and not figure.tight and IMAGE.search(figure.text):
                block.pieces = [piece for piece in block.pieces if piece not in (figure, caption)]
                end = len(split_block(owner)[1])
                owner.pieces[end:end] = [figure, caption]


def _move_shared_solutions(questions: Dealt, answers: Dealt) -> None:
    """Under questions that share a passage, "【5题详解】" belongs to question 5, not to the last of them."""
    for block in questions.blocks:
        starts = [
            at
            for at, piece in enumerate(block.pieces)
            if at and piece.tag and piece.marker and piece.role is Role.NUMBER
        ]
        for start in reversed(starts):
            marker = block.pieces[start].marker
            if marker and not marker.inline and marker.number <= block.place.number:
                place = Numbered(start, marker.number, marker.number)
                answers.blocks.append(Block(place, block.pieces[start:], (), block.offset))
                del block.pieces[start:]


def _subject(frame: Sequence[Piece], name: str) -> str:
    """The one subject that the title names, or else the file's name."""
    for words in (*(piece.tight for piece in frame[:8]), name):
        named = [subject for subject, pattern in _SUBJECTS.items() if re.search(pattern, words, re.IGNORECASE)]
        if re.search("理科?综", words):
            break
        if len(named) == 1:
            return named[0]
    return ""


def _report_leftovers(
    parsed: Parsed, unplaced: Sequence[Piece], entries: dict[int, list[Block]], listed: dict[int, list[Listed]]
) -> None:
    if unplaced := [
        piece
        for piece in unplaced
        if (essence(piece.text) and not (piece.tag and not piece.tagged)) or IMAGE.search(piece.text)
    ]:
        parsed.flag("unplaced_text", f"{lines_named(unplaced)}: text that belongs to no question or answer")
    pieces = [piece for blocks in entries.values() for block in blocks for piece in block.pieces]
    pieces += [piece for keys in listed.values() for _, piece in keys]
    if pieces:
        parsed.lost = sorted(number for number in {*entries, *listed} if entries.get(number) or listed.get(number))
        parsed.flag("lost_question", f"{spans(parsed.lost)}: an answer ({lines_named(pieces)}), but no question")
        for draft in parsed.questions:
            if draft.number + 1 in parsed.lost:
                draft.flag(
                    "merged_questions", "the next question is missing, and its text may be at the end of this one"
                )
    elif parsed.questions[0].number > 1:
        parsed.flag("gap", f"the numbering starts at {parsed.questions[0].number}")
