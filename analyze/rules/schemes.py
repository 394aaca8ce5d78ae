"""Reads a question's marking scheme, and the points of its parts, where the paper prints them.

A scheme is kept only if it adds up to the question's points, and to each part's. Anything less sure is left out.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from livek12bench.evaluate.records import Step

from . import cues
from .records import BLANK, CHOICE, Draft
from .wording import (
    BLANK_MARK,
    CJK,
    IMAGE,
    broken_formula,
    essence,
    has_formula_picture,
    masked,
    narrow,
    plain,
    tight,
    without_images,
)

_AMOUNT = r"(\d{1,2}(?:\.5)?)"
_SECTION_TAG = re.compile("【(?:答案|解析|解答|详解|分析|点[睛评]|考点|名师|试题解析)")
_NOT_STEPS = re.compile("【(?:分析|点[睛评]|考点|名师)")
_OPENING = re.compile(
    r"^(?:[\s#:：。．,，;；]|\.(?!\d)|\$\$(?=\s*\n\s*\n)|【[^【】]{2,6}】|(?:解|证明|Solution|Answer)[:：])+"
)
_LABELS = re.compile(r"[(（]\w{1,3}[)）](?=\s*$)|^[①-⑳]$")
_SHORT_REMARK = 25  # letters after a part's last mark that may still be its conclusion


class _UnsureError(Exception):
    """The marks that are printed do not make a scheme."""


def give_scheme(draft: Draft, answers: Sequence[str], instructions: str) -> bool:
    """`answers` are its entries as printed, with their notes, and `instructions` the `tight` text of its headings.

    Returns False if marks are printed that could not be used.
    """
    if draft.kind == CHOICE:
        return True
    asked = cues.asked_parts(draft.text)
    draft.part_points = _part_points(draft, answers, instructions)
    is_usable = True
    for text in _candidates(answers):
        for read in (_by_equation, _by_blank, _by_mark):
            try:
                steps = read(draft, text, instructions)
                _check(steps, draft, asked)
            except _UnsureError:
                is_usable = False
                continue
            if steps:
                draft.marking_scheme, draft.part_points = steps, {}
                draft.points = sum(step.points for step in steps)
                return True
    marks = cues.step_marks("\n".join(answers))
    are_of_the_parts = draft.part_points and len(marks) <= len(draft.part_points) + 1
    return is_usable or bool(are_of_the_parts and not any(mark.codes for mark in marks))


def _candidates(answers: Sequence[str]) -> Iterator[str]:
    """The marks may be in the key, in the solution, or run through both."""
    for answer in answers:
        cuts = [0, *(found.start() for found in _SECTION_TAG.finditer(answer)), len(answer)]
        sections = [answer[start:end] for start, end in itertools.pairwise(cuts) if not _NOT_STEPS.match(answer, start)]
        yield from (section for section in dict.fromkeys([*sections, "".join(sections)]) if section.strip())


def _check(steps: Sequence[Step], draft: Draft, asked: Sequence[int]) -> None:
    if not steps:
        return
    by_part: dict[int, float] = {}
    for step in steps:
        by_part[_number(step.part)] = by_part.get(_number(step.part), 0) + step.points
        readable = re.search(r"[\w<>=]", _LABELS.sub("", step.criterion))
        if step.points <= 0 or not readable or IMAGE.search(step.criterion) or broken_formula(step.criterion):
            raise _UnsureError
    stated = {_number(label): points for label, points in draft.part_points.items()}
    if draft.points is not None and not math.isclose(sum(by_part.values()), draft.points):
        raise _UnsureError
    if 0 not in by_part and (list(by_part) != list(asked) or (stated and by_part != stated)):
        raise _UnsureError


def _number(label: str) -> int:
    return cues.part_index(label[1:-1]) if label else 0


def _parts(draft: Draft, text: str) -> list[cues.Part]:
    """The text's parts, under the question's own labels. One with no label, unless it has them all."""
    asked = cues.asked_parts(draft.text)
    found, own = cues.split_parts(text, asked), cues.split_parts(draft.text, asked)
    if len(asked) < 2 or list(found) != asked:
        return [cues.Part("", 0, 0, len(text))]
    return [part._replace(label=own.get(number, part).label) for number, part in found.items()]


def _criterion(text: str) -> str:
    """A figure beside the words is dropped. A picture among them stays, so that the scheme is refused."""
    is_drawing = "图" in text and len(essence(text)) < 12  # the answer is the figure itself
    text = text if has_formula_picture(text) or is_drawing else without_images(text)
    for _ in range(2):
        text = cues.head_points(_OPENING.sub("", text))[1]
    return re.sub(r"\s*\n[\s#]*", "\n", text).strip(" \n,，;；")


# Marks beside the steps: running totals, or each step's own points.

_RUBRIC = re.compile(r"评分(?:标准|参考|说明|细则)")


def _by_mark(draft: Draft, text: str, _: str) -> list[Step]:
    text = _RUBRIC.split(text)[0]
    parts = _parts(draft, text)
    marks = [mark for mark in cues.step_marks(text) if not _heads_a_part(text, mark, parts)]
    if len(marks) < 2 and not any(mark.codes for mark in marks):
        return []
    if any(mark.points is None or mark.start < parts[0].start for mark in marks):
        raise _UnsureError
    readings: list[Callable[[], list[Step]]] = [lambda: _steps(text, marks, parts, running=False)]
    if not marks[0].codes:
        readings.append(lambda: _steps(text, marks, parts, running=True))
    for read in readings if draft.points else readings[1:]:
        try:
            steps = read()
        except _UnsureError:
            continue
        if draft.points and math.isclose(sum(step.points for step in steps), draft.points):
            return steps
        # With no points to check them by, only a long run of totals that closes the solution shows what they are.
        if not draft.points and len(steps) > 3 and not essence(text[marks[-1].end :]):
            return steps
    raise _UnsureError


def _heads_a_part(text: str, mark: cues.StepMark, parts: Sequence[cues.Part]) -> bool:
    """As in "(1) (4分)", it gives the points of what follows."""
    start = max(part.text_start if part.text_start <= mark.end else 0 for part in parts)
    before = text[start : mark.start]
    return not mark.has_leader and not mark.codes and not _criterion(before) and not IMAGE.search(before)


def _steps(text: str, marks: Sequence[cues.StepMark], parts: Sequence[cues.Part], *, running: bool) -> list[Step]:
    """Those of each part's first method. Another one repeats its points."""
    steps: list[Step] = []
    total = 0.0
    for part in parts:
        own = [mark for mark in marks if part.start <= mark.start < part.end]
        methods = [found.start() for found in cues.OTHER_METHOD.finditer(narrow(text), part.text_start, part.end)]
        start, repeated = part.text_start, None
        if not own or (methods and methods[0] < own[0].start):
            raise _UnsureError
        for mark in own:
            points = mark.points or 0
            if methods and methods[0] < mark.start and (not running or points <= total):
                start, repeated = mark.end, points
                continue
            if running and (points <= total or (methods and methods[0] < mark.start and repeated != total)):
                raise _UnsureError
            words = _criterion(cues.text_before(text, mark, start))
            if mark.codes:
                words = f"{words} [{mark.codes}] {mark.guidance}".strip() if words or mark.guidance else ""
            if not words and mark.codes and steps and steps[-1].part == part.label:  # one row earns several codes
                earlier = steps.pop()
                words, points = f"{earlier.criterion} [{mark.codes}]", points + earlier.points
            steps.append(Step(part=part.label, points=points - total * running, criterion=words))
            start, total = mark.end, points
        rest = text[start : min([part.end, *(method for method in methods if method >= start)])]
        if len(essence(rest)) > _SHORT_REMARK and running and part is not parts[-1]:
            raise _UnsureError  # the part's last mark is lost, and its points would go to the next part
    return steps


# Points for numbered equations, as in "评分参考: ①式4分, ②③式各2分".

_CIRCLED = "".join(map(chr, [*range(0x2460, 0x2474), *range(0x3251, 0x3260)]))
_EQUATION = rf"(?:[{_CIRCLED}]|\(\d\d?\))"
_EQUATIONS = re.compile(
    rf"(?:写出|得出|求出|列出|正确)*((?:{_EQUATION}[、,和与~至—–-]?)+)[两三四五]?式(?:正确的?)?(各|每式|共)?再?[给得占]?{_AMOUNT}分"
)
_EQUATION_NUMBER = re.compile(
    rf"(?<![{_CIRCLED}、由和将把立入])(?:{_EQUATION}(?=[ ,.。;$]*$)|[{_CIRCLED}](?=[ ,。;]+[^{_CIRCLED}式]))"
    r"|\\tag ?\{\(?\d\d?\)?\}",
    re.MULTILINE,
)
_CONDITION = re.compile("[只扣不未若如但也仅]|最多|同样")
_PART_TOTAL = re.compile(rf"(?:第|其中)*\(?(\d|[IViⅠⅡⅢ]{{1,3}})\)?小?[问题](?:满分|共|占)?{_AMOUNT}分")


def _by_equation(draft: Draft, text: str, _: str) -> list[Step]:
    working, rubric, goes_on = "", "", False
    for line in text.splitlines(keepends=True):
        words = tight(line)
        if goes_on or _RUBRIC.match(words.lstrip("(【[")) or _EQUATIONS.search(words):
            rubric, goes_on = rubric + words, not words.rstrip(")").endswith(("。", ".", "分"))
        else:
            working += line
    if not _EQUATIONS.search(rubric):
        return []
    parts, places = _parts(draft, working), _equation_places(working)
    rubric = re.sub(rf"\([^()]*[{CJK}]{{6}}[^()]*\)(?=[,;。])|{_RUBRIC.pattern}|说明:", "", rubric)
    steps: list[tuple[int, Step]] = []  # each after the number of its equation
    for clause in re.findall(r"[^。;]*?\d(?:\.5)?分(?![析别])", rubric):
        clause = re.sub(r"^[^\w(]*(?:其中,?)?(?:第\(\d\)小?问[,:中]+)?", "", clause)
        if (
            re.fullmatch(rf"(?:本题|全题)?共?{_AMOUNT}分", clause)
            or _PART_TOTAL.fullmatch(clause)
            or _CONDITION.search(clause)
        ):
            continue
        found = _EQUATIONS.fullmatch(clause)
        other = re.fullmatch(rf"([{CJK},]{{4,}}?)的?再?[给得]?{_AMOUNT}分", clause)  # as in "方向正确的给1分"
        if not found and other and "各" not in clause and not parts[0].label:
            steps.append((len(_CIRCLED), Step(points=float(other[2]), criterion=other[1])))
            continue
        numbers = _equation_numbers(found[1]) if found else []
        if not found or not set(numbers) <= set(places) or (numbers[1:] and not found[2]):
            raise _UnsureError
        for group in [numbers] if found[2] == "共" else [[number] for number in numbers]:
            part = next((part for part in reversed(parts) if part.start <= places[group[0]][1]), parts[0])
            texts = [working[max(places[number][0], part.text_start) : places[number][1]] for number in group]
            criterion = "\n".join(map(_criterion, texts))
            steps.append((group[0], Step(part=part.label, points=float(found[3]), criterion=criterion)))
    if not draft.points or len({step.criterion for _, step in steps}) < len(steps):
        raise _UnsureError
    return [step for _, step in sorted(steps, key=lambda one: one[0])]


def _equation_numbers(labels: str) -> list[int]:
    numbers: list[int] = []
    for dash, label in re.findall(rf"([~至—–-]?)({_EQUATION})", labels):
        number = _CIRCLED.find(label) + 1 or int(label[1:-1])
        numbers += range(numbers[-1] + 1 if dash and numbers else number, number + 1)
    return numbers


def _equation_places(working: str) -> dict[int, tuple[int, int]]:
    """Where the words that lead to each numbered equation start, and where the equation ends."""
    places: dict[int, tuple[int, int]] = {}
    view, start = narrow(working), 0
    for found in _EQUATION_NUMBER.finditer(view):
        (number,) = _equation_numbers(re.sub(r"\\tag\D*(\d+).*", r"(\1)", found[0]))
        end = found.end()
        if view.count("$", start, end) % 2 or view.count("$$", start, end) % 2:  # the number is inside its formula
            end += len(closing[0]) if (closing := re.match(r"\s*\$\$?", view[end:])) else 0
        if number in places:  # another method counts afresh
            break
        if re.search("[=<>≤≥≈∝∶]", plain(view[start:end])):
            places[number] = (start, end)
        start = end
    return places


# Points for each blank, as in "每空2分" and "除标注外每空1分".

_EACH_BLANK = re.compile(rf"每[个一]?小?空格?各?{_AMOUNT}分")
_NTH_BLANK = re.compile(rf"第([一二三1-3])个?空[^\d,;。]{{0,6}}{_AMOUNT}分")


def _by_blank(draft: Draft, text: str, instructions: str) -> list[Step]:
    """A part whose blanks cannot be told apart in the key is one step."""
    parts = _parts(draft, text)
    asked = cues.split_parts(draft.text, cues.asked_parts(draft.text))
    questions = {part.label: draft.text[part.start : part.end] for part in asked.values()} | {"": draft.text}
    opening = tight(text[: parts[0].start] if parts[0].label else text)
    rules = (_EACH_BLANK.search(words) for words in (opening, tight(draft.text), instructions))
    general = next((float(found[1]) for found in rules if found), None)
    if not (general or _EACH_BLANK.search(tight(text))) or draft.answer_from != "key" or draft.kind == BLANK:
        return []
    steps = []
    is_counted_twice = True
    for part in parts:
        key = text[part.text_start : part.end]
        own = _EACH_BLANK.search(tight(key)) if part.label else None
        each, blanks = float(own[1]) if own else general, len(BLANK_MARK.findall(questions.get(part.label, "")))
        key = cues.without_notes(key) if own or not part.label else key
        marks = cues.step_marks(key)
        if own and len(marks) == 1:  # "(每空2分,共4分)"
            key, stated, marks = cues.text_before(key, marks[0]), marks[0].points, []
            if stated != blanks * float(own[1]):
                raise _UnsureError
        if any(mark.points is None for mark in marks) or (len(marks) < blanks and not each) or not (blanks or marks):
            raise _UnsureError
        items = _blank_keys(key, blanks)
        if len(items) != blanks or any(len(cues.step_marks(item)) > 1 for item in items):
            items, is_counted_twice = [key], False
        for item in items:
            marked = [mark.points or 0 for mark in cues.step_marks(item)]
            unmarked = max((1 if items[1:] else blanks) - len(marked), 0)
            words = _criterion(item if marked[1:] or (marked and unmarked) else cues.without_points(item))
            words += f"（每空{each:g}分）" if unmarked > 1 else ""
            steps.append(Step(part=part.label, points=sum(marked) + unmarked * (each or 0), criterion=words))
    if not draft.points and not is_counted_twice:
        raise _UnsureError
    return steps


def _blank_keys(key: str, blanks: int) -> list[str]:
    """Split where the paper surely does: at semicolons, at wide gaps, or between words that have no spaces inside."""
    key = re.sub(r"\s+(?=[(（]\s*\d\s*分)", "", key.strip(" \n;；。"))
    separators = [r";", r"[ \u3000]{2,}|\n", rf"(?<=[{CJK})]) (?=[{CJK}])"]
    for separator in separators if blanks > 1 else ():
        items = [item for item in cues.split_outside_formulas(key, re.compile(separator)) if item]
        if len(items) == blanks and all(narrow(item).count("(") == narrow(item).count(")") for item in items):
            return items
    return [key]


# The points of each part.

_OWN_POINTS = re.compile(r"[(\[] ?(\d{1,2}) ?(?:分|marks?|points?) ?[)\]]|(?<=[\s.?])\[(\d{1,2})\] *$", re.MULTILINE)


def _part_points(draft: Draft, answers: Sequence[str], instructions: str) -> dict[str, float]:
    """From beside each part in the question or the answer, or from a sentence that lists them."""
    numbers = cues.asked_parts(draft.text)
    own = cues.split_parts(draft.text, numbers)
    labels = {number: own[number].label if number in own else f"({number})" for number in numbers}
    readings: list[Mapping[int, float]] = []
    if draft.kind == BLANK:
        named = re.search(rf"(?<!\d){draft.printed}小?题[^。;]*", instructions)
        clause = tight(draft.text) + (named[0] if named else "")
        readings.append({"一二三".find(n) + 1 or int(n): float(x) for n, x in _NTH_BLANK.findall(clause)})
        labels = {number: f"({number})" for number in range(1, len(BLANK_MARK.findall(draft.text)) + 1)}
    amounts = {number: _OWN_POINTS.findall(masked(draft.text[part.start : part.end])) for number, part in own.items()}
    readings.append({number: sum(float(a or b) for a, b in found) for number, found in amounts.items()})
    for text in (draft.heading_note, draft.text, *answers):
        readings.append({cues.part_index(n): float(x) for n, x in reversed(_PART_TOTAL.findall(tight(text)))})
    if each := re.search(rf"每小[题问](?:满分)?各?{_AMOUNT}分", tight(draft.heading_note)):
        readings.append(dict.fromkeys(numbers, float(each[1])))
    for answer in answers:
        heads = {n: cues.head_points(answer[p.text_start :])[0] for n, p in cues.split_parts(answer, numbers).items()}
        readings.append({number: points or 0 for number, points in heads.items()})
    for points in readings:
        is_whole = len(labels) > 1 and set(points) == set(labels) and all(points.values())
        if is_whole and sum(points.values()) == (draft.points or sum(points.values())):
            draft.points = sum(points.values())
            return {label: points[number] for number, label in labels.items()}
    return {}
