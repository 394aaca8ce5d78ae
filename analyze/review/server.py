"""The review page's server. It listens on loopback, and answers only its own page, at an unguessable path."""

import contextlib
import hashlib
import hmac
import os
import secrets
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from livek12bench.evaluate import typesetting
from livek12bench.evaluate.files.storage import json_bytes, parse_json
from livek12bench.evaluate.questions.figures import cache_folder
from livek12bench.evaluate.terminal import printable

from .papers import ChangedOnDiskError, PaperFile, QuestionError

HERE = Path(__file__).parent
SCRIPTS = ("draft.js", "question.js", "review.js")
LOOPBACK_NAMES = ("127.0.0.1", "localhost")
LARGEST_REQUEST_BYTES = 64 * 1024 * 1024


class ReviewServer(ThreadingHTTPServer):
    allow_reuse_address = os.name != "nt"  # there it would share a port that is in use
    allow_reuse_port = False

    def __init__(self, papers: Sequence[PaperFile], port: int) -> None:
        super().__init__((LOOPBACK_NAMES[0], port), _Handler)
        folder = papers[0].path.parent
        self.papers = {paper.path.name: paper for paper in papers}
        self.root = f"/{key_of(folder)}/"
        scripts, styles = [HERE / name for name in SCRIPTS], [typesetting.SCREEN_STYLE, HERE / "review.css"]
        self.page = b"".join(
            typesetting.render_document(
                HERE / "review.html", scripts, styles, served=True, papers=list(self.papers), folder=folder_id(folder)
            )
        )
        self.url = f"http://{LOOPBACK_NAMES[0]}:{self.server_port}{self.root}"


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 60

    def do_GET(self) -> None:
        try:
            self._send(*self._answer())
        except ChangedOnDiskError as error:
            self._send(HTTPStatus.CONFLICT, {"error": str(error)})
        except QuestionError as error:
            self._send(HTTPStatus.BAD_REQUEST, {"error": str(error), "position": error.position})
        except ValueError as error:
            self._send(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        except OSError as error:
            self._send(HTTPStatus.INTERNAL_SERVER_ERROR, {"error": f"{error}. The file is as it was."})

    do_POST = do_GET

    def _answer(self) -> tuple[HTTPStatus, Any]:
        address = urlsplit(self.path)
        if not self._is_own_page(address.path):
            return HTTPStatus.FORBIDDEN, {"error": "Open the address that livek12bench review printed."}
        route = (self.command, address.path.removeprefix(self.server.root))
        query = dict(parse_qsl(address.query))
        paper = self.server.papers.get(query.get("paper", ""))
        if route == ("GET", ""):
            return HTTPStatus.OK, self.server.page
        if paper and route == ("GET", "figure"):
            return HTTPStatus.OK, paper.figure(query.get("link", ""), query.get("stamp", ""))
        if not paper or route[1] != "questions":
            return HTTPStatus.NOT_FOUND, {"error": "There is no such paper."}
        if self.command == "GET":
            return HTTPStatus.OK, paper.open()
        saved = paper.save(self._read_json())
        refused = sum(bool(view["faults"]) for view in saved["views"])
        line = f"Wrote {paper.path}. solve refuses {refused} of its questions." if refused else f"Saved {paper.path}"
        with contextlib.suppress(OSError):  # a terminal that is gone must not make a save look failed
            print(printable(line))
        return HTTPStatus.OK, saved

    def _is_own_page(self, path: str) -> bool:
        """Any port will do in `Host`, because a tunnel may bring the page to another."""
        host = self.headers.get("Host", "")
        return (
            host.partition(":")[0] in LOOPBACK_NAMES
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and secrets.compare_digest(path[: len(self.server.root)].encode(), self.server.root.encode())
        )

    def _read_json(self) -> Any:
        length = int(self.headers.get("Content-Length", 0))
        if self.headers.get_content_type() != "application/json" or not 0 < length <= LARGEST_REQUEST_BYTES:
            raise ValueError(f"Send JSON of at most {LARGEST_REQUEST_BYTES >> 20} MB.")
        return parse_json(self.rfile.read(length))

    def _send(self, status: HTTPStatus, content: Any) -> None:
        is_page = isinstance(content, bytes)
        body = content if is_page else json_bytes(content)
        headers = {
            "Content-Type": "text/html; charset=utf-8" if is_page else "application/json",
            "Content-Length": str(len(body)),
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            "X-Frame-Options": "DENY",
        }
        try:
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:  # the tab was closed
            self.close_connection = True

    def log_message(self, *_: Any) -> None:
        """The terminal shows saves only."""


# A folder's address is the same in every run: the open page and the browser's drafts depend on it.


_SECRET = "review-v1.secret"  # random bytes
_SECRET_BYTES = 32
_LOWEST_PORT, _PORTS, _TRIES = 20_000, 12_000, 20  # below the ports that systems hand out by themselves


def folder_id(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]


def ports_of(folder: Path) -> list[int]:
    """To be tried in order. The last is any free one."""
    first = _LOWEST_PORT + int(folder_id(folder), 16) % _PORTS
    return [*range(first, first + _TRIES), 0]


def key_of(folder: Path) -> str:
    """It keeps out the other users of a shared machine."""
    return hmac.new(_secret(), folder_id(folder).encode(), "sha256").hexdigest()[:32]


def _secret() -> bytes:
    """One for this run alone, if the cache cannot keep it."""
    path, fresh = cache_folder() / _SECRET, secrets.token_bytes(_SECRET_BYTES)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if file.tell() < _SECRET_BYTES:
                file.write(fresh)
            file.seek(0)
            return file.read(_SECRET_BYTES)
    return fresh
