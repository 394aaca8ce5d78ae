"""Our statistics against SciPy's, and against the truth in simulations. `pytest -s` prints the measured figures."""

import itertools
import os

import numpy as np
import pytest
from scipy import stats

from livek12bench.evaluate.report import statistics as ours

TRIALS = int(os.environ.get("LIVEK12BENCH_TRIALS", "400"))
POINTS = np.array([3.0, 5, 5, 5, 6, 10, 12, 17])


def answer(random, size, skill):
    """Small questions are right or wrong, and large ones have three parts. The true score is `skill`."""
    possible = random.choice(POINTS, size)
    parts = np.where(possible >= 10, 3, 1)
    return possible * random.binomial(parts, random.beta(4 * skill, 4 * (1 - skill), size)) / parts, possible


def wilson_of(correct, samples):
    return ours.accuracy_interval(correct, np.ones(len(correct)), samples)


def coverage(name, truth, interval, trials=TRIALS):
    random = np.random.default_rng(0)
    share = np.mean([low <= truth <= high for low, high in (interval(random) for _ in range(trials))])
    print(f"\n{name}: {share:.1%} of {trials}")
    return share


@pytest.mark.parametrize("size", [1, 2, 15, 100, 2114])
def test_wilson_is_scipys(size):
    for right in {0, 1, size // 3, size - 1, size}:
        correct = (np.arange(size) < right).astype(float)
        expected = stats.binomtest(right, size).proportion_ci(method="wilson")
        assert wilson_of(correct, size) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize(("size", "skill", "tolerance"), [(30, 0.6, 0.01), (200, 0.85, 0.003), (2114, 0.5, 0.001)])
def test_the_bootstrap_is_scipys(size, skill, tolerance):
    earned, possible = answer(np.random.default_rng(size), size, skill)
    expected = stats.bootstrap(
        (earned, possible), lambda won, of, axis: won.sum(axis) / of.sum(axis), paired=True, batch=500, random_state=1
    ).confidence_interval
    found = ours.score_interval(earned, possible)
    print(f"\n{size} questions: {100 * np.abs(np.subtract(found, expected)).max():.2f} points from SciPy")
    assert found == pytest.approx(tuple(expected), abs=tolerance)


def test_the_bootstrap_does_not_depend_on_order():
    earned, possible = answer(np.random.default_rng(1), 50, 0.5)
    assert ours.score_interval(earned, possible) == pytest.approx(ours.score_interval(earned[::-1], possible[::-1]))


def test_full_marks_on_a_few_questions_are_not_certain():
    low, high = ours.score_interval(np.full(4, 5.0), np.full(4, 5.0))
    assert (low, high) == pytest.approx(tuple(stats.binomtest(4, 4).proportion_ci(method="wilson")))


@pytest.mark.parametrize(("size", "skill"), [(30, 0.6), (130, 0.85), (2114, 0.6)])
def test_intervals_cover_the_truth(size, skill):
    def wilson(random):
        return wilson_of((random.random(size) < skill).astype(float), size)

    assert 0.92 <= coverage(f"Wilson, {size} questions", skill, wilson, 5 * TRIALS) <= 0.98
    if size == 30 or TRIALS > 400:  # the others take too long for every run
        name = f"bootstrap, {size} questions"
        assert 0.92 <= coverage(name, skill, lambda random: ours.score_interval(*answer(random, size, skill))) <= 0.98


@pytest.mark.parametrize("sameness", [0.5, 5, 500])
def test_samples_of_a_question_are_one_cluster(sameness):
    def interval(random):
        chances = random.beta(0.6 * sameness, 0.4 * sameness, 100)
        return wilson_of(random.binomial(8, chances) / 8, 800)

    assert 0.93 <= coverage(f"Wilson, 100 questions x 8 samples, beta {sameness}", 0.6, interval, 5 * TRIALS) <= 0.98


def test_identical_samples_add_nothing():
    correct = (np.arange(40) < 25).astype(float)
    assert wilson_of(correct, 400) == wilson_of(correct, 40)


@pytest.mark.parametrize(("wins", "losses"), [(0, 1), (6, 0), (9, 3), (10, 10), (130, 171), (2500, 2300)])
def test_right_or_wrong_marks_get_mcnemars_exact_test(wins, losses):
    gaps = np.repeat([1.0, -1.0, 0.0], [wins, losses, 20])
    assert ours.paired_p_value(gaps) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


@pytest.mark.parametrize(("size", "tolerance"), [(10, 1e-9), (150, 0.015)])
def test_points_get_the_permutation_test(size, tolerance):
    gaps = np.random.default_rng(size).choice([-5, -3, -1.5, 0, 2, 5, 7], size)
    expected = stats.permutation_test((gaps,), np.sum, permutation_type="samples", random_state=1).pvalue
    assert ours.paired_p_value(gaps) == pytest.approx(expected, abs=tolerance)


def test_differences_cover_the_truth():
    def paired(random):
        possible, luck = random.choice(POINTS, 130), random.random(130)
        other = np.where(random.random(130) < 0.6, luck, random.random(130))
        return ours.paired_interval(possible * (luck < 0.7) - possible * (other < 0.6), possible)

    assert 0.93 <= coverage("paired difference, 130 questions", 0.1, paired, 5 * TRIALS) <= 0.97


def test_equal_models_are_seldom_told_apart():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        marks = random.choice(POINTS, 130) * (random.random((6, 130)) < random.beta(2, 1, 130))
        p_values = [ours.paired_p_value(one - two) for one, two in itertools.combinations(marks, 2)]
        alarms += min(ours.holm(p_values)) < ours.SIGNIFICANCE
    print(f"\nany false difference among 6 equal models: {alarms / TRIALS:.1%} of {TRIALS}")
    assert alarms / TRIALS <= 0.06


def test_holm():
    assert ours.holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


def test_pass_at_k_counts_every_draw():
    for right, k in itertools.product(range(6), range(1, 6)):
        draws = itertools.combinations([True] * right + [False] * (5 - right), k)
        assert ours.pass_at(k, 5, right) == pytest.approx(np.mean([any(draw) for draw in draws]))


def test_alpha_follows_its_definition():
    units = [[0, 0, 1], [1, 1], [0.5, 1, 0.5], [0, 0, 0]]
    ratings = list(itertools.chain(*units))
    within = sum((a - b) ** 2 / (len(unit) - 1) for unit in units for a, b in itertools.permutations(unit, 2))
    by_chance = np.mean([(a - b) ** 2 for a, b in itertools.permutations(ratings, 2)])
    assert ours.krippendorff_alpha(units) == pytest.approx(1 - within / len(ratings) / by_chance)
    assert ours.krippendorff_alpha([[1, 1], [1, 1]]) is None
