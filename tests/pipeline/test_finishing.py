"""The commands that an incomplete table advises finish its run, and buy nothing else."""

import json
import shlex
from pathlib import Path

import pytest
from exam import choice, examiner, ideal, number, proof, run_file, wants_steps
from loopback import Say, Server


def follow(cli, said, **options):
    """Runs the advised commands, and returns their names."""
    lines = [shlex.split(line) for line in said.splitlines() if line.startswith("  python ")]
    names = [Path(script).stem.replace("_", "-") for _, script, *_ in lines]
    for name, (_, _, *flags) in zip(names, lines, strict=True):
        cli(name, *flags, *["--no-html"] * (name == "run"), **options)
    return names


def row_of(folder, table="paper"):
    return json.loads((folder / f"metrics/metrics_tables/{table}.json").read_text())["rows"][0]


def test_each_stage_goes_to_its_own_server_with_its_own_key(stage, cli, server, tmp_path):
    stage.paper([proof(0), proof(1)])
    env = {"MINE": "key-of-my-server"}
    with Server(ideal) as judges:
        server.script = lambda asked: Say(status=400) if number(asked) else ideal(asked)
        stage("solve", "--api-key-env", "MINE", env=env, status=1)
        cli("evaluate", "--json", "paper.json", "--verifiers", "v1", "--base-url", judges.url, status=1)
        said = stage("metric", status=1).out
        assert "staged fault" in said
        server.script, _ = ideal, server.take()
        assert follow(cli, said, env=env) == ["solve", "evaluate"]
        assert [(asked.model, asked.headers["authorization"]) for asked in server.asked] == [
            ("m", "Bearer key-of-my-server")
        ]
        assert [(asked.model, asked.headers["authorization"]) for asked in judges.asked] == [("v1", "Bearer EMPTY")] * 2
    assert not any(b"key-of-my" in path.read_bytes() for path in (tmp_path / "predictions").rglob("*.json"))


def test_an_edited_question_alone_is_asked_again(stage, cli, server):
    stage.paper([choice(0), choice(1)])
    stage("run", "--no-process", "--temperature", 0.5)
    stage.paper([choice(0), choice(1, question="[Q1] Pick again.")])
    server.take()
    assert follow(cli, stage("metric", status=1).out) == ["solve", "run"]
    assert [(number(asked), asked.body["temperature"]) for asked in server.asked] == [(1, 0.5)]


def test_after_run_it_is_the_same_command_without_fresh(stage, cli, server):
    stage.paper([choice(0), choice(1)])
    cli.configure("prices.m = {input = 1, output = 1}")
    server.script = lambda asked: Say(status=400) if number(asked) else ideal(asked)
    said = stage("run", "--no-process", "--fresh", "--max-cost", 5, status=1).out
    assert "--max-cost 5" in said
    server.script, _ = ideal, server.take()
    follow(cli, said)
    assert list(map(number, server.asked)) == [1]


@pytest.mark.parametrize("is_released", [False, True])
def test_a_benchmarks_defaults_and_filters_are_not_forced_on_every_question(cli, server, tmp_path, is_released):
    source = """
from livek12bench.evaluate.benchmarks import Benchmark, Flag, Paper, Prompt, Question, Sampling
class Own(Benchmark):
    name, flags = "own", (Flag(("--only",), "a question"),)
    def load(self, source, settings):
        return Paper("own", tuple(Question(f"q{n}", f"[Q{n}] Pick.", ("ABC"[n],), "multiple_choice") for n in range(3)))
    def prompt(self, question, sitting):
        return Prompt("", (question.text,))
    def sampling(self, question):
        return Sampling(params={"temperature": int(question.id[1])}, repeats=1 + (question.id == "q0"))
    def selects(self, question, source):
        return source.options.get("only", question.id) == question.id
BENCHMARKS = [Own()]
"""
    (tmp_path / "own.py").write_text(source)
    cli.configure(f'plugins = ["own.py"]\nvllm_models.m = "{server.url}"')
    server.script = ideal
    cli("run", "--benchmark", "own", "--model", "m", "--only", "q0", "--no-html")
    manifest = run_file(tmp_path, run="own").with_suffix(".manifest.json")
    manifest.write_text(manifest.read_text().replace('"flags"', '"unknown"' if is_released else '"flags"'))
    server.take()
    follow(cli, cli("metric", "--benchmark", "own", "--no-html", status=1).out)
    assert sorted((number(asked), asked.body["temperature"]) for asked in server.asked) == [(1, 1), (2, 2)]
    assert row_of(tmp_path, "own")["accuracy"] == 100


def test_missing_settles_failed_critiques_and_step_marks_too(stage, server, tmp_path):
    stage.paper([proof(0), proof(1), choice(2)])
    server.script = lambda asked: (
        Say(status=400)
        if (wants_steps(asked.text) and number(asked) == 1) or (asked.model == "c1" and number(asked) == 2)
        else examiner(asked)
    )
    stage("run", "--verifiers", "v3", "--critics", "c1", "--steps", status=1)
    names = "accuracy", "total_score", "step_score", "sample_count"
    for rule, figures, words in (
        ("zero", [100, 41.4, 58.6, 3], "1 reply earned 0 in the exam score. For want of step marks, 1 reply"),
        ("exclude", [100, 50, 100, 1], "for every model, 2 questions"),
    ):
        stage("metric", "--missing", rule)
        assert [row_of(tmp_path)[name] for name in names] == figures
        assert words in (tmp_path / "metrics/metrics_tables/paper.json").read_text()
