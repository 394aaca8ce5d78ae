"""Loopback servers with the batch APIs of OpenAI, Azure, Anthropic and Gemini, and their plain calls."""

import email
import itertools
import json
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from loopback import Background

KEY = "key-of-the-batch-tests"
PAGE = 2  # batches in one page of a list


@dataclass
class Row:
    id: str
    model: str
    body: dict

    @property
    def number(self):
        return int(re.search(r"\[Q(\d+)\]", json.dumps(self.body))[1])


@dataclass
class Refused(Exception):
    status: int
    message: str = "staged fault"
    code: str | None = None


@dataclass
class Job:
    id: str
    rows: list
    label: str = ""  # the input file, or the display name
    created: float = field(default_factory=time.time)
    state: str = "running"  # then done, expired, cancelled or failed
    answers: dict = field(default_factory=dict)  # by row id: a text or a `Refused`
    error: Refused | None = None

    @property
    def answered(self):
        return sum(isinstance(answer, str) for answer in self.answers.values())

    @property
    def when(self):
        return datetime.fromtimestamp(self.created, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def rightly(row):
    return f"Reply\u2028to {row.number}. \\boxed{{{'ABCD'[row.number % 4]}}}"


def lines(rows):
    """Never in the order of the requests."""
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in reversed(rows)).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle_any(self):
        server, url = self.server, urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        self.content, self.query, self.extra = self.rfile.read(length), dict(parse_qsl(url.query)), {}
        if len(self.content) < length:
            return
        status = 200
        try:
            step, act, found = server.find(f"{self.command} {url.path}")
            key = self.headers.get(server.key_header) or self.headers.get("Authorization", "")
            if key.removeprefix("Bearer ") != KEY and "upload_id" not in self.query:
                raise Refused(401, f"Incorrect API key provided: {key}")
            server.watch(f"before {step}")
            with server.lock:
                server.steps.append(step)
                body = act(self, *found.groups())
            body = body if (other := server.watch(f"after {step}")) is None else other
        except Refused as refused:
            status, body = refused.status, server.error(refused)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **self.extra}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = handle_any

    @property
    def json(self):
        return json.loads(self.content)

    def log_message(self, *_):
        pass


class Provider(Background):
    """`script` answers a `Row` with a text or a `Refused`. `watch` hears "before submit", "after look" and so on.

    A batch ends when it is first looked at, unless `holds` is set. `bought` counts the answers by model and question.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.lock = f"http://127.0.0.1:{self.server_port}", threading.RLock()
        self.script, self.watch, self.admit, self.holds = rightly, lambda moment: None, lambda job: None, False
        self.jobs, self.files, self.steps, self.plain, self.bought = {}, {}, [], [], Counter()
        self.numbers = itertools.count(1)

    def find(self, request):
        for step, pattern in self.routes.items():
            if found := re.fullmatch(pattern, request):
                return step, getattr(self, step), found
        raise Refused(404, "Not Found")

    def answer(self, row):
        answer = self.script(row)
        if isinstance(answer, str):
            self.bought[row.model, row.number] += 1
        return answer

    def answer_plainly(self, row):
        self.plain.append(row)
        if isinstance(answer := self.answer(row), Refused):
            raise answer
        return self.reply(row, answer)

    def add(self, rows, label=""):
        assert len({row.id for row in rows}) == len(rows)
        job = Job(f"job{next(self.numbers)}", rows, label)
        self.admit(job)
        self.jobs[job.id] = job
        return job

    def end(self, job, state="done", reached=None):
        with self.lock:
            if job.state == "running":
                job.state, job.answers = state, {row.id: self.answer(row) for row in job.rows[:reached]}

    def job(self, name, ends=False):
        if name not in self.jobs:
            raise Refused(404, "No such batch")
        if ends and not self.holds:
            self.end(self.jobs[name])
        return self.jobs[name]

    def look(self, request, name):
        return self.describe(self.job(name, ends=True))

    def cancel(self, request, name):
        job = self.job(name)
        if job.state != "running":
            raise Refused(400, "The batch has ended")
        self.end(job, "cancelled", len(job.rows) // 2)
        return self.describe(job)

    def page(self, after):
        names = list(reversed(self.jobs))
        rest = names[names.index(after) + 1 :] if after else names
        return [self.describe(self.job(name, ends=True)) for name in rest[:PAGE]], len(rest) > PAGE

    @property
    def sizes(self):
        return [len(job.rows) for job in self.jobs.values()]


class OpenAi(Provider):
    model, key_header, base, endpoint = "gpt-5", "Authorization", "/v1", None

    @property
    def env(self):
        return {"OPENAI_API_KEY": KEY, "OPENAI_API_BASE": f"{self.url}/v1"}

    @property
    def routes(self):
        return {
            "call": "POST .*/(?:chat/completions|responses)",
            "upload": f"POST {self.base}/files",
            "inspect": f"GET {self.base}/files/([^/]+)",
            "submit": f"POST {self.base}/batches",
            "list": f"GET {self.base}/batches",
            "look": f"GET {self.base}/batches/([^/]+)",
            "cancel": f"POST {self.base}/batches/([^/]+)/cancel",
            "download": f"GET {self.base}/files/(output|errors)-([^/]+)/content",
            "discard": f"DELETE {self.base}/files/([^/]+)",
        }

    def error(self, refused):
        return {"error": {"message": refused.message, "type": "invalid_request_error", "code": refused.code}}

    def reply(self, row, text):
        if "input" in row.body:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            message = {"id": "m", "type": "message", "role": "assistant", "status": "completed", "content": content}
            usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
            about = {"id": "r", "object": "response", "created_at": 1, "model": row.model, "status": "completed"}
            return about | {"output": [{"id": "t", "type": "reasoning", "summary": []}, message], "usage": usage}
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
        return {"id": "c", "object": "chat.completion", "created": 1, "model": row.model} | {
            "choices": [choice],
            "usage": usage,
        }

    def call(self, request):
        return self.answer_plainly(Row("", request.json["model"], request.json))

    def upload(self, request):
        form = email.message_from_bytes(
            f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.content
        )
        parts = {part.get_param("name", header="Content-Disposition"): part for part in form.get_payload()}
        assert parts["purpose"].get_payload() == "batch" and parts["file"].get_filename().endswith(".jsonl")
        name = f"file-{next(self.numbers)}"
        self.files[name] = parts["file"].get_payload(decode=True)
        return self.inspect(request, name)

    def inspect(self, request, name):
        about = {"bytes": len(self.files[name]), "created_at": 1, "filename": "in.jsonl", "status": "processed"}
        return {"id": name, "object": "file", "purpose": "batch", **about}

    def discard(self, request, name):
        self.files.pop(name, None)
        return {"id": name, "object": "file", "deleted": True}

    def submit(self, request):
        order = request.json
        rows = [json.loads(line) for line in self.files[order["input_file_id"]].splitlines()]
        url = "/v1/responses" if "input" in rows[0]["body"] else "/v1/chat/completions"
        assert {(row["method"], row["url"]) for row in rows} == {("POST", url)}
        assert (order["endpoint"], order["completion_window"]) == (self.endpoint or url, "24h")
        assert len({row["body"]["model"] for row in rows}) == 1
        job = self.add(
            [Row(row["custom_id"], row["body"]["model"], row["body"]) for row in rows], order["input_file_id"]
        )
        return self.describe(job) | {"status": "validating", "errors": None}

    def list(self, request):
        data, has_more = self.page(request.query.get("after"))
        return {"object": "list", "data": data, "has_more": has_more}

    def describe(self, job):
        has_files = job.state not in ("running", "failed")
        failed = len(job.rows) - job.answered if has_files else 0
        return {
            **{"id": job.id, "object": "batch", "endpoint": "/v1/chat/completions", "completion_window": "24h"},
            **{"input_file_id": job.label, "created_at": int(job.created)},
            "status": {"running": "in_progress", "done": "completed"}.get(job.state, job.state),
            "output_file_id": f"output-{job.id}" if job.answered else None,
            "error_file_id": f"errors-{job.id}" if failed else None,
            "errors": job.error
            and {"object": "list", "data": [{"code": job.error.code, "message": job.error.message}]},
            "request_counts": {"total": len(job.rows), "completed": job.answered, "failed": failed},
        }

    def download(self, request, kind, name):
        job = self.job(name)
        rows = [row for row in job.rows if isinstance(job.answers.get(row.id), str) == (kind == "output")]
        return lines([{"id": "batch_req", "custom_id": row.id, **self.result(job, row)} for row in rows])

    def result(self, job, row):
        if (answer := job.answers.get(row.id)) is None:
            return {"response": None, "error": {"code": f"batch_{job.state}", "message": "It was not executed."}}
        status, body = (
            (200, self.reply(row, answer)) if isinstance(answer, str) else (answer.status, self.error(answer))
        )
        return {"response": {"status_code": status, "request_id": "r", "body": body}, "error": None}


class Azure(OpenAi):
    model, key_header, base, endpoint = "azure/gpt-5", "api-key", "/openai/v1", "/chat/completions"

    @property
    def env(self):
        return {"AZURE_API_KEY": KEY, "AZURE_API_BASE": self.url, "AZURE_API_VERSION": "2025-04-01-preview"}

    def upload(self, request):
        return super().upload(request) | {"status": "pending"}

    def describe(self, job):
        batch = super().describe(job)
        return batch | {"status": batch["status"].capitalize(), "created_at": job.when}


class Anthropic(Provider):
    model, key_header = "claude-sonnet-4-6", "x-api-key"
    kinds = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}  # noqa: RUF012

    @property
    def env(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_API_BASE": self.url}

    @property
    def routes(self):
        return {
            "call": "POST /v1/messages",
            "submit": "POST /v1/messages/batches",
            "list": "GET /v1/messages/batches",
            "look": "GET /v1/messages/batches/([^/]+)",
            "cancel": "POST /v1/messages/batches/([^/]+)/cancel",
            "download": "GET /v1/messages/batches/([^/]+)/results",
        }

    def error(self, refused):
        return {
            "type": "error",
            "error": {"type": self.kinds.get(refused.status, "api_error"), "message": refused.message},
        }

    def reply(self, row, text):
        content = [{"type": "thinking", "thinking": "Hm.", "signature": "s"}, {"type": "text", "text": text}]
        usage = {"input_tokens": 1000, "output_tokens": 100}
        message = {"id": "m", "type": "message", "role": "assistant", "model": row.model}
        return message | {"content": content, "stop_reason": "end_turn", "stop_sequence": None, "usage": usage}

    def call(self, request):
        return self.answer_plainly(Row("", request.json["model"], request.json))

    def submit(self, request):
        assert request.headers["anthropic-version"]
        rows = [Row(row["custom_id"], row["params"]["model"], row["params"]) for row in request.json["requests"]]
        assert all(re.fullmatch("[a-zA-Z0-9_-]{1,64}", row.id) for row in rows)
        return self.describe(self.add(rows))

    def list(self, request):
        data, has_more = self.page(request.query.get("after_id"))
        ends = {"first_id": data[0]["id"], "last_id": data[-1]["id"]} if data else {"first_id": None, "last_id": None}
        return {"data": data, "has_more": has_more, **ends}

    def describe(self, job):
        has_ended = job.state != "running"
        counts = Counter(self.result(job, row)["type"] if has_ended else "processing" for row in job.rows)
        return {
            **{"id": job.id, "type": "message_batch", "created_at": job.when, "expires_at": job.when},
            "processing_status": "ended" if has_ended else "in_progress",
            "request_counts": {
                kind: counts[kind] for kind in ("processing", "succeeded", "errored", "canceled", "expired")
            },
            "cancel_initiated_at": job.when if job.state == "cancelled" else None,
            "results_url": f"{self.url}/v1/messages/batches/{job.id}/results" if has_ended else None,
        }

    def download(self, request, name):
        job = self.job(name)
        return lines([{"custom_id": row.id, "result": self.result(job, row)} for row in job.rows])

    def result(self, job, row):
        if (answer := job.answers.get(row.id)) is None:
            return {"type": "expired" if job.state == "expired" else "canceled"}
        if isinstance(answer, str):
            return {"type": "succeeded", "message": self.reply(row, answer)}
        return {"type": "errored", "error": self.error(answer)}


class Gemini(Provider):
    model, key_header = "gemini-3-flash", "x-goog-api-key"

    @property
    def env(self):
        return {"GEMINI_API_KEY": KEY, "GEMINI_API_BASE": self.url}

    @property
    def routes(self):
        return {
            "call": "POST .*/models/([^/]+):generateContent",
            "announce": "POST /upload/v1beta/files",
            "upload": r"POST /upload/v1beta/files/(\d+)",
            "submit": "POST /v1beta/models/([^/]+):batchGenerateContent",
            "list": "GET /v1beta/batches",
            "look": "GET /v1beta/batches/([^/]+)",
            "cancel": "POST /v1beta/batches/([^/]+):cancel",
            "download": "GET /v1beta/files/batch-([^/]+):download",
        }

    def error(self, refused):
        return {"error": {"code": refused.status, "message": refused.message}}

    def reply(self, row, text):
        content = {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": text}]}
        usage = {
            "promptTokenCount": 1000,
            "candidatesTokenCount": 40,
            "thoughtsTokenCount": 60,
            "totalTokenCount": 1100,
        }
        return {"candidates": [{"content": content, "finishReason": "STOP", "index": 0}], "usageMetadata": usage}

    def call(self, request, model):
        return self.answer_plainly(Row("", model, request.json))

    def announce(self, request):
        assert [request.headers[f"X-Goog-Upload-{name}"] for name in ("Protocol", "Command")] == ["resumable", "start"]
        size = request.headers["X-Goog-Upload-Header-Content-Length"]
        request.extra["X-Goog-Upload-URL"] = f"{self.url}/upload/v1beta/files/{size}?upload_id=u"
        return b""

    def upload(self, request, size):
        assert (request.headers["X-Goog-Upload-Command"], int(size)) == ("upload, finalize", len(request.content))
        name = f"files/in{next(self.numbers)}"
        self.files[name], request.extra["X-Goog-Upload-Status"] = request.content, "final"
        return {"file": {"name": name, "state": "ACTIVE"}}

    def submit(self, request, model):
        order = request.json["batch"]
        rows = map(json.loads, self.files[order["inputConfig"]["fileName"]].splitlines())
        return self.describe(self.add([Row(row["key"], model, row["request"]) for row in rows], order["displayName"]))

    def list(self, request):
        jobs, has_more = self.page(request.query.get("pageToken"))
        token = {"nextPageToken": jobs[-1]["name"].removeprefix("batches/")} if has_more else {}
        return {"operations": jobs, **token} if jobs else {}

    def end(self, job, state="done", reached=None):
        super().end(job, state, 0 if state == "expired" else reached)

    def describe(self, job):
        state = {"done": "succeeded"}.get(job.state, job.state).upper()
        counts = {"requestCount": str(len(job.rows)), "successfulRequestCount": str(job.answered)}
        output = {"output": {"responsesFile": f"files/batch-{job.id}"}} if job.answers else {}
        about = {
            "displayName": job.label,
            "createTime": job.when,
            "state": f"BATCH_STATE_{state}",
            "batchStats": counts,
        }
        return {"name": f"batches/{job.id}", "metadata": about | output, "done": job.state != "running"}

    def download(self, request, name):
        assert request.query == {"alt": "media"}
        job = self.job(name)
        return lines(
            [{"key": row.id, **self.result(job.answers[row.id], row)} for row in job.rows if row.id in job.answers]
        )

    def result(self, answer, row):
        if isinstance(answer, str):
            return {"response": self.reply(row, answer)}
        return {"error": {"code": {400: 3, 429: 8}.get(answer.status, 13), "message": answer.message}}
