"""Invented papers, and a scripted server that sits and marks them."""

import json
import re

from loopback import Say

CRITIQUE = r"One slip. \boxed{1} \boxed{0} \boxed{0} \boxed{1}"


def choice(number, **fields):
    question = {"id": f"q{number}", "subject": "math", "question_type": "multiple_choice", "point_value": 5}
    return question | {"question": f"[Q{number}] Pick one.", "answer": ["ABCD"[number % 4]]} | fields


def proof(number, **fields):
    own = {"question_type": "proving", "point_value": 12, "question": f"[Q{number}] Prove both."}
    return choice(number, **own, answer=["first claim", "second claim"], solution="By induction.") | fields


def write_paper(folder, questions, name="paper"):
    path = folder / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(questions, ensure_ascii=False), encoding="utf-8")
    return path


def number(asked):
    return int(re.search(r"\[Q(\d+)\]", asked.text)[1])


def ideal(asked):
    """Models named v* verify and c* criticise; any other answers each choice rightly."""
    if asked.model.startswith("v"):
        return Say(r"Both hold. \boxed{2}")
    if asked.model.startswith("c"):
        return Say(CRITIQUE)
    return Say(f"Reply to {number(asked)}. \\boxed{{{'ABCD'[number(asked) % 4]}}}")


def run_file(folder, model="m", run="paper"):
    return folder / "predictions" / model / f"{run}.json"


def stored(folder, model="m", run="paper"):
    return json.loads(run_file(folder, model, run).read_text(encoding="utf-8"))


def by_id(folder, model="m", run="paper"):
    return {entry["id"]: entry for entry in stored(folder, model, run).values()}


def without_times(value):
    """What two runs of the same exam must agree on: all but timing, and the order in which calls landed."""
    if isinstance(value, dict):
        kept = {name: without_times(item) for name, item in value.items() if name != "total_time"}
        if "calls" in kept:
            kept["calls"].sort(key=lambda call: (call["role"], call["model"], call["attempt"]))
        return kept
    return [without_times(item) for item in value] if isinstance(value, list) else value


# Marks for steps

SCHEME = [
    {"part": "(1)", "points": 4, "criterion": "Finds $\\cos B = \\frac12$."},
    {"part": "(1)", "points": 2, "criterion": "Concludes that B = 60°."},
    {"part": "(2)", "points": 6, "criterion": "Finds the area."},
]


def wants_draft(text):
    return "Write the marking scheme" in text or "编写评分标准" in text


def wants_steps(text):
    return "step by step" in text or "按步骤给" in text


def awarded(prompt, *points):
    cited = "\n".join(f'Step {step}: "line {step} of the reply" earns {one}.' for step, one in enumerate(points, 1))
    boxes = " ".join(f"\\boxed{{{one}}}" for one in points)
    return f"{cited}\n{re.search('VERDICT-[0-9a-f]{6}', prompt)[0]}: {boxes}"


def examiner(asked):
    """As `ideal`. It drafts SCHEME, and of its 12 points v1 awards 9, v2 awards 4, and any other all."""
    if wants_draft(asked.text):
        return Say(f"```json\n{json.dumps(SCHEME)}\n```")
    if wants_steps(asked.text):
        return Say(awarded(asked.text, *{"v1": (4, 2, 3), "v2": (4, 0, 0)}.get(asked.model, (4, 2, 6))))
    return ideal(asked)
