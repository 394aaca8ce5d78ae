"""Names, keys and wire formats, through the real LiteLLM."""

import asyncio
import gzip
import json
import socket

import pytest
from commands import clean_environment
from exam import by_id, choice, ideal, number, proof, stored
from loopback import Say, Server
from PIL import Image
from replaying import chat, claude

from livek12bench.evaluate.config import load_settings
from livek12bench.evaluate.llm import routes
from livek12bench.evaluate.llm.client import to_messages
from livek12bench.evaluate.llm.costs import cost_of, worst_cost
from livek12bench.evaluate.llm.fitting import usable_defaults
from livek12bench.evaluate.llm.library import litellm
from livek12bench.evaluate.llm.routes import find_route, listing_of
from livek12bench.evaluate.records import Prompt
from livek12bench.evaluate.settings import Settings
from livek12bench.evaluate.util.llm import CallError, acall_llm, call_llm

KEY = {"OPENAI_API_KEY": "sk-openai-only-1234"}
NAME_LOOK_UPS = """
import sys
def refuse(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        print("looked up", arguments[0], file=sys.stderr)
        raise OSError("only the model's server may be contacted")
sys.addaudithook(refuse)
"""
HELLO = [{"role": "user", "content": "[Q1] Hello"}]


def solve(cli, *flags, **options):
    return cli("solve", "--json", "paper.json", "--retries", 0, *flags, **options)


def test_each_of_the_papers_short_names_has_a_provider():
    settings = load_settings()
    names = {"gpt-5", "claude-opus-4-6", "gemini-3-pro", "kimi-k2.5", "glm-5", "zhipuai/glm-5", "qwen3-vl-8b"}
    providers = {name[:4]: find_route(name, settings, need_key=False).provider for name in names}
    assert providers == {
        "gpt-": "openai",
        "clau": "anthropic",
        "gemi": "gemini",
        "kimi": "moonshot",
        "glm-": "zai",
        "zhip": "zai",
        "qwen": "dashscope",
    }


def route_of(name):
    return find_route(name, load_settings(), need_key=False)


def test_default_and_suggested_models_were_living_and_priced_when_chosen_and_use_the_keys_that_are_set(monkeypatch):
    settings = load_settings()
    suggested = {name for names in routes.JUDGES.values() for name in names}
    for name in {*settings.solvers, *settings.verifiers, *settings.critics, *suggested}:
        route = route_of(name)
        assert route.price, name
        assert litellm().model_cost[route.listed_as].get("deprecation_date", "9999") > "2027-03", name
    assert not any(routes.is_text_only(name, settings) for name in (*settings.solvers, "qwen3-vl-8b", "unheard-of"))
    assert routes.is_text_only("glm-5", settings)

    monkeypatch.setattr("os.environ", clean_environment())
    assert routes.suggest_judges(settings) is None
    monkeypatch.setattr("os.environ", clean_environment() | {"ANTHROPIC_API_KEY": "a", "GOOGLE_API_KEY": "g"})
    judges = routes.suggest_judges(settings, ("anthropic/claude-haiku-5-5",))
    assert {route_of(name).provider for name in judges.verifiers} == {"gemini", "anthropic"}
    assert len(judges.verifiers) == 3
    assert "claude-haiku-5-5" not in judges.verifiers


def test_a_retired_model_is_called_as_named_and_what_answered_is_stored(stage, server, tmp_path):
    stage.paper([choice(0)])
    body = json.dumps(chat(model="gpt-5-2025-08-07", system_fingerprint="fp_1")).encode()
    server.script = lambda asked: Say(raw=gzip.compress(body), headers={"Content-Encoding": "gzip"})
    warnings = stage("solve", "--model", "gpt-5").err
    assert warnings.count("gpt-5 was retired on 2026-12-11") == 1
    successor = listing_of("gpt-5", Settings())[1].get("successor_model")  # LiteLLM's older price lists name none
    assert (f"Its successor is {successor}." in warnings) == bool(successor)
    assert [asked.model for asked in server.asked] == ["gpt-5"]
    metadata = stored(tmp_path, "gpt-5")["0"]["metadata"]
    assert (metadata["served_model"], metadata["system_fingerprint"]) == ("gpt-5-2025-08-07", "fp_1")


@pytest.mark.parametrize(
    ("model", "chosen", "kept"),
    [
        ("gpt-5.2", {}, ["temperature", "seed"]),
        ("gpt-5.2", {"reasoning_effort": "high"}, ["seed"]),
        ("claude-sonnet-4-6", {}, ["temperature"]),
        ("claude-sonnet-4-6", {"reasoning_effort": "low"}, []),
        ("claude-sonnet-4-6", {"top_p": 0.9}, []),
        ("hosted_vllm/m", {"reasoning_effort": "high", "seed": 1}, ["temperature"]),
    ],
)
def test_a_benchmarks_defaults_give_way_to_the_users_settings(model, chosen, kept):
    assert list(usable_defaults(route_of(model), {"temperature": 0, "seed": 123}, chosen)) == kept


@pytest.mark.parametrize("model", ["gpt-5.2", "claude-haiku-5-5", "qwen3-vl-plus", "deepseek/deepseek-v4-flash"])
def test_no_call_costs_more_than_its_worst_case_and_a_batch_costs_half(model):
    route = route_of(model)
    for tokens in (10, 50_000, 150_000):
        for params in ({}, {"service_tier": "priority"}, {"service_tier": "flex"}):
            worst = worst_cost(route, Prompt("", ("abc" * tokens,)), 8000, params)
            assert 0 < cost_of(route, tokens, 8000, params) <= worst
    assert cost_of(route, 10, 8000, batch=True) == pytest.approx(cost_of(route, 10, 8000) / 2)


def test_the_shared_part_of_a_prompt_is_marked_for_anthropics_cache_alone(server, monkeypatch):
    monkeypatch.setattr("os.environ", clean_environment())
    prompt, server.script = (
        Prompt("", ("the paper", "question 3"), shared=1),
        lambda asked: Say(raw=json.dumps(claude()).encode()),
    )
    assert "cache_control" not in json.dumps(to_messages(prompt, route_of("gpt-5.2")))
    model = "claude-sonnet-4-6"
    call_llm(to_messages(prompt, route_of(model)), model, api_key="key", api_base=server.url.removesuffix("/v1"))
    assert ["cache_control" in part for part in server.asked[0].parts] == [True, False]


@pytest.mark.parametrize(
    ("model", "cure"),
    [
        ("claude-opus-4-6", "ANTHROPIC_API_KEY"),
        ("glm-5", "ZAI_API_KEY"),
        ("kimi-k2.5", "MOONSHOT"),
        ("gtp-5", "--base-url"),
    ],
)
def test_a_missing_key_or_unknown_model_is_said_before_any_call(stage, cli, server, model, cure):
    stage.paper([choice(0)])
    result = solve(
        cli,
        "--models",
        "gpt-5",
        model,
        "--dry-run" if model == "gtp-5" else "--stream",
        status=2,
        env=KEY | {"OPENAI_BASE_URL": server.url},
    )
    assert cure in result.err
    assert not server.asked


def test_default_judges_without_keys_say_how_to_name_others(stage, cli, server):
    stage.paper([proof(0)])
    env = KEY | {"OPENAI_API_BASE": server.url}
    flags = ["--json", "paper.json", "--model", "gpt-5"]
    assert "--verifiers" in cli("run", *flags, env=env, status=2).err
    assert not server.asked
    cli("solve", *flags, env=env)
    error = cli("evaluate", *flags, env=env, status=2).err
    assert all(word in error for word in ("GEMINI_API_KEY", "DASHSCOPE_API_KEY", "--verifiers"))
    assert len(server.asked) == 1


def test_a_key_goes_only_where_it_belongs(stage, cli, server):
    stage.paper([choice(0)])
    cli.configure(
        f'[vllm_models]\nplain = "{server.url}"\n'
        f'[models.lab]\nmodel = "Org/Name"\nbase_url = "{server.url}"\napi_key_env = "LAB"\nparams = {{top_k = 3}}\n'
    )
    env = KEY | {"LAB": "lab-key-12345", "OTHER": "other-key-12345"}
    solve(cli, "--models", "plain", "lab", env=env)
    solve(cli, "--model", "gpt-5", "--base-url", server.url, env=env)
    solve(cli, "--model", "x", "--base-url", server.url, "--api-key-env", "OTHER", env=env)
    solve(cli, "--model", "gpt-5-mini", env=env | {"OPENAI_BASE_URL": server.url})
    assert {asked.model: asked.headers["authorization"].split()[1] for asked in server.asked} == {
        "plain": "EMPTY",
        "Org/Name": "lab-key-12345",
        "gpt-5": "EMPTY",
        "x": "other-key-12345",
        "gpt-5-mini": KEY["OPENAI_API_KEY"],
    }
    assert [asked.body["top_k"] for asked in server.asked if asked.model == "Org/Name"] == [3]


@pytest.mark.parametrize(
    ("variable", "header", "sent"),
    [
        ("AZURE_API_KEY", "api-key", "secret-of-azure"),
        ("AZURE_OPENAI_API_KEY", "api-key", "secret-of-azure"),
        ("AZURE_AD_TOKEN", "authorization", "Bearer secret-of-azure"),
    ],
)
def test_azure_needs_a_key_or_a_token_and_no_version(stage, cli, server, variable, header, sent):
    stage.paper([choice(0)])
    env = KEY | {"AZURE_API_BASE": server.url.removesuffix("/v1")}
    assert "AZURE_AD_TOKEN" in solve(cli, "--model", "azure/my-deployment", env=env, status=2).err
    solve(cli, "--model", "azure/my-deployment", env=env | {variable: "secret-of-azure"})
    (asked,) = server.asked
    assert asked.headers[header] == sent and "api-version=20" in asked.path
    assert KEY["OPENAI_API_KEY"] not in str(asked.headers)


def test_a_labels_headers_are_sent_but_never_recorded(stage, cli, server, tmp_path):
    stage.paper([choice(0)])
    for secret in ("first-secret-123", "rotated-secret-456"):
        params = f'{{max_completion_tokens = 500, extra_headers = {{api-key = "{secret}"}}}}'
        cli.configure(f'[models.m]\nbase_url = "{server.url}"\nparams = {params}')
        solve(cli, "--model", "m")
    (asked,) = server.asked
    assert (asked.headers["api-key"], asked.body["max_completion_tokens"]) == ("first-secret-123", 500)
    assert not any("secret" in path.read_text() for path in (tmp_path / "predictions" / "m").iterdir())


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("my-model", {}),
        ("Org/tuned", {"temperature": 0.3, "top_p": 0.9, "seed": 7, "stop": ["END"], "extra_body": {"top_k": 5}}),
        ("gpt-5", {"reasoning_effort": "low"}),
    ],
)
def test_tuning_leaves_the_request_as_plain_litellm_sends_it(stage, server, tmp_path, model, params):
    Image.new("RGB", (4, 4)).save(tmp_path / "figure.png")
    stage.paper([choice(0, images=["figure.png"])])
    words = {name: json.dumps(value) if name == "extra_body" else value for name, value in params.items()}
    flags = [
        word
        for name, value in words.items()
        for word in (f"--{name.replace('_', '-')}", *([value] if name != "stop" else value))
    ]
    stage("solve", "--model", model, *flags)
    ours = server.asked[0].body
    litellm().completion(
        f"openai/{model}", ours["messages"], api_base=server.url, api_key="x", max_tokens=32768, **params
    )
    assert ours == server.asked[1].body


def test_a_setting_that_the_model_refuses_stops_the_run(stage, server):
    stage.paper([choice(0)])
    assert "temperature" in stage("solve", "--model", "gpt-5", "--temperature", 0.2, status=2).err
    assert not server.asked


@pytest.mark.parametrize("fault", ["refuses connections", "hangs up", "answers 503"])
def test_replicas_share_the_work_and_losing_one_loses_no_question(stage, cli, server, tmp_path, fault):
    stage.paper([choice(n) for n in range(60)])
    with Server(ideal) as second, Server() as failing, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failing.script = lambda asked: Say(drop=True) if fault == "hangs up" else Say(status=503)
        lost = f"http://127.0.0.1:{closed.getsockname()[1]}/v1" if fault == "refuses connections" else failing.url
        cli.configure(f"[vllm_models]\nm = {json.dumps([lost, server.url, second.url])}")
        solve(cli, "--model", "m", *(["--stream"] if fault == "answers 503" else []))
    assert len(stored(tmp_path)) == len(server.asked) + len(second.asked) == 60
    assert min(len(server.asked), len(second.asked)) > 5


def events(*items):
    return "".join(f"event: {item.get('type', 'message')}\ndata: {json.dumps(item)}\n\n" for item in items).encode()


def anthropic(asked):
    n = number(asked)
    if n >= 4:
        status, message = [(400, "prompt is too long: 250000 tokens > 200000 maximum"), (529, "Overloaded")][n - 4]
        return Say(status=status, raw=json.dumps({"type": "error", "error": {"message": message}}).encode())
    stop = ["end_turn", "max_tokens", "refusal", "end_turn"][n]
    blocks = [{"type": "thinking", "thinking": r"\boxed{B}", "signature": "s"}, {"type": "text", "text": r"\boxed{A}"}]
    blocks = blocks[: 2 - min(n, 2)]
    message = {"id": "1", "type": "message", "role": "assistant", "model": asked.model, "content": blocks}
    if not asked.body.get("stream"):
        whole = message | {"stop_reason": stop, "usage": {"input_tokens": 50, "output_tokens": 70}}
        return Say(raw=json.dumps(whole).encode())
    items = [
        {
            "type": "message_start",
            "message": message | {"content": [], "usage": {"input_tokens": 50, "output_tokens": 1}},
        }
    ]
    for index, block in enumerate(blocks):
        kind = block["type"]
        items += [
            {"type": "content_block_start", "index": index, "content_block": {"type": kind, kind: ""}},
            {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", kind: block[kind]}},
            {"type": "content_block_stop", "index": index},
        ]
    items += [{"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 70}}]
    return Say(raw=events(*items, {"type": "message_stop"}))


def gemini(asked):
    n = int(json.dumps(asked.body).split("[Q")[1][0])
    if n >= 4:
        status, message = [
            (400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."),
            (429, "You exceeded your current quota. Quota exceeded for metric: requests. Please retry in 0.1s."),
        ][n - 4]
        return Say(status=status, raw=json.dumps({"error": {"code": status, "message": message}}).encode())
    parts = [{"text": r"\boxed{B}", "thought": True}, {"text": r"\boxed{A}"}][: 2 - min(n, 2)]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "MAX_TOKENS" if n == 1 else "STOP"}
    usage = {"promptTokenCount": 50, "candidatesTokenCount": 30, "thoughtsTokenCount": 40, "totalTokenCount": 120}
    body = {"promptFeedback": {"blockReason": "SAFETY"}} if n == 2 else {"candidates": [candidate]}
    body |= {"usageMetadata": usage}
    return Say(raw=f"data: {json.dumps(body)}\n\n".encode() if "alt=sse" in asked.path else json.dumps(body).encode())


@pytest.mark.parametrize("stream", [[], ["--stream"]])
@pytest.mark.parametrize(
    ("model", "variable", "script", "cost"),
    [("claude-sonnet-4-6", "ANTHROPIC", anthropic, 0.0012), ("gemini-2.5-flash", "GEMINI", gemini, 0.00019)],
)
def test_other_providers_wire_formats(stage, cli, server, tmp_path, model, variable, script, cost, stream):
    Image.new("RGB", (4, 4)).save(tmp_path / "figure.png")
    stage.paper([choice(n, images=["figure.png"]) for n in range(6)])
    server.script = script
    env = {f"{variable}_API_BASE": server.url.removesuffix("/v1"), f"{variable}_API_KEY": "provider-key-1234"}
    result = solve(cli, "--model", model, *stream, env=env, status=1, before=NAME_LOOK_UPS)
    assert "looked up" not in result.err
    assert "image/png" in json.dumps(server.asked[0].body)
    entries = by_id(tmp_path, model)
    seen = [(one["prediction"], one.get("reasoning"), bool(one.get("refusal"))) for one in entries.values()]
    thought = r"\boxed{B}"
    assert seen == [
        (r"\boxed{A}", thought, False),
        ("", thought, False),
        ("", None, True),
        ("", None, False),
        ("", None, True),
    ]
    assert entries["q1"]["finish_reason"] == "length"
    assert (entries["q0"]["metadata"]["tokens"], entries["q0"]["metadata"]["cost"]) == (70, pytest.approx(cost))


def test_call_llm_returns_text_and_metadata_or_raises(server, monkeypatch):
    monkeypatch.setattr("os.environ", clean_environment())
    server.script = ideal
    text, metadata = call_llm(HELLO, "m", 50, server.url, temperature=0.5)
    assert (text, metadata["tokens"], metadata["usage"]["prompt_tokens"]) == (r"Reply to 1. \boxed{B}", 100, 50)
    assert (server.asked[0].body["max_tokens"], server.asked[0].body["temperature"]) == (50, 0.5)

    async def inside_a_running_loop():
        return call_llm(HELLO, "m", base_url=server.url)[0], (await acall_llm(HELLO, "m", base_url=server.url))[0]

    assert call_llm(HELLO, "hosted_vllm/m", base_url=server.url)[1]["cost"] is None
    assert asyncio.run(inside_a_running_loop()) == (text, text)
    server.take()
    server.script = lambda asked: Say(drop=True)
    with pytest.raises(CallError) as dropped:
        call_llm(HELLO, "glm-5", api_key="key", api_base=server.url)
    assert (len(server.take()), dropped.value.maybe_billed) == (1, True)
    server.script = lambda asked: Say("bad key explicit-key-99", status=401)
    with pytest.raises(CallError, match=r"bad key \[hidden\]"):
        call_llm(HELLO, "m", base_url=server.url, api_key="explicit-key-99")
