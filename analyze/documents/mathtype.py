"""MathType and Equation Editor 3 objects as LaTeX, after Design Science's description of MTEF versions 5 and 3.

The records are parsed into a tree, which is then written out. Whatever is not known here raises `UnreadFormula`.
"""

import io
import itertools
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import olefile

from .symbols import UnreadFormula, fenced, joined_latex, latex_of, over_and_under, rows_latex, scripts_latex

_END, _LINE, _CHAR, _TEMPLATE, _PILE, _MATRIX, _EMBELLISHMENT, _RULER, _FONT_STYLE, _SIZE = range(10)
_COLOUR, _COLOUR_DEFINITION, _FONT_DEFINITION, _PREFERENCES, _ENCODING = range(15, 20)
_FUTURE = 100  # a record from here on states its length
_MOST_DEPTH = 60


@dataclass
class _Node:
    kind: int
    code: int = 0  # a character, a template's selector, an embellishment's type, or a matrix's columns
    variation: int = 0  # of a template; a character's typeface; in how many directions a matrix is ruled
    children: list["_Node"] = field(default_factory=list)


def object_latex(content: bytes) -> str:
    """Of an OLE object."""
    try:
        with olefile.OleFileIO(io.BytesIO(content)) as storage:
            stream = storage.openstream("Equation Native").read()
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise UnreadFormula("the object holds no equation") from error
    return mtef_latex(stream[int.from_bytes(stream[:2], "little") :])


def metafile_equation(content: bytes) -> bytes:
    """The MTEF that MathType leaves in the comments of a WMF picture, which is all that some copies keep."""
    at, found = (22 if content.startswith(b"\xd7\xcd\xc6\x9a") else 0) + 18, b""
    while at + 10 <= len(content):
        words, function, _, length = struct.unpack_from("<IHHH", content, at)
        comment = content[at + 10 : at + 10 + length] if function == 0x0626 else b""
        if comment.startswith(b"AppsMFCC"):  # a long equation takes several of these
            found += comment[18:].partition(b"\0")[2]
        elif comment.startswith(b"MathTypeUU"):
            return comment[12:]
        at += 2 * max(words, 3)
    return found


def mtef_latex(content: bytes) -> str:
    """Empty for an equation with nothing in it."""
    return rows_latex([[_latex(node)] for node in _Parser(content).equation()])


class _Parser:
    def __init__(self, content: bytes) -> None:
        self._content, self._at = content, 0
        self._version = self._byte()

    def equation(self) -> list[_Node]:
        if self._version not in (3, 5):
            raise UnreadFormula(f"MTEF version {self._version}")
        self._take(4)
        if self._version == 5:
            self._string()
            self._byte()
        return self._list(0)

    def _list(self, depth: int) -> list[_Node]:
        if depth > _MOST_DEPTH:
            raise UnreadFormula("it is nested too deeply")
        nodes = []
        while tag := self._byte():
            kind = tag if self._version == 5 else tag & 0x0F
            if kind in range(_LINE, _RULER):
                nodes.append(self._node(kind, self._byte() if self._version == 5 else tag >> 4, depth + 1))
            else:
                self._skip_formatting(kind)
        return nodes

    def _node(self, kind: int, options: int, depth: int) -> _Node:
        if options & 0x08 and self._take(2) == b"\x80\x80":  # nudged, by a small or a large step
            self._take(4)
        node, has_list = _Node(kind), kind != _EMBELLISHMENT
        if kind == _CHAR:
            node.variation = self._byte() - 128
            if self._version == 5 and options & 0x20:
                raise UnreadFormula("a character is known only by its place in a font")
            node.code = self._word()
            if self._version == 5:
                place = self._take(bool(options & 0x04) + 2 * bool(options & 0x10))
                if chr(node.code) in "φϕ":  # releases of MathType swap the two; their places in Symbol do not change
                    node.code = ord({b"j": "φ", b"f": "ϕ"}.get(place, chr(node.code)))
            has_list = bool(options & (0x01 if self._version == 5 else 0x02))
        elif kind == _TEMPLATE:
            node.code, node.variation = self._byte(), self._byte()
            if self._version == 3:
                node.code, node.variation = _as_version_5(node.code, node.variation)
            elif node.variation & 0x80:
                node.variation = node.variation & 0x7F | self._byte() << 8
            self._byte()
        elif kind == _MATRIX:
            *_, rows, node.code = self._take(5)
            lines = [any(self._take((count + 4) // 4)) for count in (rows, node.code)]
            node.variation = sum(lines)
        elif kind == _EMBELLISHMENT:
            node.code = self._byte()
        else:
            self._take(2 * (kind == _PILE or bool(options & 0x04)))  # its alignment, or a line's spacing
            if options & 0x02:
                self._skip_ruler()
            has_list = kind == _PILE or not options & 0x01
        node.children = self._list(depth) if has_list else []
        return node

    def _skip_ruler(self) -> None:
        """MathType writes it without the tag that its description gives it."""
        stops = self._byte()
        self._take(3 * (self._byte() if stops == _RULER else stops))

    def _skip_formatting(self, kind: int) -> None:
        if kind == _RULER:
            self._take(3 * self._byte())
        elif kind == _FONT_STYLE:
            self._take(2)
            if self._version == 3:
                self._string()
        elif kind == _SIZE:
            self._take({100: 3, 101: 2}.get(self._byte(), 1))
        elif kind == _COLOUR:
            self._unsigned()
        elif kind == _COLOUR_DEFINITION:
            options = self._byte()
            self._take(8 if options & 0x01 else 6)
            if options & 0x04:
                self._string()
        elif kind in (_FONT_DEFINITION, _ENCODING):
            self._take(kind == _FONT_DEFINITION)
            self._string()
        elif kind == _PREFERENCES:
            self._skip_preferences()
        elif kind >= _FUTURE:
            self._take(self._unsigned())
        elif kind > _ENCODING or kind == _END:
            raise UnreadFormula(f"record {kind}")

    def _skip_preferences(self) -> None:
        self._byte()
        for _ in ("sizes", "spaces"):
            count = self._byte()
            while count > 0:  # each is a string of half bytes that ends with 15
                count -= divmod(self._byte(), 16).count(15)
        for _ in range(self._byte()):
            self._take(bool(self._unsigned()))

    def _take(self, count: int) -> bytes:
        self._at += count
        if self._at > len(self._content):
            raise UnreadFormula("it is cut short")
        return self._content[self._at - count : self._at]

    def _byte(self) -> int:
        return self._take(1)[0]

    def _word(self) -> int:
        return int.from_bytes(self._take(2), "little")

    def _unsigned(self) -> int:
        return self._word() if (value := self._byte()) == 255 else value

    def _string(self) -> None:
        while self._byte():
            pass


_INTERVAL, _ROOT, _FRACTION, _UNDERLINE, _OVERLINE, _ARROW, _INTEGRAL, _SUM = range(9, 17)
_ANY_OPERATOR, _LIMIT, _BRACE = 22, 23, 24
_SUB, _SUP, _SUBSUP, _VECTOR, _TILDE, _HAT, _ARC, _BOX = 27, 28, 29, 31, 32, 33, 34, 37


def _as_version_5(selector: int, variation: int) -> tuple[int, int]:
    """Version 3 numbers its templates otherwise."""
    if selector < 8:
        return selector, variation or 3
    if selector < 13:
        return _INTERVAL, 3
    if 21 <= selector <= 26 or 29 <= selector <= 38 or selector in (42, 43):
        return _ANY_OPERATOR, 0
    if selector in (18, 19, 20):
        return _ARROW, (0x10, 0x20, 0x30)[selector - 18] | (0x08 if variation else 0x04)
    if selector in (46, 47):
        return _VECTOR, variation + 1 | 0x04 * (selector == 46)
    others = {13: (_ROOT, 0), 14: (_FRACTION, 0), 15: (_SUBSUP, 0), 16: (_UNDERLINE, variation)}
    others |= {17: (_OVERLINE, variation), 27: (_BRACE, 1), 28: (_BRACE, 0), 39: (_LIMIT, 0), 41: (_FRACTION, 2)}
    return (others | {44: (_SUBSUP, 1), 48: (_ARC, 0)}).get(selector, (-1, 0))


# Writing the tree.

_TEXT, _FUNCTION, _BOLD, _ASIAN_TEXT = 1, 2, 7, 12  # typefaces
# MathType's own codes, which lie in Unicode's private area.
_PRIVATE = {
    **dict.fromkeys((0xEF00, 0xEF01, 0xEF02, 0xEF03, 0xEF07, 0xEF08, 0xEB00, 0xEB01, 0xEB02, 0xEB08, 9), ""),
    **dict.fromkeys((0xEF04, 0xEF05, 0xEF06, 0xEB04, 0xEB05), " "),
    **{0xEC07: "|", 0xEC08: "|", 0xEC09: "‖", 0xEC0A: "‖", 0xE98F: "·"},
}
_PRIMES = {5: "'", 6: "''", 18: "'''"}
_ACCENTS = {2: r"\dot", 3: r"\ddot", 8: r"\tilde", 9: r"\hat", 11: r"\vec", 14: r"\vec", 17: r"\overline"}
_ACCENTS |= {10: r"\not", 12: r"\overleftarrow", 19: r"\overset{\frown}", 29: r"\underline"}
_COVERS = {(_UNDERLINE, 0): r"\underline", (_OVERLINE, 0): r"\overline", (_VECTOR, 1): r"\overleftarrow"}
_COVERS |= {(_VECTOR, 2): r"\overrightarrow", (_VECTOR, 3): r"\overleftrightarrow", (_VECTOR, 10): r"\overrightarrow"}
_COVERS |= {(_TILDE, 0): r"\widetilde", (_HAT, 0): r"\widehat", (_ARC, 0): r"\overset{\frown}", (_BOX, 30): r"\boxed"}


def _latex(node: _Node) -> str:
    if node.kind == _LINE:
        return joined_latex(_terms(node.children))
    if node.kind == _TEMPLATE:
        return _template(node)
    cells = [_latex(child) for child in node.children]
    if node.kind == _PILE:
        return rows_latex([[cell] for cell in cells])
    if node.kind != _MATRIX or node.variation == 1 or not node.code:
        raise UnreadFormula("a matrix is divided by a line, or a record is out of place")
    return rows_latex([cells[at : at + node.code] for at in range(0, len(cells), node.code)], node.variation == 2)


def _terms(nodes: Sequence[_Node]) -> Iterator[str]:
    """Characters of one typeface go together, so that a function's name or a unit is one word."""
    for typeface, group in itertools.groupby(nodes, lambda node: node.variation if node.kind == _CHAR else None):
        if typeface is None:
            yield from map(_latex, group)
            continue
        style = "upright" if typeface in (_TEXT, _FUNCTION, _ASIAN_TEXT) else "bold" if typeface == _BOLD else ""
        for is_embellished, chars in itertools.groupby(group, lambda char: bool(char.children)):
            if is_embellished:
                yield from (_embellished(latex_of(_character(char), style), char.children) for char in chars)
            else:
                yield latex_of("".join(map(_character, chars)), style)


def _character(node: _Node) -> str:
    return _PRIVATE.get(node.code, chr(node.code))


def _embellished(latex: str, embellishments: Sequence[_Node]) -> str:
    if unknown := {one.code for one in embellishments} - _PRIMES.keys() - _ACCENTS.keys():
        raise UnreadFormula(f"embellishment {min(unknown)}")
    for one in embellishments:
        latex = f"{_ACCENTS[one.code]}{{{latex}}}" if one.code in _ACCENTS else latex
    return latex + "".join(_PRIMES.get(one.code, "") for one in embellishments)


def _template(node: _Node) -> str:
    """Its slots come first, and then the signs that it draws."""
    selector, variation = node.code, node.variation
    slots = [_latex(child) for child in node.children if child.kind != _CHAR]
    signs = [_character(child) for child in node.children if child.kind == _CHAR]
    first, second, third = [*slots, "", "", ""][:3]
    if 0 <= selector <= _INTERVAL and len(signs) in (1, 2):
        return fenced(first, *(signs if signs[1:] else (signs[0], "") if variation & 1 else ("", signs[0])))
    if selector == _ROOT:
        return rf"\sqrt[{second}]{{{first}}}" if second else rf"\sqrt{{{first}}}"
    if selector == _FRACTION:
        return rf"\frac{{{first}}}{{{second}}}"
    if selector in (_SUB, _SUP, _SUBSUP):
        return "{}" * (variation & 1) + scripts_latex(first, second)
    if _INTEGRAL <= selector <= _ANY_OPERATOR:
        operator = latex_of("".join(signs)) or "".join(slots[3:])
        return joined_latex([operator, scripts_latex(second, third), first])
    if selector == _LIMIT:
        return over_and_under(first, third, second)
    if selector == _ARROW:
        return over_and_under(_arrow(variation), first, second)
    if selector == _BRACE:
        return rf"\overbrace{{{first}}}^{{{second}}}" if variation & 1 else rf"\underbrace{{{first}}}_{{{second}}}"
    if (selector, variation) in _COVERS:
        return f"{_COVERS[selector, variation]}{{{first}}}"
    raise UnreadFormula(f"template {selector}, variation {variation}")


def _arrow(variation: int) -> str:
    if variation & 0x03:
        return r"\rightleftharpoons" if variation & 0x02 else r"\rightleftarrows"
    return {0x10: r"\leftarrow", 0x30: r"\leftrightarrow"}.get(variation & 0x30, r"\rightarrow")
