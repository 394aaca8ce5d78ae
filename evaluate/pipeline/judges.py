"""Who judges a run, and the call that asks each kind of judge. None learns whose reply it is."""

import itertools
from collections.abc import Sequence

from ..grading.steps import plain_draft, possible_verdicts, read_draft, read_step_vote
from ..grading.votes import award, possible_readings, read_critique, read_reading, read_vote
from ..llm.routes import SHORT_NAMES, is_embedded
from ..prompts import load_prompts
from ..prompts.judging import (
    CRITIC_PROMPTS,
    READER_PROMPTS,
    SCHEME_PROMPTS,
    STEP_PROMPTS,
    VERIFIER_PROMPTS,
    critic_prompt,
    reader_prompt,
    scheme_prompt,
    steps_prompt,
    verifier_prompt,
    without_echo,
)
from ..records import (
    CRITIC,
    DEFAULT_MAX_TOKENS,
    DRAFTER,
    STEP_VERIFIER,
    VERIFIER,
    Call,
    Critique,
    Prompt,
    Question,
    Reading,
    Scheme,
    Step,
    StepVote,
    Vote,
)
from ..redaction import without_secrets
from ..settings import Settings
from ..store.cache import CachedCall
from ..store.fingerprints import digest, of_pictures
from ..store.run import Run
from ..store.steps import draft_name

PANEL_SIZE = 3
VERIFIER_ADVICE = "To use other judges, name them with --verifiers A B C, or set `verifiers` in the configuration."
CRITIC_ADVICE = "To use other critics, name them with --critics A B, or set `critics` in the configuration."
_POSSIBLE_CRITIQUES = tuple(
    " ".join(f"\\boxed{{{number}}}" for number in (errors, *kinds))
    for errors in range(4)
    for kinds in itertools.product((0, 1), repeat=3)
    if min(errors, 1) <= sum(kinds) <= errors
)


def vote_call(
    verifier: str, question: Question, reply: str, parts: tuple[str, ...], settings: Settings
) -> CachedCall[Vote]:
    """A verifier counts the parts of the key that the reply has right."""
    prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
    prompt = verifier_prompt(prompts, question, parts, reply, settings.with_figures)
    call = judge_call(verifier, prompt, tuple(f"\\boxed{{{right}}}" for right in range(len(parts) + 1)), settings)
    shown = (question.text, parts, question.solution, reply, of_pictures(prompt.picture_paths))
    fingerprint = digest(prompts.identity(*VERIFIER_PROMPTS), judge_identity(verifier, settings), *shown)

    def read(text: str) -> Vote | None:
        right = read_vote(without_echo(text, reply), len(parts), reply, (*parts, question.solution))
        if right is None:
            return None
        return Vote(verifier, right, len(parts), award(question.points, right, len(parts)), text)

    return CachedCall(VERIFIER, call, fingerprint, read)


def reading_call(reader: str, question: Question, reply: str, settings: Settings) -> CachedCall[Reading]:
    """A reader says which options the reply chooses. It is not shown the key."""
    prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
    prompt = reader_prompt(prompts, question, reply, settings.with_figures)
    shown = (question.text, reply, of_pictures(prompt.picture_paths))
    return CachedCall(
        VERIFIER,
        judge_call(reader, prompt, possible_readings(question.text), settings),
        digest(prompts.identity(*READER_PROMPTS), judge_identity(reader, settings), *shown),
        lambda text: read_reading(reader, without_echo(text, reply), reply, question.text),
    )


def critique_call(
    critic: str, question: Question, reply: str, figures: bool, settings: Settings
) -> CachedCall[Critique]:
    """A critic counts the errors in the reply's reasoning."""
    prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
    prompt = critic_prompt(prompts, question, reply, figures)
    shown = (question.text, question.solution, reply, of_pictures(prompt.picture_paths))
    return CachedCall(
        CRITIC,
        judge_call(critic, prompt, _POSSIBLE_CRITIQUES, settings),
        digest(prompts.identity(*CRITIC_PROMPTS), judge_identity(critic, settings), *shown),
        lambda text: read_critique(critic, without_echo(text, reply), reply, (*question.answer, question.solution)),
    )


def draft_call(drafter: str, question: Question, settings: Settings) -> CachedCall[Scheme]:
    """A model writes the marking scheme that the paper does not print."""
    prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
    prompt = scheme_prompt(prompts, question, settings.with_figures)
    shown = (draft_name(question), of_pictures(prompt.picture_paths))
    return CachedCall(
        DRAFTER,
        judge_call(drafter, prompt, (plain_draft(question),), settings),
        digest(prompts.identity(*SCHEME_PROMPTS), judge_identity(drafter, settings), *shown),
        lambda text: Scheme(steps, drafter) if (steps := read_draft(text, question)) else None,
    )


def step_call(
    verifier: str, question: Question, steps: Sequence[Step], reply: str, settings: Settings
) -> CachedCall[StepVote]:
    """A verifier awards each step of the scheme."""
    prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
    prompt = steps_prompt(prompts, question, steps, reply, settings.with_figures)
    allowed = possible_verdicts(steps, reply) if is_embedded(verifier, settings) else ()
    reference = (*question.answer, question.solution)
    shown = (question.text, reference, Scheme(tuple(steps)).step_ids, reply, of_pictures(prompt.picture_paths))
    return CachedCall(
        STEP_VERIFIER,
        judge_call(verifier, prompt, allowed, settings),
        digest(prompts.identity(*STEP_PROMPTS), judge_identity(verifier, settings), *shown),
        lambda text: read_step_vote(verifier, without_echo(text, reply), steps, reply, reference),
    )


def judge_call(judge: str, prompt: Prompt, allowed_replies: tuple[str, ...], settings: Settings) -> Call:
    return Call(judge, prompt, settings.spec(judge).max_tokens or DEFAULT_MAX_TOKENS, allowed_replies=allowed_replies)


def judge_identity(judge: str, settings: Settings) -> tuple[object, ...]:
    """What fingerprints know of a judge: not where it is served."""
    spec = settings.spec(judge)
    return spec.model or judge, without_secrets(spec.params)


def other_judges(judges: Sequence[str], run: Run, settings: Settings) -> tuple[str, ...]:
    """The judges that are not the run's solver, under any of its names."""
    own = {_plain_name(name, settings) for name in (run.model, run.solver)}
    return tuple(judge for judge in judges if _plain_name(judge, settings) not in own)


def pick_critic(question: Question, critics: Sequence[str]) -> str:
    """By a hash of each critic with the question, so a change of the list moves as few questions as it can."""
    return max(critics, key=lambda critic: digest(critic, question.text, question.solution))


def kept_verifiers(run: Run, settings: Settings) -> tuple[str, ...]:
    """A run keeps its judges until the user names others, so that new defaults buy nothing again.

    Empty where the settings' own list applies.
    """
    if "verifiers" in settings.named_judges or not (paid := run.judges_that_answered(VERIFIER, STEP_VERIFIER)):
        return ()
    recorded = run.manifest.stages.get("evaluate")
    if recorded is None:  # the original release's votes, which stand as they are
        return ()
    marks = (script.mark for script in run.scripts(run.paper.questions) if script.mark)
    voters = tuple(dict.fromkeys(vote.verifier for mark in marks for vote in mark.votes))
    panel = tuple(recorded.get("verifiers", ()))
    if paid.isdisjoint(panel):  # the last command named judges that never answered
        return voters or tuple(sorted(paid))
    spares = (*recorded.get("spares", ()), *voters) if len(panel) == PANEL_SIZE else ()
    return _unless_same(tuple(dict.fromkeys((*panel, *spares))), settings.verifiers, PANEL_SIZE)


def kept_critics(run: Run, settings: Settings) -> tuple[str, ...]:
    if "critics" in settings.named_judges or not (paid := run.judges_that_answered(CRITIC)):
        return ()
    recorded = tuple(run.manifest.stages.get("evaluate-process", {}).get("critics", ()))
    return _unless_same(tuple(sorted(paid)) if paid.isdisjoint(recorded) else recorded, settings.critics, None)


def _unless_same(kept: tuple[str, ...], configured: tuple[str, ...], size: int | None) -> tuple[str, ...]:
    return () if kept[:size] == configured[:size] and set(kept) <= set(configured) else kept


def _plain_name(name: str, settings: Settings) -> str:
    served = settings.spec(name).model or name
    return SHORT_NAMES.get(served, served).rpartition("/")[2].lower()
