import re

import pytest
from commands import ROOT
from siblings.sibling_data import sheet_row

EXAMPLES = ROOT / "docs" / "examples"


def test_the_manuals_benchmark_is_marked_by_the_standard_grader(cli, server, tmp_path):
    manual = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
    assert re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1] == (EXAMPLES / "quiz.py").read_text()
    cli.configure(f"plugins = ['{EXAMPLES / 'quiz.py'}']")
    replies = {"2 + 3": r"\boxed{5}", "20 + 22": r"\boxed{\text{six sevens}}", "58 + 67": r"\boxed{115}"}

    def candidate(asked):
        return r"\boxed{1}" if asked.model == "judge" else replies[re.search(r"is (.*)\?", asked.text)[1]]

    server.script = candidate
    models = ["--model", "m", "--verifiers", "judge", "--base-url", server.url]
    cli("run", "--benchmark", "quiz", "--json", EXAMPLES / "quiz.json", *models)
    assert sheet_row(tmp_path, "quiz__quiz", "m")["accuracy"] == 66.7
    assert [asked.model for asked in server.asked].count("judge") == 1


@pytest.mark.parametrize(
    ("right", "mistaken", "words"),
    [('(row["a"],)', 'row["a"]', 'answer=("42",)'), ("[Quiz()]", "[Quiz]", "must list instances")],
)
def test_a_newcomers_mistake_is_named_before_any_call(cli, server, tmp_path, right, mistaken, words):
    (tmp_path / "quiz.py").write_text((EXAMPLES / "quiz.py").read_text().replace(right, mistaken))
    cli.configure("plugins = ['quiz.py']")
    flags = ["--benchmark", "quiz", "--json", EXAMPLES / "quiz.json", "--model", "m", "--base-url", server.url]
    assert words in cli("run", *flags, "--rules-only", status=2).err
    assert not server.asked


def test_a_benchmark_and_a_model_of_ones_own(cli, tmp_path):
    cli.configure(f"plugins = ['{EXAMPLES / 'sums.py'}', '{EXAMPLES / 'abacus.py'}']")
    questions = ["--benchmark", "sums", "--json", EXAMPLES / "sums.csv", "--largest", 200]
    cli("run", *questions, "--model", "abacus/small")
    row = sheet_row(tmp_path, "sums__sums", "abacus/small")
    assert (row["sample_count"], row["accuracy"], row["largest_error"]) == (3, 66.7, 100)  # 58 + 67 is not 25
