"""Flags that several benchmarks offer."""

from .protocol import Flag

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
    "olympicarena, polymath: ask the verifiers about answers that the rules cannot decide, which are otherwise wrong",
    {"action": "store_true"},
    affects_marks=True,
)
