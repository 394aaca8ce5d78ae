"""The sheet on which a person marks the drawn replies: written as CSV, xlsx or an offline page, and read back."""

import codecs
import contextlib
import itertools
import math
import re
import string
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from ..files.documents import read_rows
from ..files.storage import replacing, write_atomically
from ..files.tables import Row, plain_name
from ..grading import answer_text, choice_key, key_parts
from ..grading.choices import reader_mark
from ..grading.keys import written_parts
from ..grading.steps import earns_by_working, steps_from_mark
from ..grading.votes import award
from ..questions.figures import with_figures_named
from ..questions.local import is_total
from ..records import MarkingOptions, Question, Reading, Referral, Step
from ..terminal import some
from ..typesetting import SCREEN_STYLE, figure_url, render_document
from .audit import STEPS, Judged, Kind, out_of
from .corrections import WITHDRAW, typed_number, typed_text
from .results import Method
from .text import CELL_LIMIT, csv_text, legible

SUFFIXES = (".csv", ".xlsx", ".html")
GENERATOR = "livek12bench audit"
WEB = Path(__file__).with_name("web")
_CODE = re.compile(r"([FS])-?([0-9a-f]{10})", re.IGNORECASE)
_NUMBERLIKE = re.compile(r"(?!(?:0|[1-9]\d{0,9})$)(?=.*\d)[\d .,:/%()eE+-]{1,30}")  # Excel would show 1/2 as a date
_PIECE = CELL_LIMIT // 2 - 1  # characters: a spreadsheet counts some as two, and a guard may come first
_WIDTHS = {"row": 5, "code": 14, "id": 14, "instructions": 26, "key": 24, "out_of": 7, "points": 8, "note": 24}

Cell = str | float | None


@dataclass(frozen=True)
class SheetRow:
    """All that the person is shown. It has no judge's mark and no model's name."""

    code: str
    question: Question
    scheme: tuple[Step, ...]
    reply: str
    instructions: str
    out_of: float
    points: float | None  # what a person gave earlier
    note: str


def sheet_row(judged: Judged, kind: Kind, method: Method, models: Collection[str]) -> SheetRow:
    script, question = judged.script, judged.script.question
    assert script.reply
    reply = _without_names(answer_text(script.reply.text, question.text), question, models)
    scheme, instructions = kind.scheme_of(script).steps, _instructions(question, kind, method, out_of(script))
    note = mark.note if (mark := script.audit_mark(judged.code)) else ""
    return SheetRow(judged.code, question, scheme, reply, instructions, out_of(script), judged.points, note)


def _without_names(reply: str, question: Question, models: Collection[str]) -> str:
    """A reply may name its model. A name that could be a word or a symbol, such as `base` or `m1`, has to stay."""
    for name in sorted({model.rpartition("/")[2] for model in models}, key=len, reverse=True):
        is_distinct = len(name) > 3 and re.search("[A-Za-z]{2}", name) and re.search(r"[-\d]", name)
        if is_distinct and name.lower() not in f"{question.text} {question.solution}".lower():
            reply = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", "[model]", reply, flags=re.IGNORECASE)
    return reply


def _instructions(question: Question, kind: Kind, method: Method, most: float) -> str:
    """The rule that the judges were given, or the two would be marking different things."""
    if kind is STEPS and earns_by_working(question):
        return (
            "Mark the STEPS: give the sum of the points that the working earns by the marking scheme. Another valid "
            "method earns the same. A right final answer from wrong working does not earn the steps."
        )
    lead = "Mark the FINAL ANSWER, with no marks for steps."
    if choice_key(question):
        credit = "".join(_partial_credit(question, kind, method))
        return f"{lead} Give {most:g} if it chooses exactly the key's options, {credit}and otherwise 0."
    if kind is STEPS and question.marking_scheme:
        return f"{lead} Add up the points of the blanks that are right, by the marking scheme."
    if (parts := len(key_parts(question))) == 1:
        return f"{lead} Give {most:g} if it is right, or proves what is asked, and otherwise 0."
    scale = ", ".join(f"{round(award(most, right, parts), 2):g} for {right}" for right in range(parts, 0, -1))
    return f"{lead} Count the parts that are right, or proved, and give {scale}, and 0 for none."


def _partial_credit(question: Question, kind: Kind, method: Method) -> Iterator[str]:
    """Each choice that earns some of the points, by the run's --partial-credit or, for steps, by the paper."""
    rule = re.search(r"partial credit (\w+)", " ".join(method.protocol))
    options, key = MarkingOptions(partial_credit=rule[1] if rule else "none"), sorted(choice_key(question) or ())
    others = [letter for letter in string.ascii_uppercase if letter not in key]
    for wrong, right in itertools.product(range(3), range(1, len(key) + 1)):
        reading = Reading("", "".join(sorted(key[:right] + others[:wrong])), "")
        mark = reader_mark(question, Referral("", "", ()), reading, options)
        earned = steps_from_mark(question, mark) if kind is STEPS else mark
        if earned and earned.points and not mark.correct:
            yield f"{earned.points:g} for {right} right and {wrong} wrong, "


# Writing


def check_replaceable(path: Path) -> None:
    """Only a sheet of ours that nobody has written in may be replaced. A page's entries are in the browser."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"--output {path.name} must end with one of {', '.join(SUFFIXES)}.")
    if not path.exists() or (path.is_file() and (not path.stat().st_size or _is_page(path))):
        return
    with contextlib.suppress(InputError):
        rows = read_rows(path, columns=("code", "points"))
        own = ("row", "code", "id", "instructions", "question", "key", "solution", "markingscheme", "reply", "outof")
        filled = (plain_name(name) for row in rows for name, cell in row.fields.items() if cell is not None)
        if read_sheet(path) and all(name.startswith(own) for name in filled):
            return
    raise InputError(
        f"{path} is filled in, or is no audit sheet, so it was left as it is. Give --output another name. "
        f"If you store its marks first, with metric --audit {path.name}, the new sheet has them too."
    )


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return f'name="generator" content="{GENERATOR}"'.encode() in file.read(4096)


def write_sheet(path: Path, rows: Sequence[SheetRow], kind: Kind) -> None:
    header, cells = _grid(rows)
    if path.suffix.lower() == ".html":
        _write_page(path, rows, kind, header, cells)
    elif path.suffix.lower() == ".xlsx":
        _write_workbook(path, header, cells)
    else:
        lines = "\r\n".join([_csv_line(header), *map(_csv_line, cells), ""])
        write_atomically(path, codecs.BOM_UTF8 + lines.encode())  # Excel needs the mark to read UTF-8


def _grid(rows: Sequence[SheetRow]) -> tuple[list[str], list[list[Cell]]]:
    """A text that is too long for a cell goes on in the next: reply, reply_2, and so on."""
    texts = [{name: _pieces(legible(text)) for name, text in _texts(row).items()} for row in rows]
    columns = [(name, place) for name in texts[0] for place in range(max(len(own[name]) for own in texts))]
    names = [f"{name}_{place + 1}" if place else name for name, place in columns]
    cells: list[list[Cell]] = []
    for number, (row, own) in enumerate(zip(rows, texts, strict=True), 1):
        pieces = [own[name][place] if place < len(own[name]) else "" for name, place in columns]
        cells.append([number, row.code, *pieces, row.out_of, row.points, legible(row.note)])
    return ["row", "code", *names, "out_of", "points", "note"], cells


def _texts(row: SheetRow) -> dict[str, str]:
    question, parts = row.question, written_parts(row.question)
    steps = (f"{step.part} {' '.join(step.criterion.split())} ({step.points:g} points)".strip() for step in row.scheme)
    return {
        "id": question.id,
        "instructions": row.instructions,
        "question": with_figures_named(question.text),
        "key": "\n".join(f"Part {number}: {part}" for number, part in enumerate(parts, 1)) if parts[1:] else parts[0],
        "solution": question.solution,
        **({"marking_scheme": "\n".join(steps)} if row.code.startswith(STEPS.letter) else {}),
        "reply": row.reply,
    }


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE] for start in range(0, len(text) or 1, _PIECE)]


def _csv_line(cells: Sequence[Cell]) -> str:
    def field(cell: Cell) -> str:
        if not isinstance(cell, str):
            return "" if cell is None else f"{cell:.15g}"
        text = f"'{cell}" if _NUMBERLIKE.fullmatch(cell) else csv_text(cell)
        return text if re.fullmatch(r"[\w-]*", text) else '"' + text.replace('"', '""') + '"'

    return ",".join(map(field, cells))


def _write_workbook(path: Path, header: Sequence[str], cells: Sequence[Sequence[Cell]]) -> None:
    import openpyxl
    from openpyxl.styles import Alignment

    from .workbook import BOLD, HEADER_FILL, OVERRIDE_FILL, put

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "audit", "C2"
    for column, name in enumerate(header, 1):
        title = put(sheet, 1, column, name)
        title.font, title.fill = BOLD, HEADER_FILL
        width = _WIDTHS.get(name, 80 if name.startswith("reply") else 45)
        sheet.column_dimensions[openpyxl.utils.get_column_letter(column)].width = width
        for number, line in enumerate(cells, 2):
            cell = put(sheet, number, column, None if line[column - 1] == "" else line[column - 1])
            cell.alignment = Alignment(vertical="top", wrap_text=True)
            if name == "points":
                cell.fill = OVERRIDE_FILL
            elif name == "note":
                cell.number_format = "@"
    with replacing(path) as file:
        book.save(file)


def _write_page(
    path: Path, rows: Sequence[SheetRow], kind: Kind, header: Sequence[str], cells: Sequence[Sequence[Cell]]
) -> None:
    """The page saves the same CSV, so each row comes with the start of its line."""
    figures = list(dict.fromkeys(image for row in rows for image in row.question.images))
    shown = [
        {
            "code": row.code,
            "id": row.question.id,
            "instructions": row.instructions,
            "question": row.question.text,
            "figures": [[Path(image).name, figures.index(image)] for image in row.question.images],
            "key": written_parts(row.question),
            "solution": row.question.solution,
            "scheme": [vars(step) for step in row.scheme],
            "reply": row.reply,
            "most": row.out_of,
            "stored": {"points": "" if row.points is None else f"{row.points:g}", "note": row.note},
            "line": _csv_line(line[:-2]),
        }
        for row, line in zip(rows, cells, strict=True)
    ]
    saved_as = path.with_suffix(".csv").name
    sheet = {"rows": shown, "figures": list(map(figure_url, figures)), "header": _csv_line(header), "name": saved_as}
    page = WEB / "audit.html", [WEB / "audit.js"], [SCREEN_STYLE, WEB / "audit.css"]
    with replacing(path) as file:
        file.writelines(render_document(*page, generator=GENERATOR, kind=kind.name, sheet=sheet))


# Reading


@dataclass(frozen=True)
class Entry:
    """A row as it came back. Empty `points` leave a stored mark as it is."""

    place: str
    code: str
    points: float | None
    withdraws: bool
    note: str
    out_of: float | None


def is_sheet(rows: Sequence[Row]) -> bool:
    return any(_code(_cells(row).get("code", "")) for row in rows[:5])


def read_sheet(path: Path) -> list[Entry]:
    if path.is_file() and _is_page(path):
        raise InputError(
            f"{path} is the page, whose entries are in the browser. Press Save CSV on it, and name that file."
        )
    entries: dict[str, Entry] = {}
    for row in read_rows(path, columns=("code", "points", "out_of"), noun="row"):
        cells = _cells(row)
        if lacking := [name for name in ("code", "points") if name not in cells]:
            raise InputError(
                f"{path} has no column {some(lacking)}; it has {some(list(row.fields), 20)}. "
                "Fill in a sheet that `livek12bench audit` wrote, and keep its columns' names."
            )
        if not (code := _code(cells["code"])):
            if typed_number(cells["points"]) is not None and not is_total(row):
                raise InputError(f"{row.place} has points, but {cells['code']!r:.40} is no code. Restore its code.")
            continue
        entry = _entry(row.place, code, cells)
        earlier = entries.get(code, entry)
        said = {(one.points, one.withdraws) for one in (earlier, entry)} - {(None, False)}
        if len(said) > 1:
            raise InputError(f"{earlier.place} and {entry.place} give {code} different points. Remove one.")
        entries[code] = earlier if (earlier.points, earlier.withdraws) in said else entry
    if not entries:
        raise InputError(f"{path} has no row with a code. Fill in a sheet that `livek12bench audit` wrote.")
    return list(entries.values())


def _cells(row: Row) -> dict[str, str]:
    return {plain_name(name): typed_text(cell) for name, cell in row.fields.items()}


def _code(text: str) -> str | None:
    found = _CODE.fullmatch(re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text)))
    return f"{found[1].upper()}-{found[2].lower()}" if found else None


def _entry(place: str, code: str, cells: Mapping[str, str]) -> Entry:
    typed = cells["points"]
    points, withdraws = typed_number(typed), typed.lower() == WITHDRAW
    if typed and points is None and not withdraws:
        raise InputError(f"{place}: points is {typed!r:.40}. Write a number, such as 2.5, or leave the cell empty.")
    return Entry(place, code, points, withdraws, cells.get("note", ""), typed_number(cells.get("outof", "")))


def checked(entry: Entry, most: float) -> Entry:
    if entry.out_of is not None and not math.isclose(entry.out_of, most, abs_tol=0.01):
        raise InputError(
            f"{entry.place}: out_of is {entry.out_of:g}, but {entry.code} is out of {most:g}. If only some columns "
            "were sorted, undo that. Otherwise restore out_of, and give the points on that scale."
        )
    if not 0 <= (entry.points or 0) <= most + 0.005:
        raise InputError(f"{entry.place}: {entry.points:g} points are impossible. Give from 0 to {most:g}.")
    return replace(entry, points=entry.points and min(entry.points, most))  # 0.67 is full marks of 2/3
