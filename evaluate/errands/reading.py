"""One reader at work on a choice that the rules could not read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ..engine.jobs import Call, Wasted
from ..grading.votes import possible_readings, read_reading
from ..prompts import load_prompts
from ..prompts.judging import READER_PROMPTS, reader_prompt, without_echo
from ..records import VERIFIER, Failure, Question, Reading, Reply
from ..settings import Settings
from ..store import fingerprints
from .judges import Asking, judge_call, judge_identity


def ask_reader(reader: str, question: Question, reply: str, settings: Settings) -> Asking[Reading]:
    prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
    prompt = reader_prompt(prompts, question, reply, settings.with_figures)
    shown = (question.text, reply, fingerprints.of_pictures(prompt.picture_paths))
    return Asking(
        VERIFIER,
        judge_call(reader, prompt, possible_readings(question.text), settings),
        fingerprints.digest(prompts.identity(*READER_PROMPTS), judge_identity(reader, settings), *shown),
        lambda text: read_reading(reader, without_echo(text, reply), reply),
    )


@dataclass
class Readers:
    """Any one's stored reading serves. Without one, the first that can be used is asked, and no other if it fails."""

    askings: Sequence[Asking[Reading]]
    is_usable: Callable[[str], bool]
    _turned_away: set[str] = field(default_factory=set)  # by a server that lacks the model, or refuses the key

    @property
    def reading(self) -> Reading | None:
        return next((asking.verdict for asking in self.askings if asking.verdict), None)

    @property
    def chosen(self) -> Asking[Reading] | None:
        left = (asking for asking in self.askings if asking.judge not in self._turned_away)
        return next((asking for asking in left if self.is_usable(asking.judge)), None)

    @property
    def failure(self) -> str:
        return f"{self.chosen.judge}: {self.chosen.failure}" if self.chosen else ""

    def calls(self) -> list[Call]:
        chosen = None if self.reading else self.chosen
        return [replace(chosen.call, optional=True)] if chosen and chosen.is_open else []

    def receive(self, call: Call, outcome: Reply | Failure | Wasted) -> None:
        if isinstance(outcome, Failure) and outcome.unusable:
            self._turned_away.add(call.model)
        elif self.chosen:
            self.chosen.receive(outcome)
