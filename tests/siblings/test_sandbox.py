"""The programs here are bounded, so that they are harmless even where a cap fails."""

import os
import shutil
import socket
import uuid
from pathlib import Path

import pytest

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.workers import sandbox
from livek12bench.evaluate.workers.sandbox import Isolation, Limits, SandboxError, choose_isolation, run_program

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")


@pytest.fixture(params=["chosen", "user namespace"])
def run(request):
    """Root gets another sandbox than other users do, so root tries both."""
    isolation = choose_isolation()
    if request.param == "user namespace":
        if isolation is Isolation.USER_NAMESPACE:
            pytest.skip("it is the chosen one")
        isolation = Isolation.USER_NAMESPACE
    return lambda source, stdin="", **limits: run_program(source, stdin, isolation, Limits(**{"seconds": 30, **limits}))


@pytest.mark.parametrize(
    "source",
    [
        "print(input()[::-1])",
        "print(open(0).read()[::-1])\nexit()",
        "if __name__ == '__main__':\n    print(open('/dev/stdin').read()[::-1])",
        "from threading import *\nstack_size(1 << 28)\nThread(target=lambda: print(input()[::-1])).start()",
        "open('note', 'w').write(input())\nprint(open('note').read()[::-1])",
        "import multiprocessing as m\nif __name__ == '__main__':\n  print(''.join(m.Pool(2).map(str, input()[::-1])))",
        "import numpy\nprint(''.join(numpy.array(list(input()))[::-1]))",
    ],
)
def test_programs_in_the_usual_styles_run(run, source):
    assert run(source, "ab中") == sandbox.Execution("中ba\n", None)


def test_large_input_and_output_do_not_block(run):
    text = "1234567\n" * 400_000
    assert run("import sys\nfor line in sys.stdin: sys.stdout.write(line)", text).output == text


@pytest.mark.parametrize(
    ("source", "limits", "fault"),
    [
        ("while True: pass", {"seconds": 0.1}, "used more than 0.1 s of processor time"),
        ("import os\nif os.fork(): os.wait()\nelse: sum(range(10**9))", {"seconds": 0.1}, "used more than 0.1 s"),
        ("x = bytearray(400 << 20)", {"memory_bytes": 200 << 20}, "stopped with MemoryError"),
        ("for _ in range(20_000): print('x' * 999)", {"output_bytes": 1 << 20}, "printed 1 MB or more"),
        ("for n in range(9): open(str(n), 'wb').write(bytes(15 << 20))", {}, "No space left"),
        ("print(1 / 0)", {}, "ZeroDivisionError"),
        ("print(", {}, "SyntaxError"),
        ("raise SystemExit(3)", {}, "exit status 3"),
    ],
)
def test_a_program_that_goes_too_far_is_stopped_with_a_reason(run, source, limits, fault):
    assert fault in run(source, **limits).fault


def test_waiting_is_never_the_programs_fault(run):
    assert run("import time\ntime.sleep(0.6)\nprint(1)", seconds=0.3) == sandbox.Execution("1\n", None)
    with pytest.raises(SandboxError, match="processor time left"):
        run("import time\ntime.sleep(20)", clock_seconds=0.2)


def test_processes_are_capped():
    source = """
import os, time
started = 0
try:
    for _ in range(20):
        if os.fork() == 0:
            time.sleep(10)
            os._exit(0)
        started += 1
except OSError:
    print(started)
"""
    assert run_program(source, "", choose_isolation(), Limits(seconds=30, processes=4)).output == "3\n"


def test_no_process_outlives_its_program(run):
    name = uuid.uuid4().hex[:12]
    source = f"""
import ctypes, os, time
ctypes.CDLL(None).prctl(15, b"{name}")  # the name in /proc, which the child inherits
if os.fork() == 0:
    os.setsid()
    time.sleep(30)
"""
    assert run(source).fault is None

    def survivors():
        for status in Path("/proc").glob("[0-9]*/stat"):
            try:
                text = status.read_text()
            except OSError:
                continue
            if f"({name})" in text and f"({name}) Z" not in text:
                yield text

    assert any(not list(survivors()) for _ in range(2000))


def test_the_users_files_and_environment_are_out_of_sight(run, tmp_path, monkeypatch):
    monkeypatch.setenv("SANDBOX_TEST_NOTE", "private")
    note = tmp_path / "note.txt"
    note.write_text("private")
    assert "FileNotFoundError" in run(f"print(open({str(note)!r}).read())").fault
    assert run(f"open({str(note)!r}, 'w')").fault
    assert note.read_text() == "private"
    assert run("import os\nprint(os.environ.get('SANDBOX_TEST_NOTE'))").output == "None\n"
    assert run(f"import os\nprint(os.path.exists({__file__!r}), os.path.exists('/proc/{os.getpid()}'))").output == (
        "False False\n"
    )


def test_one_run_leaves_nothing_for_the_next(run):
    assert run("open('note', 'w').close()").fault is None
    assert run("import os\nprint(os.listdir())").output == "[]\n"


def test_a_server_on_loopback_cannot_be_reached(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        source = f"import socket\nsocket.create_connection({listener.getsockname()!r}, 2)"
        assert "ConnectionRefusedError" in run(source).fault
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert run_program(source, "", Isolation.NONE, Limits(seconds=30)).fault is None  # the program itself is sound


def test_a_sandbox_that_cannot_start_is_not_a_failed_program(tmp_path, monkeypatch):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "_probe", sandbox._probe.__wrapped__)
    with pytest.raises(SandboxError, match="No permissions"):
        run_program("print(1)", "", Isolation.USER_NAMESPACE, Limits())
    with pytest.raises(InputError, match=r"No permissions.*--allow-unsandboxed"):
        choose_isolation()
    assert choose_isolation(allow_unsandboxed=True) is Isolation.NONE


def test_the_opt_in_does_not_turn_off_a_sandbox_that_works():
    assert choose_isolation(allow_unsandboxed=True) is not Isolation.NONE
