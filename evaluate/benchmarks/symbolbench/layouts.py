"""The files in the repositories of SymbolBench's authors, which are older than the paper and have other fields.

Eternity-gaga/Multimodal_Symbol has physics and mathematics, and Eternity-gaga/Emoji2Idiom has culture.
"""

import contextlib
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.tables import Row
from ...grading import find_boxes
from ...questions.values import read_lines, read_list, read_string, typed_list
from ...terminal import some
from ..files import optional
from .marks import DIAGNOSIS, VALUE

_ERROR_CODES = ("SP", "CD", "OL", "CE", "MP", "FM", "FE", "FD", "DA")  # kinds of error in a diagram, not options
_SUFFIXES = ("", ".png", ".jpg", ".png.jpg")  # an `image_id` may lack its suffix
_PICTURE_NAME = re.compile(r".+\.(?:png|jpe?g)", re.IGNORECASE)
_LISTED_OPTIONS = re.compile(r"\| ?选项 ?(\[.*\])$")  # without letters; the key is the value of one
_SUBSET_OF_WORKBOOK = {
    "chengyu": "Chinese_idiom_4",
    "chengyu_fei4": "Chinese_idiom_multi",
    "idiom": "English_idiom",
    "word": "English_word",
}


def emoji_rows(path: Path) -> list[Row]:
    """A workbook with no header, in which column A names the picture and C is the key. Empty for any other file."""
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        raise InputError(f"{path} is an archive. Unpack it, and give the workbook or the JSON file that is inside.")
    if path.suffix.lower() != ".xlsx" or not zipfile.is_zipfile(path):
        return []
    from ...files.workbooks import workbook_sheets

    first_sheet, _ = next(iter(workbook_sheets(path).values()))
    lines = [(number, [*cells, None, None]) for number, cells in first_sheet]
    if all(cell is None or re.fullmatch(r"Column\d+", str(cell)) for cell in lines[0][1]):
        del lines[0]
    if not (lines and _PICTURE_NAME.fullmatch(str(lines[0][1][0]))):
        return []
    folders = [folder.name for folder in path.absolute().parents if folder.name in _SUBSET_OF_WORKBOOK.values()]
    subset = _SUBSET_OF_WORKBOOK.get(path.stem) or next(iter(folders), None)
    return [
        Row(f"{path}, row {number}", {"image_id": cells[0], "answer": cells[2], "domain": "culture", "subset": subset})
        for number, cells in lines
    ]


def with_usual_fields(rows: Sequence[Row], path: Path) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Each question's own fields, and what they mean in the usual ones. The second is empty for any other layout."""
    seen: Counter[str] = Counter()
    for row in (single for whole in rows for single in _one_for_each_pair(whole)):
        if "QA_pair" in row.fields:
            usual = _mathematics(row)
        elif _has_the_physics_fields(row.fields):
            usual = _physics(row, path)
        elif row.fields.get("domain") == "culture" and "image_id" in row.fields:
            picture = optional(row, "image_id", read_string)
            usual = {"id": f"{row.fields.get('subset') or 'culture'}_{Path(picture).stem}", "image": [picture]}
        else:
            usual = {}
        if "QA_pair" in row.fields and usual["id"]:  # a picture is its id, and may serve several questions
            seen[name := usual["id"]] += 1
            usual["id"] = f"{name}_{seen[name]}" if seen[name] > 1 else name
        yield row, {name: value for name, value in usual.items() if value}


def _has_the_physics_fields(fields: dict[str, Any]) -> bool:
    names = fields.keys()
    is_theirs = names & {"question_en", "question_zh"} and names & {"image_1", "image_id", "solution_en", "context"}
    return bool(is_theirs) and "question" not in names and not isinstance(fields.get("answer"), dict)


def _one_for_each_pair(row: Row) -> list[Row]:
    if "QA_pair" not in row.fields:
        return [row]
    pairs = row.fields["QA_pair"]
    if not (pairs and isinstance(pairs, list) and all(isinstance(pair, dict) for pair in pairs)):
        raise InputError(f'{row.place}: "QA_pair" is not a list of questions. Write [{{"question_en": "…", …}}].')
    return [Row(row.place, {**row.fields, "QA_pair": [pair]}) for pair in pairs]


def _mathematics(row: Row) -> dict[str, Any]:
    pair = Row(row.place, row.fields["QA_pair"][0])
    picture = optional(row, "image_id", read_string) or optional(row, "id", read_string)
    boxes = find_boxes(optional(pair, "solution_zh", read_string))
    listed = _LISTED_OPTIONS.search(optional(pair, "condition_en", read_string))
    return {
        **_texts(pair, "condition_{}"),
        "id": picture,
        "domain": "math",
        "listed": typed_list(listed[1]) if listed else [],
        "image": [picture] if picture else [],
        "answer": ", ".join(optional(pair, "answer_zh", read_list)) or next(iter(boxes), ""),
    }


def _physics(row: Row, path: Path) -> dict[str, Any]:
    picture, key = optional(row, "image_id", read_string), optional(row, "answer", read_list)
    numbered = [optional(row, f"image_{number}", read_string) for number in range(1, 10)]
    usual = {
        **_texts(row, "context"),
        "id": optional(row, "id", read_string) or picture,
        "file_domain": "chemistry" if "chem" in path.name.lower() else "physics",
        "image": list(filter(None, [picture, *numbered])),
        "answer": ", ".join(key),
        "level": optional(row, "level", read_string).removeprefix("level"),
        "tolerance": optional(row, "error", read_string),
    }
    written = row.fields.get("answer")
    if written in _ERROR_CODES and (described := optional(row, "solution_zh", read_string)):
        return usual | {"form": DIAGNOSIS, "answer": described, "reference": ""}  # the question never names the codes
    is_list = isinstance(written, list) or (isinstance(written, str) and typed_list(written) != [written])
    return usual | {"form": VALUE if is_list else ""}


def _texts(row: Row, before: str) -> dict[str, str]:
    """The English text is the question whatever `--prompt-lang` is, so that every stage finds the same replies."""

    def text(language: str) -> str:
        question = optional(row, f"question_{language}", read_string)
        return question and "\n".join(filter(None, [optional(row, before.format(language), read_string), question]))

    solutions = (optional(row, f"solution_{language}", read_list) for language in ("en", "zh"))
    return {
        "question": text("en") or text("zh"),
        "chinese": text("zh"),
        "reference": read_lines(next(filter(None, solutions), [])),
    }


def folder_of_pictures(beside: Path, names: Sequence[str]) -> Path | None:
    """The folder, of those beside the file, that has most of these pictures."""
    counts: Counter[Path] = Counter()
    for folder in [beside, *filter(Path.is_dir, beside.glob("*"))] if names else ():
        with contextlib.suppress(OSError):
            files = {file.name for file in folder.iterdir()}
            counts[folder] = sum(any(name + suffix in files for suffix in _SUFFIXES) for name in names)
    best = [folder for folder, count in (+counts).items() if count == max(counts.values())]
    if len(best) > 1:
        raise InputError(f"{some(sorted(map(str, best)))} have the same pictures. Choose one with --images-dir.")
    return best[0] if best else None


def with_suffix(name: str, folder: Path | None) -> str:
    return next((name + suffix for suffix in _SUFFIXES if folder and (folder / (name + suffix)).is_file()), name)
