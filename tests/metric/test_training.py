"""Checkpoints become a curve, in the report and in real trackers' local stores."""

import json

import pytest
from exam import choice, number, write_paper

RIGHT = {100: 4, 200: 6, 1000: 18}
OFFLINE = {
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
}


@pytest.fixture
def train(exam, server):
    write_paper(exam.folder, [choice(n, subject=("math", "physics")[n % 2]) for n in range(20)])
    exam.cli.environment |= OFFLINE | {f"WANDB_{name}": str(exam.folder) for name in ("DIR", "CACHE_DIR", "CONFIG_DIR")}

    def checkpoint(step, *flags, **options):
        server.script = lambda asked: rf"\boxed{{{'ABCD'[(number(asked) + (number(asked) >= RIGHT[step])) % 4]}}}"
        calls = "--model", "policy", "--step", step, "--base-url", server.url, "--no-process"
        return exam.cli("run", "--json", "paper.json", *calls, *flags, **options)

    return checkpoint


def test_a_loop_over_checkpoints_ends_in_a_curve_in_tensorboard(exam, train):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.util.tensor_util import make_ndarray

    for step in RIGHT:
        said = train(step, "--log-to", "tensorboard", *["--no-html"] * (step < 1000)).out
    events = EventAccumulator(str(exam.folder / "metrics/tensorboard/policy")).Reload()
    curves = {
        tag: [(one.step, make_ndarray(one.tensor_proto)) for one in events.Tensors(tag)]
        for tag in events.Tags()["tensors"]
    }
    assert curves["paper/accuracy"] == curves["paper/math/accuracy"] == [(100, 20), (200, 30), (1000, 90)]
    assert len(curves["paper/accuracy_low"]) == 3

    assert [(one["step"], one["above"], one["below"]) for one in exam.table("paper")["curves"]["policy"]] == [
        (100, [], [1000]),
        (200, [], [1000]),
        (1000, [100, 200], []),
    ]
    assert "Training curve of policy" in said and exam.sheet("paper")["policy@200"]["step"] == 200
    plot = (exam.folder / "metrics/metrics_plots/paper/training_curve_policy.svg").read_text()
    assert all(words in plot for words in ("Overall (20)", "math (10)", "physics (10)"))
    exam.metric("--json", "paper.json", "--models", "policy", "--output", "new.xlsx")
    assert len(json.loads((exam.folder / "new_tables/paper.json").read_text())["rows"]) == 3
    exam.metric("--json", "paper.json", "--models", "policy@1000", "--name", "final")
    assert list(exam.sheet("final")) == ["policy@1000"]


def test_mlflow_and_wandb_get_each_step_and_one_that_is_down_loses_nothing(exam, train, server):
    train(100, "--no-html")
    server_is_not_mlflow = {"MLFLOW_TRACKING_URI": server.url, "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
    said = train(200, "--no-html", "--log-to", "mlflow", env=server_is_not_mlflow).err
    assert "did not reach mlflow" in said and exam.sheet("paper")["policy@200"]["accuracy"] == 30

    exam.cli.python(r"""
import pathlib, livek12bench, mlflow
livek12bench.metric(json="paper.json", no_html=True, log_to=["mlflow", "wandb"])
client = mlflow.MlflowClient()
[run] = client.search_runs([client.get_experiment_by_name("livek12bench").experiment_id])
history = client.get_metric_history(run.info.run_id, "paper/accuracy")
assert (run.info.run_name, [(one.step, one.value) for one in history]) == ("policy", [(100, 20), (200, 30)])
import wandb; wandb.teardown()
""")
    [store] = (exam.folder / "wandb").glob("offline-run-*/*.wandb")
    history = [(step["checkpoint_step"], step["paper/accuracy"]) for step in wandb_history(store.read_bytes())]
    assert history == [(100, 20), (200, 30)]


def wandb_history(content):
    """The file is a LevelDB log of one block: 7 bytes, then records that each have their length in 7 bytes more."""
    from wandb.proto.wandb_internal_pb2 import Record

    start = 7
    while start < len(content):
        end = start + 7 + int.from_bytes(content[start + 4 : start + 6], "little")
        if items := Record.FromString(content[start + 7 : end]).history.item:
            yield {"/".join(item.nested_key) or item.key: json.loads(item.value_json) for item in items}
        start = end


def test_a_tracker_that_is_not_installed_stops_the_run_before_it_pays(train, server):
    said = train(100, "--log-to", "wandb", before="import sys; sys.modules['wandb'] = None", status=2).err
    assert "`wandb` extra" in said and not server.asked
