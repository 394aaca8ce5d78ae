"""Runs the real commands, each in a process of its own.

The processes are forked from one that has LiteLLM imported, which saves seconds a command.
"""

import functools
import multiprocessing.forkserver
import os
import runpy
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS = {
    "solve": "evaluate/solve.py",
    "evaluate": "evaluate/evaluate.py",
    "evaluate-process": "evaluate/evaluate_process.py",
    "metric": "evaluate/metric.py",
    "run": "evaluate/run.py",
    "average-metrics": "evaluate/util/average_metrics.py",
    "analyze": "analyze/analyze.py",
}

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
# The tests fill the cores already, and a library's idle threads would spin on them.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["preload"])


@functools.cache
def _start_forks():
    folders = [str(ROOT / "tests"), str(ROOT / ".editable"), *filter(None, [os.environ.get("PYTHONPATH")])]
    with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(folders)):
        multiprocessing.forkserver.ensure_running()


def clean_environment():
    """No real key or proxy may reach a command under test."""
    private = ("_API_KEY", "_BASE_URL", "_API_BASE", "_AUTH_TOKEN", "_AD_TOKEN", "LIVEK12BENCH_CONFIG")
    return {name: value for name, value in os.environ.items() if not name.endswith(private)}


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


def _child(command, arguments, folder, environment, logs, before):
    os.chdir(folder)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a suite started with `&` has it ignored
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(Path(logs) / name, os.O_WRONLY | os.O_CREAT), descriptor)
    exec(before, {})  # noqa: S102 - a test's own set-up, such as a resource limit
    if command in SCRIPTS:
        script = ROOT / SCRIPTS[command]
        sys.argv, sys.path[0] = [str(script), *arguments], str(script.parent)
        runpy.run_path(str(script), run_name="__main__")
    elif command != "python":
        from livek12bench.evaluate.cli import main

        sys.exit(main([command, *arguments]))


class Started:
    def __init__(self, command, arguments, folder, environment, before):
        _start_forks()
        self.logs = tempfile.TemporaryDirectory()
        arguments = [str(argument) for argument in arguments]
        self.process = _forks.Process(
            target=_child, args=(command, arguments, folder, environment, self.logs.name, before)
        )
        self.process.start()
        self.pid = self.process.pid

    def wait(self, seconds=240):
        self.process.join(seconds)
        hung = self.process.is_alive()
        self.process.kill()
        with self.logs as logs:
            result = Result(self.process.exitcode, *((Path(logs) / name).read_text() for name in ("out", "err")))
        assert not hung, result.text
        assert "Traceback" not in result.text, result.text
        return result


class Commands:
    """`cli("solve", "--json", ...)` runs in `folder`, whose `livek12bench.toml` keeps the outputs there."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {**clean_environment(), "XDG_CACHE_HOME": str(folder / ".cache")}
        self.environment["HF_HUB_CACHE"] = os.environ.get("HF_HUB_CACHE", str(Path.home() / ".cache/huggingface/hub"))
        self.configure("")

    def configure(self, toml):
        folders = 'paper_dir = "data"\nprediction_dir = "predictions"\nmetrics_path = "metrics/metrics.xlsx"\n'
        (self.folder / "livek12bench.toml").write_text(folders + toml, encoding="utf-8")

    def python(self, code, **options):
        """Run a program of a user's."""
        return self("python", before=code, **options)

    def start(self, command, *arguments, env=None, before=""):
        return Started(command, arguments, self.folder, {**self.environment, **(env or {})}, before)

    def __call__(self, command, *arguments, status=0, **options):
        """Run to the end and check the exit status, unless `status` is None."""
        result = self.start(command, *arguments, **options).wait()
        assert status is None or result.status == status, result.text
        return result
