"""A batch is one more way to run the same calls."""

import json
import re
from collections import Counter

import pytest
from batch_servers import OpenAi, Refused, rightly
from exam import CRITIQUE, by_id, choice, examiner, proof, wants_draft, wants_steps, write_paper
from loopback import Asked
from PIL import Image


def test_a_row_is_what_a_plain_call_sends_and_costs_half(solve, providers, tmp_path):
    Image.new("RGB", (40, 40), "red").save(tmp_path / "figure.png")
    write_paper(tmp_path, [choice(0, images=["figure.png"]), choice(1)])
    served = {provider.model: provider for provider in providers} | {"gpt-5-pro": providers[0]}  # Responses API only
    flags = ("--models", *served, "--reasoning-effort", "high", "--extra-body", '{"mine": 1}', "--max-tokens", "9000")
    for own in (("--run-id", "plain"), ("--batch", "--repeats", "2")):
        assert "gpt-5-pro: a setting was refused: extra_body.mine would not" in solve(*flags, *own, status=2).err
        solve("--models", "gpt-5-pro", "--reasoning-effort", "high", "--max-tokens", "9000", *own)
    for provider in providers:
        plain = {(row.model, row.number): row.body for row in provider.plain}
        rows = [row for job in provider.jobs.values() for row in job.rows]
        assert [row.body for row in rows] == [plain[row.model, row.number] for row in rows]
        assert set(provider.bought.values()) == {3}
    for model in served:
        usual, batched = (by_id(tmp_path, model, run)["q0"] for run in ("plain", "paper"))
        assert batched["prediction"] == usual["prediction"] and batched.get("reasoning") == usual.get("reasoning")
        assert batched["metadata"]["usage"] == usual["metadata"]["usage"]
        assert batched["metadata"]["cost"] == pytest.approx(usual["metadata"]["cost"] / 2)
        assert "total_time" in usual["metadata"] and "total_time" not in batched["metadata"]


def test_only_the_rest_of_an_expired_or_partly_failed_batch_is_asked_again(solve, providers, tmp_path):
    def stage(provider):
        asked = Counter()

        def script(row):
            asked[row.number] += 1
            if row.number == 1:
                return Refused(400, "The prompt is too long for the context window.", "context_length_exceeded")
            return Refused(500) if row.number == 3 or (row.number, asked[2]) == (2, 1) else rightly(row)

        provider.script = script
        provider.admit = lambda job: provider.jobs or provider.end(job, "expired", 4)

    for provider in providers:
        stage(provider)
    result = solve("--batch", "--retries", "2", status=1)
    assert [provider.sizes for provider in providers] == [[6, 4, 1]] * 3 + [[6, 6, 2]]  # Gemini's gave no row back
    assert result.out.count("is missing 1: q3") == 4
    for provider in providers:
        assert sorted(number for _, number in provider.bought.elements()) == [0, 2, 4, 5]
        assert "too long" in json.dumps(by_id(tmp_path, provider.model)["q1"])


def test_batches_are_split_by_rows_by_bytes_and_by_the_room_in_the_queue(solve, providers):
    openai, azure = providers[:2]
    write_limits = """
from livek12bench.evaluate.llm.batches import providers
providers.GeminiBatches.most_rows, providers.AnthropicBatches.most_bytes = 4, 1
"""
    full = Refused(400, "Enqueued token limit reached for gpt-5.", "token_limit_exceeded")

    def fail_later(job):
        if len(job.rows) > 2:
            job.state, job.error = "failed", full

    def refuse_at_once(job):
        running = [other for other in azure.jobs.values() if other.state == "running"]
        azure.holds = len(job.rows) <= 3 and not azure.jobs
        if len(job.rows) > 3 or running:
            raise full

    openai.admit, azure.admit = fail_later, refuse_at_once
    result = solve("--batch", "--retries", "0", before=write_limits)
    assert [provider.sizes for provider in providers] == [[6, 3, 2, 2, 2], [3, 3], [1] * 6, [4, 2]]
    assert "Waiting for room" in result.err
    assert all(set(provider.bought.values()) == {1} and len(provider.bought) == 6 for provider in providers)


def test_a_wrong_set_up_stops_the_model_and_scores_nothing(solve, providers, tmp_path):
    openai, azure, anthropic = providers[:3]
    openai.script = lambda row: Refused(400, "Blocked by the content filter.", "content_filter")
    anthropic.script = lambda row: Refused(400, "Your credit balance is too low to access the API.")
    azure.admit = lambda job: vars(job).update(
        state="failed", error=Refused(400, "Line 1 is odd.", "invalid_json_line")
    )
    result = solve("--batch", env={"GEMINI_API_KEY": "not-the-right-key"}, status=2)
    for words in ("refused 6 question", "Add credit", "Line 1 is odd", "Check GEMINI_API_KEY"):
        assert words in result.err
    assert "not-the-right-key" not in result.text
    assert [provider.sizes for provider in providers] == [[6], [6], [6], []]
    assert not any('prediction"' in path.read_text() for path in tmp_path.glob("predictions/[!.]*/**/paper.json"))


def test_run_gathers_the_judges_calls_and_calls_a_server_without_batches_as_usual(solve, providers, cli, tmp_path):
    write_paper(tmp_path, [choice(0), *map(proof, range(1, 6))])
    openai = providers[0]
    openai.script = lambda row: {"v": r"Both hold. \boxed{2}", "c": CRITIQUE}.get(row.model[0]) or rightly(row)
    with OpenAi() as plain:
        plain.base, plain.script = "/nowhere", openai.script
        urls = {"v1": openai.url, "v2": openai.url, "v3": plain.url, "c1": openai.url}
        labels = (
            f'models.{name} = {{base_url = "{url}/v1", api_key_env = "OPENAI_API_KEY"}}' for name, url in urls.items()
        )
        cli.configure("\n".join(['verifiers = ["v1", "v2", "v3"]', 'critics = ["c1"]', *labels]))
        result = solve("--batch", "--models", "gpt-5", "--no-html", command="run")
    assert "v3: there is no batch API" in result.err and len(plain.plain) == 5 and not openai.plain
    sent = sorted((job.rows[0].model, len(job.rows)) for job in openai.jobs.values())
    assert sent == [("c1", 1), ("c1", 5), ("gpt-5", 6), ("v1", 5), ("v2", 5)]
    assert all(entry["metrics"]["outcome_score"] for entry in by_id(tmp_path, "gpt-5").values())


def test_drafts_and_step_marks_go_in_batches_and_two_solvers_share_each_draft(solve, providers, cli, tmp_path):
    write_paper(tmp_path, [choice(0), proof(1), proof(2)])
    openai = providers[0]
    openai.script = lambda row: examiner(Asked("", {}, row.body)).text
    cli.configure(f'verifiers = ["v1"]\nmodels.v1 = {{base_url = "{openai.url}/v1", api_key_env = "OPENAI_API_KEY"}}')
    solve("--batch", "--steps", "--models", "gpt-5", "gpt-5-mini", "--no-html", "--no-process", command="run")
    texts = [Asked("", {}, row.body).text for job in openai.jobs.values() for row in job.rows]
    assert (sum(map(wants_draft, texts)), sum(map(wants_steps, texts))) == (2, 4) and not openai.plain
    assert by_id(tmp_path, "gpt-5-mini")["q2"]["metrics"]["steps"]["points"] == 9


def test_the_budget_and_the_dry_run_use_batch_prices(solve, providers, cli):
    openai = providers[0]
    flags = ("--batch", "--models", "gpt-5", "--max-tokens", "1000")
    cli.configure('prices = {"gpt-5" = {input = 0, output = 2000}}')  # $1 a row at most, and $0.10 in fact
    assert re.search(r"gpt-5 .* \$6\.00", solve(*flags, "--dry-run").out) and not openai.steps
    result = solve(*flags, "--max-cost", "0.25", status=1)
    assert "budget is reached: $0.3000" in result.err and openai.sizes == [1, 1, 1]


def test_one_garbled_row_does_not_hold_back_the_others(solve, providers):
    openai = providers[0]
    download = openai.download
    openai.download = lambda *asked: download(*asked).replace(b'"custom_id"', b"garbled", len(openai.jobs) == 1)
    solve("--batch", "--models", "gpt-5")
    assert openai.sizes == [6, 1]
