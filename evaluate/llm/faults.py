"""The kinds of failed call, and how a provider's error is sorted: by its status and its codes, then by its words.

Whatever is not recognised is `REJECTED` or `TRANSIENT`, and neither becomes a score.
"""

import contextlib
import email.utils
import enum
import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..records import Reply
from ..redaction import redact
from .tokens import read_limits

# Counts, times and request ids, which differ between two rejections for the same reason.
_PARTICULARS = re.compile(r"[\w.:-]*\d[\w.:-]*", re.ASCII)


class Fault(enum.Enum):
    TRANSIENT = "a temporary fault"
    THROTTLED = "throttled"
    LOST = "the worker was lost"
    EMPTY = "the reply was empty"
    ONLY_THINKING = "the reply ended with all of its text in the thinking field"
    BAD_KEY = "the key was refused"
    UNKNOWN_MODEL = "the model was not found"
    NO_QUOTA = "the quota or credit is used up"
    BAD_SETTING = "a setting was refused"
    OVER_LIMIT = "over the server's limit"  # `max_tokens` is fitted; the question is not at fault
    TOO_LONG = "too long for the model"  # `max_tokens` is fitted, and it is a refusal if that cannot help
    FILTERED = "stopped by a content filter"
    REJECTED = "the request was rejected"


TOO_MANY_TOKENS = (Fault.TOO_LONG, Fault.OVER_LIMIT)
REFUSALS = (*TOO_MANY_TOKENS, Fault.FILTERED, Fault.REJECTED, Fault.ONLY_THINKING)  # a retry would fare the same


class CallFailed(Exception):
    """`generate` has given up on a call. Its question is missing until a later command succeeds."""

    def __init__(self, reason: str, *, unusable: bool = False) -> None:
        super().__init__(reason)
        self.unusable = unusable  # an optional call's model cannot be used for it at all


class Stopped(Exception):
    """The call was not made: this is a dry run, or its model or the whole command has stopped."""


@dataclass
class CallError(Exception):
    """One attempt at a call that gave no reply. The message holds no key."""

    fault: Fault
    message: str
    retry_after: float | None = None
    paid: Reply | None = None
    maybe_billed: bool = False  # the model may have worked, but no count of its tokens came
    rate_limits: Mapping[str, str] = field(default_factory=dict)  # the response's headers about them
    dropped: tuple[str, ...] = ()  # settings that LiteLLM would have left out of the request

    def __post_init__(self) -> None:
        self.args = (self.fault, self.message)  # so that it pickles; the other fields go as its state

    def __str__(self) -> str:
        return f"{self.fault.value}: {self.message}"

    @property
    def kind(self) -> str:
        """The same for two questions that were rejected for the same reason."""
        return _PARTICULARS.sub("#", str(self))


# Providers' codes, in lower case and without punctuation. A `*` stands for any letters.
_CODES = {
    Fault.NO_QUOTA: """
        insufficientquota creditbalanceexhausted billinghardlimitreached billingnotactive usagelimitreached
        billingerror enforcedspendlimitreached exceededcurrentquotaerror insufficientbalance*
        arrearage allocationquotafreetieronly *overdue* commoditynotpurchased invalidsubscription
        setlimitexceeded budgetexceeded insufficientuserquota preconsumetokenquotafailed
        1113 1304 1308 1309 1310
    """,
    Fault.THROTTLED: """
        overloadederror engineoverloadederror serverisoverloaded slowdown throttling throttlingexception
        throttlingratequota throttlingburstrate limitrequests limitburstrate 1302 1303 1305
    """,
    Fault.BAD_KEY: """
        invalidapikey apikeyinvalid authenticationerror invalidauthenticationerror accountdeactivated accessterminated
        consumersuspended unsupportedcountryregionterritory 1110 1111 1112 1121
    """,
    Fault.UNKNOWN_MODEL: "modelnotfound deploymentnotfound modeldecommissioned 1211",
    Fault.BAD_SETTING: "unsupportedparameter unsupportedvalue unknownparameter",
    Fault.TOO_LONG: "contextlengthexceeded exceedcontextsizeerror outofcontexterror 1261",
    Fault.FILTERED: """
        contentfilter contentfiltered *policyviolation invalidprompt moderationblocked biopolicy cyberpolicy
        datainspectionfailed *sensitivecontentdetected* *riskdetection sensitivewordsdetected promptblocked
        censorshipblocked prohibitedcontent newsensitive 1301
    """,
    Fault.TRANSIENT: "contentfiltererror contentsecuritydetectionerror 1120 1234",
}
CODES = {fault: re.compile("|".join(codes.replace("*", ".*").split())) for fault, codes in _CODES.items()}
CODE_IN_WORDS = re.compile(r"(?:in|out)put (new_sensitive)")  # MiniMax
# The numbers are Z.ai's. Others use them for other things, so they count only with a status that Z.ai sends.
NUMBERED_STATUSES = (0, 400, 429)
# For an error inside a response whose status was 200.
STATUS_OF_CODE = {"invalidrequesterror": 400, "badrequesterror": 400, "ratelimiterror": 429, "ratelimitexceeded": 429}


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


NO_QUOTA = _any_of(
    r"insufficient[_ ](\w+ )?(quota|balance|credit|funds)",
    r"(balance|credits?) (is |are |has been |have been )?(too low|insufficient|not enough|depleted|exhausted)",
    "quota (is |has been )?(exhausted|used up)",
    "(exhausted|out of|no|used all available) (your )?(quota|credits?)",
    "(spend(ing)?|billing|api usage|credit)[_ ](hard[_ ])?(limit|cap)",
    "usage limit for this billing|can only afford|key with a higher limit",
    "(budget has been|key limit|free allocated quota) exceeded",
    "in arrears|overdue|(credit balance|free tier of the model).{0,20}(low|exhausted)",
    "(余额|额度)(不足|已?用[尽完])|欠费",
)
# OpenAI says this of an empty account, and Google and DashScope of a limit per minute.
CURRENT_QUOTA = _any_of("exceeded your current quota")
SHORT_LIMIT = _any_of("per[ -]?(min|sec)", r"\b[TR]PM\b", "#token-limit", "^allocated quota", "负载已饱和")
LONG_LIMIT = _any_of(
    "per[ -]?(day|week|month)",
    r"\b[TR]PD\b",
    r"(daily|weekly|monthly) (\w+ ){0,2}(limit|quota)",
    "(hour|week|month) allocated quota",
    r"limit: 0\b",
)
NEVER_FITS = _any_of("request too large for")
BAD_KEY = _any_of(
    "api[_ -]key[_ ](is )?(not valid|invalid|expired)",
    "(invalid|incorrect)[_ ](x-)?api[_ -]key",
    r"\b(account|organi[sz]ation|key|access|user|project)\b.{0,60}(suspended|terminated|deactivated|disabled|banned)",
    "access has been restricted",
    "reported as leaked|location is not supported|账[户号].{0,20}(封禁|锁定|停用)",
)
UNKNOWN_MODEL = _any_of(
    r"model\b.{0,100}(does not exist|not found|not exist|no longer available)",
    "(invalid|unknown|no such|not a valid) model",
)
NO_PICTURES = _any_of(
    "image input is not supported",
    "support image input",
    "not a multimodal model",
    "image_url is only supported",
    "unknown variant .?image_url",
    r"not support (\w+ )?(images?|vision|multimodal)",
    "at most 0 image",
)
ONLY_STREAMS = _any_of("for non-streaming calls", "only supports? stream", "streaming is required", "support http call")
TOO_LONG = _any_of(
    "context[_ ](length|window|size|limit)",
    "max_model_len|max_seq_len|maximum (model|prompt|input) length|model (token limit|max length)",
    "(prompt|input|request|question) (token )?(length )?(is )?too long",
    "input tokens exceed|current length is .* while limit is",
    "(input|prompt) (token count|length|exceeds max length)",
    "reduce the length of the messages",
    r"`inputs` (tokens|must have)",
    "prompt ?超长|上下文长度",
)
FILTERED = _any_of(
    "content[_ ]?(filter|policy|management policy|exists risk|moderation)",
    "safety (system|reasons)|blocked (by|due to) (the |our )?(safety|moderation|guardrail)",
    "(input|prompt|content) was flagged",
    "violates (our )?usage (guidelines|polic)",
    "data_?inspection_?failed",
    "(inappropriate|sensitive|prohibited)[_ ](content|information)",
    "considered high risk",
    "敏感(内容|信息|词)|内容(不合规|违规)|审核(不|未)通过",
)
_FILTER = "(filter|moderation|inspection|safety (system|check)|guardrail|审核)"
_FAILED = "timed? ?out|(internal|service|server) error|超时"
FILTER_IS_DOWN = _any_of(
    f"{_FILTER}[^.:]{{0,40}}({_FAILED}|unavailable|not available|unreachable|is down|服务异常|不可用)",
    f"({_FAILED}|(unable to|failed to|could not) (reach|call|run|connect|contact|download)).{{0,60}}{_FILTER}",
    f"{_FILTER}(ing)? (service|system|request) (error|fail)",
    "contents are not filtered",
)
PASSING = _any_of("(try again|retry) later", "timed out", "temporarily", "稍后[再重]试")
# OpenAI answers so, and bills, when the thinking used up `max_tokens`.
RAN_OUT = _any_of("could not finish the message because max_tokens")


_CODE_FIELDS = ("code", "type", "status", "reason", "error_code", "error_type")
_MESSAGE_FIELDS = ("message", "msg", "status_msg", "detail", "error", "raw")
_PASSING_STATUSES = (408, 409, 424, 425, 499)
_THROTTLING_STATUSES = (429, 498, 529)
_GATEWAY_TIME_OUTS = (504, 524)
_STATED_DELAY = re.compile(r"(?:retry|try again) (?:in|after) ((?:[\d.]+ ?(?:ms|h|m|s))+)|retryDelay\W+([\d.]+s)", re.I)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_LIBRARY_PREFIX = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)\w*(?:: | - ))+")
_LONGEST_MESSAGE, _LONGEST_TEXT = 600, 8000


@dataclass(frozen=True)
class _Error:
    status: int  # 0 when there is none
    codes: tuple[str, ...]
    message: str
    text: str  # the whole body
    delay: float | None
    server: str


def read_error(status: int, body: Any, headers: Mapping[str, str] | None = None, server: str = "") -> CallError:
    """What an error body means, as text or parsed. `server` is the provider's name or its URL."""
    text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, default=str)
    fields = list(_fields("message", body))
    fields += [("code", code) for code in CODE_IN_WORDS.findall(text)]
    codes = tuple(re.sub("[^a-z0-9]", "", str(value).lower()) for name, value in fields if name in _CODE_FIELDS)
    said = dict.fromkeys(value for name, value in fields if isinstance(value, str) and _is_message(name, value))
    message = " ".join(redact(": ".join(filter(None, said)) or text).split())
    shown = f"HTTP {status}, " if status >= 400 else ""
    status = status if status >= 400 else _status_within(codes)
    text = text[:_LONGEST_TEXT]
    delay = _retry_after(headers or {}, text)
    fault = _fault(_Error(status, codes, message[:_LONGEST_TEXT], text, delay, server))
    cure = " (--stream may be what it needs)" if ONLY_STREAMS.search(text) else ""
    message = f"{shown}{message[:_LONGEST_MESSAGE] or 'with no message'}{cure}"
    return CallError(fault, message, delay, maybe_billed=status in _GATEWAY_TIME_OUTS)


def classify(error: BaseException) -> CallError:
    """What an exception means, where the server's own response is not at hand."""
    text = _LIBRARY_PREFIX.sub("", str(error).partition("Traceback (most recent call last)")[0]) or type(error).__name__
    text = re.sub(" ssl:<[^>]*>", "", text)
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if "UnsupportedParamsError" in kinds:
        return CallError(Fault.BAD_SETTING, " ".join(redact(text).split())[:_LONGEST_MESSAGE])
    response, body = getattr(error, "response", None), getattr(error, "body", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None)
    own = {"ContentPolicyViolationError": "content_filter", "ContextWindowExceededError": "context_length_exceeded"}
    codes = [{"code": code} for kind, code in own.items() if kind in kinds]
    # LiteLLM makes up a 500 for whatever goes wrong on this side.
    status = status if isinstance(status, int) and status != 500 else 0
    return read_error(status, [body if isinstance(body, Mapping) and body else text, *codes], headers)


def _fields(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Every named value, also in the JSON text in which a gateway passes on another server's error."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, Mapping | list):
        children = value.items() if isinstance(value, Mapping) else ((name, item) for item in value)
        for child_name, child in children if depth < 8 else ():
            if child_name != "input":  # a validator's echo of the question
                yield from _fields(child_name, child, depth + 1)
    elif value is not None:
        yield name, value


def _is_message(name: str, value: str) -> bool:
    return name in _MESSAGE_FIELDS or (name == "param" and " " in value)  # where Xiaomi puts it


def _status_within(codes: tuple[str, ...]) -> int:
    stated = (int(code) if re.fullmatch(r"[45]\d\d", code) else STATUS_OF_CODE.get(code) for code in codes)
    return next(filter(None, stated), 0)


def _fault(error: _Error) -> Fault:
    coded = _by_code(error)
    if error.status == 402:
        return Fault.NO_QUOTA
    if error.status in (413, 429) and NEVER_FITS.search(error.message) and "Limit 0" not in error.message:
        return Fault.OVER_LIMIT
    if error.status in _THROTTLING_STATUSES or coded in (Fault.NO_QUOTA, Fault.THROTTLED):
        return coded if coded is Fault.BAD_KEY else Fault.NO_QUOTA if _is_used_up(error, coded) else Fault.THROTTLED
    if error.status != 401 and FILTER_IS_DOWN.search(error.message):
        return Fault.TRANSIENT
    if NO_PICTURES.search(error.message):
        return Fault.REJECTED
    if error.status >= 500 or error.status in _PASSING_STATUSES:
        # Some gateways pass on a rejection as a 500. Words alone do not make it a refusal.
        limits = read_limits(error.message)
        if limits.context or limits.output:
            return Fault.OVER_LIMIT
        return Fault.FILTERED if coded is Fault.FILTERED and error.status == 500 else Fault.TRANSIENT
    return coded or _by_words(error)


def _by_code(error: _Error) -> Fault | None:
    codes = (code for code in error.codes if not code.isdigit() or error.status in NUMBERED_STATUSES)
    return next((fault for code in codes for fault, known in CODES.items() if known.fullmatch(code)), None)


def _is_used_up(error: _Error, coded: Fault | None) -> bool:
    """Whether waiting some minutes would be in vain."""
    if LONG_LIMIT.search(error.text):
        is_rolling = "ratelimitexceeded" in error.codes and (error.delay or math.inf) <= 60  # OpenAI's and Groq's day
        return not is_rolling
    if SHORT_LIMIT.search(error.message) or coded is Fault.THROTTLED:
        return False
    if NO_QUOTA.search(error.message):
        return True
    if "resourceexhausted" in error.codes or ("dashscope" in error.server and "insufficientquota" in error.codes):
        return False
    return coded is Fault.NO_QUOTA or bool(CURRENT_QUOTA.search(error.message) and not error.delay)


def _by_words(error: _Error) -> Fault:
    message = error.message
    if NO_QUOTA.search(message):
        return Fault.NO_QUOTA
    if error.status == 401 or BAD_KEY.search(message):
        return Fault.BAD_KEY
    if FILTERED.search(message):
        return Fault.FILTERED
    if error.status == 404 or UNKNOWN_MODEL.search(message):
        return Fault.UNKNOWN_MODEL
    if TOO_LONG.search(message):
        return Fault.TOO_LONG
    if ONLY_STREAMS.search(message):
        return Fault.BAD_SETTING
    if read_limits(message).blames_limit:
        return Fault.OVER_LIMIT
    return Fault.TRANSIENT if not error.status or PASSING.search(message) else Fault.REJECTED


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    named = {name.lower(): value for name, value in headers.items()}
    value, seconds = named.get("retry-after"), math.nan
    if re.fullmatch(r"\d{1,12}(\.\d+)?", milliseconds := named.get("retry-after-ms", "").strip()):  # Azure's, and finer
        return float(milliseconds) / 1000
    with contextlib.suppress(ValueError, OverflowError):
        if value and (date := email.utils.parsedate_tz(value)):
            seconds = email.utils.mktime_tz(date) - time.time()
        elif value:
            seconds = float(value)
        elif stated := _STATED_DELAY.search(text):
            spans = re.findall(r"([\d.]+) ?(ms|h|m|s)", (stated[1] or stated[2]).lower())
            seconds = sum(float(number) * _SECONDS[unit] for number, unit in spans)
    return max(0.0, seconds) if math.isfinite(seconds) else None
