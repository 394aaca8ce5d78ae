"""What a verifier, a reader or a critic is sent. None learns whose reply it is."""

import re

from ..grading.votes import nonce_of
from ..questions.figures import FIGURE_LINK, with_figures_named
from ..records import Picture, Prompt, Question
from ..store.fingerprints import digest
from . import Prompts

VERIFIER_PROMPTS = ("verifier_system_prompt", "verifier_prompt_template")
READER_PROMPTS = ("reader_prompt_template",)
CRITIC_PROMPTS = ("process_eval_prompt_template",)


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


def without_echo(verdict: str, reply: str) -> str:
    """A judge that copies the fenced reply into its own text must not have the reply's boxes read as its own."""
    tag = _tag(reply)
    return re.sub(f"<{tag}>.*?</{tag}>", "", verdict, flags=re.DOTALL) if tag in verdict else verdict


def _values(prompts: Prompts, name: str, question: Question, reply: str) -> dict[str, str]:
    # A user's template is a published protocol, and gets the reply as it is.
    answer = reply if name in prompts.from_file else f"<{_tag(reply)}>\n{reply}\n</{_tag(reply)}>"
    return {"question": with_figures_named(question.text), "answer": answer, "seal": nonce_of(reply)}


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
