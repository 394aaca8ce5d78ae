"""`--steps` through the real commands: what is asked, what is stored, and that nothing is paid for twice."""

import json
import re
import shutil
import time
from collections import Counter

import pytest
from exam import SCHEME, awarded, by_id, choice, examiner, number, proof, wants_draft, wants_steps
from loopback import Say

from livek12bench.evaluate.grading.steps import plain_draft
from livek12bench.evaluate.records import Question

PANEL = ("--verifiers", "v1", "v2", "v3")
STEPS = ("--steps", *PANEL)
RUN = ("run", "--no-process", *STEPS)


@pytest.fixture(autouse=True)
def _examiner(stage, server):
    server.script = examiner


def kinds(server):
    """The calls since the last look."""
    return Counter(
        "draft"
        if wants_draft(one.text)
        else "steps"
        if wants_steps(one.text)
        else "vote"
        if one.model[0] == "v"
        else "reply"
        for one in server.take()
    )


def step_points(folder, model="m"):
    marks = {name: entry.get("metrics", {}).get("steps") for name, entry in by_id(folder, model).items()}
    return {name: steps["points"] for name, steps in marks.items() if steps}


def draft_file(folder, name="q1"):
    (path,) = (folder / "predictions/marking_schemes").glob(f"{name}.*.json")
    return path


def test_one_blind_draft_serves_every_solver_and_the_median_counts(stage, server, tmp_path):
    blank = choice(3, question_type="fill_in_blank", answer=["D"])
    stage.paper([choice(0), proof(1), proof(2, marking_scheme=SCHEME), blank])
    solvers = ("--models", "m", "m2", "--repeats", 2)
    stage("run", "--no-process", *solvers, *PANEL)
    before = by_id(tmp_path)
    server.take()
    assert "Dry run: 25 calls" in stage("evaluate", "--models", "m", "m2", *STEPS, "--dry-run").out
    assert not (tmp_path / "predictions/marking_schemes").exists()
    stage("evaluate", "--models", "m", "m2", *STEPS)
    assert not any("Reply to" in asked.text for asked in server.asked if wants_draft(asked.text))
    assert {number(asked) for asked in server.asked} == {1, 2}
    assert kinds(server) == {"draft": 1, "steps": 24}

    assert step_points(tmp_path) == step_points(tmp_path, "m2") == {"q1": 9, "q2": 9}
    drafted, printed = (by_id(tmp_path)[name]["metrics"].pop("steps") for name in ("q1", "q2"))
    assert (drafted["version"], drafted["drafted_by"], drafted["awards"]) == (1, "v1", [4, 2, 3])
    assert "drafted_by" not in printed and printed["marking_scheme"] == drafted["marking_scheme"] == SCHEME
    for name, entry in by_id(tmp_path).items():
        assert entry["metrics"].keys() - {"steps"} == before[name]["metrics"].keys()
        assert entry["metrics"].items() >= before[name]["metrics"].items()

    stage("run", "--no-process", "--models", "m", "m2", "m3", "--repeats", 2, *STEPS)
    assert kinds(server) == {"reply": 8, "vote": 12, "steps": 12}
    stage("evaluate", "--steps")  # the run keeps its panel
    assert not server.asked


def test_a_dry_run_counts_the_calls_that_a_run_then_makes(stage, server):
    stage.paper([choice(0), proof(1), proof(2, marking_scheme=SCHEME)])
    flags = ("run", "--models", "m", "m2", "--critics", "c1", *STEPS)
    counted = int(re.search(r"Dry run: (\d+) calls", stage(*flags, "--dry-run").out)[1])
    stage(*flags)
    assert counted == len(server.asked) == 6 + 12 + 6 + 1 + 12


def test_a_budget_stops_the_steps_and_the_rest_can_follow(stage, cli, server, tmp_path):
    cli.configure("[prices]\nm = {input = 0, output = 0}\nv1 = {input = 0, output = 100}\n")
    stage.paper([proof(n) for n in range(4)])
    flags = ("run", "--no-process", "--steps", "--verifiers", "v1")
    assert "budget is reached" in stage(*flags, "--max-cost", 0.095, status=1).err
    assert len(server.asked) == 4 + 9
    stage(*flags)
    assert kinds(server) == {"reply": 4, "vote": 4, "draft": 4, "steps": 4}
    assert "$0.1200" in stage("status").out


def test_what_changes_is_marked_again_and_nothing_else(stage, server, tmp_path):
    stage.paper([proof(1), proof(2)])
    stage(*RUN)
    server.take()
    path = draft_file(tmp_path)
    original = path.read_text(encoding="utf-8")

    path.write_text("\ufeff" + json.dumps(json.loads(original), indent=8).replace("\n", "\r\n"), encoding="utf-8")
    stage("evaluate", *STEPS)
    assert not server.asked
    path.write_text(original.replace('"points": 6', '"points": 7'), encoding="utf-8")
    error = stage("evaluate", *STEPS, status=2).err
    assert path.name in error and "add up to 13" in error

    path.write_text(original.replace("Finds the area.", "Finds the area, 3√3."), encoding="utf-8")
    stage("evaluate", *STEPS)
    assert all("3√3" in asked.text for asked in server.asked) and kinds(server) == {"steps": 3}
    assert by_id(tmp_path)["q1"]["metrics"]["steps"]["edited"]
    path.unlink()
    stage("evaluate", *STEPS)
    assert not server.asked and path.read_text(encoding="utf-8") == original

    stage("evaluate", "--steps", "--verifiers", "v3", "v4", "v1")
    assert kinds(server) == {"vote": 2, "steps": 2} and step_points(tmp_path) == {"q1": 12, "q2": 12}
    stage.paper([proof(1), proof(2, answer=["another claim", "second claim"])])
    stage("evaluate", *STEPS)
    assert kinds(server) == {"vote": 3, "draft": 1, "steps": 3}
    server.script = lambda asked: "A new reply." if asked.model == "m" else examiner(asked)
    stage("solve", "--ids", "q1", "--fresh")
    assert step_points(tmp_path) == {"q2": 9}


def test_impossible_points_are_asked_for_again_and_are_then_missing(stage, server, tmp_path):
    stage.paper([proof(1, marking_scheme=SCHEME), proof(2, part_points=[{"part": "(1)", "points": 5}])])
    generous = lambda asked: wants_steps(asked.text) and asked.model == "v2"  # noqa: E731
    server.script = lambda asked: awarded(asked.text, 4, 6, 12) if generous(asked) else examiner(asked)
    result = stage(*RUN, status=1)
    assert "no marking scheme could be drafted" in result.err and "(1): 5" in str(server.asked)
    assert kinds(server) == {"reply": 2, "vote": 6, "steps": 2 + 2, "draft": 3 * 2}
    assert step_points(tmp_path) == {} and not list(tmp_path.glob("predictions/marking_schemes/*.json"))

    stage("evaluate", *STEPS, "v4", "--ids", "q1")
    assert [vote["verifier"] for vote in by_id(tmp_path)["q1"]["metrics"]["steps"]["votes"]] == ["v1", "v3", "v4"]


def test_a_panel_that_fails_leaves_no_marks_of_the_earlier_one(stage, server, tmp_path):
    stage.paper([proof(1)])
    stage(*RUN)
    server.script = lambda asked: "I cannot say." if wants_steps(asked.text) else examiner(asked)
    stage("evaluate", "--steps", "--verifiers", "v4", status=1)
    assert step_points(tmp_path) == {}


@pytest.mark.parametrize("scheme", [SCHEME, None])
def test_a_judge_that_is_the_solver_stops_the_run(stage, server, tmp_path, scheme):
    stage.paper([choice(1, question_type="open_ended", point_value=12, answer=["7"], marking_scheme=scheme)])
    server.script = lambda asked: Say(r"\boxed{7}" if asked.model == "m" else examiner(asked).text, model="checkpoint")
    assert "would mark itself" in stage(*RUN, status=2).err
    assert step_points(tmp_path) == {} and not list(tmp_path.glob("predictions/marking_schemes/*.json"))


def test_two_commands_at_once_buy_one_draft_even_after_a_third_was_killed(stage, server, tmp_path):
    stage.paper([proof(1), proof(2)])
    stage("run", "--no-process", "--models", "m", "m2", *PANEL)
    server.script = lambda asked: Say("never arrives", delay=30)
    server.take()
    killed = stage.start("evaluate", *STEPS)
    while len(server.asked) < 2 and killed.process.is_alive():
        time.sleep(0.05)
    killed.process.kill()
    killed.process.join()
    server.take()
    server.script = lambda asked: Say(examiner(asked).text, delay=2 * wants_draft(asked.text))
    for command in [stage.start("evaluate", "--model", model, *STEPS) for model in ("m", "m2")]:
        assert command.wait().status == 0
    assert kinds(server) == {"draft": 2, "steps": 12}


@pytest.mark.parametrize("sent", ["theirs", "theirs/m"])
def test_a_colleagues_drafts_come_with_their_replies(stage, cli, server, tmp_path, sent):
    stage.paper([proof(1)])
    stage(*RUN)
    path = draft_file(tmp_path)
    path.write_text(path.read_text(encoding="utf-8").replace("the area.", "half the area."), encoding="utf-8")
    stage("evaluate", *STEPS)
    shutil.move(tmp_path / "predictions", tmp_path / "theirs")
    if sent != "theirs":
        shutil.rmtree(tmp_path / "theirs/marking_schemes")
    cli("import-replies", sent)
    server.take()
    stage(*RUN, "--models", "m", "m2")
    assert all("half the area" in asked.text for asked in server.asked if wants_steps(asked.text))
    assert kinds(server) == {"reply": 1, "vote": 3, "steps": 3}
    assert by_id(tmp_path, "m2")["q1"]["metrics"]["steps"]["edited"]


def test_the_draft_that_an_embedded_model_is_held_to_never_serves_real_judges(stage, server, tmp_path):
    stage.paper([proof(1)])
    plain = plain_draft(Question("q1", "", point_value=12))
    server.script = lambda asked: (
        plain if wants_draft(asked.text) else awarded(asked.text, 2) if asked.model == "v0" else "x"
    )
    stage("run", "--no-process", "--steps", "--verifiers", "v0")
    assert step_points(tmp_path) == {"q1": 2}
    server.script = examiner
    stage("evaluate", *STEPS)
    assert step_points(tmp_path) == {"q1": 9}


def test_prompts_in_chinese_and_of_ones_own(stage, server, tmp_path):
    stage.paper([proof(1)])
    stage(*RUN, "--prompt-lang", "zh")
    assert any("步骤3（6分）：(2) Finds the area." in asked.text for asked in server.take())
    (tmp_path / "mine.py").write_text('steps_prompt_template = "Go step by step. {scheme} {answer} {seal}"')
    stage("evaluate", *STEPS, "--prompt-lang", "zh", "--prompts", "mine.py")
    assert [asked.text[:16] for asked in server.take()] == ["Go step by step."] * 3
    assert "--rules-only" in stage("evaluate", "--steps", "--rules-only", status=2).err
