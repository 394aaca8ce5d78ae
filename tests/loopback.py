"""An OpenAI-compatible server on loopback whose answers, faults included, a test scripts."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body.get("model", "")

    @property
    def parts(self):
        found = []
        for message in self.body.get("messages", []):
            content = message["content"]
            found += [{"type": "text", "text": content}] if isinstance(content, str) else content
        return found

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def images(self):
        return [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]


@dataclass
class Say:
    text: str | None = ""
    tokens: int | None = 100  # None: no usage at all
    reasoning: str | None = None
    finish: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    raw: bytes | None = None  # sent in place of a well-formed body
    drop: bool = False  # hang up without a word, or, in a stream, before its end
    model: str | None = None  # as the response names it, if not as it was asked for

    def encode(self, asked):
        if self.raw is not None:
            return self.raw
        if self.status != 200:
            return json.dumps({"error": {"message": self.text or "staged fault", "type": "error"}}).encode()
        base = {"id": "reply", "created": 1, "model": self.model or asked.model}
        usage = {}
        if self.tokens is not None:
            usage["usage"] = {"prompt_tokens": 50, "completion_tokens": self.tokens, "total_tokens": 50 + self.tokens}
        thought = {} if self.reasoning is None else {"reasoning_content": self.reasoning}
        if not asked.body.get("stream"):
            message = {"role": "assistant", "content": self.text, **thought}
            choices = [{"index": 0, "message": message, "finish_reason": self.finish}]
            return json.dumps({**base, "object": "chat.completion", "choices": choices, **usage}).encode()
        text = self.text or ""
        deltas = [{"role": "assistant", **thought}, {"content": text[:5]}, {"content": text[5:]}]
        events = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
        if not self.drop:
            events += [{"choices": [{"index": 0, "delta": {}, "finish_reason": self.finish}]}, {"choices": [], **usage}]
        lines = [json.dumps({**base, "object": "chat.completion.chunk", **event}) for event in events]
        return "".join(f"data: {line}\n\n" for line in lines + ["[DONE]"] * (not self.drop)).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        content = self.rfile.read(int(self.headers["Content-Length"]))
        asked = Asked(self.path, {name.lower(): value for name, value in self.headers.items()}, json.loads(content))
        with server.lock:
            server.asked.append(asked)
            server.in_flight += 1
            server.peak = max(server.peak, server.in_flight)
            say = server.script(asked)
        say = Say(say) if isinstance(say, str) else say
        time.sleep(say.delay)
        with server.lock:
            server.in_flight -= 1
        streamed = say.status == 200 and (asked.body.get("stream") or "alt=sse" in self.path)
        if say.drop and not streamed:
            self.close_connection = True
            return
        body = say.encode(asked)
        self.send_response(say.status)
        kind = "text/event-stream" if streamed else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **say.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        is_list = self.server.models is not None and self.path.endswith("/v1/models")
        found = {"data": self.server.models} if is_list else self.server.pages.get(self.path)
        body = json.dumps(found or {"error": "no such route"}).encode()
        self.send_response(200 if found else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Background(ThreadingHTTPServer):
    """Serves for the length of a `with` block."""

    killed_client_errors = (ConnectionError,)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], self.killed_client_errors):
            super().handle_error(request, client_address)


class Server(Background):
    """Set `script` to a function from `Asked` to a `Say` or a reply's text. `asked` lists every request."""

    request_queue_size = 256
    killed_client_errors = (ConnectionError, json.JSONDecodeError)

    def __init__(self, script=lambda asked: r"\boxed{A}"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.asked, self.lock = script, [], threading.Lock()
        self.in_flight = self.peak = 0
        self.models = None  # the entries of GET /v1/models
        self.pages = {}  # the bodies of other GET routes, by path
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def take(self):
        """The requests since the last call."""
        taken, self.asked = self.asked, []
        return taken
