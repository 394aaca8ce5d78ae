"""Runs a model's Python program with no network, none of the user's files, and caps on what it can use."""

import contextlib
import enum
import functools
import importlib.util
import math
import os
import secrets
import select
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..errors import InputError

START_SECONDS = 30.0
_SPARE_USER_IDS = range(1_900_000_000, 2_000_000_000)
_ENVIRONMENT = {"PYTHONUTF8": "1", "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
# Starts a few more threads than the cap allows, and says whether the cap stopped it.
_PROBE = """
import decimal, threading, time
started = 0
try:
    for _ in range(20):
        threading.Thread(target=time.sleep, args=(9,), daemon=True).start()
        started += 1
except RuntimeError:
    print("capped" if started else "")
"""


class Isolation(enum.Enum):
    OTHER_USER = "bubblewrap, as a user of its own"  # for root
    USER_NAMESPACE = "bubblewrap, in a user namespace"
    NONE = "no sandbox"


class SandboxError(RuntimeError):
    """The program did not start, or did not get its time, so nothing is known about it."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 5.0  # of processor time, in all its processes
    clock_seconds: float = 60.0
    memory_bytes: int = 2 << 30  # of each process
    processes: int = 12  # threads count too
    output_bytes: int = 16 << 20


@dataclass(frozen=True)
class Execution:
    output: str
    fault: str | None  # why it did not end well, such as "stopped with MemoryError"


def choose_isolation(allow_unsandboxed: bool = False) -> Isolation:
    """The sandbox that works on this machine, found by trying it."""
    isolation, problem = _probe()
    if isolation is Isolation.NONE and not (allow_unsandboxed and os.name == "posix"):
        raise InputError(
            f"Programs cannot be marked, because no sandbox works here: {problem}. On Linux 5.14 or later, install "
            "bubblewrap (apt install bubblewrap) and allow user namespaces. On a Linux or macOS machine that you can "
            "afford to lose, --allow-unsandboxed runs the model's programs with your own rights."
        )
    return isolation


@functools.cache
def _probe() -> tuple[Isolation, str]:
    if sys.platform != "linux" or not shutil.which("bwrap"):
        return Isolation.NONE, "bwrap was not found"
    problem = ""
    for isolation in [Isolation.OTHER_USER] * (os.geteuid() == 0) + [Isolation.USER_NAMESPACE]:
        try:
            run = run_program(_PROBE, "", isolation, Limits(seconds=START_SECONDS))
        except SandboxError as error:
            problem = problem or str(error)
            continue
        if run.output.strip() == "capped":
            return isolation, ""
        problem = problem or (f"a trial program {run.fault}" if run.fault else "processes cannot be capped")
    return Isolation.NONE, problem


def run_program(source: str, stdin: str, isolation: Isolation, limits: Limits) -> Execution:
    """Run `source` to its end or to a limit. Raises `SandboxError` if that says nothing about the program."""
    with contextlib.ExitStack() as stack:
        # Files, not pipes: nothing can block, and the cap on file size is the cap on output.
        program, given, output, errors = (stack.enter_context(_nameless_file(text)) for text in (source, stdin, "", ""))
        listening, telling = os.pipe()
        stack.callback(os.close, listening)
        try:
            if isolation is Isolation.NONE:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
                command, packages = _bare_command(folder, program, telling, limits), str(folder)
            else:
                folder, packages = Path("/"), PACKAGES
                command = _walled_command(isolation, program, telling, limits)
            process = subprocess.Popen(
                command,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=folder,
                env={**_ENVIRONMENT, "PYTHONPATH": packages},
                pass_fds=(telling, program.fileno()),
                start_new_session=True,
            )
        except OSError as error:
            raise SandboxError(f"the sandbox did not start ({error})") from error
        finally:
            os.close(telling)
        try:
            if not (select.select([listening], [], [], START_SECONDS)[0] and os.read(listening, 1)):
                raise SandboxError(f"the sandbox did not start ({_last_line(errors) or 'no message'})")
            status = wait_within(process, limits.seconds, limits.clock_seconds)
        except TimeoutError:
            raise SandboxError(
                f"the program had processor time left after {limits.clock_seconds:g} s: "
                "the machine is too busy, or the program waits for something"
            ) from None
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        printed = output.read(limits.output_bytes)
        return Execution(printed.decode("utf-8", "replace"), _fault(status, len(printed), errors, limits))


def _walled_command(isolation: Isolation, program: IO[bytes], ready: int, limits: Limits) -> list[str]:
    bwrap, as_root = shutil.which("bwrap") or "bwrap", isolation is Isolation.OTHER_USER
    user = secrets.choice(_SPARE_USER_IDS) if as_root else 0  # processes are counted by user
    # In a user namespace, bubblewrap's own first process counts as well.
    caps = [f"AS={limits.memory_bytes}", f"NPROC={limits.processes + (not as_root)}"]
    placing = ["--perms", "0444", "--ro-bind-data", str(program.fileno()), PROGRAM, "--remount-ro", "/"]
    return [bwrap, *walls(bwrap, as_root), *placing, *_launch(PROGRAM, ready, user, caps, limits)]


def _bare_command(folder: Path, program: IO[bytes], ready: int, limits: Limits) -> list[str]:
    (folder / "main.py").write_bytes(program.read())
    for package in package_folders():
        (folder / package.name).symlink_to(package)
    caps = [f"AS={limits.memory_bytes}"] if sys.platform == "linux" else []  # macOS refuses this cap
    return _launch(str(folder / "main.py"), ready, 0, caps, limits)


def _launch(path: str, ready: int, user: int, caps: Sequence[str], limits: Limits) -> list[str]:
    launcher = Path(__file__).with_name("sandbox_launcher.py").read_text(encoding="utf-8")
    processor_seconds = math.ceil(limits.seconds) + 5  # ends a loop even if we are killed first
    always = [f"FSIZE={limits.output_bytes}", f"CPU={processor_seconds}", "NOFILE=64", "CORE=0"]
    return [interpreter(), "-S", "-B", "-c", launcher, path, str(ready), str(user), str(limits.seconds), *caps, *always]


def _nameless_file(text: str) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    file.write(text.encode("utf-8", "replace"))
    file.seek(0)
    os.fchmod(file.fileno(), 0o666)  # the sandbox's user may open it again, as /dev/stdin or /dev/stdout
    return file


def _fault(status: int | None, printed: int, errors: IO[bytes], limits: Limits) -> str | None:
    if printed >= limits.output_bytes:
        return f"printed {limits.output_bytes / 2**20:g} MB or more"
    if status is None:
        return f"used more than {limits.seconds:g} s of processor time"
    if status:
        return f"stopped with {_last_line(errors) or f'exit status {status}'}"
    return None


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - 2000))
    return file.read(2000).decode("utf-8", "replace").strip().rpartition("\n")[2][:200]


_LOOK_EVERY = 0.25  # seconds
# The launcher's timer, as the program reports it and as bubblewrap does.
_TIMER_STATUSES = (-signal.SIGPROF, 128 + signal.SIGPROF) if os.name == "posix" else ()


def wait_within(process: subprocess.Popen[bytes], processor_seconds: float, clock_seconds: float) -> int | None:
    """The exit status, or None if it used up its processor time. Raises `TimeoutError` if the clock ran out first."""
    deadline = time.monotonic() + clock_seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = process.wait(_LOOK_EVERY)
            return None if status in _TIMER_STATUSES else status
        if _processor_seconds(process.pid) > processor_seconds + _LOOK_EVERY:  # the margin is for starting up
            return None
    raise TimeoutError


def _processor_seconds(root: int) -> float:
    """Of a process and all below it, since the launcher's timer counts only the first. 0 where there is no /proc."""
    children: defaultdict[int, list[int]] = defaultdict(list)
    ticks: dict[int, int] = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            fields = (path / "stat").read_bytes().rpartition(b")")[2].split()
            children[int(fields[1])].append(int(path.name))
            ticks[int(path.name)] = sum(map(int, fields[11:15]))  # its own, and those of children that have ended
    family = [root]
    for member in family:
        family += children.pop(member, [])
    return sum(ticks.get(member, 0) for member in family) / os.sysconf("SC_CLK_TCK")


PROGRAM = "/program/main.py"
PACKAGES = "/packages"
_OFFERED_PACKAGES = ("numpy", "scipy", "sympy", "mpmath")
# Not the whole of /usr: containers keep projects in /usr/src.
_SYSTEM_LIBRARIES = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")
_SCRATCH_BYTES = 64 << 20


def interpreter() -> str:
    """The Python behind any virtual environment."""
    return os.path.realpath(getattr(sys, "_base_executable", sys.executable))


def package_folders() -> list[Path]:
    """The installed libraries that programs may import, with the shared objects that their wheels bring."""
    specs = [importlib.util.find_spec(name) for name in _OFFERED_PACKAGES]
    folders = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    return [path for folder in folders for path in (folder, folder.with_suffix(".libs")) if path.is_dir()]


@functools.cache
def walls(bwrap: str, as_root: bool) -> tuple[str, ...]:
    """Options that leave no network, no other process, and no file but Python and its libraries."""
    known = subprocess.run([bwrap, "--help"], capture_output=True, text=True, errors="replace", check=False).stdout
    options = ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    options += ["--hostname", "sandbox", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    if as_root:  # the kernel does not cap root's processes, so the launcher becomes somebody else
        options += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        options += ["--unshare-user", *(["--disable-userns"] if "--disable-userns" in known else [])]

    python = Path(interpreter())
    standard_library = Path(sysconfig.get_path("stdlib")).resolve()
    shared = [*_SYSTEM_LIBRARIES, str(python), str(standard_library.parent), str(python.parents[1] / "lib")]
    for path in dict.fromkeys(shared):
        options += _bind(path, path)
    for folder in package_folders():
        options += _bind(str(folder), f"{PACKAGES}/{folder.name}")

    options += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    for scratch in ("/tmp", "/dev/shm"):  # multiprocessing keeps its locks in the second
        if "--size" in known:
            options += ["--perms", "1777", "--size", str(_SCRATCH_BYTES), "--tmpfs", scratch]
        else:  # before bubblewrap 0.7 a scratch folder has no cap, so it stays read-only
            options += ["--dir", scratch]
    return (*options, "--remount-ro", "/dev", "--dir", str(Path(PROGRAM).parent), "--chdir", "/tmp")


def _bind(source: str, target: str) -> list[str]:
    # Left to itself, bubblewrap makes the parents readable by their owner alone.
    return ["--dir", str(Path(target).parent), "--ro-bind-try", source, target]
