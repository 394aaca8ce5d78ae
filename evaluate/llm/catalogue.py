"""What LiteLLM's list says of a model's life and sight, wherever the model is served."""

import datetime
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..settings import Settings
from .library import litellm
from .routes import key_variables, with_provider

_NOTICE = datetime.timedelta(days=60)
# Dropped from the list, so that it no longer names their successors.
_WITHDRAWN = {"gemini/gemini-3-pro-preview": "gemini/gemini-3.1-pro-preview"}
# The list marks each of these providers' models that see. For others, no mark may only mean that nobody looked.
_SIGHT_IS_MARKED = ("zai", "dashscope", "moonshot", "deepseek")
# By provider: verifiers from the cheapest, of which the last is also the critic.
JUDGES = {
    "openai": ("gpt-6-luna", "gpt-5.6-luna", "gpt-5.4-mini", "gpt-6.1-terra"),
    "gemini": ("gemini-3.5-flash-lite", "gemini-3.1-flash-lite", "gemini-3.6-flash", "gemini-3.8-flash"),
    "dashscope": ("qwen3.8-flash", "qwen3.7-plus", "qwen3.5-plus", "qwen4-max"),
    "anthropic": ("claude-haiku-5-5", "claude-haiku-4-5", "claude-sonnet-5", "claude-sonnet-5-5"),
    "deepseek": ("deepseek/deepseek-v4-flash", "deepseek/deepseek-v4-pro"),
    "zai": ("glm-5.3-flash", "glm-5v-turbo", "glm-5.2", "glm-5.3"),
    "moonshot": ("kimi-k2.6", "kimi-k3", "kimi-k3.1-pro"),
}
_PANEL = 3


@dataclass(frozen=True)
class Judges:
    verifiers: tuple[str, ...]
    critics: tuple[str, ...]


def retirement_notice(name: str, settings: Settings) -> str | None:
    """For a model that is retired, or soon will be."""
    model, listing = _listing(name, settings)
    date, today = _retires_on(listing), datetime.date.today()
    successor = listing.get("successor_model") or _WITHDRAWN.get(model)
    if model in _WITHDRAWN and not listing:
        fate = "has been withdrawn"
    elif date and date <= today + _NOTICE:
        fate = f"{'was' if date <= today else 'will be'} retired on {date}"
    else:
        return None
    onward = f" Its successor is {successor}." if successor else ""
    return f"{name} {fate} by its provider. It is called as named, since a proxy may serve it.{onward}"


def is_text_only(name: str, settings: Settings) -> bool:
    """Whether the model is known not to see pictures. False also where that is unknown."""
    model, listing = _listing(name, settings)
    if listing.get("supports_vision") is not None:
        return not listing["supports_vision"]
    return listing.get("litellm_provider") in _SIGHT_IS_MARKED and not re.search(r"vl|vision|omni|\dv\b", model)


def suggest_judges(settings: Settings, solvers: tuple[str, ...] = ()) -> Judges | None:
    """Living judges that the keys in the environment can call: from several providers if it can, and no solver."""
    taken = {_listing(name, settings)[0] for name in solvers}
    offers = [
        [name for name in names if _listing(name, settings)[0] not in taken and not retirement_notice(name, settings)]
        for provider, names in JUDGES.items()
        if any(os.environ.get(variable, "").strip() for variable in key_variables(provider))
    ]
    in_turn = [names[rank] for rank in range(max(map(len, offers), default=0)) for names in offers if rank < len(names)]
    critics = [names[-1] for names in offers if names]
    return Judges(tuple(in_turn[:_PANEL]), tuple(critics[:2])) if in_turn else None


def _listing(name: str, settings: Settings) -> tuple[str, Mapping[str, Any]]:
    model = with_provider(settings.spec(name).model or name)
    listed = litellm().model_cost
    provider, _, bare = model.partition("/")
    if model not in listed and listed.get(bare, {}).get("litellm_provider") == provider:
        model = bare
    return model, listed.get(model, {})


def _retires_on(listing: Mapping[str, Any]) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(listing.get("deprecation_date") or "")
    except ValueError:
        return None
