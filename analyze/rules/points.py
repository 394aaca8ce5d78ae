"""Points, optional questions and partial credit from the headings, and whether the points add up."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from .blocks import Block
from .cues import spread_points
from .headings import MODULE, SECTION, Heading, partial_rule
from .records import BLANK, CHOICE, MULTI_SELECT, NUMBERS_AGREE, OPEN, Draft, Parsed, Piece, Role
from .wording import tight

_STATED_TOTAL = re.compile(
    r"(?:满分|总分值?|全卷共?|试卷[^。.]{0,12}?共)[为是:]?(\d{1,3})分|(?:满分|总分):?(\d{2,3})|(?:total|maximum|full)(?:marks?|points?|score)(?:is|:)?(\d{1,3})"
    r"|(?:total|maximum)(?:numberof)?marks?forthispaperis(\d{1,3})"
    r"|total:?(\d{1,3})(?:marks|points)|(\d{1,3})(?:marks|points)intotal",
    re.IGNORECASE,
)


def heading_value(headings: Sequence[Heading], number: int, matter: str) -> float | bool | None:
    return next((value for heading in headings if (value := heading.says(number, matter)) is not None), None)


def stated_total(frame: Sequence[Piece]) -> float | None:
    front = [piece for piece in frame if piece.role is not Role.HEADING]
    found = _STATED_TOTAL.search("".join(piece.tight + " " for piece in front))
    return float(next(filter(None, found.groups()))) if found else None


def give_points(draft: Draft, own: Sequence[Heading], among_answers: Sequence[Heading]) -> None:
    headings = [*own, *among_answers]
    # Where the next section's heading is lost, an open question stands under that of the choices.
    is_misplaced = draft.kind == OPEN and next((heading.kind for heading in own if heading.kind), "") == CHOICE
    each = None if is_misplaced else heading_value(headings, draft.printed, "each")
    if draft.points is None:
        draft.points = each or spread_points(draft.text)
    elif each and each != draft.points:
        draft.flag("points", f"it says {draft.points:g} points, but its section says {each:g}")
    if draft.points is None and draft.kind in (CHOICE, BLANK):
        section = next((heading for heading in own if heading.level == SECTION), None)
        if (
            section
            and section.kind == draft.kind
            and section.count
            and section.total
            and section.total % section.count == 0
        ):
            draft.points = section.total / section.count
    one_letter = heading_value(headings, draft.printed, "one_letter")
    if draft.kind == CHOICE and one_letter is not True:
        rules = (partial_rule(tight(draft.text)[:200].lower()), *(heading.partial_rule for heading in headings))
        draft.is_multi_select, draft.partial_rule = one_letter is False, next(filter(None, rules), {})


def assume_points(drafts: Sequence[Draft], usual: Mapping[str, Mapping[str, float]]) -> None:
    """`usual` has the points of each type of question, by subject."""
    for draft in drafts:
        if draft.points is None:
            is_multi_select = draft.kind == CHOICE and (draft.is_multi_select or len("".join(draft.answer)) > 1)
            row = {**usual[""], **usual.get(draft.subject, {})}
            draft.points, draft.points_assumed = row[MULTI_SELECT if is_multi_select else draft.kind], True


def group_optional(drafts: Sequence[Draft], blocks: Sequence[Block]) -> None:
    """Neighbouring optional questions are one group. Under a module's heading, they are one choice together."""
    groups: list[list[Draft]] = []
    previous: object = None
    for draft, block in zip(drafts, blocks, strict=True):
        module = next((heading.title for heading in block.headings if heading.level == MODULE), "")
        elective = re.match(r"\W{0,2}(物理|化学|生物)?\W{0,3}选修", module or draft.text)
        optional = heading_value(block.headings, draft.printed, "optional")
        belongs = ((elective and elective[1]) or "") if optional or (elective and optional is None) else None
        if belongs is not None:
            if belongs != previous and (belongs or previous is None) and (previous != "" or not groups):
                groups.append([])
            groups[-1].append(draft)
            draft.optional_choice = module
            draft.optional_count = max((heading.choose for heading in block.headings), default=1)
        previous = belongs
    for group in groups:
        choices = {draft.optional_choice or draft.label for draft in group}
        for draft in group:
            draft.optional_group = (
                f"{group[0].label.lstrip('0')}-{group[-1].label.lstrip('0')}" if len(choices) > 1 else ""
            )
            draft.optional_count = draft.optional_count if draft.optional_group else 1
            if len(choices) in (1, len(group)):
                draft.optional_choice = ""


def share_totals(drafts: Sequence[Draft], blocks: Sequence[Block]) -> None:
    """A heading's total is that of its only question, or of each of those to choose among."""
    for heading, own in reversed(_under_headings(drafts, blocks).items()):
        group = own[0].optional_group
        alternatives = group and all(draft.optional_group == group and not draft.optional_choice for draft in own)
        if heading.total and (alternatives or (len(own) == 1 and heading.count in (None, 1))):
            for draft in own:
                draft.points = draft.points or heading.total / draft.optional_count


def check_points(parsed: Parsed, blocks: Sequence[Block]) -> None:
    """Points that contradict the paper's totals count as assumed, so that no exam grade is built on them."""
    parsed.total, missing = _total(parsed.questions), 0
    is_confirmed = parsed.total is not None and parsed.total == parsed.stated_total
    all_answered = not parsed.lost and all(draft.answer_lines for draft in parsed.questions)
    for heading, drafts in _under_headings(parsed.questions, blocks).items():
        total, optional = _total(drafts), any(draft.optional_group for draft in drafts)
        if parsed.is_extract and len(drafts) < (heading.count or 0):
            continue
        if heading.count and heading.count != len(drafts) and not optional:
            missing += max(heading.count - len(drafts), 0) * (heading.level == SECTION)
            found = f"{len(drafts)}{NUMBERS_AGREE * all_answered}"
            parsed.flag("count", f'"{heading.title}" announces {heading.count} questions, but has {found}')
        elif heading.total and total is not None and _differs(total, heading.total, parsed):
            parsed.flag("points", f'"{heading.title}" announces {heading.total:g} points, but they add up to {total:g}')
            for draft in drafts:
                draft.points_assumed |= not is_confirmed and heading.says(draft.printed, "each") != draft.points
    parsed.question_count = max(parsed.question_count, len(parsed.questions) + missing * (not is_confirmed))
    if parsed.total and parsed.stated_total and _differs(parsed.total, parsed.stated_total, parsed):
        parsed.flag(
            "points", f"the paper announces {parsed.stated_total:g} points, but they add up to {parsed.total:g}"
        )


def _under_headings(drafts: Sequence[Draft], blocks: Sequence[Block]) -> dict[Heading, list[Draft]]:
    under: dict[Heading, list[Draft]] = defaultdict(list)
    for draft, block in zip(drafts, blocks, strict=True):
        for heading in block.headings:
            under[heading].append(draft)
    return under


def _differs(total: float, announced: float, parsed: Parsed) -> bool:
    return total > announced or (total < announced and not parsed.is_extract)


def _total(drafts: Sequence[Draft]) -> float | None:
    choose = {draft.optional_group: draft.optional_count for draft in drafts}
    groups: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for draft in drafts:
        if draft.points is None:
            return None
        groups[draft.optional_group][draft.optional_choice or draft.label] += draft.points
    counted = (sorted(choices.values())[-choose[name] if name else 0 :] for name, choices in groups.items())
    return round(sum(map(sum, counted)), 2)
