"""When judges lack their keys: the same command, with judges that the keys at hand can call."""

import contextlib
import shlex
from collections.abc import Iterator, Sequence

from ..errors import InputError, UnusableError
from ..settings import Settings


@contextlib.contextmanager
def suggesting(settings: Settings, *roles: str) -> Iterator[None]:
    """`roles` are the judges that the command calls: "verifiers", "critics" or both."""
    try:
        yield
    except UnusableError as error:
        from ..llm.routes import suggest_judges

        words = list(settings.typed)
        judges = suggest_judges(settings, settings.models or ())
        lacking = [role for role in roles if not roles[1:] or set(error.models) & set(getattr(settings, role))]
        if not judges or not lacking:
            raise
        for role in lacking:
            words = [*_without(words, f"--{role}"), f"--{role}", *getattr(judges, role)]
        raise InputError(f"{error}\nWith the keys that are set, this runs:\n  {shlex.join(words)}") from None


def _without(words: Sequence[str], flag: str) -> Iterator[str]:
    last_flag = ""
    for word in words:
        last_flag = word.partition("=")[0] if word.startswith("--") else last_flag
        if last_flag != flag:
            yield word
