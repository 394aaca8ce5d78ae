"""What each kind of judge is sent. None learns whose reply it is."""

import re
from collections.abc import Sequence

from ..grading.steps import part_points
from ..grading.votes import nonce_of
from ..questions.figures import FIGURE_LINK, with_figures_named
from ..records import Picture, Prompt, Question, Step
from ..store.fingerprints import digest
from . import Prompts

VERIFIER_PROMPTS = ("verifier_system_prompt", "verifier_prompt_template")
READER_PROMPTS = ("reader_prompt_template",)
CRITIC_PROMPTS = ("process_eval_prompt_template",)
SCHEME_PROMPTS = ("scheme_prompt_template",)
STEP_PROMPTS = ("steps_prompt_template",)


def verifier_prompt(prompts: Prompts, question: Question, parts: tuple[str, ...], reply: str, figures: bool) -> Prompt:
    name = "verifier_prompt_template"
    key = "\n".join(f"({number}) {part}" for number, part in enumerate(parts, 1))
    values = _values(prompts, name, question, reply)
    text = prompts.fill(name, gold_answer=key, gold_solution=question.solution or "-", parts=len(parts), **values)
    return Prompt(prompts.texts["verifier_system_prompt"], (text, *_figures(question, figures)))


def reader_prompt(prompts: Prompts, question: Question, reply: str, figures: bool) -> Prompt:
    """Without the key and the solution, so that a reading cannot lean to either."""
    name = "reader_prompt_template"
    return Prompt("", (prompts.fill(name, **_values(prompts, name, question, reply)), *_figures(question, figures)))


def critic_prompt(prompts: Prompts, question: Question, reply: str, figures: bool) -> Prompt:
    name = "process_eval_prompt_template"
    values = _values(prompts, name, question, reply)
    text = prompts.fill(name, gold_answer="; ".join(question.answer), gold_solution=question.solution or "-", **values)
    return Prompt("", (text, *_figures(question, figures)))


def scheme_prompt(prompts: Prompts, question: Question, figures: bool) -> Prompt:
    """No reply is in it, so that the scheme favours none."""
    text = prompts.fill(
        "scheme_prompt_template",
        question=with_figures_named(question.text),
        points=f"{question.points:g}",
        part_points="\n".join(f"{part}: {points:g}" for part, points in part_points(question)) or "-",
        **_reference(question),
    )
    return Prompt("", (text, *_figures(question, figures)))


def steps_prompt(prompts: Prompts, question: Question, steps: Sequence[Step], reply: str, figures: bool) -> Prompt:
    name = "steps_prompt_template"
    heading = "步骤{}（{:g}分）：{}" if prompts.language == "zh" else "Step {} ({:g} points): {}"
    lines = (heading.format(at, one.points, f"{one.part} {one.criterion}".strip()) for at, one in enumerate(steps, 1))
    boxes = " ".join(f"\\boxed{{p{number}}}" for number in range(1, len(steps) + 1))
    values = _values(prompts, name, question, reply) | _reference(question)
    text = prompts.fill(name, scheme="\n".join(lines), steps=len(steps), boxes=boxes, **values)
    return Prompt("", (text, *_figures(question, figures)))


def without_echo(verdict: str, reply: str) -> str:
    """A judge that copies the fenced reply into its own text must not have the reply's boxes read as its own."""
    tag = _tag(reply)
    return re.sub(f"<{tag}>.*?</{tag}>", "", verdict, flags=re.DOTALL) if tag in verdict else verdict


def _values(prompts: Prompts, name: str, question: Question, reply: str) -> dict[str, str]:
    # A user's template is a published protocol, and gets the reply as it is.
    answer = reply if name in prompts.from_file else f"<{_tag(reply)}>\n{reply}\n</{_tag(reply)}>"
    return {"question": with_figures_named(question.text), "answer": answer, "seal": nonce_of(reply)}


def _reference(question: Question) -> dict[str, str]:
    return {"gold_answer": "\n".join(question.answer) or "-", "gold_solution": question.solution or "-"}


def _tag(reply: str) -> str:
    """A reply cannot close a fence that is named by the reply's own digest."""
    return f"reply-{digest(reply)[:10]}"


def _figures(question: Question, wanted: bool) -> list[str | Picture]:
    """Where the text names its figures, each follows its name."""
    parts: list[str | Picture] = []
    for number, path in enumerate(question.images if wanted else (), 1):
        parts += [f"[figure {number}]"] * bool(FIGURE_LINK.search(question.text))
        parts.append(Picture((path,)))
    return parts
