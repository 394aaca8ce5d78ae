"""The batches that are bought and not yet used up. Each has a folder, which several commands may share."""

import asyncio
import contextlib
import functools
import hashlib
import json
import secrets
import shutil
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.pictures import picture_digest
from ...files.storage import json_bytes, parse_json, sync_folder, write_atomically
from ...records import Call, Picture, Reply
from ...redaction import without_secrets
from ..faults import CallError, Fault

VERSION = 1
FOLDER = ".batches"
_LOCK_SECONDS = 0.2
_OFFERED, _TAKEN = b"%d?", b"%d;"  # so that a torn mark is no other row's


@dataclass(eq=False)
class Batch:
    folder: Path
    model: str  # as the user typed it
    endpoint: str
    calls: list[str]  # the digest of each row's call; a row is known by its place here
    max_tokens: list[int]  # as sent
    at: float = field(default_factory=time.time)
    file_id: str | None = None
    id: str | None = None  # the provider's; None until its answer to the submission is known
    ending: str | None = None  # the provider's word for it, once the replies are kept here
    paid: list[int] = field(default_factory=list)  # the rows that have one

    @property
    def name(self) -> str:
        return self.folder.name

    def untaken(self) -> list[int]:
        """The rows that are paid for, or may yet be, and that no command is known to have saved."""
        return self._without(_TAKEN) if self.ending else list(range(len(self.calls)))

    def unoffered(self) -> list[int]:
        """Without those that a killed command was saving: most likely it did, and nothing will ask for them again."""
        return self._without(_OFFERED) if self.ending else self.untaken()

    def mark_offered(self, row: int) -> None:
        self._mark(_OFFERED % row)

    def mark_taken(self, row: int) -> None:
        self._mark(_TAKEN % row)

    def save(self) -> None:
        fields = {name: value for name, value in vars(self).items() if name != "folder"}
        write_atomically(self.folder / "batch.json", json_bytes({"version": VERSION, **fields}))
        sync_folder(self.folder.parent)

    def refresh(self) -> bool:
        """Take in what other commands have saved. False if they have removed the batch."""
        if saved := _read_batch(self.folder):
            vars(self).update(vars(saved))
        return bool(saved)

    def keep(self, ending: str, results: Mapping[int, Reply | CallError]) -> None:
        """Keep every result that was paid for."""
        paid = {row: fields for row, result in results.items() if (fields := _paid_fields(result))}
        replies = [{"row": row, **fields} for row, fields in paid.items()]
        write_atomically(self.folder / "replies.json", json_bytes({"version": VERSION, "replies": replies}))
        self.ending, self.paid = ending, sorted(paid)
        self.save()

    def kept(self) -> dict[int, Reply | CallError]:
        path = self.folder / "replies.json"
        with _reading(path):
            return {fields["row"]: _paid_result(fields) for fields in _read(path)["replies"]}
        return {}

    def remove(self) -> None:
        (self.folder / "batch.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def remove_if_used_up(self) -> None:
        if self.ending and not self.untaken():
            self.remove()

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Be its only writer. The command that sends a batch holds it until the provider has answered."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / "lock", thread_local=False)
        while not lock.is_locked:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                lock.acquire(timeout=0)
            except (Timeout, FileNotFoundError):
                await asyncio.sleep(_LOCK_SECONDS)
        try:
            yield
        finally:
            if not (self.folder / "batch.json").exists():
                self.remove()
            lock.release()

    def _mark(self, mark: bytes) -> None:
        """A mark that cannot be written only leaves a reply here that is saved in its run too."""
        with contextlib.suppress(OSError), (self.folder / "taken").open("ab") as file:
            file.write(b"\n" + mark)

    def _without(self, mark: bytes) -> list[int]:
        try:
            marks = set((self.folder / "taken").read_bytes().split())
        except FileNotFoundError:
            marks = set()
        return [row for row in self.paid if mark % row not in marks]


def call_digest(call: Call) -> str:
    """How a later command knows a row. Were it to change, batches that are under way would be bought again."""
    parts = [list(map(picture_digest, part.paths)) if isinstance(part, Picture) else part for part in call.prompt.parts]
    params = without_secrets({**call.preferred_params, **call.params})
    asked = [call.model, call.key, call.prompt.system, parts, call.max_tokens, params]
    return hashlib.sha256(json.dumps(asked, sort_keys=True, default=str).encode()).hexdigest()[:32]


class SubmittedRows:
    """The rows of earlier commands' batches that no run has saved. They are read at the first need."""

    def __init__(self, prediction_dir: Path) -> None:
        self._prediction_dir = prediction_dir

    @functools.cached_property
    def batches(self) -> list[Batch]:
        return read_batches(self._prediction_dir)

    def has(self, call: Call) -> bool:
        return call.model in self._rows and bool(self._rows[call.model].get(call_digest(call)))

    def claim(self, call: Call) -> tuple[Batch, int] | None:
        """A row serves one call."""
        rows = self._rows[call.model].get(call_digest(call)) if call.model in self._rows else None
        return rows.popleft() if rows else None

    @functools.cached_property
    def _rows(self) -> dict[str, dict[str, deque[tuple[Batch, int]]]]:
        rows: dict[str, dict[str, deque[tuple[Batch, int]]]] = {}
        for batch in self.batches:
            for row in batch.untaken():
                rows.setdefault(batch.model, defaultdict(deque))[batch.calls[row]].append((batch, row))
        return rows


def new_folder(prediction_dir: Path) -> Path:
    return prediction_dir / FOLDER / f"k12-{secrets.token_hex(5)}"


def read_batches(prediction_dir: Path) -> list[Batch]:
    """Oldest first. It takes no lock."""
    found = map(_read_batch, (prediction_dir / FOLDER).glob("*/"))
    return sorted(filter(None, found), key=lambda batch: batch.at)


def _read_batch(folder: Path) -> Batch | None:
    path = folder / "batch.json"
    with _reading(path):
        return Batch(folder, **_read(path))
    return None


def _read(path: Path) -> dict[str, Any]:
    fields = parse_json(path.read_bytes())
    if (version := fields.pop("version")) != VERSION:
        raise InputError(f"{path} was written by a later release (version {version}). Upgrade livek12bench.")
    return fields


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        pass
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged, and it stands for a batch that may be paid for. Nothing was asked. "
            "Restore the file, or delete its folder to buy those calls again."
        ) from None


def _paid_fields(result: Reply | CallError) -> dict[str, Any] | None:
    reply = result if isinstance(result, Reply) else result.paid
    if not reply:
        return None
    fields = {name: value for name, value in vars(reply).items() if value not in (None, {})}
    fault = {"fault": result.fault.name, "message": result.message} if isinstance(result, CallError) else {}
    return {"reply": fields, **fault}


def _paid_result(fields: Mapping[str, Any]) -> Reply | CallError:
    reply = Reply(**fields["reply"])
    return CallError(Fault[fields["fault"]], fields["message"], paid=reply) if "fault" in fields else reply
