"""What the characters of symbol fonts mean, and the pieces of LaTeX that every reader of formulas writes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

UNKNOWN = "\ufffd"
_PRIVATE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd-\uffff]")


def _codes(*runs: tuple[int, str]) -> dict[int, str]:
    """A symbol font's codes come as Latin characters, or from U+F000 on."""
    known = {0x20: " "} | {code: char for start, chars in runs for code, char in enumerate(chars, start)}
    return known | {0xF000 + code: char for code, char in known.items()}


_SYMBOL = _codes(
    (0x21, "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεϕγηιφκλμνοπθρστυϖωξψζ{|}∼"),
    (0xA1, "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪\ufffd〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"),
)
# In the PDFs of MathType, an arrow over letters is a row of these two.
ARROW_SHAFT, ARROW_HEAD = "⎯", "\u20d7"
_MT_EXTRA = _codes(
    *((0x3A, "∼≃◁≪▷≫≜"), (0x49, "∩"), (0x4B, "…⋯⋮⋰⋱∥∵"), (0x55, "∪△□▭▱"), (0x65, "⊙≻·ℏ"), (0x6C, "ℓ∓"), (0x6F, "∘≺")),
    *((0x72, ARROW_HEAD), (0x75, ARROW_SHAFT + ARROW_HEAD), (0xA1, "ℝℤℂℚℕ")),
)
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩"
_WINGDINGS = _codes(
    *((0x6C, "●"), (0x6E, "■□"), (0x75, "◆"), (0x81, _CIRCLED), (0x9E, "·•"), (0xA1, "○"), (0xDF, "←→↑↓"), (0xFB, "✗✓"))
)
# By the font's name. Of one with an empty table, it is only known that its letters are not what they print.
_FONTS = {
    "(?<!ui)symbol": _SYMBOL,
    "mtextra": _MT_EXTRA,
    "wingdings2": _codes((0x6A, _CIRCLED)),
    "wingdings3": _codes((0x70, "▲▼△▽")),
    "wingdings": _WINGDINGS,
    "webdings|dingbats|euclid(extra|math)|fences|marlett|cmex|monotypesorts|zapf": _codes(),
}


# In the Symbol font, in thousandths of its size: the widths of the glyphs at a to z, and of the signs that it has
# although their Unicode is the code of another.
_WIDTHS = "631 549 549 494 439 521 411 603 329 603 549 549 576 521 549 549 521 549 603 439 576 713 686 493 686 494"
_GREEK_WIDTHS = dict(enumerate(map(int, _WIDTHS.split()), ord("a")))
_TEXT_FONT = re.compile("times|arial|helvet|calibri|cambria|antiqua|sans|serif|roman|cm[a-z]", re.IGNORECASE)
_SIGN_WIDTHS = {"×": 549, "÷": 549, "¬": 713, "®": 790, "©": 790, "µ": 576, "·": 250}


def encoding_of(font: str) -> dict[int, str] | None:
    """By the font's name. None for a font of ordinary text."""
    name = re.sub(r"[\W_]", "", font.lower())
    if re.search("opensymbol|notosanssymbol|applesymbol|symbola", name):
        return None
    return next((codes for pattern, codes in _FONTS.items() if re.search(pattern, name)), None)


def encoding_in_pdf(font: str, widths: Mapping[str, float]) -> dict[int, str] | None:
    """Its glyphs' `widths` tell the Symbol font under another name, and × itself from the ⋅ that has its code."""
    greek = [
        abs(width - _GREEK_WIDTHS[code]) < 3
        for char, width in widths.items()
        if (code := ord(char) % 0xF000) in _GREEK_WIDTHS
    ]
    if greek and all(greek):  # one letter of an ordinary font may have such a width by chance
        is_sure = len(greek) > 1 or max(widths) > "\uf000" or encoding_of(font) is _SYMBOL
        encoding: dict[int, str] | None = _SYMBOL if is_sure else None if _TEXT_FONT.search(font) else {}
    else:
        encoding = encoding_of(font)
    if encoding is not _SYMBOL:
        return encoding
    return _SYMBOL | {ord(sign): sign for sign, width in _SIGN_WIDTHS.items() if abs(widths.get(sign, 0) - width) < 9}


def decoded(text: str, encoding: dict[int, str] | None) -> str:
    """A character with no known meaning becomes U+FFFD."""
    if encoding is not None:
        text = re.sub("[!-\xff\uf020-\uf0ff]", lambda char: encoding.get(ord(char[0]), UNKNOWN), text)
    return _PRIVATE.sub(UNKNOWN, text)


def warning_of(text: str) -> str:
    """Æ to ð are what ∈, ∠ and the like become without the Symbol font. LibreOffice prints ¿ and ❑ for a fault."""
    return "a symbol could not be read" if re.search(f"[{UNKNOWN}ÆÇÈÌÍÎÏÐÛÞð¿❑]", text) else ""


# LaTeX.


class UnreadFormula(ValueError):
    """The formula has something that its reader does not know."""


_NAMES = """α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ϑ vartheta κ kappa λ lambda
μ mu µ mu ν nu ξ xi π pi ρ rho σ sigma τ tau υ upsilon φ varphi ϕ phi χ chi ψ psi ω omega Γ Gamma Δ Delta ∆ Delta
Θ Theta Λ Lambda Π Pi Σ Sigma Φ Phi Ψ Psi Ω Omega Ω Omega × times ÷ div ± pm ∓ mp · cdot ⋅ cdot • cdot ∙ cdot ∘ circ
≤ le ≥ ge ⩽ le ⩾ ge ≠ ne ≈ approx ≡ equiv ∼ sim ~ sim ≅ cong ∝ propto ≪ ll ≫ gg ∞ infty ∈ in ∉ notin ⊂ subset
⊆ subseteq ⊃ supset ⊇ supseteq ∩ cap ∪ cup ∅ varnothing ∁ complement ∀ forall ∃ exists ¬ neg ∧ wedge ∨ vee ∠ angle
⊥ perp ∥ parallel △ triangle ⊙ odot ⊕ oplus ⊗ otimes ∵ because ∴ therefore → rightarrow ← leftarrow ↔ leftrightarrow
⇒ Rightarrow ⇐ Leftarrow ⇔ Leftrightarrow ⇌ rightleftharpoons ↑ uparrow ↓ downarrow ∑ sum ∏ prod ∫ int ∮ oint ∂ partial
⋯ cdots … ldots ⋮ vdots ⋱ ddots \u2329 langle ⟨ langle 〈 langle \u232a rangle ⟩ rangle 〉 rangle
⌊ lfloor ⌋ rfloor ⌈ lceil ⌉ rceil ∣ mid \\ backslash"""
COMMANDS = {sign: f"\\{name}" for sign, name in re.findall(r"(\S)\s(\w+)", _NAMES)}
_WRITTEN = COMMANDS | {sign: f"\\{sign}" for sign in "{}%#&$_"}
_WRITTEN |= {
    "−": "-",
    "∗": "*",
    "′": "'",
    "´": "'",
    "″": "''",
    "°": r"^{\circ}",
    "‖": r"\|",
    "^": r"\wedge",
    "\u200b": "{}",
}
_WRITTEN |= dict.fromkeys(" \xa0\u2002\u2003\u2009\u3000", "\\ ") | dict.fromkeys("\u2061\u2062\u2063\ufeff", "")
_FUNCTION = re.compile("(?:arc)?(?:sin|cos|tan)|cot|sec|csc|log|lg|ln|lim|max|min|exp")
_CHINESE = "\u3001-\u3007\u4e00-\u9fff"
_SCRIPTS_AT_END = re.compile(r"[_^]\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}$")


def latex_of(text: str, style: str = "") -> str:
    """Characters of a formula. `style` is "upright", "bold", or "" for italics: upright, lg is no product."""
    if _PRIVATE.search(text):
        raise UnreadFormula(f"the character {_PRIVATE.findall(text)[0]!a}")
    text = re.sub("[\U0001d400-\U0001d7ff]", lambda letter: unicodedata.normalize("NFKC", letter[0]), text)
    terms = []
    for term in re.findall(f"(?s)[A-Za-z]+|[{_CHINESE}]+|.", text):
        if re.match(f"[{_CHINESE}]", term):
            terms.append(rf"\text{{{term}}}")
        elif style == "upright" and _FUNCTION.fullmatch(term):
            terms.append(f"\\{term}")
        elif style and term.isascii() and term.isalpha():
            terms.append(rf"\mathrm{{{term}}}" if style == "upright" else rf"\boldsymbol{{{term}}}")
        else:
            terms.append(_WRITTEN.get(term, term))
    return joined_latex(terms)


def joined_latex(terms: Iterable[str]) -> str:
    """No command runs into a letter, and nothing gets two powers or two indices."""
    latex = ""
    for term in filter(None, terms):
        if term[0].isalpha() and re.search(r"\\[A-Za-z]+$", latex[-20:]):
            latex += " "
        elif term[0] in "_^'" and _has_script(latex, "^" if term[0] == "'" else term[0]):
            latex += "{}"
        latex += term
    return latex


def _has_script(latex: str, sign: str) -> bool:
    while last := _SCRIPTS_AT_END.search(latex):
        if last[0][0] == sign:
            return True
        latex = latex[: last.start()]
    return False


def scripts_latex(below: str, above: str) -> str:
    above = r"\circ" if above == r"^{\circ}" else above
    raised = above if set(above) <= {"'"} else f"^{{{above}}}"
    return f"_{{{below}}}" * bool(below) + raised


def over_and_under(base: str, above: str, below: str) -> str:
    if base in (r"\lim", r"\max", r"\min"):
        return base + scripts_latex(below, above)
    base = rf"\underset{{{below}}}{{{base}}}" if below else base
    return rf"\overset{{{above}}}{{{base}}}" if above else base


def fenced(inner: str, left: str, right: str) -> str:
    """A side that has no bracket is ""."""
    if not set(left + right) <= set("()[]{}|‖\u2329\u232a⟨〈⟩〉⌊⌋⌈⌉"):
        return joined_latex([latex_of(left), inner, latex_of(right)])
    return joined_latex([rf"\left{latex_of(left) or '.'}", inner, rf"\right{latex_of(right) or '.'}"])


def rows_latex(rows: Sequence[Sequence[str]], is_ruled: bool = False) -> str:
    """A matrix, a table, or the lines of a system."""
    rows = [row for row in rows if any(row)]
    if sum(map(len, rows)) < 2:
        return rows[0][0] if rows else ""
    lines, columns = ["{}" * row[0].startswith("[") + " & ".join(row) for row in rows], max(map(len, rows))
    if is_ruled:
        body = "{" + "|c" * columns + r"|}\hline " + "".join(rf"{line} \\ \hline " for line in lines)
    else:
        body = "{" + "l" * columns + "}" + r" \\ ".join(lines)
    return rf"\begin{{array}}{body}\end{{array}}"
