"""Anthropic's Message Batches. The rows are sent with the order, and a batch carries no name of ours."""

from collections.abc import AsyncIterator, Collection, Mapping
from typing import IO, Any
from urllib.parse import quote

from ...files.storage import parse_json
from ..classifying import read_error
from ..client import Request
from ..faults import CallError, Fault
from .api import BatchApi, Result, Search, Status, Submission, is_long_before
from .native import anthropic_body, read_native

_BATCHES = "/v1/messages/batches"
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
_OPENING, _CLOSING = b'{"requests":[', b"]}"


class AnthropicBatches(BatchApi):
    most_rows, most_bytes = 100_000, 240_000_000

    def row(self, custom_id: str, request: Request) -> dict[str, Any]:
        body, betas = anthropic_body(request)
        if betas:  # a header, so it is the whole batch's
            known = self._headers.get("anthropic-beta", "").split(",")
            self._headers["anthropic-beta"] = ",".join(sorted({*known, *betas.split(",")} - {""}))
        return {"custom_id": custom_id, "params": body}

    def read(self, row: Mapping[str, Any]) -> tuple[str, Result]:
        result = row["result"]
        if result["type"] == "succeeded":
            return row["custom_id"], read_native(result["message"], self.route)
        if result["type"] == "errored":
            kind = result["error"].get("error", result["error"]).get("type")
            return row["custom_id"], read_error(_STATUSES.get(kind, 500), result["error"])
        return row["custom_id"], CallError(Fault.TRANSIENT, f"the batch did not reach this call ({result['type']})")

    async def submit(self, submission: Submission, rows: IO[bytes]) -> str:
        length = len(_OPENING) + rows.seek(0, 2) - 1 + len(_CLOSING)  # commas take the place of the line ends
        headers = {"content-type": "application/json", "content-length": str(length)}
        async with self._ask("POST", _BATCHES, content=_as_order(rows), headers=headers) as batch:
            return batch["id"]

    async def find(self, submission: Submission, others: Collection[str]) -> Search:
        """Any recent batch of this size may be ours. Only its rows' ids can tell, and they show when it has ended."""
        query: dict[str, Any] = {"limit": 100}
        unsure = False
        while True:
            async with self._ask("GET", _BATCHES, params=query) as page:
                for batch in page["data"]:
                    if is_long_before(batch["created_at"], submission):
                        return Search(unsure=unsure)
                    if sum(batch["request_counts"].values()) != submission.size or batch["id"] in others:
                        continue
                    if batch["processing_status"] != "ended":
                        unsure = True
                    elif not batch.get("archived_at") and await self._holds(batch["id"], submission):
                        return Search(batch["id"])
                if not page["has_more"]:
                    return Search(unsure=unsure)
                query["after_id"] = page["last_id"]

    async def look(self, batch_id: str) -> Status:
        async with self._ask("GET", f"{_BATCHES}/{quote(batch_id)}") as batch:
            state, answered = batch["processing_status"], batch["request_counts"]["succeeded"]
            results = (_results(batch_id),) if state == "ended" else ()
            return Status(state, state == "ended", answered, results, cancelled=bool(batch.get("cancel_initiated_at")))

    async def cancel(self, batch_id: str) -> None:
        async with self._ask("POST", f"{_BATCHES}/{quote(batch_id)}/cancel"):
            pass

    async def _holds(self, batch_id: str, submission: Submission) -> bool:
        """The first row tells."""
        start = b""
        async with self._exchange("GET", _results(batch_id)) as response:
            async for chunk in response.aiter_bytes():
                if b"\n" in (start := start + chunk):
                    break
            return parse_json(start.partition(b"\n")[0])["custom_id"].startswith(submission.name)


def _results(batch_id: str) -> str:
    return f"{_BATCHES}/{quote(batch_id)}/results"


async def _as_order(rows: IO[bytes]) -> AsyncIterator[bytes]:
    rows.seek(0)
    for number, line in enumerate(rows):
        yield (b"," if number else _OPENING) + line[:-1]
    yield _CLOSING
