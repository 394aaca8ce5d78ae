"""Trusts a formula that was rebuilt from a PDF's layout only when a model reads the same from its picture.

The model never sees the layout's reading, and nothing that it writes goes into the paper.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from livek12bench.evaluate.llm.faults import CallFailed
from livek12bench.evaluate.llm.routes import is_embedded
from livek12bench.evaluate.llm.session import Session
from livek12bench.evaluate.records import Call, Picture, Prompt
from livek12bench.evaluate.store.cache import CachedCall, CallLog
from livek12bench.evaluate.store.fingerprints import digest

from .documents.symbols import COMMANDS
from .paper import SourcePaper
from .rules.checks import lines_that_count
from .text import Formula, Text

_ROLE = "formula reader"
_REQUEST = "Reply with the LaTeX of the formula in the picture, exactly as it is printed, and nothing else."
_DOCLING_REQUEST = "<formula>"  # the default model was trained on this, and follows no instructions


class FormulaCheck:
    """Of one question. It stops at the first disagreement, since the question is then flagged anyway."""

    def __init__(self, paper: SourcePaper, text: Text, lines: Sequence[int], model: str, log: CallLog) -> None:
        self.paper, self._model, self._log = paper, model, log
        self._formulas = {line: text.formulas[line] for line in lines}
        self.confirmed: list[int] = []

    async def run(self, session: Session) -> None:
        self.confirmed = []
        if not is_embedded(self._model, session.settings):  # all at once, so that a dry run or a batch has them all
            unread = {formula.picture.name: formula for line in self._formulas.values() for formula in line}
            await session.gather(self._reading(formula, session) for formula in unread.values())
        for line, formulas in self._formulas.items():
            for formula in formulas:
                if not readings_agree(formula.latex, await self._reading(formula, session)):
                    return
            self.confirmed.append(line)

    async def _reading(self, formula: Formula, session: Session) -> str:
        """Empty if the reply was cut off. That is not asked for again: a small model would repeat itself again."""
        picture = Picture((str(formula.picture),))
        call = Call(self._model, Prompt("", (picture, _DOCLING_REQUEST if "docling" in self._model else _REQUEST)))
        if is_embedded(self._model, session.settings):
            call = replace(call, max_tokens=40 + 2 * len(formula.latex))
        # A picture is named by its content.
        cached = CachedCall(_ROLE, call, digest(_ROLE, formula.picture.name), str).logged_in(self._log)
        if cached.value is None and not cached.has_failed_before:
            with contextlib.suppress(CallFailed):  # the session counts it
                await session.generate(cached.next_call(), cached)
        return cached.value or ""


def formula_checks(paper: SourcePaper, model: str, log: CallLog) -> Iterator[FormulaCheck]:
    """For each question that only such formulas keep from being trusted."""
    text = paper.text
    for draft in paper.parsed.questions:
        warned = [line for lines in lines_that_count(draft).values() for line in lines if line in text.warnings]
        if warned and all(line in text.formulas for line in warned):
            yield FormulaCheck(paper, text, warned, model, log)


def trust_confirmed(paper: SourcePaper, checks: Sequence[FormulaCheck]) -> None:
    """Takes the warnings off the confirmed lines, and parses the paper again."""
    if not (confirmed := {line for check in checks if check.paper is paper for line in check.confirmed}):
        return
    for reading in filter(None, (paper.reading, paper.answers)):
        start = 0 if reading is paper.reading else len(paper.reading.text.lines)
        left = {line: warning for line, warning in reading.text.warnings.items() if start + line not in confirmed}
        reading.text = replace(reading.text, warnings=left)
    paper.parsed = paper.parse()


# Comparing two readings.

_WRAPPING = re.compile(r"<loc_\d+>|</?formula>|```\w*|\$|\\[()\[\]]|\\begin\{array\} ?\{[lcr ]+\}|\\end\{array\}")
_STYLE = re.compile(
    r"\\(?:left|right|[bB]igg?[lr]?|(?:display|text|script)style|math(?:rm|it|bf|sf)|text(?:rm|it|bf)?|operatorname"
    r"|boldsymbol|rm|q?quad|[,;:! ])"
)
_SAME = {r"\dfrac": r"\frac", r"\tfrac": r"\frac", r"\vec": r"\overrightarrow", r"\bar": r"\overline"}
_SAME |= {r"\leq": r"\le", r"\geq": r"\ge", r"\epsilon": r"\varepsilon", r"\phi": r"\varphi", r"\vert": "|"}
_SAME |= {r"\triangle": r"\Delta", r"\prime": "'", "（": "(", "）": ")", "＋": "+", "＝": "="} | dict.fromkeys(
    "−–－", "-"
)
# These differ only in size or font, which a picture of one formula does not show, and the PDF does.
_SAME |= {letter.upper(): letter for letter in "cosuvwxz"} | {r"\nu": "v", r"\upsilon": "v"}
_FUNCTION = re.compile(r"\\(sin|cos|tan|log|ln|lg|max|min)")
_ARGUMENTS = {r"\frac": 2, r"\sqrt": 1, r"\overrightarrow": 1, r"\overline": 1, "^": 1, "_": 1}
_LONGEST_READING = 2000


def readings_agree(layout: str, model: str) -> bool:
    """Whether they have the same symbols at the same places. Spacing, fonts and spare braces do not count."""
    try:
        return 0 < len(model) < _LONGEST_READING and _structure(layout) == _structure(model)
    except (IndexError, RecursionError):  # braces that do not pair
        return False


def _structure(latex: str) -> list[str]:
    tokens = re.findall(r"\\[A-Za-z]+|\\.|\S", _WRAPPING.sub(" ", _FUNCTION.sub(r" \1", latex)))
    tokens = [COMMANDS.get(token, token) for token in tokens if not _STYLE.fullmatch(token)]
    tokens = [_SAME.get(token, token) for token in tokens]
    remaining = ["}", *reversed(tokens)]
    terms = _terms(remaining, "}")
    return [*terms, *remaining]


def _terms(remaining: list[str], end: str) -> list[str]:
    """Takes tokens from the end of `remaining`, up to `end`."""
    terms: list[str] = []
    while remaining[-1] != end:
        terms += _term(remaining)
        if len(terms) > 1 and terms[-1][0] == "_" and terms[-2][0] in "^'":
            terms[-2:] = terms[-1], terms[-2]
    remaining.pop()
    return terms


def _term(remaining: list[str]) -> list[str]:
    token = remaining.pop()
    if token == "{":
        return _terms(remaining, "}")
    if token == r"\sqrt" and remaining[-1] == "[":
        remaining.pop()
        return [f"{token}{_terms(remaining, ']')}{_term(remaining)}"]
    arguments = [_term(remaining) for _ in range(_ARGUMENTS.get(token, 0))]
    return ["'"] if token == "^" and arguments == [["'"]] else [token + "".join(map(str, arguments))]
