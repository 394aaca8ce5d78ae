"""Predictions that the original release wrote."""

import json

import pytest
from exam import CRITIQUE, choice, number, proof, run_file

USAGE = {"usage": {"prompt_tokens": 5, "completion_tokens": 9}, "total_time": "0.5", "tokens": 9}
VOTES = {f"cot_v{n}": r"Fine. \boxed{2}" for n in (1, 2, 3)}


def entry(**metrics):
    marks = {
        "correctness": True,
        "valid": True,
        "outcome_score": 12.0,
        **VOTES,
        "process_eval": CRITIQUE,
        "error_num": 1,
    }
    return {"prediction": "An old proof.", "metadata": USAGE, "metrics": marks | metrics, "theirs": [1]}


def write_original(folder, entries, model="m"):
    path = run_file(folder, model)
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(dict(enumerate(entries))))
    return path


def test_only_failures_stored_as_results_are_bought_again(stage, server, tmp_path):
    stage.paper([proof(n) for n in range(4)])
    failed_reply = {"prediction": "", "metadata": {"usage": {}}, "metrics": {"outcome_score": 0}}
    entries = [entry(), failed_reply, entry(cot_v2="", outcome_score=8.0), entry(process_eval="", error_num=0)]
    path = write_original(tmp_path, entries, "predictions_e2e/m")
    before = path.read_bytes()
    stage("metric", status=1)
    assert path.read_bytes() == before

    stage("run", "--temperature", 1, "--verifiers", "v1", "v2", "v3", "--critics", "c1")
    bought = sorted((number(asked), asked.model) for asked in server.asked)
    assert bought == [(1, "c1"), (1, "m"), (1, "v1"), (1, "v2"), (1, "v3"), (2, "v2"), (3, "c1")]
    now = json.loads(path.read_text())
    assert path.with_suffix(".json.bak").read_bytes() == before
    assert (now["0"]["theirs"], now["0"]["metrics"]) == ([1], entries[0]["metrics"])
    assert (now["2"]["metrics"]["outcome_score"], now["2"]["metrics"]["OES"]) == (12, 6)


def test_its_panel_stands_when_none_is_named(stage, cli, tmp_path):
    stage.paper([proof(0)])
    write_original(tmp_path, [entry()])
    assert "12/12" in cli("evaluate", "--json", "paper.json").out


@pytest.mark.parametrize(("flags", "ids"), [(["--ids", "q3,q1"], ["q1", "q3"]), (["--limit", 2], ["q0", "q1"])])
def test_a_short_file_is_refused_until_the_flags_say_how_it_was_made(stage, tmp_path, flags, ids):
    stage.paper([choice(n) for n in range(5)])
    path = write_original(tmp_path, [{"prediction": r"\boxed{B}", "metadata": USAGE}] * 2)
    for wrong in ([], ["--limit", 3]):
        assert "--ids or --limit that it was made with" in stage("evaluate", *wrong, status=2).err
    stage("evaluate", *flags)
    now = json.loads(path.read_text())
    assert [(key, one["id"], one["metrics"]["correctness"]) for key, one in now.items()] == [
        (name[1], name, name == "q1") for name in ids
    ]


def test_entries_that_were_given_ids_are_matched_by_them(stage, tmp_path):
    stage.paper([choice(n) for n in range(5)])
    path = write_original(tmp_path, [{"id": "q3", "prediction": r"\boxed{D}", "metadata": USAGE}])
    stage("evaluate", "--ids", "q3")
    assert json.loads(path.read_text())["3"]["metrics"]["correctness"]
