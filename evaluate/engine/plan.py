"""What a stage tells the engine besides its errands."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Plan:
    advice: str = ""  # added to the message when a model cannot be used
    before_calls: Callable[[], None] = lambda: None  # run once every call is known to be possible
    models_stand_alone: bool = False  # a model that cannot go on leaves the others running
    proven: Collection[str] = ()  # models that have answered such calls before, so their refusals are believed
    typical_tokens: Mapping[str, float] = field(default_factory=dict)  # of a reply, by model, for a dry run
