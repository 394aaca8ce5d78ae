"""`analyze` as a user runs it, by rules alone."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from commands import ROOT
from PIL import Image

SMOKE = ROOT / "data" / "ocr_input" / "smoke_test_paper.md"
LAYOUTS = Path(__file__).with_name("layouts")


@pytest.fixture
def ocr(cli):
    (cli.folder / "ocr").mkdir()
    return cli.folder / "ocr"


def analyze(cli, *flags, **options):
    return cli("analyze", "--ocr-dir", "ocr", "--save-dir", "out", "--rules-only", *flags, **options)


def output(cli, name):
    return json.loads((cli.folder / "out" / f"{name}.json").read_text(encoding="utf-8"))


def test_from_ocr_text_to_workbook(cli, server):
    cli("analyze", "--ocr-dir", SMOKE.parent, "--save-dir", "out", "--rules-only")
    twins = json.loads((ROOT / "data/chinese_k12/bio/smoke_test_paper.json").read_text(encoding="utf-8"))
    for question, twin in zip(output(cli, SMOKE.stem), twins, strict=True):
        assert f"{question['题号']}. {question['题目']}" == twin.pop("题目")
        assert {name: question[name] for name in twin} == twin
        assert question["flags"] == []

    server.script = lambda asked: r"\boxed{C}" if "叶肉细胞" in asked.text else r"\boxed{\frac{1}{4}}"
    paper = ("--json", f"out/{SMOKE.stem}.json")
    cli("solve", *paper, "--model", "student", "--base-url", server.url)
    cli("evaluate", *paper, "--base-url", server.url)
    cli("metric", *paper)
    header, row = list(openpyxl.load_workbook(cli.folder / "metrics/metrics.xlsx")[SMOKE.stem].values)[:2]
    cells = dict(zip(header, row, strict=True))
    assert (cells["accuracy"], cells["outcome_score"], cells["total_point_value"]) == (50, 66.7, 6)


def test_a_bad_paper_does_not_stop_the_others(cli, ocr):
    shutil.copy(SMOKE, ocr / "good.md")
    (ocr / "empty.md").write_text("")
    (ocr / "essay.md").write_text("Nothing here is a question.")
    (ocr / "torn.jsonl").write_text('{"text": "1. A page"}\n{"text": "tor')
    result = analyze(cli, status=1)
    assert [path.name for path in (cli.folder / "out").rglob("*.json")] == ["good.json"]
    assert all(words in result.err for words in ("empty.md", "essay.md: no question", "torn.jsonl, line 2"))
    (ocr / "good.md").unlink()
    analyze(cli, status=2)


def test_bad_flags(cli, ocr):
    assert "no .md or .jsonl" in analyze(cli, status=2).err
    assert "--rules-only" in cli("analyze", "--ocr-dir", "ocr", "--save-dir", "out", status=2).err


def test_a_persons_edits_are_kept(cli, ocr):
    source, path = ocr / "paper.md", cli.folder / "out/paper.json"
    shutil.copy(SMOKE, source)
    analyze(cli)
    source.write_text(SMOKE.read_text(encoding="utf-8").replace("核糖体\n", "中心体\n"), encoding="gbk")
    analyze(cli)
    assert "中心体" in output(cli, "paper")[0]["题目"]

    edited = path.read_bytes().replace(b'"B"', b'"C"')
    path.write_bytes(edited)
    assert "--overwrite" in analyze(cli).out
    assert path.read_bytes() == edited
    analyze(cli, "--overwrite")
    assert output(cli, "paper")[0]["答案"] == ["B"]
    assert [copy.read_bytes() for copy in path.parent.glob(".analyze/paper.edited-*")] == [edited]


def test_a_newer_sidecar_is_refused(cli, ocr):
    shutil.copy(SMOKE, ocr / "paper.md")
    analyze(cli)
    sidecar = cli.folder / "out/.analyze/paper.source"
    sidecar.write_bytes(sidecar.read_bytes().replace(b'"version":1', b'"version":2'))
    assert "newer release" in analyze(cli, status=2).err


def test_pages_lose_their_running_heads(cli, ocr):
    pages = ["1. 甲乙两数之和是", "A. 1 B. 2 C. 3 D. 4\n2. 丙丁两数之积是______", "参考答案\n1. B\n2. 4"]
    rows = [{"page": number, "text": f"青川教育联盟\n{text}\n{number}"} for number, text in enumerate(pages, 1)]
    (ocr / "paged.jsonl").write_text("\n".join(map(json.dumps, reversed(rows))))
    analyze(cli)
    assert [(question["题目"], question["答案"]) for question in output(cli, "paged")] == [
        ("甲乙两数之和是\n\nA. 1 B. 2 C. 3 D. 4", ["B"]),
        ("丙丁两数之积是______", ["4"]),
    ]


def test_figures_are_copied_and_nothing_else_is(cli, ocr, server):
    folder = ocr / "mock" / "vlm"
    (folder / "images").mkdir(parents=True)
    for path, colour in (
        (folder / "images/a.jpg", "blue"),
        (folder / "images/b.jpg", "red"),
        (cli.folder / "mine.png", "red"),
    ):
        Image.new("RGB", (40, 40), colour).save(path)
    links = ["images/a.jpg", f"{server.url}/b.png", "images/gone.jpg", "../../../mine.png"]
    text = "".join(
        f"{n}. 如图，第{n}个角是______\n![]({link})\n【答案】9\n【解析】![](images/b.jpg)\n"
        for n, link in enumerate(links, 1)
    )
    (folder / "mock.md").write_text(f"一、填空题：每小题5分\n{text}", encoding="utf-8")
    analyze(cli)
    first, remote, gone, outside = output(cli, "mock")
    assert [(cli.folder / "out" / path).read_bytes() for path in first["图像"]] == [
        (folder / "images/a.jpg").read_bytes()
    ]
    assert len(first["solution_images"]) == 1 and not first["flags"]
    assert remote["图像"] == [links[1]] and remote["flags"][0].startswith("remote_figure")
    assert all(
        not question["图像"] and question["flags"][0].startswith("missing_figure") for question in (gone, outside)
    )
    assert not server.asked


def test_duplicates_of_an_earlier_paper(cli, ocr):
    shutil.copy(LAYOUTS / "english_key.md", ocr / "first.md")
    analyze(cli)
    (ocr / "first.md").unlink()
    battery = "(8 marks) A {} V battery drives a currant through a 4 ohm resistor. Find the current.\nAnswer: 3 A\n"
    (ocr / "second.md").write_text(f"1. {battery.format(16)}2. {battery.format(12)}")
    analyze(cli)
    assert [question["flags"] for question in output(cli, "second")] == [[], ["duplicate: it is the same as first_05"]]


def test_papers_of_one_name_do_not_collide(cli, ocr):
    for place in ("x/auto/x.md", "x/vlm/x.md", "service/full.md"):
        (ocr / place).parent.mkdir(parents=True)
        shutil.copy(SMOKE, ocr / place)
    analyze(cli)
    assert sorted(path.stem for path in (cli.folder / "out").glob("*.json")) == ["service", "x", "x_vlm_x"]


def test_answer_files_are_paired_by_name(tmp_path):
    from livek12bench.analyze.intake import answer_files
    from livek12bench.analyze.sources import find_sources

    pairs = {
        "一模数学试题.pdf": "一模数学参考答案及评分标准.docx",
        "精品解析：物理（原卷版）.docx": "精品解析：物理（解析版）.docx",
        "解析几何.pdf": "解析几何答案.pdf",
        "9709_qp_11.pdf": "9709_ms_11.pdf",
        "Paper 1.pdf": "Paper 1 Mark Scheme.pdf",
        "mock.pdf": "answers/mock.pdf",
        "a/化学.pdf": "a/答案.docx",
        "b/IMG_2041.JPG": "b/答案.jpg",
        "c/phys_p1.png": "c/phys_answers_1.png",
    }
    for name in [*pairs, *pairs.values(), "9709_qp_12.pdf", "Paper 2.pdf", "b/IMG_2042.JPG", "c/phys_p2.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = answer_files(find_sources(tmp_path)[0])
    assert {paper.path: [one.path for one in answers] for paper, answers in found.items()} == {
        tmp_path / paper: [tmp_path / answers] for paper, answers in pairs.items()
    }
