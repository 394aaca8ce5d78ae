"""An expression as it was written. Building one evaluates nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property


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


PI = Node("constant", name="π")
