"""Fits a call to its model: the settings that it takes, and `max_tokens` to the limits that its server states."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..records import Call, Reply
from ..terminal import warn
from .faults import NEVER_FITS
from .library import litellm
from .routes import Route
from .tokens import StatedLimits, generous_tokens, read_limits

_SAMPLING = ("temperature", "top_p", "top_k")
_THINKING = ("reasoning_effort", "thinking")


def usable_defaults(route: Route, defaults: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """The user's own settings are never left out: if the model refuses one, the run stops."""
    own = {**route.params, **chosen}
    beside = {name: own[name] for name in (*_SAMPLING, *_THINKING) if name in own}
    beside |= {name: value for name, value in (own.get("extra_body") or {}).items() if name in _THINKING}
    if beside and not route.custom and not _takes(route, "", beside):
        return dict(defaults)  # no default is to blame
    usable: dict[str, Any] = {}
    for name, value in defaults.items():
        if name not in own and (route.custom or _takes(route, name, {**beside, **usable, name: value})):
            usable[name] = value
    return usable


def _takes(route: Route, name: str, params: Mapping[str, Any]) -> bool:
    model = route.bare_model
    if "claude" in model.lower() and name in _SAMPLING:  # LiteLLM lets these through, and Anthropic refuses them
        thinking = params.get("thinking") or {"type": "disabled"}
        thinks = params.get("reasoning_effort") not in (None, "none") or thinking != {"type": "disabled"}
        if thinks or {"temperature", "top_p"} <= params.keys():
            return False
    known = {key: value for key, value in params.items() if key == name or key != "thinking"}
    try:
        litellm().get_optional_params(model=model, custom_llm_provider=route.provider, **known)
    except litellm().UnsupportedParamsError:
        return False
    return True


RATE_LIMIT, UNSTATED = "a rate limit", "a limit that the server did not state"
_MORE_ROOM = 1.1  # a fitted limit varies a little from one command to the next
_LEAST_USEFUL_TOKENS = 16
_LEAST_GUESS = 1024  # a server that names no number and refuses this much has another complaint


@dataclass
class Fit:
    """One call's limit, and what the server has said about it."""

    max_tokens: int
    context: int | None = None  # the most that the prompt and the reply may come to
    lowered_for: str | None = None  # `RATE_LIMIT` or `UNSTATED`, where the cause is not a limit of the model's


class Fitter:
    """What one model's server has taught us."""

    def __init__(self, route: Route) -> None:
        self._route, self._listed_limit = route, route.output_limit
        self._cuts_at = 0  # tokens in all: some servers take any `max_tokens`, and stop there
        self._context_is_rate_limit = False
        self._context: int | None = None
        self._has_worked = False
        self._defaults: dict[str, dict[str, Any]] = {}
        self._left_out: set[str] = set()
        self._dropped: set[str] = set()

    def params(self, call: Call) -> dict[str, Any]:
        allowed = {"allowed_replies": list(call.allowed_replies)} if self._route.embedded else {}
        defaults = self._usable_defaults(call) if call.preferred_params else {}
        return {
            **{name: value for name, value in defaults.items() if name not in self._dropped},
            **call.params,
            **allowed,
        }

    def first(self, call: Call) -> Fit:
        limit = self._route.limit(call.max_tokens)
        if self._context:
            room = _room(self._context, generous_tokens(call.prompt))
            if room > self._context // 2:  # for a long prompt, the server's own count is worth a refused request
                limit = min(limit, room)
        if limit == self._route.limit(call.max_tokens):
            return Fit(limit)
        return Fit(limit, self._context, RATE_LIMIT if self._context_is_rate_limit else None)

    def as_sent(self, call: Call, fit: Fit | None, max_tokens: int) -> Fit:
        """The fit of a batch's row, which an earlier command may have sent."""
        if fit and fit.max_tokens == max_tokens:
            return fit
        return Fit(max_tokens, lowered_for=UNSTATED if max_tokens < self._route.limit(call.max_tokens) else None)

    def refit(self, call: Call, fit: Fit, message: str) -> bool:
        """Lower the limit as the message suggests. False if no limit would do."""
        stated, lowered_for = read_limits(message), RATE_LIMIT if NEVER_FITS.search(message) else None
        if stated.output and stated.output < fit.max_tokens:
            self._route, room = replace(self._route, output_limit=stated.output), stated.output
        elif stated.context:
            room, fit.context = _room_in(stated.context, stated, call, fit), stated.context
        elif self._may_help(stated, message) and fit.max_tokens >= 2 * _LEAST_GUESS:
            room, lowered_for = fit.max_tokens // 2, lowered_for or UNSTATED
        else:
            return False
        if room < _LEAST_USEFUL_TOKENS:
            return False
        fit.max_tokens, fit.lowered_for = room, lowered_for
        return True

    def worked(self, fit: Fit) -> None:
        """Only a fit that helped is applied to later calls: one overlong question says nothing about them."""
        self._has_worked = True
        if fit.context:
            self._context, self._context_is_rate_limit = fit.context, fit.lowered_for == RATE_LIMIT

    def lacked_room(self, call: Call, fit: Fit, reply: Reply) -> str | None:
        """Why a reply that was cut off says nothing of the model. None if the user's or the model's limit cut it."""
        again = "The reply is kept, and the same command asks again once there is more room."
        if fit.lowered_for == RATE_LIMIT or (fit.lowered_for and not self._route.is_own_server):
            return f"cut off, since max_tokens was lowered to fit {fit.lowered_for}. {again}"
        wanted = min(call.max_tokens, self._listed_limit or call.max_tokens)
        if not self._route.is_own_server or 2 * (reply.tokens or fit.max_tokens) >= wanted:
            return None
        if reply.tokens and not reply.max_tokens and reply is not call.cut_short:
            self._cuts_at = max(self._cuts_at, reply.tokens + reply.usage.get("prompt_tokens", 0))
        return f"cut off by the server's context, at under half of max_tokens ({call.max_tokens:,}). {again}"

    def has_more_room(self, call: Call, fit: Fit, stated_context: int | None) -> bool:
        """Than when `call.cut_short` was cut off."""
        assert call.cut_short
        before, room = call.cut_short.max_tokens or call.cut_short.tokens or call.max_tokens, fit.max_tokens
        if context := self._cuts_at or stated_context:
            room = min(room, context - call.cut_short.usage.get("prompt_tokens", 0))
        return room > _MORE_ROOM * before or before < room == self._route.limit(call.max_tokens)

    def leave_out(self, call: Call, names: Collection[str]) -> bool:
        """Send these settings no more. False if one is the user's own, which is never left out."""
        if not set(names) <= call.preferred_params.keys() - {*call.params, *self._route.params}:
            return False
        self._dropped.update(names)
        self._say_left_out(call, names)
        return True

    def _may_help(self, stated: StatedLimits, message: str) -> bool:
        """Whether to find out by trying. Before any success, a complaint without figures is left to stop the run."""
        has_figures = bool(re.search(r"\d{4}", message))
        return stated.blames_limit or (not stated.blames_prompt and (self._has_worked or has_figures))

    def _usable_defaults(self, call: Call) -> dict[str, Any]:
        key = repr((call.preferred_params, call.params))
        if key not in self._defaults:
            self._defaults[key] = usable_defaults(self._route, call.preferred_params, call.params)
            self._say_left_out(
                call, call.preferred_params.keys() - {*self._defaults[key], *call.params, *self._route.params}
            )
        return self._defaults[key]

    def _say_left_out(self, call: Call, names: Collection[str]) -> None:
        for name in sorted(set(names) - self._left_out):
            setting = f"{name}={call.preferred_params[name]}"
            warn(f"{self._route.name} does not take the benchmark's {setting} here, so it is left out.")
        self._left_out.update(names)


def _room(context: int, prompt_tokens: int) -> int:
    """With some to spare: SGLang rejects a total that equals its context, and others add tokens of their own."""
    return context - prompt_tokens - min(max(context // 256, 4), 128)


def _room_in(context: int, stated: StatedLimits, call: Call, fit: Fit) -> int:
    """Always less than the limit that was refused."""
    room = _room(context, stated.prompt or generous_tokens(call.prompt))
    if room < fit.max_tokens and (stated.prompt or room >= _LEAST_USEFUL_TOKENS):
        return room
    # The prompt's size was misjudged: set three times as much aside for it, but give up at most half of the rest.
    limit = min(fit.max_tokens, context)
    return limit // 2 if room < _LEAST_USEFUL_TOKENS else max(limit - 2 * max(context - limit, 1), limit // 2)
