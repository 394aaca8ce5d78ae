"""Nothing that was paid for is lost or bought twice."""

import json
import os
import random
import signal
import time
from dataclasses import replace

import pytest
from exam import by_id, choice, ideal, proof, run_file, stored, without_times
from loopback import Say

JUDGES = {"solve": [], "evaluate": ["--verifiers", "v1", "v2", "v3"], "evaluate-process": ["--critics", "c1", "c2"]}
WORKERS = 4


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize(("seed", "how"), [(1, signal.SIGKILL), (3, signal.SIGINT)])
def test_a_run_killed_at_random_moments_ends_like_an_undisturbed_one(stage, server, tmp_path, seed, how):
    chance = random.Random(seed)
    stage.paper([proof(n) if n % 2 else choice(n) for n in range(30)])
    server.script = lambda asked: replace(ideal(asked), delay=chance.random() / 50)
    for command, judges in JUDGES.items():
        flags = [*judges, "--max-workers", WORKERS]
        stage(command, *flags, "--run-id", "calm")
        needed, kills = len(server.take()), 2 if how == signal.SIGKILL else 1
        for moment in sorted(chance.sample(range(1, needed - 3 * WORKERS), kills)):
            process = stage.start(command, *flags)
            goal = min(needed, max(moment, len(server.asked) + 1))
            wait_for(lambda goal=goal, process=process: len(server.asked) >= goal or not process.process.is_alive())
            time.sleep(chance.random() / 100)
            if process.process.is_alive():
                os.kill(process.pid, how)
            process.wait()
        stage(command, *flags)
        assert needed <= len(server.take()) <= needed + (kills * WORKERS if how == signal.SIGKILL else 0)
    assert without_times(stored(tmp_path)) == without_times(stored(tmp_path, run="calm"))
    assert not run_file(tmp_path).with_suffix(".journal").exists()


@pytest.mark.parametrize("step", ["os.replace", "os.unlink"])
def test_a_kill_at_each_step_of_saving_loses_nothing(stage, server, tmp_path, step):
    stage.paper([choice(n) for n in range(5)])
    event, name = {"os.replace": ("os.rename", "paper.json"), "os.unlink": ("os.remove", "paper.journal")}[step]
    die = (
        "import os, sys\n"
        f"sys.addaudithook(lambda event, values: event == {event!r} and "
        f"any(str(value).endswith('m/{name}') for value in values) and os._exit(9))"
    )
    stage("solve", before=die, status=9)
    with run_file(tmp_path).with_suffix(".journal").open("ab") as journal:
        journal.write(b'{"version": 1, "id": "q0", "sam')
    server.take()
    stage("evaluate")
    stage("solve")
    assert not server.asked
    assert [entry["metrics"]["correctness"] for entry in stored(tmp_path).values()] == [True] * 5
    assert not any("calls" in entry for entry in stored(tmp_path).values())
    assert not list(run_file(tmp_path).parent.glob(".*.tmp"))


def test_a_full_disk_stops_new_calls_and_keeps_what_was_saved(stage, server, tmp_path):
    stage.paper([choice(n) for n in range(100)])
    server.script = lambda asked: Say("x" * 5000 + r"\boxed{A}")
    small_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))"
    result = stage("solve", "--max-workers", WORKERS, before=small_disk, status=1)
    assert "cannot be saved" in result.err
    assert len(server.asked) < 20
    stage("solve")
    assert len(server.asked) <= 100 + WORKERS
    assert len(stored(tmp_path)) == 100


def test_a_second_process_is_told_who_holds_the_run_while_other_models_and_readers_go_on(stage, server, tmp_path):
    stage.paper([choice(0), choice(1)])
    server.script = lambda asked: Say("A", delay=60) if (asked.model, len(server.asked)) == ("m", 2) else ideal(asked)
    holder = stage.start("solve", "--max-workers", 1)
    wait_for(lambda: len(server.asked) == 2)
    assert f"process {holder.pid}" in stage("solve", status=2).err
    stage("solve", "--model", "other")
    assert stage("status", status=1).out.splitlines()[1].split()[:3] == ["m", "paper", "1"]
    os.kill(holder.pid, signal.SIGKILL)
    holder.wait()
    stage("solve")
    assert len(stored(tmp_path)) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-40],
        lambda text: "",
        lambda text: '{"0": {"prediction": 7}}',
        lambda text: '{"0": {"prediction": "A", "metrics": {"outcome_score": NaN}}}',
    ],
)
def test_a_damaged_file_is_never_overwritten(stage, server, tmp_path, damage):
    stage.paper([choice(0), choice(1)])
    stage("solve", "--limit", 1)
    path = run_file(tmp_path)
    path.write_text(damaged := damage(path.read_text()))
    server.take()
    for command in ("solve", "evaluate"):
        result = stage(command, status=2)
        assert f"{path} is damaged" in result.err
        assert "To recover" in result.err
    assert (path.read_text(), server.asked) == (damaged, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_predictions_saved_again_by_an_editor_open_whole(stage, server, tmp_path, encoding):
    stage.paper([choice(0)])
    server.script = lambda asked: r"由题意可知，线粒体是有氧呼吸的主要场所，所以答案是 \boxed{A}"
    stage("solve")
    before = stored(tmp_path)["0"]["prediction"]
    run_file(tmp_path).write_bytes(run_file(tmp_path).read_text().replace("\n", "\r\n").encode(encoding))
    stage("evaluate")
    assert stored(tmp_path)["0"]["prediction"] == before


def test_any_text_survives_the_store_and_reaches_the_judges(stage, server, tmp_path):
    stage.paper([proof(0)])
    text = "lone \ud83d, nul \x00, separator \u2028, 汉字 \\boxed{x}"
    server.script = lambda asked: Say(text) if asked.model == "m" else ideal(asked)
    stage("solve")
    stage("evaluate", "--verifiers", "v1")
    assert by_id(tmp_path)["q0"]["prediction"] == text
    assert by_id(tmp_path)["q0"]["metrics"]["correctness"]


def test_files_of_a_later_release_are_refused(stage, tmp_path):
    stage.paper([choice(0)])
    stage("solve")
    manifest = run_file(tmp_path).with_suffix(".manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    assert "Upgrade" in stage("evaluate", status=2).err


@pytest.mark.parametrize("model", ["../../out", "/etc/out", "org/name"])
def test_a_model_name_stays_inside_the_predictions_folder(stage, cli, tmp_path, model):
    stage.paper([choice(0)])
    stage("solve", "--model", model)
    assert len(list((tmp_path / "predictions").rglob("paper.json"))) == 1
    assert model in cli("evaluate", "--json", "paper.json").out
