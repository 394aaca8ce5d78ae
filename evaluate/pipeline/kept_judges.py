"""A stored run keeps its judges until the user names others, so that new defaults buy nothing again."""

from ..errands.panel import SEATS
from ..records import CRITIC, VERIFIER
from ..settings import Settings
from ..store.run import Run


def kept_verifiers(run: Run, settings: Settings) -> tuple[str, ...]:
    """Empty where the settings' own list applies."""
    if "verifiers" in settings.named_judges or not (paid := run.proven_judges(VERIFIER)):
        return ()
    recorded = run.manifest.stages.get("evaluate")
    if recorded is None:  # the original release's votes, which stand as they are
        return ()
    marks = (script.mark for script in run.scripts(run.paper.questions) if script.mark)
    voters = tuple(dict.fromkeys(vote.verifier for mark in marks for vote in mark.votes))
    seated = tuple(recorded.get("verifiers", ()))
    if paid.isdisjoint(seated):  # the last command named judges that never answered
        return voters or tuple(sorted(paid))
    spares = (*recorded.get("spares", ()), *voters) if len(seated) == SEATS else ()
    return _unless_same(tuple(dict.fromkeys((*seated, *spares))), settings.verifiers, SEATS)


def kept_critics(run: Run, settings: Settings) -> tuple[str, ...]:
    if "critics" in settings.named_judges or not (paid := run.proven_judges(CRITIC)):
        return ()
    recorded = tuple(run.manifest.stages.get("evaluate-process", {}).get("critics", ()))
    return _unless_same(tuple(sorted(paid)) if paid.isdisjoint(recorded) else recorded, settings.critics, None)


def _unless_same(kept: tuple[str, ...], configured: tuple[str, ...], seats: int | None) -> tuple[str, ...]:
    return () if kept[:seats] == configured[:seats] and set(kept) <= set(configured) else kept
