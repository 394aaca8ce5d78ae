"""The rules from end to end: a paper's lines become questions with their keys, points and subjects."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rapidfuzz.fuzz import partial_ratio, ratio

from . import cues
from .blocks import (
    Block,
    Entries,
    Layout,
    asks,
    follow_captions,
    gather_parts,
    group_blocks,
    match,
    share_passages,
    split_block,
)
from .checks import (
    NO_QUESTION,
    check_damage,
    check_figures,
    check_numbering,
    check_question,
    check_spans,
    in_fragments,
    unknown_layout,
)
from .cues import looks_like_answer
from .headings import MODULE, SECTION, date_of, is_title
from .keys import (
    PrintedAnswer,
    blank_out_key,
    check_red_print,
    concluded_parts,
    conclusions,
    filled_in,
    read_answer,
    settle_letters,
    settle_parts,
    take_printed_letters,
    verdicts,
)
from .pieces import read_pieces
from .points import check_points, give_points, group_optional, share_totals, stated_total
from .records import (
    BLANK,
    CHOICE,
    OPEN,
    Draft,
    Parsed,
    Piece,
    Pin,
    Role,
    as_printed,
    joined,
    line_ranges,
    lines_in,
    lines_named,
    named,
)
from .schemes import give_scheme
from .wording import (
    BLANK_MARK,
    FLOATING,
    essence,
    has_unread_formula,
    links,
    plain,
    tight,
    with_links_numbered,
    without_closing_links,
)


def parse(
    lines: Sequence[str],
    name: str = "",
    subject: str = "",
    pins: Sequence[Pin] = (),
    *,
    answers_at: int | None = None,
    warnings: Mapping[int, str] | None = None,
) -> Parsed:
    """`answers_at` is the first line of a separate file of answers. `warnings` says why a line may be damaged."""
    pieces = read_pieces(lines, (), answers_at)
    layout = group_blocks(pieces)
    refusal = unknown_layout(pieces, layout.questions)
    parsed = _read(layout, lines, name, subject, warnings or {})
    refusal = refusal or in_fragments(parsed)
    if pins:  # where the rules do not know the layout, they add no starts of their own
        layout = group_blocks(read_pieces(lines, pins, answers_at), only_pinned=bool(refusal))
        parsed = _read(layout, lines, name, subject, warnings or {})
    return parsed if parsed.questions and (pins or not refusal) else Parsed([], refusal=refusal or NO_QUESTION)


def _read(layout: Layout, lines: Sequence[str], name: str, subject: str, warnings: Mapping[int, str]) -> Parsed:
    share_passages(layout)
    follow_captions(layout.questions)
    for block in layout.questions:
        gather_parts(block)
    matched = match(layout)
    blocks = matched.questions
    parsed = Parsed([], stated_total=stated_total(layout.frame), frame_lines=line_ranges(layout.frame))
    parsed.answers_start = layout.answers_start
    title = "\n".join(piece.plain for piece in layout.frame[:_TITLE_LINES] if _may_date(piece))
    dates = [date_of(title), date_of(plain(name))]
    parsed.date = dates[1] if dates[1].startswith(dates[0]) else dates[0]
    subject = subject or _named_subject(layout.frame, name)
    sections_among_answers = {heading.ordinal: heading for entry in layout.answers for heading in entry.headings}
    restarts = sorted({block.offset for block in blocks})
    for block in blocks:
        label = f"{restarts.index(block.offset) + 1}.{block.place.number}" if restarts[1:] else f"{block.number:02d}"
        draft = _assemble(block, matched.entries[block.number], label, subject)
        ordinal = next((heading.ordinal for heading in block.headings if heading.level == SECTION), "")
        draft.name = f"{ordinal or label.partition('.')[0]} {draft.printed}" if restarts[1:] else str(draft.printed)
        repeated_heading = [sections_among_answers[ordinal]] if ordinal and ordinal in sections_among_answers else []
        give_points(draft, block.headings, repeated_heading)
        check_question(draft, [*block.headings, *repeated_heading])
        check_damage(draft, warnings)
        check_red_print(draft, lines)
        parsed.questions.append(draft)
    if blocks:
        if not subject and not _names_another_subject(layout.frame, name):
            _give_subjects(parsed.questions, blocks)
        check_spans(parsed, blocks, layout)
        check_figures(parsed.questions)
        check_numbering(parsed, matched)
        group_optional(parsed.questions, blocks)
        share_totals(parsed.questions, blocks)
        _give_schemes(parsed, blocks, warnings)
        check_points(parsed, blocks)
        if parsed.is_extract and parsed.total != parsed.stated_total and _COMBINED.search(f"{title} {name}"):
            parsed.stated_total = None  # it is that of all three subjects
    return parsed


def _give_schemes(parsed: Parsed, blocks: Sequence[Block], warnings: Mapping[int, str]) -> None:
    left_out = []
    for draft, block in zip(parsed.questions, blocks, strict=True):
        is_usable = give_scheme(draft, draft.printed_answers, "。".join(heading.words for heading in block.headings))
        if not is_usable and any(cues.BEFORE_CODES in answer for answer in draft.printed_answers):
            draft.flag("incomplete_key", "the rows of its mark scheme do not add up to its marks, so some may be lost")
        is_checked = draft.has_flag("damaged_key") or not any(line in warnings for line in lines_in(draft.answer_lines))
        if not is_usable or (draft.marking_scheme and not is_checked):
            draft.marking_scheme = []
            left_out.append(draft)
    if left_out:
        reason = "the printed marks do not add up, or their text is in doubt"
        parsed.flag("marking_scheme", f"none is stored for {named(left_out)}, because {reason}")


def _may_date(piece: Piece) -> bool:
    """A line of the title, or a short one beside it. A passage or a notice may speak of any year."""
    if piece.role is Role.HEADING or re.search("©|版权|命[题制]时间|(?i:copyright|specimen|from20)", piece.tight):
        return False
    return is_title(piece.tight) or (len(piece.tight) < 40 and not re.search("[。?]", piece.tight))


# One question, from its block and its entries among the answers.


_KEY_IN_PARTS = re.compile(r"\([1IⅠai]\)")  # such a key often echoes the words of the sub-questions


def _assemble(block: Block, entries: Entries, label: str, subject: str) -> Draft:
    place = block.place
    draft = Draft(block.number, place.number, label, subject=subject, doubtful=not place.sure)
    draft.start_line = block.pieces[0].first
    text, stem, tagged = split_block(block)
    draft.points, text = cues.head_points(text)
    draft.heading_note = as_printed(stem[:1])[:120] if draft.points else ""
    draft.kind = _kind(block, text, [key for key, _ in entries.listed])
    if block.passage:
        text = f"{joined(block.passage)}\n\n{text}"
    draft.has_figure = len(links(text)) > text.count("![inline]")
    draft.floating_figures = text.count(FLOATING)
    draft.text, draft.images = with_links_numbered(_with_figures_before_options(text))
    draft.text = without_closing_links(draft.text)
    if has_unread_formula(text):
        draft.flag("formula_picture", "a formula in it could not be read, and stands as its preview picture")
    if cues.BEFORE_CODES in as_printed(stem):
        draft.flag("key_in_question", "a line of it was read as a row of a mark scheme")
    draft.question_lines = line_ranges([*block.passage, *stem])

    said = [read_answer("", tagged, draft.kind, False)] if tagged else []
    for entry in entries.blocks:
        said.append(_read_entry(draft, entry, any(one.key for one in said)))
    said += [PrintedAnswer([piece], key) for key, piece in entries.listed]
    if draft.kind == CHOICE and (printed := take_printed_letters(draft)):
        said.append(PrintedAnswer([], printed))
    stated = next((heading.kind for heading in block.headings if heading.kind), "")
    may_be_pictures = stated == CHOICE or not (stated or BLANK_MARK.search(text))
    has_options = len(cues.options(draft.text)) > 2 or may_be_pictures
    if has_options and max(cues.subparts(draft.text), default=0) < 2 and _has_letters(said):
        draft.kind = CHOICE
    solution = "\n\n".join(dict.fromkeys(one.solution for one in said if one.solution))
    draft.solution, draft.solution_images = with_links_numbered(solution)
    draft.solution_images += [link for one in said for link in links(one.key or "")]
    draft.topics = ";".join(dict.fromkeys(topic for one in said for topic in one.topics))
    draft.answer_lines = line_ranges([piece for one in said for piece in one.pieces])
    draft.printed_answers = [
        _after_number(as_printed(one.pieces)) for one in said if one.pieces and not one.pieces[0].keys
    ]
    keys = [one.key for one in said if one.key]
    if draft.kind == CHOICE:
        settle_letters(draft, keys)
    else:
        settle_parts(draft, keys, solution)
        draft.key_lines = line_ranges([piece for one in said for piece in _key_pieces(one, draft.answer)])
    if tagged and draft.kind != CHOICE:
        blank_out_key(draft)
    if draft.doubtful and entries.pieces:
        draft.answer, draft.answer_from = [], ""
    return draft


def _with_figures_before_options(text: str) -> str:
    """A figure that floats beside the options is the stem's, and would be read as the option's that it follows."""
    lines = text.split("\n")
    first = next((at for at, line in enumerate(lines) if cues.option_letter(plain(line)) == "A"), len(lines))
    if not all(cues.options(text).values()) or cues.subparts(text):
        return text
    return "\n".join([*lines[:first], *sorted(lines[first:], key=lambda line: not line.startswith(FLOATING))])


def _after_number(answer: str) -> str:
    marker = cues.read_marker(answer)
    return marker.rest if marker else answer


def _kind(block: Block, text: str, keys: Sequence[str]) -> str:
    stated = next((heading.kind for heading in block.headings if heading.kind), "")
    letters = "".join(sorted(cues.options(text)))
    parts = cues.subparts(text)
    lettered_parts = bool(parts) and not re.search(r"(?m)^\W*\(?[A-D][.、．)]", text)
    has_blank = bool(BLANK_MARK.search(text))
    # The heading of the next section may be lost, so the question's own form has the last word.
    if stated == CHOICE and len(parts) > 1 and (has_blank or len(letters) < 2):
        return OPEN
    if stated == CHOICE and len(letters) < 2 and has_blank:
        return BLANK
    if stated == BLANK and len(parts) > 1 and not has_blank and re.search(r"\)\s*(?:求|证明)", plain(text)):
        return OPEN
    if stated:
        return stated
    if len(letters) > 2 and (
        not parts or any(map(cues.letters_of, keys)) or (not lettered_parts and _options_close(text))
    ):
        return CHOICE
    return BLANK if has_blank and not parts else OPEN


def _options_close(text: str) -> bool:
    """Numbered statements before one run of options, and nothing to fill in."""
    return not re.search(r"_{3}", text) and not cues.subparts(text[max(text.rfind("\nA"), 0) :])


def _key_pieces(said: PrintedAnswer, answer: Sequence[str]) -> Iterator[Piece]:
    """Those under the key's label, or before any label; without a key, those of the solution that state a part."""
    inside = not any(piece.tag == "key" for piece in said.pieces)
    for piece in said.pieces:
        inside = piece.tag == "key" if piece.tag else inside
        if inside if said.key else any(_is_part_of(part, piece) for part in map(tight, answer)):
            yield piece


def _is_part_of(answer: str, piece: Piece) -> bool:
    if len(answer) < 12:
        return answer in piece.tight and ("答" in piece.text or len(piece.tight) < 2 * len(answer))
    return bool(piece.tight) and (piece.tight in answer or answer[:8] in piece.tight or answer[-8:] in piece.tight)


def _has_letters(said: Sequence[PrintedAnswer]) -> bool:
    keys = [one.key for one in said if one.key]
    return any(map(cues.letters_of, keys)) if keys else any(conclusions(one.solution) for one in said)


def _read_entry(draft: Draft, entry: Block, has_key: bool) -> PrintedAnswer:
    head, stem, tagged = split_block(entry)
    points, head = cues.head_points(head)
    draft.points = draft.points or points
    own, theirs = essence(draft.text), essence(head)
    alike = len(theirs) > 8 and len(theirs) > len(own[:200]) / 2 and partial_ratio(theirs[:60], own[:600]) > 75
    is_choice = draft.kind == CHOICE and len(cues.options(head)) > 2 and not verdicts(head)
    tag = cues.read_tag(head)
    working = ""
    in_blanks = filled_in(draft.text, head) if draft.kind == BLANK and not links(head) else []
    same = own == theirs != "" or in_blanks or (len(own) > 8 and ratio(theirs[: len(own)], own) > 80)
    if same or (alike and tagged and not _KEY_IN_PARTS.match(plain(head))):
        is_filled = not tagged and BLANK_MARK.search(draft.text) and len(theirs) > len(own) and draft.kind != CHOICE
        head, working = "", head if is_filled else _beyond_repeat(head, len(own))
    elif tagged and (is_choice or (tagged[0].tag == "key" and len(theirs) > 30)):
        if partial_ratio(own[:60], theirs[:600]) < 60:
            draft.flag("key_conflict", f"the question repeated with the answer ({lines_named(stem)}) reads differently")
        head = ""
    elif tag and tag[0] == "solution":
        head, working = "", tag[1]
    elif entry.among_solutions and has_key and not tagged and draft.kind != CHOICE:
        head, working = "", head
    short_answers = draft.subject in ("chemistry", "biology") or bool(BLANK_MARK.search(draft.text))
    said = read_answer(head, tagged, draft.kind, short_answers)
    said.solution = f"{working}\n\n{said.solution}".strip()
    said.pieces = entry.pieces
    if in_blanks and not said.key and not concluded_parts(said.solution, draft.text):
        said.key = "；".join(in_blanks)
    if entry.pieces[0].pinned:
        draft.flag("numbering", f"a model found its answer, at line {entry.pieces[0].first}")
    elif entry.place.start.printed != entry.place.number or not entry.pieces[0].marker:
        draft.flag("numbering", f"the answer at line {entry.pieces[0].first} was matched by its place, not its number")
        draft.doubtful = draft.doubtful or not entry.place.sure
    elif not entry.place.start.signs and entry.pieces[0].marker.weak and not entry.pieces[0].marker.dot:
        draft.flag("numbering", f"its answer's number, at line {entry.pieces[0].first}, could be part of a sentence")
    return said


def _beyond_repeat(head: str, length: int) -> str:
    """A solution that follows the repeated question, of about `length` letters, without any tag."""
    lines, seen = head.split("\n"), 0
    if len(essence(head)) < length * 1.3 + 20:
        return ""
    for at, line in enumerate(lines):
        if seen >= length * 0.9:
            return "\n".join(lines[at:])
        seen += len(essence(line))
    return ""


# Subjects: the one that the title names or, as in a combined science paper, that each question's words show.


_NAMES = {
    "math": "数学|[理文]数|math|algebra|calculus|geometry",
    "physics": "物理|physics",
    "chemistry": "化学|(?<!s)chem",
    "biology": "生物|biology|(?<![a-z])bio(?![a-z])",
}
_WORDS = {
    "math": "函数|数列|集合|复数|向量|双曲线|椭圆|抛物线|不等式|概率|棱[柱锥]|四边形|导数"
    "|(?<![夹倾射视转])角(?![速度膜])|实数|展开式|polynomial|equation of|integer|triangle|probability|derivative",
    "physics": "速度|磁场|电场|电阻|电势|电荷|摩擦|光滑|小球|物块|斜面|轨道|动能|机械能|动量|弹簧|折射|简谐|横波|线圈"
    "|重力|卫星|衰变|光电|理想气体|[气汽]缸|质点|粒子|牛顿|焦耳|电压|匀速|半衰期|核反应|做功"
    "|velocity|accelerat|resist(?:or|ance)|magnetic|newton|momentum|friction|wavelength",
    "chemistry": "溶液|mol|离子|方程式|化合物|有机物|元素|氧化|还原|电解|沉淀|同分异构|官能团|结构简式|化学|盐酸"
    "|硫酸|氨水|滴定|晶胞|杂化|试剂|阿伏[加伽]德罗|[正负阴阳]极|烃"
    "|titrat|isomer|oxidation|electroly|precipitate|compound",
    "biology": "细胞|基因|染色体|遗传|酶|激素|种群|群落|生态|光合|呼吸|神经|免疫|植[物株]|动物|蛋白质|[DR]NA|ATP"
    "|杂交|性状|培养基|病毒|[细真母]菌|叶绿|线粒体|核酸|生长素|物种|血[糖液浆]|抗[体原]|胚"
    "|enzyme|chromosome|allele|organism|photosynth|mitochond|ecosystem|hormone",
}
_OTHER = re.compile("语文|英语|历史|地理|政治|文科?综|history|geography|economics|business", re.IGNORECASE)
_COMBINED = re.compile("理科?综|combinedscience", re.IGNORECASE)


def _named_subject(frame: Sequence[Piece], name: str) -> str:
    """The one subject that the title names, or else the file's name."""
    lines = [*(piece.tight for piece in frame[:8]), name]
    for words in lines:
        subjects = _named(words)
        # A combined paper may open with the heading of its first subject; an extract says so in its title or name.
        in_doubt = any(map(_COMBINED.search, lines)) and words is not name and not _COMBINED.search(words)
        if len(subjects) == 1 and not in_doubt:
            return subjects[0]
    return ""


def _names_another_subject(frame: Sequence[Piece], name: str) -> bool:
    return any(_OTHER.search(words) for words in (*(piece.tight for piece in frame[:3]), name))


def _give_subjects(drafts: Sequence[Draft], blocks: Sequence[Block]) -> None:
    """Subjects come in runs, so a question in doubt has the subject that both its neighbours have."""
    shown = [_shown(draft, block) for draft, block in zip(drafts, blocks, strict=True)]
    counts = Counter(filter(None, shown)).most_common(1)
    if counts and counts[0][1] >= 0.8 * sum(map(bool, shown)) and counts[0][1] * 2 >= len(shown):
        shown = [counts[0][0]] * len(shown)
    for at, draft in enumerate(drafts):
        before = next(filter(None, reversed(shown[:at])), "")
        after = next(filter(None, shown[at + 1 :]), "")
        if before == after != "" and shown[at] != before:  # against both neighbours, its own words are no proof
            draft.subject = "" if shown[at] and len(drafts) > 9 else shown[at] or before
        else:
            draft.subject = shown[at]


def _named(words: str) -> list[str]:
    return [subject for subject, pattern in _NAMES.items() if re.search(pattern, words, re.IGNORECASE)]


def _shown(draft: Draft, block: Block) -> str:
    module = next((heading.title for heading in block.headings if heading.level == MODULE), draft.text)
    if stated := re.match(r"\W{0,2}(物理|化学|生物)\W{0,3}(?:一|选修)", module):
        return _named(stated[1])[0]
    text = plain(f"{draft.text} {draft.solution[:600]}")
    counts = Counter({subject: len(set(re.findall(words, text))) for subject, words in _WORDS.items()})
    (subject, most), (_, next_most) = counts.most_common(2)
    return subject if most > 1.5 * next_most else ""


# A separate file of answers.


_TITLE_LINES = 12


def is_answers_only(lines: Sequence[str]) -> bool:
    """An edition that repeats the questions with their answers is a paper."""
    pieces = read_pieces(lines)
    layout = group_blocks(pieces)
    starts = [block.place.start.index for block in layout.questions]
    answering = [at for at in starts if looks_like_answer(pieces, at)]
    whole = [
        block
        for block in layout.questions
        if block.place.start.index not in answering
        and (asks(pieces, block.place.start.index) or any(piece.tag for piece in block.pieces[1:]))
    ]
    entries = len(starts) + len(layout.answers) + sum(len(piece.keys) for _, piece in layout.key_lists)
    top = itertools.takewhile(lambda piece: not piece.marker or piece.marker.number > 999, pieces[:_TITLE_LINES])
    titled = any(piece.role is Role.ANSWERS for piece in top)
    keys_first = bool(layout.key_lists) and (not starts or layout.key_lists[0][1].first < pieces[starts[0]].first)
    return len(whole) * 4 <= entries and (titled or keys_first or len(answering) * 2 > len(starts) > 0)


def mismatch(paper: Sequence[str], answers: Sequence[str], parsed: Parsed) -> str:
    """Why these cannot be the paper's answers, or "" if nothing speaks against it. `parsed` is of both together."""
    titles = [read_pieces([line for line in lines if line.strip()][:4]) for lines in (paper, answers)]
    ours, theirs = (_named_subject(title, "") for title in titles)
    if ours and theirs and ours != theirs:
        return f"the paper is of {ours}, and the answers of {theirs}"
    years = [set(re.findall(r"20\d\d(?= ?[年届学])", " ".join(piece.plain for piece in title))) for title in titles]
    if all(years) and min(abs(int(one) - int(other)) for one in years[0] for other in years[1]) > 1:
        return f"the paper is of {min(years[0])}, and the answers of {min(years[1])}"
    drafts = parsed.questions
    answered = [draft for draft in drafts if any(last > len(paper) for _, last in draft.answer_lines)]
    if drafts and not answered:
        return "none of the answers has the number of a question"
    unknown = [draft for draft in drafts if draft.start_line > len(paper)]
    if (len(parsed.lost) + len(unknown)) * 4 > len(drafts):
        return f"there are answers to {len(parsed.lost) + len(unknown)} questions that the paper does not have"
    unfit = [
        draft
        for draft in answered
        if draft.has_flag("key_conflict", "key_breaks_rule")
        or (draft.kind == CHOICE and not draft.answer and len(plain(draft.solution)) < 30)
    ]
    if len(unfit) * 4 > len(answered):
        return f"{len(unfit)} of {len(answered)} answers do not fit their questions"
    # Another paper's keys run on past this one's choices. A single letter may be a blank's true answer.
    lettered = [
        draft
        for draft in drafts
        if draft.kind != CHOICE and re.fullmatch("[A-D]", key := "".join(draft.answer)) and key not in draft.text
    ]
    return f"questions {named(lettered)} have no options, but their keys are letters" if lettered[1:] else ""
