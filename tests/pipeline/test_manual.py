"""The commands of the README and the tutorial, as they are printed, against a loopback provider and a local dataset."""

import re
import shlex

import datasets
import pytest
from commands import ROOT, SCRIPTS
from exam import CRITIQUE, choice, ideal, proof

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SET_UP = ("bash setup.sh", "source ", "export ", "cd ")  # `.ci/run` runs setup.sh, and test_embedded.py the demo


@pytest.fixture
def follow(cli, server, tmp_path):
    rows = [(proof if n % 3 == 2 else choice)(n, id=f"en_2603_{n}", solution="So.") for n in range(12)]
    datasets.Dataset.from_list(rows).to_parquet(tmp_path / "Shawn-wxh/livek12bench/data/en_2603-00000-of-00001.parquet")
    cli.environment |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-for-the-proxy"}
    folders = (tmp_path / "livek12bench.toml").read_text() + 'dataset = "Shawn-wxh/livek12bench"\n'
    (tmp_path / "livek12bench.toml").write_text(folders)

    def answer(asked):
        is_judged = "Reply to" in asked.text
        return (CRITIQUE if "CIE" in asked.text else r"\boxed{2}") if is_judged else ideal(asked)

    def run_page(page):
        server.script, scripts = answer, {path: name for name, path in SCRIPTS.items()}
        for block in re.findall(r"```bash\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
            if written := re.fullmatch(r"cat > (\S+) <<'END'\n(.*)END\n", block, re.DOTALL):
                (tmp_path / written[1]).write_text(folders + written[2])
                continue
            for line in block.replace("\\\n", " ").splitlines():
                if not line.startswith(SET_UP):
                    program, name, *arguments = shlex.split(line, comments=True)
                    cli(name if program == "livek12bench" else scripts[name], *arguments)

    return run_page


def test_the_tutorial_ends_in_a_table_and_a_leaderboard(follow, server, tmp_path):
    follow("docs/tutorial.md")
    assert sum(asked.model == "gpt-6.2-sol" for asked in server.asked) == 12
    written = {path.suffix: path.read_text() for path in (tmp_path / "metrics/metrics_tables").glob("march-math*")}
    assert written.keys() >= {".tex", ".md", ".csv", ".json"}
    assert "gpt-6.1-terra" in written[".tex"] and "100.0" in written[".tex"]
    assert "Pick one" not in (tmp_path / "site/index.html").read_text()


def test_the_readmes_commands_give_a_workbook(follow, tmp_path):
    follow("README.md")
    assert (tmp_path / "metrics/metrics.xlsx").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub("`[^`]*`", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
