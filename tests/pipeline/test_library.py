"""`import livek12bench`, and the examples of its manual."""

import re
import subprocess
import sys

from commands import ROOT
from exam import choice, ideal, proof, write_paper
from loopback import Say


def test_the_manuals_examples_run_inside_an_event_loop(cli, server, tmp_path):
    server.script = lambda asked: ideal(asked) if "[Q" in asked.text else "4"
    write_paper(tmp_path, [choice(0), choice(1, answer=["D"]), proof(2)])
    examples = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/public.md").read_text(), re.DOTALL))
    checks = """
assert list(result.table.index) == ["my-model"] and result.table.loc["my-model", "accuracy"] == 66.7
assert list(wrong["id"]) == ["q1"] and list(wrong["extracted"]) == ["B"]
assert result.workbook.is_file() and result.report is None
assert livek12bench.evaluate(json="paper.json").table.loc["my-model", "by_panel"] == 1
assert livek12bench.evaluate_process(json="paper.json", critics="c1", base_url=URL).table["errors"].sum() == 3
assert livek12bench.solve(json="paper.json", model="new", base_url=URL, dry_run=True).table["calls"].sum() == 3
assert livek12bench.metric(json=["paper.json"], no_html=True).replies["errors"].sum() == 3
import livek12bench.evaluate.util.llm
assert (text, metadata["tokens"]) == ("4", 100) and livek12bench.evaluate.util.llm.call_llm is call_llm
"""
    program = examples.replace("http://localhost:8000/v1", server.url).replace("judge-", "v") + checks
    cli.python(f"import asyncio\nasync def cell(): exec({program!r}, {{'URL': {server.url!r}}})\nasyncio.run(cell())")


def test_the_original_import_paths_raise_the_packages_own_errors():
    program = """
import sys, livek12bench, pytest
from evaluate.util.dataset_loader import load_questions
from evaluate.util.llm import CallError
from livek12bench.evaluate.util import llm
with pytest.raises(livek12bench.InputError):
    load_questions(json_path="absent.json")
assert CallError is llm.CallError
assert not [name for name in sys.modules if name.startswith("evaluate.") and not name.startswith("evaluate.util")]
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


def test_it_raises_where_the_command_exits_and_prints_nothing(cli, server, tmp_path):
    server.script = lambda asked: Say(status=500) if "[Q1]" in asked.text else ideal(asked)
    write_paper(tmp_path, [choice(0), choice(1)])
    said = cli.python(f"""
import livek12bench, pytest
flags = dict(json="paper.json", models="m", base_url={server.url!r}, retries=0)
for wrong, cause in [(dict(limit=0), "--limit"), (dict(limt=1), "`limit`"), (dict(level=1), "--benchmark")]:
    with pytest.raises(livek12bench.InputError, match=cause):
        livek12bench.solve(**flags, **wrong)
with pytest.raises(livek12bench.IncompleteError, match="missing 1: q1") as raised:
    livek12bench.solve(**flags)
assert raised.value.result.table.loc["m", ["answered", "missing"]].tolist() == [1, 1]
assert raised.value.result.replies["reply"].isna().tolist() == [False, True]
""")
    assert not said.out
