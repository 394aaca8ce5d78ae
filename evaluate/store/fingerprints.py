"""Short digests that tell whether a stored reply or mark still belongs to what is asked now.

Changing what goes into one makes paid replies look stale, so it needs a new `VERSION` and a migration.
"""

import contextlib
import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import xxhash

from ..errors import InputError
from ..files.pictures import picture_digest
from ..records import Prompt, Question

VERSION = 1
# A reply that we did not ask for carries its origin in place of the parts, so no prompt or setting makes it stale.
ORIGINAL, IMPORTED = "original", "imported"
PARTS = ("question", "pictures", "prompt", "settings")
_PROMPT_TEXT = "prompt_text"

Fingerprint = Mapping[str, Any]


def digest(*values: Any) -> str:
    hasher = hashlib.sha256()
    for value in values:
        text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
        content = text.encode("utf-8", "surrogatepass")
        hasher.update(b"%d:" % len(content))
        hasher.update(content)
    return hasher.hexdigest()[:16]


def _quick_digest(*texts: str) -> str:
    """A report checks every reply of every model, and SHA-256 would be a third of its time."""
    return xxhash.xxh3_64_hexdigest("\0".join(texts).encode("utf-8", "surrogatepass"))


def of_text(question: Question) -> str:
    return _of_text(question.text)


@functools.cache
def _of_text(text: str) -> str:
    return digest(text.replace("\r\n", "\n").strip())


def of_pictures(paths: Sequence[str]) -> str:
    return digest(*map(picture_digest, paths))


def of_request(question: Question, pictures: Sequence[str], wording: str, settings: Mapping[str, Any]) -> Fingerprint:
    parts = (of_text(question), of_pictures(pictures), digest(wording), digest(settings))
    # The question's own figures, which the later stages can check without building the prompt.
    were_sent = question.images and set(question.images) <= set(pictures)
    figures = {"figures": of_pictures(question.images)} if were_sent else {}
    options = {"options_added": True} if question.options_added else {}
    return {"version": VERSION, **dict(zip(PARTS, parts, strict=True)), **figures, **options}


def fits(stored: Fingerprint, question: Question) -> bool:
    """Whether a reply was given to the question as it is now. Figures that are not at hand are taken on trust."""
    if "origin" in stored and not stored.get("tied"):
        return not (stored["origin"] == ORIGINAL and question.options_added)  # the original never sends those
    if "figures" in stored and question.images:
        with contextlib.suppress(InputError):
            if stored["figures"] != of_pictures(question.images):
                return False
    return stored.get("question") == of_text(question)


def of_foreign_reply(origin: str, question: Question) -> Fingerprint:
    return {"version": VERSION, "origin": origin, "question": of_text(question)}


def of_imported_row(question: Question) -> Fingerprint:
    """It is tied to the question's text, unlike a reply in a benchmark's own files, which hold the question too."""
    return {**of_foreign_reply(IMPORTED, question), "tied": True}


def changed_parts(stored: Fingerprint, wanted: Fingerprint) -> list[str]:
    if stored.get("origin") == ORIGINAL and wanted.get("options_added"):
        return ["question"]
    known = PARTS if "origin" not in stored else ("question",) if stored.get("tied") else ()
    changed = [part for part in known if stored.get(part) != wanted[part]]
    is_reworded = _PROMPT_TEXT in stored.keys() & wanted.keys() and stored[_PROMPT_TEXT] != wanted[_PROMPT_TEXT]
    return changed or ["prompt"] * is_reworded


def of_prompt_text(prompt: Prompt) -> Fingerprint:
    """A further part of a fingerprint, which counts only where the stored one has it too."""
    return {_PROMPT_TEXT: digest(prompt.system, *(part for part in prompt.parts if isinstance(part, str)))}


def is_same(stored: Fingerprint | str, wanted: Fingerprint | str) -> bool:
    if isinstance(stored, str) or isinstance(wanted, str):
        return stored == wanted
    return "origin" not in stored and not changed_parts(stored, wanted)


def unused(fingerprint: Fingerprint | str) -> str:
    """What a paid reply that is no answer is kept under: it adds to the cost, but no request finds it."""
    return f"unused:{digest(fingerprint)}"


def of_mark(question: Question, reply: str) -> str:
    return _quick_digest(question.kind, repr(float(question.points)), *question.answer, reply)


def of_steps(question: Question, reply: str) -> str:
    return _quick_digest(question.text, question.solution, of_mark(question, reply))


def of_critique(question: Question, reply: str) -> str:
    return _quick_digest(question.solution, reply)
