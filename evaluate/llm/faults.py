"""The kinds of failed call, each named for what should happen next."""

import enum
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..records import Reply

# Counts, times and request ids, which differ between two rejections for the same reason.
_PARTICULARS = re.compile(r"[\w.:-]*\d[\w.:-]*", re.ASCII)


class Fault(enum.Enum):
    TRANSIENT = "a temporary fault"
    THROTTLED = "throttled"
    LOST = "the worker was lost"
    EMPTY = "the reply was empty"  # tried again, and a refusal if it stays so
    BAD_KEY = "the key was refused"
    UNKNOWN_MODEL = "the model was not found"
    NO_QUOTA = "the quota or credit is used up"
    BAD_SETTING = "a setting was refused"
    OVER_LIMIT = "over the server's limit"  # `max_tokens` is fitted; the question is not at fault
    TOO_LONG = "too long for the model"  # `max_tokens` is fitted, and it is a refusal if that cannot help
    FILTERED = "stopped by a content filter"
    REJECTED = "the request was rejected"


@dataclass
class CallError(Exception):
    """A call that gave no reply. The message holds no key."""

    fault: Fault
    message: str
    retry_after: float | None = None
    paid: Reply | None = None
    maybe_billed: bool = False  # the model may have worked, but no count of its tokens came
    rate_limits: Mapping[str, str] = field(default_factory=dict)  # the response's headers about them

    def __post_init__(self) -> None:
        self.args = (self.fault, self.message)  # so that it pickles; the other fields go as its state

    def __str__(self) -> str:
        return f"{self.fault.value}: {self.message}"

    @property
    def kind(self) -> str:
        """The same for two questions that were rejected for the same reason."""
        return _PARTICULARS.sub("#", str(self))
