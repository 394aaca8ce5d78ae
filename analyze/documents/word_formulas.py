r"""Word's own formulas as LaTeX: Office Math, and EQ fields such as `eq \f(1,2)`, which publishers still use.

Whatever is not known here raises `UnreadFormula`.
"""

import re
from typing import Any

from docx.oxml.ns import nsmap, qn

from .symbols import (
    UnreadFormula,
    decoded,
    encoding_of,
    fenced,
    joined_latex,
    latex_of,
    over_and_under,
    rows_latex,
    scripts_latex,
)

_CONTAINERS = {"oMath", "e", "num", "den", "sub", "sup", "deg", "lim", "fName", "box", "smartTag"}
_UNPRINTED = re.compile(r"\w*Pr|bookmark\w+|comment\w+|perm\w+|proofErr|lastRenderedPageBreak|br|tab")
_ACCENTS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0307": r"\dot", "\u0308": r"\ddot", "⏜": r"\overset{\frown}"}
_ACCENTS |= dict.fromkeys("‾¯\u0304\u0305", r"\overline") | dict.fromkeys("→\u20d7\u20d1", r"\overrightarrow")
_ALPHABETS = {"double-struck": r"\mathbb", "script": r"\mathcal", "fraktur": r"\mathfrak"}


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def office_math_latex(node: Any) -> str:
    name = local_name(node)

    def part(child: str) -> str:
        is_hidden = _setting(node, f"{child}Hide", "0") in ("1", "on", "true")
        return "" if is_hidden else joined_latex(map(office_math_latex, node.findall(qn(f"m:{child}"))))

    def each(parent: Any) -> list[str]:
        return list(map(office_math_latex, parent.findall(qn("m:e"))))

    match name:
        case "r":
            return _run(node)
        case "f" if _setting(node, "type", "bar") == "noBar":
            return rows_latex([[part("num")], [part("den")]])
        case "f" if _setting(node, "type", "bar") == "lin":
            return f"{part('num')}/{part('den')}"
        case "f":
            return rf"\frac{{{part('num')}}}{{{part('den')}}}"
        case "func":  # some publishers store the argument first
            return joined_latex([part("fName"), part("e")])
        case "rad":
            return r"\sqrt" + f"[{part('deg')}]" * bool(part("deg")) + f"{{{part('e')}}}"
        case "sSub" | "sSup" | "sSubSup":
            return joined_latex([part("e") or "{}", scripts_latex(part("sub"), part("sup"))])
        case "sPre":
            return "{}" + scripts_latex(part("sub"), part("sup")) + part("e")
        case "d":
            separator = latex_of(_setting(node, "sepChr", "|"))
            inner = joined_latex([term for one in each(node) for term in (separator, one)][1:])
            return fenced(inner, _setting(node, "begChr", "("), _setting(node, "endChr", ")"))
        case "nary":
            operator = latex_of(_setting(node, "chr", "∫"))
            return joined_latex([operator, scripts_latex(part("sub"), part("sup")), part("e")])
        case "acc" if accent := _ACCENTS.get(_setting(node, "chr", "\u0302")):
            return f"{accent}{{{part('e')}}}"
        case "bar":
            return (r"\overline" if _setting(node, "pos", "bot") == "top" else r"\underline") + f"{{{part('e')}}}"
        case "limUpp":
            return over_and_under(part("e"), part("lim"), "")
        case "limLow":
            return over_and_under(part("e"), "", part("lim"))
        case "groupChr":
            return _with_long_sign(node, part("e"))
        case "borderBox" if not any(local_name(one).startswith("strike") for one in node.iter()):
            return rf"\boxed{{{part('e')}}}"
        case "eqArr":
            return rows_latex([[row.replace(r"\&", "")] for row in each(node)])
        case "m":
            return rows_latex(list(map(each, node.findall(qn("m:mr")))))
        case _ if name in _CONTAINERS:
            return joined_latex(map(office_math_latex, node))
        case _ if _UNPRINTED.fullmatch(name):
            return ""
    raise UnreadFormula(name)


def _setting(node: Any, name: str, default: str) -> str:
    found = node.find(f"m:{local_name(node)}Pr/m:{name}", nsmap)
    return default if found is None else str(found.get(qn("m:val"), default if name.endswith("hr") else "on"))


def _run(node: Any) -> str:
    if not all(local_name(child) == "t" or _UNPRINTED.fullmatch(local_name(child)) for child in node):
        raise UnreadFormula("an object stands inside it")
    font = node.find("w:rPr/w:rFonts", nsmap)
    encoding = None if font is None else encoding_of(font.get(qn("w:ascii"), ""))
    text = decoded("".join(child.text or "" for child in node if local_name(child) == "t"), encoding)
    if (alphabet := _ALPHABETS.get(_setting(node, "scr", ""))) and text.isalpha():
        return f"{alphabet}{{{latex_of(text)}}}"
    style = _setting(node, "sty", "p" if _setting(node, "nor", "") or local_name(node.getparent()) == "fName" else "")
    return latex_of(text, {"p": "upright", "b": "bold", "bi": "bold"}.get(style, ""))


def _with_long_sign(node: Any, words: str) -> str:
    """A brace under a term, a reaction's condition over its arrow, or a vector's arrow."""
    sign, is_on_top = _setting(node, "chr", "⏟"), _setting(node, "pos", "bot") == "top"
    if sign in ("⏟", "⏞"):
        return (r"\overbrace" if is_on_top else r"\underbrace") + f"{{{words}}}"
    if not is_on_top:
        return over_and_under(latex_of(sign), words, "")
    if _setting(node, "vertJc", "top") == "bot":  # the words keep the line
        return over_and_under(words, latex_of(sign), "")
    return over_and_under(latex_of(sign), "", words)


# EQ fields.

_SWITCH = re.compile(r"\\([a-z])((?:\s*\\(?:[lrb]c\\.|[a-z]{2}-?\d*))*)\s*\(", re.IGNORECASE)
_CLOSING = dict(zip("([{<", ")]}>", strict=True))
_OVER = {"→": r"\overrightarrow", "―→": r"\overrightarrow", "－": r"\overline", "-": r"\overline", "^": r"\hat"}


def field_latex(instruction: str) -> str:
    terms, rest = _terms(instruction.strip() + ")")
    if rest:
        raise UnreadFormula(rest)
    return ",".join(terms)


def _terms(text: str) -> tuple[list[str], str]:
    """Those up to the closing bracket, and what follows it."""
    terms, depth = [""], 0
    while text:
        if switch := _SWITCH.match(text):
            inner, text = _terms(text[switch.end() :])
            terms[-1] += _drawn(switch[1].lower(), switch[2].lower(), inner)
        elif text[:2] in (r"\(", r"\)", r"\,"):
            terms[-1], text = terms[-1] + text[1], text[2:]
        elif text[0] == "\\":
            break
        elif text[0] == ")" and not depth:
            return [term.strip() for term in terms], text[1:]
        elif text[0] == "," and not depth:
            terms, text = [*terms, ""], text[1:]
        else:
            depth += (text[0] == "(") - (text[0] == ")")
            terms[-1], text = terms[-1] + text[0].replace("%", r"\%"), text[1:]
    raise UnreadFormula(text)


def _drawn(switch: str, options: str, terms: list[str]) -> str:
    match switch, terms:
        case "f", [above, below]:
            return rf"\frac{{{above}}}{{{below}}}"
        case "r", [inner] | ["", inner]:
            return rf"\sqrt{{{inner}}}"
        case "r", [degree, inner]:
            return rf"\sqrt[{degree}]{{{inner}}}"
        case "b", [inner]:
            return _bracketed(inner, dict(re.findall(r"\\([lrb])c\\(.)", options)))
        case "a", [inner]:
            return inner
        case "a", _ if not re.search(r"\\co(?!1\b)", options):
            return r"\begin{array}{l}" + r"\\ ".join(terms) + r"\end{array}"
        case "s", [inner] if shift := re.fullmatch(r"\s*\\(up|do)[1-9]\d*", options):
            return f"{'^' if shift[1] == 'up' else '_'}{{{inner}}}"
        case "x", [inner] if options.strip() == r"\to":
            return rf"\overline{{{inner}}}"
        case "o", [base, sign] if sign.startswith("^{") and sign[2:-1] in _OVER:
            return f"{_OVER[sign[2:-1]]}{{{base}}}"
        case "o", [one, other] if options.strip() == r"\al" and {one[:2], other[:2]} == {"^{", "_{"}:
            return "{}" + one + other
        case "o", [base, *others] if re.fullmatch("[=＝]+|[―—─-]*→|⇌", base) and others:  # a reaction's conditions
            sides = {term[:2]: term[2:-1] for term in others}
            if len(sides) == len(others) and sides.keys() <= {"^{", "_{"}:
                return over_and_under(latex_of(base[-1]), sides.get("^{", ""), sides.get("_{", ""))
    raise UnreadFormula(switch)


def _bracketed(inner: str, signs: dict[str, str]) -> str:
    if both := signs.get("b", "" if signs else "("):
        signs = {"l": both, "r": _CLOSING.get(both, both)}
    left, right = (re.sub("[{}]", r"\\\g<0>", signs.get(side, "").strip() or ".") for side in "lr")
    return rf"\left{left}{inner}\right{right}"
