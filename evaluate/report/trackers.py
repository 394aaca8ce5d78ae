"""`--log-to`: sends each model's scores to TensorBoard, Weights & Biases or MLflow, at its training step.

The checkpoints of a training run go to one run of the tracker, so that they make a curve. If the calling program has a
run of W&B or MLflow open, they go there. Each library finds its server or folder by its own environment variables.
"""

import contextlib
import importlib.util
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import missing_extra
from ..redaction import redact
from ..store.fingerprints import digest
from ..store.paths import model_folder
from ..terminal import warn
from .columns import HEADLINES, is_ours
from .results import Row, Table

PROJECT = "livek12bench"
_ALSO_SENT = ("mean_length", "truncated", "refused", "missing", "cost_usd", "exam_grade")
Curve = Sequence[tuple[int, Mapping[str, float]]]  # steps, each with its figures by name


def check_installed(trackers: Sequence[str]) -> None:
    for name in trackers:
        if importlib.util.find_spec(name) is None:
            raise missing_extra(name, f"--log-to {name}")


def log_scores(trackers: Sequence[str], table: Table, rows: Sequence[Row], folder: Path) -> None:
    """Call this once the results are saved. `folder` is TensorBoard's."""
    curves = defaultdict(list)
    for row in sorted(rows if trackers else (), key=lambda row: row.method.step or 0):
        curves[row.method.series or row.model].append((row.method.step or 0, _scalars(table, row)))
    for name in dict.fromkeys(trackers):
        try:
            for run, curve in curves.items():
                if name == "tensorboard":
                    _to_tensorboard(folder / model_folder(run), curve)
                else:
                    (_to_wandb if name == "wandb" else _to_mlflow)(run, curve, may_join=len(curves) == 1)
        except Exception as error:  # noqa: BLE001 - each library fails in its own ways, and none may end a training loop
            warn(
                f"The scores did not reach {name}: {redact(str(error))[:300]}. They are saved. "
                f"To send them later, run metric on the same questions with --log-to {name}."
            )


def _scalars(table: Table, row: Row) -> dict[str, float]:
    """Such as `en_2603/accuracy` and `en_2603/math/accuracy`. An unknown score is sent as its bounds."""
    subjects = table.groups("subject")
    parts = {f"{name}/": group.rows[row.model] for name, group in subjects.items() if len(subjects) > 1}
    figures = {
        f"{prefix}{name}{suffix}": own.figures.get(name + suffix)
        for prefix, own in {"": row, **parts}.items()
        for name in HEADLINES
        for suffix in (("_min", "_max") if own.bounds(name) else ("",) if prefix else ("", "_low", "_high"))
    }
    figures |= {
        name: value
        for name, value in row.figures.items()
        if name in _ALSO_SENT or name.startswith("pass@") or "_corrected" in name or not is_ours(name)
    }
    return {f"{table.name}/{name}": float(value) for name, value in figures.items() if value is not None}


def _to_tensorboard(folder: Path, curve: Curve) -> None:
    from tensorboard.summary import Writer

    with contextlib.closing(Writer(str(folder))) as writer:
        for step, scalars in curve:
            for name, value in scalars.items():
                writer.add_scalar(name, value, step)


def _to_wandb(name: str, curve: Curve, may_join: bool) -> None:
    import wandb

    with contextlib.ExitStack() as stack:
        run = (may_join and wandb.run) or stack.enter_context(
            wandb.init(
                project=os.environ.get("WANDB_PROJECT", PROJECT),
                name=name,
                id=digest(PROJECT, name),
                resume="allow",
                reinit="create_new",
                # Left to itself it would also upload the command line, the terminal's output and the machine's details.
                settings=wandb.Settings(
                    silent=True,
                    console="off",
                    init_timeout=30,
                    disable_git=True,
                    x_disable_meta=True,
                    x_disable_stats=True,
                ),
            )
        )
        for step, scalars in curve:
            for metric in scalars:  # W&B's own step may only rise, and belongs to the trainer
                run.define_metric(metric, step_metric="checkpoint_step")
            run.log({**scalars, "checkpoint_step": step})


def _to_mlflow(name: str, curve: Curve, may_join: bool) -> None:
    import mlflow
    from mlflow.entities import Metric

    now = int(time.time() * 1000)
    metrics = [
        Metric(re.sub(r"[^\w./ -]", "_", key)[-250:], value, now, step)
        for step, scalars in curve
        for key, value in scalars.items()
    ]
    with _defaults(MLFLOW_HTTP_REQUEST_MAX_RETRIES="2", MLFLOW_HTTP_REQUEST_TIMEOUT="30"):  # or it waits for minutes
        client, active = mlflow.MlflowClient(), mlflow.active_run()
        if may_join and (run_id := active.info.run_id if active else os.environ.get("MLFLOW_RUN_ID")):
            client.log_batch(run_id, metrics)
            return
        title = os.environ.get("MLFLOW_EXPERIMENT_NAME", PROJECT)
        found = client.get_experiment_by_name(title)
        experiment = found.experiment_id if found else client.create_experiment(title)
        tag = digest(name)
        runs = client.search_runs([experiment], f"tags.{PROJECT} = '{tag}'", max_results=1)
        run_id = (runs[0] if runs else client.create_run(experiment, tags={PROJECT: tag}, run_name=name)).info.run_id
        client.log_batch(run_id, metrics)
        client.set_terminated(run_id)


@contextlib.contextmanager
def _defaults(**variables: str) -> Iterator[None]:
    unset = {name: value for name, value in variables.items() if name not in os.environ}
    os.environ.update(unset)
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]
