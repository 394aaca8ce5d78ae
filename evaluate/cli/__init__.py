"""The `livek12bench` command. Each is a module or class with `EXAMPLE`, `add_flags(parser)` and `run(flags)`."""

import argparse
import io
import os
import pkgutil
import sys
from collections.abc import Sequence

from .. import __version__
from ..config import use_checkouts_folders
from ..errors import BAD_INPUT, INCOMPLETE, InputError
from ..redaction import redact

COMMANDS = {
    "demo": ("evaluate.cli.stages:Demo", "try all four stages on two questions, with a small model and no API key"),
    "solve": ("evaluate.cli.stages:Solve", "have models answer the questions"),
    "evaluate": ("evaluate.cli.stages:Evaluate", "mark the answers, by rule or by a panel of verifiers"),
    "evaluate-process": ("evaluate.cli.stages:EvaluateProcess", "have a critic count the errors in the reasoning"),
    "metric": ("evaluate.cli.metric", "write the workbook and the report"),
    "run": ("evaluate.cli.stages:Run", "do all four stages"),
    "export-prompts": ("evaluate.cli.stages:ExportPrompts", "write the missing requests as a batch file"),
    "import-replies": ("evaluate.cli.import_replies", "take in replies that were made elsewhere"),
    "status": ("evaluate.cli.status", "show what each model has solved, marked and cost"),
    "batches": ("evaluate.cli.batches", "check the batches that were sent with --batch, or cancel them"),
    "average-metrics": ("evaluate.cli.average_metrics", "put a summary sheet first in the workbook"),
    "audit": ("evaluate.cli.audit", "draw a blind sample of judged replies for a person to mark"),
    "check-judges": ("evaluate.cli.check_judges", "test the rules and verifiers on labelled cases"),
    "analyze": ("analyze.command", "turn exam papers (PDF, Word, photos, OCR text) into benchmark files"),
    "review": ("analyze.review.command", "check and correct a parsed paper in the browser"),
    "translate": ("analyze.translate.command", "make a paper's English twin, and check it"),
    "release": ("analyze.release.command", "add checked papers to a dataset, as a new split"),
    "typeset": ("evaluate.cli.typeset", "make pictures of questions for photo and exam mode"),
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="livek12bench",
        description="Have models answer high-school exams, and mark them.\n\ncommands:\n"
        + "\n".join(f"  {name:<18}{summary}" for name, (_, summary) in COMMANDS.items()),
        epilog="example:\n  livek12bench run --split en_2603 --subject math --limit 10 --model gpt-6.2-sol",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"livek12bench {__version__}")
    parser.add_argument(
        "command", metavar="COMMAND", choices=COMMANDS, type=lambda name: name.replace("_", "-"), help="see above"
    )
    return run_command(parser.parse_args(arguments[:1] or ["--help"]).command, arguments[1:])


def run_command(name: str, arguments: Sequence[str], script: str | None = None) -> int:
    """Run one command and return its exit status. `script` is the launcher's path as it was typed."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    if script:
        use_checkouts_folders()
    place, summary = COMMANDS[name]
    program = f"python {script}" if script else f"livek12bench {name}"
    try:
        command = pkgutil.resolve_name(f"livek12bench.{place}")
        parser = argparse.ArgumentParser(
            prog=program,
            usage="%(prog)s [flags]",
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  {program} {command.EXAMPLE}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        parser.set_defaults(typed=(*(["python", script] if script else ["livek12bench", name]), *arguments))
        parser.set_defaults(option_names=())
        command.add_flags(parser)
        return int(command.run(parser.parse_args(arguments)))
    except InputError as error:
        print(f"error: {redact(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        for stream in (sys.stdout, sys.stderr):  # Python flushes them again as it ends, and would exit with 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return INCOMPLETE
    except OSError as error:
        print(
            f"error: {error}. What was saved is kept. Check the path, its permissions and the free space, "
            "then run the same command again.",
            file=sys.stderr,
        )
        bad_path = (PermissionError, FileNotFoundError, FileExistsError, NotADirectoryError, IsADirectoryError)
        return BAD_INPUT if isinstance(error, bad_path) else INCOMPLETE
    except KeyboardInterrupt:
        print("Interrupted. The same command again does the rest.", file=sys.stderr)
        return INCOMPLETE
