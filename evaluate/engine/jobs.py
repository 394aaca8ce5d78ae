"""Jobs are plain data, so that a dry run, a resumed run and a cluster need no special cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..records import DEFAULT_MAX_TOKENS, Prompt, Reply, Task


@dataclass(frozen=True)
class Call:
    """One paid request. Its outcome is a `Reply` or a `Failure`, perhaps after some `Wasted` ones."""

    model: str
    prompt: Prompt
    max_tokens: int = DEFAULT_MAX_TOKENS
    params: Mapping[str, Any] = field(default_factory=dict)
    preferred_params: Mapping[str, Any] = field(default_factory=dict)  # sent only where the model takes them
    # For an embedded model, which cannot follow a format: the only replies that it may give.
    allowed_replies: tuple[str, ...] = ()
    # Tells apart calls that send the same request, such as two samples, and is the same in every command.
    key: str = ""
    optional: bool = False  # if its model cannot be used at all, the call fails and nothing stops


@dataclass(frozen=True)
class Wasted:
    """A reply that was paid for but is no answer, such as one that the server broke off. The call goes on."""

    reply: Reply


Job = Call | Task


class Errand(Protocol):
    """One unit of a stage's work, such as the marking of one reply."""

    def needs(self) -> Sequence[Job]:
        """The jobs to run next, or none. Asked again once all of them have an outcome. It saves nothing."""

    def receive(self, job: Job, outcome: Any) -> None:
        """Take one job's outcome as it arrives, and save it if it was paid for."""

    def finish(self) -> Sequence["Errand"]:
        """Save the result, once nothing more is needed. Returns the errands that follow from it."""
        return ()
