"""Word's own formulas as LaTeX: DocVortex's reader, with the forms that it drops or misreads."""

import re
from collections import Counter
from typing import Any, ClassVar

from docvortex.analyzers.native.office.equation.omml import oMath2Latex
from docx.oxml import OxmlElement
from docx.oxml.ns import nsmap, qn

# The reader fails without these, or leaves out the sign of an integral. To Word they are optional.
_WITH_SETTINGS = ("acc", "bar", "d", "groupChr", "nary")
_ARROWS = {"→": r"\rightarrow", "←": r"\leftarrow", "↔": r"\leftrightarrow", "⇌": r"\rightleftharpoons", "=": "="}
_SIGNS = {"°": "°", "△": r"\triangle ", "∆": r"\Delta ", "•": r"\cdot "}
_ACCENTS = {"‾": r"\overline", "¯": r"\overline", "→": r"\overrightarrow"}
_FUNCTION = re.compile("(arc)?(sin|cos|tan)|cot|sec|log|lg|ln|max|min|exp")


def read_formula(formula: Any) -> tuple[str, bool]:
    """The LaTeX, and whether it has every letter and digit that was typed."""
    for name in _WITH_SETTINGS:
        for node in formula.iter(qn(f"m:{name}")):
            if node.find(qn(f"m:{name}Pr")) is None:
                node.insert(0, OxmlElement(f"m:{name}Pr"))
    latex = re.sub(r"\^\{°\}|°(?!C\})", r"^{\\circ}", str(_Reader(formula))).strip()
    typed = "".join(node.text or "" for node in formula.iter(qn("m:t")))
    return latex, not Counter(re.findall("[A-Za-z0-9\u4e00-\u9fff]", typed)) - Counter(latex)


def _setting(node: Any, path: str, default: str) -> str:
    found = node.find(path, nsmap)
    return default if found is None else str(found.get(qn("m:val"), default))


class _Reader(oMath2Latex):
    def process_unicode(self, char: str) -> str:
        latex = _SIGNS.get(char) or str(super().process_unicode(char))
        return char if re.search(r"\\text[a-z]", latex) else latex  # such a command fails inside a formula

    def _run(self, node: Any) -> str:
        """Upright, lg is a function; in italics it is l times g."""
        latex = str(self.do_r(node))
        is_upright = _setting(node, "m:rPr/m:sty", "") == "p" and node.getparent().tag != qn("m:fName")
        if is_upright and _FUNCTION.fullmatch(latex):
            return f"\\{latex} "
        return "{}" if node.findtext(qn("m:t")) == "\u200b" else latex  # which carries an isotope's numbers

    def _accent(self, node: Any) -> str:
        if accent := _ACCENTS.get(_setting(node, "m:accPr/m:chr", "")):
            return f"{accent}{{{self.process_children(node.find(qn('m:e')))}}}"
        return str(self.do_acc(node))

    def _brackets(self, node: Any) -> str:
        """They may hold several terms, as (1, 2) and {x | x > 0} do."""
        *others, last = node.findall(qn("m:e"))
        separator = self.process_unicode(_setting(node, "m:dPr/m:sepChr", "|"))
        whole, inner = str(self.do_d(node)), self.process_children(last)
        at = whole.rindex(inner, 0, whole.rindex(r"\right"))
        return whole[:at] + "".join(self.process_children(term) + separator for term in others) + whole[at:]

    def _prescripts(self, node: Any) -> str:
        parts = self.process_children_dict(node)
        return "{}" + "".join(parts.get(name, "") for name in ("sub", "sup", "e"))

    def _over_a_sign(self, node: Any) -> str:
        """A reaction's condition stands over its arrow."""
        if not (arrow := _ARROWS.get(_setting(node, "m:groupChrPr/m:chr", ""))):
            return str(self.do_groupchr(node))
        side = "under" if _setting(node, "m:groupChrPr/m:pos", "bot") == "top" else "over"
        words = self.process_children(node.find(qn("m:e")))
        if side == "under" and _setting(node, "m:groupChrPr/m:vertJc", "top") == "bot":  # the words keep the line
            return rf"\overset{{{arrow}}}{{{words}}}"
        return rf"\{side}set{{{words}}}{{{arrow}}}"

    tag2meth: ClassVar = oMath2Latex.tag2meth | {
        "r": _run,
        "acc": _accent,
        "d": _brackets,
        "sPre": _prescripts,
        "groupChr": _over_a_sign,
    }


_SWITCH = re.compile(r"\\([a-z])((?:\s*\\(?:[lrb]c\\.|[a-z]{2}-?\d*))*)\s*\(", re.IGNORECASE)
_CLOSING = dict(zip("([{<", ")]}>", strict=True))
_OVER = {"→": r"\overrightarrow", "―→": r"\overrightarrow", "－": r"\overline", "-": r"\overline", "^": r"\hat"}


def field_latex(instruction: str) -> str | None:
    """None if it has a switch that is not known here."""
    try:
        terms, rest = _terms(instruction.strip() + ")")
    except (ValueError, RecursionError):
        return None
    return None if rest else ",".join(terms)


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
    raise ValueError(text)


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
        case "o", [base, sign] if sign.startswith("^{") and sign[2:-1] in _OVER:
            return f"{_OVER[sign[2:-1]]}{{{base}}}"
        case "o", [one, other] if options.strip() == r"\al" and {one[:2], other[:2]} == {"^{", "_{"}:
            return "{}" + one + other
    raise ValueError(switch)


def _bracketed(inner: str, signs: dict[str, str]) -> str:
    if both := signs.get("b", "" if signs else "("):
        signs = {"l": both, "r": _CLOSING.get(both, both)}
    left, right = (re.sub("[{}]", r"\\\g<0>", signs.get(side, "").strip() or ".") for side in "lr")
    return rf"\left{left}{inner}\right{right}"
