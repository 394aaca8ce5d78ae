"""Short digests that tell whether a stored reply or mark still belongs to what is asked now.

Changing what goes into one makes paid replies look stale, so it needs a new `VERSION` and a migration.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..files.pictures import picture_digest
from ..questions.record import Question

VERSION = 1
# A reply that we did not ask for carries its origin in place of the parts, and is never stale.
ORIGINAL, IMPORTED = "original", "imported"
PARTS = ("question", "pictures", "prompt", "settings")

Fingerprint = Mapping[str, Any]


def digest(*values: Any) -> str:
    hasher = hashlib.sha256()
    for value in values:
        text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
        content = text.encode("utf-8", "surrogatepass")
        hasher.update(b"%d:" % len(content))
        hasher.update(content)
    return hasher.hexdigest()[:16]


def of_text(question: Question) -> str:
    return digest(question.text.replace("\r\n", "\n").strip())


def of_pictures(paths: Sequence[str]) -> str:
    return digest(*map(picture_digest, paths))


def of_request(question: Question, pictures: Sequence[str], wording: str, settings: Mapping[str, Any]) -> Fingerprint:
    parts = (of_text(question), of_pictures(pictures), digest(wording), digest(settings))
    return {"version": VERSION, **dict(zip(PARTS, parts, strict=True))}


def of_foreign_reply(origin: str, question: Question) -> Fingerprint:
    return {"version": VERSION, "origin": origin, "question": of_text(question)}


def changed_parts(stored: Fingerprint, wanted: Fingerprint) -> list[str]:
    return [] if "origin" in stored else [part for part in PARTS if stored.get(part) != wanted[part]]


def of_mark(question: Question, reply: str) -> str:
    return digest(question.kind, repr(float(question.points)), str(len(question.answer)), *question.answer, reply)


def of_critique(question: Question, reply: str) -> str:
    return digest(question.solution, reply)
