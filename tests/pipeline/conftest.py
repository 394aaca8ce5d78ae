import pytest
from exam import ideal, write_paper

QUICK_BACK_OFF = "import livek12bench.evaluate.llm.limiter as limiter; limiter.FIRST_BACKOFF_SECONDS = 0.02\n"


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


@pytest.fixture
def hosted(stage, cli, server):
    """As `stage`, but `m` is a provider's model, and not one on the user's own server."""
    cli.configure('models.m = {model = "qwen3.8-flash"}')
    env = {"DASHSCOPE_API_KEY": "key-for-the-test", "DASHSCOPE_API_BASE": server.url}
    return lambda command, *flags, **options: cli(
        command, "--json", "paper.json", "--model", "m", *flags, env=env, before=QUICK_BACK_OFF, **options
    )
