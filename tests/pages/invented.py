"""Invented questions, models and marks, for the report's tests, its timing and its picture in the README."""

import random

from livek12bench.evaluate.records import (
    BLANK,
    CHOICE,
    OPEN,
    PANEL,
    SOLVER,
    Critique,
    Mark,
    Question,
    Reply,
    Script,
    Spend,
    Vote,
)
from livek12bench.evaluate.report.pool import MarkedRun
from livek12bench.evaluate.report.results import RunInfo

MODELS = ("demo-owl", "demo-fox", "demo-hare", "demo-snail")
KINDS = (
    ("math", BLANK, "roots", r"Find the positive root of $x^2 - {square} = 0$."),
    ("physics", OPEN, "free fall", r"A stone falls for ${n}\,\mathrm{{s}}$. Find $v/g$ in seconds, and explain."),
    ("chemistry", BLANK, "moles", r"In $\ce{{C + O2 -> CO2}}$, how many moles of gas come from {n} mol of carbon?"),
    ("biology", CHOICE, "mitosis", "一个细胞有 {n} 对染色体，分裂后子细胞有几对？\nA. {n}\nB. {square}"),
)


def questions(count):
    for place in range(count):
        subject, kind, topic, text = KINDS[place % len(KINDS)]
        n = place + 2
        yield Question(
            id=f"{subject}_{place:04d}",
            text=text.format(n=n, square=n * n),
            answer=("A" if kind == CHOICE else str(n),),
            kind=kind,
            point_value=10 if kind == OPEN else 5,
            subject=subject,
            solution=f"It follows from the definition that the answer is ${n}$.",
            knowledge_points=topic,
        )


def script(question, model, skill, price, draw, working):
    right = draw.random() < skill + {"physics": -0.15, "biology": 0.1}.get(question.subject, 0)
    answer = question.answer[0] if right else str(draw.randrange(5000, 9000))
    tokens = int(draw.lognormvariate(6 + 2.5 * skill, 0.8))
    reply = Reply(f"{working(draw)}\n\\boxed{{{answer}}}", usage={"completion_tokens": tokens}, cost=tokens * price)
    mark = Mark(question.points * right, right, answer, "It equals the key." if right else "It differs from the key.")
    if question.kind == OPEN:
        parts = [int(right != (draw.random() < 0.05)) for _ in range(3)]
        votes = tuple(Vote(f"judge-{n}", part, 1, part * 10, f"\\boxed{{{part}}}") for n, part in enumerate(parts, 1))
        mark = Mark(round(10 * sum(parts) / 3, 2), all(parts), answer, "The panel voted.", PANEL, votes=votes)
    kinds = [draw.random() < share * (0.12 if right else 1) for share in (0.3, 0.25, 0.6)]
    critique = Critique("demo-critic", "Each step was compared with the solution.", sum(kinds), *kinds)
    return Script(question, model, 0, reply, mark, critique, spend={SOLVER: Spend.of(reply)})


def run(count, models=MODELS, working=lambda draw: "Substitute and simplify."):
    """The first two models are close, and the others are well behind."""
    draw, paper = random.Random(0), list(questions(count))
    skills = [0.82, 0.79, *(0.62 - 0.4 * place / (len(models) - 2) for place in range(len(models) - 2))]
    scripts = {
        model: [script(question, model, skill, 2e-5 / (place + 1) ** 1.5, draw, working) for question in paper]
        for place, (model, skill) in enumerate(zip(models, skills, strict=True))
    }
    return MarkedRun(RunInfo("invented_exam", "invented.json"), paper, scripts)
