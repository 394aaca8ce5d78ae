"""One answer against one key, for benchmarks that find the answer in their own way."""

from .verdict import Context, Verdict


def compare_values(
    key: str, answer: str, *, subject: str = "math", relative_tolerance: float | None = None, question: str = ""
) -> Verdict:
    """Whether `answer` is the key's value, both in LaTeX or plain text. `Verdict.right` is None if no rule can tell.

    With `relative_tolerance`, marking is a competition's: a decimal within it is right and one outside it is wrong,
    significant figures do not count, and (1, 3) is the range 1 < x < 3.
    """
    from .compare import compare_in_context

    is_competition = relative_tolerance is not None
    context = Context(subject.lower(), relative_tolerance, lists_roots=is_competition, question=question)
    return compare_in_context(key, answer, context)
