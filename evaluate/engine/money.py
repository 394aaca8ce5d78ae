"""The budget of `--max-cost`."""

from collections.abc import Hashable

from ..errors import InputError
from ..llm.routes import Route
from ..records import Spend

_DIGITS = 12  # sums of prices are not exact


def require_price(route: Route) -> None:
    if route.price is None:
        raise InputError(
            f"--max-cost needs a price, and that of {route.name} is unknown. Add it to the configuration, in dollars "
            f'per million tokens: prices = {{"{route.name}" = {{input = 1.0, output = 4.0}}}}'
        )


class Budget:
    """Sets aside the worst case of every call in flight, so that only the last one to start can pass the limit."""

    def __init__(self, limit: float) -> None:
        self.limit, self.spent = limit, 0.0
        self.is_reached = False  # a call was refused, and no money has come free since
        self._reserved: dict[Hashable, float] = {}
        self._all_reserved = 0.0

    def allows(self, worst: float, likely: float = 0.0) -> bool:
        """A call starts only if its likely cost fits: waiting for its worst case to fit would leave much unspent."""
        room = round(self.limit - self.spent - self._all_reserved, _DIGITS)
        is_allowed = not worst or (room > 0 and room >= round(min(likely, worst), _DIGITS))
        self.is_reached |= not is_allowed
        return is_allowed

    def reserve(self, holder: Hashable, worst: float) -> bool:
        if is_allowed := self.allows(worst):
            self._reserved[holder] = worst
            self._all_reserved += worst
        return is_allowed

    def settle(self, holder: Hashable, cost: float | None) -> None:
        """A cost that is not known is taken to be the worst case."""
        worst = self._reserved.pop(holder, 0.0)
        self._all_reserved = self._all_reserved - worst if self._reserved else 0.0
        self.spent += worst if cost is None else cost
        self.is_reached = False

    def reached(self) -> str:
        return f"The budget is reached: {Spend(dollars=self.spent)} spent. Run again, or raise --max-cost, to go on."
