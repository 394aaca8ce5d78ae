"""The rules as `evaluate` applies them."""

import re

from exam import by_id, write_paper

from livek12bench.evaluate.rewards import mark

UNTYPED = [
    ({"question": "Q1. What is 6 × 7? Explain your reasoning.", "answer": "42"}, r"\boxed{42}"),
    ({"question": "Q2. What is 6 × 7?", "answer": "Six sevens.\n#### 42"}, r"\boxed{43}"),
    ({"question": "Q3. Name the triangle.", "answer": "CAB"}, r"\boxed{ABC}"),
    ({"question": "Q4. Prove that 6 × 7 = 42.", "answer": "42"}, r"\boxed{42}"),
    ({"question": "Q5. Find the mean.", "answer": "11.0", "subject": "Algebra"}, r"\boxed{11.025}"),
    ({"question": "Q6. 3 × 6 = ____", "answer": "18"}, "analysisIs it \\boxed{16}?assistantfinal\\boxed{18}"),
]


def run(cli, server, cases, vote):
    def script(asked):
        if asked.model == "m":
            return cases[int(re.search(r"Q(\d)\.", asked.text)[1]) - 1][1]
        return re.search(r"VERDICT-\w+", asked.text)[0] + rf": \boxed{{{vote}}}"

    server.script = script
    paper = write_paper(cli.folder, [{"id": f"q{place}", **question} for place, (question, _) in enumerate(cases)])
    cli("solve", "--json", paper, "--model", "m", "--base-url", server.url)
    cli("evaluate", "--json", paper, "--verifiers", "judge", "--base-url", server.url)
    return [entry.get("metrics", {}) for entry in by_id(cli.folder).values()]


def test_mark_and_evaluate_agree_on_questions_without_a_type(cli, server):
    by_rule = [one["correctness"] if one["marked_by"] == "rule" else None for one in run(cli, server, UNTYPED, 1)]
    assert by_rule == [mark(*case).correct for case in UNTYPED] == [True, False, None, None, None, True]


def test_a_right_first_sub_question_earns_its_share(cli, server):
    asked = {"question_type": "open_ended", "point_value": 12}
    text = "已知 f(x)=x^2。\n(1) 求 f(2)；\n(2) 求最小值。"
    cases = [
        ({**asked, "question": f"Q1. {text}", "answer": "代入得 4，最小值为 0"}, r"\boxed{4} \boxed{1}"),
        ({**asked, "question": f"Q2. {text}", "answer": "见解析", "solution": "4；0"}, r"\boxed{4} \boxed{1}"),
    ]
    assert [one["outcome_score"] for one in run(cli, server, cases, 1)] == [6, 6]
