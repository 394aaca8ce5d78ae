import contextlib

import pytest
from batch_servers import Anthropic, Azure, Gemini, OpenAi
from exam import choice, write_paper

QUICK = """
import livek12bench.evaluate.llm.batches.client as client
client.FIRST_PAUSE_SECONDS = client.LONGEST_PAUSE_SECONDS = client.SETTLING_SECONDS = 0.05
"""


@pytest.fixture
def providers(cli):
    """OpenAI, Azure, Anthropic and Gemini, which the commands' environment points to."""
    with contextlib.ExitStack() as stack:
        running = [stack.enter_context(kind()) for kind in (OpenAi, Azure, Anthropic, Gemini)]
        for provider in running:
            cli.environment |= provider.env
        yield running


@pytest.fixture
def solve(cli, providers, tmp_path):
    """Has the providers' models, or the named ones, answer six questions."""
    write_paper(tmp_path, [choice(number) for number in range(6)])

    def start(*flags, command="solve", before="", **options):
        models = [] if "--models" in flags else ["--models", *(provider.model for provider in providers)]
        return cli.start(command, "--json", "paper.json", *models, *flags, before=QUICK + before, **options)

    def run(*flags, status=0, **options):
        result = start(*flags, **options).wait()
        assert result.status == status, result.text
        return result

    run.start = start
    return run
