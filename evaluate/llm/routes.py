"""From a model's name to where its calls go, with which key, limit and price; and what is known of the model."""

import contextlib
import datetime
import importlib.util
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..config import SHIPPED_JUDGES
from ..errors import InputError, UnusableError, missing_extra
from ..redaction import redact, remember_secret, without_secrets
from ..settings import Price, Settings
from ..terminal import warn
from .library import EMBEDDED_PROVIDER, FILLER_PRICE, add_providers, litellm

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
_SELF_HOSTED = ("hosted_vllm", "lm_studio", "llamafile", "ollama", "ollama_chat")
# These servers list the same for any checkpoint under one name, and tell its path at another route.
_WEIGHTS_ROUTES = {"llamacpp": "props", "sglang": "get_model_info"}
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
    is_own_server: bool = False  # the user runs it, so its context and its weights can change
    ad_token: str | None = field(default=None, repr=False)  # Azure's, in place of a key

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
    def may_queue(self) -> bool:
        """Whether the server may keep calls waiting, where a provider would turn them away."""
        return not self.custom and (bool(self.base_urls) or self.provider in _SELF_HOSTED)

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
    if route.provider == "azure" and api_key is None and need_key and not variable:
        route, variable, api_key = _azure_credentials(route, spec.params)
    elif api_key is None and need_key:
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
    return _with_listing(Route(name, f"{provider}/{served}", urls, is_own_server=True), served)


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
            raise missing_extra("local", name)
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
    if own:
        return replace(
            _with_listing(route, route.model if route.model in listed else bare), is_own_server=provider in _SELF_HOSTED
        )
    return replace(route, is_own_server=bool(proxy) or provider in _SELF_HOSTED)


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
    if route.provider in _SELF_HOSTED:
        return None, NO_KEY
    check = litellm().validate_environment(route.model)
    if not check["keys_in_environment"] and check["missing_keys"]:
        raise InputError(f"{route.name} needs {' and '.join(check['missing_keys'])}, which is not set. Export it.")
    if route.provider in litellm().openai_compatible_providers:
        variable = key_variables(route.provider)[0]
        return variable, _read_key(route.name, variable)
    return None, None  # cloud credentials, which LiteLLM finds itself


def _azure_credentials(route: Route, params: Mapping[str, Any]) -> tuple[Route, str | None, str | None]:
    """A key, or else an Entra ID token, which LiteLLM takes only as an argument. The API version has a default."""
    if not os.environ.get("AZURE_API_BASE", "").strip():
        raise InputError(f"{route.name} needs AZURE_API_BASE, such as https://NAME.openai.azure.com. Export it.")
    for variable in ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY"):
        if key := os.environ.get(variable, "").strip():
            return route, variable, key
    if token := params.get("azure_ad_token") or os.environ.get("AZURE_AD_TOKEN", "").strip():
        return replace(route, ad_token=token), "AZURE_AD_TOKEN", None
    if params.get("client_id") or os.environ.get("AZURE_CLIENT_ID"):  # a service principal, which LiteLLM signs in
        return route, None, None
    raise InputError(f"{route.name} needs AZURE_API_KEY, AZURE_OPENAI_API_KEY or AZURE_AD_TOKEN. Export one.")


def _read_key(name: str, variable: str) -> str:
    if variable not in os.environ and not re.fullmatch("[A-Z][A-Z0-9_]{0,40}|[a-z_]{1,30}", variable):
        raise InputError(f"{name}: give the name of the variable that holds the key, such as MY_KEY, not the key.")
    if not (key := os.environ.get(variable, "").strip()):
        raise InputError(
            f"{name} needs a key, and {variable} is not set. Export it, or pass --base-url for a keyless server."
        )
    return key


_NOTICE = datetime.timedelta(days=60)
# Dropped from the list, so that it no longer names their successors.
_WITHDRAWN = {"gemini/gemini-3-pro-preview": "gemini/gemini-3.1-pro-preview"}
# The list marks each of these providers' models that see. For others, no mark may only mean that nobody looked.
_SIGHT_IS_MARKED = ("zai", "dashscope", "moonshot", "deepseek")
# By provider: verifiers from the cheapest, of which the last is also the critic.
JUDGES = {
    "openai": ("gpt-6-luna", "gpt-5.6-luna", "gpt-5.4-mini", "gpt-6.1-terra"),
    "gemini": ("gemini-3.5-flash-lite", "gemini-3.1-flash-lite", "gemini-3.6-flash", "gemini-3.8-flash"),
    "dashscope": ("qwen3.8-flash", "qwen3.7-plus", "qwen3.8-max", "qwen4-max"),
    "anthropic": ("claude-haiku-5-5", "claude-haiku-4-5", "claude-sonnet-5", "claude-sonnet-5-5"),
    "deepseek": ("deepseek/deepseek-flash", "deepseek/deepseek-v4-pro"),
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
    model, listing = listing_of(name, settings)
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


def is_same_model(served: str, other: str) -> bool:
    """Of two names in responses. A gateway may give the same model with and without its provider or its date."""
    short, long = sorted((name.lower().removeprefix("models/") for name in (served, other)), key=len)
    return bool(re.fullmatch(rf"([a-z_]+/)?{re.escape(short)}([-@]20\d\d-?\d\d-?\d\d)?", long))


def is_same_server(one: str, other: str) -> bool:
    """Of two replies' `server`. A replica that was down listed nothing, which is no change."""
    return not set(one.split("; ")).isdisjoint(other.split("; "))


def is_router(name: str) -> bool:
    """Such a name stands for many models."""
    return name.endswith(("auto", "router"))


def is_text_only(name: str, settings: Settings) -> bool:
    """Whether the model is known not to see pictures. False also where that is unknown."""
    model, listing = listing_of(name, settings)
    if listing.get("supports_vision") is not None:
        return not listing["supports_vision"]
    return listing.get("litellm_provider") in _SIGHT_IS_MARKED and not re.search(r"vl|vision|omni|\dv\b", model)


def suggest_judges(settings: Settings, solvers: tuple[str, ...] = ()) -> Judges | None:
    """Living judges that the keys in the environment can call: from several providers if it can, and no solver."""
    taken = {listing_of(name, settings)[0] for name in solvers}
    offers = [
        [name for name in names if listing_of(name, settings)[0] not in taken and not retirement_notice(name, settings)]
        for provider, names in JUDGES.items()
        if any(os.environ.get(variable, "").strip() for variable in key_variables(provider))
    ]
    in_turn = [names[rank] for rank in range(max(map(len, offers), default=0)) for names in offers if rank < len(names)]
    critics = [names[-1] for names in offers if names]
    return Judges(tuple(in_turn[:_PANEL]), tuple(critics[:2])) if in_turn else None


def listing_of(name: str, settings: Settings) -> tuple[str, Mapping[str, Any]]:
    """LiteLLM's id for the model, and what its list says of it, wherever the model is served."""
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


class Routes:
    """The routes of one command's models, each found and checked once."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.judges: dict[str, bool] = {}  # whether the user named each, or it is one of our defaults
        self._found: dict[str, Route] = {}
        self._unusable: set[str] = set()
        self._served: dict[str, list[dict[str, Any]]] = {}  # by base URL

    def find(self, model: str) -> Route:
        """Raises `InputError` for a model that is unknown or lacks its key."""
        if model not in self._found:
            self._found[model] = self._find(model)
        return self._found[model]

    def is_usable(self, model: str) -> bool:
        if model not in self._unusable:
            with contextlib.suppress(InputError):
                return bool(self.find(model))
        self._unusable.add(model)
        return False

    def check(self, models: Iterable[str], advice_for: Callable[[str], str]) -> None:
        problems = {}
        for model in dict.fromkeys(models):
            try:
                self.find(model)
            except InputError as error:
                problems[model] = str(error)
        if problems:
            advice = " ".join(dict.fromkeys(map(advice_for, problems))).strip()
            raise UnusableError("\n".join(filter(None, [*problems.values(), advice])), list(problems))

    def server_identities(self, model: str) -> list[str]:
        """What the user's own server, or each replica, lists under this name. It tells one checkpoint from another."""
        identities = []
        for entry in self._entries(model):
            facts = {name: entry.get(name) for name in ("id", "root", "parent", "digest")}
            facts |= {name: _record(entry.get("meta")).get(name) for name in ("n_params", "size")}
            if entry.get("owned_by") == "library":  # Ollama's is when the model was made; others' is now
                facts["created"] = entry.get("created")
            identities.append(
                redact(json.dumps({name: fact for name, fact in facts.items() if fact}, ensure_ascii=False))
            )
        return sorted(set(identities))

    def list_again(self, model: str) -> bool:
        """For a server that may have been restarted with other weights. False if it must be asked once more."""
        route, is_known = self.find(model), True
        for url in _listing_urls(route):
            if any(entry.keys() & {"root", "digest", "meta"} for entry in self._served.get(url, ())):
                listed = _list_models(url, route)
                self._served[url], is_known = listed or self._served[url], is_known and bool(listed)
        return is_known

    def stated_context(self, model: str) -> int | None:
        """In tokens, as vLLM, SGLang and llama.cpp list it."""
        sizes = (
            entry.get("max_model_len") or _record(entry.get("meta")).get("n_ctx") for entry in self._entries(model)
        )
        return max((size for size in sizes if isinstance(size, int)), default=None)

    def _find(self, model: str) -> Route:
        settings = self._settings
        is_judge = settings.base_url and model in self.judges and model not in settings.solving
        route = self._judge_route(model) if is_judge else find_route(model, settings, need_key=not settings.dry_run)
        if settings.max_cost is not None and route.price is None:
            raise InputError(
                f"--max-cost needs a price, and that of {model} is unknown. Add it to the configuration, in dollars "
                f'per million tokens: prices = {{"{model}" = {{input = 1.0, output = 4.0}}}}'
            )
        if notice := retirement_notice(model, settings):
            warn(notice)
        return route

    def _judge_route(self, judge: str) -> Route:
        """Many servers answer to any name, so with `--base-url` the solver could mark itself as a famous judge."""
        settings, need_key = self._settings, not self._settings.dry_run
        elsewhere = replace(settings, base_url=None)
        if settings.spec(judge).base_urls:
            return find_route(judge, elsewhere, need_key=need_key)
        route = find_route(judge, settings, need_key=need_key)
        is_hosted = any(judge in names for names in SHIPPED_JUDGES.values()) or listing_of(judge, settings)[1]
        if self.judges[judge] or settings.dry_run or not is_hosted:
            return route
        if any(entry.get("id") == judge for entry in self._listed(route.base_urls[0], route)):
            return route
        try:
            return find_route(judge, elsewhere)
        except InputError as error:
            problem = str(error).removesuffix(", or pass --base-url for a keyless server.").rstrip(".")
            raise InputError(f"{problem}. It is not sent to --base-url, whose /models does not list it.") from None

    def _entries(self, model: str) -> list[dict[str, Any]]:
        route = self.find(model)
        entries = []
        for url in _listing_urls(route) if not self._settings.dry_run else ():
            listed = self._listed(url, route)
            # A server with one model may answer to any name.
            entries += [entry for entry in listed if entry.get("id") == route.bare_model] or listed[: len(listed) == 1]
        return entries

    def _listed(self, url: str, route: Route) -> list[dict[str, Any]]:
        if url not in self._served:
            self._served[url] = _list_models(url, route)
        return self._served[url]


def _list_models(url: str, route: Route) -> list[dict[str, Any]]:
    """`GET /v1/models`. Empty where the server does not answer that."""
    listed = _get(f"{url}/models", route).get("data")
    entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    if len(entries) == 1 and (path := _WEIGHTS_ROUTES.get(str(entries[0].get("owned_by")))):
        entries[0]["root"] = _get(f"{url.removesuffix('/v1')}/{path}", route).get("model_path")
    return entries


def _get(url: str, route: Route) -> Mapping[str, Any]:
    import httpx
    from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

    headers = {"authorization": f"Bearer {route.api_key}", **route.params.get("extra_headers", {})}
    with contextlib.suppress(httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError):
        return _record(httpx.get(url, headers=headers, timeout=10, verify=get_ssl_configuration()).json())
    return {}


def _listing_urls(route: Route) -> list[str]:
    if not route.is_own_server:
        return []
    urls = route.base_urls or filter(None, [os.environ.get(f"{route.provider.upper()}_API_BASE", "").strip()])
    return [url.rstrip("/") for url in urls]


def _record(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
