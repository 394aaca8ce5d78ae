"""SymbolBench's rows as questions, and their prompts."""

import itertools
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.documents import Row, read_rows
from ...files.storage import json_bytes
from ...files.tables import plain_name
from ...grading.keys import read_key
from ...questions.figures import Figures, picture_folder, with_stored_pictures
from ...questions.values import is_missing, read_list, read_string
from ...records import BLANK, CHOICE, OPEN, Paper, Picture, Prompt, Question, Source
from ...terminal import some
from ..files import distinct, interleave, optional, required, spelled
from . import layouts
from .marks import DIAGNOSIS, MARKING, PAIRS, SENTENCE, VALUE, plain, read_pairs

DOMAINS = ("language", "chemistry", "physics", "math", "culture")
PREDICTIONS = "predictions.jsonl"
RESULT_FIELDS = ("prediction", "model_output", "correct", "sample")

_NAMES = {
    "id": ("id", "question_id", "qid", "uid", "idx", "index"),
    "question": ("question", "problem", "prompt", "query", "instruction", "题目", "问题"),
    "answer": ("answer", "ground_truth", "gt", "gold", "label", "target", "idiom", "word", "答案", "成语"),
    "image": ("image", "images", "image_path", "image_name", "image_file", "img", "img_path", "file_name", "图片"),
    "level": ("level", "difficulty"),
    "task_type": ("task_type", "task", "type"),
    "domain": ("domain", "subject"),
    "options": ("options", "choices"),
    "subset": ("subset", "culture_subset"),
    "emoji": ("emoji", "emojis", "表情"),
}
_DOMAIN_ALIASES = {"chem": "chemistry", "maths": "math", "mathematics": "math", "emoji": "culture"}
_TASK_WORDS = {
    MARKING: r"(?<!\d)1(?!\d)|fake|unreal|nonexist|mark",
    PAIRS: r"(?<!\d)2(?!\d)|misspel|miswrit|pair|json",
    SENTENCE: r"(?<!\d)3(?!\d)|sentence|correct",
}
_MOST_LACKING = 0.1  # the share of an emoji workbook's pictures that may be absent, if the folder is the right one
_SHEET = re.compile(r", sheet (.+), row \d+$")


def domain_of(source: Source) -> str:
    given = source.options.get("domain") or ("culture" if {"xlsx", "culture_subset"} & source.options.keys() else "")
    return spelled(given, DOMAINS, "--domain", _DOMAIN_ALIASES) if given else ""


def data_path(source: Source) -> str | None:
    given = [path for path in (source.json_path, source.options.get("xlsx"), source.dataset) if path]
    if len(given) > 1:
        raise InputError("Give SymbolBench one of --json, --xlsx and --dataset.")
    return str(given[0]) if given else None


def read_items(path: Path, source: Source, paper_dir: Path) -> Paper:
    names = _column_names(source.options.get("field") or ())
    if path.is_dir() or (source.dataset and not path.exists()):
        from ...questions.hub import read_dataset

        rows, revision = read_dataset(str(path), source.split or "test")
    else:
        is_typed, columns = path.name != PREDICTIONS, [name for group in names.values() for name in group]
        rows, revision = layouts.emoji_rows(path) or read_rows(path, latex=is_typed, columns=columns), None
        rows = rows if is_typed else _without_further_samples(rows)
    if not rows:
        raise InputError(f"{path} holds no questions. Check the path.")
    beside, given = path if path.is_dir() else path.parent, source.options.get("images_dir")
    if given and not Path(given).is_dir():
        raise InputError(f"--images-dir {given} is not a folder. Check the path.")
    _check_mapping(source.options.get("field") or (), rows)
    items = list(layouts.with_usual_fields(rows, path))
    pictures = [name for _, usual in items for name in usual.get("image", ())]
    folder = Path(given) if given else layouts.folder_of_pictures(beside, pictures)
    figures = Figures([*([folder] if folder else []), beside, beside / "images", paper_dir])
    placed = []
    for position, (row, usual) in enumerate(items, 1):
        if "image" in usual:
            usual["image"] = [layouts.with_suffix(name, folder) for name in usual["image"]]
        placed.append((row, _question(row, usual, position, names, source, figures)))
    questions = distinct(placed)
    is_emoji_workbook = path.suffix.lower() == ".xlsx" and pictures
    return Paper(path.stem, _noting_absent_pictures(questions, folder) if is_emoji_workbook else questions, revision)


def _without_further_samples(rows: Sequence[Row]) -> list[Row]:
    """A file of predictions repeats a question for each of its samples."""
    seen, firsts = set(), []
    for row in rows:
        if not (row.fields.get("sample") and signature(row.fields) in seen):
            firsts.append(row)
        seen.add(signature(row.fields))
    return firsts


def signature(fields: Mapping[str, Any]) -> bytes:
    """What a question has in common with the lines of `predictions.jsonl` that repeat it."""
    given = [(name, value) for name, value in fields.items() if name not in RESULT_FIELDS and value is not None]
    return json_bytes(sorted(given, key=lambda pair: pair[0]))


def _noting_absent_pictures(questions: tuple[Question, ...], folder: Path | None) -> tuple[Question, ...]:
    """The authors' folders lack a few. Every subset has a 1.jpg, so a folder that lacks many is another's."""
    if not folder:
        return questions  # marking needs no pictures, and solving will stop at the first
    sound = [question for question in questions if not question.damage]
    absent = {question.id for question in sound if not all(Path(path).is_file() for path in question.images)}
    if len(absent) > max(1, _MOST_LACKING * len(sound)):
        raise InputError(
            f"{folder} lacks {len(absent)} of the workbook's {len(sound)} pictures, so it may be another subset's. "
            "Name the right folder with --images-dir."
        )
    return tuple(replace(one, damage="its picture is absent") if one.id in absent else one for one in questions)


def _column_names(mapping: Sequence[str]) -> dict[str, tuple[str, ...]]:
    names: dict[str, tuple[str, ...]] = dict(_NAMES)
    for pair in mapping:
        name, _, column = pair.partition("=")
        if not column:
            raise InputError(f"--field {pair} names no column. Write it as name=column, such as answer=gold.")
        names[spelled(name, list(_NAMES), "The name in --field")] = (column,)
    return names


def _check_mapping(mapping: Sequence[str], rows: Sequence[Row]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row.fields))
    for pair in mapping:
        if plain_name(pair.partition("=")[2]) not in map(plain_name, columns):
            raise InputError(f"--field {pair}: there is no such column. The columns found are {some(columns, 30)}.")


def _question(
    row: Row,
    usual: Mapping[str, Any],
    position: int,
    names: Mapping[str, Sequence[str]],
    source: Source,
    figures: Figures,
) -> Question:
    own = with_stored_pictures(row.fields, picture_folder())
    own = {name: None if is_missing(value) else value for name, value in own.items() if name not in RESULT_FIELDS}
    row = Row(row.place, {**own, **usual})
    columns = {plain_name(name): name for name, value in row.fields.items() if value is not None}
    column = {
        field: next((columns[name] for name in map(plain_name, accepted) if name in columns), accepted[0])
        for field, accepted in names.items()
    }

    def text(field: str) -> str:
        return optional(row, column[field], read_string)

    def need(field: str, cure: str = "") -> str:
        shown = row if column[field] in usual else Row(row.place, own)  # its message lists the file's own columns
        return required(shown, column[field], _read_answer, cure or f"Add it, or name it with --field {field}=COLUMN")

    given = text("domain")
    if "file_domain" in usual and "domain" not in own:  # there `subject` is a topic, such as Optics
        given = domain_of(source) or usual["file_domain"]
    given = given or domain_of(source) or need("domain", "Add it, or give --domain")
    domain = spelled(given, DOMAINS, f"{row.place}: the domain", _DOMAIN_ALIASES)
    lacks_key = domain == "culture" and bool(usual) and not text("answer")  # the authors' workbooks have such rows
    key = "" if lacks_key else need("answer")
    task = _language_task(row, text("task_type"), text("level")) if domain == "language" else domain
    if domain == "physics":
        task = usual.get("form") or ("physics" if read_key([key]) else VALUE)
    if task == PAIRS and read_pairs(key) is None:
        raise InputError(f'{row.place}: the answer is not a list of pairs. Write [{{"wrong": "…", "right": "…"}}].')
    images = optional(row, column["image"], figures.paths)
    words = "\n".join(filter(None, [text("question"), text("emoji"), optional(row, column["options"], _read_options)]))
    if not (images or (words and domain in ("culture", "physics", "math"))):
        need("image")
    if not words and domain in ("physics", "math") and column["question"] not in own:
        need("question")
    sheet = _SHEET.search(row.place)
    place, subset = sheet[0][2:] if sheet else row.place.rpartition(", ")[2], ""
    if domain == "culture":
        subset = text("subset") or (sheet[1] if sheet else text("task_type"))
    name = text("id") or f"{domain}_{position:04d}"
    return Question(
        id=f"{sheet[1]}_{name}" if sheet and text("id") else name,  # each sheet may count from 1
        text=words,
        answer=(key,) if key else (),
        kind={"physics": CHOICE, DIAGNOSIS: OPEN}.get(task, BLANK),
        kind_raw=text("task_type"),
        point_value=1.0,
        subject=domain,
        solution=usual.get("reference", ""),
        images=images,
        damage="it has no key" if lacks_key else "",
        id_is_generated=not text("id"),
        extra={"task": task, "level": text("level"), "culture_subset": subset, "row": place, "source": own}
        | {name: usual[name] for name in ("chinese", "tolerance", "listed") if name in usual},
    )


def _language_task(row: Row, task_type: str, level: str) -> str:
    """The three tasks are the three levels, so the level tells where the type does not."""
    for word in (task_type, level):
        for task, pattern in _TASK_WORDS.items():
            if re.search(pattern, word, re.IGNORECASE):
                return task
    raise InputError(
        f'{row.place}: "task_type" does not say which language task this is. The columns found are '
        f"{some(list(row.fields), 30)}. Write 1, 2 or 3 there, or name the column with --field task_type=COLUMN."
    )


def _read_answer(value: Any) -> str:
    """Pairs and atom counts may be JSON values."""
    if isinstance(value, dict):  # parquet gives every row every atom, with null for those that it lacks
        value = {name: count for name, count in value.items() if count is not None}
    elif not isinstance(value, list):
        return read_string(value)
    elif len(value) == 1 and isinstance(value[0], str | int | float):
        return read_string(value[0])
    return json.dumps(value, ensure_ascii=False)


def _read_options(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{letter}. {read_string(option)}" for letter, option in value.items() if option is not None)
    options = list(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", read_list(value), strict=False))
    is_lettered = len(options) == 1 or all(re.match(rf"\(?{letter}[.)．、:：]", option) for letter, option in options)
    return "\n".join(option if is_lettered else f"{letter}. {option}" for letter, option in options)


# Prompts

_PLACEHOLDER = re.compile(r"<image[ _](\d{1,2})>")
_TASKS = {
    "en": {
        MARKING: "Copy the sentence in the picture. Write X in place of each character that does not exist, and "
        "leave every other character as it is written. Reply with the sentence alone.",
        PAIRS: "Some characters in the pictured sentence may be real characters used in place of the right ones. "
        'List them as JSON, [{"wrong": "...", "right": "..."}], or [] if there are none. Reply with the JSON alone.',
        SENTENCE: "Correct every wrongly written character in the pictured sentence, and change nothing else. "
        "Reply with the corrected sentence alone.",
        "chemistry": "Count the atoms of each element in the structure in the picture. End with the counts in a "
        r"box, in the form \boxed{C: 2, H: 6, O: 1}.",
        "physics": r"Answer the multiple-choice question, using the diagram. End with the letter in \boxed{}.",
        VALUE: r"Solve the problem. End with the final answer in \boxed{}.",
        DIAGNOSIS: "Answer the question about the diagram. Name each error, and say where it is.",
        "math": r"Solve the problem. End with the final answer in \boxed{}.",
        "culture": r"The emoji spell {target}, by their meanings or their sounds. End with it in \boxed{}.",
    },
    "zh": {
        MARKING: "请抄写图中的句子。凡是不存在的字，用 X 代替；其余的字照原样抄写。只回复这个句子。",
        PAIRS: '图中的句子可能有别字。请用 JSON 列出，格式为 [{"wrong": "别字", "right": "正字"}]，没有则回复 []。'
        "只回复 JSON。",
        SENTENCE: "请改正图中句子里所有的错别字，其余内容不要改动。只回复改正后的句子。",
        "chemistry": r"请数出图中结构里每种元素的原子个数，最后按 \boxed{C: 2, H: 6, O: 1} 的格式给出结果。",
        "physics": r"请结合图示回答这道选择题，最后把选项字母写在 \boxed{} 里。",
        VALUE: r"请解答这道题，最后把答案写在 \boxed{} 里。",
        DIAGNOSIS: "请回答关于这幅图的问题。指出每一处错误，并说明它的位置。",
        "math": r"请解答这道题，最后把答案写在 \boxed{} 里。",
        "culture": r"这些表情符号用含义或读音表示{target}。请猜出它，最后把它写在 \boxed{} 里。",
    },
}
# By the words in a subset's name; the first that fits counts.
_TARGETS = (
    (("chinese", "4"), {"en": "a Chinese idiom of four characters", "zh": "一个四字成语"}),
    (("chinese",), {"en": "a Chinese idiom", "zh": "一个中文成语或俗语"}),
    (("english", "word"), {"en": "an English word", "zh": "一个英文单词"}),
    (("english",), {"en": "an English idiom", "zh": "一条英文习语"}),
    ((), {"en": "a Chinese or English idiom or word", "zh": "一个中文或英文的成语或单词"}),
)
_LABELS = {"en": ("Example:", "Answer: ", "Now this one:"), "zh": ("示例：", "答案：", "现在请回答：")}


def examples_for(question: Question, paper: Paper, shots: int) -> list[Question]:
    """The first questions of the same subset that do not give this one's answer away."""
    if question.subject != "culture" or not shots:
        return []
    others = (
        other
        for other in paper.questions
        if (other.subject, other.extra["culture_subset"]) == ("culture", question.extra["culture_subset"])
        and not other.damage
        and plain(other.answer[0]).casefold() != plain("".join(question.answer)).casefold()
        and (other.text, other.images) != (question.text, question.images)
    )
    examples = list(itertools.islice(others, shots))
    if len(examples) < shots:
        raise InputError(f"--shot {shots}: the subset of {question.id} has only {len(examples)} others. Give fewer.")
    return examples


def build_prompt(question: Question, examples: list[Question], subset: str, language: str) -> Prompt:
    target = next(names for words, names in _TARGETS if all(word in subset.lower() for word in words))
    task = _TASKS[language][question.extra["task"]].replace("{target}", target[language])
    example, answer, now = _LABELS[language]
    parts: list[str | Picture] = [task]
    for other in examples:
        parts += [example, *_shown(other, language), rf"{answer}\boxed{{{other.answer[0]}}}"]
    merged: list[str | Picture] = []
    for part in [*parts, *([now] if examples else []), *_shown(question, language)]:
        if merged and isinstance(part, str) and isinstance(merged[-1], str):
            merged[-1] += f"\n\n{part}"
        else:
            merged.append(part)
    return Prompt("", tuple(merged))


def question_text(question: Question, language: str) -> str:
    return str(question.extra.get("chinese", question.text) if language == "zh" else question.text)


def _shown(question: Question, language: str) -> Sequence[str | Picture]:
    text = question_text(question, language)
    if _PLACEHOLDER.search(text):
        return interleave(text, question.images, _PLACEHOLDER)
    return [*(Picture((path,)) for path in question.images), *filter(None, [text])]
