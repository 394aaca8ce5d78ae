"""A call that has no reply yet, as `generate`, the limiter and the batcher share it."""

import asyncio
from dataclasses import dataclass
from typing import Protocol

from ..records import Call, Reply
from .batches.journal import Batch
from .breaker import CircuitBreaker
from .costs import worst_cost
from .fitting import Fit, Fitter
from .routes import Route


class Cache(Protocol):
    def save(self, reply: Reply, unused: bool) -> None:
        """Store a paid reply durably. An unused one, such as one that the server broke off, is no answer."""


@dataclass(eq=False)
class Model:
    """What one command has learnt about a model."""

    route: Route
    fitter: Fitter
    breaker: CircuitBreaker
    cannot_see: bool = False  # its server has rejected a picture
    may_have_restarted: bool = False  # a call has failed since its server last said what it serves
    listing: "asyncio.Future[bool] | None" = None  # the latest time that it was asked again


@dataclass(eq=False)
class Pending:
    call: Call
    cache: Cache
    model: Model
    fit: Fit | None = None
    batch_row: tuple[Batch, int] | None = None  # where its reply is, or will be
    failures: int = 0
    empty_replies: int = 0  # among those failures
    retries_used: int = 0  # the failures that count against `--retries`
    number: int = 0  # of its latest attempt, among those of its model
    first_sent_at: float = 0.0
    previous_sent_at: float = 0.0
    sent_at: float = 0.0

    def save(self, reply: Reply, unused: bool = False) -> None:
        """A batch keeps its copy of a reply until it is known to be in the cache."""
        if self.batch_row:
            self.batch_row[0].mark_offered(self.batch_row[1])
        self.cache.save(reply, unused)
        if self.batch_row:
            self.batch_row[0].mark_taken(self.batch_row[1])

    def worst_cost(self, batch: bool = False) -> float | None:
        call = self.call
        max_tokens = (self.fit or self.model.fitter.first(call)).max_tokens
        return worst_cost(self.model.route, call.prompt, max_tokens, call.params, batch)
