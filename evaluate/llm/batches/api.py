"""What every provider's batch API can do, and the HTTP that they share. Nothing here is retried."""

import abc
import asyncio
import contextlib
import re
import tempfile
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

import httpx
from pydantic import TypeAdapter

from ...errors import InputError
from ...files.storage import parse_json
from ...records import Reply
from ...redaction import redact
from ..client import Request
from ..faults import CallError, Fault, read_error
from ..routes import Route

Result = Reply | CallError
_TIME = TypeAdapter(datetime)
_SECONDS = 600.0  # of silence, not of a whole transfer
_CHUNK_BYTES = 1 << 20
_CLOCKS_DIFFER_SECONDS = 24 * 3600
_UNSURE_STATUSES = (408, 409, 499)
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.UnsupportedProtocol)
_MISREADINGS = (ValueError, LookupError, TypeError, AttributeError)
_QUEUE_FULL = re.compile(r"token_limit_exceeded|enqueued token", re.IGNORECASE)
_NO_BATCHES = re.compile(r"model_not_found|not supported by the batch api|invalid_deployment_type", re.IGNORECASE)


class BatchError(Exception):
    """A request to a batch API that failed, or a batch that failed as a whole."""

    def __init__(self, error: CallError, status: int = 0, text: str = "", *, refused: bool = False) -> None:
        super().__init__(str(error))
        self.error, self.status = error, status
        self.refused = refused  # the provider is known not to have acted on the request
        is_crowded = status == 429 and error.fault is not Fault.NO_QUOTA
        self.is_too_much = status == 413 or is_crowded or bool(_QUEUE_FULL.search(text))
        self.is_unoffered = status in (404, 405, 501) or bool(_NO_BATCHES.search(text))

    @classmethod
    def of_response(cls, status: int, text: str, headers: Mapping[str, str]) -> "BatchError":
        refused = (status < 500 and status not in _UNSURE_STATUSES) or status == 501
        return cls(read_error(status, text, headers), status, text, refused=refused)

    @classmethod
    def passing(cls, message: str, *, refused: bool = False) -> "BatchError":
        return cls(CallError(Fault.TRANSIENT, redact(message)), refused=refused)

    @property
    def may_pass(self) -> bool:
        return self.status != 501 and self.error.fault in (Fault.TRANSIENT, Fault.THROTTLED)


@dataclass(frozen=True)
class Submission:
    """What is known of a batch before the provider has named it."""

    name: str  # ours; every row's id starts with it
    size: int
    at: float
    file_id: str | None = None


@dataclass(frozen=True)
class Status:
    state: str  # the provider's word, in lower case
    ended: bool
    answered: int = 0
    results: tuple[str, ...] = ()  # paths to download; the first has the answered rows
    error: BatchError | None = None
    accepted: bool = True  # it has passed the provider's checks
    cancelled: bool = False

    def __str__(self) -> str:
        return self.state.replace("_", " ") + (f", {self.answered:,} answered" if self.answered else "")


@dataclass(frozen=True)
class Search:
    id: str | None = None
    unsure: bool = False  # a batch that may be ours cannot be told from others yet


class BatchApi(abc.ABC):
    """Every method that talks to the provider raises `BatchError`."""

    most_rows: int
    most_bytes: int

    def __init__(self, route: Route, url: str, headers: Mapping[str, str]) -> None:
        self.route, self.url = route, url.rstrip("/")
        self._headers = {**headers, **route.params.get("extra_headers", {})}
        try:  # where its batches are, without any credentials
            self.endpoint = redact(str(httpx.URL(self.url).copy_with(userinfo=b"", query=None)))
        except httpx.InvalidURL as error:
            raise InputError(f"The base URL of {route.name} is not one ({error}). Correct it.") from None

    @abc.abstractmethod
    def row(self, custom_id: str, request: Request) -> dict[str, Any]:
        """Raises `CallError` for a setting that the model refuses."""

    @abc.abstractmethod
    def read(self, row: Mapping[str, Any]) -> tuple[str, Result]: ...

    async def upload(self, name: str, rows: IO[bytes]) -> str | None:
        """The file's id, where the rows go ahead of the batch. An upload costs nothing."""
        return None

    @abc.abstractmethod
    async def submit(self, submission: Submission, rows: IO[bytes]) -> str:
        """Buy the batch, and return its id."""

    @abc.abstractmethod
    async def find(self, submission: Submission, others: Collection[str]) -> Search:
        """Look for a batch whose id never reached us. `others` are ids that it cannot have."""

    @abc.abstractmethod
    async def look(self, batch_id: str) -> Status: ...

    @abc.abstractmethod
    async def cancel(self, batch_id: str) -> None: ...

    async def discard(self, file_id: str) -> None:  # noqa: B027 - only some providers keep an upload for long
        """Delete an upload that has served."""

    async def download(self, status: Status) -> list[tuple[str, Result]]:
        """Every row of an ended batch, by its id. To take a lost row for an unanswered one would buy it again."""
        files = [await self._download(path) for path in status.results]
        if (count := len(files[0]) if files else 0) < status.answered:
            raise BatchError.passing(f"its results hold {count} of the {status.answered} replies that it counts")
        return [row for rows in files for row in rows if row]

    async def _download(self, path: str) -> list[tuple[str, Result] | None]:
        """One garbled row, which is None, must not hold back the others. A file that is cut off or foreign fails."""
        rows: list[tuple[str, Result] | None] = []
        with tempfile.TemporaryFile() as file:
            async with self._exchange("GET", path) as response:
                async for chunk in response.aiter_bytes():
                    file.write(chunk)
            file.seek(0)
            for line in filter(bytes.strip, file):
                try:
                    rows.append(self.read(parse_json(line)))
                except _MISREADINGS:
                    if not line.endswith(b"\n"):
                        raise self._foreign() from None
                    rows.append(None)
                await asyncio.sleep(0)
        if rows and not any(rows):
            raise self._foreign()
        return rows

    @contextlib.asynccontextmanager
    async def _ask(self, method: str, path: str, **options: Any) -> AsyncIterator[Any]:
        """The answer's JSON. If the block does not find what it expects there, the request has failed."""
        async with self._exchange(method, path, **options) as response:
            yield parse_json(await response.aread() or b"{}")

    @contextlib.asynccontextmanager
    async def _exchange(self, method: str, path: str, **options: Any) -> AsyncIterator[httpx.Response]:
        url = path if "://" in path else self.url + path
        client = httpx.AsyncClient(
            timeout=httpx.Timeout(_SECONDS, connect=30),
            verify=_certificates(),
            follow_redirects=method == "GET",
            event_hooks={"request": [self._sign]},
        )
        try:
            async with client, client.stream(method, url, **options) as response:
                if not response.is_success:
                    await response.aread()
                    raise BatchError.of_response(response.status_code, response.text, response.headers)
                try:
                    yield response
                except _MISREADINGS:
                    raise self._foreign() from None
        except (UnicodeError, httpx.LocalProtocolError):
            raise BatchError(CallError(Fault.BAD_KEY, "it holds an unsendable character"), refused=True) from None
        except httpx.HTTPError as error:
            unsent = isinstance(error, _UNSENT)
            raise BatchError.passing(
                f"{type(error).__name__} at {self.endpoint} {error}".strip(), refused=unsent
            ) from None

    async def _sign(self, request: httpx.Request) -> None:
        """A download may be redirected to another host, which is not to see the key."""
        home = httpx.URL(self.url)
        if (request.url.scheme, request.url.netloc) == (home.scheme, home.netloc):
            request.headers.update(self._headers)
        else:
            for name in self._headers:
                request.headers.pop(name, None)

    def _foreign(self) -> BatchError:
        return BatchError.passing(f"{self.endpoint} did not answer in its batch API's format")


def is_long_before(created: int | str, submission: Submission) -> bool:
    """Whether a list that has the newest batches first need be read no further."""
    return _TIME.validate_python(created).timestamp() < submission.at - _CLOCKS_DIFFER_SECONDS


async def chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    file.seek(0)
    while chunk := file.read(_CHUNK_BYTES):
        yield chunk


def _certificates() -> Any:
    """Those of plain calls, which heed SSL_VERIFY and SSL_CERT_FILE."""
    from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

    return get_ssl_configuration()
