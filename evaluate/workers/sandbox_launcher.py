"""The first code inside the sandbox: give up root, set the caps, report, and run the program.

It is passed to a bare interpreter as text, so it imports nothing from this package.
"""

import os
import resource
import signal
import site
import sys


def launch(path: str, ready: int, user: int, seconds: float, caps: list[str]) -> None:
    with open(path, "rb") as file:  # noqa: PTH123 - importing pathlib would double the time to start
        source = file.read()
    if user:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    for cap in caps:
        name, wanted = cap.split("=")
        kind = getattr(resource, f"RLIMIT_{name}")
        ceiling = resource.getrlimit(kind)[1]
        value = int(wanted) if ceiling == resource.RLIM_INFINITY else min(int(wanted), ceiling)
        resource.setrlimit(kind, (value, value))
    site.setquit()  # programs call `exit()`
    program = type(sys)("__main__")
    program.__file__ = path
    sys.modules["__main__"], sys.argv = program, [path]
    os.write(ready, b"!")
    os.close(ready)
    signal.setitimer(signal.ITIMER_PROF, seconds)  # counts processor time, and ends the process
    exec(compile(source, path, "exec"), vars(program))  # noqa: S102


if __name__ == "__main__":
    launch(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]), sys.argv[5:])
