"""Parses a formula in LaTeX or plain text into a tree. What could be read in two ways is not read at all."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from .verdict import Unreadable


@dataclass(frozen=True)
class Node:
    kind: str  # "number", "symbol", "constant", an operation such as "add", or a function such as "sin"
    children: tuple["Node", ...] = ()
    name: str = ""
    value: Fraction = Fraction(0)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(node.name for node in self.walk() if node.kind == "symbol")

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(node.kind for node in self.walk())

    @property
    def degree(self) -> int | None:
        """As a polynomial, before any cancelling. None if it is not one."""
        if not self.symbols:
            return 0
        degrees = [child.degree for child in self.children]
        known = [degree for degree in degrees if degree is not None]
        if len(known) < len(degrees):
            return None
        if self.kind == "power" and self.children[1].kind == "number" and self.children[1].value.denominator == 1:
            return known[0] * int(self.children[1].value) if self.children[1].value >= 0 else None
        if self.kind == "multiply" or (self.kind == "divide" and known[1] == 0):
            return sum(known)
        return {"symbol": 1, "add": max(known, default=0)}.get(self.kind)


def number(value: Fraction | int) -> Node:
    return Node("number", value=Fraction(value))


def apply(kind: str, *children: Node) -> Node:
    return Node(kind, children)


def negative(node: Node) -> Node:
    return apply("multiply", number(-1), node)


_PI = Node("constant", name="π")


_FUNCTIONS = "arcsin|arccos|arctan|sinh|cosh|tanh|sin|cos|tan|cot|sec|csc|exp|log|ln|lg|max|min|floor|ceil|abs|sqrt"
_TOKEN = re.compile(
    r" ?(?:(?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
    r"|(?P<vector>\\(?:vec|hat|overline|d?dot|tilde) ?(?:\{ ?[A-Za-zα-ω](?:[\w ]|\{\w{1,3}\}){0,8}\}|[A-Za-z]))"
    rf"|\\?(?P<function>{_FUNCTIONS})|(?P<command>\\[A-Za-z]+|\*\*)|(?P<pi>π|pi(?![A-Za-z]))"
    r"|(?P<letter>[Δ∇] ?[A-Za-zα-ω]|[A-Za-zα-ωΓ-Ωħ])(?P<index>'*_\{(?:[^{}]|\{[^{}]*\})*\}'*|'+)?|(?P<sign>.))"
)
_WORD = re.compile(r"(?<![\\A-Za-z])(?:or|and|not|no|if|is|to|of|in|for|the|when|[a-z]*[aeou][a-z]{4,})(?![A-Za-z])")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|", "⌊": "⌋", "⌈": "⌉"}
_ENCLOSING_FUNCTIONS = {"|": "abs", "⌊": "floor", "⌈": "ceil"}
UNKNOWN_BASE = Node("symbol", name="the base of log")
_DEEPEST, _MOST_TOKENS = 24, 500

_Token = tuple[str, str]  # kind, text


@lru_cache(maxsize=512)
def read_expression(text: str, is_math: bool) -> Node:
    """In mathematics, e and i are constants and C_5^2 counts choices. Elsewhere they are quantities."""
    if _WORD.search(re.sub(rf"{_FUNCTIONS}|\\[A-Za-z]+|_\{{[^{{}}]*\}}", " ", text)):
        raise Unreadable("it holds words")
    if re.match(r"\(\d{1,2}\).", text):
        raise Unreadable("it begins with the number of a part or a statement")
    # A whole number before a proper fraction is a mixed number.
    text = re.sub(r"(?<![\d.^/])(\d+) (\d+)/(\d+)(?![\d.^])", r"\1\\frac{\2}{\3}", text)
    if not is_math and not text.startswith(r"\{"):  # in mathematics, braces may take the fractional part
        text = text.replace(r"\{", "(").replace(r"\}", ")")
    if not is_math:  # physicists write e^{-E/kT}
        text = re.sub(r"(e\^\{[^{}/]+/)((?:[A-Za-zα-ω](?:_\{\w\})? ?){2,3})\}", r"\1(\2)}", text)
    text = re.sub(r"\\?(?<!arc)(sin|cos|tan)\^\{-1\}", r"\\arc\1", text)
    tokens: list[_Token] = []
    for found in _TOKEN.finditer(text.strip()):
        kind = "letter" if found["letter"] else found.lastgroup or ""
        tokens.append((kind, (found["function"] or found[0]).replace(" ", "")))
    if len(tokens) > _MOST_TOKENS:
        raise Unreadable("it is too long")
    reader = _Reader(tokens, is_math)
    tree = reader.sum()
    reader.expect("")
    return tree


class _Reader:
    def __init__(self, tokens: list[_Token], is_math: bool) -> None:
        self.tokens = [("end", ""), *reversed(tokens)]
        self.is_math = is_math
        self.open: list[str] = []  # the brackets that enclose this place
        self.depth = 0

    @property
    def kind(self) -> str:
        return self.tokens[-1][0]

    @property
    def next(self) -> str:
        return self.tokens[-1][1]

    def take(self) -> str:
        if self.kind == "end":
            raise Unreadable("it ends too soon")
        return self.tokens.pop()[1]

    def accept(self, *texts: str) -> str:
        return self.take() if self.next in texts else ""

    def expect(self, text: str) -> None:
        if self.next != text:
            raise Unreadable("it is not a formula")
        if text:
            self.take()

    def sum(self) -> Node:
        terms = [self.signed(self.product)]
        while self.next in ("+", "-"):
            terms.append(self.signed(self.product))
        return terms[0] if len(terms) == 1 else apply("add", *terms)

    def signed(self, read: Callable[[], Node]) -> Node:
        return negative(read()) if self.accept("+", "-") == "-" else read()

    def product(self) -> Node:
        factors = [self.side_by_side()]
        while sign := self.accept("×", "·", "*", "/", "÷"):
            if sign in "/÷":
                factors.append(apply("divide", number(1), self.signed(self.power)))
                if self.starts_factor():
                    raise Unreadable("a/bc may be a/(bc) or (a/b)c")
            else:
                factors.append(self.signed(self.side_by_side))
        return factors[0] if len(factors) == 1 else apply("multiply", *factors)

    def side_by_side(self) -> Node:
        is_whole = self.next.isdigit()
        factors = [self.power()]
        while self.starts_factor():
            if self.kind == "number" and not self.starts_a_power_after(factors[-1]):
                raise Unreadable("a number follows a factor")
            opener, before, factor = self.next, factors[-1], self.power()
            if (
                opener == r"\frac"
                and is_whole
                and len(factors) == 1
                and before.kind == "number"
                and _is_numeric(factor)
            ):
                if factor.children[0].value >= factor.children[1].value:
                    raise Unreadable("a mixed number, or a product")
                factors[-1] = apply("add", before, factor)
            elif opener == "(" and (before.name.startswith("f") or _is_a_single_value(factor)):
                raise Unreadable("brackets that may hold an argument, a remark or a factor")
            else:
                factors.append(factor)
        return factors[0] if len(factors) == 1 else apply("multiply", *factors)

    def starts_a_power_after(self, before: Node) -> bool:
        """As in (n-1)2^n, 2^3 5^7 and n2^n, but not v0^2."""
        if self.tokens[-2][1] != "^":
            return False
        return before.kind in ("add", "power", "binomial", "factorial") or (self.is_math and before.name == "n")

    def starts_factor(self) -> bool:
        if self.next == "|":
            return self.open[-1:] != ["|"]
        return self.next in (*_CLOSERS, "√") or (self.kind not in ("sign", "end") and self.next != "**")

    def power(self) -> Node:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise Unreadable("it is nested too deeply")
        node = self.atom()
        if self.accept("!"):
            node = apply("double factorial" if self.accept("!") else "factorial", node)
        if self.accept("^", "**"):
            node = apply("power", node, self.signed(self.power))
        if self.accept("°"):
            node = apply("multiply", node, apply("divide", _PI, number(180)))
        elif self.accept("%"):
            node = apply("divide", node, number(100))
        self.depth -= 1
        return node

    def atom(self) -> Node:
        kind, text = self.kind, self.take()
        if kind == "number":
            if re.match("0[0-9]", text):
                raise Unreadable("a number with a leading zero may be a code")
            return number(Fraction(text))
        if kind == "pi":
            return _PI
        if kind in ("letter", "vector"):
            return self.letter(text)
        if text in _CLOSERS:
            inside = self.enclosed(text)
            is_all = not self.open and self.kind == "end"
            if text == "[" and self.is_math and (is_all or (inside.kind in ("divide", "power") and self.next != "^")):
                raise Unreadable("brackets may mean the whole part")
            return apply(_ENCLOSING_FUNCTIONS[text], inside) if text in _ENCLOSING_FUNCTIONS else inside
        if text in (r"\frac", r"\binom"):
            return apply("divide" if text == r"\frac" else "binomial", self.argument(), self.argument())
        if text in ("sqrt", "√"):
            return self.root(text)
        if kind == "function":
            return self.function(text)
        raise Unreadable("it is not a formula")

    def enclosed(self, opener: str) -> Node:
        self.open.append(opener)
        inside = self.sum()
        self.expect(_CLOSERS[self.open.pop()])
        return inside

    def argument(self) -> Node:
        """As TeX takes it: a group, or one character."""
        if self.next.isdigit() and len(self.next) > 1:
            digits = self.take()
            self.tokens += [("number", digits[1:]), ("number", digits[0])]
        if self.next != "{" and self.kind not in ("number", "letter", "pi"):
            raise Unreadable("it is not a formula")
        return self.atom()

    def letter(self, name: str) -> Node:
        if self.is_math and name in ("e", "i"):
            return Node("constant", name=name)
        counting = re.fullmatch(r"([CA])_\{(\d+|[a-z])\}", name)
        if self.is_math and counting and self.accept("^"):
            total = number(int(counting[2])) if counting[2].isdigit() else Node("symbol", name=counting[2])
            chosen = self.argument()
            ways = apply("binomial", total, chosen)
            return ways if counting[1] == "C" else apply("multiply", ways, apply("factorial", chosen))
        return Node("symbol", name=re.sub("[{}]", "", name))

    def root(self, sign: str) -> Node:
        index = self.enclosed("[") if sign == "sqrt" and self.accept("[") else number(2)
        is_bare = self.next not in ("{", "(", "[")
        if is_bare and sign == "sqrt" and len(self.next) > 1 and self.kind == "number":
            raise Unreadable(r"TeX reads \sqrt12 as 2 times the root of 1")
        if is_bare and self.next in ("√", "sqrt"):
            raise Unreadable("the root's extent is unclear")
        inside = self.atom()
        if is_bare and sign == "√" and ((self.kind == "letter" and self.next != "i") or self.next == "^"):
            raise Unreadable("the root's extent is unclear")
        return apply("power", inside, apply("divide", number(1), index))

    def function(self, name: str) -> Node:
        if name in ("max", "min"):
            self.expect("(")
            members = [self.sum()]
            while self.accept(","):
                members.append(self.sum())
            self.expect(")")
            return apply(name, *members)
        base = self.argument() if name == "log" and self.accept("_") else UNKNOWN_BASE
        exponent = self.argument() if self.accept("^") else None
        if exponent and exponent.kind != "number":
            raise Unreadable("an inverse function, or a power")
        node = apply("ln" if name in ("log", "lg") else name, self.function_argument())
        if name in ("log", "lg"):
            node = apply("divide", node, apply("ln", number(10) if name == "lg" else base))
        return apply("power", node, exponent) if exponent else node

    def function_argument(self) -> Node:
        if self.next in ("(", "[", "{"):
            inside = self.atom()
            if self.next == "^":
                raise Unreadable("the power may be of the function or of its argument")
            return inside
        is_coefficient = self.kind == "number" or self.next in (r"\frac", "ω", "k")  # sin 2x, cos ωt, sin kx
        inside = self.power()
        if is_coefficient and self.kind in ("letter", "pi"):
            inside = apply("multiply", inside, self.power())
        if self.next == "/" or (self.starts_factor() and (self.kind != "function" or self.next == "sqrt")):
            raise Unreadable("the function's extent is unclear")
        return inside


def _is_a_single_value(node: Node) -> bool:
    return node.kind == "symbol" or not (node.symbols or node.kind in ("add", "power"))


def _is_numeric(fraction: Node) -> bool:
    return fraction.kind == "divide" and all(child.kind == "number" for child in fraction.children)
