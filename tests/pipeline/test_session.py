"""A session that is run from a program that has its own event loop, threads and signal handlers."""

import json
import os
import signal
import threading
import time

from loopback import Say

PROGRAM = """
import asyncio, json, os, signal, sys, threading
from livek12bench.evaluate.llm.session import Session
from livek12bench.evaluate.records import Call, Prompt, Task
from livek12bench.evaluate.settings import Settings

def run(*chains):
    saved, session = [], Session(Settings(base_url=URL), "test")

    class Cache:
        def save(reply, unused):
            saved.append(reply.text)

    async def run_chain(chain):
        for step in chain:
            if isinstance(step, Call):
                await session.generate(step, Cache)
            else:
                saved.append(await session.compute(step) if isinstance(step, Task) else 1 / step)

    try:
        session.run(run_chain, chains)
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
    run([call("slow")], [call("first"), 0])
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
