"""`livek12bench typeset`, and sitting its pictures."""

import base64
import json
from pathlib import Path

import matplotlib
import pyarrow
import pyarrow.parquet
import pytest
from PIL import Image

from livek12bench.evaluate.records import Question
from livek12bench.evaluate.typesetting.papers import PictureFolder

PAPER = [
    {"题目": r"7. 配平 $\ce{H2 + O2 -> H2O}$，如图。", "答案": ["2"], "解答": "数原子。", "图像": ["flask.png"]},
    {"题目": "Find $x$ if $\\frac{x}{2} = 4$.", "答案": ["8"], "解答": "Double it."},
    {"题目": "Read $\\unknown{x}$ and .", "答案": ["x"]},
]
needs_browser = pytest.mark.usefixtures("browser")


def write(folder, questions, name="mock.json"):
    Image.new("RGB", (120, 90), "red").save(folder / "flask.png")
    (folder / name).write_text(json.dumps(questions))


def pictures(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.png")}


def index(folder):
    return json.loads((folder / "typeset.json").read_text())["questions"]


def sent(asked):
    return [base64.b64decode(url.partition(",")[2]) for url in asked.images]


@needs_browser
def test_pictures_are_sat_and_paid_replies_survive_edits_to_other_questions(cli, server, tmp_path):
    write(tmp_path, PAPER)
    warnings = cli("typeset", "--json", "mock.json").err
    assert "LaTeX source, in mock_0002." in warnings
    folder = tmp_path / "mock"
    made = pictures(folder)
    assert sorted(made) == ["paper_1/1.png", "paper_1/2.png", "paper_1/3.png", "paper_1/page_1.png"]
    colours = [
        dict(map(reversed, Image.open(folder / f"paper_1/{n}.png").convert("RGB").getcolors(9999))) for n in "12"
    ]
    assert colours[0][255, 0, 0] > 100 * 80 and (255, 0, 0) not in colours[1] and colours[1][0, 0, 0] > 20

    solve = ("solve", "--json", "mock.json", "--model", "sitter", "--base-url", server.url, "--mode")
    cli(*solve, "photo")
    assert sorted(sent(asked)[0] for asked in server.take()) == sorted(made[f"paper_1/{n}.png"] for n in "123")
    cli(*solve, "exam")
    assert [sent(asked) for asked in server.take()] == [[made["paper_1/page_1.png"]]] * 3

    write(tmp_path, [{"题目": "A new first question."}, *PAPER])
    cli("typeset", "--json", "mock.json")
    assert made.items() < pictures(folder).items()
    cli(*solve, "photo")
    assert [sent(asked) for asked in server.take()] == [[pictures(folder)["paper_2/1.png"]]]

    Image.new("RGB", (120, 90), "blue").save(tmp_path / "flask.png")
    cli("typeset", "--json", "mock.json")
    assert {name for name, png in pictures(folder).items() if png != made.get(name, png)} == {
        "paper_1/1.png",
        "paper_1/page_1.png",
    }
    assert "made now 0" in cli("typeset", "--json", "mock.json", env={"LIVEK12BENCH_CHROMIUM": "absent"}).out


@needs_browser
def test_keys_solutions_and_old_numbers_leave_no_trace(cli, tmp_path):
    """Two papers that differ only in those, with a question that is left out because its figure is gone."""
    full = [{**PAPER[0], "subject": "chemistry", "考点": "配平"}] * 13
    bare = [{"题目": PAPER[0]["题目"].removeprefix("7. "), "图像": ["flask.png"], "subject": "physics"}] * 13
    write(tmp_path, [*full, *bare, {"id": "blind", "题目": "如图。", "图像": ["gone.png"]}])
    message = cli("typeset", "--json", "mock.json", status=2).err
    assert pictures(tmp_path / "mock" / "paper_1") == pictures(tmp_path / "mock" / "paper_2") != {}
    assert "blind" in message and "gone.png" in message and "blind" not in index(tmp_path / "mock")


@needs_browser
def test_a_split_is_typeset_in_papers_and_only_where_asked(cli, tmp_path):
    rows = [
        {"id": f"q{n}", "subject": "math" if n < 30 else "physics", "question": f"Add {n}.\nA.\nB."} for n in range(33)
    ]
    (tmp_path / "hub" / "data").mkdir(parents=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "hub/data/en_2603-00000-of-00001.parquet")
    cli("typeset", "--dataset", "hub", "--split", "en_2603", "--subject", "math", "--ids", "q20")
    entries = index(tmp_path / "data" / "en_2603")
    assert {name: entry["number"] for name, entry in entries.items()} == {f"q{14 + n}": str(n) for n in range(1, 16)}
    sizes = [Image.open(tmp_path / "data" / "en_2603" / page).size for page in entries["q20"]["pages"]]
    assert sizes == [(1191, 1685)] * 2


@pytest.mark.parametrize(("count", "sizes"), [(25, [25]), (26, [13, 13]), (102, [17] * 6), (100, [25] * 4)])
def test_papers_hold_at_most_25_questions(tmp_path, count, sizes):
    questions = [Question(str(n), "Why?", subject=("math", "physics")[n % 2]) for n in range(count)]
    assert [len(exam.questions) for exam in PictureFolder(tmp_path, questions).exams()] == sizes


def test_real_scans_are_never_replaced(cli, tmp_path):
    write(tmp_path, PAPER)
    (tmp_path / "data" / "mock").mkdir(parents=True)
    Image.new("RGB", (9, 9)).save(tmp_path / "data" / "mock" / "page_1.JPG")
    assert "holds scans" in cli("typeset", "--json", "mock.json", status=2).err
    assert [path.name for path in (tmp_path / "data" / "mock").iterdir()] == ["page_1.JPG"]
    assert not (tmp_path / "mock").exists()


@needs_browser
def test_what_is_not_installed_is_named(cli, tmp_path):
    write(tmp_path, PAPER)
    typeset = ("typeset", "--json", "mock.json")
    assert "the `typeset` extra" in cli(*typeset, status=2, before="import sys; sys.modules['playwright'] = None").err
    assert "not a program" in cli(*typeset, status=2, env={"LIVEK12BENCH_CHROMIUM": "absent"}).err
    latin = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{latin}</dir><cachedir>{tmp_path}</cachedir></fontconfig>")
    assert "fonts-noto-cjk" in cli(*typeset, status=2, env={"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}).err
    assert not (tmp_path / "mock").exists()
    write(tmp_path, [{"question": "Lost \ue123"}, {"question": "In no font: \u0378"}])
    assert "('\\u0378'), so mock_0001 would be printed with boxes" in cli(*typeset, status=2).err
