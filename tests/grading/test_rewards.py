import re
import subprocess
import sys
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from commands import ROOT

from livek12bench.evaluate.rewards import mark, reward


@pytest.mark.parametrize(
    ("answer", "reply", "correct"),
    [
        ("B", r"\boxed{(B)}", True),
        (["A", "C"], r"\boxed{CA}", True),
        ("CAB", r"\boxed{ABC}", None),
        (0, r"\boxed{0}", True),
        (1e-7, r"\boxed{10^{-7}}", True),
        (Fraction(1, 4), r"\boxed{0.25}", True),
        (np.int64(7), r"\boxed{8}", False),
        (np.array([3, 4]), r"\boxed{3} and \boxed{4}", True),
        ((3, "4 m"), r"(1) \boxed{3} (2) \boxed{5 m}", False),
        (True, r"\boxed{\text{true}}", True),
        ("x+2y", r"\boxed{2y+x}", True),
        ("She has 3 * 400 = 1200.\n#### 1,200", r"\boxed{1200}", True),
        (r"Adding them gives $\boxed{12}$.", r"\boxed{12}", True),
        (None, r"\boxed{1}", None),
        ("5", r"<think>\boxed{5}", False),
        ("5", {"role": "assistant", "content": [{"type": "text", "text": r"\boxed{5}"}]}, True),
        ("5", [{"role": "assistant", "content": None}, {"role": "tool", "content": r"\boxed{5}"}], False),
    ],
)
def test_only_the_answer_is_required(answer, reply, correct):
    assert mark({"answer": answer}, reply).correct is correct


def test_the_other_fields_are_heeded():
    assert mark({"answer": ["1", "2"], "point_value": 6}, r"(1) \boxed{1} (2) \boxed{3}").points == 3
    assert mark({"answer": "1", "question_type": "proving"}, r"\boxed{1}").correct is None
    assert mark({"答案": "3, -4", "题目": "解方程 x^2 + x = 12", "学科": "数学"}, r"\boxed{3 或 -4}").correct


def test_reward_takes_what_trl_passes():
    given = {"prompts": ["?"] * 2, "completion_ids": [[1], [2]], "trainer_state": object(), "log_metric": print}
    columns = {"answer": ["(x+1)(x-1)"] * 2, "problem": ["Factorise x^2-1.", None], "type": [3, "Algebra"]}
    assert partial(reward, undecided=None)(completions=[r"\boxed{x^2-1}"] * 2, **given, **columns) == [None, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mark({"key": 1}, "1"), 'no "answer". Its fields: key'),
        (lambda: mark("1", "1"), "must be a dict"),
        (lambda: mark({"answer": 1}, None), "A reply must be text"),
        (lambda: mark({"answer": {"a": 1}}, "1"), "not text"),
        (lambda: reward(["1", "2"], "12"), "an answer for each"),
        (lambda: reward(["1", "2"], [1]), "an answer for each"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_one_allowance_covers_every_member_of_a_list():
    key, reply = (", ".join(rf"\sin(x+{n}){tail}" for n in range(40)) for tail in ("", "+2^{900}"))
    found = mark({"answer": rf"\{{{key}\}}", "subject": "math"}, rf"\boxed{{\{{{reply}\}}}}")
    assert found.correct is None
    assert "too costly" in found.reason


_IN_WORKERS = r"""
import multiprocessing, sys
from concurrent.futures import ThreadPoolExecutor

def score(n):
    return compute_score(data_source="", solution_str=rf"\boxed{{{n % 2 + 1}000 m}}", ground_truth="1 km")

with ThreadPoolExecutor(4) as threads:
    in_threads = list(threads.map(score, range(8)))
with multiprocessing.get_context("fork").Pool(2) as forks:
    assert forks.map(score, range(8)) == in_threads
assert [one["score"] for one in in_threads] == [1, 0] * 4
assert "litellm" not in sys.modules
"""


def test_the_manuals_examples_run_in_threads_and_forks_without_litellm():
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "rewards.md").read_text(encoding="utf-8"), re.S)
    script = "\n".join([*examples, _IN_WORKERS]).replace(
        "from livek12bench import", "from livek12bench.evaluate.rewards import"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
