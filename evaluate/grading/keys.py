"""Whether a question's key can be marked against, and how far it can be trusted."""

from ..records import Question

# Besides every code with "key" in it. Under these, the key may be a neighbour's.
_MISPLACING_FLAGS = ("numbering", "merged_questions")


def has_key(question: Question) -> bool:
    """With neither a key nor a solution, a judge could only guess."""
    return any(text.strip() for text in (*question.answer, question.solution))


def key_flags(question: Question) -> list[str]:
    """The codes of `analyze`'s flags that put the key in doubt. Clearing a flag removes it from the paper."""
    flags = question.extra.get("flags") or ()
    lines = flags if isinstance(flags, list | tuple) else str(flags).splitlines()
    codes = dict.fromkeys(str(line).partition(":")[0].strip() for line in lines)
    return [code for code in codes if "key" in code.split("_") or code in _MISPLACING_FLAGS]
