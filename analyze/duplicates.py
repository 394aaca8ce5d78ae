"""Finds questions that another paper has too, in time that grows with their number, not its square."""

import heapq
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass

from rapidfuzz.fuzz import ratio

from .rules.wording import essence, tight

_SHINGLE, _SIGNATURE = 8, 8  # a question is filed under its 8 runs of 8 characters with the lowest hashes
_RIVALS = 20
_SHORTEST = 15
_ALIKE = 92


@dataclass(frozen=True)
class _Filed:
    paper: str
    id: str
    words: str
    figures: str


class Catalogue:
    def __init__(self) -> None:
        self._filed: dict[int, list[_Filed]] = defaultdict(list)
        self.twins: dict[str, list[str]] = defaultdict(list)  # by question id

    def add(self, paper: str, question_id: str, text: str) -> None:
        text = re.sub(r"^\s*\d+\s*[.．、]", "", text)
        words = essence(text)
        if len(words) < _SHORTEST:
            return
        # The same wording with other numbers is another question.
        new = _Filed(paper, question_id, words, "".join(sorted(re.findall(r"\d", tight(text)))))
        hashes = {zlib.crc32(words[at : at + _SHINGLE].encode()) for at in range(len(words) - _SHINGLE + 1)}
        shelves = [self._filed[key] for key in (hash(words), *heapq.nsmallest(_SIGNATURE, hashes))]
        for other in dict.fromkeys(other for shelf in shelves for other in shelf[-_RIVALS:]):
            if other.paper != paper and other.figures == new.figures and ratio(words, other.words, score_cutoff=_ALIKE):
                self.twins[question_id].append(other.id)
                self.twins[other.id].append(question_id)
        for shelf in shelves:
            shelf.append(new)
