"""A change redoes what depends on it, and nothing else."""

import json
from collections import Counter

import pytest
from exam import by_id, choice, ideal, number, proof, run_file, stored, write_paper
from loopback import Say
from PIL import Image

from livek12bench.evaluate.prompts import NAMES, load_prompts

PANEL = ["--verifiers", "v1", "v2", "v3"]


def asked_of(server):
    return Counter(asked.model for asked in server.take())


def test_a_rerun_makes_no_call_and_leaves_the_file_alone(stage, server, tmp_path):
    stage.paper([choice(0), proof(1)])
    stage("run", *PANEL, "--critics", "c1")
    assert asked_of(server) == {"m": 2, "v1": 1, "v2": 1, "v3": 1, "c1": 2}
    written = run_file(tmp_path).stat().st_mtime_ns
    stage("run", *PANEL, "--critics", "c1", "--stream", "--max-workers", 3)
    assert not server.asked
    assert run_file(tmp_path).stat().st_mtime_ns == written


@pytest.mark.parametrize("part", ["question", "pictures", "prompt", "settings"])
def test_a_changed_request_stops_solving_until_overwrite(stage, server, tmp_path, part):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "figure.png")
    questions = [choice(0, images=["figure.png"]), choice(1)]
    stage.paper(questions)
    stage("solve")
    stage("evaluate")
    server.take()
    flags = {"prompt": ["--prompt-lang", "zh"], "settings": ["--temperature", 0.5]}.get(part, [])
    if part == "question":
        stage.paper([questions[0] | {"question": "[Q0] Reworded."}, questions[1]])
        stage("evaluate", status=1)
    if part == "pictures":
        Image.new("RGB", (8, 8), "blue").save(tmp_path / "figure.png")
        stage("evaluate", status=1)
    assert f"whose {part} changed" in stage("solve", *flags, status=2).err
    assert not server.asked
    stage("solve", *flags, "--overwrite")
    assert sorted(map(number, server.asked)) == ([0, 1] if flags else [0])
    entry = by_id(tmp_path)["q0"]
    assert "metrics" not in entry
    assert [call["role"] for call in entry["calls"]] == ["solver"]


def test_a_command_that_bought_nothing_does_not_relabel_the_run(stage, tmp_path):
    stage.paper([choice(0)])
    stage("solve", "--temperature", 0)
    manifest = run_file(tmp_path).with_suffix(".manifest.json")
    before = manifest.read_text()
    stage("solve", "--temperature", 1, "--overwrite", "--api-key-env", "NOT_SET", status=2)
    assert manifest.read_text() == before


def test_going_back_to_earlier_settings_is_free(stage, server, tmp_path):
    stage.paper([choice(0)])
    server.script = lambda asked: f"at {asked.body.get('temperature')}"
    for flags in ([], ["--temperature", 1], []):
        stage("solve", *flags, "--overwrite")
    assert len(server.asked) == 2
    entry = stored(tmp_path)["0"]
    assert [entry["prediction"], *(call["prediction"] for call in entry["calls"])] == ["at None", "at 1.0"]


def test_questions_without_ids_are_recognised_by_content(stage, server, tmp_path):
    def nameless(numbers):
        stage.paper([{key: value for key, value in choice(n).items() if key != "id"} for n in numbers])

    nameless([1, 2, 3])
    stage("solve")
    server.take()
    nameless([0, 1, 3])
    stage("solve")
    assert list(map(number, server.take())) == [0]
    assert [entry["prediction"][:11] for entry in stored(tmp_path).values()] == [f"Reply to {n}." for n in (0, 1, 3, 2)]
    nameless([3, 2, 1, 0])
    stage("solve")
    stage("evaluate")
    assert not server.asked
    assert [entry["metrics"]["extracted"] for entry in stored(tmp_path).values()] == list("DCBA")


def test_a_changed_key_redoes_its_mark_and_keeps_the_critique(stage, server, tmp_path):
    stage.paper([choice(0), proof(1), proof(2)])
    stage("run", *PANEL, "--critics", "c1")
    assert by_id(tmp_path)["q0"]["metrics"]["OES"] == 2.5
    server.take()
    stage.paper([choice(0, answer=["B"]), proof(1, answer=["first claim", "another"]), proof(2, point_value=6)])
    stage("metric", status=1)
    stage("run", *PANEL, "--critics", "c1")
    assert sorted((asked.model, number(asked)) for asked in server.asked) == [("v1", 1), ("v2", 1), ("v3", 1)]
    metrics = [entry["metrics"] for entry in stored(tmp_path).values()]
    assert [(one["outcome_score"], one["error_num"], one["OES"]) for one in metrics] == [
        (0, 1, 0),
        (12, 1, 6),
        (6, 1, 3),
    ]


def test_an_edited_reply_is_judged_again(stage, server, tmp_path):
    stage.paper([proof(0), proof(1)])
    stage("run", *PANEL, "--critics", "c1")
    server.take()
    entries = stored(tmp_path)
    entries["1"]["prediction"] = "Another proof."
    run_file(tmp_path).write_text(json.dumps(entries))
    stage("run", *PANEL, "--critics", "c1")
    assert {number(asked) for asked in server.asked} == {1}
    assert asked_of(server) == {"v1": 1, "v2": 1, "v3": 1, "c1": 1}


def test_a_new_verifier_buys_only_its_votes_and_the_old_panel_is_free(stage, server, tmp_path):
    stage.paper([proof(0)])
    server.script = lambda asked: Say(r"\boxed{1}") if asked.model == "v3" else ideal(asked)
    stage("solve")
    server.take()
    for panel, bought, points in ((["v1", "v2"], {"v1", "v2"}, 12), (PANEL[1:], {"v3"}, 10), (["v1", "v2"], set(), 12)):
        stage("evaluate", "--verifiers", *panel)
        metrics = stored(tmp_path)["0"]["metrics"]
        assert set(asked_of(server)) == bought
        assert (metrics["outcome_score"], metrics["panel_split"]) == (points, points < 12)
        assert [name for name in metrics if name.startswith("cot_")] == [f"cot_{name}" for name in panel]


def test_a_paper_may_move_but_another_may_not_take_its_run(stage, cli, server, tmp_path):
    stage.paper([choice(0), choice(1)])
    stage("solve")
    server.take()
    flags = ["--model", "m", "--base-url", server.url]
    cli("solve", "--json", write_paper(tmp_path / "moved", [choice(0), choice(1)]), *flags)
    other = write_paper(tmp_path / "other", [choice(7, id="q0"), choice(8)])
    assert "another --run-id" in cli("solve", "--json", other, *flags, "--overwrite", status=2).err
    assert "mode is e2e" in stage("evaluate", "--run-id", "paper", "--mode", "photo", status=2).err
    assert not server.asked


def test_repeats_add_samples_beside_the_first(stage, server, tmp_path):
    stage.paper([choice(0)])
    server.script = lambda asked: r"\boxed{A}" if asked.body["seed"] % 2 else r"\boxed{B}"
    stage("solve", "--seed", 1)
    stage("solve", "--seed", 1, "--repeats", 3)
    assert sorted(asked.body["seed"] for asked in server.asked) == [1, 2, 3]
    stage("evaluate")
    entry = stored(tmp_path)["0"]
    assert [sample["metrics"]["correctness"] for sample in (entry, *entry["samples"])] == [True, False, True]

    server.script = lambda asked: Say(status=500)
    stage("solve", "--seed", 1, "--repeats", 4, "--retries", 0, status=1)
    stage("evaluate", status=1)
    stage("solve", "--seed", 1, "--repeats", 3)
    stage("evaluate")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_default_prompt_is_listed_as_released(language):
    assert load_prompts(language).label(*NAMES) == f"default ({language}, v2)"
    assert load_prompts(language).label("system_prompt") == f"default ({language}, v1)"
