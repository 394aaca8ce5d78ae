"""Values on a pipe between two of our own processes: a length, then a pickle."""

import asyncio
import pickle
from typing import Any, BinaryIO

_SIZE_BYTES = 8


def frame(value: object) -> bytes:
    content = pickle.dumps(value)
    return len(content).to_bytes(_SIZE_BYTES, "big") + content


async def read_frame(reader: asyncio.StreamReader) -> Any:
    size = int.from_bytes(await reader.readexactly(_SIZE_BYTES), "big")
    return pickle.loads(await reader.readexactly(size))


def wait_for_frame(pipe: BinaryIO) -> Any:
    """Raises `EOFError` once the other end has closed."""
    return pickle.loads(pipe.read(int.from_bytes(pipe.read(_SIZE_BYTES), "big")))
