"""A picture keeps its place in the text, from the paper to the solver's prompt."""

import json

import pytest
from PIL import Image

from livek12bench.analyze.rules.parser import parse
from livek12bench.analyze.rules.wording import with_links_numbered, without_closing_links

PAPER = """化学试题
一、选择题（每题3分）
1. 下列说法正确的是（ ）
A. ![](a.png)可以聚合
B. ![](b.png)
C. ![](a.png)易溶于水
D. ![](c.png)
【答案】B
【解析】因为![](c.png)，所以选B。
2. 如图，该仪器是（ ）
A. 烧杯 B. 量筒 C. 漏斗 D. 试管
![](c.png)
【答案】A
"""


@pytest.mark.parametrize(
    ("text", "numbered"),
    [
        ("stem\n![](a.png)\n\n![](b.png)", "stem"),
        ("stem ![](a.png)", "stem ![](#1)"),
        ("stem\n![](a.png)\nA. 1", "stem\n![](#1)\nA. 1"),
        ('<img src="b.png"> or ![x](a.png) or ![](b.png)', "![](#1) or ![](#2) or ![](#1)"),
        ("no picture\n\n\n![]()", "no picture"),
    ],
)
def test_only_pictures_that_do_not_just_follow_the_text_are_linked(text, numbered):
    assert without_closing_links(with_links_numbered(text)[0]) == numbered


@pytest.mark.parametrize(
    ("first", "second", "flagged"),
    [
        ("如图，求甲的值是", "求乙的值是", []),
        ("已知条件，求甲的值是", "求乙的值是", ["1"]),  # it speaks of no figure
        ("如图，求甲的值是", "如图，求乙的值是", ["1", "2"]),  # the figure may be the second one's
    ],
)
def test_a_floating_figure_goes_before_the_options_or_is_flagged(first, second, flagged):
    options = ["A. 1", "B. 2", "C. 3", "D. 4", "【答案】A"]
    lines = ["数学", f"1. {first}（ ）", options[0], "![floating](a.png)", *options[1:], f"2. {second}（ ）", *options]
    drafts = parse(lines).questions
    assert "（ ）\n![](#1)\nA. 1\nB. 2" in drafts[0].text
    assert [draft.name for draft in drafts if draft.has_flag("stray_figure", "missing_figure")] == flagged


def test_figures_that_may_each_be_the_question_s_before_are_all_flagged():
    stems = ["如图，甲的值是", "如图，乙的值是", "如图，丙的值是", "已知条件，丁的值是", "已知条件，戊的值是"]
    lines = [f"{f'![]({n}.png)' * (1 < n < 5)}{n}. {stem}____\n【答案】{n}" for n, stem in enumerate(stems, 1)]
    drafts = parse("\n".join(["数学", *lines]).split("\n")).questions
    assert [draft.has_flag("stray_figure", "missing_figure") for draft in drafts] == [True] * 4 + [False]


def test_in_word_a_figure_before_a_number_ends_the_question_above(cli):
    docx = pytest.importorskip("docx")
    Image.new("RGB", (90, 90), "blue").save(cli.folder / "a.png")
    (cli.folder / "in").mkdir()
    paper, scan = docx.Document(), docx.Document()
    paper.add_paragraph("数学")
    paper.add_paragraph("1. 如图，正方形的面积是____")
    second = paper.add_paragraph()
    second.add_run().add_picture(str(cli.folder / "a.png"))
    second.add_run("2. 正六边形的内角是____度")
    paper.add_paragraph("参考答案\n1. 4\n2. 120")
    paper.save(cli.folder / "in/paper.docx")
    scan.add_picture(str(cli.folder / "a.png"))
    scan.save(cli.folder / "in/scan.docx")
    result = cli("analyze", "--ocr-dir", "in", "--save-dir", "out", "--rules-only", status=1)
    assert "scan.docx holds only pictures. Save it as PDF" in result.err
    questions = json.loads((cli.folder / "out/paper.json").read_text(encoding="utf-8"))
    assert [(len(one["图像"]), one["flags"]) for one in questions] == [(1, []), (0, [])]


@pytest.mark.parametrize(
    ("solution", "is_flagged"), [("由![](a.png)得，故答案为：2", False), ("故答案为：2![](a.png)", True)]
)
def test_a_picture_in_a_solution_matters_only_in_the_key(solution, is_flagged):
    (draft,) = parse(["数学", "1. 方程的解是______", f"【解析】{solution}"]).questions
    assert (draft.answer, draft.has_flag("unreadable_key")) == (["2"], is_flagged)


def parsed(cli):
    (cli.folder / "in").mkdir()
    (cli.folder / "in/mock.md").write_text(PAPER, encoding="utf-8")
    for name, colour in (("a", "red"), ("b", "green"), ("c", "blue")):
        Image.new("RGB", (40, 40), colour).save(cli.folder / f"in/{name}.png")
    cli("analyze", "--ocr-dir", "in", "--save-dir", "out", "--rules-only")
    return json.loads((cli.folder / "out/mock.json").read_text(encoding="utf-8"))


def shapes(server):
    """Each request's parts, with a picture as its number in the order of first sight."""
    found = []
    for asked in sorted(server.take(), key=lambda asked: "如图" in asked.text):
        content = asked.body["messages"][-1]["content"]
        parts = [{"text": content}] if isinstance(content, str) else content
        urls = list(dict.fromkeys(part["image_url"]["url"] for part in parts if "image_url" in part))
        found.append([part.get("text") or urls.index(part["image_url"]["url"]) + 1 for part in parts])
    return found


def test_options_that_are_pictures_reach_the_solver_in_place(cli, server):
    first, second = parsed(cli)
    assert first["解答"] == "因为[picture 1]，所以选B。" and not first["flags"] and not second["flags"]
    cli("release", "out", "--set", "2701", "--output", "set")
    flags = ("--dataset", "set", "--split", "zh_2701", "--base-url", server.url)
    cli("solve", *flags, "--model", "student")
    assert shapes(server) == [
        ["下列说法正确的是（ ）\nA. ", 1, "可以聚合\nB. ", 2, "\nC. ", 1, "易溶于水\nD. ", 3],
        ["如图，该仪器是（ ）\nA. 烧杯 B. 量筒 C. 漏斗 D. 试管", 1],
    ]
    cli("solve", *flags, "--model", "blind", "--no-figures")
    assert "B. [figure 2]\nC. [figure 1]易溶于水" in shapes(server)[0][0]


def test_a_link_to_a_deleted_figure_is_neither_asked_nor_released(cli, server):
    first, second = parsed(cli)
    del first["图像"][0]
    (cli.folder / "out/mock.json").write_text(json.dumps([first, second]))
    assert "links to figure 3" in cli("release", "out", "--set", "2701", "--output", "set").out
    result = cli("solve", "--json", "out/mock.json", "--model", "student", "--base-url", server.url, status=None)
    assert "links to figure 3" in result.err + result.out and not any("聚合" in one.text for one in server.take())
