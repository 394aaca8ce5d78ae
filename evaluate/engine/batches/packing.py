"""Writes calls to a batch's file until it is full."""

import asyncio
from collections import deque
from typing import IO

from ...errors import InputError
from ...files.storage import json_bytes
from ...llm.batches.api import BatchApi
from ...llm.client import Request
from ...llm.faults import CallError
from ...llm.messages import to_messages
from .broker import custom_id
from .journal import Batch
from .receiver import Receiver
from .slips import Slip, call_digest


async def pack(
    queue: deque[Slip], batch: Batch, file: IO[bytes], api: BatchApi, receiver: Receiver, most_rows: int
) -> list[Slip]:
    """Take slips from the queue, and return those that became the batch's rows."""
    packed: list[Slip] = []
    while queue and len(packed) < most_rows:
        slip = queue.popleft()
        call = slip.call
        try:
            messages = await asyncio.to_thread(to_messages, call.prompt, api.route)
            request = Request(api.route, messages, slip.fit.max_tokens, 0, receiver.fitter.params(call))
            line = json_bytes(api.row(custom_id(batch, len(packed)), request)) + b"\n"
        except (InputError, CallError) as error:  # a picture that cannot be decoded, or a setting that is refused
            if not (isinstance(error, CallError) and receiver.standing.is_fatal(slip.account, call, error)):
                receiver.fail(slip, str(error))
            receiver.settle(slip)
            continue
        if packed and file.tell() + len(line) > api.most_bytes:
            queue.appendleft(slip)
            break
        file.write(line)
        packed.append(slip)
        batch.calls.append(call_digest(call))
        batch.max_tokens.append(slip.fit.max_tokens)
    return packed
