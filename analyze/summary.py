"""What a run of `analyze` prints about the papers that it wrote."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from livek12bench.evaluate.terminal import print_table, printable

from .paper import SourcePaper
from .review.flags import sort_flags
from .rules.records import Draft, named

_FLAGS_SHOWN = 40


def print_papers(papers: Sequence[SourcePaper], save_dir: Path) -> None:
    rows = []
    for paper in papers:
        drafts = paper.parsed.questions
        sharing: dict[str, list[Draft]] = defaultdict(list)
        for draft in drafts:
            for flag in draft.flags:
                sharing[flag].append(draft)
        flags = [f"paper: {flag}" for flag in paper.parsed.flags]
        flags += [f"question{'s' * (len(some) > 1)} {named(some)}: {flag}" for flag, some in sharing.items()]
        more = [f"and {len(flags) - _FLAGS_SHOWN} more, in the file"] * (len(flags) > _FLAGS_SHOWN)
        print(printable("\n  ".join([f"{paper.path}{_origin(paper)}", *flags[:_FLAGS_SHOWN], *more])))
        total = None if paper.parsed.total is None else f"{paper.parsed.total:g}"
        listed = {name for flag in sort_flags({"flags": paper.parsed.flags}, ())[1] for name in flag.names}
        keyed = sum(bool(draft.answer) for draft in drafts)
        flagged = sum(bool(draft.flags) or draft.name in listed for draft in drafts)
        rows.append([paper.name, len(drafts), total, keyed, flagged])
    if rows:
        print()
        print_table(["paper", "questions", "points", "with a key", "flagged"], rows)
        print(printable(f"Next: livek12bench review {shlex.quote(str(save_dir))}"))


def _origin(paper: SourcePaper) -> str:
    """Said only where several files were taken for one paper."""
    names = [path.name for reading in (paper.reading, paper.answers) if reading for path in reading.source.paths]
    return f" (from {', '.join(names)})" if names[1:] else ""
