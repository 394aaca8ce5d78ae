"""What `run` does as a whole, and what it keeps from one command to the next."""

import json
import os
import subprocess
import sys
import threading

from commands import ROOT
from exam import by_id, choice, ideal, number, proof, run_file, stored, without_times, write_paper
from loopback import Say, Server
from PIL import Image

JUDGES = ("--verifiers", "v1", "v2", "v3", "--critics", "c1")


def models(server):
    asked = sorted(one.model for one in server.asked)
    server.asked.clear()
    return asked


def test_run_marks_each_reply_as_it_lands_and_stores_what_the_stages_would(stage, server, tmp_path):
    stage.paper([choice(0), proof(1), proof(2)])
    stage("solve", "--run-id", "apart")
    stage("evaluate", "--run-id", "apart", *JUDGES[:4])
    stage("evaluate-process", "--run-id", "apart", *JUDGES[4:])
    apart = models(server)
    estimate = stage("run", *JUDGES, "--dry-run").out
    assert f"{len(apart)} calls" in estimate

    changed = threading.Condition(server.lock)  # the server holds that lock while a script runs

    def last_reply_waits_for_a_critic(asked):
        changed.notify_all()
        if (asked.model, number(asked)) == ("m", 2):
            assert changed.wait_for(lambda: any(one.model == "c1" for one in server.asked), timeout=60)
        return ideal(asked)

    server.script = last_reply_waits_for_a_critic
    stage("run", *JUDGES)
    assert models(server) == apart
    assert without_times(stored(tmp_path)) == without_times(stored(tmp_path, run="apart"))
    assert "Reused 3" in stage("run", *JUDGES).out


def test_a_run_keeps_its_judges_until_others_are_named(stage, cli, server):
    stage.paper([proof(0)])
    stage("run", *JUDGES)
    stage.paper([proof(0), proof(1)])
    server.asked.clear()
    assert "keeps the verifiers" in stage("run").err
    assert models(server) == ["c1", "m", "v1", "v2", "v3"]
    stage("evaluate", "--verifiers", "v7", "--rules-only")
    stage("run")
    assert models(server) == []
    cli.configure('verifiers = ["v1", "v2", "v4"]')
    stage("run")
    assert models(server) == ["v4", "v4"]


def test_our_copy_of_the_default_judges_is_true():
    from livek12bench.evaluate import config, constants

    assert {role: tuple(getattr(constants, role)) for role in config.SHIPPED_JUDGES} == config.SHIPPED_JUDGES


def test_ids_that_are_added_or_shifted_buy_nothing(stage, server, tmp_path):
    for ids in ([None] * 3, ["a", "b", "c"], ["b", "c", "d"], ["c", "b", "a"]):
        stage.paper([proof(n, id=name) for n, name in enumerate(ids)])
        stage("run", "--verifiers", "v1", "--no-process")
        assert len(server.asked) == 6
    assert by_id(tmp_path)["a"]["prediction"].startswith("Reply to 2")


def test_fewer_repeats_buy_fewer_samples_and_lose_none(stage, server, tmp_path):
    stage.paper([choice(0)])
    stage("solve", "--repeats", 4)
    stage("solve", "--repeats", 1, "--overwrite", "--temperature", 1)
    assert len(server.asked) == 5
    assert stage("evaluate").out.splitlines()[1].split()[2] == "1"
    stage("solve", "--repeats", 4, "--overwrite")
    assert len(server.asked) == 5


def test_judges_without_keys_get_a_ready_command_from_the_keys_in_dotenv(cli, server, tmp_path):
    write_paper(tmp_path, [proof(0)])
    server.script = lambda asked: Say(r"\boxed{2}")
    (tmp_path / ".env").write_text(f"OPENAI_API_KEY=sk-from-file\nOPENAI_BASE_URL={server.url}\n", encoding="utf-16")
    flags = ("--json", "paper.json", "--model", "gpt-6.2-sol", "--no-process", "--no-html")
    ready = cli("run", *flags, "--verifiers", "gemini-3-flash", status=2).err.splitlines()[-1].split()
    assert not server.asked
    cli("run", *ready[2:], env={"OPENAI_API_KEY": "sk-from-shell"})
    assert len(server.asked) == 4
    assert {asked.headers["authorization"] for asked in server.asked} == {"Bearer sk-from-shell"}


def test_solver_url_leaves_the_judges_where_they_are(stage, cli, server, tmp_path):
    stage.paper([proof(0), proof(1)])
    with Server() as checkpoint:
        checkpoint.script = ideal
        cli.configure(f'verifiers = ["v1"]\n[vllm_models]\nv1 = "{server.url}"')
        flags = ("--json", "paper.json", "--model", "m", "--no-process", "--no-html")
        cli("run", *flags, "--limit", 1, "--solver-url", checkpoint.url)
        assert (models(checkpoint), models(server)) == (["m"], ["v1"])
        cli("run", *flags, "--base-url", checkpoint.url)  # a judge keeps its own URL
        assert (models(checkpoint), models(server)) == (["m"], ["v1"])


def test_a_text_only_model_is_told_before_it_pays_and_has_two_ways_on(stage, cli, server, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "figure.png")
    stage.paper([choice(0), choice(1, images=["figure.png"])])
    keys = {"ZAI_API_KEY": "a-key-of-ours", "ZAI_API_BASE": server.url}
    assert "--text-only" in cli("solve", "--json", "paper.json", "--model", "glm-5", env=keys, status=2).err
    assert not server.asked
    assert "Text only" in stage("run", "--model", "glm-5", "--text-only", "--no-process").text
    assert "figures" in stage("run", "--model", "glm-5", "--no-figures", "--no-process").text
    assert [(number(asked), asked.images) for asked in server.asked] == [(0, []), (1, [])]


def test_a_reply_that_was_stored_empty_is_no_score_and_is_asked_again(stage, server, tmp_path):
    stage.paper([choice(0), choice(1)])
    stage("solve")
    entries = stored(tmp_path)
    next(iter(entries.values())).update(prediction="", metadata={"usage": {"completion_tokens": 0}})
    run_file(tmp_path).write_text(json.dumps(entries))
    stage("evaluate", status=1)
    assert "asked again" in stage("solve").err
    assert len(server.asked) == 3


def test_several_papers_or_a_folder_make_a_run_each_and_one_table(cli, server, tmp_path):
    server.script = ideal
    write_paper(tmp_path / "papers/maths", [choice(0)], "june")
    write_paper(tmp_path / "papers", [choice(1, subject="physics")], "july")
    write_paper(tmp_path / "papers/.analyze", {"notes": 1}, "july.state")
    calls = ("--model", "m", "--base-url", server.url)
    cli("solve", "--json", "papers", "--subject", "physics", *calls)
    assert "july+june" in cli("run", "--json", "papers/july.json", "papers/maths", *calls, "--no-process").out
    assert [number(asked) for asked in server.asked] == [1, 0]
    assert len(cli("status", "--json", ".").out.splitlines()) == 4  # our own outputs are no papers
    write_paper(tmp_path / "papers", [choice(2)], "june")
    assert "cannot share the run june" in cli("solve", "--json", "papers", *calls, status=2).err


def test_help_shows_only_the_chosen_benchmarks_flags(cli):
    assert "--think-in" not in cli("solve", "--help").out
    assert "--think-in" in cli("solve", "--help", "--benchmark", "polymath").out


def test_a_closed_pipe_gives_a_documented_status(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-c", "import sys, livek12bench.evaluate.cli as cli; sys.exit(cli.main(['status']))"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / ".editable")}
    assert subprocess.run(command, stdout=writing, cwd=tmp_path, env=environment, check=False).returncode == 1
