"""The original release's formulas for one question."""


def process_scores(outcome: float, errors: int) -> tuple[float, float]:
    """PES and OES: a flawless answer keeps its points, one error halves them, two forfeit them."""
    if errors == 0:
        return outcome / 2, outcome
    return 0.0, outcome / 2 if errors == 1 else 0.0


def length_weight(mean_tokens: float | None, tokens: float | None) -> float | None:
    """`ARL_w`: above 1 for a reply that is shorter than the mean. None without token counts."""
    return mean_tokens / tokens if mean_tokens and tokens else None
