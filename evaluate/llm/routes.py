"""From a model's name to where its calls go, with which key, limit and price."""

import importlib.util
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InputError
from ..redaction import remember_secret, without_secrets
from ..settings import Price, Settings
from .custom import EMBEDDED_PROVIDER, add_providers
from .library import FILLER_PRICE, litellm

# The paper's short names that LiteLLM does not know, or would send to Vertex AI.
SHORT_NAMES = {
    "gemini-3-pro": "gemini/gemini-3-pro-preview",
    "gemini-3.1-pro": "gemini/gemini-3.1-pro-preview",
    "gemini-3-flash": "gemini/gemini-3-flash-preview",
    "qwen3-vl-8b": "dashscope/qwen3-vl-8b-instruct",
    "qwen3-vl-32b": "dashscope/qwen3-vl-32b-instruct",
}
_FAMILIES = {"gemini-": "gemini", "claude-": "anthropic", "kimi-": "moonshot", "glm-": "zai", "qwen": "dashscope"}
_KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "zai": ("ZAI_API_KEY", "ZHIPUAI_API_KEY"),
}
_KEYLESS_PROVIDERS = ("hosted_vllm", "lm_studio", "llamafile", "ollama", "ollama_chat")
# Sent in place of a key, because LiteLLM would otherwise fall back on OPENAI_API_KEY.
NO_KEY = "EMPTY"


@dataclass(frozen=True)
class Route:
    name: str  # as the user typed it
    model: str  # LiteLLM's id
    base_urls: tuple[str, ...] = ()
    api_key: str | None = field(default=None, repr=False)
    key_variable: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    output_limit: int | None = None
    price: Price | None = None
    listed_as: str | None = None  # the entry of LiteLLM's price list that applies, if the price comes from there
    plugins: tuple[str, ...] = ()
    custom: bool = False  # served by Python code and not over HTTP

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def bare_model(self) -> str:
        return self.model.partition("/")[2]

    @property
    def embedded(self) -> bool:
        return self.provider == EMBEDDED_PROVIDER

    @property
    def endpoint(self) -> str:
        return " ".join(self.base_urls) or self.provider

    @property
    def uses_responses(self) -> bool:
        """OpenAI serves it through the Responses API alone."""
        return litellm().model_cost.get(self.bare_model, {}).get("mode") == "responses"

    def limit(self, max_tokens: int) -> int:
        return min(max_tokens, self.output_limit or max_tokens)


def is_embedded(name: str, settings: Settings) -> bool:
    spec = settings.spec(name)
    return not (settings.url_of(name) or spec.base_urls) and (spec.model or name).startswith(f"{EMBEDDED_PROVIDER}/")


def find_route(name: str, settings: Settings, *, api_key: str | None = None, need_key: bool = True) -> Route:
    spec = settings.spec(name)
    flagged_url = settings.url_of(name)
    served = name if flagged_url else spec.model or name
    urls = (flagged_url,) if flagged_url else spec.base_urls
    route = _server_route(name, served, urls) if urls else _provider_route(name, served, settings.plugins)
    # A label's key belongs to the label's server, and `--api-key-env` to a server that is not a provider.
    variable = (None if flagged_url else spec.api_key_env) or (settings.api_key_env if urls else None)
    if api_key is None and need_key:
        variable, api_key = (variable, _read_key(name, variable)) if variable else _provider_key(route, bool(urls))
    if api_key:
        remember_secret(api_key)
    without_secrets(spec.params)  # which remembers them
    route = replace(route, api_key=api_key, key_variable=variable, params=spec.params, plugins=settings.plugins)
    price = settings.prices.get(name) or settings.prices.get(served)
    return replace(route, price=price, listed_as=None) if price else route


def _server_route(name: str, served: str, urls: tuple[str, ...]) -> Route:
    """`hosted_vllm` is LiteLLM's leanest plain route, but OpenAI's own models need their own parameter names."""
    listed = litellm().model_cost.get(served, {})
    provider = "openai" if listed.get("litellm_provider") == "openai" else "hosted_vllm"
    urls = tuple(url.rstrip("/").removesuffix("/chat/completions") for url in urls)
    return _with_listing(Route(name, f"{provider}/{served}", urls), served)


def with_provider(name: str) -> str:
    """LiteLLM's id for a short name."""
    model = SHORT_NAMES.get(name, name).replace("zhipuai/", "zai/", 1)
    family = next((provider for start, provider in _FAMILIES.items() if model.startswith(start)), None)
    return f"{family}/{model}" if family and "/" not in model else model


def key_variables(provider: str) -> tuple[str, ...]:
    return _KEY_VARIABLES.get(provider, (f"{provider.upper()}_API_KEY",))


def _provider_route(name: str, served: str, plugins: tuple[str, ...]) -> Route:
    model = with_provider(served)
    if model.startswith(f"{EMBEDDED_PROVIDER}/"):
        if not all(importlib.util.find_spec(library) for library in ("torch", "transformers")):
            raise InputError(f"{name} needs the `local` extra. Run `bash setup.sh local`, or `pip install '.[local]'`.")
        return Route(name, model, price=Price(input=0, output=0), custom=True)
    if "/" in model and model.partition("/")[0] in add_providers(plugins):
        return Route(name, model, custom=True)
    try:
        bare, provider, _, _ = litellm().get_llm_provider(model)
    except litellm().BadRequestError:
        raise InputError(
            f"Unknown model {name!r}. Use a LiteLLM id with its provider (openai/{name}, anthropic/...), "
            "pass --base-url for an OpenAI-compatible server, or add the name to `vllm_models` in the configuration."
        ) from None
    proxy = provider == "openai" and (os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE"))
    route = Route(name, f"{provider}/{bare}", (proxy,) if proxy else ())
    listed = litellm().model_cost
    own = route.model in listed or listed.get(bare, {}).get("litellm_provider", "").startswith(provider)
    return _with_listing(route, route.model if route.model in listed else bare) if own else route


def _with_listing(route: Route, entry: str) -> Route:
    listing = litellm().model_cost.get(entry, {})
    route = replace(route, output_limit=listing.get("max_output_tokens"))
    rates = listing if "output_cost_per_token" in listing else (listing.get("tiered_pricing") or [{}])[0]
    if (rates.get("output_cost_per_token") or 0) <= FILLER_PRICE:  # the list says 0 where it does not know
        return route
    price = Price(input=1e6 * rates.get("input_cost_per_token", 0), output=1e6 * rates["output_cost_per_token"])
    return replace(route, price=price, listed_as=entry)


def _provider_key(route: Route, own_server: bool) -> tuple[str | None, str | None]:
    if own_server:
        return None, NO_KEY
    if route.custom:
        return None, None
    if route.provider in _KEY_VARIABLES:
        variables = _KEY_VARIABLES[route.provider]
        variable = next((variable for variable in variables if os.environ.get(variable, "").strip()), variables[0])
        return variable, _read_key(route.name, variable)
    if key := litellm().get_llm_provider(route.model)[2]:
        return None, key
    if route.provider in _KEYLESS_PROVIDERS:
        return None, NO_KEY
    check = litellm().validate_environment(route.model)
    if not check["keys_in_environment"] and check["missing_keys"]:
        raise InputError(f"{route.name} needs {' and '.join(check['missing_keys'])}, which is not set. Export it.")
    if route.provider in litellm().openai_compatible_providers:
        variable = key_variables(route.provider)[0]
        return variable, _read_key(route.name, variable)
    return None, None  # cloud credentials, which LiteLLM finds itself


def _read_key(name: str, variable: str) -> str:
    if variable not in os.environ and not re.fullmatch("[A-Z][A-Z0-9_]{0,40}|[a-z_]{1,30}", variable):
        raise InputError(f"{name}: give the name of the variable that holds the key, such as MY_KEY, not the key.")
    if not (key := os.environ.get(variable, "").strip()):
        raise InputError(
            f"{name} needs a key, and {variable} is not set. Export it, or pass --base-url for a keyless server."
        )
    return key
