r"""JSON and JSON Lines as people type them, with errors that say where and what to do.

That includes LaTeX typed with single backslashes. `"\sqrt"` is no JSON at all, but `"\frac"` is: a form feed and `rac`.
"""

import json
import re
from collections import Counter
from typing import Any

from ..errors import InputError
from ..terminal import warn

MAX_NESTING = 64
MAX_VALUES = 5_000_000

_SPACE = re.compile(r"[\s\ufeff]*")
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?\Z)'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*(?:[\]}}]|\Z))", re.DOTALL)
_DOUBLE_BACKSLASHES = r"In JSON, every backslash is written twice: \\frac, \\sqrt, images\\1.png."
# Without its first letter, none of these is a word that could follow a real line break or tab.
_CERTAIN = (
    r"b[a-z]+|"
    r"frac|forall|frown|fbox|flat|footnote[a-z]*|fallingdotseq|"
    r"nabla|neq(?!\.| ?\(?\d\)?:)|notin|newline|nexists|nleq(?:slant)?|ngeq(?:slant)?|ngtr|nsu[bp]seteq|"
    r"nearrow|nwarrow|n[LR](?:eft|ight)arrow|noindent|nonumber|nolimits|normalsize|"
    r"rho|right(?:arrow|left[a-z]+|harpoon[a-z]+)?|rangle|rbrace|rbrack|rceil|rfloor|r[vV]ert|rm(?= *[{A-Z])|"
    r"times|tiny|theta|tfrac|tbinom|therefore|tilde|triangle[a-z]*|tanh|thinspace|text(?= *\{)|"
    r"text(?:bf|it|rm|sf|tt|style|circled|color|degree|normal|su(?:per|b)script)"
)
# These may be either: a line can well begin with "e", "u" or "i", and a cell with "an".
_AMBIGUOUS = r"ne|neq|nu|ni|not|neg|nmid|nless|nparallel|nsubset|ncong|nsim|nrightarrow|rm|to|tan|tau|top|tag|text"
# The last of an odd run of backslashes. The look ahead only saves time, on files with a million of them.
_COMMAND = re.compile(rf"\\(?<!\\\\)(?=[bfnrt][a-zA-Z]|\\\\)(?:\\\\)*(?:({_CERTAIN})|({_AMBIGUOUS}))(?![A-Za-z])")
_NO_ESCAPE = re.compile(r"""(?<!\\)(?:\\\\)*\\(?![\\"'/nrt]|u[0-9a-fA-F]{4}|x[0-9a-f]{2})""")
_STRING_START = re.compile(r'.*(?<!\\)"', re.DOTALL)
_DELIMITER = re.compile(r"(?<!\\)(?:\$\$?)|\\\\[()\[\]]")
# A row of a matrix ends here, or CR LF does.
_LINE_END = re.compile(r"(?:\\\\begin\{[a-z*]+\}(?:\{[lcr|]+\})?|\\\\\\\\|(?<!\\)\\r) *\Z")
_LOOK_BACK = 2000
_MOST_AMBIGUOUS = 20_000  # each costs a look back
_CHARACTERS = dict(zip("bfnrt", "\b\f\n\r\t", strict=True))
_READ_AS = {"b": "a backspace", "f": "a form feed", "n": "a line break", "r": "a carriage return", "t": "a tab"}


class _RepeatedKey(Exception):
    pass


def parse_values(text: str, where: str, *, latex: bool = True) -> list[tuple[int, Any]]:
    """Each top-level value and the line that it starts on: one for JSON, several for JSON Lines."""
    # Signs inside strings are discounted only when it matters, which is never for an ordinary file.
    if _value_count(text) > MAX_VALUES and _value_count(re.sub(_STRING, "", text, count=MAX_VALUES)) > MAX_VALUES:
        raise InputError(f"{where} has more than the limit of {MAX_VALUES:,} values. Split it.")
    try:
        try:
            values = _values(text)
        except json.JSONDecodeError:
            text = _LAST_COMMA.sub(_blank, _COMMENT.sub(_blank, text))
            values = _values(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{where}, line {error.lineno}, column {error.colno}: {_explain(error)}") from None
    except _RepeatedKey as error:
        raise InputError(f"{where}: {error}. Keep one of them.") from None
    except RecursionError:
        raise _too_deep(where) from None
    except ValueError:
        raise InputError(f"{where} holds a number with thousands of digits. Put it in quotes.") from None
    if not values:
        raise InputError(f"{where} is empty. Check that it was saved.")
    _check_nesting([value for _, value in values], where)
    if latex:
        _check_backslashes(text, where)
    return values


def _value_count(text: str) -> int:
    return sum(map(text.count, ",[{")) if len(text) > MAX_VALUES else 0


def _values(text: str) -> list[tuple[int, Any]]:
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_object)  # not strict: typed tabs and line breaks
    values = []
    line, counted, position = 1, 0, _skip_space(text, 0)
    while position < len(text):
        line += text.count("\n", counted, position)
        counted = position
        value, position = decoder.raw_decode(text, position)
        values.append((line, value))
        if len(values) > 1 and not isinstance(value, dict | list):
            raise json.JSONDecodeError("Extra data", text, counted)
        position = _skip_space(text, position + text.startswith(",", position))
    return values


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for key, value in pairs:
            if value is not fields[key] and value != fields[key]:
                count = Counter(name for name, _ in pairs)[key]
                raise _RepeatedKey(f'one object has "{key}" {count} times, as {value!r:.60} and as {fields[key]!r:.60}')
    return fields


def _blank(match: re.Match[str]) -> str:
    """Strings stay. The rest turns into spaces, so that lines and columns stay true."""
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def _explain(error: json.JSONDecodeError) -> str:
    near = error.doc[max(0, error.pos - 20) : error.pos + 20].replace("\n", " ").strip()
    found = error.doc[error.pos : error.pos + 1]
    if "escape" in error.msg:
        return f"a single backslash is not valid JSON (near: {near}). {_DOUBLE_BACKSLASHES}"
    if not found or error.msg.startswith("Unterminated"):
        return "the JSON stops before its end. The file is cut short, or a closing quote or bracket is missing."
    if found in "'“”‘’，：":
        return f'{found} is not valid JSON here (near: {near}). Use the plain signs " , and : around the values.'
    return f"this is not valid JSON: {error.msg.lower()} (near: {near}). Check the commas, quotes and brackets there."


def _check_nesting(level: list[Any], where: str) -> None:
    level = [value for value in level if type(value) in (dict, list)]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is list or type(child) is dict
        ]
        if not level:
            return
    raise _too_deep(where)


def _too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested deeper than the limit of {MAX_NESTING} levels. Flatten it.")


def _check_backslashes(source: str, where: str) -> None:
    """Refuse JSON text in which a command surely lost its backslash, and warn where one may have."""
    ambiguous = None
    for count, match in enumerate(_COMMAND.finditer(source)):
        if match[1]:
            raise InputError(f"{_describe(source, match, where)}. {_DOUBLE_BACKSLASHES}")
        if ambiguous is None and count < _MOST_AMBIGUOUS and _is_in_formula(source, match):
            ambiguous = match
    if ambiguous is None:
        return
    cure = rf"If it is LaTeX, write \\{ambiguous[2]}. If not, put a space after \{ambiguous[2][0]}."
    if _open_delimiter(source, ambiguous) == "$" and "\\\\" not in source:  # nothing shows that its author knows
        raise InputError(f"{_describe(source, ambiguous, where)}. {cure} {_DOUBLE_BACKSLASHES}")
    warn(f"{_describe(source, ambiguous, where)}. {cure}")


def without_lookalikes(source: str) -> str:
    r"""The same JSON, with a real line break before `eq` spelled `\u000a`, so that it cannot be taken for `\neq`."""

    def respelled(match: re.Match[str]) -> str:
        command = match[1] or match[2]
        return f"{match[0].removesuffix(command)}u{ord(_CHARACTERS[command[0]]):04x}{command[1:]}"

    return _COMMAND.sub(respelled, source)


def restore_backslashes(text: str) -> str:
    r"""Text from a published file that cannot be corrected, with \frac where it has a form feed and "rac"."""

    def restored(match: re.Match[str]) -> str:
        is_command = match[1] or _open_delimiter(source, match) in ("$", r"\\(")
        starts_a_row = not match[1] and _LINE_END.search(source, max(0, match.start() - 60), match.start(2) - 1)
        return f"\\{match[0]}" if is_command and not starts_a_row else match[0]

    # In some, the command was typed again after the form feed.
    source = json.dumps(re.sub(r"\f(?:\\?f)(?=rac)", "\f", text), ensure_ascii=False)
    return str(json.loads(_COMMAND.sub(restored, source)))


def has_single_backslash(literal: str) -> bool:
    """Whether a quoted string has a backslash that was not meant as an escape."""
    commands = (match[1] or _is_in_formula(literal, match) for match in _COMMAND.finditer(literal))
    return bool(_NO_ESCAPE.search(literal)) or any(commands)


def _is_in_formula(source: str, match: re.Match[str]) -> bool:
    start = match.start(2) - 1
    before, after = source[max(0, start - 4) : start], source[match.end() : match.end() + 4]
    if _LINE_END.search(source, max(0, start - 40), start) or (match[2] == "ni" and after[:2] in (". ", ") ")):
        return False
    delimiter = _open_delimiter(source, match)
    if delimiter in ("$", r"\\("):
        return True
    if before.rstrip(" ").endswith(("$$", r"\\[")):  # where displayed formulas break their lines
        return False
    if delimiter:
        return True
    if match[2][0] != "n":
        return re.match(r" ?(?:[A-Za-z](?![A-Za-z])|[\d\\({^_=+\-\"∞αβθ])", after) is not None
    between_terms = re.search(r"(?:[\w)}] |\b[A-Za-z\d])$", before) and re.match(r' ?(?:[\w\-](?![a-z])|")', after)
    return bool(between_terms) or (before.endswith('"') and match[2] != "ni")


def _open_delimiter(source: str, match: re.Match[str]) -> str | None:
    """The sign that opened the formula in which the match stands, if it stands in one."""
    before = source[max(0, match.start() - _LOOK_BACK) : match.start()]
    string_start = _STRING_START.match(before)
    opened = None
    for sign in _DELIMITER.findall(before, string_start.end() if string_start else 0):
        if opened == "$" and sign == "$$":  # one formula ends and the next begins
            continue
        opened = None if opened or sign[-1] in ")]" else sign
    if opened == "$":  # a price, unless a second sign follows in the same string
        return opened if re.match(r'[^"$]*\$(?!\d)', source[match.end() : match.end() + _LOOK_BACK]) else None
    return opened


def _describe(source: str, match: re.Match[str], where: str) -> str:
    command = match[1] or match[2]
    line = source.count("\n", 0, match.start()) + 1
    place = f"{where}, line {line}" if "\n" in source else where
    excerpt = source[max(0, match.start() - 20) : match.end() + 20].replace("\n", " ").strip()
    return (
        f"{place}: \\{command} has a single backslash, so JSON reads it as {_READ_AS[command[0]]} "
        f'and "{command[1:]}" (near: {excerpt})'
    )
