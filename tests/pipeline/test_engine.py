"""The engine as a guest: called from a program that has its own event loop, threads and signal handlers."""

import json
import os
import signal
import threading
import time

from loopback import Say

PROGRAM = """
import asyncio, json, os, signal, sys, threading
from livek12bench.evaluate.engine.entrance import run_errands
from livek12bench.evaluate.records import Task
from livek12bench.evaluate.engine.jobs import Call, Errand
from livek12bench.evaluate.records import Prompt
from livek12bench.evaluate.settings import Settings

class Step(Errand):
    def __init__(self, saved, job, *later):
        self.saved, self.job, self.later = saved, job, later
    def needs(self):
        return [self.job] if self.job else []
    def receive(self, job, outcome):
        self.job = None
        self.saved.append(getattr(outcome, "text", outcome))
    def finish(self):
        return [Step(self.saved, *self.later)] if self.later else []

class Breaking(Call):
    def __bool__(self):
        return 1 / 0

def run(*chains):
    saved = []
    try:
        run_errands([Step(saved, *chain) for chain in chains], Settings(base_url=URL), "test")
    except KeyboardInterrupt:
        saved.append("raised")
    except ZeroDivisionError:
        saved.append("broke")
    print(json.dumps(saved), flush=True)

def call(model):
    return Call(model, Prompt("", ("?",)))

async def notebook():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    run([call("waits")], [call("first"), Task(len, ("abc",)), call("late")])
    run([call("slow")], [call("first"), Breaking("never", Prompt("", ()))])
    run([call("interrupts"), call("never")])

asyncio.run(notebook())
thread = threading.Thread(target=run, args=([call("first")],))
thread.start()
thread.join()
sys.exit()
"""


def test_tasks_and_late_models_run_beside_calls_and_errors_and_ctrl_c_save_before_they_are_raised(cli, server):
    late = threading.Event()

    class AfterTheLateCall(Say):
        def encode(self, asked):
            late.wait(60)
            time.sleep(0.5)
            return super().encode(asked)

    def script(asked):
        if asked.model == "late":
            late.set()
        if asked.model == "interrupts":
            os.kill(process.pid, signal.SIGINT)
        if asked.model in ("interrupts", "slow"):
            return Say(asked.model, delay=1)
        return (AfterTheLateCall if asked.model == "waits" else Say)(asked.model)

    server.script = script
    process = cli.start("status", before=f"URL = {server.url!r}\n{PROGRAM}")
    result = process.wait()
    pipelined, broken, interrupted, threaded = map(json.loads, result.out.splitlines())
    assert pipelined == ["first", 3, "late", "waits"]
    assert broken == ["first", "slow", "broke"]
    assert (interrupted, threaded) == (["interrupts", "raised"], ["first"])
    assert all(line.startswith("test:") for line in result.err.splitlines() if line.strip()), result.err
