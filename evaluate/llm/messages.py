"""A prompt as chat messages."""

from typing import Any

from ..files.pictures import data_url
from ..records import Picture, Prompt
from .routes import Route


def to_messages(prompt: Prompt, route: Route | None = None) -> list[dict[str, Any]]:
    parts = [_part(part) for part in prompt.parts if part]
    shared = sum(map(bool, prompt.parts[: prompt.shared]))
    if shared and route and _caches_on_request(route):
        parts[shared - 1]["cache_control"] = {"type": "ephemeral"}
    plain = len(parts) == 1 and parts[0].keys() == {"type", "text"}  # text-only servers may not take a list
    system = [{"role": "system", "content": _sendable(prompt.system)}] if prompt.system else []
    return [*system, {"role": "user", "content": parts[0]["text"] if plain else parts}]


def _caches_on_request(route: Route) -> bool:
    """Other providers cache unasked, and a server that we do not know may reject the mark."""
    relays = route.provider in ("bedrock", "vertex_ai", "openrouter") and "claude" in route.model
    return relays or route.provider == "anthropic"


def _part(part: str | Picture) -> dict[str, Any]:
    if isinstance(part, Picture):
        return {"type": "image_url", "image_url": {"url": data_url(part.paths)}}
    return {"type": "text", "text": _sendable(part)}


def _sendable(text: str) -> str:
    """A reply that is shown to a judge can hold lone surrogates, which no request can."""
    return text.encode(errors="replace").decode()
