"""A call on its way through a batch, and how a later command knows it again."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass

from ...files.pictures import picture_digest
from ...records import Picture
from ...redaction import without_secrets
from ..fitting import Fit
from ..jobs import Call
from ..ledger import Account
from .journal import Batch


@dataclass(eq=False)
class Slip:
    account: Account
    call: Call
    fit: Fit
    failures: int = 0
    empty: int = 0  # of those failures


def call_digest(call: Call) -> str:
    """The journal stores it: were it to change, batches that are under way would be bought again."""
    parts = [list(map(picture_digest, part.paths)) if isinstance(part, Picture) else part for part in call.prompt.parts]
    params = without_secrets({**call.preferred_params, **call.params})
    asked = [call.model, call.key, call.prompt.system, parts, call.max_tokens, params]
    return hashlib.sha256(json.dumps(asked, sort_keys=True, default=str).encode()).hexdigest()[:32]


class Bought:
    """The rows of earlier commands that no errand has saved."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._rows: defaultdict[str, defaultdict[str, deque[tuple[Batch, int]]]] = defaultdict(
            lambda: defaultdict(deque)
        )
        for batch in batches:
            for row in batch.untaken():
                self._rows[batch.model][batch.calls[row]].append((batch, row))

    def claim(self, call: Call) -> tuple[Batch, int] | None:
        """A row serves one call."""
        rows = self._rows[call.model].get(call_digest(call)) if call.model in self._rows else None
        return rows.popleft() if rows else None
