"""Draw a random sample of the replies that judges marked, for a person to mark blind."""

import argparse

from ..errors import COMPLETE
from ..pipeline.reporting import table_selections
from ..settings import QUESTIONS, RUN_IDS
from ..terminal import printable, some
from .flags import add_options, path, settings_of

EXAMPLE = "--split en_2603 --subject math --sample 60 --output audit.html"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--sample", type=int, default=60, metavar="N", help="rows to mark, shared evenly among the models (60)")
    add("--output", type=path, default="audit.csv", metavar="FILE", help=".csv, .xlsx, or .html for an offline page")
    add_options(
        parser,
        "models",
        QUESTIONS,
        RUN_IDS,
        steps="audit the marks for steps, and not those for final answers",
        seed="of the random order (default: that of the last draw, or 0)",
    )


def run(flags: argparse.Namespace) -> int:
    from ..pipeline.auditing import draw_sheet  # with NumPy, which --help does without

    settings = settings_of(flags)
    drawn = draw_sheet(table_selections(settings), settings, flags.sample, flags.output)
    is_page = flags.output.suffix.lower() == ".html"
    filled = flags.output.with_suffix(".csv") if is_page else flags.output
    shares = [f"{count} of {model}" for model, count in drawn.by_model.items()]
    lines = [
        f"Wrote {flags.output}: {drawn.rows} of the {drawn.judged} replies whose {drawn.kind.name} judges marked.",
        len(shares) > 1 and f"Each model is corrected by its own replies: {some(shares)}.",
        drawn.filled and f"Rows that have the points that were stored earlier: {drawn.filled}.",
        "Open it in a browser, mark the rows in order, and press Save CSV."
        if is_page
        else "Fill in `points` from the top, as each row's `instructions` say.",
        "Skip no row: the marks after an empty one are not used.",
        drawn.has_figures and not is_page and "Some questions have figures, which --output audit.html shows.",
        drawn.has_steps and "The marks for steps have a sheet of their own: run audit again with --steps.",
        f"Then run metric on the same questions, with --audit {filled.name}",
    ]
    print(printable("\n".join(line for line in lines if isinstance(line, str))))
    return COMPLETE
