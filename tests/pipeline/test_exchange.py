"""Prompts out and replies in, and a score with no judge."""

import csv
import json
import random

import pandas as pd
import pytest
from commands import Commands
from exam import by_id, choice, ideal, number, proof, run_file, write_paper
from loopback import Say

PAPER = ("--json", "paper.json", "--model", "m")


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def result(request, text):
    choices = [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]
    body = {"choices": choices, "usage": {"prompt_tokens": 5, "completion_tokens": 7}}
    return {"id": "r", "custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}


def table(folder):
    with (folder / "metrics/metrics_tables/paper.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_missing_requests_go_out_and_their_results_come_back_in_any_order(stage, cli, server, tmp_path):
    stage.paper([choice(n) for n in range(4)])
    sampling = ("--repeats", 2, "--seed", 5, "--max-tokens", 99)
    stage("solve", "--ids", "q0", *sampling)
    cli("export-prompts", *PAPER, *sampling, "--output", "requests.jsonl")
    requests = lines(tmp_path / "requests.jsonl")
    assert [request["body"]["seed"] for request in requests] == [5, 6] * 3
    assert requests[0]["body"].items() >= {"model": "m", "max_tokens": 99}.items()
    assert requests[0]["body"]["messages"][0] == server.asked[0].body["messages"][0]

    results = [result(request, f"<think>Hm.</think>Row {n}: \\boxed{{B}}") for n, request in enumerate(requests)]
    results[5] |= {"response": None, "error": {"code": "server_error", "message": "The worker died."}}
    results.append(result({"custom_id": "stranger"}, "A"))
    random.Random(1).shuffle(results)
    write_lines(tmp_path / "results.jsonl", results)
    said = cli("import-replies", "results.jsonl", *PAPER, status=1).text
    assert all(words in said for words in ("Imported 5", "stranger", "The worker died", "missing 1: q3"))
    entry = by_id(tmp_path)["q2"]
    assert (entry["prediction"], entry["samples"][0]["prediction"]) == (r"Row 2: \boxed{B}", r"Row 3: \boxed{B}")
    assert (entry["reasoning"], entry["metadata"]["usage"]["completion_tokens"]) == ("Hm.", 7)

    before = run_file(tmp_path).read_bytes()
    assert "5 were stored already" in cli("import-replies", "results.jsonl", *PAPER, status=1).out
    assert run_file(tmp_path).read_bytes() == before
    assert "another name" in cli("export-prompts", *PAPER, "--output", "results.jsonl", status=2).err
    assert "not its result" in cli("import-replies", "requests.jsonl", *PAPER, status=2).err
    stage("solve", *sampling)
    assert len(server.asked) == 3

    stage.paper([choice(1, question="[Q1] Another question."), choice(2)])
    assert "q1|0" in cli("import-replies", "results.jsonl", *PAPER, "--run-id", "later", status=1).err


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "parquet"])
def test_plain_rows_become_samples_and_never_replace_a_paid_reply(stage, cli, tmp_path, suffix):
    stage.paper([choice(0), choice(1), choice(2)])
    stage("solve", "--ids", "q0")
    rows = pd.DataFrame({"ID": ["q0", "q1", "q1", "q2"], "Response": ["B", r"$\frac12$, so \boxed{B}", "C", None]})
    path = tmp_path / f"replies.{suffix}"
    if suffix.startswith("json"):
        rows.to_json(path, orient="records", lines=suffix == "jsonl")
    else:
        getattr(rows, f"to_{suffix}")(path, index=False)
    assert "other replies to 1 questions" in cli("import-replies", path, *PAPER, status=2).err
    assert list(by_id(tmp_path)) == ["q0"]
    assert "kept: q0" in cli("import-replies", path, *PAPER, "--overwrite", status=1).err
    entries = by_id(tmp_path)
    assert [call["prediction"] for call in entries["q0"]["calls"]] == ["B"]
    assert entries["q0"]["prediction"].startswith("Reply to 0")
    assert (entries["q1"]["prediction"], entries["q1"]["samples"][0]["prediction"]) == (rows["Response"][1], "C")
    assert "q2" not in entries


def test_only_finished_rows_are_replies_and_only_to_the_question_as_it_was(stage, cli, tmp_path):
    stage.paper([choice(n) for n in range(6)])
    rows = [
        {"id": "q0", "reply": float("nan")},
        {"id": "q1", "reply": "A", "finish_reason": "ABORT"},
        {"id": "q2", "reply": None, "error": "timed out"},
        {"id": "q2", "reply": "C", "error": float("nan"), "tokens": "1.300"},
        {"id": "q3", "reply": "", "finish_reason": "length", "error": "False"},
        {"id": "q4", "reply": "", "finish_reason": "content_filter"},
    ]
    write_lines(tmp_path / "r.jsonl", rows)
    with (tmp_path / "r.jsonl").open("a") as file:
        file.write('{"id": "q5", "reply": "It is')
    assert "line 7 is cut short" in cli("import-replies", "r.jsonl", *PAPER, status=1).err
    entries = by_id(tmp_path)
    assert {name: entry["prediction"] for name, entry in entries.items()} == {"q2": "C", "q3": "", "q4": ""}
    assert "samples" not in entries["q2"]
    assert entries["q2"]["metadata"]["tokens"] == 1300
    assert entries["q4"]["refusal"]
    stage.paper([choice(2, question="[Q2] Another question.")])
    assert "is missing 1: q2" in stage("evaluate", status=1).out


def test_a_key_is_never_taken_for_a_reply(stage, cli, tmp_path):
    stage.paper([choice(0)])
    assert "has no reply" in cli("import-replies", "paper.json", *PAPER, status=2).err
    assert not run_file(tmp_path).exists()


def test_a_colleagues_folder_is_merged_with_its_votes(stage, cli, server, tmp_path):
    questions = [proof(n) for n in range(3)]
    stage.paper(questions)
    theirs = tmp_path / "colleague"
    write_paper(theirs, questions)
    judging = ("--verifiers", "v1", "--no-process", "--no-html")
    Commands(theirs)("run", *PAPER, "--base-url", server.url, "--ids", "q0,q1", *judging)
    server.script = lambda asked: Say(ideal(asked).text.replace("Reply", "Our reply"))
    stage("solve", "--ids", "q1,q2")
    before = run_file(theirs).read_bytes()
    assert "other replies" in cli("import-replies", theirs / "predictions", *PAPER, status=2).err
    assert "kept: q1" in cli("import-replies", theirs / "predictions", *PAPER, "--overwrite").err
    server.asked.clear()
    stage("run", *judging)
    assert sorted("Our reply" in asked.text for asked in server.asked) == [True, True]
    assert run_file(theirs).read_bytes() == before
    assert "import" in " ".join(table(tmp_path)[0].values())


def test_a_colleagues_whole_folder_is_imported_in_one_command(stage, cli, server, tmp_path):
    theirs, judging = tmp_path / "colleague", ("--verifiers", "v1", "--critics", "c1", "--no-html")
    flags = ("--json", "paper.json", "other.json", "--models", "m", "org/n", "--base-url", server.url, *judging)
    for folder in (tmp_path, theirs):
        write_paper(folder, [proof(n) for n in range(3)])
        write_paper(folder, [choice(5)], "other")
    Commands(theirs)("run", *flags, "--ids", "q1,q2,q5")
    stage("run", *judging, "--ids", "q0,q1")
    server.take()
    assert "Imported 2 replies of m; 1 were" in cli("import-replies", theirs / "predictions").out
    assert "Imported 0 replies of org/n; 3 were" in cli("import-replies", theirs / "predictions/org/n").out
    assert list(json.loads(run_file(tmp_path, "org/n").read_text())) == ["1", "2"]
    cli("run", *flags)
    assert sorted((asked.model, number(asked)) for asked in server.asked) == [("c1", 0), ("org/n", 0), ("v1", 0)]

    write_paper(theirs, [proof(7, id="q1")])
    Commands(theirs)("solve", *PAPER, "--base-url", server.url, "--overwrite")
    assert "q1 is another question" in cli("import-replies", theirs / "predictions", status=2).err


THOUGHT = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]


@pytest.mark.parametrize(
    "message",
    [{"content": "So A.", "reasoning": "Hm."}, {"content": [*THOUGHT, {"type": "text", "text": "So A."}]}],
    ids=["reasoning", "chunks"],
)
def test_a_response_is_read_alike_live_streamed_and_imported(stage, cli, server, tmp_path, message):
    stage.paper([choice(0)])
    row = result({"custom_id": "q0"}, "")
    row["response"]["body"]["choices"][0]["message"] = {"role": "assistant", **message}
    deltas = [{"delta": message, "finish_reason": None}, {"delta": {}, "finish_reason": "stop"}]
    events = [json.dumps({"id": "c", "model": "m", "choices": [{"index": 0, **delta}]}) for delta in deltas]
    bodies = {
        False: json.dumps(row["response"]["body"]),
        True: "".join(f"data: {one}\n\n" for one in [*events, "[DONE]"]),
    }
    server.script = lambda asked: Say(raw=bodies[bool(asked.body.get("stream"))].encode())
    stage("solve", "--run-id", "live")
    stage("solve", "--run-id", "streamed", "--stream")
    for name, rows in {"batch": [row], "rows": [{"id": "q0", "reply": message}]}.items():
        write_lines(tmp_path / "r.jsonl", rows)
        cli("import-replies", "r.jsonl", *PAPER, "--run-id", name)
    entries = [by_id(tmp_path, run=name)["q0"] for name in ("live", "streamed", "batch", "rows")]
    assert [(entry["prediction"], entry.get("reasoning")) for entry in entries] == [("So A.", "Hm.")] * 4


def test_rules_alone_give_bounds_over_every_question_with_no_call(stage, cli, server, tmp_path):
    stage.paper([choice(0), choice(1), choice(2), proof(3)])
    write_lines(tmp_path / "r.jsonl", [{"id": f"q{n}", "reply": r"\boxed{A}"} for n in range(4)])
    cli("import-replies", "r.jsonl", *PAPER)
    assert "undecided" in cli("evaluate", *PAPER, "--rules-only").out
    cli("metric", *PAPER, "--no-html")
    (row,) = table(tmp_path)
    assert (row["accuracy_min"], row["accuracy_max"], row["accuracy"]) == ("25", "50", "")
    assert "imported" in row["prompts"]
    assert "original" not in row["prompts"]
    assert not server.asked


def test_imported_thinking_is_read_as_a_live_reply_is(cli, tmp_path):
    write_paper(tmp_path, [choice(number) for number in range(3)])
    harmony = r"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>\boxed{A}"
    replies = harmony, r"<think>So \boxed{B}</think>", r"<think>So \boxed{C}"
    write_lines(tmp_path / "rows.jsonl", [{"id": f"q{n}", "reply": reply} for n, reply in enumerate(replies)])
    assert "missing 1: q1" in cli("import-replies", "rows.jsonl", *PAPER, status=1).out
    entries = json.loads(run_file(tmp_path).read_text())
    entries["0"] |= {"prediction": harmony, "reasoning": ""}  # as the first release stored it
    run_file(tmp_path).write_text(json.dumps(entries))
    cli("import-replies", "rows.jsonl", *PAPER, status=1)
    assert [entry["prediction"] for entry in by_id(tmp_path).values()] == [r"\boxed{A}", ""]
