"""Rows of OpenAI's batch format, as OpenAI and vLLM write them."""

import pytest

from livek12bench.evaluate.llm.batches.rows import is_result, offline_route, read_result, request_row
from livek12bench.evaluate.llm.client import Request
from livek12bench.evaluate.llm.faults import Fault
from livek12bench.evaluate.settings import ModelSpec, Settings

ASKED = [{"role": "user", "content": "2 + 2?"}]
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100}


def answered(content, ending="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": ending}
    return {"response": {"status_code": 200, "body": {"choices": [choice], "usage": USAGE}}, "error": None}


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("gpt-5", {"model": "gpt-5", "max_completion_tokens": 50}),
        ("openai/gpt-oss-20b", {"model": "openai/gpt-oss-20b", "max_tokens": 50}),
        ("label", {"model": "Org/Checkpoint-7", "max_tokens": 50, "top_k": 20}),
    ],
)
def test_any_name_makes_a_request_row_with_no_key_or_url(name, body):
    params = {"extra_body": {"top_k": 20}, "extra_headers": {"x-token": "secret-of-mine"}}
    route = offline_route(name, Settings(labels={"label": ModelSpec(model="Org/Checkpoint-7", params=params)}))
    row = request_row("q1", Request(route, ASKED, 50, 1))
    assert row == {
        "custom_id": "q1",
        "method": "POST",
        "url": "/v1/chat/completions",
        "body": body | {"messages": ASKED},
    }


def test_a_reply_is_read_as_a_plain_one_at_half_price_and_with_no_time():
    row = {"custom_id": "q1", **answered("<think>Hm.</think>4", "length")}
    name, reply = read_result(row, offline_route("gpt-5", Settings()))
    assert (name, reply.text, reply.reasoning, reply.truncated, reply.seconds) == ("q1", "4", "Hm.", True, None)
    assert reply.cost == pytest.approx((1000 * 1.25 + 100 * 10) / 2e6)
    assert read_result(row, offline_route("Org/Checkpoint-7", Settings()))[1].cost is None


TOO_LONG = {"message": "This model's maximum context length is 4096 tokens.", "type": "BadRequestError", "code": 400}


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ({"response": None, "error": {"code": "batch_expired", "message": "It could not be run."}}, Fault.TRANSIENT),
        ({"response": {"status_code": 400, "body": {"error": TOO_LONG}}, "error": None}, Fault.TOO_LONG),
        ({"response": {"status_code": 400, "body": None}, "error": {"error": TOO_LONG}}, Fault.TOO_LONG),
        ({"response": {"status_code": 400, "body": None}, "error": "No such thing"}, Fault.REJECTED),
        ({"response": {"status_code": 200, "body": "<html>"}}, Fault.TRANSIENT),
        ({"response": {"status_code": 200, "body": {"choices": 3}}}, Fault.TRANSIENT),
        (answered("Half an ans", "abort"), Fault.TRANSIENT),
    ],
)
def test_a_failed_row_is_no_reply(row, fault):
    row = {"custom_id": "q1", **row}
    assert is_result(row)
    assert read_result(row, offline_route("m", Settings()))[1].fault is fault


def test_requests_and_plain_replies_are_not_results():
    assert not is_result({"custom_id": "q1", "method": "POST", "body": {}})
    assert not is_result({"custom_id": "q1", "response": "The answer is 4."})
