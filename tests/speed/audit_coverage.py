"""How often the corrected score's 95% interval holds a person's score: python tests/speed/audit_coverage.py [FOLDER]

FOLDER is `model_results` of Karifannaa/Auto-check-EGE-math, which has seven judges' marks and an expert's for the same
122 solutions. With `ppi-python` installed, its estimates and intervals are compared with ours.
"""

import importlib.util
import itertools
import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from audit_simulation import JUDGES, audited, coverage

from livek12bench.evaluate.report.prediction_powered import Marked, corrected_score

TRIALS = 2000
EXAMS = {
    "400 questions": {},
    "400 questions, accuracy": {"is_accuracy": True},
    "2,000 questions": {"questions": 2000},
    "2,000 easy questions, accuracy": {"questions": 2000, "skill": 0.9, "is_accuracy": True},
    "60 questions, 8 samples": {"questions": 60, "repeats": 8},
}
OUT_OF = {"13": 2, "14": 3, "15": 2, "16": 2, "17": 3, "18": 4, "19": 4}  # by the exam's task


def simulated():
    print("Coverage on such questions / on the exam's own, and the mean width, at 30, 60 and 200 marks")
    for (name, exam), judge in itertools.product(EXAMS.items(), JUDGES):
        found = (100 * np.array(coverage(judge, marks, TRIALS, **exam)) for marks in (30, 60, 200))
        print(f"{name:32}{judge:24}", *("{:5.1f} /{:6.1f} {:3.0f}   ".format(*one) for one in found), flush=True)


def real_pairs(folder):
    """For each judge and prompt, an array of each solution's points, the judge's share and the expert's."""
    pairs = defaultdict(dict)
    for path in sorted(folder.rglob("benchmark_*.json")):
        for one in () if path.stem.endswith("analysis") else json.loads(path.read_text(encoding="utf-8")):
            most = OUT_OF[one["task_id"]]
            if one["score"] is not None:
                judge = one["model_id"], one["use_answer"], one["use_true_solution"]
                pairs[judge][one["solution_id"]] = most, min(one["score"], most) / most, one["expected_score"] / most
    return [np.array(list(solutions.values())) for solutions in pairs.values()]


def real(pairs, marks, size):
    """An exam is `size` solutions drawn with replacement, or else the real ones. The target is the expert's score."""
    dice, by_judge = np.random.default_rng(22), []
    for solutions in pairs:
        target, results = np.average(solutions[:, 2], weights=solutions[:, 0]), []
        for _ in range(TRIALS // 2):
            worth, given, true = (dice.choice(solutions, size) if size else solutions).T
            replies = Marked(worth, given, given, np.full(len(worth), True), np.arange(len(worth)))
            score = corrected_score(audited(dice, replies, true, marks))
            errors = abs(score.value - target), abs(np.average(given, weights=worth) - target)
            results.append([score.low <= target <= score.high, score.high - score.low, *errors])
        by_judge.append(100 * np.mean(results, axis=0))
    covered, width, error, uncorrected = np.mean(by_judge, axis=0)
    print(
        f"{size or 'the real'} solutions, {marks} marks, {len(pairs)} judges and prompts: "
        f"coverage {covered:.1f}, at least {np.min(by_judge, axis=0)[0]:.1f}; width {width:.1f}; "
        f"mean error {error:.1f}, uncorrected {uncorrected:.1f}"
    )


def against_ppi_python(pairs, marks):
    """Its classical estimate is ours when it is given the judge's marks of all the replies."""
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    dice, results = np.random.default_rng(22), []
    for solutions, _ in itertools.product(pairs, range(200)):
        worth, given, true = dice.choice(solutions, 1000).T
        replies = audited(dice, Marked(worth, given, given, np.full(1000, True), np.arange(1000)), true, marks)
        seen, ours = ~np.isnan(replies.audited), corrected_score(replies)
        data, weights = (true[seen], given[seen], given), {"w": worth[seen], "w_unlabeled": worth}
        intervals = [(ours.low, ours.high), *(ppi_mean_ci(*data, 0.05, lam=lam, **weights) for lam in (1, None))]
        target = np.average(solutions[:, 2], weights=solutions[:, 0])
        gap = abs(ours.value - ppi_mean_pointestimate(*data, lam=1, **weights).item())
        results.append([gap, *(np.all(low <= target <= high) for low, high in intervals)])
    gaps, *covered = 100 * np.array(results).T
    print(
        f"ppi-python, {marks} marks: {(gaps < 1e-9).mean():.2%} of the estimates are equal; "
        "coverage: ours {:.1f}, its own {:.1f}, with its tuning {:.1f}".format(*map(np.mean, covered))
    )


if __name__ == "__main__":
    if not sys.argv[1:]:
        simulated()
    for found in map(real_pairs, map(Path, sys.argv[1:])):
        for case in ((30, None), (60, None), (30, 1000), (60, 1000), (200, 1000)):
            real(found, *case)
        for count in (30, 60, 200) if importlib.util.find_spec("ppi_py") else ():
            against_ppi_python(found, count)
