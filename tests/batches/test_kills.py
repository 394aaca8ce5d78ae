"""No batch is lost or bought twice, wherever the command ends."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest
from batch_servers import KEY, Job, Refused, Row
from exam import by_id, proof, write_paper

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.llm.batches.journal import Batch, call_digest, read_batches
from livek12bench.evaluate.records import Call, Prompt, Reply

KILL_AS_THE_THIRD_IS_MARKED = """
import itertools, os, livek12bench.evaluate.llm.batches.journal as journal
mark, count = journal.Batch.mark_taken, itertools.count(1)
journal.Batch.mark_taken = lambda *row: os.kill(os.getpid(), 9) if next(count) == 3 else mark(*row)
"""


def kill_at(moment, providers, start):
    """Hold every provider at that moment, then kill the command. Before a step, the request is then dropped."""
    has_step = [provider for provider in providers if moment.split()[1] in provider.routes]
    arrived, killed = threading.Semaphore(0), threading.Event()

    def watch(now, stops_at):
        if now == stops_at:
            arrived.release()
            killed.wait()
            raise Refused(500)

    for provider in providers:
        stops_at = moment if provider in has_step else "before submit"
        provider.watch = lambda now, stops_at=stops_at: watch(now, stops_at)
    command = start()
    are_there = all(arrived.acquire(timeout=200) for _ in providers)
    os.kill(command.pid, signal.SIGKILL)
    result = command.wait()
    killed.set()
    assert are_there, result.text
    for provider in providers:
        provider.watch = lambda now: None


def assert_each_bought_once(providers, folder):
    for provider in providers:
        assert sorted(number for _, number in provider.bought.elements()) == list(range(6))
        replies = {name: entry["prediction"] for name, entry in by_id(folder, provider.model).items()}
        assert all(f"to {number}." in replies[f"q{number}"] for number in range(6))


def test_a_kill_at_every_step_from_upload_to_download(solve, providers, cli, tmp_path):
    for moment in ("after upload", "before submit", "after submit"):
        kill_at(moment, providers, lambda: solve.start("--batch"))
    for provider in providers:  # a colleague's batches of the same size push ours off the list's first page
        assert provider.sizes == [6]
        for name in "abc":
            rows = [Row(f"{name}{number}", "other", {}) for number in range(6)]
            provider.jobs[name] = Job(name, rows, state="done", answers={row.id: "Theirs." for row in rows})
    same_id = next(iter(providers[2].jobs))  # at another server, which is no reason to pass ours over
    Batch(tmp_path / "predictions/.batches/twin", "m", "http://other", [], [], id=same_id).save()
    kill_at("after list", providers, solve.start)
    kill_at("after look", providers, lambda: solve.start("--batch"))
    kill_at("after download", providers, solve.start)
    assert KEY.encode() not in b"".join(path.read_bytes() for path in tmp_path.glob("predictions/.batches/*/*"))
    solve("--batch", before=KILL_AS_THE_THIRD_IS_MARKED, status=-signal.SIGKILL)
    solve()
    assert_each_bought_once(providers, tmp_path)
    assert [(len(provider.jobs), provider.plain) for provider in providers] == [(4, [])] * 4
    assert "k12-" not in cli("status").out


def test_an_order_whose_answer_is_lost_is_looked_for_and_not_repeated(solve, providers, tmp_path):
    faults = {
        "before submit": [Refused(503), Refused(429)],
        "after submit": [Refused(504)],
        "before list": [Refused(500)],
        "after look": [b"<html>Bad gateway</html>"],
        "after download": [b'{"custom_id": "cut sh', b"", b"<p>\n" * 9],
    }

    def watch(now, left):
        fault = left[now].pop() if left.get(now) else None
        if isinstance(fault, Refused):
            raise fault
        return fault

    for provider in providers:
        left = {moment: list(own) for moment, own in faults.items()}
        provider.watch = lambda now, left=left: watch(now, left)
    assert "may have arrived" in solve("--batch").err
    assert_each_bought_once(providers, tmp_path)
    assert [provider.sizes for provider in providers] == [[6]] * 4
    assert not any((tmp_path / "predictions/.batches").iterdir())
    assert not providers[0].files


def wait_until(is_so):
    deadline = time.monotonic() + 200
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_ctrl_c_leaves_batches_running_and_cancelling_keeps_the_finished_rows(solve, providers, cli, tmp_path):
    for provider in providers:
        provider.holds = True
    command = solve.start("--batch")
    wait_until(lambda: all("look" in provider.steps for provider in providers))
    os.kill(command.pid, signal.SIGINT)
    result = command.wait()
    names = [batch.name for batch in read_batches(tmp_path / "predictions")]
    assert result.status == 1 and "Left running" in result.err and len(names) == 4
    listed = cli("status").out
    assert all(name in result.err and name in listed for name in names)

    openai, azure = providers[:2]
    elsewhere = {"OPENAI_API_BASE": f"{azure.url}/openai/v1", "ANTHROPIC_API_KEY": "key-of-another-account"}
    result = solve("--models", "gpt-5", "claude-sonnet-4-6", env=elsewhere, status=2)
    assert result.err.count("cannot be fetched") == 2 and f"{openai.url}/v1" in result.err
    assert "another-account" not in result.text

    assert "Dry run: 0 calls" in solve("--dry-run").out

    cli("batches", "--cancel")
    assert [len(batch.untaken()) for batch in read_batches(tmp_path / "predictions")] == [3] * 4
    solve("--ids", "q1,q4")
    assert [len(batch.untaken()) for batch in read_batches(tmp_path / "predictions")] == [2] * 4
    solve()
    assert_each_bought_once(providers, tmp_path)
    assert [sorted(row.number for row in provider.plain) for provider in providers] == [[3, 4, 5]] * 4
    assert not read_batches(tmp_path / "predictions")


def test_two_commands_share_a_batch_and_do_not_send_again_what_is_cancelled(solve, providers, cli, tmp_path):
    write_paper(tmp_path, [proof(number) for number in range(3)])
    judge = providers[0]
    judge.script, judge.holds = lambda row: r"Both hold. \boxed{2}", True
    cli.configure('verifiers = ["gpt-5-mini"]')
    models = [provider.model for provider in providers[2:]]
    solve("--models", *models)
    kill_at("after look", [judge], lambda: solve.start("--batch", "--models", *models, command="evaluate"))
    (job,) = judge.jobs.values()
    job.rows.sort(key=lambda row: row.number)  # so that the finished half has rows of both
    waiting = [solve.start("--batch", "--models", model, command="evaluate") for model in models]
    logs = [Path(one.logs.name) / "err" for one in waiting]
    wait_until(lambda: all(log.exists() and "waiting for" in log.read_text() for log in logs))
    looks = judge.steps.count("look")
    wait_until(lambda: judge.steps.count("look") > looks + 20)
    cli("batches", "--cancel", "--model", "gpt-5-mini")
    assert all("was cancelled" in one.wait().err for one in waiting)
    entries = [entry for model in models for entry in by_id(tmp_path, model).values()]
    assert sum("outcome_score" in entry.get("metrics", {}) for entry in entries) == 3
    assert (judge.sizes, judge.plain, read_batches(tmp_path / "predictions")) == ([6], [], [])


def test_the_first_stored_format_is_read_and_a_later_or_damaged_one_is_refused(tmp_path):
    folder = tmp_path / ".batches/k12-0123456789"
    folder.mkdir(parents=True)
    digest = "c1fa69c3b6a72f4ed0f5eeab0d2ad1a6"
    about = f'"model":"m","endpoint":"http://host/v1","calls":["{digest}","b","c"],"max_tokens":[9,9,9],"at":1.5'
    (folder / "batch.json").write_text(
        f'{{"version":1,{about},"file_id":"f","id":"j","ending":"expired","paid":[0,1]}}'
    )
    replies = '{"row":0,"reply":{"text":"4","cost":0.5}},{"row":1,"reply":{"text":""},"fault":"EMPTY","message":"m"}'
    (folder / "replies.json").write_text(f'{{"version":1,"replies":[{replies}]}}')
    (folder / "taken").write_text("\n1;\n0")
    (batch,) = read_batches(tmp_path)
    assert batch.untaken() == [0]
    assert (batch.kept()[0], batch.kept()[1].paid) == (Reply("4", cost=0.5), Reply(""))
    assert call_digest(Call("m", Prompt("Be brief.", ("2 + 2?",)), 9, {"seed": 1}, key="k")) == digest
    for content, words in (('{"version":2}', "later release"), ('{"version":1,"mod', "damaged")):
        (folder / "batch.json").write_text(content)
        with pytest.raises(InputError, match=words):
            read_batches(tmp_path)
