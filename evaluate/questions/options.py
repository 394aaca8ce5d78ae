"""Options that stand in columns of their own: they join the question's text, and its key becomes their letters."""

import contextlib
import functools
import itertools
import re
import string
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..files.tables import Row, plain_name
from ..records import CHOICE, UNKNOWN, Question
from .values import extra_key, read_string, typed_json

_LETTERS = string.ascii_uppercase[:10]

_COLUMN = re.compile(r"(option|choice|op|选项|)([a-z]|\d\d?)(选项|)")
_TYPED_LETTERS = re.compile(r"(?:[(\[]?[A-J][)\]]?(?:[\s,;、.&]|and|和)*)+")
_PUNCTUATION = re.compile(r"[\s.、:()\[\]*]")
_LIST = 'Write them as a list, such as ["2 m", "4 m"], or one on each line'

_Options = dict[str, str]  # by letter


def option_keys(fields: Mapping[str, Any]) -> Sequence[str]:
    """The one key that holds a record's options, or else one key for each option, in order."""
    key = extra_key(fields, "options")
    return [key] if key else _lettered_keys(tuple(fields))


def with_options(questions: Sequence[Question], rows: Sequence[Row], editable: bool) -> list[Question]:
    """A key may be a letter, an option's text, or an index from 0 or from 1. The file's keys together show which."""
    joined = list(questions)
    readings: dict[int, dict[str, str]] = {}
    for position, (question, row) in enumerate(zip(questions, rows, strict=True)):
        try:
            options = _read_options(row.fields)
        except ValueError as error:
            joined[position] = replace(question, damage=question.damage or f"its options {error}")
            continue
        if options:
            joined[position] = _with_text(question, options)
            if question.answer and question.kind in (CHOICE, UNKNOWN):
                readings[position] = _key_readings(question.answer, options)
    shared = {"letter", "text", "from 0", "from 1"}.intersection(*filter(None, readings.values()))
    for position, found in readings.items():
        question, keys = joined[position], sorted({found[name] for name in found.keys() & shared or found})
        is_stray_number = not shared and not found.keys() & {"letter", "text"}  # among letters, 0 may mean "unknown"
        if is_stray_number and len(keys) == 1:
            keys = []
        if len(keys) == 1:
            joined[position] = _with_key(question, keys[0], is_as_typed=found.get("letter") == keys[0])
            continue
        key = f'its key "{", ".join(question.answer):.40}"'
        fault = f"{key} may mean option {' or '.join(keys)}" if keys else f"{key} is none of its options"
        if keys and editable:
            raise InputError(f"{rows[position].place}: {fault}, and the other keys do not show which. Use letters.")
        joined[position] = replace(question, damage=question.damage or fault)
    return joined


@functools.lru_cache(maxsize=256)
def _lettered_keys(keys: tuple[str, ...]) -> list[str]:
    """`A`, `option_a`, `选项A` or `choice1`, and those that follow it."""
    found = {match.groups(): key for key in keys if (match := _COLUMN.fullmatch(plain_name(key)))}
    for (before, label, after), key in found.items():
        labels = string.ascii_lowercase if label == "a" else map(str, itertools.count(int(label != "0")))
        if label == "a" or (before and label in ("0", "1") and (before, str(int(label) - 1), after) not in found):
            run = list(itertools.takewhile(bool, (found.get((before, one, after), "") for one in labels)))
            if len(run) >= (4 if key == "a" else 2):  # a, b and c may be a formula's numbers
                return run
    return []


def _read_options(fields: Mapping[str, Any]) -> _Options:
    """Raises `ValueError` with the rest of a sentence that begins "its options"."""
    keys = option_keys(fields)
    if not keys:
        return {}
    texts = [_text(item) for item in (_listed(fields[keys[0]]) if len(keys) == 1 else map(fields.get, keys))]
    while texts and not texts[-1]:
        texts.pop()
    if len(texts) > len(_LETTERS):
        raise ValueError(f"are {len(texts)}, and those after {_LETTERS[-1]} cannot be marked")
    if "" in texts:
        raise ValueError(f"lack {_LETTERS[texts.index('')]}")
    options = dict(zip(_LETTERS, texts, strict=False))
    labels = {letter: re.match(_label(letter), text) for letter, text in options.items()}
    if not all(labels.values()):
        return options
    return {letter: options[letter][label.end() :].strip() for letter, label in labels.items() if label}


def _text(item: Any) -> str:
    if isinstance(item, Mapping):  # as {"label": "A", "text": "2 m"}
        item = next((item[name] for name in ("text", "content", "value") if name in item), item)
    try:
        return read_string(item)
    except ValueError:
        raise ValueError(f"are not all text. {_LIST}") from None


def _label(letter: str) -> str:
    return rf"[(（]?[{letter}{letter.lower()}] ?(?:[.．](?![A-Za-z]\.)|[、:：)）])"


def _listed(value: Any) -> Sequence[Any]:
    if isinstance(value, str):
        with contextlib.suppress(ValueError, RecursionError):
            value = typed_json(value) if value.lstrip().startswith(("[", "{")) else value
    if isinstance(value, Mapping):
        if isinstance(value.get("text"), list):  # with the labels in a second list, as `datasets` stores them
            return _in_order(value.get("label") or _LETTERS[: len(value["text"])], value["text"])
        return _in_order(list(value), list(value.values()))
    if isinstance(value, list) and all(isinstance(item, Mapping) and "label" in item for item in value):
        return _in_order([item["label"] for item in value], value)
    if isinstance(value, str):
        return _split(value.strip())
    return value if isinstance(value, list) else []  # a number may be how many there are


def _in_order(labels: Sequence[Any], items: Sequence[Any]) -> list[Any]:
    by_label = dict(zip((plain_name(str(label)).upper() for label in labels), items, strict=False))
    for order in (_LETTERS, [str(number) for number in range(1, len(_LETTERS) + 1)]):
        if by_label.keys() == set(order[: len(items)]):
            return [by_label[label] for label in order[: len(items)]]
    raise ValueError(f"are not labelled A, B, C and so on. {_LIST}")


def _split(text: str) -> list[str]:
    """Options in one cell: `A. 2 m  B. 4 m`, or one on each line."""
    if not text or plain_name(text) in ("", "none", "nan", "null", "na", "无"):
        return []
    starts = [0] if re.match(_label("A"), text) else []
    for letter in _LETTERS[1:] if starts else ():
        label = re.compile(r"(?<=[\s,;|，；。])" + _label(letter)).search(text, starts[-1] + 2)
        if not label:
            break
        starts.append(label.start())
    if len(starts) > 1:
        return [text[start:end].rstrip(" \n\t,;|，；") for start, end in zip(starts, [*starts[1:], None], strict=True)]
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        raise ValueError(f"cannot be told apart. {_LIST}")
    return lines


def _with_text(question: Question, options: _Options) -> Question:
    printed = _squeezed(question.text)
    if all(_squeezed(letter + text) in printed for letter, text in options.items()):
        return question
    lines = [f"{letter}. {text}" for letter, text in options.items()]
    return replace(question, text="\n".join([question.text, *lines]).strip(), options_added=True)


def _squeezed(text: str) -> str:
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", text))


def _key_readings(answer: Sequence[str], options: _Options) -> dict[str, str]:
    """The key's letters under each reading that makes options of all its parts."""
    parts = [_part_readings(part, options) for part in answer]
    names = set(parts[0]).intersection(*parts)
    return {name: "".join(sorted({letter for part in parts for letter in part[name]})) for name in names}


def _part_readings(part: str, options: _Options) -> dict[str, str]:
    readings = {"text": same[0]} if len(same := [key for key, text in options.items() if text == part]) == 1 else {}
    typed = unicodedata.normalize("NFKC", part)
    if len(typed) < 60 and _TYPED_LETTERS.fullmatch(capitals := typed.upper() if _is_small_letters(typed) else typed):
        readings["letter"] = "".join(re.findall("[A-J]", capitals))
    elif quoted := [letter for letter, text in options.items() if _is_quoted(typed, letter, text)]:
        readings["letter"] = quoted[0]
    elif re.fullmatch(r"\[?\d\d?(?:\s*[,;、]\s*\d\d?){0,9}\]?", typed):
        for first in (0, 1):
            by_index = dict(enumerate(options, first))
            readings[f"from {first}"] = "".join(by_index.get(int(index), "?") for index in re.findall(r"\d+", typed))
    return {
        name: letters
        for name, letters in readings.items()
        if set(letters) <= options.keys() and len(set(letters)) == len(letters)
    }


def _is_quoted(key: str, letter: str, text: str) -> bool:
    """As in `B. 4 m`."""
    return bool(re.match(_label(letter), key)) and _squeezed(key) == _squeezed(letter + text)


def _is_small_letters(text: str) -> bool:
    """`b` and `a, c` are, but the word `bad` is not."""
    letters = re.findall("[a-j]", text)
    return text.islower() and letters == sorted(letters)


def _with_key(question: Question, letters: str, is_as_typed: bool) -> Question:
    """A question that was whole without its columns stays as it was, and so do its stored marks."""
    if is_as_typed and not question.options_added:
        return question
    answer = question.answer if "".join(question.answer) == letters else (letters,)
    return replace(question, answer=answer, kind=CHOICE)
