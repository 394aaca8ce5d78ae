from commands import ROOT
from siblings.sibling_data import sheet_row

EXAMPLES = ROOT / "docs" / "examples"


def test_a_benchmark_and_a_model_of_ones_own(cli, tmp_path):
    cli.configure(f"plugins = ['{EXAMPLES / 'sums.py'}', '{EXAMPLES / 'abacus.py'}']")
    questions = ["--benchmark", "sums", "--json", EXAMPLES / "sums.csv", "--largest", 200]
    cli("run", *questions, "--model", "abacus/small")
    row = sheet_row(tmp_path, "sums__sums", "abacus/small")
    assert (row["sample_count"], row["accuracy"], row["largest_error"]) == (3, 66.7, 100)  # 58 + 67 is not 25
