"""Fits `max_tokens` to the limits that a server states when it refuses a request."""

from dataclasses import dataclass, replace

from ..llm.limits import estimate_tokens, read_limits
from ..llm.routes import Route
from .jobs import Call

_LEAST_USEFUL_TOKENS = 16
_MOST_FITS = 4


@dataclass
class Fit:
    """One call's limit, and what the server has said about it."""

    max_tokens: int
    context: int | None = None
    tries: int = 0


class Fitter:
    """What one model's server has taught us."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._context: int | None = None

    def first(self, call: Call) -> Fit:
        limit = self._route.limit(call.max_tokens)
        if self._context:
            room = self._context - _generous_size(call)
            if room > self._context // 2:  # for a long prompt, the server's own count is worth a refused request
                limit = min(limit, room)
        return Fit(limit)

    def refit(self, call: Call, fit: Fit, message: str) -> bool:
        """Lower the limit as the message suggests. False if the prompt itself is too long."""
        stated = read_limits(message)
        if stated.output and stated.output < fit.max_tokens:
            self._route, room = replace(self._route, output_limit=stated.output), stated.output
        elif stated.context:
            room = stated.context - (stated.prompt or _generous_size(call))
            if not stated.prompt and (fit.tries or room < _LEAST_USEFUL_TOKENS):
                room = min(fit.max_tokens, stated.context) // 2
            fit.context = stated.context
        else:
            return False
        if fit.tries >= _MOST_FITS or not _LEAST_USEFUL_TOKENS <= room < fit.max_tokens:
            return False
        fit.max_tokens, fit.tries = room, fit.tries + 1
        return True

    def worked(self, fit: Fit) -> None:
        """Only a fit that helped is applied to later calls: one overlong question says nothing about them."""
        self._context = fit.context or self._context


def _generous_size(call: Call) -> int:
    return int(estimate_tokens(call.prompt) * 1.5) + 64
