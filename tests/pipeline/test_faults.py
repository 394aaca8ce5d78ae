"""Each fault is staged over real HTTP."""

import json
from collections import Counter

import pytest
from exam import by_id, choice, ideal, number, run_file, stored, without_times
from loopback import Say

PASSING_FAULTS = [
    Say(status=500),
    Say(status=503),
    Say(status=408),
    Say("half a rep", drop=True),
    Say(raw=b"<html>Bad gateway</html>"),
    Say(raw=b'{"choices": []}'),
    Say(raw=b'{"error": {"message": "upstream", "code": 502}}'),
    Say("half a rep", finish="abort"),
    Say("half a rep", finish="error"),
    Say("half a rep", finish="insufficient_system_resource"),
    Say(raw=b'{"choices": [{"index": 0, "message": {"content": ""}, "error": {"code": 502}}]}'),
    Say("half a rep", finish="timeout"),
]


@pytest.mark.parametrize(("model", "stream"), [("m", []), ("m", ["--stream"]), ("gpt-5", []), ("gpt-5", ["--stream"])])
def test_passing_faults_are_retried_exactly_as_often_as_asked(stage, server, tmp_path, model, stream):
    stage.paper([choice(n) for n in range(len(PASSING_FAULTS) + 1)])
    flags = ["--model", model, "--retries", 1, *stream]
    tries = Counter()

    def fail(times):
        def script(asked):
            tries[number(asked)] += 1
            is_fault = number(asked) and tries[number(asked)] <= times
            return PASSING_FAULTS[number(asked) - 1] if is_fault else ideal(asked)

        tries.clear()
        server.script = script

    fail(times=99)
    result = stage("solve", *flags, status=1)
    assert tries == {0: 1, **dict.fromkeys(range(1, 13), 2)}
    assert [name for name, entry in by_id(tmp_path, model).items() if "prediction" in entry] == ["q0"]
    assert "missing 12: q1, q2" in result.out

    fail(times=1)
    stage("solve", *flags)
    assert tries == dict.fromkeys(range(1, 13), 2)
    assert all(entry["prediction"].startswith(f"Reply to {key}.") for key, entry in stored(tmp_path, model).items())


def test_a_call_that_hangs_times_out_and_is_no_prediction(stage, server, tmp_path):
    stage.paper([choice(0)])
    server.script = lambda asked: Say("too late", delay=30)
    assert "timed out" in stage("solve", "--timeout", 0.3, "--retries", 1, status=1).err
    assert not run_file(tmp_path).exists()


@pytest.mark.parametrize(
    ("say", "cure"),
    [
        (Say("Incorrect API key provided: sk-very-secret-1234", status=401), "Check MY_KEY"),
        (Say("The model `m` does not exist", status=404), "model's name"),
        (Say("You exceeded your current quota, please check your plan", status=429), "Add credit"),
        (Say("Payment required", status=402), "Add credit"),
        (Say("image input is not supported", status=400), "takes pictures"),
        (Say("This request exceeds the context window", status=400), "Lower --max-tokens"),
        (Say(None, finish="content_filter"), "filter settings"),
    ],
)
def test_a_doomed_run_stops_within_a_few_calls(stage, server, tmp_path, say, cure):
    stage.paper([choice(n) for n in range(100)])
    server.script = lambda asked: say
    result = stage("solve", "--api-key-env", "MY_KEY", env={"MY_KEY": "sk-very-secret-1234"}, status=2)
    assert len(server.asked) <= 8
    assert cure in result.err
    assert not run_file(tmp_path).exists() or not any("prediction" in entry for entry in stored(tmp_path).values())
    written = "".join(path.read_text() for path in (tmp_path / "predictions").rglob("*") if path.is_file())
    assert "very-secret" not in written + result.text


def test_a_wrong_limit_scores_nothing_even_on_one_question(stage, server, tmp_path):
    stage.paper([choice(0)])
    server.script = lambda asked: Say("context length exceeded: max_tokens is too large", status=400)
    assert "--max-tokens" in stage("solve", status=2).err
    assert not run_file(tmp_path).exists()


def test_a_resumed_run_believes_refusals_from_a_model_that_has_answered(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(9)])
    server.script = lambda asked: Say(None, finish="content_filter") if number(asked) else ideal(asked)
    stage("solve", "--limit", 1)
    stage("solve")
    assert sum("refusal" in entry for entry in stored(tmp_path).values()) == 8


def test_one_doomed_model_leaves_the_others_of_a_sweep_running(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(20)])
    server.script = lambda asked: Say("no such model", status=404) if asked.model == "typo" else ideal(asked)
    stage("solve", "--models", "typo", "m", status=2)
    assert len(stored(tmp_path)) == 20


def test_a_lone_refusal_is_final_and_earns_nothing_but_a_lone_rejection_is_missing(hosted, stage, server, tmp_path):
    stage.paper([choice(n) for n in range(8)])
    odd = {
        0: Say("This model's maximum context length is 8192 tokens. Your messages resulted in 9000 tokens", status=400),
        1: Say(None, finish="content_filter"),
        2: Say("Your request was rejected by our content policy", status=400),
        3: Say("", finish="length", reasoning=r"so \boxed{D}"),
        4: Say("could not decode the image", status=400),
    }
    server.script = lambda asked: odd.get(number(asked)) or ideal(asked)
    hosted("solve", status=1)
    manifest = json.loads(run_file(tmp_path).with_suffix(".manifest.json").read_text())
    assert "could not decode" in manifest["stages"]["solve"]["failures"]["q4"]
    assert {asked.body["max_tokens"] for asked in server.take()} == {32768}

    del odd[4]
    hosted("solve")
    assert [number(asked) for asked in server.take()] == [4]
    stage("evaluate")
    entries = by_id(tmp_path)
    assert [name for name, entry in entries.items() if entry.get("refusal")] == ["q0", "q1", "q2"]
    assert [entry["metrics"]["outcome_score"] for entry in entries.values()] == [0, 0, 0, 0, 5, 5, 5, 5]


def test_a_reply_that_was_stored_empty_is_no_score_and_is_asked_again_once(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(3)])
    server.script = lambda asked: Say("") if number(asked) else ideal(asked)
    stage("run", "--no-process")
    entries = stored(tmp_path)
    entries["1"]["metadata"] |= {"tokens": 0, "usage": {"prompt_tokens": 50, "completion_tokens": 0}}
    run_file(tmp_path).write_text(json.dumps(entries))
    server.take()
    assert "q1" in stage("metric", status=1).text

    server.script = ideal
    for _ in range(2):
        stage("run", "--no-process")
    assert [number(asked) for asked in server.asked] == [1]
    assert [entry["metrics"]["outcome_score"] for entry in stored(tmp_path).values()] == [5, 5, 0]
    assert len(by_id(tmp_path)["q1"]["calls"]) == 1


LIMITS = {
    "old": "This model's maximum context length is 4096 tokens. However, you requested {total} tokens "
    "(100 in the messages, {asked} in the completion).",
    "counted": "'max_tokens' is too large: {asked}. The maximum context length is 4096 tokens and your request has "
    "100 input tokens",
    "uncounted": "The maximum context length is 4096 tokens. You requested {asked} output tokens and your prompt "
    "contains at least 1 input tokens",
    "served": "max_tokens={asked} cannot be greater than max_model_len=max_total_tokens=4096.",
    "output": "Invalid max_tokens value, the valid range of max_tokens is [1, 3990]",
    "spaced": "Over the model token limit : 4096",
}


def test_max_tokens_is_fitted_to_the_stated_limit_with_room_to_spare_and_recorded(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(20)])

    def small_context(asked):
        wanted = asked.body["max_tokens"]
        message = LIMITS[asked.model].format(asked=wanted, total=wanted + 100)
        return Say(message, status=400) if wanted + 100 >= 4096 else ideal(asked)

    server.script = small_context
    result = stage("solve", "--models", *LIMITS, "--retries", 0)
    assert max(Counter(asked.model for asked in server.take()).values()) < 40
    for model in LIMITS:
        assert all(3700 < entry["metadata"]["max_tokens"] < 3996 for entry in stored(tmp_path, model).values())
    assert "fitted" in result.err
    stage("solve", "--models", *LIMITS)
    assert not server.asked


def test_a_cut_stream_is_a_failed_call_with_replicas_too(stage, cli, server, tmp_path):
    stage.paper([choice(n) for n in range(3)])
    odd = {0: Say("half a rep", drop=True), 1: Say("half a rep", finish="error")}
    server.script = lambda asked: odd.pop(number(asked), None) or ideal(asked)
    cli.configure(f"[vllm_models]\nm = {json.dumps([server.url, server.url + '/second'])}")
    cli("solve", "--json", "paper.json", "--model", "m", "--stream")
    assert all(entry["prediction"].startswith("Reply to") for entry in stored(tmp_path).values())


@pytest.mark.parametrize("model", ["m", "gpt-5"])
def test_streaming_stores_the_same_result(stage, server, tmp_path, model):
    says = [
        Say(r"so \boxed{A}", reasoning="hm"),
        Say(r"<think>maybe \boxed{B}</think> so \boxed{A}"),
        Say(r"<think>maybe \boxed{C}", finish="length", tokens=32768),
        Say(r"maybe \boxed{B}</think>so \boxed{A}"),
        Say(""),
        Say("no count", tokens=None),
    ]
    stage.paper([choice(n) for n in range(len(says))])
    server.script = lambda asked: says[number(asked)]
    stage("solve", "--model", model, "--reasoning-effort", "low")
    stage("solve", "--model", model, "--reasoning-effort", "low", "--stream", "--run-id", "streamed")
    assert {asked.body["reasoning_effort"] for asked in server.asked} == {"low"}
    plain = stored(tmp_path, model)
    assert without_times(plain) == without_times(stored(tmp_path, model, "streamed"))
    answers = [entry["prediction"] for entry in plain.values()]
    assert answers == [r"so \boxed{A}", r"so \boxed{A}", "", r"so \boxed{A}", "", "no count"]
    assert plain["5"]["metadata"]["tokens"] is None
