"""Finds the boxes in a text, and brings its LaTeX and Unicode to one plain spelling."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

LONGEST = 2000  # no rule reads a longer answer


# Boxes

_BOX = r"\\(?:boxed|fbox|framebox)(?![A-Za-z])"
_TOKEN = re.compile(
    rf"(?P<box>\\?{_BOX}\s{{0,20}}\{{|<\|begin_of_box\|>)"
    rf"|{_BOX} {{0,20}}(?P<bare>-?\d+(?:\.\d+)?|[A-Z]+\b|[a-z]\b)"
    r"|(?P<close>\}|<\|end_of_box\|>)|(?P<open>\{)|\\[\\{}]"
)
_NEXT_BOX = re.compile(r"\\(?:boxed|fbox|framebox)|<\|begin_of_box")
_UNCLOSED_CONTENT = re.compile(r"(?:(?!\\[\])])[^\n$]){0,200}")


@dataclass(frozen=True)
class Box:
    content: str
    start: int
    end: int
    closed: bool = True


def find_boxes(text: str) -> list[str]:
    """The content of each closed box that holds something, in order. A box inside another is part of it."""
    return [box.content for box in locate_boxes(text) if box.closed]


def locate_boxes(text: str) -> list[Box]:
    """The boxes and where they are. If the last one is never closed, it runs to the end of its formula or line."""
    open_boxes: list[tuple[int, int, int]] = []  # depth, start, start of the content
    spans: list[tuple[int, int, int, int]] = []  # start, start and end of the content, end
    depth = position = 0
    while token := _next_token(text, position, bool(open_boxes)):
        position = token.end()
        if token.lastgroup == "box":
            open_boxes.append((depth, token.start(), token.end()))
            depth += 1
        elif token.lastgroup == "bare":
            spans.append((token.start(), *token.span("bare"), token.end()))
        elif token.lastgroup == "open":
            depth += 1
        elif token.lastgroup == "close":
            depth -= 1
            if open_boxes and open_boxes[-1][0] == depth:
                _, start, inside = open_boxes.pop()
                while spans and spans[-1][0] > start:
                    spans.pop()
                spans.append((start, inside, token.start(), token.end()))
    boxes = [Box(content, start, end) for start, first, last, end in spans if (content := text[first:last].strip())]
    if open_boxes and (not boxes or open_boxes[-1][1] >= boxes[-1].end):
        _, start, inside = open_boxes[-1]
        if rest := _UNCLOSED_CONTENT.match(text, inside):
            boxes.append(Box(rest[0].strip(), start, rest.end(), closed=False))
    return boxes


def _next_token(text: str, position: int, is_in_a_box: bool) -> re.Match[str] | None:
    """Braces outside boxes do not matter, and skipping them is most of the speed."""
    if is_in_a_box:
        return _TOKEN.search(text, position)
    ahead = _NEXT_BOX.search(text, position)
    return ahead and _TOKEN.search(text, ahead.start() - text.endswith("\\", position, ahead.start()))


# Plain text: no fonts, spacing or delimiters, and one sign for each symbol


def _table(entries: str) -> dict[str, str]:
    return {name: entry[-1] for entry in entries.split() for name in entry[:-2].split(",")}


_COMMANDS = {
    **_table(
        "alpha:α beta:β gamma:γ delta:δ epsilon,varepsilon:ε zeta:ζ eta:η theta,vartheta:θ kappa:κ lambda:λ mu,upmu:μ "
        "nu:ν xi:ξ pi,uppi:π rho:ρ sigma:σ tau:τ phi,varphi:φ chi:χ psi:ψ omega:ω Gamma:Γ Theta:Θ Lambda:Λ Sigma:Σ "
        "Delta,triangle,bigtriangleup,vartriangle:Δ Phi,varPhi:Φ Omega:Ω ell:l times:× cdot,bullet,cdotp:· div:÷ "
        "pm:± mp:∓ ast:* le,leq,leqslant,leqq:≤ ge,geq,geqslant,geqq:≥ ne,neq:≠ lt:< gt:> approx:≈ infty:∞ in:∈ "
        "notin:∉ cup,bigcup:∪ cap:∩ emptyset,varnothing:∅ mid,vert,lvert,rvert:| colon:: circ,degree:° prime:' "
        "angle:∠ perp,bot:⊥ parallel:∥ lfloor:⌊ rfloor:⌋ lceil:⌈ rceil:⌉ langle:⟨ rangle:⟩ lbrack:[ rbrack:] "
        "to,rightarrow,longrightarrow:→ rightleftharpoons,leftrightharpoons,rightleftarrows:⇌ uparrow:↑ downarrow:↓ "
        "sim:～ forall:∀ exists:∃ nabla:∇ "
        "%:% #:# &:& _:_ hbar,hslash:ħ Psi:Ψ varrho:ρ simeq:≈ equiv:≡ setminus,backslash:∖ AA:Å"
    ),
    **dict.fromkeys(["left", "right", "big", "Big", "bigg", "Bigg", "bigl", "bigr", "Bigl", "Bigr", "middle"], ""),
    **dict.fromkeys(["biggl", "biggr", "Biggl", "Biggr"], ""),
    **dict.fromkeys(["displaystyle", "textstyle", "limits", "rm", "bf", "it", "large", "Large", *"!()[]$"], ""),
    **dict.fromkeys(["quad", "qquad", "enspace", "thinspace", *",;: \n"], " "),
    **dict.fromkeys(["dfrac", "tfrac", "cfrac"], r"\frac"),
    **dict.fromkeys(["dbinom", "tbinom"], r"\binom"),
    "overrightarrow": r"\vec",
    "bar": r"\overline",
    "lbrace": r"\{",
    "rbrace": r"\}",
}
_SIGNS = str.maketrans(
    {
        **_table("−,–,—,﹣,‐,‑:- ∶:: ⋅,∙,•,・:· ✕:× ⩽,≦:≤ ⩾,≧:≥ ∣:| ′,’:' ⁄,∕:/ ∘:° △,∆:Δ ⟶:→ ⇄,⇋:⇌ ∗:* 。:."),
        **dict.fromkeys("$\u200b\ufeff`", ""),
    }
)
_FONTS = (
    "text|textrm|textbf|textit|textsf|texttt|textnormal|mathrm|mathbf|mathit|mathsf|mathtt|mathbb|boldsymbol|bm|pmb"
    "|mbox|hbox|operatorname|emph|underline|boxed|fbox|ce|pu"
)
_BRACE = re.compile(
    rf"(?P<font>\\(?:{_FONTS}) ?\{{|\\(?:text)?color ?\{{\w+\}} ?\{{|\{{ ?\\(?:rm|bf|it)\b)|\\[\\{{}}]|[{{}}]"
)
_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿᴬᴮᴰᴴᴿᵃᵇᵈʰʳˣ]+")
_LOWERED = re.compile("[₀-₉₊₋ₐₑₓₖₘₙ]+")
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\s+", " "),
        (r"<sup>([^<>]{1,20})</sup>", r"^{\1}"),
        (r"<sub>([^<>]{1,20})</sub>", r"_{\1}"),
        (r"\{([^{}]{1,40}?) ?\\over\b ?([^{}]{1,40})\}", r"{\\frac{\1}{\2}}"),
        (r"^(-?\w+) ?\\over\b ?(\w+)$", r"\\frac{\1}{\2}"),
        (r"(?<=[\d}])\.(?=[)\]])", ""),
        (r"\\[A-Za-z]*(?:boxed|math(?:rm|bf|bb)) (?=\w)", ""),
        (r"(?<=\d) ?\{,\} ?(?=\d{3}(?!\d))", ""),
        (r"(?<=\d)\{,\}(?=\d)", "."),
        (r"\{ ?\}(?= ?[_^])", ""),
        (r" ?([_^]) ?", r"\1"),
        (r"\^\{ ?(°|'+) ?\}|\^(°|')", r"\1\2"),
        (r"(log_)(\d)(?=\d)", r"\1{\2}"),  # \log_23
        (r"(?<=\d[spdf])\^(10|\d)(?=\d[spdf])", r"^{\1}"),  # 1s^22s^2
        (r"\^\((-?\d+)\)", r"^{\1}"),
        (r"\^(-?\d+(?:\.\d+)?|[A-Za-zα-ω∞+*-])", r"^{\1}"),
        (r"(\\(?:hat|vec|overline|d?dot|tilde)) ?([α-ω]|(?<= )[A-Za-z](?![A-Za-z]))", r"\1{\2}"),
        (r"\{([^{}]{1,40}?) ?\\choose ?([^{}]{1,40})\}", r"\\binom{\1}{\2}"),
        (r"(?<=[A-Za-z]\([a-z]\)) ?≡(?!.*mod)", "="),
        (r"_(\d+|[A-Za-zα-ω+-])", r"_{\1}"),
        (r"\\frac ?(\d) ?(\d)(?!\d)", r"\\frac{\1}{\2}"),
        (r"\\frac ([a-z])([a-z])(?![A-Za-z_^'])", r"\\frac{\1}{\2}"),
        (r"\\sqrt ?(\d)(?![\d.])", r"\\sqrt{\1}"),
        (r"\\mathring ?\{A\}|\\overset ?\{°\} ?\{A\}", "Å"),
        (r"(\^\{[^{}]*\})(_\{[^{}]*\})", r"\2\1"),
        (r"<=>", "⇌"),
        (r"-{1,2}>", "→"),
        (r"<=", "≤"),
        (r">=", "≥"),
        (r"\+/-", "±"),
        (r"根号", "√"),
        (r"^(-?\d+\.) (?=\d+ ?\.?$)", r"\1"),  # OCR's "0. 98"
    ]
]
# What JSON or Python leaves of a command that was escaped too little, or too much.
_ESCAPES = {"\f": "\\f", "\t": "\\t", "\b": "\\b", "\r": "\\r"}
_EATEN_BACKSLASH = re.compile(r"\f(?=rac)|\t(?=ext|imes|heta|frac)|\x08(?=inom|eta|egin)|\r(?=ight|ho)")
_DOUBLED_BACKSLASH = re.compile(r"(?<!\\)\\(?=\\(?:d?frac|sqrt|pi|times|cdot|left|right|bigg?)\b)")
_SPACED_ARGUMENT = re.compile(r"(?:\\frac|\\sqrt|[}^_]) ?\{[\d. ]+(?=\})")  # OCR's \frac { 5 } { 3 6 }
_SPACED_THOUSANDS = re.compile(r"(?<![\d.])(?<!\d )[1-9]\d{0,2}(?: \d{3})+(?! ?\d)")


@lru_cache(maxsize=512)
def _plain(text: str) -> str:
    text = _EATEN_BACKSLASH.sub(lambda found: _ESCAPES[found[0]], text)
    text = text if "\\begin" in text else _DOUBLED_BACKSLASH.sub("", text)
    text = re.sub("[º˚]", "°", re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text))
    text = _RAISED.sub(lambda run: "^{" + unicodedata.normalize("NFKC", run[0]) + "}", text)
    text = _LOWERED.sub(lambda run: "_{" + unicodedata.normalize("NFKC", run[0]) + "}", text)
    text = _VULGAR.sub(lambda one: r"\frac{" + unicodedata.normalize("NFKC", one[0]).replace("⁄", "}{") + "}", text)
    text = re.sub("[^①-⑳～]+", lambda run: unicodedata.normalize("NFKC", run[0]), text)
    if "\\ce{" in text:  # mhchem's signs for a gas and a precipitate
        text = re.sub(r"(?<= )[v^](?= \+| ?\})", lambda sign: "↑" if sign[0] == "^" else "↓", text)
    text = re.sub(r"(?<=\d) ?\\q?quad ?(?=\d)", ", ", text)
    text = re.sub(r"\\(?:left|right)(?:\.|\\(?=[][]))|\\hspace\{[^{}]*\}", "", text)
    text = re.sub(r"\\textcircled ?\{([1-9])\}", lambda digit: chr(ord("①") + int(digit[1]) - 1), text)
    text = re.sub(r"\\([A-Za-z]+|.)", lambda name: _COMMANDS.get(name[1], name[0]), _drop_fonts(text), flags=re.S)
    text = re.sub(r"(?<=\d)~(?=\d)", "～", text.translate(_SIGNS)).replace("~", " ").strip()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _SPACED_ARGUMENT.sub(lambda argument: argument[0].replace(" ", ""), text)
    text = _SPACED_THOUSANDS.sub(lambda number: number[0].replace(" ", ""), text)
    text = re.sub(r"\*\*(?![\d(])|(?<![\w)])\*\*", "", text).strip()
    return text if text.endswith("...") else text.rstrip(" .,;")


def plain(text: str) -> str:
    """Only the first `LONGEST` characters are read, so callers that need the whole answer check its length."""
    return _plain(text[:LONGEST])


@lru_cache(maxsize=512)
def squeeze(text: str) -> str:
    """Plain text without the spaces that mean nothing: "1 2" is not "12"."""
    return re.sub(r"(?<!\d) | (?!\d)", "", text)


def _drop_fonts(text: str) -> str:
    """Also drops a closing brace that nothing opened, as OCR leaves them."""
    closers: list[str] = []

    def replace(token: re.Match[str]) -> str:
        if token["font"]:
            is_script = text[token.start() - 1 : token.start()] in ("^", "_")
            follows_command = re.search(r"\\[A-Za-z]+$", text[max(0, token.start() - 20) : token.start()])
            closers.append("}" if is_script else "")
            return "{" if is_script else " " if follows_command else ""
        if token[0] == "{":
            closers.append("}")
        elif token[0] == "}":
            return closers.pop() if closers else ""
        return token[0]

    return _BRACE.sub(replace, text)


def split_outside_brackets(text: str, separator: re.Pattern[str]) -> tuple[list[str], list[str]]:
    """The pieces, and the separators between them. Any bracket closes any other, as in (1, 3]."""
    pieces, separators = [], []
    depth = start = counted = 0
    for found in separator.finditer(text):
        passed, counted = text[counted : found.start()], found.start()
        depth += sum(map(passed.count, "([{⟨")) - sum(map(passed.count, ")]}⟩"))
        if depth == 0:
            pieces.append(text[start : found.start()].strip())
            separators.append(found[0].strip())
            start = found.end()
    return [*pieces, text[start:].strip()], separators


def is_enclosed(text: str) -> bool:
    """Whether the first bracket is closed by the last character."""
    depth = 0
    for position, character in enumerate(text):
        depth += (character in "([{⟨") - (character in ")]}⟩")
        if depth == 0:
            return 0 < position == len(text) - 1
    return False


def any_word(english: str, chinese: str) -> re.Pattern[str]:
    """Each is a list of alternatives. Only the English ones must be whole words."""
    return re.compile(rf"(?<![A-Za-z])(?:{english})(?![A-Za-z])|{chinese}", re.IGNORECASE)
