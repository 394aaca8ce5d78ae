import pytest
from exam import ideal, write_paper

QUICK_BACK_OFF = "import livek12bench.evaluate.engine.lane as lane; lane.FIRST_BACK_OFF_SECONDS = 0.02\n"


@pytest.fixture
def stage(cli, server, tmp_path):
    """Runs a stage for the model `m` on `paper.json`, against the loopback server."""
    server.script = ideal

    def arguments(command, flags):
        calls = [] if command in ("metric", "status") else ["--base-url", server.url]
        models = [] if {"--model", "--models"} & set(flags) else ["--model", "m"]
        quiet = ["--no-html"] if command in ("metric", "run") else []
        return [command, "--json", "paper.json", *models, *calls, *quiet, *flags]

    def run(command, *flags, before="", **options):
        return cli(*arguments(command, flags), before=QUICK_BACK_OFF + before, **options)

    run.start = lambda command, *flags, **options: cli.start(*arguments(command, flags), **options)
    run.paper = lambda questions: write_paper(tmp_path, questions)
    return run
