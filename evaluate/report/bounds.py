"""The least and the most that a model can have scored, when rules alone have marked it."""

from dataclasses import replace

from ..records import Mark
from .pool import Pool
from .results import LEFT_OUT, MARKED, Attempt
from .scores import Scores, mean
from .scoring import Scoring


def at_the_extremes(pool: Pool, model: str, scoring: Scoring) -> tuple[Scores, Scores]:
    """The model's scores over all the questions, if whatever has no mark is wrong, and if it is right."""

    def settled(attempt: Attempt, right: bool) -> Attempt:
        if attempt.state in (MARKED, LEFT_OUT):
            return attempt
        mark = attempt.script.mark or Mark(attempt.script.question.points * right, right, "", "")
        return replace(attempt, script=replace(attempt.script, mark=mark), state=MARKED)

    def scores(right: bool) -> Scores:
        attempts = [tuple(settled(attempt, right) for attempt in samples) for samples in pool.attempts[model]]
        return Scores(Pool(pool.items, {model: attempts}), model, scoring)

    return scores(False), scores(True)


def bound_figures(least: Scores, most: Scores) -> dict[str, float | None]:
    return {
        "accuracy_min": mean(least.correct, 100),
        "accuracy_max": mean(most.correct, 100),
        "outcome_score_min": least.percent_of_points(least.outcome),
        "outcome_score_max": most.percent_of_points(most.outcome),
    }
