"""Step marks, under `metrics["steps"]`, and the marking schemes that a model drafted, in a file for each question."""

import contextlib
import functools
import os
import re
import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..files.json_text import parse_values, without_lookalikes
from ..files.storage import json_bytes, write_atomically
from ..files.text import read_text
from ..grading.steps import is_plain_draft, panel_steps, part_points
from ..questions.schemes import read_scheme, scheme_as_dicts
from ..records import Question, Scheme, Step, StepMarks, StepVote
from . import fingerprints
from .paths import SCHEMES_FOLDER

if TYPE_CHECKING:
    from filelock import FileLock

KEY, VERSION = "steps", 1
SCHEME_FORMAT, SCHEME_VERSION = "livek12bench-marking-scheme", 1
_FILE_NAME = re.compile(r"[^.].*\.([0-9a-f]{16})\.json")


def with_steps(
    metrics: Mapping[str, Any], marks: StepMarks, question: Question, reply: str, basis: str
) -> dict[str, Any]:
    """`basis` is a digest of the panel and its prompts. `points` and `awards` are for people who read the file."""
    scheme = marks.scheme
    drafted = {"draft": draft_name(question), "drafted_by": scheme.drafted_by} if scheme.drafted_by else {}
    fields = {
        "version": VERSION,
        "points": marks.points,
        "awards": list(marks.awards),
        "marking_scheme": scheme_as_dicts(scheme.steps),
        **drafted,
        **({"edited": True} if scheme.is_edited else {}),
        "votes": [{"verifier": vote.verifier, "awards": list(vote.awards), "text": vote.text} for vote in marks.votes],
        "fingerprint": fingerprints.of_steps(question, reply),
        "basis": basis,
    }
    return {**metrics, KEY: fields}


def read_steps(
    metrics: Mapping[str, Any], question: Question, reply: str, drafts: "Drafts", path: Path
) -> StepMarks | None:
    """None if there are none, or if their reply, question, key or scheme has changed."""
    if KEY not in metrics:
        return None
    try:
        fields = metrics[KEY]
        scheme = _stored_scheme(fields)
        votes = [StepVote(one["verifier"], tuple(map(float, one["awards"])), one["text"]) for one in fields["votes"]]
        pairs = [pair for vote in votes for pair in zip(vote.awards, scheme.steps, strict=True)]
        if not all(0 <= award <= step.points for award, step in pairs):
            raise ValueError(pairs)
        if fields["fingerprint"] != fingerprints.of_steps(question, reply):
            return None
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{path} has `{KEY}` under {question.id} that are damaged, or from a later release, and was left as it is. "
            "Upgrade livek12bench, or delete them: evaluate --steps restores them from the stored calls."
        ) from None
    if not votes:  # there was nothing to mark
        return panel_steps(scheme, votes)
    # A model's folder may have been copied without the drafts, so a draft that is not at hand is taken on trust.
    current = drafts.scheme_of(question) or (scheme if fields.get("draft") == draft_name(question) else None)
    return panel_steps(current, votes) if current and current.steps == scheme.steps else None


def basis_of(metrics: Mapping[str, Any]) -> str | None:
    return metrics[KEY].get("basis", "") if isinstance(metrics.get(KEY), dict) else None


def _stored_scheme(fields: Mapping[str, Any]) -> Scheme:
    if fields["version"] != VERSION:
        raise ValueError(fields["version"])
    steps = tuple(Step(float(one["points"]), one["criterion"], one.get("part", "")) for one in fields["marking_scheme"])
    return Scheme(steps, fields.get("drafted_by", ""), bool(fields.get("edited")))


def draft_name(question: Question) -> str:
    """A digest of what a draft rests on. It holds no model and no prompt, so that one draft serves every run."""
    return fingerprints.digest(
        fingerprints.of_text(question), question.answer, question.solution, question.points + 0.0, part_points(question)
    )


class Drafts:
    """The drafted schemes of a predictions folder. A file is written once, so no command undoes a person's edit."""

    def __init__(self, prediction_dir: Path, *, writable: bool = True) -> None:
        self.folder, self._writable = prediction_dir / SCHEMES_FOLDER, writable
        self._unwritten: dict[str, Scheme] = {}
        self._claims = self.folder / ".claims"
        self._alive: FileLock | None = None  # held from this command's first claim to its end

    @functools.cached_property
    def files(self) -> dict[str, Path]:
        """By `draft_name`. The rest of a file's name is the question's id, which may shift."""
        return self._list(".json")

    def scheme_of(self, question: Question) -> Scheme | None:
        """The question's own, or else its draft."""
        if question.marking_scheme:
            return Scheme(question.marking_scheme)
        path = self.files.get(name := draft_name(question))
        return _read_draft(path, question.points) if path else self._unwritten.get(name)

    def look_again(self, question: Question) -> Scheme | None:
        """Another command may have drafted it since."""
        self.files.update(self._list(f".{draft_name(question)}.json"))
        return self.scheme_of(question)

    def keep(self, question: Question, scheme: Scheme) -> Scheme:
        """Returns the one that stands, which is the earlier if there is one."""
        if earlier := self.scheme_of(question) or self.look_again(question):
            return earlier
        if self._writable and not is_plain_draft(scheme):
            self._write(draft_name(question), question.id, question.text, scheme)
        return self._unwritten.setdefault(draft_name(question), scheme)

    def claim(self, question: Question) -> bool:
        """False while another running command is drafting it. A lock on each would need thousands of open files."""
        from filelock import FileLock, Timeout

        if not self._alive:
            self._claims.mkdir(parents=True, exist_ok=True)
            self._alive = FileLock(self._claims / f"{uuid.uuid4().hex}.lock", thread_local=False)
            self._alive.acquire()
        claim = self._claims / draft_name(question)
        with FileLock(self._claims / "claiming.lock"):
            try:
                with contextlib.suppress(FileNotFoundError):
                    owner = FileLock(self._claims / f"{Path(claim.read_text()).stem}.lock", timeout=0)
                    owner.acquire()  # so its command was killed
                    owner.release()
            except Timeout:
                return False
            claim.write_text(Path(self._alive.lock_file).name)
        return True

    def release(self, question: Question) -> None:
        (self._claims / draft_name(question)).unlink(missing_ok=True)

    def close(self) -> None:
        if self._alive:
            self._alive.release()
            Path(self._alive.lock_file).unlink(missing_ok=True)

    def adopt(self, metrics: Mapping[str, Any], question: Question) -> None:
        """Keep the draft that imported step marks were given under, unless there is one already."""
        with contextlib.suppress(KeyError, TypeError, ValueError):  # most have none; `read_steps` reports damage
            name, scheme = metrics[KEY]["draft"], _stored_scheme(metrics[KEY])
            if re.fullmatch("[0-9a-f]{16}", name) and name not in self.files and not is_plain_draft(scheme):
                self._write(name, question.id, question.text, scheme)

    def take_over(self, other: "Drafts") -> list[Path]:
        """Copy a colleague's drafts. Returns those of ours that differ from theirs, and stand."""
        differing = []
        for name, theirs in other.files.items():
            if not (ours := self.files.get(name)):
                self.files[name] = self.folder / theirs.name
                write_atomically(self.files[name], theirs.read_bytes())
            elif _read_draft(ours, None).steps != _read_draft(theirs, None).steps:
                differing.append(ours)
        return differing

    def _list(self, ending: str) -> dict[str, Path]:
        names = os.listdir(self.folder) if self.folder.is_dir() else ()  # noqa: PTH208 - paths are slow to make
        found = map(_FILE_NAME.fullmatch, sorted(name for name in names if name.endswith(ending)))
        return {match[1]: self.folder / match[0] for match in found if match}

    def _write(self, name: str, question_id: str, text: str, scheme: Scheme) -> None:
        fields = {
            "format": SCHEME_FORMAT,
            "version": SCHEME_VERSION,
            "about": "A model wrote this scheme. You may correct `marking_scheme`, then run evaluate --steps again.",
            "id": question_id,
            "question": text,
            "marking_scheme": scheme_as_dicts(scheme.steps),
            "drafted_by": scheme.drafted_by,
            "as_drafted": "" if scheme.is_edited else _digest(scheme.steps),
        }
        path = self.folder / f"{re.sub(r'[^-_0-9A-Za-z一-鿿]', '_', question_id)[-60:]}.{name}.json"
        write_atomically(path, without_lookalikes(json_bytes(fields, indent=True).decode()).encode() + b"\n")
        self.files[name] = path


def _read_draft(path: Path, points: float | None) -> Scheme:
    status = path.stat()
    return _parse_draft(path, points, (status.st_mtime_ns, status.st_size))


@functools.lru_cache(maxsize=8192)
def _parse_draft(path: Path, points: float | None, _version: tuple[int, int]) -> Scheme:
    """Every model of a table asks for the same files."""
    fields = parse_values(read_text(path), str(path))[0][1]
    if not isinstance(fields, dict) or fields.get("format") != SCHEME_FORMAT:
        raise InputError(f"{path} is not a drafted scheme. Keep its other fields when you edit `marking_scheme`.")
    if fields.get("version") != SCHEME_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade livek12bench.")
    try:
        if not (steps := read_scheme(fields.get("marking_scheme"), points)):
            raise ValueError("has no steps. Write them, or delete the file to go back to the model's draft")
    except ValueError as error:
        raise InputError(f'{path}: "marking_scheme" {error}.') from None
    scheme = Scheme(steps, str(fields.get("drafted_by") or "an unknown model"))
    return replace(scheme, is_edited=fields.get("as_drafted") != _digest(steps))


def _digest(steps: tuple[Step, ...]) -> str:
    return fingerprints.digest([(step.part, step.points + 0.0, step.criterion) for step in steps])
