"""Which options a reply chooses in words, without a box."""

import re
from dataclasses import replace

from . import cues
from .choices import LONE_LETTER, declines, leading_letters, read_letters
from .markup import plain
from .options import Options, clarify
from .statements import CHOICE, DESCRIPTION, FAULT, HEADING, Statement, find_statements

_LONGEST_LINE = 300
_ONLY_LETTERS = re.compile(r"(?:[A-H ,、()*]|and|[Oo]ptions?|[Ss]tatements?|选?项|和)+")
_TAKEN_BACK = re.compile(r"\b(?:wait|oops|my mistake)\b|等等[，,]|算错|更正", re.IGNORECASE)
_SO = r"(?:(?:so|thus|therefore|hence|only|conclusion|所以|因此|故|综上(?:所述)?|结论|只有)[,: ]*){1,3}"
_CALLED_THE_ANSWER = re.compile(
    rf"{_SO}(?P<letters>.{{1,30}}?)"
    r"(?: (?:is|are) (?:the )?(?:correct|right)(?: answers?| options?| choices?)?|符合题意)"
    rf"|(?:{_SO})?(?P<named>.{{1,30}}?) (?:is|are) the (?:correct |right |best )?(?:answer|option|choice)s?"
    r"|(?P<option>options? .{1,20}?) (?:is|are) correct"
    r"|(?:so|thus|therefore|hence),? (?P<bracketed>\([A-H]\))",
    re.IGNORECASE,
)
_CALLED_TRUE = re.compile(rf"{_SO}(?P<letters>.{{1,30}}?)是?正确的?(?:, ?[A-H 、]{{1,8}}[项均都]?错误)?")
_CALLED_FALSE = re.compile(rf"{_SO}(?P<letters>.{{1,30}}?)是?(?:错误|不正确)的?(?:, ?[A-H 、]{{1,8}}[项均都]?正确)?")


def read_unboxed(reply: str, options: Options) -> frozenset[str] | None:
    letters = stated_letters(reply, options)
    return _closing_words(reply, options) or _opening_letters(reply) if letters is None else letters


def stated_letters(reply: str, options: Options, descriptions: bool = True) -> frozenset[str] | None:
    """None if nothing is stated; no letters if the last statement hedges or declines."""

    def weight(statement: Statement) -> tuple[bool, bool, int]:
        # "正确的是 A" may only comment on an answer given outright, or on the options that are not wanted.
        is_outright = statement.cue not in (DESCRIPTION, FAULT)
        return is_outright, is_outright or (statement.cue == FAULT) == bool(options.wants_the_false), statement.start

    statements = [one for one in find_statements(reply) if descriptions or one.cue not in (DESCRIPTION, FAULT)]
    statements = [one for one in statements if one.cue != FAULT or options.wants_the_false is not False]
    is_described_last = len(statements) > 1 and statements[-1].cue == DESCRIPTION
    if is_described_last and _TAKEN_BACK.search(reply, statements[-2].start, statements[-1].start):
        statements[-1] = replace(statements[-1], cue=CHOICE)  # it replaces the one before
    for statement in sorted(statements, key=weight, reverse=True):
        line = clarify(_first_line(statement.text), options, is_boxed=False)
        letters = read_letters(line) if len(line) < 8 or statement.cue == HEADING else leading_letters(line)
        if letters:
            return letters
        if statement.cue == HEADING or declines(line[:40]):
            return frozenset()
    return None


def _first_line(text: str) -> str:
    """Options that are listed one to a line count as one line."""
    lines = [line.strip(" -*\r") for line in text.split("\n") if plain(line)][:8] or [""]
    listed = lines[:1]
    for line in lines[1:]:
        if not (_ONLY_LETTERS.fullmatch(plain(line)) and _ONLY_LETTERS.fullmatch(plain(listed[-1]))):
            break
        listed.append(line)
    return " ".join(listed)


def _closing_words(reply: str, options: Options) -> frozenset[str] | None:
    """A reply that is one option, or that ends with bare letters or "so B is correct"."""
    lines = reply.strip().split("\n")
    last = plain(lines[-1][-_LONGEST_LINE:])
    if _ONLY_LETTERS.fullmatch(last) or (len(lines) == 1 and re.match(r"\(?[A-H][.:)]|[a-f]$", last)):
        return read_letters(last)
    sentence = re.split(r"[.!] ?", last)[-1]
    wanted = _CALLED_FALSE if options.wants_the_false else _CALLED_TRUE
    verdict = _CALLED_THE_ANSWER.fullmatch(sentence) or wanted.fullmatch(sentence)
    letters = verdict[verdict.lastgroup or 0] if verdict else ""
    return read_letters(re.sub("[Ss]tatements?", "", letters)) if _ONLY_LETTERS.fullmatch(letters) else None


def _opening_letters(reply: str) -> frozenset[str] | None:
    """Bare letters on the first line, where the rest explains them and names no option."""
    first, _, rest = reply.strip().partition("\n")
    is_explained = not LONE_LETTER.search(rest) and not cues.REVISION.search(rest)
    return read_letters(first) if _ONLY_LETTERS.fullmatch(plain(first)) and is_explained else None
