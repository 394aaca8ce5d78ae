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
