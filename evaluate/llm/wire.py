"""Listens to what the server itself sends during a call.

LiteLLM drops an error's code, and reports any ending that it does not know as "stop".
"""

import contextlib
import functools
import json
import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from .library import litellm

_LAST_EVENTS = 8  # a stream says how it ended, and what it used, in its last few


@dataclass
class Wire:
    """The last response of one call. It stays empty for a provider that is Python code."""

    once: bool = False  # no request may be repeated
    check: Callable[[bytes], object] | None = None  # sees a request's body first, and may raise
    rejection: Exception | None = None  # what `check` raised
    url: Any = None
    sent: bool = False  # a connection was made
    failure: Exception | None = None  # why no response came
    status: int = 0
    headers: Any = field(default_factory=dict)
    chunks: list[bytes] = field(default_factory=list)
    broken: bool = False  # the connection failed inside the body

    @functools.cached_property
    def text(self) -> str:
        import httpx

        content = b"".join(self.chunks)
        if "content-encoding" in self.headers:
            with contextlib.suppress(httpx.DecodingError):
                content = httpx.Response(self.status, headers=self.headers, content=content).content
        return content.decode(errors="replace")

    @functools.cached_property
    def is_stream(self) -> bool:
        return not self.text.lstrip().startswith("{") and "data:" in self.text

    @functools.cached_property
    def events(self) -> list[dict[str, Any]]:
        """The body, or a stream's first and last events."""
        texts = [self.text]
        if self.is_stream:
            texts = [line[5:] for line in self.text.split("\n") if line.startswith("data:")]
            del texts[1:-_LAST_EVENTS]
        events = []
        for text in texts:
            with contextlib.suppress(ValueError, RecursionError):
                events.append(json.loads(text))
        return [event for event in events if isinstance(event, dict)]

    def streamed_chunks(self) -> list[Any]:
        """The content of a chat stream that sends it as lists of chunks, of which LiteLLM drops the thinking."""
        contents: list[Any] = []
        for line in self.text.split("\n") if self.is_stream and re.search(r'"content":\s*\[', self.text) else ():
            with contextlib.suppress(ValueError, LookupError, TypeError):
                content = json.loads(line.removeprefix("data:"))["choices"][0]["delta"]["content"]
                contents += content if isinstance(content, list) else [content]
        return contents

    @property
    def rate_limits(self) -> dict[str, str]:
        return {name: value for name, value in self.headers.items() if "ratelimit" in name}

    @property
    def is_whole(self) -> bool:
        return not self.is_stream or self.text.rstrip().endswith("[DONE]")


_current: ContextVar[Wire | None] = ContextVar("wire", default=None)


@contextlib.contextmanager
def listening(once: bool, check: Callable[[bytes], object] | None) -> Iterator[Wire]:
    _tap_transport()
    wire = Wire(once, check)
    token = _current.set(wire)
    try:
        yield wire
    finally:
        _current.reset(token)


@functools.cache
def _tap_transport() -> None:
    """Every provider's requests pass through this one method. Calls that are not ours are left alone."""
    litellm()
    import aiohttp
    import httpx
    from litellm.llms.custom_httpx.aiohttp_transport import LiteLLMAiohttpTransport

    class Copying(httpx.AsyncByteStream):
        def __init__(self, stream: Any, wire: Wire) -> None:
            self._stream, self._wire = stream, wire

        async def __aiter__(self) -> AsyncIterator[bytes]:
            try:
                async for chunk in self._stream:
                    self._wire.chunks.append(chunk)
                    yield chunk
            except Exception:
                self._wire.broken = True
                raise

        async def aclose(self) -> None:
            await self._stream.aclose()

    send = LiteLLMAiohttpTransport.handle_async_request

    async def send_and_listen(transport: Any, request: Any) -> Any:
        wire = _current.get()
        if wire is None:
            return await send(transport, request)
        # For some providers, such as Z.ai, LiteLLM drops `max_retries`, and OpenAI's client would buy the reply again.
        if wire.once and request.method == "POST" and request.url == wire.url:
            raise wire.failure or httpx.ReadError("the connection failed", request=request)
        if wire.check and request.method == "POST" and "json" in request.headers.get("content-type", ""):
            try:
                wire.check(await request.aread())
            except Exception as error:
                wire.rejection = error
                raise
        wire.url, wire.sent, wire.status, wire.chunks, wire.broken = request.url, True, 0, [], False
        try:
            response = await send(transport, request)
        except Exception as error:
            wire.failure = error
            wire.sent = not isinstance(error.__cause__, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
            raise
        wire.status, wire.headers = response.status_code, response.headers
        if wire.once and response.is_error:
            response.headers["x-should-retry"] = "false"
        response.stream = Copying(response.stream, wire)
        return response

    LiteLLMAiohttpTransport.handle_async_request = send_and_listen
