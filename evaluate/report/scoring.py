"""The two sets of formulas: the original release's code, and the paper's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from ..errors import InputError
from ..grading.votes import length_weight, process_scores


@dataclass(frozen=True)
class ReferenceScoring:
    in_words = (
        "a reply keeps the points for its final answers if a critic finds no error in it, half of them with one error, "
        "and none with more, and the sum is a percentage of all the points"
    )

    def __str__(self) -> str:
        return "reference"

    def process(self, outcome: float, points: float, errors: int) -> tuple[float, float]:
        """The points for reasoning and the points in all, both out of the question's `points`."""
        reasoning, total = process_scores(outcome, errors)
        return 2 * reasoning, total

    def length_factor(self, mean_tokens: float, tokens: int) -> float:
        return 1 + 0.1 * math.log(length_weight(mean_tokens, tokens) or 1)


@dataclass(frozen=True)
class PaperScoring:
    process_weight: float = 0.5
    error_penalty: float = 3
    length_weight: float = 0.15
    mean_length: float = 4096

    @classmethod
    def configured(cls, weights: Mapping[str, float]) -> "PaperScoring":
        if unknown := [name for name in weights if name not in vars(cls())]:
            raise InputError(f"paper_scoring has no weight {unknown[0]!r}. Its weights are {', '.join(vars(cls()))}.")
        scoring = cls(**weights)
        if scoring.process_weight > 1 or scoring.mean_length == 0 or min(vars(scoring).values()) < 0:
            raise InputError("In paper_scoring, give process_weight from 0 to 1, mean_length above 0, and no negative.")
        return scoring

    @property
    def in_words(self) -> str:
        return (
            f"of a question's V points, a reply with O for its final answers earns {self.process_weight:g} P O / V + "
            f"{1 - self.process_weight:g} O, where P is V less {self.error_penalty:g} for each error that a critic "
            "finds, and at least 0, and the sum is a percentage of all the points"
        )

    def __str__(self) -> str:
        return "paper (" + ", ".join(f"{name} {value:g}" for name, value in vars(self).items()) + ")"

    def process(self, outcome: float, points: float, errors: int) -> tuple[float, float]:
        reasoning = max(0.0, points - self.error_penalty * errors)
        earned_share = outcome / points if points else 0.0
        return reasoning, self.process_weight * reasoning * earned_share + (1 - self.process_weight) * outcome

    def length_factor(self, mean_tokens: float, tokens: int) -> float:
        return 1 + self.length_weight * math.log(length_weight(self.mean_length, tokens) or 1)


Scoring = ReferenceScoring | PaperScoring
