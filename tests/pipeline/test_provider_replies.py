"""Each kind of error and odd reply that providers send, through the real command."""

import json

import pytest
from replaying import USAGE, Case, chat, claude, gemini, mishandled, responses

from livek12bench.evaluate.llm.faults import Fault, read_error

GPT, PRO, CLAUDE = "openai/gpt-5.2", "openai/gpt-5.2-pro", "anthropic/claude-sonnet-4-6"
GEMINI, QWEN, OWN, ROUTER = "gemini/gemini-3.6-flash", "dashscope/qwen3.8-flash", "hosted_vllm/m", "openrouter/a/b"
NOTHING = {"prompt_tokens": 100, "completion_tokens": 0, "total_tokens": 100}
LARGE = {"prompt_tokens": 40000, "completion_tokens": 1000, "total_tokens": 41000}
RAN_OUT = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "output": []}
FILTER = {"reason": "content_filter"}


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def stream(*endings):
    first = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "So far"}, "finish_reason": None}]}
    events = [{"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"} | first, *endings]
    return "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)


def ending(reason):
    return {"id": "c", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


PLAIN = [
    Case("no-money", GPT, "always", 429, error("The till is bare.", type="insufficient_quota"), "stop"),
    Case("per-minute", QWEN, "once", 429, error("The till is bare.", type="insufficient_quota"), "throttle"),
    Case("locked", "zai/glm-5", "always", 429, error("请充值。", code="1113"), "stop"),
    Case("new-rule", CLAUDE, "always", 400, error("This workspace rests until Monday.", type="x"), "stop"),
    Case("banned", OWN, "always", 403, error("Your account was suspended under our content policy."), "stop"),
    Case("one-bad", OWN, "question", 400, error("That picture is damaged."), "missing"),
    Case("empty", GEMINI, "once", 200, gemini(""), "retry"),
    Case("stays-empty", CLAUDE, "question", 200, claude(""), "missing"),
    Case("empty-at-limit", GPT, "once", 200, chat("", "length", NOTHING), "retry"),
    Case("cancelled", OWN, "question", 200, chat("So far", "cancelled"), "missing"),
    Case("new-reason", GPT, "once", 200, chat("So far", "preempted"), "retry"),
    Case("malformed", GEMINI, "once", 200, gemini("So far", "MALFORMED_RESPONSE"), "retry"),
    Case("no-reason", GEMINI, "once", 200, gemini("So far", None), "retry"),
    Case("relayed", ROUTER, "once", 200, chat("So far", choice={"native_finish_reason": "timeout"}), "retry"),
    Case("terse-server", OWN, "all", 200, chat(finish=None), "reply"),
    Case("filter-fr", OWN, "question", 400, error("Demande refusée.", code="content_filter"), "refusal"),
    Case("filter-in-200", QWEN, "question", 200, error("不行。", code="data_inspection_failed"), "refusal"),
    Case("filter-down", GPT, "question", 400, error("The content filter timed out.", code="content_filter"), "missing"),
    Case("declined", PRO, "question", 200, responses({"type": "refusal", "refusal": "No."}), "refusal"),
    Case("failed", PRO, "once", 200, responses(status="cancelled", output=[]), "retry"),
    Case(
        "tpm", GPT, "over:9900", 429, error("Request too large for m: Limit 10000, Requested 32900"), "fit_max_tokens"
    ),
    Case("all-thought", PRO, "question", 200, responses(**RAN_OUT), "reply", tokens=10),
    Case("withheld", PRO, "question", 200, responses(**RAN_OUT | {"incomplete_details": FILTER}), "refusal"),
    Case("ran-out", OWN, "question", 400, error("Could not finish the message because max_tokens ran out"), "reply"),
    Case("no-figure", OWN, "over:5000", 400, error("max_tokens is too high for this plan"), "fit_max_tokens"),
    Case("priority", GPT, "all", 200, chat(usage=LARGE, service_tier="priority"), "reply", cost=0.168),
    Case("second-tier", "dashscope/qwen3-vl-plus", "all", 200, chat(usage=LARGE), "reply", cost=0.0144),
    Case("stated-cost", ROUTER, "all", 200, chat(usage=USAGE | {"cost": 0.25}), "reply", cost=0.25),
    Case("thought", QWEN, "all", 200, chat(usage=LARGE | {"total_tokens": 50000}), "reply", cost=0.0107, tokens=10000),
    Case("cached", CLAUDE, "all", 200, claude(cache_read_input_tokens=1000), "reply", cost=0.00075, tokens=10),
]
STREAMED = [
    Case("filter", OWN, "question", 200, stream(error("Nein.", code="content_filter")), "refusal"),
    Case("sensitive", "zai/glm-5", "question", 200, stream(ending("sensitive"), "[DONE]"), "refusal"),
    Case("overloaded", GPT, "once", 200, stream(error("Busy.", type="overloaded_error")), "throttle"),
    Case("timeout", ROUTER, "once", 200, stream(ending("timeout"), ending("stop"), "[DONE]"), "retry"),
    Case("null-as-text", OWN, "all", 200, stream(ending("null"), ending("stop"), "[DONE]"), "reply"),
    Case("cut", QWEN, "once", 200, stream(), "retry"),
    Case(
        "small",
        OWN,
        "over:3900",
        200,
        f"data: {json.dumps(error('The context length is 4096', code=400))}\n\n",
        "fit_max_tokens",
    ),
    Case("stated-cost", ROUTER, "all", 200, stream(ending("stop") | {"usage": USAGE | {"cost": 2}}), "reply", cost=2),
]


@pytest.mark.parametrize(("cases", "flags"), [(PLAIN, []), (STREAMED, ["--stream"])], ids=["plain", "streamed"])
def test_each_kind_is_handled(cli, server, cases, flags):
    faults = mishandled(cli, server, cases, *flags)
    assert not faults, faults


@pytest.mark.parametrize("flags", [[], ["--stream"]], ids=["plain", "streamed"])
def test_real_providers_replies(cli, server, shared, flags):
    lines = (shared / "provider_replies.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for line in lines if (case := Case(**json.loads(line))).stream == bool(flags)]
    faults = mishandled(cli, server, cases, *flags)
    assert not faults, faults


@pytest.mark.parametrize(
    ("status", "body", "fault", "delay"),
    [
        (429, error("Slow down. Try again in 1m3.5s."), Fault.THROTTLED, 63.5),
        (429, error("Out of requests per day. Try again in 9s.", code="rate_limit_exceeded"), Fault.THROTTLED, 9),
        (429, error("Out of requests per day. Try again in 2h.", code="rate_limit_exceeded"), Fault.NO_QUOTA, 7200),
        (429, [error("You exceeded your current quota.", status="RESOURCE_EXHAUSTED")], Fault.THROTTLED, None),
        (429, error("Passed on", metadata={"raw": json.dumps(error("无", code="1113"))}), Fault.NO_QUOTA, None),
        (503, error("The content moderation backend is restarting."), Fault.TRANSIENT, None),
        (500, error("Traceback: content_filter.py, line 3"), Fault.TRANSIENT, None),
        (500, error("Upstream said: the maximum context length is 8192 tokens"), Fault.OVER_LIMIT, None),
        (400, error("Could not reach the safety check."), Fault.TRANSIENT, None),
        (400, error("We could not answer, as the content filter objected."), Fault.FILTERED, None),
        (400, error("涉敏", code="OutputTextRiskDetection"), Fault.FILTERED, None),
        (404, error("None of these endpoints support image input"), Fault.REJECTED, None),
        (422, {"detail": [{"msg": "Bad field", "input": {"message": "a content filter"}}]}, Fault.REJECTED, None),
        (403, "<html>Forbidden</html>", Fault.REJECTED, None),
    ],
)
def test_errors_that_resemble_others(status, body, fault, delay):
    read = read_error(status, body)
    assert (read.fault, read.retry_after) == (fault, delay)


@pytest.mark.parametrize(
    ("headers", "delay"),
    [
        ({"retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": "2", "Retry-After-Ms": "1200.0"}, 1.2),
        ({"retry-after-ms": "soon", "retry-after": "3"}, 3),
    ],
)
def test_a_wait_in_milliseconds_comes_first(headers, delay):
    assert read_error(429, error("Slow down."), headers).retry_after == delay
