"""Where the answers repeat the questions, a number lost on one side is found by the other side's opening words."""

from collections.abc import Sequence

from rapidfuzz.fuzz import ratio

from .blocks import Block
from .cues import head_points
from .records import Piece, Role, joined
from .wording import essence

_OPENING, _SHORTEST, _ALIKE = 30, 8, 85
_MOST_SOUGHT = 20


def mark_echoes(pieces: Sequence[Piece], found: Sequence[Block], other_side: Sequence[Block]) -> bool:
    """Mark the pieces that open like a block which only the other side has a number for. Says if there were any."""
    numbered = {block.number for block in found if _is_numbered(block)}
    taken = {block.pieces[0] for block in found if block.number in numbered}
    sought = [block for block in other_side if block.number not in numbered and not block.offset]
    openings = {block.number: block.pieces[:2] for block in found if block.pieces[0].marker}
    marked = False
    for block in sought if len(sought) <= min(_MOST_SOUGHT, len(numbered)) else ():
        opening = _opening(joined(block.pieces[:2], block.pieces[0].body))
        if len(opening) < _SHORTEST or not _is_numbered(block) or block.pieces[0].tag:
            continue
        alike = [
            piece
            for piece in pieces
            if piece.role in (Role.TEXT, Role.NUMBER) and piece not in taken and _opens_with(piece, opening)
        ]
        if len(alike) == 1 and alike[0] not in openings.get(block.number, ()):
            alike[0].echoes, marked = block.number, True
    return marked


def _is_numbered(block: Block) -> bool:
    marker = block.pieces[0].marker
    return bool(marker and not marker.inline and marker.number == block.place.number)


def _opening(text: str) -> str:
    return essence(head_points(text)[1][:200])[:_OPENING]


def _opens_with(piece: Piece, opening: str) -> bool:
    words = _opening(piece.body)
    length = min(len(words), len(opening))
    return length >= _SHORTEST and ratio(words[:length], opening[:length]) > _ALIKE
