"""`analyze`: exam papers become one checked JSON file for each."""

import argparse
from argparse import Namespace
from pathlib import Path

from livek12bench.evaluate.cli.flags import add_options, path, settings_of
from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.values import normal_subject
from livek12bench.evaluate.settings import CALLS

FORMULA_MODEL = "local/ibm-granite/granite-docling-258M"
EXAMPLE = "--ocr-dir data/ocr_input --save-dir parsed --model gpt-6.2-sol"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--ocr-dir", type=path, required=True, metavar="DIR", help="PDF, Word, photos, Markdown or MinerU's folders")
    add("--save-dir", type=Path, required=True, metavar="DIR", help="where each <paper>.json is written")
    add("--model", metavar="NAME", help="settles what the rules cannot, and names the knowledge points")
    add("--transcribe", action="store_true", help="have --model read the lines that may be wrong from their pages")
    add(
        "--formula-model",
        metavar="NAME",
        help="a model that sees, to confirm the fractions and roots of PDFs, or none to leave them flagged "
        f"(default: --model with --transcribe, or else {FORMULA_MODEL}, which is free and runs here)",
    )
    add("--rules-only", action="store_true", help="call no --model, so that nothing is paid for")
    add("--subject", help="math, physics, chemistry or biology (default: from each paper's title)")
    add("--fields", type=path, metavar="FILE", help="your own copy of analyze/configs/chinese_k12_exam.py")
    add("--overwrite", action="store_true", help="replace files that a person has edited; a copy is kept")
    add_options(parser, CALLS)


def run(flags: Namespace) -> int:
    from .analysis import Analysis, AnalysisConfig
    from .flags import subject_fault
    from .paper import DEFAULT_FIELDS, read_fields

    model = None if flags.rules_only else flags.model
    if not model and not flags.rules_only:
        raise InputError("Name a model with --model, or give --rules-only to do without one.")
    if flags.transcribe and not model:
        raise InputError("--transcribe needs a --model that sees pictures, and cannot go with --rules-only.")
    subject, fields = normal_subject(flags.subject or ""), read_fields(flags.fields or DEFAULT_FIELDS)
    if subject and (fault := subject_fault(subject, [subject])):
        raise InputError(f"--subject: {fault}.")
    reader = flags.formula_model or (model if flags.transcribe else None)
    config = AnalysisConfig(
        flags.ocr_dir, flags.save_dir.expanduser(), model, flags.transcribe, reader, subject, fields, flags.overwrite
    )
    return Analysis(config, settings_of(flags)).run()
