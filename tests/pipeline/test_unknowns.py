"""A reply that says nothing of the model is missing, and never a 0. Nor is another model's reply ever scored."""

import json

import pandas
import pytest
from exam import by_id, choice, ideal, number, proof, run_file, stored, write_paper
from loopback import Say

RATE_LIMIT = "Request too large for m on tokens per min (TPM): Limit 20000, Requested 33000"
CONTEXT = "This model's maximum context length is {} tokens. However, you requested {} tokens (50 in the messages)"


def points(folder, model="m"):
    return {name: entry.get("metrics", {}).get("outcome_score") for name, entry in by_id(folder, model).items()}


def needs_room(server, limit, message, status=400):
    """Question 1 needs 30,000 tokens."""

    def script(asked):
        allowed = asked.body["max_tokens"]
        if allowed > limit:
            return Say(message, status=status)
        return (
            Say("<think>Let me think", allowed, finish="length")
            if number(asked) == 1 and allowed < 30_000
            else ideal(asked)
        )

    server.script = script
    server.take()


def was_generated(server, limit):
    return [number(asked) for asked in server.take() if asked.body["max_tokens"] <= limit]


@pytest.mark.parametrize(
    ("say", "cause"),
    [(Say("", tokens=0), "no text and no output tokens"), (Say("", reasoning=r"So \boxed{B}"), "reasoning parser")],
)
def test_a_reply_without_an_answer_is_a_failed_call(stage, server, tmp_path, say, cause):
    stage.paper([choice(n) for n in range(4)])
    server.script = lambda asked: say if number(asked) == 1 else ideal(asked)
    assert cause in stage("run", "--no-process", "--retries", 2, status=1).err
    assert points(tmp_path) == {"q0": 5, "q1": None, "q2": 5, "q3": 5}
    server.script = ideal
    stage("run", "--no-process")
    assert set(points(tmp_path).values()) == {5}


def test_a_wrong_reasoning_parser_stops_the_run_within_a_few_calls(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(100)])
    server.script = lambda asked: Say(None, reasoning=ideal(asked).text)
    assert "--reasoning-parser" in stage("solve", status=1).err
    kept = [call["reasoning"] for entry in stored(tmp_path).values() for call in entry["calls"]]
    assert len(kept) == len(server.asked) <= 8


def test_a_reply_cut_off_for_a_rate_limit_is_kept_and_asked_again_only_with_more_room(hosted, server, tmp_path):
    write_paper(tmp_path, [choice(0), choice(1)])
    flags = ("--no-process", "--no-html")
    needs_room(server, 20_000, RATE_LIMIT, status=429)
    assert "to fit a rate limit" in hosted("run", *flags, status=1).err
    assert points(tmp_path) == {"q0": 5, "q1": None}
    server.take()
    hosted("run", *flags, status=1)
    assert not was_generated(server, 20_000)
    needs_room(server, 40_000, RATE_LIMIT)
    hosted("run", *flags)
    assert points(tmp_path) == {"q0": 5, "q1": 5}
    assert [call["reasoning"] for call in by_id(tmp_path)["q1"]["calls"]] == ["Let me think"]


@pytest.mark.parametrize(("context", "is_hosted", "earned"), [(8192, False, None), (20_000, False, 0), (8192, True, 0)])
def test_only_a_small_context_of_ones_own_server_leaves_a_cut_reply_missing(
    request, stage, server, tmp_path, context, is_hosted, earned
):
    stage.paper([choice(0), choice(1)])
    run = request.getfixturevalue("hosted") if is_hosted else stage
    needs_room(server, context, CONTEXT.format(context, 32818))
    for asked in ([0, 1], []):
        run("run", "--no-process", "--no-html", status=int(earned is None))
        assert (points(tmp_path), sorted(was_generated(server, context))) == ({"q0": 5, "q1": earned}, asked)


def test_a_question_too_long_for_ones_own_server_is_missing(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(3)])
    too_long = Say("The maximum context length is 512 tokens. Your messages resulted in 900 tokens", status=400)
    server.script = lambda asked: too_long if number(asked) == 1 else ideal(asked)
    assert "longer context" in stage("run", "--no-process", status=1).err
    assert points(tmp_path) == {"q0": 5, "q2": 5}


def test_a_server_that_cuts_without_a_word_is_not_asked_for_every_cut_reply_again(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(30)])
    server.script = lambda asked: Say("Let me think", tokens=2000, finish="length")
    stage("solve", status=1)
    server.take()
    stage("solve", status=1)
    assert 0 < len(server.take()) <= 4
    server.models = [{"id": "m", "meta": {"n_ctx": 2050}}]
    stage("solve", status=1)
    assert not server.asked
    server.models, server.script = [{"id": "m", "meta": {"n_ctx": 65536}}], ideal
    stage("solve")


def test_what_a_release_stored_as_zeros_is_reread_as_missing_and_kept(stage, cli, server, tmp_path):
    stage.paper([choice(n) for n in range(8)])
    stage("run", "--no-process")
    entries, short = stored(tmp_path), {"usage": {"prompt_tokens": 50, "completion_tokens": 3000}, "max_tokens": 3000}
    entries["1"] |= {"prediction": "", "refusal": "the reply was empty: it had no text and no output tokens"}
    entries["2"] |= {"prediction": "", "reasoning": r"So \boxed{C}"}
    entries["3"] |= {"prediction": "", "refusal": "too long for the model: HTTP 400"}
    entries["4"] |= {"finish_reason": "length", "metadata": short}
    entries["5"]["metrics"] |= {"marked_by": "unread", "outcome_score": 0}
    entries["6"] |= {"finish_reason": "length", "metadata": {"usage": {"completion_tokens": 32768}}}
    entries["7"] |= {"prediction": "thought\nIt is D. So \\boxed{D}"}  # Gemma, served without a reasoning parser
    run_file(tmp_path).write_text(json.dumps(entries))
    server.take()
    assert stage("status", status=1).out.splitlines()[1].split()[2:4] == ["3", "2"]
    stage("run", "--no-process")
    assert sorted(map(number, server.asked)) == [1, 2, 3, 4, 7]
    assert [len(entry.get("calls", ())) for entry in stored(tmp_path).values()] == [0, 1, 1, 1, 1, 0, 0, 1]
    assert set(points(tmp_path).values()) == {5}


def test_default_judges_go_to_base_url_only_if_it_lists_them(stage, server):
    stage.paper([proof(0)])
    server.script = lambda asked: r"\boxed{2}"
    for listed in (None, [{"id": "m"}]):
        server.models = listed
        error = stage("run", "--no-process", status=2).err
        assert "does not list it" in error and "--verifiers" in error
        assert not server.asked
    judges = ["gpt-6-luna", "gemini-3.5-flash-lite", "qwen3.8-flash"]
    server.models = [{"id": name} for name in ("m", *judges)]
    stage("run", "--no-process")
    assert sorted(asked.model for asked in server.asked) == sorted(["m", *judges])


@pytest.mark.parametrize("judges", [("--verifiers", "v1", "--no-process"), ("--critics", "c1", "--ids", "q1")])
def test_a_judge_that_is_the_solver_stops_the_run_and_its_votes_never_count(stage, server, tmp_path, judges):
    stage.paper([proof(0), choice(1)])
    server.script = lambda asked: Say(ideal(asked).text, model="checkpoint-7")
    for _ in range(2):
        assert "would mark itself" in stage("run", *judges, status=2).err
        assert not any({"votes", "critic"} & entry.get("metrics", {}).keys() for entry in stored(tmp_path).values())
    server.script = lambda asked: Say(ideal(asked).text, model="checkpoint-7" if asked.model == "m" else None)
    stage("run", *judges)


def test_stored_marks_that_the_solver_gave_itself_are_missing(stage, server, tmp_path):
    stage.paper([proof(0)])
    stage("run", "--verifiers", "v1", "--no-process")
    run_file(tmp_path).write_text(run_file(tmp_path).read_text().replace('"served_model": "v1"', '"served_model": "m"'))
    assert stage("status", status=1).out.splitlines()[1].split()[2:4] == ["1", "0"]


def test_a_new_checkpoint_under_an_old_name_stops_the_run_until_it_is_labelled_or_fresh(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(6)])
    server.models, server.script = [{"id": "m", "root": "/runs/step-100", "created": 1}], lambda asked: "I pass."
    stage("solve")
    server.models = [{"id": "m", "root": "/runs/step-100", "created": 2, "max_model_len": 9999}]
    assert "Reused 6" in stage("solve").out
    server.models, server.script = [{"id": "m", "root": "/runs/step-200"}], ideal
    for flags in ((), ("--fresh", "--limit", 2)):
        error = stage("solve", *flags, status=2).err
        assert all(words in error for words in ("step-100", "step-200", "--label"))
    assert len(server.take()) == 6
    stage("solve", "--label", "later")

    server.script = lambda asked: ideal(asked) if number(asked) < 2 else Say(status=500)
    assert "leave out --fresh" in stage("solve", "--fresh", "--retries", 0, status=1).out
    assert sum("prediction" in entry for entry in stored(tmp_path).values()) == 2
    server.script = ideal
    server.take()
    stage("run", "--no-process")
    assert (len(server.asked), set(points(tmp_path).values())) == (4, {5})
    assert [call["prediction"] for entry in stored(tmp_path).values() for call in entry["calls"]] == ["I pass."] * 6


def test_a_change_of_the_served_model_in_responses_is_never_blended(stage, server, tmp_path):
    stage.paper([choice(0), choice(1), choice(2)])
    names = ["tuned", "tuned-2026-01-02", "step-200"]
    server.script = lambda asked: Say(ideal(asked).text, model=names[number(asked)])
    stage("solve", "--limit", 2)
    assert "now by step-200" in stage("solve", status=2).err
    assert "prediction" not in by_id(tmp_path)["q2"] and len(by_id(tmp_path)["q2"]["calls"]) == 1


def test_fresh_that_buys_nothing_changes_nothing(stage, server, tmp_path):
    stage.paper([choice(0)])
    stage("run", "--no-process")
    before = run_file(tmp_path).read_bytes()
    server.script = lambda asked: Say("no such model", status=404)
    stage("run", "--no-process", "--fresh", status=2)
    assert run_file(tmp_path).read_bytes() == before


def test_each_step_is_a_run_of_its_own_and_python_counts_what_was_reused(cli, server, tmp_path):
    write_paper(tmp_path, [choice(0), choice(1)])
    cli.python(f"""
import livek12bench
flags = dict(json="paper.json", model="m", base_url={server.url!r}, no_process=True, no_html=True)
assert [livek12bench.run(step=step, **flags).reused for step in (0, 2000, 0)] == [0, 0, 2]
""")
    assert len(server.asked) == 4
    manifest = json.loads(run_file(tmp_path, "m@2000").with_suffix(".manifest.json").read_text())
    assert manifest["stages"]["solve"].items() >= {"model": "m", "series": "m", "step": 2000}.items()


def test_a_question_that_two_papers_share_is_asked_once(cli, server, tmp_path):
    write_paper(tmp_path, [choice(0), choice(1)], "a")
    write_paper(tmp_path, [choice(1, id="again"), choice(2)], "b")
    server.script = lambda asked: f"Reply {len(server.asked)}"
    cli("solve", "--json", "a.json", "b.json", "--model", "m", "--base-url", server.url)
    assert sorted(map(number, server.asked)) == [0, 1, 2]
    assert by_id(tmp_path, run="a")["q1"]["prediction"] == by_id(tmp_path, run="b")["again"]["prediction"]


def test_an_edited_prompt_of_a_plugin_outdates_its_replies(cli, server, tmp_path):
    source = """
from livek12bench.evaluate.benchmarks import Benchmark, Paper, Prompt, Question
class Own(Benchmark):
    name = "own"
    def load(self, source, settings):
        return Paper("own", (Question("q", "1 + 1?", ("2",)),))
    def prompt(self, question, sitting):
        return Prompt("Be brief.", (question.text,))
BENCHMARKS = [Own()]
"""
    cli.configure('plugins = ["own.py"]')
    for wording, status in (("brief", 0), ("brief", 0), ("thorough", 2)):
        (tmp_path / "own.py").write_text(source.replace("brief", wording))
        result = cli("solve", "--benchmark", "own", "--model", "m", "--base-url", server.url, status=status)
    assert "whose prompt changed" in result.err and len(server.asked) == 1


def test_a_setting_that_would_not_reach_the_model_stops_the_run(stage, cli, server):
    stage.paper([choice(0)])
    env = {"MOONSHOT_API_KEY": "key-for-the-test", "MOONSHOT_API_BASE": server.url}
    flags = ("--json", "paper.json", "--model", "kimi-k2.5", "--temperature", 0.25)
    assert "temperature would not reach" in cli("solve", *flags, env=env, status=2).err
    assert (
        "extra_body.top_k would not"
        in stage("solve", "--model", "gpt-5-pro", "--extra-body", '{"top_k": 7}', status=2).err
    )
    switch = "--extra-body", '{"enable_thinking": true}', "--stream"  # which is also true
    assert "enable_thinking would not" in stage("solve", "--model", "gpt-5-pro", *switch, status=2).err
    assert not server.asked


def wrong(asked):
    return "\\boxed{" + "BCDA"[number(asked) % 4] + "}"


def accuracies(folder, table="paper"):
    rows = json.loads((folder / f"metrics/metrics_tables/{table}.json").read_text())["rows"]
    return {row["model"]: row["accuracy"] for row in rows}


def test_refusals_do_not_score_before_a_normal_reply_even_in_a_tiny_run(stage, server, tmp_path):
    stage.paper([choice(0), choice(1), choice(2)])
    server.script = lambda asked: ideal(asked) if number(asked) == 2 else Say("content filter", status=400)
    assert "a normal reply" in stage("run", "--no-process", "--limit", 2, status=1).err
    stage("run", "--no-process")
    assert points(tmp_path) == {"q0": 0, "q1": 0, "q2": 5}


def test_fresh_also_replaces_the_samples_beyond_its_repeats(stage, server, tmp_path):
    stage.paper([choice(0)])
    server.script = wrong
    stage("solve", "--repeats", 3)
    server.script = ideal
    stage("solve", "--repeats", 1, "--fresh")
    stage("run", "--repeats", 3, "--no-process")
    assert (len(server.asked), accuracies(tmp_path)) == (6, {"m": 100})


def test_a_server_that_restarts_with_other_weights_stops_the_run(stage, server, tmp_path):
    """llama.cpp lists the same for both."""
    stage.paper([choice(n) for n in range(6)])
    server.models, server.pages = [{"id": "m", "owned_by": "llamacpp"}], {"/props": {"model_path": "/a/model.gguf"}}

    def script(asked):
        if len(server.asked) == 3:
            server.pages = {"/props": {"model_path": "/b/model.gguf"}}
        return Say(drop=True) if len(server.asked) == 3 else ideal(asked)

    server.script = script
    for _ in range(2):
        error = stage("solve", "--max-workers", 1, status=2).err
        assert all(words in error for words in ("/a/model", "/b/model", "--label"))
    assert sum("prediction" in entry for entry in stored(tmp_path).values()) == 2


def test_two_checkpoints_in_two_subjects_are_no_score_and_fresh_reaches_both(cli, server, tmp_path):
    rows = [choice(n, subject=["math", "physics"][n % 2]) for n in range(4)]
    (tmp_path / "set/data").mkdir(parents=True)
    pandas.DataFrame(rows).to_parquet(tmp_path / "set/data/en_2603-00000-of-00001.parquet")
    flags = "--split", "en_2603", "--dataset", "set", "--model", "m", "--no-html"
    calls = *flags, "--base-url", server.url, "--no-process"
    for subject, root, script in (("math", "/step-1", wrong), ("physics", "/step-2", ideal)):
        server.models, server.script = [{"id": "m", "root": root}], script
        cli("run", *calls, "--subject", subject)
    result = cli("metric", *flags, "--missing", "zero", "--public", "site", status=1)
    assert "more than one model" in result.err and "--fresh" in result.out
    assert accuracies(tmp_path, "en_2603") == {"m": None}
    assert "step-1" not in (tmp_path / "site/index.html").read_text()
    cli("run", *calls, "--fresh")
    cli("run", *calls, "--subject", "math")
    assert (len(server.asked), accuracies(tmp_path, "en_2603__math")) == (8, {"m": 100})


def test_stored_replies_under_two_served_names_are_no_score(stage, server, tmp_path):
    stage.paper([choice(0), choice(1)])
    stage("run", "--no-process")
    stored_run = run_file(tmp_path).read_text()
    for name, accuracy in (("m-2026-01-02", 100), ("step-200", None)):
        run_file(tmp_path).write_text(stored_run.replace('"served_model": "m"', f'"served_model": "{name}"', 1))
        stage("metric", status=int(accuracy is None))
        assert accuracies(tmp_path) == {"m": accuracy}


def test_a_listed_model_that_the_configuration_serves_is_reread_as_ones_own(cli, server, tmp_path):
    write_paper(tmp_path, [choice(n) for n in range(3)])
    flags = "--json", "paper.json", "--model", "qwen3.8-flash"
    cli("run", *flags, "--base-url", server.url, "--no-process", "--no-html")
    entries = stored(tmp_path, "qwen3.8-flash")
    entries["0"] |= {"prediction": "", "refusal": "too long for the model: HTTP 400"}
    entries["1"] |= {"finish_reason": "length"}
    run_file(tmp_path, "qwen3.8-flash").write_text(json.dumps(entries))
    for configuration, solved in (("", "3"), (f'vllm_models."qwen3.8-flash" = "{server.url}"', "1")):
        cli.configure(configuration)
        assert cli("status", *flags, status=1).out.splitlines()[1].split()[2] == solved


def test_a_question_whose_key_only_points_elsewhere_is_not_paid_for(stage, server):
    stage.paper([choice(0), proof(1, answer=["见解析"], solution=""), proof(2, answer=[], solution="")])
    assert "q1: it has no key" in stage("run", "--no-process").err
    assert sorted(map(number, server.asked)) == [0, 2]  # a key that is withheld may come later
