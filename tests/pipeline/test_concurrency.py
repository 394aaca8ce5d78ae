"""How many calls go out, and when: against servers that throttle, queue, state their limits or fail."""

import time

import pytest
from exam import choice, ideal, number, stored
from loopback import Say
from PIL import Image
from pipeline.simulation import Simulated

from livek12bench.evaluate.llm.concurrency import RateLimits


def test_each_model_finds_its_own_concurrency_within_the_files_that_may_be_open(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(150)])
    server.script = lambda asked: Say("A", delay=0.05 if number(asked) % 10 == 0 else 1.5)
    few_files = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))"
    stage("solve", "--retries", 0, before=few_files)
    assert 32 < server.peak < 100
    assert len(stored(tmp_path)) == 150


def test_a_queueing_server_is_not_flooded_and_its_queue_times_out_no_call(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(100)])
    free_at = [0.0]

    def one_at_a_time(asked):
        free_at[0] = max(free_at[0], time.monotonic()) + (0.04 if len(server.asked) > 1 else 0)
        return Say("A", delay=max(0, free_at[0] - time.monotonic()))

    server.script = one_at_a_time
    stage("solve", "--timeout", 1, "--retries", 0)
    assert len(server.asked) == len(stored(tmp_path)) == 100
    assert server.peak <= 64


def test_flags_and_pictures_cap_the_calls_in_flight_and_their_rate(stage, server, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "figure.png")
    stage.paper([choice(n, images=["figure.png"]) for n in range(24)])
    server.script = lambda asked: Say("A", delay=0.2)
    stage("solve", "--models", "m", "m2", "--limit", 12, "--max-workers", 6)
    assert server.peak <= 6
    stage(
        "solve",
        "--run-id",
        "heavy",
        before="import livek12bench.evaluate.llm.limiter as c; c.MOST_PICTURE_BYTES = 100",
    )
    assert server.peak <= 16
    started = time.monotonic()
    stage("solve", "--run-id", "slow", "--rpm", 240, "--limit", 5)
    assert server.asked[-1].at - started >= 1


@pytest.mark.parametrize("beyond", ["429", "queue"])
def test_the_concurrency_that_is_found_is_close_to_that_of_knowing_the_capacity(beyond):
    found, known = (Simulated(beyond=beyond).answer(300, max_workers=most) for most in (None, 100))
    assert found.seconds < 1.15 * known.seconds
    assert found.turned_away < 100
    assert not found.outcome.failures


@pytest.mark.parametrize(
    ("server", "questions", "seconds", "peak"),
    [
        (Simulated(sigma=0), 300, 30, 100),
        (Simulated(capacity=10_000), 2000, 60, 512),
        (Simulated(capacity=3), 60, 140, 3),
        (Simulated(capacity=8, beyond="queue"), 400, 320, 70),
        (Simulated(capacity=16, beyond="share"), 400, 160, 300),
        (Simulated(random_429s=0.7), 60, 70, 32),
        (Simulated(per_minute=60), 180, 160, 64),
    ],
)
def test_every_kind_of_limit_is_met_at_pace_and_loses_no_question(server, questions, seconds, peak):
    server.answer(questions)
    assert server.outcome.total.calls == questions
    assert server.seconds < seconds
    assert server.peak <= peak
    assert server.turned_away < 4 * questions


def test_throttling_beside_successes_uses_no_retries():
    assert Simulated(capacity=3).answer(40, retries=0, max_workers=32).outcome.total.calls == 40


def test_an_endless_reply_times_out_alone_and_a_dead_server_all_at_once():
    blocked = Simulated(capacity=1, beyond="queue", delays={20: 1e6}).answer(60, timeout=30, retries=0).outcome
    assert (blocked.total.calls, blocked.unconfirmed["m"].calls) == (59, 1)
    dead = Simulated(delays=dict.fromkeys(range(10, 40), 1e6)).answer(40, timeout=30, retries=0)
    assert dead.outcome.unconfirmed["m"].calls == 30
    assert dead.seconds < 4 * 30


def test_throttling_with_no_success_uses_the_retries_and_waits_as_told(stage, server):
    stage.paper([choice(0)])
    server.script = lambda asked: Say(status=429, headers={"Retry-After": 0.5})
    stage("solve", "--retries", 1, status=1)
    first, second = server.asked
    assert second.at - first.at >= 0.5


def test_a_stated_rate_limit_is_not_overdrawn(stage, server):
    stage.paper([choice(n) for n in range(30)])
    period = {"ends": 0.0, "left": 0}

    def ten_at_a_go(asked):
        if asked.at >= period["ends"]:
            period.update(ends=asked.at + 0.7, left=10)
        period["left"] -= 1
        headers = {
            "x-ratelimit-remaining-requests": max(0, period["left"]),
            "x-ratelimit-reset-requests": f"{period['ends'] - asked.at:.3f}s",
        }
        return Say("A", status=200 if period["left"] >= 0 else 429, headers=headers)

    server.script = ten_at_a_go
    stage("solve")
    assert len(server.asked) <= 40


@pytest.mark.parametrize(
    ("name", "left", "reset", "wait"),
    [
        ("x-ratelimit-{}-requests", "0", "30s500ms", 30.5),
        ("x-ratelimit-{}-requests", "1", "30s", 0),
        ("x-ratelimit-{}-requests", "0", "2h1m", 60),
        ("x-ratelimit-{}-tokens", "99", "20", 20),
        ("x-ratelimit-{}", "0", "4102444800000", 60),
        ("anthropic-ratelimit-input-tokens-{}", "0", "2100-01-01T00:00:00Z", 60),
        ("anthropic-ratelimit-requests-{}", "0", "2020-01-01T00:00:00Z", 0),
        ("x-ratelimit-{}-requests", "-1", "30s", 0),
        ("x-ratelimit-{}-requests", "0", "soon", 0),
        ("x-ratelimit-{}-requests", "0", "", 0),
    ],
)
def test_rate_limit_headers_are_read_or_left_alone(name, left, reset, wait):
    limits = RateLimits()
    limits.update({name.format("remaining"): left, name.format("reset"): reset}, 1, time.monotonic(), 100, None, None)
    assert limits.wait(2) == pytest.approx(wait, abs=0.4)


def test_a_limit_on_output_tokens_is_charged_a_replys_size_and_not_the_prompts():
    name, limits = "anthropic-ratelimit-output-tokens-{}", RateLimits()
    headers = {name.format("remaining"): "8000", name.format("reset"): "2100-01-01T00:00:00Z"}
    limits.update(headers, 1, time.monotonic(), 50_000, 1000, None)
    assert (limits.wait(9), limits.wait(10) > 0) == (0, True)


def test_a_long_outage_stops_the_run_and_says_why(stage, server):
    stage.paper([choice(n) for n in range(300)])
    server.script = lambda asked: Say("database is down", status=500)
    result = stage("solve", "--retries", 50, before="limiter.STALL_SECONDS = 0.5", status=1)
    assert "nothing has succeeded" in result.err
    assert "database is down" in result.err


def test_stray_faults_do_not_stop_a_slow_thinker(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(7)])
    server.script = lambda asked: Say(status=502, delay=0.3) if number(asked) == 0 else Say("A", delay=1.5)
    stage("solve", "--max-workers", 4, "--retries", 2, before="limiter.STALL_SECONDS = 0.2", status=1)
    assert len(stored(tmp_path)) == 6


def test_neighbours_that_are_rejected_alike_do_not_keep_the_rest_from_being_asked(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(20)])
    server.script = lambda asked: Say("no pictures, please", status=400) if number(asked) < 8 else ideal(asked)
    stage("solve", "--max-workers", 1, status=1)
    assert len(stored(tmp_path)) == 12
