"""The corrected score's arithmetic."""

import numpy as np
import pytest
from audit_simulation import JUDGES, audited, coverage, exam

from livek12bench.evaluate.report.prediction_powered import Marked, corrected_score


def marked(worth, given, audited, judged=None, cluster=None):
    size = len(worth)
    arrays = (np.array(values, dtype=float) for values in (worth, given, audited))
    return Marked(*arrays, np.array(judged or [True] * size), np.array(cluster or range(size)))


def width(score):
    return score.high - score.low


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("marks", [30, 60, 200])
def test_the_interval_covers_the_persons_score(judge, marks):
    """tests/speed/audit_coverage.py has many more trials and exams."""
    on_such_questions, on_these, mean_width = coverage(judge, marks, trials=300)
    assert on_such_questions >= 0.93 and on_these >= 0.93 and mean_width < 3 / marks**0.5


def test_points_weigh_the_errors_and_marks_by_rule_are_exact():
    """The judges gave 2 too many of the 8 audited points, so a quarter of their 16 go. The rule's 4 stay."""
    score = corrected_score(marked([2, 6, 8, 4], [1, 1, 1, 1], [0, 1, None, None], [True, True, True, False]))
    assert score.value == pytest.approx((12 + 4) / 20)


def test_the_estimate_stays_among_the_scores_that_are_possible():
    score = corrected_score(marked([1] * 10, [1, 1] + [0] * 8, [0, 0] + [None] * 8))
    assert score.low == score.value == 0 < score.high


def test_a_sample_without_disagreement_proves_no_certainty():
    """With none of 30 wrong, up to 9.5% of all may be, at the 5% level."""
    score = corrected_score(marked([1] * 10_000, [1] * 10_000, [1] * 30 + [None] * 9970))
    assert score.value == 1 and 0.85 < score.low < 0.915


def test_repeats_of_a_question_are_no_new_questions():
    given, seen = [0, 1] * 200, [0, 1] * 100 + [None] * 200
    apart = corrected_score(marked([1] * 400, given, seen))
    together = corrected_score(marked([0.05] * 400, given, seen, cluster=[n % 20 for n in range(400)]))
    assert width(together) > 3 * width(apart)


def test_the_marks_that_are_said_to_halve_the_interval_do():
    dice, ratios = np.random.default_rng(3), []
    replies, true = exam(dice, "lenient", 0, 3000, 1, 0.6, False)
    for _ in range(30):
        first = corrected_score(audited(dice, replies, true, 40))
        ratios.append(width(corrected_score(audited(dice, replies, true, 40 + first.marks_to_halve))) / width(first))
    assert np.mean(ratios) == pytest.approx(0.5, abs=0.03)
    replies, true = exam(dice, "lenient", 0, 100, 1, 0.6, False)
    assert corrected_score(audited(dice, replies, true, 40)).marks_to_halve is None


def test_any_marks_give_an_interval_around_the_score():
    dice = np.random.default_rng(4)
    for _ in range(300):
        size = int(dice.integers(2, 12))
        given, true = dice.choice([0, 0.5, 1], (2, size), p=dice.dirichlet([0.3] * 3))
        replies = marked(
            [5, *dice.choice([0, 1, 17], size - 1)], given, given, cluster=list(dice.integers(size, size=size))
        )
        score = corrected_score(audited(dice, replies, true, int(dice.integers(2, size + 1))))
        assert 0 <= score.low <= score.value + 1e-9 and score.value - 1e-9 <= score.high <= 1 and width(score) > 0
