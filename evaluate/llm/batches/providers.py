"""The batch APIs of OpenAI, Azure, Anthropic and Gemini, and which of them a route has."""

import asyncio
import json
import os
import re
from collections.abc import AsyncIterator, Collection, Mapping
from typing import IO, Any
from urllib.parse import quote

import httpx

from ...files.storage import parse_json
from ..client import Request, check_settings
from ..faults import CallError, Fault, read_error
from ..library import litellm
from ..routes import Route
from .api import BatchApi, BatchError, Result, Search, Status, Submission, chunks, is_long_before
from .rows import anthropic_body, gemini_body, read_native, read_result, request_row, row_url

_OPENAI_ENDINGS = ("completed", "failed", "expired", "cancelled", "canceled")
_PROCESSING_SECONDS = 1800


class OpenAiBatches(BatchApi):
    """OpenAI's batch API, which Azure and some other servers have too."""

    most_rows, most_bytes = 50_000, 190_000_000

    @property
    def _row_url(self) -> str:
        return row_url(self.route)

    def row(self, custom_id: str, request: Request) -> dict[str, Any]:
        return request_row(custom_id, request)

    def read(self, row: Mapping[str, Any]) -> tuple[str, Result]:
        return read_result(row, self.route)

    async def upload(self, name: str, rows: IO[bytes]) -> str:
        rows.seek(0)
        files = {"file": (f"{name}.jsonl", rows, "application/json")}
        async with self._ask("POST", "/files", data={"purpose": "batch"}, files=files) as uploaded:
            return uploaded["id"]

    async def submit(self, submission: Submission, rows: IO[bytes]) -> str:
        order = {"input_file_id": submission.file_id, "endpoint": self._row_url, "completion_window": "24h"}
        async with self._ask("POST", "/batches", json=order) as batch:
            return batch["id"]

    async def find(self, submission: Submission, others: Collection[str]) -> Search:
        """By the file, which is uploaded for this batch alone: not every server gives metadata back."""
        query: dict[str, Any] = {"limit": 100}
        while True:
            async with self._ask("GET", "/batches", params=query) as page:
                for batch in page["data"]:
                    if batch["input_file_id"] == submission.file_id:
                        return Search(batch["id"])
                if not page.get("has_more") or _is_past(page["data"], submission):
                    return Search()
                query["after"] = page["data"][-1]["id"]

    async def look(self, batch_id: str) -> Status:
        async with self._ask("GET", f"/batches/{quote(batch_id)}") as batch:
            state = batch["status"].lower()  # Azure's may have a capital
            answered, output = (batch.get("request_counts") or {}).get("completed") or 0, batch.get("output_file_id")
            if state == "completed" and not batch.get("error_file_id"):  # some servers keep no count
                answered = answered or 1
            files = filter(None, [output, batch.get("error_file_id")] if output or not answered else [])
            errors = (batch.get("errors") or {}).get("data") if state == "failed" else None
            return Status(
                state,
                ended=state in _OPENAI_ENDINGS,
                answered=answered,
                results=tuple(f"/files/{quote(file)}/content" for file in files),
                error=BatchError.of_response(400, json.dumps({"error": errors[0]}), {}) if errors else None,
                accepted=state not in ("validating", "failed"),
                cancelled=state.startswith("cancel"),
            )

    async def cancel(self, batch_id: str) -> None:
        async with self._ask("POST", f"/batches/{quote(batch_id)}/cancel"):
            pass

    async def discard(self, file_id: str) -> None:
        async with self._ask("DELETE", f"/files/{quote(file_id)}"):
            pass


class AzureBatches(OpenAiBatches):
    @property
    def _row_url(self) -> str:
        return "/chat/completions"  # Azure demands it, and then goes by the rows

    async def upload(self, name: str, rows: IO[bytes]) -> str:
        """Azure takes no order for a file until it has processed it."""
        file_id = await super().upload(name, rows)
        for _ in range(_PROCESSING_SECONDS):
            async with self._ask("GET", f"/files/{quote(file_id)}") as file:
                if file["status"].lower() not in ("pending", "running"):
                    break
            await asyncio.sleep(1)
        return file_id


def _is_past(batches: list[dict[str, Any]], submission: Submission) -> bool:
    is_newest_first = batches[0]["created_at"] > batches[-1]["created_at"]
    return is_newest_first and is_long_before(batches[-1]["created_at"], submission)


_BATCHES = "/v1/messages/batches"
_ANTHROPIC_STATUSES = {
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
    """The rows are sent with the submission, and a batch carries no name of ours."""

    most_rows, most_bytes = 100_000, 240_000_000

    def row(self, custom_id: str, request: Request) -> dict[str, Any]:
        body, betas = anthropic_body(request)
        check_settings(request, body)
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
            return row["custom_id"], read_error(_ANTHROPIC_STATUSES.get(kind, 500), result["error"])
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


_GEMINI_ENDINGS = ("succeeded", "failed", "cancelled", "expired")
# A row's error has a gRPC code where a plain call's has an HTTP status.
_GRPC_STATUSES = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 11: 400, 16: 401}


class GeminiBatches(BatchApi):
    """The Gemini API's batch jobs, with rows in Gemini's own format."""

    most_rows, most_bytes = 1000, 1_000_000_000  # few rows, because a job that expires gives none back

    def row(self, custom_id: str, request: Request) -> dict[str, Any]:
        return {"key": custom_id, "request": check_settings(request, gemini_body(request))}

    def read(self, row: Mapping[str, Any]) -> tuple[str, Result]:
        if "response" in row:
            return row["key"], read_native(row["response"], self.route)
        error = row.get("error") or row["status"]
        return row["key"], read_error(_status(error), {"error": error})

    async def upload(self, name: str, rows: IO[bytes]) -> str:
        size = str(rows.seek(0, 2))
        start = {
            "x-goog-upload-protocol": "resumable",
            "x-goog-upload-command": "start",
            "x-goog-upload-header-content-length": size,
            "x-goog-upload-header-content-type": "application/jsonl",
        }
        file = {"file": {"displayName": name}}
        async with self._exchange("POST", "/upload/v1beta/files", headers=start, json=file) as response:
            home = httpx.URL(self.url)  # a proxy may hand on Google's own address
            url = httpx.URL(response.headers["x-goog-upload-url"]).copy_with(scheme=home.scheme, netloc=home.netloc)
        whole = {"x-goog-upload-command": "upload, finalize", "x-goog-upload-offset": "0", "content-length": size}
        async with self._ask("POST", str(url), headers=whole, content=chunks(rows)) as uploaded:
            return uploaded["file"]["name"]

    async def submit(self, submission: Submission, rows: IO[bytes]) -> str:
        model = self.route.bare_model.removeprefix("models/")
        order = {"batch": {"displayName": submission.name, "inputConfig": {"fileName": submission.file_id}}}
        async with self._ask("POST", f"/v1beta/models/{quote(model)}:batchGenerateContent", json=order) as job:
            return job["name"]

    async def find(self, submission: Submission, others: Collection[str]) -> Search:
        query: dict[str, Any] = {"pageSize": 100}
        while True:
            async with self._ask("GET", "/v1beta/batches", params=query) as page:
                for job in page.get("operations", []):
                    if job["metadata"].get("displayName") == submission.name:
                        return Search(job["name"])
                if not page.get("nextPageToken"):
                    return Search()
                query["pageToken"] = page["nextPageToken"]

    async def look(self, batch_id: str) -> Status:
        async with self._ask("GET", f"/v1beta/{quote(batch_id)}") as job:
            about = job["metadata"]
            state = about.get("state", "pending").rpartition("_")[2].lower()
            file = about.get("output", {}).get("responsesFile") or job.get("response", {}).get("responsesFile")
            error = job.get("error") if state == "failed" else None
            answered = int(about.get("batchStats", {}).get("successfulRequestCount", 0))
            return Status(
                state,
                ended=state in _GEMINI_ENDINGS
                and bool(file or state != "succeeded"),  # the file can come a little later
                answered=answered if file or state not in _GEMINI_ENDINGS else 0,
                results=(f"/v1beta/{quote(file)}:download?alt=media",) if file else (),
                error=BatchError.of_response(_status(error), json.dumps({"error": error}), {}) if error else None,
                accepted=state != "failed",
                cancelled=state == "cancelled",
            )

    async def cancel(self, batch_id: str) -> None:
        async with self._ask("POST", f"/v1beta/{quote(batch_id)}:cancel"):
            pass


def _status(error: Mapping[str, Any]) -> int:
    code = error.get("code") or 0
    return code if code >= 400 else _GRPC_STATUSES.get(code, 500)


def batch_api(route: Route) -> BatchApi | None:
    """The address and the key are those of the route's plain calls."""
    if route.custom or len(route.base_urls) > 1:
        return None
    if route.provider == "anthropic":
        url = _url(route, "ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        headers = litellm().AnthropicConfig().get_anthropic_headers(_key(route))  # with the version of its bodies
        return AnthropicBatches(route, url.removesuffix("/v1/messages"), headers)
    if route.provider == "gemini":
        url = _url(route, "GEMINI_API_BASE") or "https://generativelanguage.googleapis.com"
        return GeminiBatches(route, re.sub(r"/v1\w*$", "", url), {"x-goog-api-key": _key(route)})
    if route.provider == "azure":
        return _azure(route)
    if route.provider == "openai":
        organisation = route.params.get("organization") or _variable("OPENAI_ORGANIZATION", "OPENAI_ORG_ID")
        account = {"openai-organization": organisation, "openai-project": _variable("OPENAI_PROJECT_ID")}
        headers = {name: value for name, value in account.items() if value} | _bearer(_key(route))
        return OpenAiBatches(route, _url(route) or "https://api.openai.com/v1", headers)
    if route.provider == "hosted_vllm" and (url := _url(route, "HOSTED_VLLM_API_BASE")):
        return OpenAiBatches(route, url, _bearer(_key(route)))
    return None


def _azure(route: Route) -> BatchApi | None:
    url = re.sub(r"/openai(/.*)?$", "", _url(route, "AZURE_API_BASE"))
    key = _key(route) or _variable("AZURE_OPENAI_API_KEY", "AZURE_API_KEY")
    token = route.params.get("azure_ad_token") or _variable("AZURE_AD_TOKEN")
    if not (url and (key or token)):
        return None
    return AzureBatches(route, f"{url}/openai/v1", {"api-key": key} if key else _bearer(token))


def _url(route: Route, *variables: str) -> str:
    own = route.params.get("base_url") or route.params.get("api_base")
    return (own or next(iter(route.base_urls), "") or _variable(*variables)).rstrip("/")


def _key(route: Route) -> str:
    return route.params.get("api_key") or route.api_key or ""


def _bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"}


def _variable(*names: str) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
