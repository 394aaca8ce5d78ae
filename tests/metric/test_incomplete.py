"""A row has its true score, or bounds that hold it."""

import json
import random
import shlex
from dataclasses import replace

import pytest
from exam import choice, number, proof, write_paper
from loopback import Say

from livek12bench.evaluate.records import BLANK, CHOICE, Critique, Mark, Question, Reply, Script, StepMarks
from livek12bench.evaluate.report.columns import SCORES
from livek12bench.evaluate.report.pool import MarkedRun
from livek12bench.evaluate.report.results import RunInfo
from livek12bench.evaluate.report.scores import PaperScoring, ReferenceScoring
from livek12bench.evaluate.report.table import TableOptions, build_table

FAULTS = (
    Say(status=400),
    Say("", tokens=0),
    Say("", reasoning=r"It is \boxed{A}."),
    Say("Let me", tokens=10, finish="length"),
    Say(raw=b"<html>Bad gateway</html>"),
)


def some(row, *names):
    return [row[name] for name in names]


def check(figures, truth):
    """Returns the scores that are unknown."""
    scores = [name for name in SCORES if name in figures or name != "step_score"]  # which needs --steps
    unknown = [name for name in scores if figures[name] is None and figures.get(f"{name}_min") is not None]
    for name in scores:
        if name in unknown and truth[name] is not None:
            assert figures[f"{name}_min"] <= truth[name] <= figures[f"{name}_max"], name
        elif figures[name] is not None:
            assert figures[name] == truth[name], name
    assert figures["accuracy"] is not None or "accuracy" in unknown
    if "accuracy" in unknown:
        assert not any(figures.get(name) for name in (*SCORES, "rank", "latency_weighted_accuracy", "pass@1"))
    return unknown


@pytest.fixture
def timed_out(exam):
    """`half` has the first five right and nothing else; `whole` has eight of ten."""
    exam.paper("quiz", [1] * 10, subject=["math", "physics"] * 5)
    exam.marks("half", "quiz", [1] * 5 + [None] * 5, tokens=[100] * 10)
    exam.marks("whole", "quiz", [0, 1, 1, 1, 1, 1, 1, 1, 1, 0], tokens=[100] * 10)
    return exam


def test_an_incomplete_row_has_no_score_in_any_output(timed_out):
    said = timed_out.here("metric", "--paper", "quiz", "--public", "site", status=1).out
    rows = timed_out.sheet("quiz")
    names = "accuracy", "accuracy_min", "accuracy_max", "ACC_90", "ACC_90_max", "rank", "tied_with", "accuracy_low"
    assert {model: some(row, *names) for model, row in rows.items()} == {
        "whole": [80, 80, 80, 80, 80, 1, None, 49],
        "half": [None, 50, 100, None, 100, None, None, None],
    }
    assert list(rows) == ["whole", "half"] and "livek12bench evaluate --json" in said and "--models half" in said
    table = timed_out.table("quiz")
    assert not table["comparisons"] and not table["rows"][1]["budget_curve"]
    assert list(table["breakdowns"]["subject"]["math"]) == list(table["divisions"]["subject"]["math"]) == ["whole"]
    assert r"| half | \[60.0, 100.0\] | \[40.0, 100.0\] | \[50.0, 100.0\] |" in timed_out.export("quiz.paper.md")
    plots = [path.read_text() for path in (timed_out.folder / "metrics/metrics_plots").rglob("*.svg")]
    assert len(plots) == 3 and all(">whole<" in plot and ">half<" not in plot for plot in plots)
    for page in ("metrics/metrics.html", "site/index.html"):
        assert "50.0 to 100.0" in (timed_out.folder / page).read_text()
    assert "q5" not in (timed_out.folder / "site/index.html").read_text().split("<main")[1].split("<img")[0]

    timed_out.here("average-metrics", status=1)
    assert some(timed_out.sheet("汇总")["half"], "accuracy", "accuracy_min", "missing") == [None, 50, 5]


def test_python_gives_bounds_and_only_the_named_models(timed_out):
    timed_out.cli.python("""
import livek12bench, math
try:
    livek12bench.metric(paper="quiz", no_html=True)
    raise SystemExit("It passed for complete.")
except livek12bench.IncompleteError as error:
    row = error.result.table.loc["half"]
    assert math.isnan(row.accuracy) and (row.accuracy_min, row.accuracy_max) == (50, 100)
    assert "livek12bench evaluate" in str(error)
assert list(livek12bench.metric(paper="quiz", models="whole", no_html=True).table.index) == ["whole"]
""")
    assert list(timed_out.sheet("quiz")) == ["whole", "half"]


@pytest.mark.parametrize(
    ("rule", "expected", "words"),
    [
        ("zero", {"whole": [80, 10, 0], "half": [50, 10, 5]}, "were counted as wrong: 5 for half"),
        ("exclude", {"half": [100, 5, 5], "whole": [80, 5, 5]}, "for every model, 5 questions"),
    ],
)
def test_questions_that_can_never_be_finished(timed_out, rule, expected, words):
    timed_out.metric("--paper", "quiz", "--missing", rule)
    rows = timed_out.sheet("quiz")
    assert {model: some(row, "accuracy", "sample_count", "unfinished") for model, row in rows.items()} == expected
    assert words in timed_out.table("quiz")["methods"]

    timed_out.metric("--paper", "quiz", "--missing", rule, "--models", "whole", "nobody", status=1)
    rows = timed_out.sheet("quiz")
    assert (rows["nobody"]["accuracy"], rows["whole"]["sample_count"]) == (None, expected["whole"][1])


def test_one_model_without_critiques_lacks_only_its_own_exam_score(quiz):
    quiz.marks("cat", "quiz", [2, 3, 5, 0])
    assert "cat: no exam score (OES) or rank" in quiz.metric("--paper", "quiz").err
    rows = quiz.sheet("quiz")
    assert quiz.table("quiz")["ranked_by"] == "total_score" and list(rows) == ["ann", "bob", "cat"]
    names = "total_score", "total_score_min", "total_score_max", "outcome_score", "rank"
    assert (some(rows["ann"], *names), some(rows["cat"], *names)) == ([60, 60, 60, 85, 1], [None, 0, 50, 50, None])
    quiz.metric("--paper", "quiz", "--figure", "OCS")
    assert [(model, row["rank"]) for model, row in quiz.sheet("quiz").items()] == [("ann", 1), ("cat", 1), ("bob", 1)]


def test_the_command_in_the_message_finishes_the_run(exam, server):
    write_paper(exam.folder, [choice(1), choice(2), proof(3)], "my paper")
    answer = lambda asked: r"\boxed{2}" if asked.model == "v" else r"\boxed{B}"  # noqa: E731
    server.script = lambda asked: Say(status=400) if number(asked) == 2 else answer(asked)
    flags = ["--json", "my paper.json", "--model", "m", "--label", "tuned", "--step", 30, "--base-url", server.url]
    flags += ["--temperature", 0.6, "--repeats", 2, "--extra-body", '{"top_k": 20}', "--prompt-lang", "zh"]
    exam.cli("run", *flags, "--verifiers", "v", "--strict-box", "--no-process", "--no-html", "--missing", "zero")
    said = exam.metric("--paper", "my paper", status=1).out
    assert "staged fault" in exam.export("my paper.replies.csv")

    server.script, before = answer, len(server.asked)
    _, command, *flags = shlex.split(next(line for line in said.splitlines() if line.startswith("  livek12bench ")))
    exam.cli(command, *flags, "--no-html")
    assert [(number(asked), asked.body["top_k"]) for asked in server.asked[before:]] == [(2, 20)] * 2
    assert some(exam.sheet("my paper")["tuned@30"], "accuracy", "note") == [66.7, None]


def test_runs_that_disagree_are_not_pooled(exam):
    for name, answers in {"a": "AA", "b": "AB", "c": "AA"}.items():
        exam.paper(name, [1, 1], question=["First?", "Second?"])
        exam.marks("ann", name, [int(answer == "A") for answer in answers], answers=answers)
    for order in ("abc", "cba"):
        said = exam.metric("--papers", *order, status=2).err
        assert "ann answered the same question (q1) differently" in said and "b " in said.split("cannot")[0]
    exam.metric("--papers", "a", "c")
    assert some(exam.sheet("a+c")["ann"], "accuracy", "sample_count") == [100, 2]
    exam.marks("ann", "c", [1, 0], answers="AA")
    assert "was marked on the same question" in exam.metric("--papers", "a", "c", status=2).err


def test_any_mix_of_faults_through_the_commands(exam, server):
    """Each model has a twin that gives the same replies and meets no fault."""
    write_paper(exam.folder, [(proof if n % 3 == 0 else choice)(n, point_value=2 + n % 5) for n in range(12)])
    rates = {"m0": (0.3, 0, 0), "m1": (0, 0.5, 0), "m2": (0, 0, 0.4), "m3": (0.15, 0.3, 0.2)}

    def script(asked):
        is_solver = asked.model[0] == "m"
        model = asked.model if is_solver else asked.text.split("<<")[1].split(">>")[0]
        stage = 0 if is_solver else 1 if asked.model == "v" else 2
        luck, fault = (random.Random(f"{seed} {model[:2]} {stage} {number(asked)}") for seed in ("mark", "fault"))
        if fault.random() < rates.get(model, (0, 0, 0))[stage]:
            return fault.choice(FAULTS) if is_solver else fault.choice([FAULTS[0], Say("I cannot say.")])
        if is_solver:
            letter = "ABCD"[(number(asked) + (luck.random() < 0.3)) % 4]
            return Say(rf"<<{model}>> \boxed{{{letter}}}", tokens=luck.choice([100, 9000, 20_000]))
        count = luck.randrange(3)
        return rf"\boxed{{{count}}}" + (rf" \boxed{{0}} \boxed{{0}} \boxed{{{int(count > 0)}}}" if stage == 2 else "")

    server.script = script
    models = [*rates, *(f"{model}-twin" for model in rates)]
    flags = "--json", "paper.json", "--models", *models
    calls = "--base-url", server.url, "--verifiers", "v", "--critics", "c", "--retries", 0, "--no-html"
    exam.cli("run", *flags, *calls, status=1)
    rows = {row["model"]: row for row in exam.table("paper")["rows"]}
    assert not any(check(rows[f"{model}-twin"], rows[f"{model}-twin"]) for model in rates)
    unknown = {model: check(rows[model], rows[f"{model}-twin"]) for model in rates}
    assert ["accuracy" in names for names in unknown.values()] == [True, True, False, True]
    assert all("total_score" in names for names in unknown.values()), json.dumps(unknown)


def true_script(draw, question, model, sample):
    if draw.random() < 0.1:
        refused = Reply("", refusal="filtered"), Mark(0, False, "", "")
        return Script(question, model, sample, *refused, steps=StepMarks(0, "rule", ""))
    points, errors = question.points * draw.choice([0, 0.5, 1, 1]), draw.choice([0, 0, 1, 3])
    reply = Reply("Text.", usage={"completion_tokens": draw.choice([50, 5000, 13_000, 30_000])})
    critique = Critique("c", "", errors, *(errors > 0 and draw.random() < 0.5 for _ in range(3)))
    mark, steps = (
        Mark(points, points == question.points, "", ""),
        StepMarks(question.points * draw.random(), "panel", ""),
    )
    return Script(question, model, sample, reply, mark, critique, steps=steps)


def damaged(draw, script, rates):
    lost = draw.choices(["reply", "mark", "critique", "tokens", "steps", None], [*rates, 1])[0]
    if lost == "reply":
        return Script(script.question, script.model, script.sample)
    if lost == "tokens":
        return replace(script, reply=replace(script.reply, usage={}))
    return replace(script, **{lost: None}) if lost else script


@pytest.mark.parametrize("scoring", [ReferenceScoring(), PaperScoring()])
def test_any_mix_of_losses_on_every_score(scoring):
    seen = set()
    for seed in range(25):
        draw = random.Random(seed)
        kinds = [draw.choice([CHOICE, BLANK]) for _ in range(draw.randint(1, 8))]
        paper = [
            Question(f"q{n}", "?", ("x",), kind, point_value=draw.choice([0, 3, 12])) for n, kind in enumerate(kinds)
        ]
        true, faulty = {}, {}
        for model in "abc":
            repeats, rates = draw.choice([1, 1, 3]), [draw.choice([0, 0, 0, 0.2, 50]) for _ in range(5)]
            true[model] = [true_script(draw, one, model, sample) for one in paper for sample in range(repeats)]
            faulty[model] = [damaged(draw, script, rates) for script in true[model]]
        whole, table = (
            build_table("t", [MarkedRun(RunInfo("t", "t"), paper, scripts)], TableOptions(scoring=scoring))
            for scripts in (true, faulty)
        )
        for row in table.rows:
            seen.update(check(row.rounded, whole.row(row.model).rounded))
            assert (row.figures["accuracy"] is None) == any(not script.mark for script in faulty[row.model])
        compared = {(model, pair.figure) for pair in table.comparisons for model in (pair.first, pair.second)}
        assert all(table.row(model).bounds(figure) is None for model, figure in compared)
    assert seen == set(SCORES)
