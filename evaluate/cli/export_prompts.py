"""Write the requests that `solve` would send, for `vllm run-batch` or a provider's batch page."""

import argparse

from ..errors import COMPLETE
from ..pipeline.exporting import export_prompts
from ..settings import PROMPTS, QUESTIONS, SOLVING
from ..terminal import printable
from .flags import add_options, path, settings_of

EXAMPLE = "--split en_2603 --model Qwen/Qwen3-8B --output requests.jsonl"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", type=path, required=True, metavar="FILE", help="JSON Lines in OpenAI's batch format"
    )
    add_options(
        parser, QUESTIONS, SOLVING, PROMPTS, models="short names or LiteLLM ids; with no name, the configured `solvers`"
    )


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    written, answered = export_prompts(settings, flags.output)
    print(printable(f"Wrote {written} requests to {flags.output}. {answered} samples have their replies already."))
    if written:
        print("Run them, then give the results to `livek12bench import-replies`, with the same model and questions.")
    return COMPLETE
