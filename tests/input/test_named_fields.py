import pandas
import pytest
from exam import ideal, write_paper

from livek12bench import InputError, load_questions

ROWS = [{"Prompt": f"[Q{n}] Pick.", "gold": "ABCD"[n], "answer": "A", "type": "algebra"} for n in (1, 2)]


@pytest.mark.parametrize(
    "field",
    [
        {"question": "Prompt", "answer": "gold", "knowledge_points": "type"},
        ["question=prompt", "答案=gold", "knowledge_points=type"],
        "question=prompt,answer=gold, knowledge_points=type",
    ],
)
def test_named_columns_take_the_place_of_the_usual_ones(tmp_path, field):
    (tmp_path / "a.csv").write_text("A title\n" + pandas.DataFrame(ROWS).to_csv(index=False))
    pandas.DataFrame(ROWS).to_parquet(tmp_path / "test.parquet")
    split = {"split": "test", "dataset": tmp_path / "test.parquet", "cache_dir": tmp_path}
    for source in ({"json_path": write_paper(tmp_path, ROWS)}, {"json_path": tmp_path / "a.csv"}, split):
        first = load_questions(**source, field=field)[0]
        assert (first["question"], first["answer"], first["knowledge_points"]) == ("[Q1] Pick.", ["B"], "algebra")
        assert first["question_type_raw"] == ""


def test_columns_can_be_joined_and_nested(tmp_path):
    row = {"passage": "A ball falls.", "q": {"stem": "How far?"}, "x": "2 m", "y": "4 m", "key": "B"}
    field = {"question": "passage+q.stem", "options": ["x", "y"], "answer": "key"}
    (found,) = load_questions(json_path=write_paper(tmp_path, [row]), field=field)
    assert found["question"] == "A ball falls.\nHow far?\nA. 2 m\nB. 4 m"


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (None, "--field question=COLUMN. Its fields: Prompt, gold"),
        ("question=text", "no such column. The columns found are Prompt, gold"),
        ("Prompt=question", "Prompt is not a field"),
        ("question", "names no column"),
    ],
)
def test_a_wrong_pair_is_refused_with_the_cure(tmp_path, field, cause):
    with pytest.raises(InputError, match=cause):
        load_questions(json_path=write_paper(tmp_path, ROWS), field=field)


def test_the_run_remembers_its_latest_fields(cli, server):
    server.script = ideal
    write_paper(cli.folder, ROWS)
    cli("solve", "--json", "paper.json", "--model", "m", "--base-url", server.url, "--field", "question=prompt")
    cli.python(
        "import livek12bench as b; b.evaluate(json='paper.json', field={'question': 'prompt', 'answer': 'gold'})"
    )
    cli("metric", "--paper", "paper", "--no-html")
    assert pandas.read_excel(cli.folder / "metrics/metrics.xlsx")["accuracy"].tolist() == [100]


def test_another_benchmarks_columns(cli, server):
    write_paper(cli.folder / "polymath" / "en", [{"text": "What is 6 times 7?", "gold": "42"}], "low")
    flags = ["--benchmark", "polymath", "--dataset", "polymath", "--model", "m", "--base-url", server.url]
    cli("solve", *flags, "--field", "question=text", "answer=gold")
    assert "6 times 7" in server.asked[0].text


def test_a_run_remembers_its_fields_and_a_lacking_answer_names_the_flag(cli, server, tmp_path):
    (tmp_path / "odd.csv").write_text("ask,truth\nWhat is 1 + 1?,2\n")
    server.script = lambda asked: r"\boxed{2}"
    flags = ("--json", "odd.csv", "--model", "m")
    assert "--field answer=" in cli("run", *flags, "--field", "question=ask", "--base-url", server.url).out
    cli("evaluate", *flags, "--field", "question=ask", "answer=truth")
    assert "100.0" in cli("metric", *flags, "--no-html").out
