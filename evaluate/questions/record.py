"""A question, the paper that holds it, and where that paper came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

CHOICE, BLANK, OPEN, PROOF, UNKNOWN = "multiple_choice", "fill_in_blank", "open_ended", "proving", "unknown"
SUBJECTS = ("math", "physics", "chemistry", "biology")
DEFAULT_POINTS = 10.0


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    answer: tuple[str, ...] = ()
    kind: str = UNKNOWN
    kind_raw: str = ""
    point_value: float | None = None
    subject: str = ""
    set: str = ""
    solution: str = ""
    knowledge_points: str = ""
    images: tuple[str, ...] = ()  # absolute paths, or remote links, which are never fetched
    id_is_generated: bool = False  # such an id shifts when a question is inserted above it
    extra: Mapping[str, Any] = field(default_factory=dict)  # the source's other fields

    @property
    def points(self) -> float:
        return DEFAULT_POINTS if self.point_value is None else self.point_value

    def in_subset(self, name: str) -> bool:
        return name in (self.extra.get("subset") or ()) or self.extra.get(name) in (True, 1)


@dataclass(frozen=True)
class Source:
    """What the flags say about where questions come from. A run's manifest records it."""

    benchmark: str = "livek12bench"
    split: str | None = None
    json_path: str | None = None
    dataset: str | None = None  # None: the benchmark's own hub id
    subject: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # the benchmark's own flags that were given
    native: str | None = None  # `--native`, on the stages after solving
    native_models: tuple[str, ...] = ()  # the models named beside it


@dataclass(frozen=True)
class Paper:
    """A split-and-subject slice or a whole local file, in order, before `--ids` and `--limit`."""

    name: str
    questions: tuple[Question, ...]
    revision: str | None = None
