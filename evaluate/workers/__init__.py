"""Where work runs that must not block the event loop: a process pool, a sandbox for programs, and Ray."""
