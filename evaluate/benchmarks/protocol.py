"""A benchmark is a `name`, `load` and `prompt`. Everything else here has a default."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..grading import choice_key, has_key, mark_by_rule, mark_quickly, refer, warm_up
from ..records import DEFAULT_MAX_TOKENS, Failure, Mark, Paper, Prompt, Question, Referral, Reply, Script, Source, Task
from ..settings import Settings, listed


@dataclass(frozen=True)
class Flag:
    """A benchmark's own flag. Its value reaches `Source.options` under the first name, with underscores.

    Benchmarks may share a name, with the same `settings`, so each checks the value itself.
    """

    names: tuple[str, ...]
    help: str
    settings: Mapping[str, Any] = field(default_factory=dict)  # for `add_argument`; no `default`
    affects_marks: bool = False  # giving or dropping it marks the replies again
    default: Any = None  # giving this value is the same as leaving the flag out

    @property
    def option(self) -> str:
        return self.names[0].lstrip("-").replace("-", "_")

    def read(self, value: Any) -> Any:
        """A keyword's value, as the command line would have given it."""
        action = self.settings.get("action")
        if str(action).startswith("store_") or action is argparse.BooleanOptionalAction:
            return value
        is_list = self.settings.get("nargs") not in (None, "?") or action == "append"
        convert, choices = self.settings.get("type", str), self.settings.get("choices")
        try:
            values = [convert(str(one)) for one in (listed(value) if is_list else [value])]
        except ValueError as error:
            raise InputError(f"{self.names[0]} cannot be {value!r}: {error}.") from None
        if choices and not all(one in choices for one in values):
            raise InputError(f"{self.names[0]} cannot be {value!r}: give one of {', '.join(map(str, choices))}.")
        return values if is_list else values[0]


@dataclass(frozen=True)
class Sampling:
    """How a question is asked when the user's flags do not say."""

    max_tokens: int = DEFAULT_MAX_TOKENS
    params: Mapping[str, Any] = field(default_factory=dict)
    repeats: int = 1
    former_max_tokens: int | None = None  # an earlier release's default, under which replies may be stored


@dataclass(frozen=True)
class Check:
    """Marking that may be slow or unsafe. The task returns a `Mark` or a `Referral`.

    If it times out or raises, `fallback` stands; without one, the question stays unmarked.
    """

    task: Task
    fallback: Mark | Referral | None = None

    def after(self, failure: Failure) -> Mark | Referral | None:
        """A worker that was lost must not cost the reply its points."""
        return None if failure.lost and isinstance(self.fallback, Mark) else self.fallback


@dataclass(frozen=True)
class Grid:
    """One of a benchmark's own tables, for one model. Cells are numbers, or None where there is none."""

    title: str
    columns: tuple[str, ...]
    rows: Mapping[str, tuple[float | None, ...]]
    heat_map: bool = False  # the cells are percentages, and the report colours them


@dataclass(frozen=True)
class Summary:
    figures: Mapping[str, float | None] = field(default_factory=dict)  # further columns of the model's row
    grids: tuple[Grid, ...] = ()


@dataclass(frozen=True)
class Sitting:
    """The context of one run: its questions, where they came from, and the user's settings."""

    source: Source
    paper: Paper
    settings: Settings


class Benchmark:
    """Subclass this, and list an instance in a plugin's `BENCHMARKS`."""

    name: str  # the value of `--benchmark`
    flags: tuple[Flag, ...] = ()
    modes: tuple[str, ...] = ("e2e",)
    scores_process: bool = False  # whether `run` calls the critics when none is named

    def load(self, source: Source, settings: Settings) -> Paper:
        """Every question of the source, with ids that are unique and stay the same from run to run."""
        raise NotImplementedError

    def prompt(self, question: Question, sitting: Sitting) -> Prompt:
        raise NotImplementedError

    def mark(self, question: Question, reply: Reply, sitting: Sitting) -> Mark | Referral | Check:
        """The standard grader: rules decide what they can prove, and the rest is referred to the verifiers.

        This runs in the main process, so anything slower than a scan of the reply goes in a `Check`.
        """
        arguments = (question, reply.text, sitting.settings.marking, reply.truncated)
        return mark_quickly(*arguments) or Check(
            Task(mark_by_rule, arguments, warm_up=warm_up),
            fallback=refer(question, reply.text, "The rules did not finish in time."),
        )

    def has_key(self, question: Question) -> bool:
        """A question whose answer is withheld is solved, but never marked or counted as missing."""
        if not self._uses_standard_grader:
            return True  # a `mark` that runs tests, say, needs no key
        if not isinstance(question.answer, tuple | list) or not all(isinstance(one, str) for one in question.answer):
            raise InputError(
                f"{self.name}: the answer of question {question.id} is {question.answer!r:.60}. "
                'Give a tuple with one string for each part, such as answer=("42",).'
            )
        return has_key(question)

    def needs_panel(self, question: Question) -> bool:
        """Whether a verifier is likely to be asked, so that `run` checks the verifiers' API keys before it solves."""
        return self._uses_standard_grader and not choice_key(question)

    @property
    def _uses_standard_grader(self) -> bool:
        return type(self).mark is Benchmark.mark

    def locate(self, source: Source, settings: Settings) -> Source:
        """The source with whatever the configuration adds to it, as the manifest should record it."""
        return source

    def run_id(self, source: Source) -> str:
        """Names the predictions file and the sheet."""
        return "__".join(filter(None, [self.name, source.split or Path(source.json_path or "").stem]))

    def overlapping(self, source: Source, paper: Paper) -> Sequence[Source]:
        """The sources of other runs whose replies serve this one."""
        return ()

    def selects(self, question: Question, source: Source) -> bool:
        """Whether the benchmark's own filters keep this question of the paper."""
        return True

    def sampling(self, question: Question) -> Sampling:
        return Sampling()

    def prepare(self, questions: Sequence[Question], sitting: Sitting) -> None:
        """Called before any `prompt`, and before judges see figures: the place to fetch or check them."""

    def wording(self, question: Question, sitting: Sitting) -> str:
        """Names the prompt in the cache key. Cached replies are reused for as long as this stays the same."""
        return f"{self.name}:default"

    def describe(self, sitting: Sitting) -> dict[str, str]:
        """What the manifest, and so every table, says about how the questions were put."""
        return {"prompts": f"{self.name} default"}

    def summarise(self, scripts: Sequence[Script]) -> Summary:
        """The benchmark's own metrics for one model. One that rests on a script without a mark must be None."""
        return Summary()

    def native_models(self, path: Path) -> Sequence[str]:
        """The models whose replies another tool left there."""
        return ()

    def read_native(self, path: Path, model: str, sitting: Sitting) -> Mapping[str, Sequence[Reply]]:
        """Another tool's replies, as samples by question id."""
        raise InputError(f"{self.name} has no files of its own. Leave out --native.")

    def write_native(self, path: Path, model: str, scripts: Sequence[Script], sitting: Sitting) -> Sequence[Path]:
        """Write the benchmark's own files: the replies, and the scores where the scripts have marks."""
        raise InputError(f"{self.name} has no files of its own. Leave out --native.")


# Flags that several benchmarks offer

LANGUAGE = Flag(
    ("--language",),
    "only these languages: EN or ZH for olympicarena, two-letter codes for polymath",
    {"nargs": "+", "metavar": "CODE"},
)
LEVEL = Flag(
    ("--level",),
    "only these levels: low, medium, high or top for polymath, 1 to 3 for symbolbench",
    {"nargs": "+"},
)
VERIFY_UNDECIDED = Flag(
    ("--verify-undecided",),
    "olympicarena, polymath: ask the verifiers about answers that the rules cannot decide (the default), "
    "or with --no-verify-undecided count them as wrong, as the original scorers do",
    {"action": argparse.BooleanOptionalAction},
    affects_marks=True,
    default=True,
)
