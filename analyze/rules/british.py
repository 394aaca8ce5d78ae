"""Rewrites a British structured paper and its mark scheme in the forms that the other rules read.

Such a paper has bare numbers, and closes each part with its marks, as "[3]". Its mark scheme is a table whose rows
earn codes such as M1 and A1. Every line keeps its number, so a table's line becomes several, joined by line breaks.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .cues import BEFORE_CODES, MARK_CODES, OTHER_METHOD, code_points, read_marker, read_tag
from .headings import is_answers_title
from .wording import CJK, plain

_MARKS = re.compile(
    r"(?:\[(?:Total:? ?)?\d{1,2}(?: marks?)?\]|\((?:Total .{0,30})?\d{1,2} marks?\))\s*$", re.IGNORECASE
)
_BARE_NUMBER = re.compile(r"\s*(\d{1,2})(?:\s*$| +(?=\([ai]\)|[A-Z]|!\[))")
_BOXED_NUMBER = re.compile(r"\s*([01]) (\d)(?: ?\. ?(\d))?(?: +|$)")
_ANSWER_LINE = re.compile(r"^[.…_ ]{20,}(?=\[|$)")
_DURATION = re.compile(r"\s*\d+ (?:hours?|minutes)")
_BACK_MATTER = re.compile("Additional page|Blank page|Permission to reproduce|End of ", re.IGNORECASE)
_LONGEST_JUMP = 3  # a number beside a figure is easily lost with it

_TITLE = re.compile(r"\bmark(?:ing)? scheme\b(?!.*\.\s*$)", re.IGNORECASE)
_HEADER = re.compile(r"(?:Question|Qu?)(?: Number)? (?:Answers?|Scheme|Solution) Marks?(?: \w+){0,2}")
_TORN_HEADER = re.compile(r"(?:Question )?Answers?(?: Marks)?|Marks Guidance")  # its columns follow one after the other
_COLUMNS = ("question|qu?\\b", "answer|scheme|solution|working|marking instr", "marks?$", "guidance|note|comment|extra")
_LABEL = re.compile(r"(?:0?(\d{1,2})(?:\.(\d)(?= |$))?\.?)? ?((?:\(\w{1,4}\) ?)*)")
_CODES = re.compile(rf"(?:^|(?<=\s))(?<!SC )(?:{MARK_CODES})(?=\s|$)")
_RUNNING_HEAD = re.compile(r"[_ ]*PUBLISHED[_ ]*|.{0,60}Mark Scheme.{0,40}|©.*|Page \d+ of \d+")


@dataclass
class _Row:
    label: str
    answer: str
    marks: str = ""
    guidance: str = ""


def rewritten(lines: Sequence[str], answers_at: int | None) -> list[str]:
    """Any other paper comes back as it is."""
    lines = list(lines)
    first_row = _first_row(lines)
    last_marks = max((at for at in range(first_row) if _MARKS.search(lines[at])), default=0)
    titles = (at for at in range(last_marks, first_row) if len(lines[at]) < 100 and _TITLE.search(lines[at]))
    end = min(answers_at - 1 if answers_at else next(titles, first_row), len(lines))
    if first_row < len(lines):
        has_header = not _CODES.search(lines[first_row]) or bool(_cells(lines[first_row]))
        lines[first_row:] = _mark_scheme(lines[first_row:], has_header)
        if end < first_row and has_header:  # before it stand only notes for examiners
            lines[end:first_row] = ["Mark Scheme", *[""] * (first_row - end - 1)]
    return _with_dotted_numbers(lines[:end]) + lines[end:]


def _with_dotted_numbers(lines: list[str]) -> list[str]:
    closing = [at for at, line in enumerate(lines) if _MARKS.search(line)]
    dotted = sum(bool((marker := read_marker(line)) and not marker.weak) for line in lines)
    if len(closing) < 2 or dotted * 3 > len(closing):
        return lines
    number, is_closed = 0, True
    for at, line in enumerate(lines[: closing[-1] + 1]):
        bare = _BARE_NUMBER.match(line)
        if boxed := _BOXED_NUMBER.match(line):
            whole = int(boxed[1] + boxed[2])
            line = f"{whole}. " * (whole != number) + f"({boxed[3]}) " * bool(boxed[3]) + line[boxed.end() :]
            number = whole
        elif bare and is_closed and 0 < int(bare[1]) - number <= _LONGEST_JUMP:
            follows = (_BARE_NUMBER.match(other) for other in lines[at + 1 :])
            if int(bare[1]) == number + 1 or all(int(one[1]) != number + 1 for one in follows if one):
                number, line = int(bare[1]), f"{bare[1]}. {line[bare.end() :]}"
        lines[at] = line = _ANSWER_LINE.sub("", line) if number or not _DURATION.match(line) else ""
        if number and plain(line) and not _RUNNING_HEAD.fullmatch(line):
            is_closed = bool(_MARKS.search(line))
    is_back_matter = False
    for at in range(closing[-1] + 1, len(lines)):
        is_back_matter = bool(is_back_matter or _BACK_MATTER.match(lines[at])) and not is_answers_title(
            plain(lines[at])
        )
        lines[at] = "" if is_back_matter else _ANSWER_LINE.sub("", lines[at])
    return lines


def _first_row(lines: Sequence[str]) -> int:
    """Where a mark scheme starts: under its header, or else at the first of several lines that end with codes."""
    for at, line in enumerate(lines):
        if _HEADER.fullmatch(plain(line)) or (plain(line) == "Question Answer" and "Marks Guidance" in lines[at:]):
            return at
        if (rows := _cells(line)) and _columns(rows[0]) and any(map(_has_steps, lines[at : at + 40])):
            return at
    if any(re.search(f"[{CJK}]{{4}}", line) for line in lines):  # where A1 and B1 are points of a solid
        return len(lines)
    # "Vitamin B1" may end a line too, so these must be answers, with marks both for method and for accuracy.
    answers = next((at for at, line in enumerate(lines) if read_tag(line) or is_answers_title(plain(line))), len(lines))
    coded = {
        at: one[0]
        for at in range(answers, len(lines))
        for one in _CODES.finditer(lines[at])
        if not lines[at][one.end() :].strip()
    }
    return min(coded) if all(any(code in codes for codes in coded.values()) for code in ("M1", "A1")) else len(lines)


def _has_steps(line: str) -> bool:
    """A table of nothing but letters is a list of keys."""
    return any(
        _CODES.fullmatch(plain(cell)) or re.fullmatch(r"\d+ ?\(\w\).*", cell) for row in _cells(line) for cell in row
    )


def _mark_scheme(lines: Sequence[str], has_header: bool) -> Iterator[str]:
    columns: list[int | None] | None = None
    number, parts, earned, is_torn = 0, "", 0.0, False
    for line in lines:
        words, rows = plain(line), []
        for cells in _cells(line):
            if found := _columns(cells):
                columns, is_torn = found, False
            elif columns and not all(re.fullmatch(r"[\s:-]*", cell) for cell in cells):
                rows.append(_Row(*("" if at is None or at >= len(cells) else cells[at] for at in columns)))
        if has_header and (_HEADER.fullmatch(words) or _TORN_HEADER.fullmatch(words)):
            is_torn = not _HEADER.fullmatch(words)
        elif (
            not _cells(line)
            and words + line.strip()
            and not is_torn
            and not (has_header and _RUNNING_HEAD.fullmatch(words))
        ):
            rows.append(_plain_row(line, number if has_header else None))
        elif _cells(line) and not columns:
            rows.append(_Row("", line))
        written = []
        for row in rows:
            label = _LABEL.match(plain(row.label))
            opening = ""
            if label and label[0]:
                new_number, new_parts = int(label[1] or number), f"({label[2]})" if label[2] else label[3].strip()
                opening = f"{new_number}. " * (new_number != number) + f"{new_parts} " * bool(new_parts)
                opening = "" if (new_number, new_parts) == (number, parts) else opening
                number, parts, earned = new_number, new_parts, 0 if opening else earned
            total = re.fullmatch(r"(?:Total:? ?)?[(\[]?(\d{1,2})(?: marks?)?[)\]]?", plain(f"{row.answer} {row.marks}"))
            if total and not opening and earned and (row.marks or int(total[1]) == earned):
                continue
            marks = plain(row.marks)
            earned = (
                0 if OTHER_METHOD.match(plain(row.answer)) and not row.marks else earned + (code_points(marks) or 0)
            )
            note = f"{BEFORE_CODES}{marks}{BEFORE_CODES}{row.guidance}" * bool(marks)
            written.append(f"{opening}{row.answer}".rstrip() + note)
        yield "\n".join(filter(None, written))


def _plain_row(line: str, number: int | None) -> _Row:
    """`number` is that of the question above, or None where the lines have their own, with full stops."""
    label = _LABEL.match(line.strip())
    has_parts = label and label[1] and (label[3] or (label[2] and line.startswith("0")))
    is_next = (
        label and number is not None and label[1] and int(label[1]) == number + 1 and line[label.end() - 1 :][:1] == " "
    )
    start = label.end() if label and (has_parts or (is_next and not label[2])) else 0
    text = line.strip()[start:]
    if choice := re.fullmatch(r"([A-E]) +\d", text) if start else None:
        return _Row(line.strip()[:start], choice[1])
    runs = list(_CODES.finditer(text))
    codes = (
        runs[-1] if runs and runs[-1].end() == len(text) else next((run for run in runs if number is not None), None)
    )
    if not codes:
        return _Row(line.strip()[:start], text)
    return _Row(line.strip()[:start], text[: codes.start()].strip(), codes[0], text[codes.end() :].strip())


def _columns(header: Sequence[str]) -> list[int | None] | None:
    """Those of the question, the answer, the marks and the guidance."""
    names = [plain(cell).lower() for cell in header]
    found = [next((at for at, name in enumerate(names) if re.match(pattern, name)), None) for pattern in _COLUMNS]
    return None if None in found[:3] else found


def _cells(line: str) -> list[list[str]]:
    """The rows of a table in HTML, or one of Markdown's. What a wide or tall cell covers is empty."""
    if line.lstrip().startswith("|"):
        return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip()[1:].removesuffix("|"))]]
    rows, covered = [], set()
    for down, row in enumerate(re.split(r"<tr\b", line)[1:]):
        cells: list[str] = []
        for cell in re.split(r"<t[dh]\b", row)[1:]:
            attributes, _, text = re.split("</t[dh]>", cell)[0].partition(">")
            while (down, len(cells)) in covered:
                cells.append("")
            spans = dict(re.findall(r"(row|col)span=\"?(\d{1,2})", attributes))
            tall, wide = int(spans.get("row", 1)), int(spans.get("col", 1))
            covered |= {(down + below, len(cells) + right) for below in range(tall) for right in range(wide)}
            cells.append(re.sub(r"<br ?/?>", " ", text).strip())
        rows.append(cells)
    return rows
