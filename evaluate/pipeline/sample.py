"""One sample's whole way: the model answers, the answer is graded, a critic reviews the reasoning, and with
`--steps` a panel awards the steps of the working.

Each step looks in the run's cache first, and saves what it pays for as it arrives. So a resumed run, a dry run and
a batch all go through this one function.
"""

from dataclasses import dataclass

from ..records import Question, Referral
from ..store.run import Run
from .judging import Answer, Critic, Grader
from .selection import Selection
from .solving import Solver
from .steps import StepMarker


@dataclass(frozen=True)
class Evaluation:
    """One model on one selection of questions. A stage that the command leaves out is None."""

    selection: Selection
    run: Run  # the predictions file
    solver: Solver | None
    grader: Grader | None
    critic: Critic | None
    steps: StepMarker | None = None


async def run_sample(evaluation: Evaluation, question: Question, index: int) -> None:
    """`index` counts the question's samples. A failed call raises, and leaves the rest for a later command."""
    run, solver, grader, critic = evaluation.run, evaluation.solver, evaluation.grader, evaluation.critic

    # Generate: from the cache, or else from the model, whose reply is saved as it arrives (solving.py).
    reply = await solver.get_reply(question, index) if solver else run.reply(question, index)
    if not (reply and (grader or critic) and evaluation.selection.benchmark.has_key(question)):
        return
    answer = Answer.of(question, index, reply)  # without its thinking

    # Grade, and save the mark in the predictions file (judging.py).
    if grader and not grader.has_mark(answer):
        mark = await grader.by_rule(answer)
        if isinstance(mark, Referral):  # the rules cannot decide
            mark = await grader.by_judges(answer, mark)
        grader.save(answer, mark)

    if critic and critic.applies_to(answer):
        critic.save(answer, await critic.critique(answer))

    if (steps := evaluation.steps) and not steps.has_marks(answer):  # with --steps
        steps.save(answer, await steps.mark(answer))
