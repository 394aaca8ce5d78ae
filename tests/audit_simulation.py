"""Invented exams with erring judges, on which the corrected score's interval is tried."""

import functools
from dataclasses import replace

import numpy as np

from livek12bench.evaluate.report.prediction_powered import Marked, corrected_score

# For each model: how often a judge gives full marks to a part that is wrong, and none to one that is right.
JUDGES = {
    "lenient": [(0.5, 0.01)],
    "harsh": [(0.01, 0.35)],
    "favouring": [(0.5, 0.0), (0.02, 0.2)],
    "nearly right": [(0.04, 0.0)],
    "errs on long questions": [(0.8, 0.0)],
}


def exam(dice, judge, model, questions, repeats, skill, is_accuracy):
    """The marks of the rules and judges, and a person's. Two in three questions are judged, and worth more."""
    is_judged = dice.random(questions) < 2 / 3
    points = np.where(is_judged, dice.choice([3, 5, 12, 17], questions, p=[0.3, 0.3, 0.3, 0.1]), 5)
    parts = np.where(points > 5, 3, 1)
    chance = dice.beta(2 * skill, 2 * (1 - skill), questions) ** (1 + (points > 5))
    accepts, rejects = JUDGES[judge][model]
    accepts = accepts * (points == 17) if judge == "errs on long questions" else accepts
    cluster = np.repeat(np.arange(questions), repeats)
    points, parts, is_judged = points[cluster], parts[cluster], is_judged[cluster]
    right = dice.binomial(parts, chance[cluster])
    is_accepted, is_rejected = ((dice.random(questions) < rate)[cluster] for rate in (accepts, rejects))
    given = np.where(is_judged & is_accepted, parts, np.where(is_judged & is_rejected, 0, right))
    given, true = ((count == parts) * 1.0 if is_accuracy else count / parts for count in (given, right))
    worth = (np.ones(len(cluster)) if is_accuracy else points) / repeats
    return Marked(worth, given, np.full(len(cluster), np.nan), is_judged, cluster, is_accuracy), true


def audited(dice, marked, true, marks):
    drawn = dice.permutation(np.flatnonzero(marked.is_judged))[:marks]
    return replace(marked, audited=np.where(np.isin(np.arange(len(true)), drawn), true, np.nan))


@functools.cache
def _on_endless_questions(skill, is_accuracy):
    marked, true = exam(np.random.default_rng(1), "lenient", 0, 500_000, 1, skill, is_accuracy)
    return np.average(true, weights=marked.worth)


def coverage(judge, marks, trials, *, questions=400, repeats=1, skill=0.6, is_accuracy=False):
    """The least, over the models that share the marks, of how often the interval holds the person's score.

    That score is taken on endless questions of this kind, and on the exam's own. The mean width comes third.
    """
    dice, found = np.random.default_rng(22), []
    for model in range(models := len(JUDGES[judge])):
        expected, results = _on_endless_questions(skill, is_accuracy), []
        for _ in range(trials):
            marked, true = exam(dice, judge, model, questions, repeats, skill, is_accuracy)
            score = corrected_score(audited(dice, marked, true, marks // models))
            targets = expected, np.average(true, weights=marked.worth)
            results.append([*(score.low <= target <= score.high for target in targets), score.high - score.low])
        found.append(np.mean(results, axis=0))
    return (*np.min(found, axis=0)[:2], np.mean(found, axis=0)[2])
