"""A month's folder of PDF, Word and photos, with all that such a folder also holds."""

import json
import re
import shutil

import pytest
from commands import Commands
from PIL import Image

pytest.importorskip("docx")
NO_TORCH = "import sys; sys.modules['torch'] = None"  # or the default reader of formulas would be downloaded
OPTIONS = "A. 1 N    B. 2 N    C. 3 N    D. 4 N"
MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def pdf(path, *pages, size=(595, 842), **options):
    """A page is a function that draws, or lines of text."""
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(path), size, **options)
    for number, page in enumerate(pages, 1):
        canvas.setFont("Helvetica", 11)
        canvas.drawString(280, 25, f"Page {number} of {len(pages)}")
        page(canvas) if callable(page) else column(canvas, page)
        canvas.showPage()
    canvas.save()


def column(canvas, lines, left=60, top=740):
    for row, line in reversed(list(enumerate(lines))):  # the order of drawing is not that of reading
        canvas.drawString(left, top - 22 * row, line)


def mechanics(canvas):
    column(canvas, ["Physics test", "1. A mass of 2 kg speeds up at 1 m/s", OPTIONS, "2. Find the force on the block."])
    canvas.setFontSize(7)
    canvas.drawString(60 + canvas.stringWidth("1. A mass of 2 kg speeds up at 1 m/s", fontSize=11), 722, "2")
    canvas.setFontSize(11)
    canvas.circle(150, 620, 30)
    canvas.drawString(146, 616, "m")
    column(canvas, [OPTIONS, "3. A spring is stretched by"], top=560)
    column(canvas, ["x"], 203, 545)
    canvas.line(200, 541, 212, 541)
    column(canvas, ["2"], 203, 530)
    column(canvas, ["metres. Find its tension."], 218, 538)
    column(canvas, [OPTIONS], top=510)
    canvas.setFillColorRGB(1, 1, 1)
    canvas.drawString(300, 718, "hidden")


def key_table(canvas):
    column(canvas, ["Answers"])
    canvas.grid([60, 140, 180, 220, 260], [720, 700, 680])
    for top, row in ((706, ["Question", "1", "2", "3"]), (686, ["Answer", "B", "C", "D"])):
        for left, cell in zip((65, 155, 195, 235), row, strict=True):
            canvas.drawString(left, top, cell)


def spread(canvas):
    for left, number, organ in ((40, 1, "pumps the blood"), (450, 2, "filters the blood")):
        lines = [f"{number}. Which organ of the body {organ}?", "A. heart  B. kidney  C. lung  D. skin"]
        column(canvas, ["Biology test" * (number == 1), *lines, f"Answer: {'AB'[number - 1]}"], left, 540)


def word(path, picture):
    import docx
    from docx.oxml import parse_xml
    from docx.shared import Pt

    document = docx.Document()
    document.add_paragraph("化学练习")
    first = document.add_paragraph("CO", style="List Number")
    first.add_run("2").font.subscript = True
    first.add_run("中氧的质量分数为")
    halves = "".join(f"<m:{part}><m:r><m:t>{n}</m:t></m:r></m:{part}>" for part, n in (("num", 8), ("den", "x")))
    first._p.append(parse_xml(f"<m:oMath {MATH}><m:f>{halves}</m:f></m:oMath>"))
    first._p.append(parse_xml(f"<w:del {WORD}><w:r><w:t>删去</w:t></w:r></w:del>"))
    first.add_run("，则 x=")
    first.add_run("      ").underline = True
    document.add_paragraph("【答案】11")
    document.add_paragraph("如图，写出仪器的名称。", style="List Number").add_run().add_picture(str(picture), Pt(90))
    document.add_paragraph("【答案】烧杯")
    document.add_paragraph("写出水的电离方程式。", style="List Number")
    document.add_paragraph("【答案】").add_run().add_picture(str(picture), Pt(60), Pt(14))
    document.save(path)


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    import pypdfium2

    cli = Commands(tmp_path_factory.mktemp("month"))
    folder = cli.folder / "in"
    folder.mkdir()
    pdf(folder / "mechanics.pdf", mechanics)
    pdf(folder / "mechanics answers.pdf", key_table)
    pdf(folder / "spread.pdf", spread, size=(842, 595))
    pdf(folder / "other.pdf", ["Physics test", "1. What is the weight of 0.1 kg?", OPTIONS])
    (folder / "other_ms.md").write_text("Chemistry test: answers\n1. A 2. B 3. C 4. D")
    (folder / "stray answers.md").write_text("Answers\n1. A 2. B 3. C 4. D")
    Image.new("RGB", (60, 60), "blue").save(cli.folder / "figure.png")
    word(folder / "化学.docx", cli.folder / "figure.png")
    pages = [["Biology quiz", "1. Which gas do plants give off?", "A. oxygen   B. neon   C. argon   D. helium"]]
    pdf(cli.folder / "photos.pdf", *pages, ["Answers", "1. A"])
    for number, page in zip((9, 10), pypdfium2.PdfDocument(cli.folder / "photos.pdf"), strict=True):
        photo = page.render(scale=2, crop=(20, 660, 260, 60)).to_pil()
        photo.rotate(2, Image.Resampling.BICUBIC, fillcolor="white").save(folder / f"quiz_{number}.jpg")
    pdf(folder / "locked.pdf", ["1. Secret"], encrypt="password")
    pdf(folder / "book.pdf", *[[]] * 101)
    (folder / "torn.pdf").write_bytes((folder / "spread.pdf").read_bytes()[:300])
    (folder / "torn_word.docx").write_bytes((folder / "化学.docx").read_bytes()[:3000])
    (folder / "old.doc").write_text("")
    return cli, cli("analyze", "--ocr-dir", "in", "--save-dir", "out", "--rules-only", before=NO_TORCH, status=1)


def output(cli, name):
    return json.loads((cli.folder / "out" / f"{name}.json").read_text(encoding="utf-8"))


def codes(question):
    return {flag.partition(":")[0] for flag in question["flags"]} - {"missing_points"}


def test_every_file_is_read_or_accounted_for(month):
    cli, result = month
    assert {path.stem for path in (cli.folder / "out").glob("*.json")} == {
        "mechanics",
        "spread",
        "other",
        "化学",
        "quiz",
    }
    assert re.findall(r"Skipped .*/(.*?):", result.out) == ["old.doc", "other_ms.md", "stray answers.md"]
    errors = dict(re.findall(r"error: .*/(\S+) (.*)", result.err))
    expected = {
        "locked.pdf": "encrypted",
        "book.pdf": "limit is 100",
        "torn.pdf": "damaged",
        "torn_word.docx": "damaged",
    }
    assert errors.keys() == expected.keys() and all(words in errors[name] for name, words in expected.items())
    (other,) = output(cli, "other")
    assert other["答案"] == [] and "answers_mismatch" in codes(other)


def test_a_pdf_with_its_answers_in_another(month):
    cli, _ = month
    power, figure, fraction = questions = output(cli, "mechanics")
    assert [question["答案"] for question in questions] == [["B"], ["C"], ["D"]]
    assert power["题目"] == "A mass of 2 kg speeds up at 1 m/s<sup>2</sup>\nA. 1 N B. 2 N C. 3 N D. 4 N"
    assert r"by $\frac{x}{2}$ metres" in fraction["题目"] and "Page" not in fraction["题目"]
    assert [codes(question) for question in questions] == [set(), set(), {"damaged_formula"}]
    assert [len(question["图像"]) for question in questions] == [0, 1, 0] and "\nm\n" not in figure["题目"]
    (asked,), (answered,) = figure["source_pages"].values()
    assert (asked["file"], asked["page"], answered["file"]) == ("mechanics.pdf", 1, "mechanics answers.pdf")
    assert asked["box"][1] < 1000 - 650 / 0.842 < 1000 - 560 / 0.842 < asked["box"][3] < 1000 - 545 / 0.842
    assert (cli.folder / "out" / asked["picture"]).is_file()
    pictures = {path.name for path in (cli.folder / "out/mechanics").glob("*.png")}
    assert pictures == {"1.png", "2.png", "3.png", "page_1.png"}


def test_columns_are_read_in_turn_and_no_picture_shows_a_key(month):
    cli, _ = month
    first, second = output(cli, "spread")
    assert (first["答案"], second["答案"]) == (["A"], ["B"]) and "filters" not in first["题目"]
    left, top, right, bottom = second["source_pages"]["answer"][0]["box"]
    with Image.open(cli.folder / "out/spread/page_1.png") as page:
        key = page.resize((1000, 1000)).crop((left, top, right, bottom))
        assert key.convert("L").getextrema() == (255, 255) != page.convert("L").getextrema()


def test_a_word_paper_keeps_its_numbers_formulas_and_figures(month):
    formula, figure, pictured = output(month[0], "化学")
    assert formula["题目"] == r"CO<sub>2</sub>中氧的质量分数为$\frac{8}{x}$，则 x=____"
    assert (formula["图像"], len(figure["图像"]), figure["答案"]) == ([], 1, ["烧杯"])
    assert not codes(formula) and not codes(figure) and codes(pictured)


def test_photos_are_one_paper(month):
    (question,) = output(month[0], "quiz")
    assert question["答案"] == ["A"] and question["题目"].startswith("Which gas do plants give off?")
    assert [pages[0]["file"] for pages in question["source_pages"].values()] == ["quiz_9.jpg", "quiz_10.jpg"]


def test_a_model_reads_uncertain_lines_and_nothing_is_converted_or_bought_twice(month, cli, server):
    (cli.folder / "in").mkdir()
    shutil.copy(month[0].folder / "in/mechanics.pdf", cli.folder / "in")
    shutil.copytree(month[0].folder / "out/.analyze/converted", cli.folder / "in/out/.analyze/converted")
    line = r"3. A spring is stretched by $\dfrac{x}{2}$ metres. Find its tension."
    server.script = lambda asked: f"<line_1>{line}</line_1>" if asked.images and "<line_1>" in asked.text else ""
    flags = ("--ocr-dir", "in", "--save-dir", "in/out", "--model", "m", "--transcribe", "--base-url", server.url)
    for calls in (1, 0):
        result = cli("analyze", *flags, status=None)
        assert sum("<line_1>" in asked.text for asked in server.take()) == calls
        assert "convert" not in result.err and "Skipped" not in result.out
    third = json.loads((cli.folder / "in/out/mechanics.json").read_text(encoding="utf-8"))[2]
    assert r"\dfrac" in third["题目"] and "a model read it" in "".join(third["flags"])


@pytest.mark.parametrize(("reading", "flags"), [(r"$\dfrac {x} 2$", set()), (r"\frac{x}{3}", {"damaged_formula"})])
def test_a_fraction_is_trusted_when_a_model_reads_the_same(month, cli, server, reading, flags):
    assert "stay flagged" in month[1].err and "`local` extra" in month[1].err
    (cli.folder / "in").mkdir()
    for name in ("mechanics.pdf", "mechanics answers.pdf"):
        shutil.copy(month[0].folder / "in" / name, cli.folder / "in")
    shutil.copytree(month[0].folder / "out/.analyze/converted", cli.folder / "out/.analyze/converted")
    server.script = lambda asked: reading
    for calls in (1, 0):
        model = ("--formula-model", "m", "--base-url", server.url)
        cli("analyze", "--ocr-dir", "in", "--save-dir", "out", "--rules-only", *model)
        assert [(len(asked.images), "frac" in asked.text) for asked in server.take()] == [(1, False)] * calls
        fraction = output(cli, "mechanics")[2]
        assert r"$\frac{x}{2}$" in fraction["题目"] and codes(fraction) == flags


def test_an_edited_paper_is_converted_again_and_keeps_its_edits(cli):
    (cli.folder / "in").mkdir()
    stems = [f"{number}. Find the force on block {name}." for number, name in enumerate("PQRS", 1)]
    lines = [line for stem in stems for line in (stem, OPTIONS, "Answer: A")]
    pdf(cli.folder / "in/mock.pdf", ["Physics test", *lines])
    command = ("analyze", "--ocr-dir", "in", "--save-dir", "out", "--rules-only")
    cli(*command)
    # As an older converter left it, which misread one word, and as a person then edited it.
    paper, sidecar = cli.folder / "out/mock.json", cli.folder / "out/.analyze/mock.source"
    stored = json.loads(sidecar.read_text().replace("force", "farce"))
    del stored["converter"]
    sidecar.write_text(json.dumps(stored))
    first, second, third, _ = json.loads(paper.read_text().replace("force", "farce"))
    first |= {"答案": ["B"], "subset": ["hard"]}
    second["题目"] = second["题目"].replace("farce", "weight")
    third["题目"] = third["题目"].replace("farce", "force")
    paper.write_text(json.dumps([first, second, third]))

    assert "converted again" in cli(*command).out
    first, second, third = merged = output(cli, "mock")
    assert ("force" in first["题目"], first["答案"], first["subset"], codes(first)) == (True, ["B"], ["hard"], set())
    assert "weight" in second["题目"] and codes(second) == {"reconverted"} and not codes(third)
    assert "Kept" in cli(*command).out and output(cli, "mock") == merged


@pytest.mark.parametrize(
    ("paper", "answers", "is_paired"),
    [
        ("杨浦区2020届期末质量调研数学试卷（word原卷版）", "杨浦区2020届期末质量数学答案（word版）", True),
        ("2022_physics_unit_1_exam (2)", "2022_physics_unit_1_marking_guide (3)", True),
        ("physics (2)", "physics answers (3)", False),
        ("数学卷-2503宁波十校", "数学答案-2503宁波十校", True),
        ("杨浦区2020届期末数学试卷", "黄浦区2020届期末数学答案", False),
        ("杨浦区2020届期末理科数学试卷", "杨浦区2020届期末数学答案", False),
    ],
)
def test_a_name_may_leave_out_words_but_not_change_them(tmp_path, paper, answers, is_paired):
    from livek12bench.analyze.intake import answer_files
    from livek12bench.analyze.sources import SourceFile

    assert bool(answer_files([SourceFile(name, (tmp_path / f"{name}.pdf",)) for name in (paper, answers)])) == is_paired


def test_mineru_4_folders_give_photos(cli, shared):
    cli("analyze", "--ocr-dir", shared / "paper_faults/17_mineru4_folder", "--save-dir", "out", "--rules-only")
    assert {path.name for path in (cli.folder / "out/quiz").iterdir()} == {"1.png", "2.png", "page_1.png"}
