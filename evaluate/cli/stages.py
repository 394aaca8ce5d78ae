"""The commands that call models for an exam: `solve`, `evaluate`, `evaluate-process`, `run` and `demo`."""

import argparse
from dataclasses import replace
from pathlib import Path

from ..config import CHECKOUT
from ..errors import COMPLETE
from ..pipeline import stages
from ..pipeline.exporting import export_prompts
from ..settings import CALLS, MARKING, PROMPTS, QUESTIONS, SOLVING, TABLE, Settings
from ..terminal import printable
from .flags import add_options, path, settings_of
from .messages import print_counts, print_next, suggesting_judges
from .metric import print_report

_SOLVERS = "short names or LiteLLM ids; with no name, the configured `solvers`"
_CRITIC_OPTIONS = ("critics", "with_figures", "no_critic_figures")


class Solve:
    EXAMPLE = "--split en_2603 --subject math --limit 10 --model gpt-6.2-sol"

    @staticmethod
    def add_flags(parser: argparse.ArgumentParser) -> None:
        add_options(parser, "solver_url", "batch", QUESTIONS, SOLVING, PROMPTS, CALLS, models=_SOLVERS)

    @staticmethod
    def run(flags: argparse.Namespace) -> int:
        settings = settings_of(flags)
        results = stages.solve(settings)
        status = print_counts(results, settings)
        if status == COMPLETE and not settings.dry_run:
            print_next(settings, "evaluate", results.models)
        return status


class Evaluate:
    EXAMPLE = "--split en_2603 --subject math --verifiers gpt-6-luna gpt-5.6-luna gpt-5.4-mini"

    @staticmethod
    def add_flags(parser: argparse.ArgumentParser) -> None:
        add_options(parser, "models", "with_figures", "batch", QUESTIONS, MARKING, PROMPTS, CALLS)

    @staticmethod
    def run(flags: argparse.Namespace) -> int:
        settings = settings_of(flags)
        with suggesting_judges(settings, "verifiers"):
            status = print_counts(stages.evaluate(settings), settings)
        if status == COMPLETE and not settings.dry_run:
            if not settings.rules_only:
                print_next(settings, "evaluate-process", settings.models or (), "Next (optional)")
            print_next(settings, "metric", settings.models or ())
        return status


class EvaluateProcess:
    EXAMPLE = "--split en_2603 --subject math --models gpt-6.2-sol --critics claude-sonnet-4-6"

    @staticmethod
    def add_flags(parser: argparse.ArgumentParser) -> None:
        add_options(parser, "models", *_CRITIC_OPTIONS, "skip_existing", "batch", QUESTIONS, PROMPTS, CALLS)

    @staticmethod
    def run(flags: argparse.Namespace) -> int:
        settings = settings_of(flags)
        with suggesting_judges(settings, "critics"):
            status = print_counts(stages.evaluate_process(settings), settings)
        if status == COMPLETE and not settings.dry_run:
            print_next(settings, "metric", settings.models or ())
        return status


class Run:
    EXAMPLE = "--split en_2603 --subject math --limit 10 --models gpt-6.2-sol claude-sonnet-4-6"

    @staticmethod
    def add_flags(parser: argparse.ArgumentParser) -> None:
        Solve.add_flags(parser)
        add_options(parser, *_CRITIC_OPTIONS, "no_process", MARKING, TABLE)

    @staticmethod
    def run(flags: argparse.Namespace) -> int:
        return _run_all_stages(settings_of(flags))


class Demo:
    EXAMPLE = "--no-process"
    MODEL = "local/HuggingFaceTB/SmolVLM-256M-Instruct"
    PAPER = (CHECKOUT or Path(__file__).parents[2]) / "data/chinese_k12/bio/smoke_test_paper.json"

    @staticmethod
    def add_flags(parser: argparse.ArgumentParser) -> None:
        parser.description = f"{parser.description} It downloads {Demo.MODEL.partition('/')[2]} (513 MB) once."
        Run.add_flags(parser)

    @staticmethod
    def run(flags: argparse.Namespace) -> int:
        """`run`, with other defaults."""
        settings, embedded = settings_of(flags), (Demo.MODEL,)
        defaults = {"models": embedded, "verifiers": embedded, "critics": embedded}
        chosen: dict = {name: value for name, value in defaults.items() if name not in settings.from_flags}
        if "models" in chosen:
            chosen["max_tokens"] = settings.max_tokens or 256  # it writes 15 tokens a second on a laptop
        if not settings.split:
            chosen["json_paths"] = settings.json_paths or (Demo.PAPER,)
        named = frozenset({"verifiers", "critics"})
        return _run_all_stages(replace(settings, **chosen, named_judges=named))


class ExportPrompts:
    EXAMPLE = "--split en_2603 --model Qwen/Qwen3-8B --output requests.jsonl"

    @staticmethod
    def add_flags(parser: argparse.ArgumentParser) -> None:
        parser.description = f"{parser.description} Give a --max-tokens that the server's context has room for."
        parser.add_argument("--output", type=path, required=True, metavar="FILE", help="in OpenAI's batch format")
        add_options(parser, QUESTIONS, SOLVING, PROMPTS, models=_SOLVERS)

    @staticmethod
    def run(flags: argparse.Namespace) -> int:
        written, answered = export_prompts(settings_of(flags), flags.output)
        print(printable(f"Wrote {written} requests to {flags.output}. {answered} samples have their replies already."))
        if written:
            print("Run them, and give the results to `livek12bench import-replies`, with the same model and questions.")
        return COMPLETE


def _run_all_stages(settings: Settings) -> int:
    with suggesting_judges(settings, "verifiers", "critics"):
        results = stages.solve_and_judge(settings)
    status = print_counts(results, settings)
    if settings.dry_run and not settings.rules_only:
        print("This assumes that the verifiers judge every answer that is not a choice. Rules settle many for free.")
    report = stages.report_on(results, settings)
    if not report:
        return status
    print()
    status = COMPLETE if stages.is_settled(results, report, settings) else status
    return max(status, print_report(report, settings))
