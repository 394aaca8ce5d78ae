"""What a verifier or a critic is sent. Neither learns whose reply it is."""

import re

from ..llm.records import Picture, Prompt
from ..questions.record import Question
from ..store.fingerprints import digest
from . import Prompts

VERIFIER_PROMPTS = ("verifier_system_prompt", "verifier_prompt_template")
CRITIC_PROMPTS = ("process_eval_prompt_template",)


def verifier_prompt(prompts: Prompts, question: Question, parts: tuple[str, ...], reply: str, figures: bool) -> Prompt:
    name = "verifier_prompt_template"
    key = "\n".join(f"({number}) {part}" for number, part in enumerate(parts, 1))
    text = prompts.fill(name, gold_answer=key, parts=len(parts), **_values(prompts, name, question, reply))
    return Prompt(prompts.texts["verifier_system_prompt"], (text, *_figures(question, figures)))


def critic_prompt(prompts: Prompts, question: Question, reply: str, figures: bool) -> Prompt:
    name = "process_eval_prompt_template"
    text = prompts.fill(name, gold_answer="; ".join(question.answer), **_values(prompts, name, question, reply))
    return Prompt("", (text, *_figures(question, figures)))


def without_echo(verdict: str, reply: str) -> str:
    """A judge that copies the fenced reply into its own text must not have the reply's boxes read as its own."""
    tag = _tag(reply)
    return re.sub(f"<{tag}>.*?</{tag}>", "", verdict, flags=re.DOTALL) if tag in verdict else verdict


def _values(prompts: Prompts, name: str, question: Question, reply: str) -> dict[str, str]:
    # A user's template is a published protocol, and gets the reply as it is.
    answer = reply if name in prompts.from_file else f"<{_tag(reply)}>\n{reply}\n</{_tag(reply)}>"
    return {"question": question.text, "gold_solution": question.solution or "-", "answer": answer}


def _tag(reply: str) -> str:
    """A reply cannot close a fence that is named by the reply's own digest."""
    return f"reply-{digest(reply)[:10]}"


def _figures(question: Question, wanted: bool) -> list[Picture]:
    return [Picture((path,)) for path in question.images] if wanted else []
