"""Sorts a failed call by what should happen next. LiteLLM's exception types alone do not tell."""

import email.utils
import enum
import math
import re
import time
from dataclasses import dataclass

from ..redaction import redact
from .records import Reply


class Fault(enum.Enum):
    TRANSIENT = "a temporary fault"
    THROTTLED = "throttled"
    LOST = "the worker was lost"
    BAD_KEY = "the key was refused"
    UNKNOWN_MODEL = "the model was not found"
    NO_QUOTA = "the quota or credit is used up"
    BAD_SETTING = "a setting was refused"
    TOO_LONG = "too long for the model"
    FILTERED = "stopped by a content filter"
    REJECTED = "the request was rejected"


@dataclass
class CallError(Exception):
    """A call that gave no reply. The message holds no key."""

    fault: Fault
    message: str
    retry_after: float | None = None
    paid: Reply | None = None

    def __post_init__(self) -> None:
        self.args = (self.fault, self.message, self.retry_after, self.paid)  # so that it pickles

    def __str__(self) -> str:
        return f"{self.fault.value}: {self.message}"


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_NO_QUOTA = _any_of(
    "insufficient[_ ](quota|balance|credit|funds)",
    "credit balance",
    "exceeded your current quota",
    "quota (is |has been )?(exhausted|used up)",
    "(exhausted|out of) (your )?(quota|credits?)",
    "billing[_ ]hard[_ ]limit",
    "budget has been exceeded",
    "arrearage",
    "余额不足|欠费",
)
# Gemini words a limit per minute as an exceeded quota, and tells them apart only in the details.
_SHORT_LIMIT = _any_of("per ?min", r"retry in [\d.]+m?s", "retryDelay")
_DAILY_LIMIT = _any_of("PerDay", r"limit: 0\b")
_BAD_KEY = _any_of("api[_ -]key[_ ](is )?(not valid|invalid|expired)", "(invalid|incorrect)[_ ](x-)?api[_ -]key")
_UNKNOWN_MODEL = _any_of(
    "model_not_found",
    r"model\b.{0,100}(does not exist|not found|not exist)",
    "(invalid|unknown|no such) model",
)
_TOO_LONG = _any_of(
    "context[_ ](length|window|size|limit)",
    "max_model_len",
    "(prompt|input|request|question) (is )?too long",
    "input token count",
    "range of input length",
    r"max_(completion_|new_)?tokens.{0,80}(too large|must be (<=|less)|\[1, ?\d+\]|> ?\d+)",
)
_FILTERED = _any_of(
    "content[_ ]?(filter|policy|management policy|exists risk)",
    "safety system",
    "input was flagged",
    "data_?inspection_?failed",
    "inappropriate content",
    "considered high risk",
    "敏感内容",
)
_STATED_DELAY = re.compile(r"(?:retry|try again) in ([\d.]+) ?s\b|retryDelay\W+([\d.]+)s", re.IGNORECASE)
_LIBRARY_PREFIX = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)\w*(?:: | - ))+")
_LONGEST_MESSAGE = 600


def classify(error: Exception) -> CallError:
    text = redact(str(error).partition("Traceback (most recent call last)")[0])
    message = " ".join(_LIBRARY_PREFIX.sub("", text).split())[:_LONGEST_MESSAGE] or type(error).__name__
    kinds = {kind.__name__ for kind in type(error).__mro__}
    status = getattr(error, "status_code", None)
    fault = _fault(status if isinstance(status, int) else 0, kinds, text)
    if isinstance(status, int) and 400 <= status < 500:
        message = f"HTTP {status}, {message}"
    return CallError(fault, message, _retry_after(error, text))


def _fault(status: int, kinds: set[str], text: str) -> Fault:
    if "UnsupportedParamsError" in kinds:
        return Fault.BAD_SETTING
    if not 400 <= status < 500 or status in (408, 409, 425, 499):
        return Fault.THROTTLED if status == 529 else Fault.TRANSIENT
    if status == 402 or (_NO_QUOTA.search(text) and (_DAILY_LIMIT.search(text) or not _SHORT_LIMIT.search(text))):
        return Fault.NO_QUOTA
    if status == 429:
        return Fault.THROTTLED
    if "ContentPolicyViolationError" in kinds or _FILTERED.search(text):
        return Fault.FILTERED
    if status == 401 or _BAD_KEY.search(text):
        return Fault.BAD_KEY
    if status == 404 or _UNKNOWN_MODEL.search(text):
        return Fault.UNKNOWN_MODEL
    if "ContextWindowExceededError" in kinds or _TOO_LONG.search(text):
        return Fault.TOO_LONG
    return Fault.REJECTED


def _retry_after(error: Exception, text: str) -> float | None:
    response = getattr(error, "response", None)
    found = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None) or {}
    headers = {name.lower(): value for name, value in found.items()}
    stated = _STATED_DELAY.search(text)
    value = headers.get("retry-after") or (stated and (stated[1] or stated[2]))
    if not value:
        return None
    try:
        seconds = float(value)
    except ValueError:
        date = email.utils.parsedate_tz(value)
        seconds = email.utils.mktime_tz(date) - time.time() if date else math.nan
    return max(0.0, seconds) if math.isfinite(seconds) else None
